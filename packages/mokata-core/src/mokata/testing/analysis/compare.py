"""Compares the tests of the base with those of the head."""

from collections.abc import Collection, Iterator

from mokata.testing.analysis import dependents
from mokata.testing.analysis.changes import PairedTest, UnitChange
from mokata.testing.analysis.differences import DifferenceKind, SuiteComparison, SuiteDifference
from mokata.testing.analysis.file_changes import iter_file_differences
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.analysis.suite import LocatedTest, ParsedSuite
from mokata.testing.analysis.unchanged_check import is_support_unchanged
from mokata.testing.analysis.units import CodeUnit, UnitRole
lazy from mokata.testing.analysis.settings_changes import iter_runner_differences

__all__ = ["DifferenceKind", "SuiteComparison", "SuiteDifference", "compare_suites"]


def compare_suites(
    base: ParsedSuite, head: ParsedSuite, changed_paths: Collection[str]
) -> SuiteComparison:
    """Compare `base` with `head`. `changed_paths` has every project path that differs."""
    suite_paths = sorted(
        path for path in changed_paths if path in base.tree.paths or path in head.tree.paths
    )
    code_paths = [path for path in suite_paths if base.tree.is_code(path)]
    dependent_paths = dependents.find_dependent_files(base.tree, head.tree, code_paths)
    paths = sorted({*code_paths, *dependent_paths})
    old, new = _index_tests(base, paths), _index_tests(head, paths)
    moved = _find_moves(base, head, old, new)
    unparsed_paths = {
        path for path in paths if (file := head.tree.parse_test_file(path)) and not file.is_parsed
    }
    # The support code of these files is unchanged, so only a test's own text can differ.
    stable_paths = {
        path
        for path in code_paths
        if path not in dependent_paths and is_support_unchanged(base.tree, head.tree, path)
    }
    differences: list[SuiteDifference] = []
    extended = []
    support: dict[str, UnitChange] = {}
    for test in old.values():
        counterpart = new.get(moved.get(test.id, test.id))
        if counterpart is None:
            if test.path not in unparsed_paths:  # An unparsable file is reported once.
                differences.append(_build_deletion(base, head, test))
            continue
        if test.path in stable_paths and _has_same_bodies(base, head, test, counterpart):
            continue
        pair = PairedTest(test.id, base.get_dependencies(test), head.get_dependencies(counterpart))
        if difference := pair.collect_changes(support):
            differences.append(difference)
        elif pair.has_added_cases():
            extended.append(counterpart.id)
    for subject, patch in _iter_new_patches(base, head, code_paths):
        support.setdefault(subject, patch).tests = patch.tests
    differences += [
        change.build_support_difference(subject) for subject, change in sorted(support.items())
    ]
    differences += iter_file_differences(
        base, head, suite_paths, {difference.subject for difference in differences}
    )
    if any(map(is_build_file, changed_paths)):  # their readers are slow to import
        differences += iter_runner_differences(base, head, changed_paths)
    retained_ids = old.keys() | moved.values()
    added = tuple(test for test in new if test not in retained_ids)
    return SuiteComparison(added, tuple(extended), moved, tuple(differences))


def _index_tests(suite: ParsedSuite, paths: Collection[str]) -> dict[str, LocatedTest]:
    existing_paths = (path for path in paths if path in suite.tree.paths)
    return {test.id: test for path in existing_paths for test in suite.list_tests(path)}


def _has_same_bodies(
    base: ParsedSuite, head: ParsedSuite, old: LocatedTest, new: LocatedTest
) -> bool:
    before, after = (
        [(unit.label, unit.full_hash) for unit in bodies]
        for bodies in (base.get_bodies(old), head.get_bodies(new))
    )
    return old.id == new.id and before == after


def _find_moves(
    base: ParsedSuite, head: ParsedSuite, old: dict[str, LocatedTest], new: dict[str, LocatedTest]
) -> dict[str, str]:
    """Pair removed tests with added tests that have the same body, most similar first."""
    removed = [test for test in old.values() if test.id not in new]
    added_by_body: dict[tuple[str, ...], list[LocatedTest]] = {}
    for test in new.values() if removed else ():
        if test.id not in old:
            added_by_body.setdefault(head.get_dependencies(test).body_hashes, []).append(test)
    moved: dict[str, str] = {}
    for min_score in (4, 3, 2, 0):
        for test in removed:
            candidates = (
                added_by_body.get(base.get_dependencies(test).body_hashes, [])
                if test.id not in moved
                else []
            )
            matches = (
                candidate
                for candidate in candidates
                if _score_similarity(base, head, test, candidate) >= min_score
            )
            if match := next(matches, None):
                moved[test.id] = match.id
                candidates.remove(match)
    return moved


def _score_similarity(
    base: ParsedSuite, head: ParsedSuite, old: LocatedTest, new: LocatedTest
) -> int:
    """Score 2 for the same support code, 1 for the same name, and 1 more for the same groups.

    A negative score means that `new` cannot replace `old`.
    """
    was_collected = base.tree.get_analyzer(old.path).is_collected(old.path)
    if was_collected and not head.tree.get_analyzer(new.path).is_collected(new.path):
        return -1
    before, after = base.get_dependencies(old), head.get_dependencies(new)
    if not before.collect_case_hashes(before.test.bodies) <= after.collect_case_hashes(
        after.test.bodies
    ):
        return -1
    is_same = before.compute_fingerprint() == after.compute_fingerprint()
    return 2 * is_same + (old.names[-1] == new.names[-1]) + (old.names == new.names)


def _build_deletion(base: ParsedSuite, head: ParsedSuite, test: LocatedTest) -> SuiteDifference:
    change = UnitChange([*base.get_bodies(test)], [], [test.id])
    is_name_in_source = test.names[-1] in (head.tree.read_text(test.path) or "")
    outcome = "was deleted or no longer runs" if is_name_in_source else "was deleted"
    return change.build_difference(DifferenceKind.DELETED, test.id, f"{test.id} {outcome}.")


def _iter_new_patches(
    base: ParsedSuite, head: ParsedSuite, paths: list[str]
) -> Iterator[tuple[str, UnitChange]]:
    """Yield new import-time patches, which affect every test in the same process."""
    base_hashes = {unit.hash for unit in _iter_patches(base, paths)}
    patches = [
        unit for unit in dict.fromkeys(_iter_patches(head, paths)) if unit.hash not in base_hashes
    ]
    if not patches:
        return
    python_paths = sorted(path for path in base.tree.paths if path.endswith(".py"))
    base_hashes = {unit.hash for unit in _iter_patches(base, python_paths)}
    patches = [unit for unit in patches if unit.hash not in base_hashes]
    tests = list(_index_tests(base, python_paths))
    for unit in patches if tests else ():
        same_label = [patch for patch in patches if patch.label == unit.label]
        yield unit.label, UnitChange([], same_label, tests)


def _iter_patches(suite: ParsedSuite, paths: list[str]) -> Iterator[CodeUnit]:
    for path in paths:
        analyzer = suite.tree.get_analyzer(path)
        is_loaded = analyzer.is_collected(path) or path.endswith("conftest.py")
        if is_loaded and (file := suite.tree.parse_test_file(path)):
            loaded_files = (file, *analyzer.find_setup_files(file))
            implicit_units = (
                unit for scope in loaded_files for unit in analyzer.get_implicit_units(scope)
            )
            yield from (unit for unit in implicit_units if unit.role is UnitRole.PATCH)

"""The regression guard in CI. A change to code that an older spec covers is only a notice."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice

from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.graph.chain import INDEX_PROVIDER
from mokata.graph.model import IndexReport
from mokata.providers import load_provider
from mokata.spec_import.drift import find_import_drift
from mokata.testing.analysis.compare import DifferenceKind, SuiteDifference
from mokata.testing.ids import get_test_path
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.skips import is_always_skipped
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import CheckKind, Deviation, Finding, FindingLevel
from mokata.verification.regression.conflicts import find_broken_criteria, find_conflicts
from mokata.verification.regression.impact import expand_touch_set
from mokata.verification.regression.inputs import count_decisions, read_related_decisions
from mokata.verification.regression.model import SpecConflict, TouchSet
from mokata.verification.regression.moved_tests import apply_test_moves

_NOT_INDEXED_NOTE = "The code graph was not asked. Run `mokata index` first."
_MAX_INDEXED_FILE_COUNT = 300
"""A fresh clone has no index, and the graph's findings never block, so indexing must be cheap."""


def check_base_specs(branch: Branch, undeclared: Iterable[Deviation]) -> Iterator[Finding]:
    """Yield conflicts. One blocks if a shipped criterion's test changed and no spec declares it."""
    branch_paths = {item.path for item in branch.specs}
    tree_diff = branch.tree_diff
    differences = tree_diff.comparison.differences
    changed = tuple(test for item in differences for test in item.tests)
    base_specs = apply_test_moves(
        branch.base_corpus.specs, branch.commits.repo, branch.base, changed
    )
    # The branch's files override the base's, and deleting a spec retires nothing.
    specs = {**base_specs, **{item.path: item.stored for item in branch.specs}}
    has_decisions = _has_decisions(branch)
    if not (specs.keys() - branch_paths or has_decisions):
        return
    undeclared_subjects = {deviation.subject for deviation in undeclared}
    altered_tests = [
        test
        for d in differences
        if d.subject in undeclared_subjects
        for test in _list_altered_tests(tree_diff, d)
    ]
    broken = {
        conflict.reference: conflict
        for conflict in find_broken_criteria(specs, altered_tests, excluded_paths=branch_paths)
    }
    yield from (_build_finding(conflict, FindingLevel.BLOCK) for conflict in broken.values())
    touch_set = _build_touch_set(branch).replace(changed_tests=changed)
    decisions = (
        read_related_decisions(branch.configured_project, near=touch_set) if has_decisions else ()
    )
    for conflict in find_conflicts(specs, decisions, touch_set, excluded_paths=branch_paths):
        if conflict.reference not in broken:
            yield _build_finding(conflict, FindingLevel.NOTICE)


def check_source_drift(branch: Branch) -> Iterator[Finding]:
    """Yield the branch's edits to documents that a spec was imported from."""
    tree_diff = branch.tree_diff
    for stored in {**branch.base_corpus.specs, **branch.changed_corpus.specs}.values():
        if any(source.file in tree_diff.differing_paths for source in stored.sources):
            for entry in find_import_drift(stored, tree_diff.workspace.read_text):
                yield Finding(
                    CheckKind.SPECS, FindingLevel.NOTICE, entry.message, "", entry.file, entry.line
                )


def _list_altered_tests(tree_diff: TreeDiff, difference: SuiteDifference) -> Iterable[str]:
    """Return the tests that `difference` alters. Support code counts only if it skips a test.

    A shared fixture affects many criteria, and a branch without a spec must be able to edit it.
    """
    if difference.kind in (DifferenceKind.CHANGED, DifferenceKind.DELETED):
        return difference.tests
    path = get_test_path(difference.subject)
    file_tests = (test for test in difference.tests if test.startswith(f"{path}::"))
    skipped = (test for test in file_tests if is_always_skipped(tree_diff.workspace.suite, test))
    return (test for test in skipped if not is_always_skipped(tree_diff.base_suite, test))


def _has_decisions(branch: Branch) -> bool:
    """Memory is local and only informs, so an error in it does not stop the check."""
    try:
        return bool(branch.manifest and count_decisions(branch.configured_project))
    except MokataError as error:
        branch.not_checked.append(f"The decisions in memory. {error}")
        return False


def _build_touch_set(branch: Branch) -> TouchSet:
    tree_diff, query = branch.tree_diff, branch.query
    files = query.files or tuple(path for path in tree_diff.changed_paths if _is_code(branch, path))
    touch_set = TouchSet(files, query.symbols)
    if not (touch_set.files or touch_set.symbols):
        return touch_set
    is_affordable = query.files or query.symbols or _is_small(branch)
    try:
        if is_affordable or _is_indexed(branch):
            lines = {path: _find_changed_lines(tree_diff, path) for path in touch_set.files}
            touch_set = expand_touch_set(
                branch.configured_project, touch_set, lines, only_direct=not is_affordable
            )
        else:
            touch_set = touch_set.replace(notes=(_NOT_INDEXED_NOTE,))
    except (MokataError, OSError) as error:
        touch_set = touch_set.replace(
            notes=(f"The code graph could not widen the change. {error}",)
        )
    branch.not_checked += (f"For the older specs: {note}" for note in touch_set.notes)
    return touch_set


def _is_small(branch: Branch) -> bool:
    code = (path for path in branch.tree_diff.workspace.tree if _is_code(branch, path))
    return not any(islice(code, _MAX_INDEXED_FILE_COUNT, None))


def _is_indexed(branch: Branch) -> bool:
    state: IndexReport = load_provider(INDEX_PROVIDER).get_index_status(branch.configured_project)
    return len(state.added) + len(state.changed) + state.unparsed_count <= _MAX_INDEXED_FILE_COUNT


def _find_changed_lines(tree_diff: TreeDiff, path: str) -> list[range]:
    """Return ranges in the head's file. A removal maps to the line before it."""
    before, after = tree_diff.read_base_text(path), tree_diff.workspace.read_text(path)
    if not (before and after):
        return []
    old, new = before.split("\n"), after.split("\n")
    spans = []
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        line_numbers = [
            index + 1 for index in range(start, end) if new[index].strip() and tag != "equal"
        ]
        if line_numbers:
            # The graph locates a function at the line after its decorator.
            spans.append(range(line_numbers[0], line_numbers[-1] + 2))
        elif tag != "equal" and "".join(old[old_start:old_end]).strip():
            spans.append(range(start, start + 1))
    return spans


def _is_code(branch: Branch, path: str) -> bool:
    return branch.tree_diff.workspace.get_role(path) is FileRole.IMPLEMENTATION


def _build_finding(conflict: SpecConflict, level: FindingLevel) -> Finding:
    return Finding(CheckKind.REGRESSION, level, conflict.message, conflict.remedy, conflict.path)

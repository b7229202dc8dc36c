"""Finding out whether an edit of test data is what makes a test pass.

The head's code runs with the earlier data. If a test still passes, the edit is not the cause. That
avoids attributing each file read to a single test.
"""

from collections.abc import Collection, Iterable

from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import FAILURE_OUTCOMES, RED_OUTCOMES, Outcome
from mokata.verification.evidence.data_file_versions import (
    InputSnapshot,
    is_additive_edit,
    list_edited_inputs,
    list_modified_paths,
    read_snapshot_contents,
)
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import BaseResults, InputReplay, SuiteResults
from mokata.verification.evidence.replay import Replay
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.evidence.unscoped_data import read_unscoped_data

_MAX_FILES_REPLAYED_SEPARATELY = 5


def replay_edited_inputs(
    tree_diff: TreeDiff,
    mapping: CriterionMapping,
    results: SuiteResults,
    on_base: BaseResults,
    monitor: TestRunMonitor,
) -> InputReplay:
    """Extend the evidence for the current tree with the replays that `results` require."""
    input_replay = mapping.evidence.input_replay
    if input_replay.tree != tree_diff.digest:
        input_replay = InputReplay(tree_diff.digest)
    if tree_diff.base is None:
        return input_replay
    tests_by_snapshot: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for test in mapping.criteria_by_test.keys() - input_replay.unaffected_tests:
        observation, base_result = (
            mapping.get_observation(test),
            on_base.current_test_results.get(test),
        )
        passes_on_base = (
            mapping.requires_red(test) and base_result and base_result.outcome is Outcome.PASSED
        )
        is_passing = results.get_outcome(test) is Outcome.PASSED and not passes_on_base
        if is_passing and observation and list_edited_inputs(tree_diff, observation.files):
            tests_by_snapshot.setdefault(tuple((observation.files or {}).items()), []).append(test)
    unaffected = set(input_replay.unaffected_tests)
    with Replay(tree_diff, monitor) as replay:
        for snapshot, tests in tests_by_snapshot.items():
            unaffected |= _find_unaffected_tests(replay, mapping, dict(snapshot), set(tests))
        if results.is_full_suite:
            input_replay = input_replay.replace(dependent_tests=_find_dependent_tests(replay))
            input_replay = _replay_unscoped_data(replay, input_replay, mapping)
    return input_replay.replace(unaffected_tests=tuple(sorted(unaffected)))


def replay_base_inputs(tree_diff: TreeDiff, monitor: TestRunMonitor) -> InputReplay:
    """Compare today's data with the base's, for a caller that has not run the suite."""
    classifier = tree_diff.input_classifier
    candidates = [
        path
        for path in _list_unreported_paths(tree_diff)
        if classifier.is_data(path) and tree_diff.workspace.get_role(path) is not FileRole.TEST
        if classifier.find_referrers(path) or path.endswith(".feature")
    ]
    if candidates:
        with Replay(tree_diff, monitor) as replay:
            results = _run_with_contents(replay, _select_tests(tree_diff, candidates), {})
        if results is None:
            return InputReplay(tree_diff.digest, dependent_tests=dict.fromkeys(candidates, ()))
        tree_diff = tree_diff.with_reads(results.reads)
    with Replay(tree_diff, monitor) as replay:
        known = InputReplay(tree_diff.digest, dependent_tests=_find_dependent_tests(replay))
        return _replay_unscoped_data(replay, known, None)


def _replay_unscoped_data(
    replay: Replay, known: InputReplay, mapping: CriterionMapping | None
) -> InputReplay:
    """Add the tests that need an edit of unscoped data. With no `mapping`, no run was observed."""
    tree_diff = replay.tree_diff
    contents = read_unscoped_data(
        tree_diff, _list_unreported_paths(tree_diff), has_observed_opens=mapping is not None
    )
    if not contents:
        return known.replace(unscoped_data={})
    results = _run_with_contents(replay, (), contents)
    if results is None:
        is_named = tree_diff.input_classifier.is_named_in_source
        read_paths = (path for path in contents if path in tree_diff.opened_paths or is_named(path))
        return known.replace(
            dependent_tests={**known.dependent_tests, **dict.fromkeys(read_paths, ())}
        )
    tests = _list_dependent_tests(replay, results)
    if not tests:
        return known.replace(unscoped_data={})
    dependent_tests, unscoped_data = dict(known.dependent_tests), {}
    tests_by_path = _attribute_failures(replay, tests, contents)
    red_tests = _find_reds_with_current_data(replay, tests, contents)
    for path, failing in tests_by_path.items():
        # A test that failed with today's data passes because of the code. It is an edited test.
        edited = {t for t in red_tests if not _is_edited_after_red(tree_diff, mapping, t, path)}
        if unexplained := tuple(test for test in failing if test not in edited):
            unscoped_data[path] = unexplained
        elif base_tests := tuple(filter(tree_diff.is_on_base, failing)):
            dependent_tests[path] = base_tests
    return known.replace(dependent_tests=dependent_tests, unscoped_data=unscoped_data)


def _list_dependent_tests(replay: Replay, earlier_results: SuiteResults) -> set[str]:
    """Return the tests of product code that pass now and did not in `earlier_results`."""
    failing = _list_failing(earlier_results, earlier_results.details)
    # A file that fails to import has a single result, and none for its tests.
    results = _run_with_contents(replay, set(map(get_test_path, failing)), {}) if failing else None
    passing = _list_passing(results, results.cases if results else ())
    tests = passing - _list_passing(earlier_results, passing)
    return set(filter(replay.tree_diff.input_classifier.may_run_product, tests))


def _find_reds_with_current_data(replay: Replay, tests: set[str], paths: Iterable[str]) -> set[str]:
    """Return the `tests` that fail on the base's code with today's version of `paths`."""
    tree_diff = replay.tree_diff.replace_inputs()
    tree_diff.test_inputs = replay.tree_diff.test_inputs.union(paths)
    with Replay(tree_diff, replay.monitor) as base_replay:
        execution = base_replay.run_current_tests(sorted(tests))
    if execution.problem:
        return set()
    get_outcome = execution.results.get_outcome
    return {
        test
        for test in tests
        if (get_outcome(test) or get_outcome(get_test_path(test))) in RED_OUTCOMES
    }


def _is_edited_after_red(
    tree_diff: TreeDiff, mapping: CriterionMapping | None, test: str, path: str
) -> bool:
    red = mapping.get_red(test) if mapping else None
    return red is not None and path in list_modified_paths(tree_diff, red.files or {})


def _find_unaffected_tests(
    replay: Replay, mapping: CriterionMapping, snapshot: InputSnapshot, tests: set[str]
) -> set[str]:
    """Return those of `tests` that pass with the inputs of `snapshot` too."""
    tree_diff = replay.tree_diff
    inputs = read_snapshot_contents(tree_diff, snapshot, list_edited_inputs(tree_diff, snapshot))
    remaining = tests - _list_passing(_run_with_contents(replay, tests, inputs), tests)
    if remaining and (test_code := _read_test_code(tree_diff, snapshot)).keys() - inputs.keys():
        # A newer test in the same file may need the new data to be imported at all.
        former_ids = {mapping.former_ids.get(test, test): test for test in remaining}
        results = _run_with_contents(replay, former_ids, inputs | test_code)
        remaining -= {former_ids[test] for test in _list_passing(results, former_ids)}
    if remaining and all(is_additive_edit(tree_diff, *item) for item in inputs.items()):
        # A test that cannot run in the checkout at all does not count against added rows.
        remaining = _list_passing(_run_with_contents(replay, remaining, {}), remaining)
    return tests - remaining


def _find_dependent_tests(replay: Replay) -> dict[str, tuple[str, ...]]:
    """Return, by input file, the base's tests that fail with the base's version of it."""
    tree_diff = replay.tree_diff
    paths = filter(tree_diff.input_classifier.is_input, _list_unreported_paths(tree_diff))
    inputs = tree_diff.read_base_contents(paths)
    if not inputs:
        return {}
    results = _run_with_contents(replay, _select_tests(tree_diff, inputs), inputs)
    if results is None:
        return {path: () for path in inputs if not is_additive_edit(tree_diff, path, inputs[path])}
    failing = {
        test for test in _list_failing(results, results.details) if tree_diff.is_on_base(test)
    }
    if failing:  # Ignore failures that also occur with the head's data.
        failing = _list_passing(_run_with_contents(replay, failing, {}), failing)
    if failing and (test_code := _read_test_code(tree_diff, {})).keys() - inputs.keys():
        former_ids = {new: old for old, new in tree_diff.comparison.moved.items()}
        ids = {former_ids.get(test, test): test for test in failing}
        if results := _run_with_contents(replay, ids, inputs | test_code):
            failing = {ids[test] for test in _list_failing(results, ids)}
    return _attribute_failures(replay, failing, inputs) if failing else {}


def _attribute_failures(
    replay: Replay, tests: set[str], inputs: dict[str, bytes]
) -> dict[str, tuple[str, ...]]:
    tests_by_path = {}
    if 1 < len(inputs) <= _MAX_FILES_REPLAYED_SEPARATELY:
        for path, content in inputs.items():
            if failing := tests - _list_passing(
                _run_with_contents(replay, tests, {path: content}), tests
            ):
                tests_by_path[path] = tuple(sorted(failing))
    if tests.issubset(test for failing_tests in tests_by_path.values() for test in failing_tests):
        return tests_by_path
    return dict.fromkeys(inputs, tuple(sorted(tests)))


def _list_unreported_paths(tree_diff: TreeDiff) -> list[str]:
    """Return the modified files of the base that comparing the tests' source did not report.

    Documentation that only grows is left out: a test may require it to list each new feature.
    """
    reported = {
        get_test_path(difference.subject) for difference in tree_diff.comparison.differences
    }
    paths = [path for path in list_modified_paths(tree_diff, {}) if path not in reported]
    docs = tree_diff.read_base_contents(
        p for p in paths if tree_diff.workspace.get_role(p) is FileRole.DOCS
    )
    return [
        path
        for path in paths
        if not (path in docs and is_additive_edit(tree_diff, path, docs[path]))
    ]


def _select_tests(tree_diff: TreeDiff, paths: Iterable[str]) -> list[str]:
    """Return the test files that name `paths`, or no selector if any test may read them."""
    referrers = [tree_diff.input_classifier.find_referrers(path) for path in paths]
    files = sorted({file for paths_of_file in referrers for file in paths_of_file})
    return files if all(referrers) and all(map(tree_diff.workspace.suite.list_tests, files)) else []


def _read_test_code(tree_diff: TreeDiff, snapshot: InputSnapshot) -> dict[str, bytes]:
    paths = list_modified_paths(tree_diff, snapshot)
    test_paths = (path for path in paths if tree_diff.workspace.get_role(path) is FileRole.TEST)
    return read_snapshot_contents(tree_diff, snapshot, test_paths)


def _run_with_contents(
    replay: Replay, tests: Collection[str], contents: dict[str, bytes]
) -> SuiteResults | None:
    """Return None if the tests could not run."""
    try:
        execution = replay.run_on_head(sorted(tests), contents)
    except MokataError:  # the tree could not be copied
        return None
    return None if execution.problem else execution.results


def _list_passing(results: SuiteResults | None, tests: Iterable[str]) -> set[str]:
    return {test for test in tests if results and results.get_outcome(test) is Outcome.PASSED}


def _list_failing(results: SuiteResults, tests: Iterable[str]) -> set[str]:
    return {test for test in tests if results.get_outcome(test) in FAILURE_OUTCOMES}

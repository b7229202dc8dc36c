"""Running on the base the tests whose result there the proof depends on."""

import re

from mokata.errors import MokataError
from mokata.languages import has_inline_tests
from mokata.testing.analysis.compare import DifferenceKind
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import RED_OUTCOMES, Outcome
from mokata.verification.evidence.data_file_versions import get_test_version, list_edited_inputs
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import BaseResults, BaseTestResult, SuiteResults
from mokata.verification.evidence.replay import Replay
from mokata.verification.evidence.tree_diff import TreeDiff

_OUTAGE_PATTERN = (
    r"(?i)connection ?(refused|reset|error|failed|timed out)|connect(ion)?(timeout|exception|error)"
    r"|(could not|couldn't|cannot|can't|failed to|unable to) (connect|establish|resolve)"
    r"|error \d+ connecting|actively refused|is the server running|fetch failed|dial (tcp|unix)"
    r"|\bE(CONNREFUSED|CONNRESET|NOTFOUND|TIMEDOUT|HOSTUNREACH|AI_AGAIN)\b|URLError|gaierror"
    r"|unreachable|no route to host|no such host|UnknownHost|ServerSelectionTimeout"
    r"|service unavailable|bad gateway"
)


def collect_base_results(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults, monitor: TestRunMonitor
) -> tuple[BaseResults, str]:
    """Return the updated results on the base, and the error of a replay that could not run."""
    on_base = mapping.evidence.on_base
    if on_base.key != tree_diff.base_key:
        on_base = BaseResults(tree_diff.base_key)
    if not tree_diff.has_code_changes:
        on_base = _reuse_head_results(tree_diff, mapping, results, on_base)
    if tree_diff.base is None:
        return on_base, ""
    with Replay(tree_diff, monitor) as replay:
        try:
            on_base, first_problem = _run_base_tests(replay, mapping, results, on_base)
            on_base, second_problem = _run_current_tests(replay, mapping, results, on_base)
        except MokataError as error:  # the base could not be copied
            return on_base, str(error)
    return on_base, first_problem or second_problem


def _reuse_head_results(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults, on_base: BaseResults
) -> BaseResults:
    """While no code differs from the base, `results` are also results on the base."""
    tests = (
        test
        for test in mapping.criteria_by_test
        if _requires_current_version(tree_diff, mapping, test)
    )
    base_results = {test: _build_base_result(tree_diff, test, results) for test in tests}
    on_base = on_base.replace(current_test_results=on_base.current_test_results | base_results)
    has_other_tests = (
        any(map(tree_diff.is_copied_with_tests, tree_diff.changed_paths)) or tree_diff.written_tests
    )
    if not (has_other_tests or results.narrowed_by):
        return on_base.replace(results=on_base.results.merge(results))
    # A pass on the head is better evidence than a replay, which may lack something that the test
    # needs. A failure is not, because the new tests may have caused it.
    affected_tests = (
        test for difference in tree_diff.comparison.differences for test in difference.tests
    )
    passes = results.select_passing(
        excluded_tests=(*affected_tests, *tree_diff.select_new_or_changed(results.cases))
    )
    return on_base.replace(results=on_base.results.merge(passes))


def _run_base_tests(
    replay: Replay, mapping: CriterionMapping, results: SuiteResults, on_base: BaseResults
) -> tuple[BaseResults, str]:
    tree_diff = replay.tree_diff
    if on_base.results.is_full_suite:
        return on_base, ""
    requested = None
    if not (results.is_full_suite and _is_possibly_narrowed(tree_diff, results)):
        candidates = (
            mapping.former_ids.get(test, test)
            for test in _list_tests_to_compare(tree_diff, mapping, results)
        )
        known_tests = {*on_base.results.cases, *on_base.requested_tests}
        requested = [
            test for test in candidates if test not in known_tests and tree_diff.is_on_base(test)
        ]
        if not requested:
            return on_base, ""
    execution = replay.run_base_tests(requested)
    if execution.problem:
        return on_base, execution.problem
    requested_tests = (*on_base.requested_tests, *(requested or ()))
    merged = on_base.results.merge(execution.results).merge(on_base.results.select_passing())
    return on_base.replace(results=merged, requested_tests=requested_tests), ""


def _list_tests_to_compare(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults
) -> list[str]:
    """Return the tests that do not pass now, and the older tests that a `keep` relies on."""
    not_passing = [
        t
        for t in results.details
        if results.is_full_suite and results.get_outcome(t) != Outcome.PASSED
    ]
    keep_tests = [
        test
        for test in mapping.criteria_by_test
        if tree_diff.has_code_changes and mapping.is_keep_test(test) and not mapping.get_green(test)
    ]
    return [test for test in not_passing if not mapping.is_criterion_test(test)] + keep_tests


def _is_possibly_narrowed(tree_diff: TreeDiff, results: SuiteResults) -> bool:
    """Return whether a change may have kept some of the base's tests from running."""
    comparison = tree_diff.comparison
    if any(difference.kind is DifferenceKind.RUNNER for difference in comparison.differences):
        return True
    affected_tests = (difference.tests for difference in comparison.differences)
    in_changed_files = (
        test.id
        for path in tree_diff.changed_paths
        for test in tree_diff.base_suite.list_tests(path)
    )
    candidates = {*in_changed_files, *(test for tests in affected_tests for test in tests)}
    deleted = {d.subject for d in comparison.differences if d.kind is DifferenceKind.DELETED}
    return any(comparison.moved.get(t, t) not in results.cases for t in candidates - deleted)


def _run_current_tests(
    replay: Replay, mapping: CriterionMapping, results: SuiteResults, on_base: BaseResults
) -> tuple[BaseResults, str]:
    tree_diff = replay.tree_diff
    pending_tests = [
        test
        for test in mapping.criteria_by_test
        if tree_diff.has_code_changes
        and _should_run_on_base(tree_diff, mapping, test, results, on_base)
    ]
    # A test inside a new source file cannot exist without that file's code.
    inline_tests = {test for test in pending_tests if _is_in_new_source_file(tree_diff, test)}
    missing_results = SuiteResults(
        frozendict({test: {"": Outcome.MISSING} for test in inline_tests})
    )
    base_results = {t: _build_base_result(tree_diff, t, missing_results) for t in inline_tests}
    problem = ""
    if runnable := [test for test in pending_tests if test not in inline_tests]:
        execution = replay.run_current_tests(runnable)
        problem = execution.problem
        if not problem:
            for test in runnable:
                base_result = _build_base_result(tree_diff, test, execution.results)
                # If the test passes on the head, the unreachable service is the new code.
                is_passing = results.get_outcome(test) is Outcome.PASSED
                base_results[test] = base_result.replace(
                    is_outage=base_result.is_outage and not is_passing
                )
    merged = on_base.current_test_results | base_results
    return on_base.replace(current_test_results=merged), problem


def _should_run_on_base(
    tree_diff: TreeDiff,
    mapping: CriterionMapping,
    test: str,
    results: SuiteResults,
    on_base: BaseResults,
) -> bool:
    if not _requires_current_version(tree_diff, mapping, test):
        return False
    signature, outcome = tree_diff.compute_signature(test), results.get_outcome(test)
    base_result = on_base.current_test_results.get(test)
    is_current = base_result is not None and base_result.version == get_test_version(
        tree_diff, test
    )
    if base_result and is_current and base_result.outcome in (*RED_OUTCOMES, Outcome.PASSED):
        return base_result.is_outage and outcome is Outcome.PASSED
    if mapping.is_keep_test(test):
        return mapping.get_green(test) is None
    red = mapping.get_red(test)
    if red and red.is_confirmed and red.signature and signature:
        has_new_inputs = tree_diff.test_inputs or list_edited_inputs(tree_diff, red.files)
        if has_new_inputs and not is_current and red.signature.is_compatible_with(signature):
            return outcome in (*RED_OUTCOMES, Outcome.PASSED)
        # A test that changed after its red gets a new one only by failing now.
        return outcome in RED_OUTCOMES and not red.signature.is_compatible_with(signature)
    return outcome in (*RED_OUTCOMES, Outcome.PASSED)


def _requires_current_version(tree_diff: TreeDiff, mapping: CriterionMapping, test: str) -> bool:
    if tree_diff.is_new_or_changed(test):
        return True
    return mapping.requires_red(test) and mapping.is_named(test)


def _build_base_result(tree_diff: TreeDiff, test: str, results: SuiteResults) -> BaseTestResult:
    version, detail = get_test_version(tree_diff, test), results.details.get(test, "")
    return BaseTestResult(
        version, results.get_outcome(test), detail, bool(re.search(_OUTAGE_PATTERN, detail))
    )


def _is_in_new_source_file(tree_diff: TreeDiff, test: str) -> bool:
    path = get_test_path(test)
    is_source = has_inline_tests(path) and not tree_diff.is_copied_with_tests(path)
    return is_source and path not in tree_diff.base_tree

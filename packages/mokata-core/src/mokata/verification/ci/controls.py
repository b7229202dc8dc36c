"""Additional test runs for the criteria that a run on the base and on the head cannot decide."""

from collections.abc import Collection, Iterator

from mokata.errors import MokataError
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import FAILURE_OUTCOMES, RED_OUTCOMES, Outcome
from mokata.verification.ci.branch import Branch
from mokata.verification.evidence.execution import TestExecution, TestRunMonitor
from mokata.verification.evidence.file_classification import is_mokata_file
from mokata.verification.evidence.model import SuiteResults
from mokata.verification.evidence.proof_input import ProofInput
from mokata.verification.evidence.replay import Replay
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel


def require_results(execution: TestExecution, side: str) -> SuiteResults:
    """Raise unless the test command ran to completion on `side`, "head" or "base"."""
    if execution.problem or not execution.is_complete:
        cause = execution.problem or f"The test command exited with {execution.exit_code}."
        raise MokataError(f"The tests could not run on the {side}. {cause}")
    return execution.results.replace(is_full_suite=False, exit_code=0)


def passes_without_code(branch: Branch, tests: Collection[str], monitor: TestRunMonitor) -> bool:
    """Whether all `tests` pass when every file but the tests and build files is invalid."""
    tree_diff = branch.tree_diff
    paths = [
        path
        for path in tree_diff.workspace.tree
        if not (tree_diff.is_copied_with_tests(path) or is_mokata_file(path))
    ]
    workspace = branch.commits.invalidate_files(tree_diff.workspace, paths)
    with Replay(TreeDiff(ProofInput(workspace.source, workspace)), monitor) as replay:
        execution = replay.run_base_tests(tests)
    # The test command may itself need one of `paths`. Its failure then decides nothing.
    outcomes = {execution.results.get_outcome(test) for test in tests}
    return not execution.problem and outcomes == {Outcome.PASSED}


def find_reds_with_base_build_files(
    tree_diff: TreeDiff, tests: Collection[str], monitor: TestRunMonitor
) -> set[str]:
    """The `tests` that fail on the base when it keeps its own build files."""
    with Replay(tree_diff, monitor) as replay:
        execution = replay.run_current_tests(tests, include_build_files=False)
    reds = {test for test in tests if execution.results.get_outcome(test) in RED_OUTCOMES}
    return set() if execution.problem else reds


def find_regressions(branch: Branch, head: Replay, monitor: TestRunMonitor) -> Iterator[Finding]:
    """Run the whole suite, and report the older tests that fail twice and pass on the base."""
    tree_diff = branch.tree_diff
    failing = _select_failing(require_results(head.run_base_tests(None), "head"))
    failing = {test for test in failing if tree_diff.is_on_base(test)}
    if not failing:
        return
    results = require_results(head.run_base_tests(sorted(failing)), "head")
    failing &= _select_failing(results)
    if not failing:
        return
    with Replay(tree_diff, monitor) as replay:
        base_results = require_results(replay.run_base_tests(sorted(failing)), "base")
    for test in sorted(failing):
        if base_results.get_outcome(test) is Outcome.PASSED:
            message = f"{test} fails, and passes on the base ({results.details[test]})."
            step = "Make it pass: a spec with only `keep` criteria may break no test."
            line = branch.find_test_line(test)
            yield Finding(
                CheckKind.TESTS, FindingLevel.BLOCK, message, step, get_test_path(test), line
            )


def _select_failing(results: SuiteResults) -> set[str]:
    return {test for test in results.details if results.get_outcome(test) in FAILURE_OUTCOMES}

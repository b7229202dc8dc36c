"""Running a project's test commands, each in its own directory."""

import os
from collections.abc import Callable, Collection
from functools import reduce

from mokata.config.policy import Policy
from mokata.errors import InvalidInputError, MokataError
from mokata.records import Record
from mokata.runs.lanes import LANES_DIRECTORY, get_lane_parent_root
from mokata.secrets.scanner import redact_secrets
from mokata.specs.model import PlannedTest, Spec
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.runner.job import SET_TEST_COMMAND_HINT, RunnerJob
from mokata.testing.runner.results import (
    FAILURE_OUTCOMES,
    OUTCOMES_BY_SEVERITY,
    CaseResult,
    FileReads,
    Outcome,
    RunnerReport,
)
from mokata.verification.evidence.model import SuiteResults
from mokata.verification.evidence.workspace import Workspace
lazy from mokata.testing.execution.run import run_tests


class TestRunMonitor(Record):
    """Callbacks that report on a test run and cancel it."""

    on_output: Callable[[str], None] | None = None
    on_progress: Callable[[str], None] | None = None
    is_cancelled: Callable[[], bool] | None = None


class TestExecution(Record):
    """The combined result of the test commands."""

    results: SuiteResults
    exit_code: int
    output: str
    seconds: float
    problem: str
    is_complete: bool
    """Each command was found and exited by itself."""


def execute_tests(
    policy: Policy,
    root: str,
    suite: ParsedSuite,
    selectors: Collection[str],
    *,
    specs: tuple[Spec, ...] = (),
    origin_root: str = "",
    monitor: TestRunMonitor = TestRunMonitor(),  # noqa: B008
) -> TestExecution:
    """Run `selectors`, or the full suite if there are none.

    In a replay, `origin_root` is the root of the original project.
    """
    if not policy.test_commands:
        raise MokataError("No test command is set.", f"Set one with {SET_TEST_COMMAND_HINT}.")
    reports: list[RunnerReport] = []
    # A lane reuses the installed environments, as a replay does.
    install_root = get_lane_parent_root(origin_root or root)
    for directory, directory_selectors in _group_by_directory(policy, selectors).items():
        if origin_root and not os.path.isdir(os.path.join(root, directory)):
            continue  # a part of the monorepo that the base does not have yet
        job = RunnerJob(
            command=policy.test_commands[directory],
            root=root,
            directory=directory,
            selectors=tuple(directory_selectors),
            timeout=policy.timeout,
            python=policy.python,
            origin_root=origin_root or install_root,
            install_root=install_root,
            scope_globs=tuple(path for spec in specs for path in _list_expected_files(spec)),
        )
        reports.append(
            run_tests(job, suite, echo=monitor.on_output, cancelled=monitor.is_cancelled)
        )
    # Some runners also collect the copies in this tree's lanes.
    cases = [r for report in reports for r in report.results if LANES_DIRECTORY not in r.path]
    exit_code = next(filter(None, map(_get_exit_code, reports)), 0)
    reads = reduce(FileReads.merge, (report.reads for report in reports), FileReads())
    return TestExecution(
        results=_build_suite_results(cases).replace(
            is_full_suite=not selectors, exit_code=exit_code, reads=reads
        ),
        exit_code=exit_code,
        output=redact_secrets("\n".join(report.output for report in reports)),
        seconds=sum(report.duration_seconds for report in reports),
        problem=redact_secrets(next((report.problem for report in reports if report.problem), "")),
        is_complete=all(report.is_completed for report in reports),
    )


def resolve_selector(selector: str, workspace: Workspace) -> list[str]:
    """Return a path or test id as it is, or the id of each test with a bare name."""
    if selector.startswith("-") or not selector.strip():
        fix = "Give a test's id or a path. Options belong in the test command"
        raise InvalidInputError(
            f"`{selector}` is not a selector.", f"{fix}: {SET_TEST_COMMAND_HINT}."
        )
    root, (path, separator, rest) = workspace.project.root, selector.partition("::")
    file = os.path.realpath(os.path.join(root, path))
    if os.path.exists(file) and os.path.commonpath((root, file)) == root:
        return [os.path.relpath(file, root).replace(os.sep, "/") + separator + rest]
    planned = PlannedTest(selector)
    if named_tests := [
        t
        for t in workspace.find_candidate_tests([planned])
        if planned.matches_test(t) or planned.contains_test(t)
    ]:
        return named_tests
    fix = "Give a path, `path::name` or a test's name, or nothing for the whole suite."
    raise InvalidInputError(f"`{selector}` is no test and no path in this project.", fix)


def _get_exit_code(report: RunnerReport) -> int:
    """Return 0 if all failures are in a lane's copy of the tests."""
    failures = [r for r in report.results if r.outcome in FAILURE_OUTCOMES]
    return 0 if failures and all(LANES_DIRECTORY in r.path for r in failures) else report.exit_code


def _group_by_directory(policy: Policy, selectors: Collection[str]) -> dict[str, list[str]]:
    if not selectors:
        return {directory: [] for directory in policy.test_commands}
    groups: dict[str, list[str]] = {}
    for selector in selectors:
        parents = [d for d in policy.test_commands if f"{selector}/".startswith(f"{d}/") or not d]
        if not parents:
            fix = "Set one under `settings.baseline.test_commands`."
            raise MokataError(f"No test command covers {selector}.", fix)
        groups.setdefault(max(parents, key=len), []).append(selector)
    return groups


def _list_expected_files(spec: Spec) -> tuple[str, ...]:
    anchors = (anchor.file for criterion in spec.criteria for anchor in criterion.anchors)
    return (*spec.scope.authorized, *anchors) if spec.scope.authorized else ()


def _build_suite_results(results: list[CaseResult]) -> SuiteResults:
    cases: dict[str, dict[str, Outcome]] = {}
    for result in results:
        cases.setdefault(result.id, {})[result.case] = result.outcome
    # Two tests may share a title, and one test has many cases. The worst outcome is recorded.
    not_passing = (result for result in results if result.outcome is not Outcome.PASSED)
    worst_first = sorted(not_passing, key=lambda result: OUTCOMES_BY_SEVERITY.index(result.outcome))
    for result in reversed(worst_first):
        cases[result.id][result.case] = result.outcome
    details = {result.id: result.detail for result in reversed(worst_first)}
    redacted = {test: redact_secrets(details[test]) for test in cases if test in details}
    return SuiteResults(frozendict(cases), frozendict(redacted))

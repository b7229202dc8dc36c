"""`mokata test`, which alone records evidence, and `mokata baseline`, which records none."""

import sys
from collections.abc import Iterator

from mokata.config.manifest import Manifest
from mokata.config.policy import Policy
from mokata.gates.decision import compute_gate_state, find_precondition_block
from mokata.git.repo import Repo
from mokata.ledger.transaction import Transaction
from mokata.project import STATE_DIRECTORY, Project
from mokata.runs.base import read_run_start
from mokata.runs.model import Run
from mokata.runs.selection import find_governing_runs, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.testing.runner.job import SET_TEST_COMMAND_HINT
from mokata.testing.runner.results import FileReads
from mokata.text import format_list
from mokata.verification.evidence.execution import (
    TestExecution,
    TestRunMonitor,
    execute_tests,
    resolve_selector,
)
from mokata.verification.evidence.file_access import observe_opens
from mokata.verification.evidence.ignored_data import hash_ignored_inputs, stat_ignored_data
from mokata.verification.evidence.ignored_source import list_ignored_source
from mokata.verification.evidence.model import Evidence
from mokata.verification.evidence.recorder import partition_changed_paths, record_test_run
from mokata.verification.evidence.tree_diff import RunTreeDiff
from mokata.verification.evidence.unscoped_data import list_edited_data
from mokata.verification.evidence.workspace import Workspace
from mokata.verification.proof.criteria import CriteriaCheck
from mokata.verification.proof.failures import FailureCheck
from mokata.workflow.lifecycle import record_run_base
from mokata.workflow.next_step import IN_LANES_STEP
from mokata.workflow.test_report import RunTestStatus, SuiteReport, SuiteStatus, summarize_execution

_SILENT_MONITOR = TestRunMonitor()
_NOT_RECORDED_NOTE = "No run has a spec here, so nothing was recorded."


def run_tests(
    project: Project,
    caller: Caller,
    selectors: tuple[str, ...] = (),
    *,
    run_name: str = "",
    timeout: float | None = None,
    monitor: TestRunMonitor = _SILENT_MONITOR,
) -> SuiteReport:
    """Run the configured tests, and record what they show for the caller's runs."""
    runs = _select_runs_to_record(project, caller, run_name)
    policy = runs[-1].policy if runs else Manifest.read(project).build_policy()
    workspace = Workspace(project, policy.replace(timeout=timeout or policy.timeout))
    tests = [test for selector in selectors for test in resolve_selector(selector, workspace)]
    ignored_stamps = stat_ignored_data(workspace) if runs else {}
    watched_paths = _list_watched_paths(workspace, runs)
    if sys.platform == "linux":  # Elsewhere every watched file counts as opened.
        watched_paths.update(ignored_stamps)
    with observe_opens(project.root, watched_paths) as opened_paths:
        execution = execute_tests(
            workspace.policy,
            project.root,
            workspace.suite,
            tests,
            specs=tuple(run.spec for run in runs if run.spec),
            monitor=monitor,
        )
    ignored_inputs = hash_ignored_inputs(
        project, ignored_stamps, opened_paths.union(execution.results.reads.paths)
    )
    reads = execution.results.reads.merge(FileReads(tuple(opened_paths.difference(ignored_stamps))))
    execution = execution.replace(results=execution.results.replace(reads=reads))
    result = summarize_execution(execution)
    if result.status is SuiteStatus.COULD_NOT_RUN:
        return result.replace(notes=tuple(_describe_last_evidence(runs)))
    if not runs:
        return result.replace(notes=(*result.notes, _NOT_RECORDED_NOTE))
    return _record_evidence(workspace, runs, execution, ignored_inputs, monitor)


def run_baseline(
    project: Project, command: str = "", monitor: TestRunMonitor = _SILENT_MONITOR
) -> SuiteReport:
    """Run the suite on the current tree without recording evidence."""
    manifest = Manifest.find(project)
    policy = manifest.build_policy() if manifest else Policy()
    policy = policy.replace(test_commands=frozendict({"": command})) if command else policy
    if not policy.test_commands:
        problem = f"No test command is known. Pass --cmd, or set one with {SET_TEST_COMMAND_HINT}."
        return SuiteReport(SuiteStatus.COULD_NOT_RUN, problem=problem)
    execution = execute_tests(
        policy, project.root, Workspace(project, policy).suite, (), monitor=monitor
    )
    result = summarize_execution(execution)
    if execution.is_complete and execution.problem and not execution.results.cases:
        # No evidence is recorded, so a command that reports no tests is judged by its exit code.
        status = SuiteStatus.FAILURES if execution.exit_code else SuiteStatus.GREEN
        note = f"Going by the exit code alone ({execution.exit_code}). {execution.problem}"
        return result.replace(status=status, problem="", notes=(note,))
    return result


def _list_watched_paths(workspace: Workspace, runs: list[Run]) -> set[str]:
    """Return the files that affect the proof only if the tests open them."""
    if not runs:
        return set()
    classification, tree = workspace.classification, workspace.tree
    wiring = (
        path
        for path in classification.list_mokata_files(tree)
        if not path.startswith(f"{STATE_DIRECTORY}/")
    )
    ignored = (file.path for file in list_ignored_source(workspace))
    diffs = (RunTreeDiff(workspace, run, Evidence()) for run in runs)
    edited_data = (path for diff in diffs for path in list_edited_data(diff))
    return classification.list_prose(tree).union(wiring, ignored, edited_data)


def _select_runs_to_record(project: Project, caller: Caller, name: str) -> list[Run]:
    """One test run serves each of the caller's runs that was approved with the same commands."""
    candidates = (
        (require_run(project, caller, name),) if name else find_governing_runs(project, caller)
    )
    runs = [_ensure_run_base(project, run) for run in candidates if run.spec]
    return [run for run in runs if run.policy.test_commands == runs[-1].policy.test_commands]


def _record_evidence(
    workspace: Workspace,
    runs: list[Run],
    execution: TestExecution,
    ignored_inputs: dict[str, str],
    monitor: TestRunMonitor,
) -> SuiteReport:
    before, workspace = workspace, workspace.reload()
    artifacts, edits = partition_changed_paths(before, workspace)
    if edits:
        problem = (
            f"Files changed while the tests ran ({format_list(edits)}), so nothing was recorded. "
            "Run them again. If the tests generate them, list them in `settings.paths.generated`."
        )
        return summarize_execution(execution).replace(
            status=SuiteStatus.COULD_NOT_RUN, problem=problem
        )
    run_statuses, notes, old_failures = [], [], set()
    for run in runs:
        recorded = record_test_run(
            workspace, run, execution.results, artifacts, ignored_inputs, monitor
        )
        criteria = CriteriaCheck(recorded.tree_diff, recorded.evidence)
        run_statuses.append(_build_run_test_status(recorded.run, criteria))
        old_failures |= set(FailureCheck(criteria, ()).old_failures)
        if recorded.replay_problem:
            notes.append(f"The base could not be tested. {recorded.replay_problem}")
    result = summarize_execution(execution, old_failures)
    return result.replace(notes=(*result.notes, *notes), runs=tuple(run_statuses))


def _ensure_run_base(project: Project, run: Run) -> Run:
    """Record a base for a run that was opened before the project had a repository."""
    if read_run_start(project, run) or Repo.find(project.root) is None:
        return run
    with Transaction(project) as transaction:
        run = record_run_base(transaction, run)
        save_run(transaction, run)
        transaction.log("run", action="base", run=run.id, reason="the project got a repository")
    return run


def _describe_last_evidence(runs: list[Run]) -> Iterator[str]:
    for run in runs:
        reds = format_list(dict.fromkeys(unlock.test for unlock in run.unlocks)) or "none"
        yield f"Nothing was recorded. The last evidence for run {run.label}: {reds}."


def _build_run_test_status(run: Run, criteria: CriteriaCheck) -> RunTestStatus:
    evaluations = [
        criteria.evaluate_criterion(criterion) for criterion in criteria.mapping.spec_criteria
    ]
    block = find_precondition_block(compute_gate_state(run, criteria.tree_diff.workspace.read_text))
    # A test's own failure is already listed, and is not repeated.
    problems = [
        f"{row.id}: {problem.step}"
        if any(test.detail for test in row.tests)
        else f"{problem.message} {problem.step}"
        for row, problem in evaluations
        if problem
    ]
    final_step = (
        "Run `mokata verify`."
        if criteria.results.is_full_suite
        else "Run the whole suite: `mokata test`."
    )
    step = problems[0] if problems else block.next_step if block else final_step
    step = IN_LANES_STEP if run.open_lanes else step
    return RunTestStatus(
        run.label, run.title, tuple(row for row, _ in evaluations), block is None, step
    )

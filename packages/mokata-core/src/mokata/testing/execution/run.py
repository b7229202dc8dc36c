"""Run a project's test command, and parse a result for each test."""

import os
import re
import tempfile
import time
from collections.abc import Callable

from mokata.errors import InvalidInputError
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.execution import command, replay, reports
from mokata.testing.execution.collect import collect_results
from mokata.testing.execution.file_reads import collect_file_reads
from mokata.testing.registry import list_runners
from mokata.testing.runner import process
from mokata.testing.runner.environment import RunnerEnvironment
from mokata.testing.runner.job import SET_TEST_COMMAND_HINT, RunnerJob, SelectorSet
from mokata.testing.runner.parse_state import ParseState, strip_ansi_colors
from mokata.testing.runner.results import FAILURE_OUTCOMES, RunnerReport
from mokata.testing.runner.sources import ProjectSources

__all__ = ["RunnerJob", "prepare_environment", "run_tests"]

OUTPUT_TAIL_LENGTH = 20_000
NO_TESTS_EXIT_CODES = (0, 5)
NOT_FOUND_EXIT_CODES = (126, 127, 9009)
MIN_SHELL_EXIT_CODE = 126
"""This code and higher ones mean that a command was not found, or was killed."""
_RUNNER_MISSING_PATTERN = re.compile(
    r"^.*: No module named [\w.]+$|^error: Failed to spawn.*", re.M
)


def run_tests(
    job: RunnerJob,
    suite: ParsedSuite,
    *,
    echo: Callable[[str], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> RunnerReport:
    """Run `job` and return its report. `echo` receives each output line, without its newline."""
    start_time = time.monotonic()
    selection = SelectorSet(job.selectors)
    _validate_job(job)
    sources = ProjectSources(job, suite)
    with tempfile.TemporaryDirectory(
        prefix="mokata-", ignore_cleanup_errors=True
    ) as temp_directory:
        environment = prepare_environment(job, os.path.realpath(temp_directory))
        for runner in list_runners():
            runner.configure_run(environment, sources, selection)
        if job.origin_root:
            replay.isolate_replay_environment(environment, sources)
        environment.write_plan(selection)
        execution, report_paths = _execute_command(environment, sources, echo, cancelled)
        state = collect_results(temp_directory, report_paths, execution.output, sources)
        reads = collect_file_reads(temp_directory, sources)
    results = state.results
    if selection.names_by_path:
        results = list(filter(selection.matches_result, results))
    was_stopped = execution.is_timed_out or not 0 <= execution.exit_code < MIN_SHELL_EXIT_CODE
    return RunnerReport(
        results=tuple(results),
        exit_code=_compute_exit_code(execution, state),
        output=execution.output[-OUTPUT_TAIL_LENGTH:],
        duration_seconds=time.monotonic() - start_time,
        is_completed=not (was_stopped or _is_command_missing(execution, state)),
        problem=_describe_problem(sources, execution, state),
        reads=reads,
    )


def prepare_environment(job: RunnerJob, temp_directory: str) -> RunnerEnvironment:
    """Return the environment for `job`, without test filters and with every runner's probe."""
    environment = RunnerEnvironment(job, temp_directory)
    for runner in list_runners():
        for name in runner.filter_variables:
            environment.variables.pop(name, None)
        for name, pattern in runner.filter_options.items():
            environment.remove_options(name, pattern)
    for runner in list_runners():
        runner.prepare_environment(environment)
    return environment


def _validate_job(job: RunnerJob) -> None:
    if not job.command.strip() or "\0" in job.command:
        raise InvalidInputError(
            "There is no test command.", f"Set one with {SET_TEST_COMMAND_HINT}."
        )
    if not os.path.isdir(job.cwd):
        raise InvalidInputError(
            f"The test command runs in {job.directory or job.root}, which is not a directory.",
            "Correct the directory in the project's settings.",
        )


def _execute_command(
    environment: RunnerEnvironment,
    sources: ProjectSources,
    echo: Callable[[str], None] | None,
    cancelled: Callable[[], bool] | None,
) -> tuple[process.CommandResult, list[str]]:
    """Return the command's result, and the XML files that it wrote."""
    job = environment.job
    text = replay.replace_origin_paths(job, job.command) if job.origin_root else job.command

    def take_snapshot() -> reports.ReportStamps:
        return (
            {}
            if command.is_probed_command(text)
            else reports.snapshot_xml_files(sources.root, job.cwd, text)
        )

    before = take_snapshot()
    for runner in list_runners():
        runner.clear_caches(environment, sources, before)
    execution = process.run_command(
        command.rewrite_command(text, job),
        job.cwd,
        environment.variables,
        job.timeout,
        echo,
        cancelled,
    )
    return execution, reports.list_written_reports(before, take_snapshot())


def _compute_exit_code(execution: process.CommandResult, state: ParseState) -> int:
    """Maven is configured to ignore failures so that later modules run, and then exits with 0."""
    return execution.exit_code or int(
        any(result.outcome in FAILURE_OUTCOMES for result in state.results)
    )


def _describe_problem(
    sources: ProjectSources, execution: process.CommandResult, state: ParseState
) -> str:
    job = sources.job
    if execution.is_cancelled:
        return "The test run was cancelled."
    if execution.is_timed_out:
        return (
            f"The test command timed out after {job.timeout:g} seconds and was stopped. "
            "Fix the test that hangs, run fewer tests, or raise the time limit."
        )
    if job.origin_root and (path := replay.find_origin_reference(sources, state.loaded_files)):
        return (
            f"The replay ran code of the real project instead of its own checkout ({path}). "
            "Remove the absolute path to the project from the tests and their configuration."
        )
    problems = (runner.describe_problem(sources, state) for runner in list_runners())
    return next(filter(None, problems), "") or _describe_incomplete_run(execution, state)


def _is_command_missing(execution: process.CommandResult, state: ParseState) -> bool:
    missing_runner = not state.is_recognized and _RUNNER_MISSING_PATTERN.search(
        execution.output[-OUTPUT_TAIL_LENGTH:]
    )
    return execution.exit_code in NOT_FOUND_EXIT_CODES or bool(missing_runner)


def _describe_incomplete_run(execution: process.CommandResult, state: ParseState) -> str:
    lines = execution.output[-OUTPUT_TAIL_LENGTH:].strip().splitlines()
    error_lines = [
        line for line in lines[-10:] if re.search(r"(?i)error:|not found", line)
    ] or lines
    excerpt = f" It said: {strip_ansi_colors(error_lines[-1]).strip()[:200]}" if error_lines else ""
    if _is_command_missing(execution, state):
        return (
            "The test command, or a program that it calls, was not found. Install it, "
            f"or set another with {SET_TEST_COMMAND_HINT}.{excerpt}"
        )
    if not state.is_recognized:
        return (
            f"The test command exited with {execution.exit_code}, and its result is unreadable. "
            "If it runs tests, have it write JUnit XML anywhere in the project, "
            f"or set a supported runner with {SET_TEST_COMMAND_HINT}.{excerpt}"
        )
    is_empty = not state.results and execution.exit_code not in NO_TESTS_EXIT_CODES
    if state.stop_reason or is_empty or execution.exit_code < 0:
        reason = state.stop_reason or f"it exited with {execution.exit_code}"
        return (
            f"The test run stopped half way: {reason}. Fix that, and run the tests again.{excerpt}"
        )
    return ""

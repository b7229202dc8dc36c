"""Collect the results of a finished run from the probe files, reports and output."""

import os
import posixpath

from mokata.testing.registry import list_runners
from mokata.testing.runner.interface import TestRunner
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.results import CaseResult, Outcome
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.execution import junit


def collect_results(
    temp_directory: str, reports: list[str], output: str, sources: ProjectSources
) -> ParseState:
    """Parse the probe files in `temp_directory`, the JUnit `reports` and `output`."""
    state, runners = ParseState(), list_runners()
    by_extension = {runner.event_extension: runner for runner in runners}
    fallback_reports = {runner.fallback_report for runner in runners}
    for name in sorted(os.listdir(temp_directory)):
        path, extension = os.path.join(temp_directory, name), os.path.splitext(name)[1][1:]
        if extension and extension in by_extension:
            with open(path, encoding="utf-8", errors="replace") as file:
                parse_probe_file(by_extension[extension], file.read(), sources, state)
        elif name in fallback_reports:
            reports = [*reports, path]
    if reports:
        _read_reports(reports, sources, state)
    for runner in runners:
        runner.parse_output(output, sources, state)
    state.results = _sort_results(state)
    return state


def parse_probe_file(
    runner: TestRunner, text: str, sources: ProjectSources, state: ParseState
) -> None:
    """Parse `text` with `runner`. Tests can write to a probe's file, so it may be malformed."""
    try:
        runner.parse_events(text, sources, state)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        state.mark_incomplete(f"its report is damaged ({type(error).__name__}: {error})")


def _read_reports(paths: list[str], sources: ProjectSources, state: ParseState) -> None:
    """A JUnit report of a language that a probe reported on is a duplicate or test data."""
    report_state = ParseState()
    for path in paths:
        junit.read_junit_report(path, sources, report_state)
    if not state.is_recognized:
        state.mark_incomplete(report_state.stop_reason)
        state.results += report_state.results
    else:
        probed_extensions = {posixpath.splitext(result.path)[1] for result in state.results}
        unprobed = (
            result
            for result in report_state.results
            if posixpath.splitext(result.path)[1] not in probed_extensions
        )
        state.results += [result for result in unprobed if sources.exists(result.path)]
    state.is_recognized |= report_state.is_recognized
    state.loaded_files += report_state.loaded_files


def _sort_results(state: ParseState) -> list[CaseResult]:
    """Also drop duplicates: each worker of a parallel run reports the same load errors."""
    located = [result for result in state.results if result.path]
    failures = dict.fromkeys(result for result in located if result.outcome is not Outcome.PASSED)
    passes = [result for result in located if result.outcome is Outcome.PASSED]
    return sorted([*passes, *failures], key=lambda result: (result.path, result.line))

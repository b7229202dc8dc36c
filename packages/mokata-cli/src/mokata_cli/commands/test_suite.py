"""`mokata test` and `mokata baseline`."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from mokata.project import Project
from mokata.secrets import redact_secrets
from mokata.text import escape_control_characters, join_lines
from mokata.verification.evidence import TestRunMonitor
from mokata.verification.proof import render_criteria
from mokata.workflow import SuiteReport, SuiteStatus, run_baseline, run_tests
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    exit_on_sigterm,
    open_project,
    print_result,
    print_stderr,
)

QuietOption = Annotated[bool, typer.Option("--quiet", "-q", help="Hide the test runner's output.")]


def run_test_suite(
    selectors: Annotated[
        list[str] | None,
        typer.Argument(help="Test ids, names or paths. None runs the whole suite."),
    ] = None,
    timeout: Annotated[float | None, typer.Option(min=0.1, help="Seconds to allow.")] = None,
    quiet: QuietOption = False,
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Run the tests and record evidence. Exit 0 green, 1 failures, 2 could not run."""
    project, caller = open_project(path)
    result = run_tests(
        project,
        caller,
        tuple(_resolve_selector(selector, path) for selector in selectors or ()),
        run_name=run,
        timeout=timeout,
        monitor=_create_monitor(quiet=quiet or as_json),
    )
    print_result(
        result, join_lines(_iter_result_lines(result)), as_json=as_json, exit_code=result.exit_code
    )


def check_baseline(
    cmd: Annotated[str, typer.Option(help="A test command to use instead of the project's.")] = "",
    quiet: QuietOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Say whether the suite is green before you start. Records nothing."""
    project = Project.find_or_default(path)
    result = run_baseline(project, cmd, _create_monitor(quiet=quiet or as_json))
    label = {SuiteStatus.GREEN: "green", SuiteStatus.FAILURES: "red"}.get(result.status, "unknown")
    text = join_lines((*_iter_result_lines(result), f"The baseline is {label}."))
    print_result(
        result, text, as_json=as_json, exit_code=int(result.status is SuiteStatus.FAILURES)
    )


def _create_monitor(*, quiet: bool) -> TestRunMonitor:
    exit_on_sigterm()
    output = (
        None
        if quiet
        else lambda line: print(escape_control_characters(redact_secrets(line)), file=sys.stderr)
    )
    return TestRunMonitor(
        on_output=output, on_progress=lambda message: print_stderr(f"mokata: {message}")
    )


def _resolve_selector(selector: str, directory: str) -> str:
    """Make the path in `selector` absolute if it exists relative to `directory`."""
    file, separator, test_name = selector.partition("::")
    absolute = os.path.abspath(os.path.join(directory, file))
    return absolute + separator + test_name if file and os.path.exists(absolute) else selector


def _iter_result_lines(result: SuiteReport) -> Iterator[str]:
    if result.problem:
        yield f"mokata: could not run. {result.problem}"
    elif result.passed or result.failed or result.broken or result.skipped:
        counts = f"{result.passed} passed, {result.failed} failed, {result.broken} broken"
        yield f"mokata: {counts}, {result.skipped} skipped in {result.seconds:g} s"
    for failure in result.failures:
        similar = (
            f" (and {failure.duplicate_count} more in its file)" if failure.duplicate_count else ""
        )
        on_base = ", as on the base" if failure.is_preexisting else ""
        yield f"  {failure.outcome}{on_base}: {failure.test}{similar}: {failure.detail}"
    yield from result.notes
    for run in result.runs:
        yield f"Run {run.run}: {run.title}"
        yield from render_criteria(run.criteria)
        yield f"Implementation is {'unlocked' if run.unlocked else 'still locked'}."
        yield f"Next: {run.next_step}"

"""`mokata ci-check`."""

import gc
from typing import Annotated

import typer

from mokata.gc_control import pause_gc
from mokata.text import split_commas
from mokata.verification.ci import CiQuery, render_ci_report, run_ci_check, write_ci_comment
from mokata.verification.evidence import TestRunMonitor
from mokata_cli.console import (
    AsciiOption,
    JsonOption,
    PathOption,
    exit_on_sigterm,
    print_result,
    print_stderr,
)


def check_branch(
    base: Annotated[
        str, typer.Option(help="The ref that the branch is to be merged into. Default: the trunk.")
    ] = "",
    replay: Annotated[
        bool, typer.Option("--replay", help="Run the criteria's tests on the base and the head.")
    ] = False,
    uncommitted: Annotated[
        bool, typer.Option("--uncommitted", help="Judge the working tree, not HEAD.")
    ] = False,
    files: Annotated[
        str, typer.Option(help="Judge only these files of the working tree, comma-separated.")
    ] = "",
    symbols: Annotated[
        str, typer.Option(help="Also look for older specs about these symbols, comma-separated.")
    ] = "",
    comment_file: Annotated[str, typer.Option(help="Write the report here as Markdown.")] = "",
    no_fail: Annotated[bool, typer.Option("--no-fail", help="Report, and exit 0.")] = False,
    ascii_only: AsciiOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Check a branch against its specs. Exit 0 pass, 1 block, 2 could not check."""
    exit_on_sigterm()
    query = CiQuery(base, split_commas(files), split_commas(symbols), uncommitted, replay)
    monitor = TestRunMonitor(on_progress=lambda step: print_stderr(f"mokata: {step}"))
    with pause_gc():
        report = run_ci_check(path, query, monitor)
        # The process exits next, so garbage collection of the check's objects is skipped.
        gc.freeze()
    if comment_file:
        write_ci_comment(report, comment_file)
    text = render_ci_report(report, ascii_only=ascii_only)
    print_result(report, text, as_json=as_json, exit_code=0 if no_fail else report.exit_code)

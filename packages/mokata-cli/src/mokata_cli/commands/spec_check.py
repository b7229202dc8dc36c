"""`mokata spec-check`."""

from typing import Annotated

import typer

from mokata.verification.regression import SpecCheck, SpecCheckVerdict, run_spec_check
from mokata_cli import console
from mokata_cli.consent import ask_approval
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project
from mokata_cli.prompts import can_prompt


def check_saved_specs(
    symbols: Annotated[str, typer.Option(help="The symbols that change, with commas.")] = "",
    files: Annotated[str, typer.Option(help="The files that change, with commas.")] = "",
    text: Annotated[str, typer.Option(help="The change, in words.")] = "",
    phase: Annotated[str, typer.Option(help="The phase of the work, for the ledger.")] = "develop",
    allow_degraded: Annotated[
        bool, typer.Option("--allow-degraded", help="Accept a text search in place of the graph.")
    ] = False,
    reason: Annotated[str, typer.Option(help="Why you go ahead, for the ledger.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Check a change against the saved specs and decisions. A conflict exits 1 until confirmed."""
    request = SpecCheck(symbols, files, text, phase, allow_degraded, reason)
    report = run_spec_check(
        *open_project(path), request, assume_yes=yes, confirm=ask_approval if can_prompt() else None
    )
    is_blocked = report.status is SpecCheckVerdict.BLOCKED
    if is_blocked:
        console.print_stderr(str(report.build_refusal()))
    console.print_result(report, report.render_text(), as_json=as_json, exit_code=int(is_blocked))

"""`mokata verify`, `mokata accept` and `mokata ship`.

`mokata progress` imports this module for its `finish` subcommand, so the proof is imported lazily.
"""

from typing import Annotated

import typer

from mokata.runs import Landing
from mokata.text import escape_newlines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    open_project,
    print_result,
)
lazy from mokata.verification.proof import format_proof_verdict, render_proof, verify_run
lazy from mokata.workflow import AcceptExceptionsRequest, ShipRequest


def show_proof(run: RunOption = "", path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show the proof, one row per criterion. Exit 0 only if it holds."""
    proof = verify_run(*open_project(path), run)
    next_step = escape_newlines(proof.next_step)
    text = f"{render_proof(proof)}\n\n{format_proof_verdict(proof)}\nNext: {next_step}"
    print_result(proof, text, as_json=as_json, exit_code=int(not proof.holds))


def accept_exceptions(yes: YesOption = False, run: RunOption = "", path: PathOption = ".") -> None:
    """Accept the proof's exceptions together, seeing their diffs."""
    submit_and_report(*open_project(path), AcceptExceptionsRequest(run), yes=yes)


def ship_run(
    landing: Annotated[
        Landing, typer.Option(help="How the work lands. `discarded` needs no proof.")
    ],
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Close the run. Needs the proof, a passing review and a person's approval."""
    submit_and_report(*open_project(path), ShipRequest(landing, run), yes=yes)

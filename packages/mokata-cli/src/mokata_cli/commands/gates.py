"""`mokata gate`."""

import os
from collections.abc import Iterator
from typing import Annotated

import typer

from mokata.errors import InvalidInputError
from mokata.runs import RunGate
from mokata.text import join_lines
from mokata.workflow import (
    OverrideGateRequest,
    RunGates,
    clear_overrides,
    explain_command,
    explain_file,
    list_gate_statuses,
)
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    open_project,
    print_result,
    print_text,
)

gate = typer.Typer(no_args_is_help=True, help="See what the gates say, or lift one.")


@gate.command("status")
def show_gates(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show what is enforced here, and what is overridden."""
    runs = list_gate_statuses(*open_project(path))
    print_result({"runs": runs}, join_lines(_iter_status_lines(runs)), as_json=as_json)


@gate.command("override")
def override_gate(
    name: Annotated[
        RunGate, typer.Argument(metavar="GATE", help="The secret guard has no override.")
    ],
    reason: Annotated[str, typer.Option(help="Why. It shows in the proof and the ledger.")],
    session: Annotated[
        str, typer.Option(help="By default, the one that the gate last blocked.")
    ] = "",
    actor: Annotated[str, typer.Option(help="Who lifts it, for the ledger.")] = "",
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Lift one gate for one session. For a person's own terminal."""
    project, caller = open_project(path)
    request = OverrideGateRequest(name, reason, session, run)
    submit_and_report(project, caller.replace(actor=actor or caller.actor), request, yes=yes)


@gate.command("clear")
def clear_gate_overrides(path: PathOption = ".") -> None:
    """Drop the overrides, and enforce every gate again."""
    cleared = ", ".join(item.gate for item in clear_overrides(*open_project(path)))
    print_text(f"Done: enforcing {cleared} again." if cleared else "No gate is overridden.")


@gate.command("explain")
def explain_verdict(
    file: Annotated[str, typer.Argument(help="A file that an agent might change.")] = "",
    command: Annotated[str, typer.Option(help="A shell command, which is not run.")] = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show the verdict on changing a file or running a command, and why. Changes nothing."""
    if bool(file) == bool(command):
        raise InvalidInputError("Nothing to explain, or two things.", "Give a FILE or --command.")
    _, caller = open_project(path)
    explainer = explain_file if file else explain_command
    explanation = explainer(file or command, os.path.abspath(path), caller)
    lines = (*explanation.reasons, explanation.refusal or "Allowed.")
    print_result(explanation, join_lines(lines), as_json=as_json)


def _iter_status_lines(runs: tuple[RunGates, ...]) -> Iterator[str]:
    yield "Always enforced: secret-guard, self-protect"
    if not runs:
        yield "No run is active, so the run-state gates rest."
    for run in runs:
        yield f"Run {run.run}: {run.title}"
        for state in run.gates:
            text = "enforced, and blocking now" if state.blocking else "enforced"
            for entry in state.overrides:
                session = f"session {entry.session}" if entry.session else "the next session"
                text = f"overridden for {session} by {entry.by}: {entry.reason}"
            yield f"  {state.gate:<30}{text}"

"""`mokata approve` and `mokata apply`."""

from functools import partial
from typing import Annotated

import typer

from mokata.errors import RefusedError
from mokata.govern import Proposal, list_waiting_proposals
from mokata.project import Project
from mokata.text import join_lines
from mokata.workflow import approve_in_terminal
from mokata_cli.consent import ask_approval, redeem_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    open_project,
    print_result,
    print_stderr,
    print_text,
)
from mokata_cli.prompts import can_prompt


def approve_proposal(
    proposal_id: Annotated[str, typer.Argument(help="Leave it out to list those that wait.")] = "",
    yes: YesOption = False,
    actor: Annotated[str, typer.Option(help="Who approves, for the ledger.")] = "",
    should_list: Annotated[
        bool, typer.Option("--list", help="List the proposals that wait.")
    ] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Read and approve a change that an agent proposed. For a person's own terminal."""
    project, caller = open_project(path)
    if should_list or not proposal_id:
        _list_waiting_proposals(project, as_json=as_json)
        return
    approver = caller.replace(actor=actor or caller.actor)
    proposal = approve_in_terminal(
        project, approver, proposal_id, partial(_confirm_proposal, yes=yes)
    )
    if proposal is None:
        print_stderr("Declined. The proposal is withdrawn.")
        raise typer.Exit(1)
    print_text(f"Approved {proposal.id}: {proposal.summary}.")
    print_text(
        f"Next: tell the agent to go on. It commits the change, once, with {proposal.commit_call}."
    )


def apply_proposal(
    proposal_id: Annotated[str, typer.Argument(help="The id that the proposal printed.")],
    path: PathOption = ".",
) -> None:
    """Commit a proposal that a person has approved."""
    redeem_and_report(*open_project(path), proposal_id)


def _confirm_proposal(proposal: Proposal, *, yes: bool) -> bool:
    if yes:
        print_text(f"{proposal.preview}\n")
    elif not can_prompt():
        fix = "Run it in a terminal, or pass --yes."
        raise RefusedError(
            "write-gate", "There is no terminal to ask in, so nothing was approved.", fix
        )
    return yes or ask_approval(proposal)


def _list_waiting_proposals(project: Project, *, as_json: bool) -> None:
    pending = list_waiting_proposals(project)
    lines = [f"{p.id}  {p.summary}  (expires in {p.expires_in // 60} min)" for p in pending]
    hint = f"Next: read one in full with `mokata approve {pending[-1].id}`." if pending else ""
    print_result(
        pending, join_lines((*lines, hint or "Nothing waits for approval.")), as_json=as_json
    )

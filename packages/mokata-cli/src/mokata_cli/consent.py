"""The CLI's adapter for the write gate: it prompts for approval and prints the receipt."""

import typer

from mokata.govern import (
    Change,
    Proposal,
    Receipt,
    ReceiptStatus,
    Request,
    redeem_proposal,
    submit_request,
)
from mokata.project import Project
from mokata.sessions import Caller
from mokata.team import sync_after_write
from mokata_cli import prompts
from mokata_cli.console import print_stderr, print_text

EXIT_AWAITING_APPROVAL = 3


def submit_and_report(project: Project, caller: Caller, request: Request, *, yes: bool) -> Receipt:
    """Submit `request` and print the receipt. Exit 1 if it is declined, 3 if only proposed."""
    previewed: list[Change] = []

    def confirm(change: Change) -> bool:
        previewed.append(change)
        return ask_approval(change)

    callback = confirm if prompts.can_prompt() else None
    receipt = submit_request(project, caller, request, assume_yes=yes, confirm=callback)
    _print_receipt(project, caller, receipt, with_preview=not previewed)
    return receipt


def redeem_and_report(project: Project, caller: Caller, proposal_id: str) -> None:
    """Commit the approved proposal `proposal_id` and print the receipt."""
    _print_receipt(
        project, caller, redeem_proposal(project, caller, proposal_id), with_preview=False
    )


def ask_approval(change: Change | Proposal) -> bool:
    """Print the preview of `change`, and return whether the person approves it."""
    print_stderr(f"{change.preview}\n")
    return prompts.prompt_yes_no(f"Approve: {change.summary!r}?")


def _print_receipt(
    project: Project, caller: Caller, receipt: Receipt, *, with_preview: bool
) -> None:
    if receipt.status is ReceiptStatus.DECLINED:
        print_stderr("Declined. Nothing was written.")
        raise typer.Exit(1)
    if with_preview and receipt.preview:
        print_text(f"{receipt.preview}\n")
    if receipt.status is ReceiptStatus.PROPOSED:
        print_text(f"PROPOSED {receipt.proposal_id}: {receipt.summary}. Nothing is written yet.")
        print_text(
            f"Next: a person runs `mokata approve {receipt.proposal_id}` in their own terminal."
        )
        print_text(f"Then `mokata apply {receipt.proposal_id}` commits it.")
        raise typer.Exit(EXIT_AWAITING_APPROVAL)
    label = "Done" if receipt.status is ReceiptStatus.COMMITTED else "Nothing to change"
    print_text(f"{label}: {receipt.summary}.")
    if receipt.next_step:
        print_text(f"Next: {receipt.next_step}")
    if receipt.status is ReceiptStatus.COMMITTED and (note := sync_after_write(project, caller)):
        print_stderr(note)

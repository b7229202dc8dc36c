"""`mokata sync`."""

from typing import Annotated

import typer

from mokata.config import Manifest
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.govern import ReceiptStatus, submit_request
from mokata.memory import Outbox
from mokata.project import Project
from mokata.sessions import Caller
from mokata.team import (
    ConflictSide,
    ConnectionErrorKind,
    DatabaseUnavailableError,
    HoldReason,
    PendingDecision,
    ResolveConflict,
    ShareExistingWrites,
    SyncResult,
    embed_new_items,
    format_mode_line,
    is_team_mode,
    list_pending_decisions,
    share_audit_by_consent,
    sync_team_memory,
)
from mokata.text import escape_newlines, format_count, format_list
from mokata_cli import prompts
from mokata_cli.consent import ask_approval, submit_and_report
from mokata_cli.console import PathOption, open_project, print_stderr, print_text

_LABELS = {
    HoldReason.CONFLICT: "CONFLICT",
    HoldReason.SECRET: "BLOCKED",
    HoldReason.UNSHARED: "NOT SHARED",
}
_ADVICE = {
    HoldReason.CONFLICT: "Conflicts are deferred. Decide in a terminal, or with `mokata sync "
    "--keep-local ID` or `--keep-remote ID`.",
    HoldReason.SECRET: "What looks like a secret stays here. "
    "`mokata sync --keep-remote ID` drops it.",
    HoldReason.UNSHARED: "The team's database lacks these. `mokata sync` in a terminal, or with "
    "--yes, shares them.",
}


def sync_memory(
    keep_local: Annotated[
        str, typer.Option(metavar="ID", help="Settle a conflict with this clone's value.")
    ] = "",
    keep_remote: Annotated[
        str, typer.Option(metavar="ID", help="Settle a conflict with the team's value.")
    ] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing; defer conflicts.")] = False,
    path: PathOption = ".",
) -> None:
    """Send approved writes to the team's database, and refresh the local copy."""
    project, caller = open_project(path)
    if not is_team_mode(project):
        print_text(
            "The mode is local, so there is nothing to sync. `mokata mode set team` changes that."
        )
        return
    if keep_local and keep_remote:
        raise InvalidInputError(
            "One conflict is settled at a time.", "Give one of the two options."
        )
    if name := keep_local or keep_remote:
        side = ConflictSide.LOCAL if keep_local else ConflictSide.REMOTE
        submit_and_report(project, caller, ResolveConflict(name, side), yes=yes)
    outbox = Outbox(project, Manifest.read(project))
    try:
        result = _sync_once(project, caller)
        if result.undecided and _resolve_pending_writes(project, caller, outbox, yes=yes):
            result = _sync_once(project, caller)
    except DatabaseUnavailableError as error:
        print_text(f"Mode: {format_mode_line(project, Manifest.read(project))}")
        print_text("The flush is skipped. Work goes on locally, and nothing is lost.")
        if error.kind is not ConnectionErrorKind.NETWORK:
            raise  # a retry cannot fix this error
        print_stderr(str(error))
        return
    if result.unreadable:
        items = format_count(result.unreadable, "item")
        print_stderr(f"warning: {items} cannot be read. Run `mokata upgrade`.")
    if result.grants_warning:
        print_stderr(f"warning: {result.grants_warning}")
    _print_pending_writes(list_pending_decisions(outbox))
    _publish_ledger_and_vectors(project, caller)
    if subjects := result.denied_subjects:
        raise RefusedError(
            "access",
            f"The grants in the team's database deny the writes to: {format_list(subjects)}.",
            "They wait until the grants change. `mokata sync --keep-remote SUBJECT` drops one.",
        )


def _sync_once(project: Project, caller: Caller) -> SyncResult:
    result = sync_team_memory(project, caller)
    for old_id in result.archived_projects:
        print_text(
            f"The project's id has changed. The memory of {old_id} is set aside until you return."
        )
    sent, received = format_count(result.sent, "write"), format_count(result.received, "item")
    summary = f"sent {sent}, received {received}" if result.sent or result.received else ""
    print_text(f"CONNECTED: {summary or 'nothing more to send or receive'}.")
    return result


def _resolve_pending_writes(project: Project, caller: Caller, outbox: Outbox, *, yes: bool) -> bool:
    """Prompt about conflicts and unshared writes, and return whether any was resolved."""
    pending = list_pending_decisions(outbox)
    can_ask, decided = prompts.can_prompt() and not yes and not caller.is_known_agent, False
    for conflict in (item for item in pending if can_ask and item.reason is HoldReason.CONFLICT):
        print_stderr(f"\n{_render_pending_write(conflict)}")
        answer = prompts.prompt_text("Keep [l]ocal, keep [r]emote, or [d]efer", "d")
        sides = [side for side in ConflictSide if answer.lower() in (side, side[0])]
        # The MCP server may have pulled another value while the prompt was open.
        if sides and conflict in list_pending_decisions(outbox):
            submit_and_report(project, caller, ResolveConflict(conflict.id, sides[0]), yes=True)
            decided = True
    if (yes or can_ask or caller.is_known_agent) and any(
        w.reason is HoldReason.UNSHARED for w in pending
    ):
        if can_ask:
            receipt = submit_request(project, caller, ShareExistingWrites(), confirm=ask_approval)
            return decided or receipt.status is ReceiptStatus.COMMITTED
        submit_and_report(project, caller, ShareExistingWrites(), yes=yes)
        return True
    return decided


def _render_pending_write(item: PendingDecision) -> str:
    subject = escape_newlines(item.subject)
    return f"{_LABELS[item.reason]} {item.id} {subject}\n{item.render_sides()}"


def _print_pending_writes(pending: list[PendingDecision]) -> None:
    for item in pending:
        print_text(_render_pending_write(item))
    for reason in dict.fromkeys(item.reason for item in pending):
        print_text(f"Next: {_ADVICE[reason]}")


def _publish_ledger_and_vectors(project: Project, caller: Caller) -> None:
    """Memory is already synchronized, so a failure here is only a warning."""
    try:
        if published := share_audit_by_consent(project, caller):
            print_text(f"Published {format_count(published, 'ledger entry', 'ledger entries')}.")
        embed_new_items(project)
    except MokataError as error:
        print_stderr(f"warning: {error}")

"""`mokata audit`."""

from enum import StrEnum
from typing import Annotated

import typer

from mokata.errors import InvalidInputError
from mokata.ledger import LedgerEntry, explain_entry, read_last_entries
from mokata.project import Project
from mokata.text import collapse_whitespace, format_count, join_lines
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    open_project,
    print_result,
    print_stderr,
    print_text,
)
lazy from mokata.team import (
    AUDIT_SHARING_OFF,
    SetAuditConsent,
    ShareAudit,
    can_read_team_audit,
    count_team_entries,
    describe_audit_consent,
    fetch_team_entries,
    has_audit_consent,
    is_audit_shared,
    share_audit_by_consent,
)
lazy from mokata_cli.consent import submit_and_report


class ConsentAction(StrEnum):
    SHOW = "show"
    GRANT = "grant"
    REVOKE = "revoke"


def show_audit_log(
    with_reasons: Annotated[
        bool, typer.Option("--why", help="Give the reason for each decision.")
    ] = False,
    tail: Annotated[int, typer.Option(min=1, max=10**9, help="How many of the last entries.")] = 50,
    team: Annotated[bool, typer.Option("--team", help="Read the team's shared log.")] = False,
    all_projects: Annotated[bool, typer.Option("--all", help="The log of every project.")] = False,
    project: Annotated[str, typer.Option(help="The log of the project with this id.")] = "",
    list_projects: Annotated[
        bool, typer.Option("--list-projects", help="List the projects in the shared log.")
    ] = False,
    share: Annotated[bool, typer.Option("--share", help="Publish the new entries.")] = False,
    consent: Annotated[
        ConsentAction | None,
        typer.Option(help="The standing consent to publish without being asked."),
    ] = None,
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show the ledger of gate decisions, approvals and writes, or share it with the team."""
    reads_team = team or all_projects or bool(project) or list_projects
    if sum((reads_team, share, consent is not None)) > 1 or (all_projects and project):
        fix = "Give one of --team, --share and --consent, and one of --all and --project."
        raise InvalidInputError("These options do not go together.", fix)
    if consent:
        _handle_consent(path, consent, yes=yes, as_json=as_json)
    elif share:
        _share_ledger(path, yes=yes)
    elif reads_team:
        project_id = None if all_projects or list_projects else project
        local_project = Project.find(path) if project_id != "" else open_project(path)[0]
        _show_team_log(local_project, project_id, None if list_projects else tail, as_json=as_json)
    else:
        entries = read_last_entries(open_project(path)[0], tail)
        text = "\n".join(
            _format_entry(f"{entry.seq:>4}", entry, with_reasons=with_reasons) for entry in entries
        )
        print_result(
            [entry.fields for entry in entries], text or "The ledger is empty.", as_json=as_json
        )


def _format_entry(prefix: str, entry: LedgerEntry, *, with_reasons: bool) -> str:
    explanation = explain_entry(entry)
    decision = f" -> {explanation.decision}" if explanation.decision else ""
    reason = [f"{'':6}why: {explanation.reason}"] if with_reasons and explanation.reason else []
    timestamp = explanation.at[:19].replace("T", " ")
    return join_lines((f"{prefix}  {timestamp}  {explanation.action}{decision}", *reason))


def _show_team_log(
    project: Project | None, project_id: str | None, tail: int | None, *, as_json: bool
) -> None:
    """Print the last `tail` shared entries, or each project's entry count if `tail` is None."""
    if not can_read_team_audit(project):
        print_stderr(AUDIT_SHARING_OFF)
        print_result([], "", as_json=as_json)
    elif tail is None:
        totals = count_team_entries(project)
        text = join_lines(
            f"{name}  {format_count(n, 'entry', 'entries')}" for name, n in totals.items()
        )
        print_result(totals, text or "The shared log is empty.", as_json=as_json)
    else:
        entries = fetch_team_entries(project, project_id, tail)[::-1]
        publishers = [_format_publisher(entry.actor, entry.db_role) for entry in entries]
        prefixes = (
            collapse_whitespace(
                publisher if project_id is not None else f"{entry.project} {publisher}"
            )
            for entry, publisher in zip(entries, publishers, strict=True)
        )
        text = "\n".join(
            _format_entry(prefix, e.entry, with_reasons=True)
            for prefix, e in zip(prefixes, entries, strict=True)
        )
        print_result(
            [entry.flatten_fields() for entry in entries],
            text or "The shared log is empty.",
            as_json=as_json,
        )


def _format_publisher(actor: str, db_role: str) -> str:
    """The client states `actor`, and the database sets `db_role`."""
    return actor if actor.lower() == db_role.lower() else f"{actor} (role {db_role})"


def _share_ledger(path: str, *, yes: bool) -> None:
    project, caller = open_project(path)
    if not is_audit_shared(project):
        print_text(AUDIT_SHARING_OFF)
    elif (published := share_audit_by_consent(project, caller)) is not None:
        print_text(
            f"Published {format_count(published, 'new entry', 'new entries')}, by standing consent."
        )
    else:
        submit_and_report(project, caller, ShareAudit.from_new_entries(project), yes=yes)


def _handle_consent(path: str, action: ConsentAction, *, yes: bool, as_json: bool) -> None:
    project, caller = open_project(path)
    if action is ConsentAction.SHOW:
        result = {"standing_consent": has_audit_consent(project)}
        print_result(result, describe_audit_consent(project), as_json=as_json)
    else:
        submit_and_report(project, caller, SetAuditConsent(action is ConsentAction.GRANT), yes=yes)

"""Tools for the project's status, ledger and configuration."""

import json

from mokata.admin import InitRequest, SetConfigRequest, get_project_status
from mokata.admin.doctor import diagnose_project
from mokata.config import Manifest, Profile, get_config_value
from mokata.diagnostics import DiagnosticLevel
from mokata.ledger import read_last_entries
from mokata.project import Project
from mokata.records import Record
from mokata.secrets import redact_secrets
from mokata_mcp.results import MAX_PAGE_SIZE, ToolResult, take_fitting_items
from mokata_mcp.tools.base import (
    FormatArguments,
    PageArguments,
    ResponseFormat,
    Tool,
    ToolCall,
    ToolEffect,
    submit_or_redeem,
)
lazy from mokata.team import count_team_entries, fetch_team_entries, get_project_id


class AuditArguments(PageArguments):
    team: bool = False


class GetArguments(Record):
    key: str


class SetArguments(GetArguments):
    value: object


class InitArguments(Record):
    profile: Profile = Profile.STANDARD
    force: bool = False


def _run_doctor(call: ToolCall) -> ToolResult:
    is_concise = call.parse(FormatArguments).response_format is ResponseFormat.CONCISE
    checks = [
        c
        for c in diagnose_project(call.project)
        if not (is_concise and c.level is DiagnosticLevel.OK)
    ]
    return {
        "ok": all(check.level is not DiagnosticLevel.ERROR for check in checks),
        "checks": checks,
    }


def _get_audit_page(call: ToolCall) -> ToolResult:
    page = call.parse(AuditArguments)
    page.validate()
    read = _read_team_ledger if page.team else _read_local_ledger
    # One extra entry shows whether there is another page.
    limit = min(page.limit, MAX_PAGE_SIZE)
    total, rows = read(call.project, limit + 1, page.offset)
    entries = take_fitting_items(
        [
            {key: value for key, value in entry.items() if value and not key.endswith("_hash")}
            for entry in rows[:limit]
        ]
    )
    next_offset = page.offset + len(entries) if len(rows) > len(entries) else None
    return {"total": total, "next_offset": next_offset, "entries": entries}


def _read_local_ledger(project: Project, count: int, skip: int) -> tuple[int, list[ToolResult]]:
    last = read_last_entries(project, 1)
    total = last[0].seq if last else 0
    return total, [entry.fields for entry in reversed(read_last_entries(project, count, skip))]


def _read_team_ledger(project: Project, count: int, skip: int) -> tuple[int, list[ToolResult]]:
    entries = [entry.flatten_fields() for entry in fetch_team_entries(project, "", count, skip)]
    return count_team_entries(project).get(get_project_id(project), 0), entries


def _get_config(call: ToolCall) -> ToolResult:
    key = call.parse(GetArguments).key
    value = get_config_value(Manifest.read(call.project), key)
    # The scanner detects a password by its key, so the value is redacted together with it.
    with_key = json.dumps({key.rpartition(".")[2]: value}, indent=1)
    redacted = redact_secrets(with_key)
    return {"key": key, "value": value if redacted == with_key else redacted}


def _set_config(call: ToolCall) -> object:
    def build_request() -> SetConfigRequest:
        args = call.parse(SetArguments)
        value = args.value
        return SetConfigRequest(args.key, value if isinstance(value, str) else json.dumps(value))

    return submit_or_redeem(call, SetConfigRequest.tool, build_request)


def _init_project(call: ToolCall) -> object:
    args = call.parse(InitArguments)
    return submit_or_redeem(call, InitRequest.tool, lambda: InitRequest(args.profile, args.force))


TOOLS = (
    Tool(
        "status",
        "Where the work stands, and the next step.",
        ToolEffect.READS,
        Record,
        lambda call: get_project_status(call.project, call.caller),
    ),
    Tool(
        "doctor",
        "Check the manifest, runs, ledger and wiring. detailed: what is ok too.",
        ToolEffect.READS,
        FormatArguments,
        _run_doctor,
    ),
    Tool(
        "audit",
        "The ledger of gate decisions and approvals, newest first. team: the shared one.",
        ToolEffect.READS,
        AuditArguments,
        _get_audit_page,
    ),
    Tool("config_get", "Read a dotted manifest key.", ToolEffect.READS, GetArguments, _get_config),
    Tool(
        SetConfigRequest.tool,
        "Propose a manifest value, such as settings.baseline.test_command.",
        ToolEffect.GATED,
        SetArguments,
        _set_config,
        is_destructive=True,
    ),
    Tool(
        InitRequest.tool,
        "Propose making this directory a mokata project.",
        ToolEffect.GATED,
        InitArguments,
        _init_project,
        is_destructive=True,
        needs_project=False,
    ),
)

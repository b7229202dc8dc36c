"""The team preflight, which `mode`, `team status` and `doctor` all show."""

import os
import time
from collections.abc import Iterator
from contextlib import nullcontext

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.memory.access import rank_grants, read_grants
from mokata.memory.outbox import Outbox
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller, Interface
from mokata.team import connection, grants
from mokata.team.conflicts import PendingDecision, list_pending_decisions
from mokata.team.database import SCHEMA_VERSION, DatabaseSchema, TeamDatabase
from mokata.team.errors import TEAM_DOCS_HINT, DatabaseUnavailableError
from mokata.team.health import (
    format_mode_line,
    read_sync_health,
    read_sync_state,
    record_sync_health,
)
from mokata.team.identity import get_project_id
from mokata.team.project_switch import read_archived_replicas
from mokata.team.sync import record_connection_errors
from mokata.text import format_count


class TeamReadiness(
    Record,
    keys={
        "is_connected": "connected",
        "is_ready": "ready",
        "is_namespaced": "aside",
        "pending_count": "waiting",
        "pending_decisions": "undecided",
    },
):
    mode: MemoryMode
    health: str
    """The mode line that the briefing and the status line show."""
    is_connected: bool
    """The manifest points at a team's database."""
    is_ready: bool
    project: str
    dsn_env: str
    is_namespaced: bool
    """The tables are in the Postgres schema `mokata`."""
    pending_count: int
    pending_decisions: tuple[PendingDecision, ...]
    checks: tuple[Diagnostic, ...]


def check_team(project: Project) -> Iterator[Diagnostic]:
    """Yield the team checks for `doctor`. An unconnected project uses no network."""
    if not connection.is_team_connected(project):
        yield Diagnostic(DiagnosticLevel.OK, "mode", "local")
        return
    report = check_team_readiness(project)
    if state := read_sync_state(project, Manifest.read(project)):
        yield Diagnostic(
            DiagnosticLevel.OK if state.is_synced else DiagnosticLevel.INFO, "mode", str(state)
        )
    else:
        fix = "Run `mokata mode set team`."
        yield Diagnostic(
            DiagnosticLevel.WARNING, "mode", "local: connected, but memory is not shared.", fix
        )
    yield from report.checks


def check_team_readiness(project: Project) -> TeamReadiness:
    """Probe the team's database, and return its state with the identity and outbox checks."""
    manifest = Manifest.read(project)
    outbox = Outbox(project, manifest)
    schema, database_checks = _probe_database(project, outbox)
    checks = (*_check_identity(project, manifest), *database_checks, *_check_backlog(outbox))
    return TeamReadiness(
        mode=manifest.get_setting("mode"),
        health=format_mode_line(project, manifest),
        is_connected=connection.is_team_connected(project),
        is_ready=all(check.level is not DiagnosticLevel.ERROR for check in checks),
        project=get_project_id(project),
        dsn_env=connection.get_dsn_variable(project),
        is_namespaced=schema.is_namespaced,
        pending_count=len(outbox.list_files()),
        pending_decisions=tuple(list_pending_decisions(outbox)),
        checks=checks,
    )


def _check_identity(project: Project, manifest: Manifest) -> Iterator[Diagnostic]:
    read_grants(manifest)
    actor = Caller.detect(project, Interface.CLI).actor
    if actor == "human":
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team actor", "you have no name here.", "Export MOKATA_ACTOR."
        )
    else:
        yield Diagnostic(DiagnosticLevel.OK, "team actor", actor)
    if pinned_id := manifest.get_setting("project.id"):
        yield Diagnostic(DiagnosticLevel.OK, "team project", pinned_id)
    else:
        message = f"{get_project_id(project)}, derived from where the repository is."
        yield Diagnostic(
            DiagnosticLevel.INFO, "team project", message, "`mokata team init` pins it."
        )


def _probe_database(project: Project, outbox: Outbox) -> tuple[DatabaseSchema, list[Diagnostic]]:
    is_team = connection.is_team_mode(project)
    if is_team:
        project.get_main_project().create_local_directory()
    try:
        with (
            record_connection_errors(outbox) if is_team else nullcontext(),
            connection.connect_team_database(project) as db,
        ):
            checks = [*_check_database(project, db), *_check_grants(project, db)]
    except DatabaseUnavailableError as error:
        return DatabaseSchema(), [
            Diagnostic(DiagnosticLevel.ERROR, f"team {error.kind}", error.cause, error.fix)
        ]
    if is_team:
        record_sync_health(outbox)
    return db.schema, checks


def _check_database(project: Project, database: TeamDatabase) -> Iterator[Diagnostic]:
    status = f"CONNECTED to {database.name}, Postgres {database.server_version}"
    yield Diagnostic(DiagnosticLevel.OK, "team database", status)
    versions = f"v{database.schema.version} is in range (this mokata speaks v{SCHEMA_VERSION})"
    if database.schema.version == SCHEMA_VERSION:
        yield Diagnostic(DiagnosticLevel.OK, "team schema", versions)
    else:
        is_ahead = (database.schema.version or 0) > SCHEMA_VERSION
        fix = f"It keeps working. Run `mokata {'upgrade' if is_ahead else 'team init'}` in time."
        yield Diagnostic(DiagnosticLevel.WARNING, "team schema", f"{versions}.", fix)
    if database.is_pooled():
        message = "the DSN leads through a pooler, which keeps no session state."
        fix = "mokata works through it, but the provider's direct connection string is safer."
        yield Diagnostic(DiagnosticLevel.WARNING, "team pooler", message, fix)
    if missing := database.list_missing_privileges():
        fix = f"Grant them, unless this role is meant only to read. {TEAM_DOCS_HINT}"
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team auth", f"the role lacks {', '.join(missing)}.", fix
        )
    if (
        connection.is_pgvector_enabled(project)
        and not database.get_vector_support().indexed_dimensions
    ):
        fix = "Run `mokata team init`."
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team schema", "it has no table for vectors yet.", fix
        )


def _check_grants(project: Project, database: TeamDatabase) -> Iterator[Diagnostic]:
    expected, access = rank_grants(Manifest.read(project)), database.access
    if access is None:
        if expected:
            yield Diagnostic(
                DiagnosticLevel.WARNING,
                "team grants",
                grants.GRANTS_NOT_ENFORCED,
                grants.UPGRADE_SCHEMA_HINT,
            )
        return
    if "SELECT ON mokata_memory" in database.list_missing_privileges():
        return
    published = access.get_grants(get_project_id(project)) or {}
    if published != expected:
        yield Diagnostic(
            DiagnosticLevel.WARNING,
            "team grants",
            grants.GRANTS_NOT_PUBLISHED,
            grants.PUBLISH_GRANTS_HINT,
        )
    if not published:
        return
    if warning := grants.describe_unknown_names(database, published):
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team grants", warning, f"Create those roles. {TEAM_DOCS_HINT}"
        )
    actor = Caller.detect(project, Interface.CLI).actor.lower()
    if access.is_exempt():
        message = "your role owns the tables or bypasses row-level security, so no grant binds it."
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team grants", message, "Use a member's role for daily work."
        )
    elif (
        any(actor in ranks for ranks in published.values()) and actor not in access.get_role_names()
    ):
        message = f"your Postgres role is neither {actor} nor a member of that role."
        yield Diagnostic(
            DiagnosticLevel.WARNING,
            "team grants",
            message,
            f"Have that role granted to it. {TEAM_DOCS_HINT}",
        )


def _check_backlog(outbox: Outbox) -> Iterator[Diagnostic]:
    if files := outbox.list_files():
        minutes = int(time.time() - min(map(_get_modified_time, files))) // 60
        error_kind = read_sync_health(outbox).error_kind
        last_failure = f"; last failure: {error_kind}" if error_kind else ""
        message = (
            f"{format_count(len(files), 'approved write')} not yet in the team's database; "
            f"the oldest has waited {minutes} min{last_failure}."
        )
        yield Diagnostic(DiagnosticLevel.WARNING, "team pending", message, "Run `mokata sync`.")
    if decisions := list_pending_decisions(outbox):
        message = f"{format_count(len(decisions), 'subject')} to decide."
        yield Diagnostic(
            DiagnosticLevel.WARNING, "team conflicts", message, "Run `mokata sync` in a terminal."
        )
    for archive in read_archived_replicas(outbox):
        items = format_count(len(archive.items), "item")
        writes = format_count(len(archive.writes), "unsent write")
        message = f"{items} and {writes} of {archive.project} are set aside."
        fix = "They come back if you set `settings.project.id` to that, and run `mokata sync`."
        level = DiagnosticLevel.WARNING if archive.writes else DiagnosticLevel.INFO
        yield Diagnostic(level, "team project", message, fix)


def _get_modified_time(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except FileNotFoundError:
        return time.time()  # a sync has just sent it

"""Configuring a project's team database: `team init`, `connect`, `disconnect` and `mode set`."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.resources import files

from mokata.config.settings import MemoryMode, check_variable_name
from mokata.errors import MokataError
from mokata.govern.authorization import Authorization
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import ItemFilter
from mokata.memory.item import MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.sessions.caller import Caller
from mokata.team import connection, grants
from mokata.team.connection import MEMORY_TOOLS
from mokata.team.database import SCHEMA_VERSION, DatabaseSchema, LocalPostgresServer, TeamDatabase
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
from mokata.team.identity import get_project_id
from mokata.team.manifest_draft import ManifestDraft
from mokata.team.uploads import Upload, begin_upload
from mokata.team.vectors import load_team_embedder
from mokata.text import escape_newlines, format_count

COMPOSE_FILE = f"{STATE_DIRECTORY}/compose.yaml"
_MAX_HNSW_DIMENSIONS = 2000
_ACTIVATION_HINT = f"`mokata mode set team` starts sharing. Then commit {MANIFEST_PATH}."


class WriteCompose(Request):
    tool = "team_init"

    def plan(self, project: Project, caller: Caller) -> Change:
        path = project.get_path(COMPOSE_FILE)
        if os.path.lexists(path):  # a committed link could lead anywhere
            return Change(COMPOSE_FILE, f"{COMPOSE_FILE} exists", "", apply=None)
        text = files("mokata.team").joinpath("compose.yaml").read_text(encoding="utf-8")
        return Change(
            target=COMPOSE_FILE,
            summary=f"write {COMPOSE_FILE}",
            preview=text.rstrip(),
            apply=lambda transaction: transaction.write(path, text),
        )


class InitTeam(Request):
    """Create the tables, pin the project's id, and connect."""

    tool = "team_init"
    dsn_env: str
    local: bool = False
    """While the variable is unset, use the user's local server."""
    pgvector: bool = False

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        steps = self._list_steps(self._build_draft(project))
        return lambda: self._build_change(project, steps)

    def _build_change(self, project: Project, steps: list[str]) -> Change:
        summary, draft = "set up the team's database", self._build_draft(project)
        next_step = "" if connection.is_team_mode(project) else _ACTIVATION_HINT
        change = draft.build_change(summary, "the database is ready", next_step)
        if not steps:
            return change
        upload = _ProvisionUpload(self)
        return change.replace(
            summary=summary,
            preview="\n".join((*map(escape_newlines, steps), change.preview)).rstrip(),
            apply=upload.finish,
            upload=lambda authorization: self._provision_database(draft, authorization, upload),
        )

    def _build_draft(self, project: Project) -> ManifestDraft:
        draft = ManifestDraft(project)
        draft.pin_project_id()
        draft.set_dsn_variable(check_variable_name(self.dsn_env), is_local=self.local)
        if self.pgvector:
            draft.prefer_memory_tool("pgvector")
        return draft

    def _provision_database(
        self, draft: ManifestDraft, authorization: Authorization, upload: Upload
    ) -> None:
        if server := self._get_local_server():
            server.ensure_running()
        with self._open_database(draft.project) as database:
            _reject_newer_schema(database.schema)
            with begin_upload(draft.project, database, authorization, upload):
                dimensions = _get_unindexed_dimensions(draft, database)
                # A member who only publishes grants may not run DDL.
                if dimensions or not _is_schema_current(database.schema):
                    database.provision(dimensions)
                grants.publish_grants(draft.manifest, database, get_project_id(draft.project))

    def _list_steps(self, draft: ManifestDraft) -> list[str]:
        server = self._get_local_server()
        if server and not server.is_running():
            return [
                f"Start a Postgres server in {server.directory}, and create the missing tables."
            ]
        with self._open_database(draft.project) as database:
            schema, dimensions = database.schema, _get_unindexed_dimensions(draft, database)
            _reject_newer_schema(schema)
            publication = grants.preview_grants_publication(
                draft.manifest, database, get_project_id(draft.project)
            )
        if _is_schema_current(schema) and not dimensions:
            schema.require_usable()
            return publication
        tables = f": {', '.join(schema.missing_tables)}" if schema.missing_tables else ""
        steps = [f"Bring the database to schema v{SCHEMA_VERSION}{tables}."]
        if schema.is_namespaced:
            steps.append("Other tables have these names. They stay, and ours go in `mokata`.")
        if dimensions:
            steps.append(f"Use the extension pgvector, with an index for {dimensions} dimensions.")
        return steps + publication

    def _get_local_server(self) -> LocalPostgresServer | None:
        is_needed = self.local and not os.environ.get(self.dsn_env, "").strip()
        return connection.load_postgres_driver().LocalServer() if is_needed else None

    def _open_database(self, project: Project) -> AbstractContextManager[TeamDatabase]:
        return connection.open_team_database(project, self.dsn_env, local=self.local)


class _ProvisionUpload(Upload):
    request: InitTeam

    def finish(self, transaction: Transaction) -> None:
        # The manifest may have changed during provisioning.
        if write := self.request._build_change(transaction.project, []).apply:
            write(transaction)


class ConnectTeam(Request):
    tool = "team_connect"
    dsn_env: str

    def plan(self, project: Project, caller: Caller) -> Change:
        draft, name = ManifestDraft(project), check_variable_name(self.dsn_env)
        if name != draft.manifest.get_setting("team.dsn_env"):
            draft.set_dsn_variable(name)
        next_step = "" if connection.is_team_mode(project) else _ACTIVATION_HINT
        return draft.build_change(f"use the database in ${name}", f"${name} is in use", next_step)


class DisconnectTeam(Request):
    """The project's id stays pinned, so that connecting again finds the same rows."""

    tool = "team_disconnect"

    def plan(self, project: Project, caller: Caller) -> Change:
        draft = ManifestDraft(project)
        if connection.is_team_mode(project):
            draft.set_setting("mode", None)
        draft.set_setting("team.dsn_env", None)
        draft.set_setting("team.backend", None)
        if set(draft.get_memory_chain()) & set(MEMORY_TOOLS):
            draft.prefer_memory_tool("sqlite")
        for tool in MEMORY_TOOLS:
            draft.data["tools"].pop(tool, None)
        notice = "The local copy and the team's database both keep what they have."
        if pending_count := len(Outbox(project, draft.manifest).list_files()):
            writes = format_count(pending_count, "write")
            notice += f" Not sent yet, and kept until you connect again: {writes}."
        change = draft.build_change(
            "stop using the team's database", "this project is not connected"
        )
        return change.replace(preview=f"{change.preview}\n{notice}") if change.apply else change


class SetMode(Request):
    tool = "mode_set"
    mode: MemoryMode

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        if self.mode is MemoryMode.TEAM:
            with connection.connect_team_database(project):
                pass  # the preflight: it raises unless the database is there and usable
        return super().build_planner(project, caller)

    def plan(self, project: Project, caller: Caller) -> Change:
        draft = ManifestDraft(project)
        if self.mode is not draft.manifest.get_setting("mode"):
            draft.set_setting("mode", self.mode.value)
            if self.mode is MemoryMode.TEAM:
                draft.pin_project_id()
        next_step = f"Commit {MANIFEST_PATH}, and every clone has this mode."
        if self.mode is MemoryMode.TEAM and _has_personal_items(project):
            next_step += " Your earlier items stay personal: `mokata memory migrate --to postgres`"
            next_step += " shares them."
        change = draft.build_change(f"set the mode to {self.mode}", f"the mode is {self.mode}")
        return change.replace(next_step=next_step) if change.apply else change


def _has_personal_items(project: Project) -> bool:
    with LocalMemory(project) as memory:
        return any(item.scope_level is MemoryScope.PERSONAL for item in memory.select(ItemFilter()))


def _get_unindexed_dimensions(draft: ManifestDraft, database: TeamDatabase) -> int:
    """Return the vector size that needs an index, or 0. pgvector is installed only on request."""
    vectors, is_requested = database.get_vector_support(), "pgvector" in draft.data["tools"]
    if "pgvector" in draft.get_memory_chain() and not vectors.is_available:
        fix = "Install it there, or use the `postgres` backend, which needs no extension."
        raise DatabaseUnavailableError(
            ConnectionErrorKind.SERVER, "The server does not have pgvector.", fix
        )
    if not (vectors.is_installed or (is_requested and vectors.is_available)):
        return 0
    try:
        size = load_team_embedder(draft.project).dimensions
    except MokataError:
        if is_requested:
            raise
        return 0
    return 0 if size in vectors.indexed_dimensions or size > _MAX_HNSW_DIMENSIONS else size


def _is_schema_current(schema: DatabaseSchema) -> bool:
    return schema.version == SCHEMA_VERSION and not schema.missing_tables


def _reject_newer_schema(schema: DatabaseSchema) -> None:
    if (schema.version or 0) > SCHEMA_VERSION:
        cause = f"The schema is v{schema.version}, and this mokata would write v{SCHEMA_VERSION}."
        raise DatabaseUnavailableError(
            ConnectionErrorKind.SCHEMA, cause, "It is left as it is. Run `mokata upgrade`."
        )

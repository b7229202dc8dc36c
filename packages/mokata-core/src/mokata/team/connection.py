"""Finding the team's database. The manifest holds only the name of the variable with its DSN."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode, check_variable_name
from mokata.errors import MokataError
from mokata.project import Project
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
lazy from mokata.installation import find_installation
lazy from mokata.providers import load_provider
lazy from mokata.team.database import PostgresDriver, TeamDatabase
lazy from mokata.team.uploads import recover_pending_uploads

DEFAULT_DSN_VARIABLE = "MOKATA_PG_DSN"
MEMORY_TOOLS = ("pgvector", "postgres")


class TeamStore(StrEnum):
    MEMORY = "memory"
    SESSIONS = "sessions"
    AUDIT = "audit"


class TeamBackend(StrEnum):
    MANAGED = "managed"
    COMPOSE = "compose"
    LOCAL = "local"


_STORE_VARIABLES = {
    TeamStore.SESSIONS: "MOKATA_SESSION_PG_DSN",
    TeamStore.AUDIT: "MOKATA_AUDIT_PG_DSN",
}


def is_team_mode(project: Project) -> bool:
    """Whether the project is in team mode."""
    return _read_manifest(project).get_setting("mode") is MemoryMode.TEAM


def is_team_connected(project: Project) -> bool:
    """Whether the manifest points at a team's database, whatever the mode."""
    return is_team_mode(project) or bool(
        _list_dsn_variables(_read_manifest(project), TeamStore.MEMORY)
    )


def is_pgvector_enabled(project: Project) -> bool:
    """Whether the project's memory backends include pgvector."""
    chain = _read_manifest(project).get_optional(
        tuple[str, ...], "capabilities", "memory_store", "fallback"
    )
    return "pgvector" in (chain or ())


def is_database_configured(project: Project | None, store: TeamStore = TeamStore.MEMORY) -> bool:
    """Whether a DSN or a local server is configured for `store`. It imports no driver."""
    return bool(os.environ.get(get_dsn_variable(project, store), "").strip()) or is_local_backend(
        project
    )


def get_dsn_variable(project: Project | None, store: TeamStore = TeamStore.MEMORY) -> str:
    """Return the name of the environment variable that holds the DSN of `store`."""
    store_variable = _STORE_VARIABLES.get(store, "")
    if os.environ.get(store_variable):
        return store_variable
    return check_variable_name(
        next(iter(_list_dsn_variables(_read_manifest(project), store)), DEFAULT_DSN_VARIABLE)
    )


@contextmanager
def connect_team_database(
    project: Project | None, store: TeamStore = TeamStore.MEMORY, name: str = ""
) -> Iterator[TeamDatabase]:
    """Connect to the database of `store`, or of the variable `name`, and check its schema."""
    name = check_variable_name(name) if name else get_dsn_variable(project, store)
    with open_team_database(project, name, local=is_local_backend(project)) as database:
        database.schema.require_usable()
        yield database


@contextmanager
def open_team_database(
    project: Project | None, name: str, *, local: bool
) -> Iterator[TeamDatabase]:
    """Connect to the DSN in the variable `name`, without checking the schema.

    With `local`, fall back to the user's local server if the variable is unset.
    """
    if dsn := os.environ.get(name, "").strip():
        database = load_postgres_driver().connect(dsn, f"the database in ${name}")
    elif local:
        database = load_postgres_driver().LocalServer().connect()
    else:
        fix = f"Export the team's Postgres connection string as {name}."
        raise DatabaseUnavailableError(ConnectionErrorKind.DSN, f"${name} is not set.", fix)
    with closing(database):
        if project:
            recover_pending_uploads(project, database)
        yield database


def load_postgres_driver() -> PostgresDriver:
    """Import the Postgres driver, or raise an error with the install command."""
    try:
        package: PostgresDriver = load_provider("postgres")
    except MokataError, ImportError:
        fix = find_installation().format_install_hint("postgres")
        raise DatabaseUnavailableError(
            ConnectionErrorKind.DRIVER, "The Postgres driver is not installed.", fix
        ) from None
    return package


def _read_manifest(project: Project | None) -> Manifest:
    return (project and Manifest.find(project)) or Manifest({})


def is_local_backend(project: Project | None) -> bool:
    """Whether the user's local server is the fallback while the DSN variable is unset."""
    return bool(_read_manifest(project).get_setting("team.backend") == TeamBackend.LOCAL)


def _list_dsn_variables(manifest: Manifest, store: TeamStore) -> list[str]:
    tools = [
        manifest.get_optional(str, "tools", tool, "config", "dsn_env") for tool in MEMORY_TOOLS
    ]
    store_variables = {
        TeamStore.MEMORY: tools,
        TeamStore.AUDIT: [manifest.get_setting("audit.dsn_env")],
    }.get(store, [])
    return [
        name for name in (*store_variables, manifest.get_setting("team.dsn_env"), *tools) if name
    ]

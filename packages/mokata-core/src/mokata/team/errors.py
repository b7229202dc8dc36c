"""Why the team's database cannot be used. No message holds any part of a connection string."""

from enum import StrEnum

from mokata.errors import MokataError

TEAM_DOCS_HINT = "See `mokata docs teams`."


class ConnectionErrorKind(StrEnum):
    DSN = "dsn"
    DRIVER = "driver"
    NETWORK = "network"
    AUTH = "auth"
    POOLER = "pooler"
    SCHEMA = "schema"
    SERVER = "server"


class DatabaseUnavailableError(MokataError):
    """The team's database cannot be used. `kind` classifies the cause."""

    def __init__(self, kind: ConnectionErrorKind, cause: str, fix: str) -> None:
        super().__init__(cause, f"{fix} {TEAM_DOCS_HINT}")
        self.kind = kind

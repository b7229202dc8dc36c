"""The Postgres storage of a team, as a `mokata.team.database.PostgresDriver`."""

from mokata_memory_pg.cluster import LocalServer
from mokata_memory_pg.database import PostgresDatabase, connect

__all__ = ["LocalServer", "PostgresDatabase", "connect"]

"""The team's database, as a `mokata.team.database.TeamDatabase`."""

from collections.abc import Collection

from mokata.team import ConnectionErrorKind, DatabaseUnavailableError, VectorSupport
from mokata_memory_pg import schema
from mokata_memory_pg.access import PostgresAccessControl, find_unknown_names
from mokata_memory_pg.audit import PostgresAuditLog
from mokata_memory_pg.bundles import PostgresBundleTransport
from mokata_memory_pg.connection import PostgresClient
from mokata_memory_pg.memory import PostgresMemory
from mokata_memory_pg.receipts import PostgresReceiptStore

MIN_SERVER_VERSION = 15


class PostgresDatabase:
    def __init__(self, client: PostgresClient) -> None:
        self.client = client
        self.name = client.name
        self.server_version = client.connection.info.server_version // 10_000
        self.schema = schema.inspect_schema(client)
        self.audit = PostgresAuditLog(client)
        self.bundles = PostgresBundleTransport(client)
        self.receipts = PostgresReceiptStore(client)

    @property
    def access(self) -> PostgresAccessControl | None:
        return PostgresAccessControl(self.client) if (self.schema.version or 0) > 1 else None

    def find_unknown_names(self, names: Collection[str]) -> list[str]:
        """Return those of `names` that no Postgres role has."""
        return find_unknown_names(self.client, names)

    def open_memory(self, project: str) -> PostgresMemory:
        """Return the memory of `project`."""
        return PostgresMemory(self.client, project, has_policies=self.access is not None)

    def count_active_items(self) -> dict[str, int]:
        """Return the number of active items by project."""
        query = "SELECT project_id, count(*) FILTER (WHERE status = 'active') FROM mokata_memory"
        return dict(self.client.execute(f"{query} GROUP BY 1 ORDER BY 1"))

    def get_vector_support(self) -> VectorSupport:
        """Return the state of pgvector."""
        return schema.inspect_vector_support(self.client)

    def get_fingerprint(self) -> str:
        """Return the time of the first provisioning, which identifies these tables."""
        query = "SELECT extract(epoch FROM min(provisioned_at))::text FROM mokata_schema_version"
        return str(self.client.execute(query)[0][0])

    def is_pooled(self) -> bool:
        """Detect a pooler by its address, or by the synthetic process id in its handshake."""
        ((backend_pid,),) = self.client.execute("SELECT pg_backend_pid()")
        return (
            self.client.has_pooler_address or backend_pid != self.client.connection.info.backend_pid
        )

    def list_missing_privileges(self) -> list[str]:
        """Return the privileges that the role needs and does not have."""
        return schema.list_missing_privileges(self.client)

    def provision(self, dimensions: int = 0) -> None:
        """Create missing tables, and an index for vectors of `dimensions`."""
        schema.provision_schema(self.client, self.schema, dimensions)
        self.schema = schema.inspect_schema(self.client)

    def close(self) -> None:
        """Close the connection."""
        self.client.connection.close()


def connect(dsn: str, name: str = "the team's database") -> PostgresDatabase:
    """Connect to `dsn`. Messages refer to the database as `name`, never by its DSN."""
    database = PostgresDatabase(PostgresClient(dsn, name))
    if database.server_version < MIN_SERVER_VERSION:
        database.close()
        cause = f"The server of {name} is Postgres {database.server_version}."
        raise DatabaseUnavailableError(
            ConnectionErrorKind.SERVER, cause, f"Upgrade it to {MIN_SERVER_VERSION} or later."
        )
    return database

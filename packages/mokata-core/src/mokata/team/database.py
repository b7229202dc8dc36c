"""The interface of the team's database, which `mokata_memory_pg` implements."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mokata.ledger.chain import LedgerEntry
from mokata.memory.access import RankedGrants
from mokata.memory.backend import Embedder, VectorBackend
from mokata.memory.item import MemoryItem
from mokata.memory.outbox import OutboxWrite
from mokata.records import Record
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
from mokata.team.transport import BundleTransport

if TYPE_CHECKING:
    from typing import Protocol
else:
    Protocol = object  # as `VectorBackend` is no real protocol at run time

SCHEMA_VERSION = 2
"""The schema version that `team init` creates."""
MIN_SCHEMA_VERSION = 1
"""The oldest schema version that this release supports."""
SUBJECT_TOOLS = (
    *("remember", "apply_proposal", "consolidate", "memory_import"),
    *("memory_edit", "memory_forget", "memory_promote", "memory_review"),
)
"""The tools whose ledger entries have a remembered subject as their target, and in their reason."""

ItemRows = dict[str, MemoryItem | None]
"""The team's items by id. None is an erased item."""


class DatabaseSchema(Record):
    version: int | None = None
    """None until `team init` has run."""
    min_supported: int = 0
    """The oldest `SCHEMA_VERSION` of a client that it still serves."""
    missing_tables: tuple[str, ...] = ()
    """Tables that `team init` would create."""
    is_namespaced: bool = False
    """Another program's tables have our names, so ours are in the Postgres schema `mokata`."""

    def require_usable(self) -> None:
        """Raise unless the version is in the supported range, so that upgrades can be gradual."""
        fix = "The database's owner runs `mokata team init`."
        if self.version is None:
            raise DatabaseUnavailableError(
                ConnectionErrorKind.SCHEMA, "The database has no schema of mokata's yet.", fix
            )
        if self.min_supported > SCHEMA_VERSION:
            cause = f"The schema is v{self.version}, and no longer serves v{SCHEMA_VERSION}."
            raise DatabaseUnavailableError(
                ConnectionErrorKind.SCHEMA, cause, "Run `mokata upgrade`."
            )
        if self.version < MIN_SCHEMA_VERSION:
            cause = f"The schema is v{self.version}, and this mokata needs v{MIN_SCHEMA_VERSION}."
            raise DatabaseUnavailableError(ConnectionErrorKind.SCHEMA, cause, fix)
        if self.missing_tables:
            raise DatabaseUnavailableError(
                ConnectionErrorKind.SCHEMA,
                f"The database lacks {', '.join(self.missing_tables)}.",
                fix,
            )


class SharedLedgerEntry(Record):
    """A ledger entry in the shared log."""

    project: str
    actor: str
    """Who published it."""
    ledger: str
    """Which clone's ledger it comes from."""
    seq: int
    fields: dict[str, object]
    db_role: str = ""
    """The Postgres role that published it. The database sets it."""

    @property
    def entry(self) -> LedgerEntry:
        return LedgerEntry(self.seq, str(self.fields.get("kind", "")), self.fields)

    def flatten_fields(self) -> dict[str, object]:
        """Return all fields as one dict. The entry's own `actor` overrides its publisher's name."""
        return {
            "actor": self.actor,
            **self.fields,
            "project": self.project,
            "publisher": self.actor,
            "db_role": self.db_role,
        }


class AuditLog(Protocol):
    def get_last_seq(self, project: str, ledger: str) -> int: ...

    def append(self, entries: Sequence[SharedLedgerEntry]) -> None:
        """Insert the entries that the log does not have yet."""

    def list_newest_entries(
        self, project: str | None, count: int, skip: int = 0
    ) -> list[SharedLedgerEntry]:
        """Return the entries of `project`, or of all projects if it is None, newest first."""

    def count_entries(self) -> dict[str, int]:
        """Return the number of entries by project."""


class ReceiptStore(Protocol):
    def begin_write(self, write_id: str) -> AbstractContextManager[None]:
        """Open one transaction that contains every write made inside the block."""

    def has_ended(self, write_id: str) -> bool:
        """Whether the transaction of `write_id` has committed or rolled back."""

    def add(self, project: str, write_id: str, actor: str, ledger_seq: int) -> None:
        """Store a receipt. `ledger_seq` is the write's number in its author's ledger."""

    def has_receipt(self, project: str, write_id: str) -> bool: ...


class AccessControl(Protocol):
    """The grants that the database enforces, as they apply to the connected role."""

    def get_grants(self, project: str) -> RankedGrants | None:
        """None if the project has never published any."""

    def can_set_grants(self, project: str, grants: RankedGrants) -> bool: ...

    def is_new_restriction(self, project: str, grants: RankedGrants) -> bool:
        """Whether `grants` raise nobody's rank, and were never published before."""

    def set_grants(self, project: str, grants: RankedGrants) -> bool:
        """Return False, and change nothing, if the role may not make this change."""

    def get_ranks(self, project: str) -> dict[str, int]:
        """The role's rank under each scope key."""

    def find_read_only_scopes(self, project: str, scopes: Collection[str]) -> set[str]:
        """Those of `scopes`, each `level:id`, in which the role is no editor."""

    def is_exempt(self) -> bool:
        """Whether the role owns the tables, or bypasses row-level security."""

    def get_role_names(self) -> list[str]:
        """The names of the role and of every role that it is a member of, in lower case."""


class SyncCursor(Record, keys={"write_id": "write"}):
    """A position in a project's history, identified by a write."""

    revision: int = 0
    write_id: str = ""


class RemoteChanges(Record):
    rows: ItemRows
    """In the order in which they were first written."""
    cursor: SyncCursor
    unreadable_count: int = 0
    """The number of rows that are omitted because this release cannot parse them."""


class TeamMemory(VectorBackend, Protocol):
    """One project's memory, with the operations for a compare-and-set."""

    def lock_writes(self) -> AbstractContextManager[None]:
        """Open one transaction, during which no other client writes this project's memory."""

    def find_received_writes(self, write_ids: Collection[str]) -> set[str]:
        """Return those of `write_ids` that the database already has."""

    def fetch_rows(self, keys: Collection[str]) -> ItemRows:
        """Return the items whose id is in `keys`, and the active ones whose slot is."""

    def store_writes(self, writes: Sequence[OutboxWrite]) -> None:
        """Store the resulting rows, and a receipt for each write. The caller holds the lock."""

    def has_cursor(self, cursor: SyncCursor) -> bool:
        """False for another database, or for one that was restored from before `cursor`."""

    def fetch_changes(self, since: SyncCursor) -> RemoteChanges:
        """Return the rows changed after `since`. A row hidden from the role counts as erased."""

    def has_missing_vectors(self, embedder: Embedder) -> bool:
        """Whether `embed` has anything to do."""

    def delete_items(self) -> None:
        """Delete every item. The deletion does not propagate to replicas."""


class VectorSupport(Record):
    """The state of pgvector in the database."""

    is_available: bool = False
    is_installed: bool = False
    indexed_dimensions: tuple[int, ...] = ()
    """The vector sizes for which `team init` has created an index."""


class TeamDatabase(Protocol):
    """One connection. Every failure is raised as `DatabaseUnavailableError`."""

    @property
    def name(self) -> str:
        """The name that messages use instead of the DSN."""

    @property
    def schema(self) -> DatabaseSchema: ...

    @property
    def server_version(self) -> int: ...

    @property
    def audit(self) -> AuditLog: ...

    @property
    def bundles(self) -> BundleTransport: ...

    @property
    def receipts(self) -> ReceiptStore: ...

    @property
    def access(self) -> AccessControl | None:
        """None for schema v1, which has no row-level security."""

    def find_unknown_names(self, names: Collection[str]) -> list[str]:
        """Those of `names` that no Postgres role has."""

    def open_memory(self, project: str) -> TeamMemory: ...

    def count_active_items(self) -> dict[str, int]:
        """Return the number of active items by project."""

    def get_vector_support(self) -> VectorSupport: ...

    def get_fingerprint(self) -> str:
        """Return a value that is equal for every DSN that leads to these tables."""

    def is_pooled(self) -> bool: ...

    def list_missing_privileges(self) -> list[str]:
        """Return the privileges that this role needs at run time and does not have."""

    def provision(self, dimensions: int = 0) -> None:
        """Run the only DDL: create missing tables, and an index for vectors of `dimensions`."""

    def close(self) -> None: ...


class LocalPostgresServer(Protocol):
    """A Postgres server that this user runs."""

    directory: str

    def is_running(self) -> bool: ...

    def ensure_running(self) -> None: ...

    def connect(self) -> TeamDatabase: ...


class PostgresDriver(Protocol):
    """The package `mokata_memory_pg`."""

    def connect(self, dsn: str, name: str) -> TeamDatabase: ...

    def LocalServer(self) -> LocalPostgresServer: ...

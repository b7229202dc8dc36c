"""The receipts that show whether an interrupted write was committed."""

from collections.abc import Iterator
from contextlib import contextmanager

from mokata.clock import get_timestamp
from mokata_memory_pg import schema
from mokata_memory_pg.connection import PostgresClient, sanitize_postgres_text

_INSERT_SQL = """
INSERT INTO mokata_events (project_id, write_id, actor, approval_ledger_id, approved_at, item_ids)
VALUES (%s, %s, %s, %s, %s, '')
"""


class PostgresReceiptStore:
    def __init__(self, client: PostgresClient) -> None:
        self._client = client

    @contextmanager
    def begin_write(self, write_id: str) -> Iterator[None]:
        """Open one transaction that holds the lock of `write_id`."""
        with self._client.transaction():
            self._client.acquire_lock(write_id)
            yield

    def has_ended(self, write_id: str) -> bool:
        """Whether the transaction of `write_id` has committed or rolled back."""
        return self._client.try_lock(write_id)

    def add(self, project: str, write_id: str, actor: str, ledger_seq: int) -> None:
        """Store a receipt. `ledger_seq` is the write's number in its author's ledger."""
        self._client.execute(
            _INSERT_SQL,
            (project, write_id, sanitize_postgres_text(actor), ledger_seq, get_timestamp()),
        )

    def has_receipt(self, project: str, write_id: str) -> bool:
        """Whether `write_id` has a receipt."""
        # Inspect the schema again, because the write may be the one that creates the table.
        if "mokata_events" in schema.inspect_schema(self._client).missing_tables:
            return False
        query = "SELECT true FROM mokata_events WHERE project_id = %s AND write_id = %s"
        return bool(self._client.execute(query, (project, write_id)))

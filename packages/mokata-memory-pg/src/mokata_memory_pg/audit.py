"""The shared audit log. It needs only INSERT and SELECT."""

import json
from collections.abc import Sequence

from mokata.ledger import parse_entry
from mokata.team import SharedLedgerEntry
from mokata_memory_pg.connection import PostgresClient, sanitize_postgres_text

# An entry may be there under another ledger, if its checkout was copied or moved.
_APPEND_SQL = """
INSERT INTO mokata_audit_log (project_id, ledger, seq, actor, kind, at, entry)
SELECT * FROM unnest(
    %b::text[], %b::text[], %b::bigint[], %b::text[], %b::text[], %b::text[], %b::text[]
) AS new_row (project_id, ledger, seq, actor, kind, at, entry)
WHERE NOT EXISTS (
    SELECT FROM mokata_audit_log known
    WHERE (known.project_id, known.at, known.seq) = (new_row.project_id, new_row.at, new_row.seq)
)
ON CONFLICT DO NOTHING
"""


class PostgresAuditLog:
    def __init__(self, client: PostgresClient) -> None:
        self._client = client

    def get_last_seq(self, project: str, ledger: str) -> int:
        """Return the highest published sequence number of `ledger`, or 0."""
        query = "SELECT max(seq) FROM mokata_audit_log WHERE project_id = %s AND ledger = %s"
        return self._client.execute(query, (project, ledger))[0][0] or 0

    def append(self, entries: Sequence[SharedLedgerEntry]) -> None:
        """Insert the entries that the log does not have yet."""
        rows = [
            (
                entry.project,
                entry.ledger,
                entry.seq,
                sanitize_postgres_text(entry.actor),
                sanitize_postgres_text(str(entry.fields.get("kind", ""))),
                sanitize_postgres_text(str(entry.fields.get("at", ""))),
                json.dumps(entry.fields),
            )
            for entry in entries
        ]
        self._client.execute_many(_APPEND_SQL, rows)

    def list_newest_entries(
        self, project: str | None, count: int, skip: int = 0
    ) -> list[SharedLedgerEntry]:
        """Return the entries of `project`, or of all projects if it is None, newest first."""
        rows = self._client.execute(
            "SELECT project_id, actor, ledger, seq, entry, db_role FROM mokata_audit_log"
            " WHERE %(project)s::text IS NULL OR project_id = %(project)s"
            " ORDER BY at DESC, seq DESC LIMIT %(count)s OFFSET %(skip)s",
            {"project": project, "count": count, "skip": skip},
        )
        return [
            SharedLedgerEntry(owner, actor, ledger, seq, entry.fields, db_role)
            for owner, actor, ledger, seq, line, db_role in rows
            if (entry := parse_entry(line.encode()))
        ]

    def count_entries(self) -> dict[str, int]:
        """Return the number of entries by project."""
        query = "SELECT project_id, count(*) FROM mokata_audit_log GROUP BY 1 ORDER BY 1"
        return dict(self._client.execute(query))

"""One project's memory on Postgres, as a `mokata.team.database.TeamMemory`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from psycopg import errors

from mokata.memory import (
    ALL_ITEMS,
    AccessRole,
    Embedder,
    ItemFilter,
    MemoryBatch,
    MemoryItem,
    OutboxWrite,
    SearchMatch,
    compute_batch_edits,
    extract_query_terms,
    get_active_slot_key,
    get_stem_prefix,
)
from mokata.records import Record
from mokata.team import (
    ConnectionErrorKind,
    DatabaseUnavailableError,
    ItemRows,
    RemoteChanges,
    SyncCursor,
)
from mokata_memory_pg import rows, vectors
from mokata_memory_pg.access import build_rank_condition
from mokata_memory_pg.connection import PostgresClient, sanitize_postgres_text

# `ts_rank` ignores document frequency, so each term is looked up and weighted separately.
SEARCH_SQL = """
WITH terms AS MATERIALIZED (
    SELECT term, query
    FROM unnest(%(terms)s::text[], %(queries)s::text[]) AS incoming (term, text),
        to_tsquery('english', text) AS query
    WHERE numnode(query) > 0
), hits AS (
    SELECT id, seq, term, rank,
        ln(1 + count(*) OVER ()::float / count(*) OVER (PARTITION BY term)) AS rarity
    FROM terms, LATERAL {matches} AS item
    WHERE {conditions}
)
SELECT id, sum(rank * rarity) AS score, array_agg(term ORDER BY term) FROM hits
GROUP BY id, seq ORDER BY score DESC, seq DESC LIMIT %(limit)s
"""
_FETCH_ROWS_SQL = """
SELECT id, doc FROM mokata_memory WHERE project_id = %(project)s AND id = ANY(%(ids)b)
UNION ALL
SELECT id, doc FROM mokata_memory
WHERE project_id = %(project)s AND status = 'active' AND slot = ANY(%(slots)b)
"""
_INSERT_RECEIPTS_SQL = """
INSERT INTO mokata_events
    (project_id, revision, write_id, actor, approval_ledger_id, approved_at, item_ids)
SELECT * FROM unnest(
    %b::text[], %b::bigint[], %b::text[], %b::text[], %b::bigint[], %b::text[], %b::text[]
)
"""


class _Queries(Record):
    """The queries that differ between schema versions."""

    matches: str
    latest_write: str
    received_writes: str
    hidden_ids: str
    is_writable: str
    """A condition on a row of `mokata_memory`."""


_V1_QUERIES = _Queries(
    # `OFFSET 0` keeps the planner from trading the GIN index for a scan of the project's rows.
    matches="""(
        SELECT *, ts_rank(words, query, 1) AS rank FROM mokata_memory
        WHERE words @@ (query && ('#' || md5(%(project)s))::tsquery) OFFSET 0
    )""",
    latest_write="SELECT revision, write_id FROM mokata_events"
    " WHERE project_id = %s AND revision IS NOT NULL ORDER BY revision DESC LIMIT 1",
    received_writes="SELECT write_id FROM mokata_events"
    " WHERE project_id = %s AND write_id = ANY(%b)",
    hidden_ids="",
    is_writable="true",
)
_V2_QUERIES = _Queries(
    matches="mokata_match_words(%(project)s, query)",
    latest_write="SELECT * FROM mokata_get_latest_write(%s)",
    received_writes="SELECT mokata_find_writes(%s, %b::text[])",
    hidden_ids="SELECT mokata_list_hidden_ids(%s, %s), NULL",
    is_writable=build_rank_condition(AccessRole.EDITOR, "scope"),
)


class PostgresMemory:
    """Writers are serialized, so revisions increase in commit order and a reader misses none."""

    def __init__(self, client: PostgresClient, project: str, *, has_policies: bool) -> None:
        self._client = client
        self._queries = _V2_QUERIES if has_policies else _V1_QUERIES
        self._project = project

    def write(self, batch: MemoryBatch) -> None:
        """Store `batch`, unless the database already has it."""
        ids = [*batch.erased_ids, *(item.id for item in batch.items)]
        with self.lock_writes():
            if not self.find_received_writes([batch.id]):
                existing = self.fetch_rows({*ids, *map(get_active_slot_key, batch.items)})
                edits = compute_batch_edits(batch, filter(None, existing.values()))
                self.store_writes([OutboxWrite(batch.id, batch.at, "", tuple(edits))])

    def select(self, item_filter: ItemFilter, newest: int | None = None) -> list[MemoryItem]:
        """Return the matching items in insertion order, or only the last `newest` of them."""
        condition, values = rows.build_selection_condition(self._project, item_filter)
        query = f"SELECT doc FROM mokata_memory item WHERE {condition}"
        query += " ORDER BY seq DESC LIMIT %(limit)s"
        records = self._client.execute(query, {**values, "limit": newest})
        return [item for (doc,) in reversed(records) if (item := rows.parse_item_document(doc))]

    def count(self, item_filter: ItemFilter) -> int:
        """Return the number of matching items."""
        condition, values = rows.build_selection_condition(self._project, item_filter)
        query = f"SELECT count(*) FROM mokata_memory item WHERE {condition}"
        return int(self._client.execute(query, values)[0][0])

    def search(self, query: str, item_filter: ItemFilter, limit: int) -> list[SearchMatch]:
        """Return the full-text matches for `query`, best first."""
        records = self._client.execute(*self.build_search_statement(query, item_filter, limit))
        return [SearchMatch(item_id, score, tuple(matched)) for item_id, score, matched in records]

    def build_search_statement(
        self, query: str, selection: ItemFilter, limit: int
    ) -> tuple[str, dict[str, object]]:
        """Return the SQL and the parameters of a full-text search."""
        # The terms have only letters and digits, so none is tsquery syntax.
        query_terms = extract_query_terms(query)
        queries = [
            f"{prefix}:*" if (prefix := get_stem_prefix(term)) else term for term in query_terms
        ]
        condition, values = rows.build_selection_condition(self._project, selection)
        values |= {"terms": query_terms, "queries": queries, "limit": limit}
        return SEARCH_SQL.format(matches=self._queries.matches, conditions=condition), values

    def get_embedder_stamp(self) -> str:
        """Return the stamp of the embedder that made the stored vectors, or ""."""
        return vectors.get_embedder_stamp(self._client, self._project)

    def embed(self, embedder: Embedder) -> None:
        """Store a vector for each active item that the role may write."""
        vectors.embed_items(self._client, self._project, embedder, self._queries.is_writable)

    def has_missing_vectors(self, embedder: Embedder) -> bool:
        """Whether `embed` has anything to do."""
        return vectors.has_missing_vectors(
            self._client, self._project, embedder, self._queries.is_writable
        )

    def find_nearest(
        self, embedder: Embedder, query: str, item_filter: ItemFilter, limit: int
    ) -> list[SearchMatch]:
        """Return the active items nearest to `query` by cosine, best first."""
        return vectors.find_nearest_items(
            self._client, self._project, embedder, query, item_filter, limit
        )

    @contextmanager
    def lock_writes(self) -> Iterator[None]:
        """Open one transaction that holds the project's write lock."""
        with self._client.transaction():
            self._client.acquire_lock(f"memory {self._project}")
            yield

    def find_received_writes(self, write_ids: Collection[str]) -> set[str]:
        """Return those of `write_ids` that have a receipt."""
        query = self._queries.received_writes
        return {
            write_id for (write_id,) in self._client.execute(query, (self._project, [*write_ids]))
        }

    def fetch_rows(self, keys: Collection[str]) -> ItemRows:
        """Return the items whose id is in `keys`, and the active ones whose slot is."""
        parameters = {
            "ids": [*map(sanitize_postgres_text, keys)],
            "slots": [*map(rows.hash_index_key, keys)],
        }
        records = self._client.execute(_FETCH_ROWS_SQL, {"project": self._project, **parameters})
        items = {item_id: doc and rows.parse_item_document(doc) for item_id, doc in records}
        for item_id, doc in records:
            if doc and not items[item_id]:
                cause = f"The team's item {item_id[:8]} is one that this mokata cannot read."
                raise DatabaseUnavailableError(
                    ConnectionErrorKind.SCHEMA, cause, "Run `mokata upgrade`."
                )
        return items

    def store_writes(self, writes: Sequence[OutboxWrite]) -> None:
        """Store the resulting rows, and a receipt for each write. The caller holds the lock."""
        latest: dict[str, tuple[int, MemoryItem | None]] = {}
        receipts = []
        for revision, write in enumerate(writes, self._fetch_latest_cursor().revision + 1):
            latest |= {edit.id: (revision, edit.after) for edit in write.edits}
            approval = (sanitize_postgres_text(write.actor), write.approval, write.at)
            item_ids = " ".join(edit.id for edit in write.edits)
            receipts.append((self._project, revision, write.id, *approval, item_ids))
        stored = (
            (self._project, i, revision_number, *rows.build_item_columns(item))
            for i, (revision_number, item) in latest.items()
        )
        self._client.execute_many(rows.UPSERT_SQL, stored)
        self._client.execute_many(_INSERT_RECEIPTS_SQL, receipts)

    def has_cursor(self, cursor: SyncCursor) -> bool:
        """Whether the write at `cursor` is in this database's history."""
        return not cursor.revision or bool(self.find_received_writes([cursor.write_id]))

    def fetch_changes(self, since: SyncCursor) -> RemoteChanges:
        """Return the rows changed after `since`. A row hidden from the role counts as erased."""
        with self._client.transaction():
            # The cursor is read first, so that the next sync reads a concurrent write again.
            cursor = self._fetch_latest_cursor()
            records = self._client.execute(
                "SELECT id, doc FROM mokata_memory WHERE project_id = %s AND revision > %s"
                " ORDER BY seq",
                (self._project, since.revision),
            )
            if self._queries.hidden_ids:
                records += self._client.execute(
                    self._queries.hidden_ids, (self._project, since.revision)
                )
        readable: ItemRows = {}
        for item_id, doc in records:
            item = doc and rows.parse_item_document(doc)
            if not doc or (item and item.id == item_id):
                readable[item_id] = item
        return RemoteChanges(readable, cursor, len(records) - len(readable))

    def delete_items(self) -> None:
        """Delete the project's items and vectors."""
        with self.lock_writes():
            vectors.delete_vectors(self._client, self._project)
            self._client.execute(
                "DELETE FROM mokata_memory WHERE project_id = %s", (self._project,)
            )
            if self.count(ALL_ITEMS):  # a policy filters a DELETE without an error
                raise errors.InsufficientPrivilege

    def close(self) -> None:
        """Close the connection."""
        self._client.connection.close()

    def _fetch_latest_cursor(self) -> SyncCursor:
        records = self._client.execute(self._queries.latest_write, (self._project,))
        return SyncCursor(*records[0]) if records else SyncCursor()

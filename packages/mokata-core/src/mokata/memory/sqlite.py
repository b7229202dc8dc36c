"""The memory backend that uses one SQLite file."""

import json
import os
import sqlite3
lazy from collections.abc import Iterable, Sequence
lazy from typing import Any

from mokata.codec import dump, load
from mokata.errors import InvalidInputError, MokataError
from mokata.memory import ranking, schema
from mokata.memory.backend import (
    ALL_ITEMS,
    Embedder,
    ItemFilter,
    MemoryBatch,
    SearchMatch,
    get_embedding_text,
)
from mokata.memory.item import EPISODIC, ItemStatus, MemoryItem, normalize_subject
from mokata.memory.tokenizer import tokenize_text

_UPSERT_SQL = """
    INSERT INTO items (id, status, mtype, kind, topic, scope, expires_at, standing, speaker,
        substance, doc, position)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,
        (SELECT coalesce(max(position) + 1, 0) FROM items WHERE topic = ?5))
    ON CONFLICT (id) DO UPDATE SET
        (status, mtype, kind, topic, scope, expires_at, standing, speaker, substance, doc)
        = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
"""
_CONFLICT_SQL = """
    SELECT doc FROM items INDEXED BY one_active_value
    WHERE topic = ? AND mtype = ? AND scope = ? AND id != ?
        AND status = 'active' AND mtype != 'episodic'
"""
_EMBEDDING_BATCH_SIZE = 2000
_vector_cache: dict[tuple[str, str], tuple[object, list[str], bytes]] = {}
"""Reading the vectors takes longer than comparing them, so each process caches them."""


class SQLiteBackend:
    """Reading never creates the file. The path `:memory:` gives a store that is never saved."""

    def __init__(self, path: str | os.PathLike[str], timeout_seconds: float = 30) -> None:
        self.path = os.fspath(path) if path == ":memory:" else os.path.abspath(path)
        self._timeout_seconds = timeout_seconds
        self._connection = schema.create_in_memory_store() if path == ":memory:" else None

    def exists(self) -> bool:
        """Return whether the store is open or its file exists."""
        return self._connection is not None or os.path.exists(self.path)

    def close(self) -> None:
        """Close the connection. The next query reopens the file."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Execute `sql` and return its rows, or [] if the store does not exist."""
        if not self.exists():
            return []
        try:
            self._connection = self._connection or schema.connect_store(
                self.path, self._timeout_seconds
            )
            return self._connection.execute(sql, parameters).fetchall()
        except UnicodeEncodeError:
            raise InvalidInputError("The text is not valid Unicode.", "Give it as UTF-8.") from None
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(_TRANSIENT_ERROR_NAMES):
                cause = f"The memory store {self.path} cannot be used: {error}."
                fix = "Check that its disk has room and can be written, and try again."
                is_busy = error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
                raise MokataError(cause, "Try again." if is_busy else fix) from None
            raise schema.DamagedStoreError(self.path, error) from None

    def write(self, batch: MemoryBatch) -> None:
        """Apply `batch` in one transaction, unless it was already applied."""
        if not self.exists():
            schema.create_store_file(self.path)
        with _WriteTransaction(self, durable=True):
            if self.has_batch(batch.id):
                return
            self.execute("INSERT INTO batches VALUES (?)", [batch.id])
            for item_id in batch.erased_ids:
                self._remove_from_indexes(item_id)
                self.execute("DELETE FROM items WHERE id = ?", [item_id])
            for item in batch.items:
                if item.status is ItemStatus.ACTIVE:
                    slot = item.slot
                    for (doc,) in self.execute(
                        _CONFLICT_SQL, [slot.topic, slot.mtype, slot.scope, item.id]
                    ):
                        self._upsert_item(
                            self._parse_item(doc).retired(ItemStatus.SUPERSEDED, batch.at)
                        )
                self._upsert_item(item)
            self._write_note("state", batch.id)

    def has_batch(self, batch_id: str) -> bool:
        """Return whether the batch `batch_id` was applied."""
        return bool(self.execute("SELECT 1 FROM batches WHERE id = ?", [batch_id]))

    def select(self, item_filter: ItemFilter, newest: int | None = None) -> list[MemoryItem]:
        """Return matching items in insertion order, or only the last `newest` of them."""
        where_clause, values = _build_conditions(item_filter)
        # Only `seq` is sorted, so that selecting the newest few of many rows is cheap.
        subquery = f"SELECT seq FROM items WHERE {where_clause} ORDER BY seq DESC LIMIT ?"
        sql = f"SELECT doc FROM items WHERE seq IN ({subquery}) ORDER BY seq"
        rows = self.execute(sql, [*values, -1 if newest is None else newest])
        return [self._parse_item(doc) for (doc,) in rows]

    def count(self, item_filter: ItemFilter) -> int:
        """Count the matching items."""
        where, values = _build_conditions(item_filter)
        return sum(n for (n,) in self.execute(f"SELECT count(*) FROM items WHERE {where}", values))

    def search(self, query: str, item_filter: ItemFilter, limit: int) -> list[SearchMatch]:
        """Return active items that share words with `query`, best first."""
        search = ranking.rank_turns if item_filter.mtypes == (EPISODIC,) else ranking.rank_facts
        return search(self.execute, query, _build_conditions(item_filter), limit)

    def rank_with_adjacent_turns(
        self, turns: list[SearchMatch], query: str, item_filter: ItemFilter, limit: int
    ) -> list[SearchMatch]:
        """Rank already scored `turns` with their adjacent turns, as `search` does."""
        turn_scores = {turn.id: turn.score for turn in turns}
        rows = ranking.score_adjacent_turns(
            self.execute, turn_scores, query, _build_conditions(item_filter), limit
        )
        return [SearchMatch(item_id, score) for _, item_id, score in rows]

    def get_embedder_stamp(self) -> str:
        """Return the stamp of the embedder of the stored vectors, or "" if there are none."""
        return self._read_note("embedder")

    def embed(self, embedder: Embedder) -> None:
        """Store a vector for each active item, after deleting those of any other embedder."""
        if not self.exists() or self._read_note("embedded") == self._build_embedding_key(embedder):
            return
        with _WriteTransaction(self):
            if self.get_embedder_stamp() != embedder.stamp:
                self.execute("DELETE FROM vectors")
                self._write_note("embedder", embedder.stamp)
            sql = "SELECT seq, doc FROM items WHERE status = 'active' AND seq NOT IN "
            missing = self.execute(f"{sql} (SELECT seq FROM vectors)")
            speakers = self._list_speakers()
            for start in range(0, len(missing), _EMBEDDING_BATCH_SIZE):
                chunk = missing[start : start + _EMBEDDING_BATCH_SIZE]
                items = (self._parse_item(doc) for _, doc in chunk)
                vectors = embedder.encode(
                    [_prepare_embedding_text(item, speakers) for item in items]
                )
                for (seq, _), vector in zip(chunk, vectors, strict=True):
                    self.execute("INSERT INTO vectors VALUES (?, ?)", [seq, vector])
            self._write_note("embedded", self._build_embedding_key(embedder))

    def find_nearest(
        self, embedder: Embedder, query: str, item_filter: ItemFilter, limit: int
    ) -> list[SearchMatch]:
        """Return active items by cosine, best first, or [] if the stored stamp differs."""
        if self.get_embedder_stamp() != embedder.stamp:
            return []
        ids, vectors = self._load_vectors(item_filter.replace(live_at=""))
        if item_filter.mtypes == (EPISODIC,):
            query = ranking.remove_speaker_names(query, self._list_speakers())
        closest = embedder.find_nearest(embedder.encode([query])[0], vectors, limit) if ids else []
        return [SearchMatch(ids[index], cosine) for index, cosine in closest]

    def record_recall(self, ids: Iterable[str]) -> None:
        """Count a read. The counts are advisory, so a busy or read-only store skips it."""
        try:
            self.execute("PRAGMA busy_timeout = 0")
            with _WriteTransaction(self):
                id_filter = "id IN (SELECT value FROM json_each(?))"
                self.execute(
                    f"UPDATE items SET recalls = recalls + 1 WHERE {id_filter}",
                    [json.dumps([*ids])],
                )
                self._write_note("reads", self.count_reads() + 1)
        except MokataError:
            pass
        finally:
            self.execute(f"PRAGMA busy_timeout = {int(self._timeout_seconds * 1000)}")

    def count_reads(self) -> int:
        """Return the number of recorded recalls."""
        return int(self._read_note("reads") or 0)

    def count_writes(self) -> int:
        """Return the number of applied batches."""
        return sum(count for (count,) in self.execute("SELECT count(*) FROM batches"))

    def count_by_kind(self) -> dict[tuple[str, str], int]:
        """Return the number of active items by type and kind."""
        sql = "SELECT mtype, kind, count(*) FROM items WHERE status = 'active' GROUP BY 1, 2"
        return {(mtype, kind): count for mtype, kind, count in self.execute(sql)}

    def find_expirable_ids(self) -> tuple[str, ...]:
        """Return the ids of the active items that time or a code change can make stale."""
        return self._select_active_ids(
            """expires_at NOT NULL OR standing OR instr(doc, '"anchors":')"""
        )

    def find_code_related_ids(
        self, item_filter: ItemFilter, names: Iterable[str]
    ) -> tuple[str, ...]:
        """Return the ids of the anchored facts, and of those that may contain one of `names`."""
        where, values = _build_conditions(item_filter)
        phrases, substrings = [], ['"about_code":', '"anchors":']
        for name in names:
            if parts := tokenize_text(name):
                phrases.append(" ".join(f'"{part}"' for part in parts))
            else:  # a stop word, which the index leaves out
                substrings.append(json.dumps(name)[1:-1])
        indexed = "seq IN (SELECT rowid FROM fact_words WHERE fact_words MATCH ?)"
        condition = indexed + " OR instr(doc, ?)" * len(substrings)
        query = " OR ".join(phrases) or '""'
        return self._select_active_ids(f"{where} AND ({condition})", *values, query, *substrings)

    def find_unrecalled_ids(self, approved_before: str) -> tuple[str, ...]:
        """Return the ids of facts approved before `approved_before` and never recalled."""
        condition = "NOT (recalls OR standing) AND mtype != 'episodic' AND "
        condition += "json_extract(doc, '$.approved_at') < ?"
        return self._select_active_ids(condition, approved_before)

    def check(self) -> None:
        """Read every page, and raise if one is damaged."""
        for (verdict,) in self.execute("PRAGMA quick_check(1)"):
            if verdict != "ok":
                raise schema.DamagedStoreError(self.path, " ".join(verdict.split()))
        self.count(ALL_ITEMS)

    def _select_active_ids(self, condition: str, *values: object) -> tuple[str, ...]:
        sql = f"SELECT id FROM items WHERE +status = 'active' AND ({condition})"
        return tuple(item_id for (item_id,) in self.execute(sql, values))

    def _upsert_item(self, item: MemoryItem) -> None:
        self._remove_from_indexes(item.id)
        slot, value_words, speaker = item.slot, tokenize_text(item.value), ranking.get_speaker(item)
        identity = (item.id, item.status, item.mtype, item.group, slot.topic, slot.scope)
        rank_columns = (speaker, ranking.compute_length_weight(len(value_words)))
        doc = json.dumps(dump(item, defaults=False))
        self.execute(
            _UPSERT_SQL, [*identity, item.expires_at, item.is_standing, *rank_columns, doc]
        )
        if item.status is ItemStatus.ACTIVE:
            is_turn = item.mtype is EPISODIC
            subject_words = (
                [speaker] if is_turn else [*tokenize_text(item.subject), *item.list_name_words()]
            )
            self.execute(
                f"INSERT INTO {'turn' if is_turn else 'fact'}_words (rowid, subject, value) "
                "SELECT seq, ?, ? FROM items WHERE id = ?",
                [" ".join(subject_words), " ".join(value_words), item.id],
            )

    def _remove_from_indexes(self, item_id: str) -> None:
        for (seq,) in self.execute("SELECT seq FROM items WHERE id = ?", [item_id]):
            for table in ("fact_words", "turn_words", "vectors"):
                self.execute(f"DELETE FROM {table} WHERE rowid = ?", [seq])

    def _parse_item(self, doc: str) -> MemoryItem:
        try:
            return load(MemoryItem, json.loads(doc))
        except (ValueError, MokataError) as error:
            raise schema.DamagedStoreError(self.path, f"an item is malformed ({error})") from None

    def _load_vectors(self, item_filter: ItemFilter) -> tuple[list[str], bytes]:
        key, state = (self.path, repr(item_filter)), self._read_note("embedded")
        if key not in _vector_cache or _vector_cache[key][0] != state:
            where, values = _build_conditions(item_filter)
            rows = self.execute(
                f"SELECT id, vector FROM items JOIN vectors USING (seq) WHERE {where}", values
            )
            _vector_cache[key] = (state, [row[0] for row in rows], b"".join(row[1] for row in rows))
        return _vector_cache[key][1:]

    def _list_speakers(self) -> set[str]:
        return {
            name
            for (name,) in self.execute("SELECT DISTINCT speaker FROM items WHERE speaker != ''")
        }

    def _build_embedding_key(self, embedder: Embedder) -> str:
        return f"{embedder.stamp} {self._read_note('state')}"

    def _read_note(self, name: str) -> str:
        return "".join(
            str(v) for (v,) in self.execute("SELECT value FROM notes WHERE name = ?", [name])
        )

    def _write_note(self, name: str, value: object) -> None:
        self.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, value])


_TRANSIENT_ERROR_NAMES = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "PERM", "IOERR")
)


class _WriteTransaction:
    """One SQL transaction. Only data that cannot be recomputed has to be `durable`."""

    def __init__(self, backend: SQLiteBackend, *, durable: bool = False) -> None:
        self._backend = backend
        self._durable = durable

    def __enter__(self) -> None:
        self._backend.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        self._backend.execute("BEGIN IMMEDIATE")

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self._backend.execute("COMMIT")
        elif self._backend._connection:
            self._backend._connection.rollback()


def _prepare_embedding_text(item: MemoryItem, speakers: set[str]) -> str:
    text = get_embedding_text(item)
    return ranking.remove_speaker_names(text, speakers) if item.mtype is EPISODIC else text


def _build_conditions(item_filter: ItemFilter) -> tuple[str, list[object]]:
    # A plus sign keeps SQLite from using the broad index where a narrow one serves.
    is_narrow = item_filter.ids or item_filter.id_prefix or item_filter.briefing_only
    no_index = "+" if is_narrow or item_filter.subject is not None else ""
    clauses, values = ["standing" if item_filter.briefing_only else "1"], list[object]()
    choices = (
        (f"{no_index}status", item_filter.statuses),
        (f"{no_index}mtype", item_filter.mtypes),
        ("kind", item_filter.kinds),
        ("topic", () if item_filter.subject is None else (normalize_subject(item_filter.subject),)),
    )
    for column, allowed in choices:
        if allowed:
            clauses.append(f"{column} IN ({', '.join('?' * len(allowed))})")
            values += map(str, allowed)
    if item_filter.ids:
        clauses.append("id IN (SELECT value FROM json_each(?))")
        values.append(json.dumps(item_filter.ids))
    if item_filter.id_prefix:
        clauses.append("id BETWEEN ? AND ?")
        values += (item_filter.id_prefix, f"{item_filter.id_prefix}\U0010ffff")
    if item_filter.live_at:
        clauses.append("(expires_at IS NULL OR expires_at > ?)")
        values.append(item_filter.live_at)
    return " AND ".join(clauses), values

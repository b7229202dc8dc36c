"""The schema of the SQLite store, and how to open it without replacing its contents."""

import os
import sqlite3
lazy from contextlib import closing

from mokata.errors import MokataError
from mokata.text import quote_argument
lazy from mokata.storage.files import stage_file
lazy from mokata.storage.lock import FileLock

_APPLICATION_ID = 0x6D6F6B61
_TOKENIZER_OPTION = """tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'" """

STORE_MIGRATIONS = (
    f"""
    CREATE TABLE items (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        mtype TEXT NOT NULL,
        kind TEXT NOT NULL,
        topic TEXT NOT NULL,
        scope TEXT NOT NULL,
        expires_at TEXT,
        standing INTEGER NOT NULL,
        position INTEGER NOT NULL,
        speaker TEXT NOT NULL,
        substance REAL NOT NULL,
        recalls INTEGER NOT NULL DEFAULT 0,
        doc TEXT NOT NULL
    );
    CREATE UNIQUE INDEX one_active_value ON items (topic, mtype, scope)
        WHERE status = 'active' AND mtype != 'episodic';
    CREATE INDEX by_topic ON items (topic, position);
    CREATE INDEX by_status ON items (status, mtype);
    CREATE INDEX by_kind ON items (kind, status, mtype);
    CREATE INDEX by_speaker ON items (speaker) WHERE speaker != '';
    CREATE INDEX by_standing ON items (seq) WHERE standing;
    CREATE VIRTUAL TABLE fact_words USING fts5 (subject, value, {_TOKENIZER_OPTION});
    CREATE VIRTUAL TABLE turn_words USING fts5 (subject, value, {_TOKENIZER_OPTION});
    CREATE TABLE vectors (seq INTEGER PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE batches (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID
    """,
)
"""Append-only. A file's `user_version` is the number of migrations applied to it."""


class DamagedStoreError(MokataError):
    def __init__(self, path: str, reason: object) -> None:
        super().__init__(
            f"The memory store {path} cannot be read: {reason}.",
            "It is left as it is. Run `mokata repair`, which keeps every item that can be read.",
        )


def connect_store(path: str, timeout_seconds: float) -> sqlite3.Connection:
    """Open an existing store, and apply any pending migrations."""
    connection = sqlite3.connect(
        path, timeout=timeout_seconds, isolation_level=None, check_same_thread=False
    )
    try:
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise _build_foreign_file_error(connection, path)
        connection.execute("PRAGMA synchronous = NORMAL")
        _apply_migrations(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def create_in_memory_store() -> sqlite3.Connection:
    """Return a connection to an empty in-memory store."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    _apply_migrations(connection, "")
    return connection


def create_store_file(path: str) -> None:
    """Create the store atomically, so that an empty file always indicates damage."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with FileLock(f"{path}.lock", timeout_seconds=30):
        if not os.path.exists(path):
            staged = stage_file(path, b"")
            with (
                closing(create_in_memory_store()) as empty,
                closing(sqlite3.connect(staged)) as file,
            ):
                empty.backup(file)
                file.execute("PRAGMA journal_mode = WAL")  # so that no reader waits for a writer
            os.replace(staged, path)


def _apply_migrations(connection: sqlite3.Connection, path: str) -> None:
    if _read_schema_version(connection) > len(STORE_MIGRATIONS):
        raise MokataError(f"A newer mokata wrote the memory store {path}.", "Upgrade mokata.")
    if _read_schema_version(connection) < len(STORE_MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for migration in STORE_MIGRATIONS[_read_schema_version(connection) :]:
                for statement in migration.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(STORE_MIGRATIONS)}")


def _read_schema_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _build_foreign_file_error(connection: sqlite3.Connection, path: str) -> MokataError:
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        return DamagedStoreError(path, "the file is empty")
    return MokataError(
        f"{path} is another program's database, and mokata does not write to it.",
        "Set `tools.sqlite.config.path` to a new file. If mokata 0.0.25 wrote this one, "
        f"`mokata memory import {quote_argument(path)}` then copies its items.",
    )

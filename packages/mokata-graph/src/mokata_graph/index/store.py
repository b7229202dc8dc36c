"""The index on disk: one SQLite file."""

import marshal
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

from mokata_graph.facts import FileFacts
from mokata_graph.index.entries import IndexEntry

_SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp, digest, skipped, package, symbols
);
CREATE TABLE mentions (id INTEGER PRIMARY KEY, names);
CREATE TABLE defines (id INTEGER PRIMARY KEY, names);
CREATE TABLE facts (id INTEGER PRIMARY KEY, checksum, packed);
CREATE TABLE unparsed (id INTEGER PRIMARY KEY, words);
CREATE TABLE searched (name PRIMARY KEY);
"""
_TABLES = ("files", "mentions", "defines", "facts", "unparsed")
# Past this many searches, one pass that inverts the table is cheaper than a scan for each.
_MAX_SCAN_COUNT = 40
_BUSY_TIMEOUT_SECONDS = 60

NameTable = Literal["mentions", "defines"]


class CorruptIndexError(sqlite3.DatabaseError):
    """The index is corrupt. It can be rebuilt from the source files without loss."""


class FileRow(NamedTuple):
    id: int
    stamp: str
    digest: str
    skipped: str
    package: str
    symbols: int


@cache
def compute_format_version() -> int:
    """Return a checksum of the code that writes facts, so that changing it voids the index."""
    package = os.path.dirname(os.path.dirname(__file__))
    files = [os.path.join(package, "facts.py")]
    for directory in (os.path.join(package, "index"), os.path.join(package, "languages")):
        names = sorted(name for name in os.listdir(directory) if name.endswith((".py", ".scm")))
        files += [os.path.join(directory, name) for name in names]
    version = zlib.crc32(f"{sys.implementation.name} {marshal.version}".encode())
    for file in files:
        with open(file, "rb") as stream:
            version = zlib.crc32(stream.read(), version)
    return version >> 1 or 1


class IndexStore:
    def __init__(self, file: str) -> None:
        self._db = sqlite3.connect(file, timeout=_BUSY_TIMEOUT_SECONDS)
        self._scan_count = 0
        self._inverted: dict[NameTable, dict[str, list[int]]] = {}

    def close(self) -> None:
        """Close the database connection."""
        self._db.close()

    def create_schema(self) -> None:
        """Create the tables and record the format version."""
        self._db.executescript(
            f"PRAGMA page_size = 16384; BEGIN; {_SCHEMA}"
            f"PRAGMA user_version = {compute_format_version()}; COMMIT;"
        )

    def read_rows(self) -> dict[str, FileRow]:
        """Return the row of each file by path. Raise `CorruptIndexError` on another format."""
        if self._db.execute("PRAGMA user_version").fetchone()[0] != compute_format_version():
            raise CorruptIndexError("the index has a different format version")
        cursor = self._db.execute(f"SELECT path, {', '.join(FileRow._fields)} FROM files")
        return {os.fsdecode(row[0]): FileRow._make(row[1:]) for row in cursor}

    def apply_changes(
        self,
        deleted_ids: Iterable[int],
        stat_keys: dict[int, str],
        new_entries: Iterable[IndexEntry],
    ) -> None:
        """Delete, update and insert files in one transaction."""
        with self._db as db:
            self._delete_files(deleted_ids)
            updates = [(stat_key, file_id) for file_id, stat_key in stat_keys.items()]
            db.executemany("UPDATE files SET stamp = ? WHERE id = ?", updates)
            for entry in new_entries:
                self._insert_entry(entry)

    def replace_entries(self, entries: Iterable[tuple[int, IndexEntry]]) -> None:
        """Replace the entries of files, keeping their ids."""
        with self._db:
            for file_id, entry in entries:
                self._delete_files([file_id])
                self._insert_entry(entry, file_id)

    def _delete_files(self, file_ids: Iterable[int]) -> None:
        ids = [(file_id,) for file_id in file_ids]
        for table in _TABLES:
            self._db.executemany(f"DELETE FROM {table} WHERE id = ?", ids)

    def _insert_entry(self, entry: IndexEntry, file_id: int | None = None) -> None:
        execute = self._db.execute
        details = (
            entry.stat_key,
            entry.digest,
            entry.skip_reason,
            entry.package,
            entry.symbol_count,
        )
        file = (file_id, os.fsencode(entry.path), *details)
        file_id = execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", file).lastrowid
        if entry.words:
            execute("INSERT INTO unparsed VALUES (?, ?)", (file_id, entry.words))
            execute("DELETE FROM searched")
            return
        for table, names in (("mentions", entry.references), ("defines", entry.definitions)):
            if names:
                execute(f"INSERT INTO {table} VALUES (?, ?)", (file_id, names))
        execute("INSERT INTO facts VALUES (?, ?, ?)", (file_id, entry.checksum, entry.facts))

    def find_unparsed_file(self, file_id: int) -> dict[str, int]:
        """Return `{path: file_id}` if the file is unparsed, or else an empty dict."""
        return self._select_unparsed_files("id = ?", file_id)

    def list_unparsed_files(self, substring: bytes = b" ") -> dict[str, int]:
        """Return the id, by path, of each unparsed file whose words contain `substring`."""
        return self._select_unparsed_files("instr(words, ?)", substring)

    def _select_unparsed_files(self, condition: str, value: object) -> dict[str, int]:
        query = f"SELECT path, id FROM unparsed CROSS JOIN files USING (id) WHERE {condition}"
        return {os.fsdecode(path): file_id for path, file_id in self._db.execute(query, (value,))}

    def should_search_unparsed(self, name: str) -> bool:
        """Return whether unparsed files exist and have not been searched for `name`."""
        query = "SELECT EXISTS (SELECT 1 FROM unparsed) AND ? NOT IN searched"
        return bool(self._db.execute(query, (ascii(name),)).fetchone()[0])

    def mark_name_searched(self, name: str) -> None:
        """Record that no unparsed file contains `name`, since searching them is slow."""
        with self._db as db:
            db.execute("INSERT INTO searched VALUES (?)", (ascii(name),))

    def load_facts(self, file_id: int) -> FileFacts:
        """Load the facts of a file. Raise `CorruptIndexError` on a checksum mismatch."""
        query = "SELECT checksum, packed FROM facts WHERE id = ?"
        checksum, packed = self._db.execute(query, (file_id,)).fetchone() or (None, None)
        if not isinstance(packed, bytes) or zlib.crc32(packed) != checksum:
            raise CorruptIndexError("the stored facts of a file do not match their checksum")
        return FileFacts(*marshal.loads(packed))

    def find_file_ids(self, table: NameTable, name: str) -> list[int]:
        """Return the ids of the files that reference or define `name`, according to `table`."""
        self._scan_count += 1
        if self._scan_count > _MAX_SCAN_COUNT:
            return self.get_inverted_index(table).get(name, [])
        query = f"SELECT id FROM {table} WHERE instr(names, ?)"
        word = f" {name} ".encode(errors="replace")
        return [file_id for (file_id,) in self._db.execute(query, (word,))]

    def get_inverted_index(self, table: NameTable) -> dict[str, list[int]]:
        """Return the file ids for each name in `table`."""
        if table not in self._inverted:
            inverted = self._inverted[table] = {}
            for file_id, names in self._db.execute(f"SELECT id, names FROM {table}"):
                for name in names.decode(errors="replace").split():
                    inverted.setdefault(name, []).append(file_id)
        return self._inverted[table]

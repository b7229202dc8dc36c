"""Corruption in the memory store and in its pending writes."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from mokata.admin.repair.corruption import Corruption, find_document_corruption
from mokata.clock import get_timestamp
from mokata.codec import load
from mokata.errors import MokataError
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import ALL_ITEMS, MemoryBatch
from mokata.memory.export_format import open_database_copy
from mokata.memory.item import MemoryItem
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox, OutboxFile
from mokata.memory.schema import DamagedStoreError
from mokata.naming import generate_id
from mokata.project import Project
from mokata.storage.files import list_directory
from mokata.team.project_switch import ArchivedReplica, list_replica_archives
from mokata.text import format_count

_MAX_CONSECUTIVE_ERRORS = 5000
"""After this many unreadable rows, the rest of a table counts as lost."""


def find_pending_write_corruption(project: Project) -> Iterator[Corruption]:
    """Yield each corrupt file in the memory inbox, the team outbox and archived replicas."""
    if (memory := _find_local_memory(project)) is None:
        return
    for path in (
        os.path.join(memory.inbox_directory, name)
        for name in list_directory(memory.inbox_directory)
    ):
        yield from find_document_corruption(
            MemoryBatch, path, "set aside; `mokata audit` shows the write, to be made again"
        )
    outbox = Outbox(project, memory.manifest)
    remedy = "set aside; `mokata sync` then finds the items that the team lacks"
    for path in outbox.list_files():
        yield from (
            d.replace(related_paths=(outbox.state_path,))
            for d in find_document_corruption(OutboxFile, path, remedy)
        )
    remedy = "set aside; what this clone kept of a project that it has left does not come back"
    for path in list_replica_archives(outbox):
        yield from find_document_corruption(ArchivedReplica, path, remedy)


def find_store_corruption(project: Project) -> Iterator[Corruption]:
    """Read every item of the memory store, and yield its corruption if that fails."""
    if (memory := _find_local_memory(project)) is None:
        return
    try:
        with closing(memory.backend) as store:
            store.check()
            store.select(ALL_ITEMS)
    except DamagedStoreError:
        yield _plan_store_rebuild(memory)
    except MokataError as error:
        yield Corruption(memory.backend.path, str(error).rstrip("."), is_manual=True)


def _find_local_memory(project: Project) -> LocalMemory | None:
    try:
        return LocalMemory(project)
    except MokataError:
        return None  # the manifest, which locates the store, must be repaired first


def _plan_store_rebuild(memory: LocalMemory) -> Corruption:
    path = memory.backend.path
    items = tuple(_recover_items(path))

    def restore(transaction: Transaction) -> None:
        # The name sorts first, so this batch is applied before any pending write.
        batch = MemoryBatch(generate_id(), get_timestamp(), items)
        transaction.save(os.path.join(memory.inbox_directory, f"0-{batch.id}.json"), batch)

    remedy = (
        f"made again from the {format_count(len(items), 'item')} that can still be read. "
        "`mokata memory import <an export>` or a team's `mokata sync` brings back any others"
    )
    state_path = Outbox(memory.project, memory.manifest).state_path
    return Corruption(
        path, remedy, restore, related_paths=(f"{path}-wal", f"{path}-shm", state_path)
    )


def _recover_items(path: str) -> Iterator[MemoryItem]:
    with open_database_copy(path) as database:
        for doc in _iter_readable_docs(database):
            with suppress(MokataError, ValueError, TypeError):
                yield load(MemoryItem, json.loads(doc))


def _iter_readable_docs(database: sqlite3.Connection) -> Iterator[bytes]:
    """Read row by row, because a scan ends at the first bad page."""
    query = "SELECT seq, CAST(doc AS BLOB) FROM items WHERE seq > ? ORDER BY seq LIMIT 1"
    seq = error_count = 0
    with suppress(sqlite3.Error):
        # or a truncated file is rejected entirely
        database.execute("PRAGMA writable_schema = ON")
    while error_count < _MAX_CONSECUTIVE_ERRORS:
        try:
            row = database.execute(query, [seq]).fetchone()
        except sqlite3.Error:
            seq, error_count = seq + 1, error_count + 1
            continue
        if row is None:
            return
        seq, error_count = max(seq + 1, row[0]), 0
        yield row[1]

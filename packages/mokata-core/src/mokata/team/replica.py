"""Applies the team's rows to the local store, except where local writes are pending."""

from collections.abc import Collection, Iterator

from mokata.clock import get_timestamp
from mokata.ledger.transaction import Transaction
from mokata.memory import commit
from mokata.memory.backend import ALL_ITEMS, MemoryBatch
from mokata.memory.item import MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import ItemEdit, Outbox, OutboxWrite, split_write
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.storage.documents import read_disposable
from mokata.team.database import ItemRows, SyncCursor
from mokata.team.identity import get_project_id
from mokata.team.reconcile import get_item_change_time, group_write_chains, matches_item_keys


class ReplicaState(
    Record,
    keys={
        "cursor": "mark",
        "view_digest": "view",
        "batch_id": "batch",
        "deferred_rows": "held",
        "blocked_ids": "blocked",
    },
):
    """The replica's sync position. If it is lost, the next sync reads everything again."""

    cursor: SyncCursor = SyncCursor()
    view_digest: str = ""
    """The digest of what determines the visible rows: the release, the actor and the grants."""
    batch_id: str = ""
    """A batch that the store had at the last sync. A store without it has been replaced."""
    deferred_rows: frozendict[str, MemoryItem | None] = frozendict()
    """The team's rows that are not applied while writes to the same subjects are pending."""
    blocked_ids: tuple[str, ...] = ()
    """The ids of the writes that contain a secret."""
    project: str = ""
    """The id of the project that the replica belongs to."""


def read_replica_state(outbox: Outbox) -> ReplicaState | None:
    """Return the stored state, or None if it is missing or unreadable."""
    return read_disposable(ReplicaState, outbox.state_path)


def get_replica_state(outbox: Outbox) -> ReplicaState:
    """Return the stored state, or an empty one before the first sync."""
    return read_replica_state(outbox) or ReplicaState()


def has_project_replica(project: Project, outbox: Outbox) -> bool:
    """Whether a replica exists and belongs to this project."""
    return get_replica_state(outbox).project == get_project_id(project)


def build_recovery_writes(
    memory: LocalMemory, rows: ItemRows, pending: Collection[OutboxWrite], *, is_restored: bool
) -> list[OutboxWrite]:
    """Return writes for the shared items that only this clone has. `rows` are all the team's.

    A database that `is_restored` from a backup may also have older versions of items.
    """
    journalled = {edit.id for write in pending for edit in write.edits}

    def iter_edits() -> Iterator[ItemEdit]:
        for item in memory.backend.select(ALL_ITEMS):
            if item.scope_level is MemoryScope.PERSONAL or item.id in journalled:
                continue
            remote = rows.get(item.id)
            if item.id not in rows and item.is_live:
                yield ItemEdit(item.id, None, item)
            elif (
                is_restored and remote and get_item_change_time(item) > get_item_change_time(remote)
            ):
                yield ItemEdit(item.id, remote, item)

    return split_write(OutboxWrite("", get_timestamp(), "", tuple(iter_edits()), for_team=False))


def partition_remote_rows(
    pending: list[OutboxWrite], rows: ItemRows
) -> tuple[ItemRows, ItemRows, set[str]]:
    """Return the rows to apply, the rows to defer, and the ids of duplicate writes."""
    duplicates = [chain for chain in group_write_chains(pending, rows) if chain.is_duplicate]
    duplicate_ids = {write.id for chain in duplicates for write in chain.writes}
    pending_keys = {
        key
        for write in pending
        if write.id not in duplicate_ids
        for key in write.get_conflict_keys()
    }
    deferred = {
        item_id: item
        for item_id, item in rows.items()
        if matches_item_keys(pending_keys, item_id, item)
    }
    applicable = {item_id: item for item_id, item in rows.items() if item_id not in deferred}
    for chain in duplicates:
        applicable |= chain.resolve_as_remote(get_timestamp())
    return applicable, deferred, duplicate_ids


def apply_remote_rows(
    transaction: Transaction, memory: LocalMemory, rows: ItemRows
) -> MemoryBatch | None:
    """Write the rows that differ to the local store, without journaling them."""
    existing = memory.backend.select(ALL_ITEMS.replace(ids=tuple(rows))) if rows else []
    stored: dict[str, MemoryItem] = {item.id: item for item in existing}
    items = tuple(item for item in rows.values() if item and item != stored.get(item.id))
    # An item that was made personal is erased for the team, but not for its owner.
    deleted = (item for item in existing if rows[item.id] is None)
    erased = tuple(item.id for item in deleted if item.scope_level is not MemoryScope.PERSONAL)
    if not (items or erased):
        return None
    batch = MemoryBatch(generate_id(), get_timestamp(), items, erased)
    commit.commit_batch(transaction, batch)
    return batch

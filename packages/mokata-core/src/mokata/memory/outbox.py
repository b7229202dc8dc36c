"""The journal of writes that a team's database has yet to receive.

Each approved batch is a file beside the store, committed with its ledger entry.
"""

import os
import time
from collections.abc import Collection, Iterable, Sequence

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import ALL_ITEMS, ItemFilter, MemoryBatch
from mokata.memory.item import EPISODIC, ItemStatus, MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory, get_store_path
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.storage.documents import read_document
from mokata.storage.files import list_directory

_FILE_PREFIX = "write-"


class ItemEdit(Record):
    """The change to one item. None means that the team does not have the item."""

    id: str
    before: MemoryItem | None = None
    after: MemoryItem | None = None

    def get_conflict_keys(self) -> set[str]:
        """Return the item ids and slot keys that this edit depends on."""
        items = [item for item in (self.before, self.after) if item]
        sources = [i for item in items for i in (*item.supersedes, *item.derives_from)]
        return {self.id, *sources, *filter(None, map(get_slot_key, items))}


class OutboxWrite(Record):
    """Edits that the team's database applies atomically and idempotently."""

    id: str
    at: str
    actor: str
    edits: tuple[ItemEdit, ...]
    approval: int = 0
    """The number of the ledger entry that records its approval."""
    for_team: bool = True
    """It was approved in team mode. Any other needs a second approval to leave this machine."""
    batch: str = ""
    """The id of the batch that made it in the local store."""
    project: str = ""
    """The pinned id of the project that it was approved for."""

    def get_conflict_keys(self) -> set[str]:
        """Return the item ids and slot keys that its edits depend on."""
        return {key for edit in self.edits for key in edit.get_conflict_keys()}


class OutboxFile(Record):
    writes: tuple[OutboxWrite, ...]


class Outbox:
    """The directory of pending writes."""

    def __init__(self, project: Project, manifest: Manifest) -> None:
        self.directory = f"{get_store_path(project, manifest)}.team"
        self.state_path = os.path.join(self.directory, "state.json")
        """The sync state of the replica. The file exists once this clone has synced."""

    def list_files(self) -> list[str]:
        """Return the paths of the outbox files, oldest first."""
        names = list_directory(self.directory)
        return [
            os.path.join(self.directory, name) for name in names if name.startswith(_FILE_PREFIX)
        ]

    def read_writes(self) -> list[OutboxWrite]:
        """Return the pending writes, oldest first."""
        return [write for path in self.list_files() for write in _read_outbox_file(path)]

    def add_writes(self, transaction: Transaction, writes: Sequence[OutboxWrite]) -> None:
        """Save `writes` as the next outbox file."""
        # Numbered, because a clock can be set back.
        last_numbers = [
            int(os.path.basename(path).split("-")[1]) for path in self.list_files()[-1:]
        ]
        name = f"{_FILE_PREFIX}{sum(last_numbers) + 1:09}-{time.time_ns()}-{writes[0].id[:8]}.json"
        transaction.save(os.path.join(self.directory, name), OutboxFile(tuple(writes)))

    def update_writes(
        self,
        transaction: Transaction,
        dropped_ids: Collection[str],
        changed: Iterable[OutboxWrite] = (),
    ) -> list[OutboxWrite]:
        """Remove `dropped_ids`, replace the `changed` writes, and return the remaining ones."""
        replacements = {write.id: write for write in changed}
        remaining: list[OutboxWrite] = []
        for path in self.list_files():
            old = _read_outbox_file(path)
            updated = tuple(
                replacements.get(write.id, write) for write in old if write.id not in dropped_ids
            )
            if not updated:
                transaction.delete(path)
            elif updated != old:
                transaction.save(path, OutboxFile(updated))
            remaining += updated
        return remaining


def enqueue_batch(transaction: Transaction, batch: MemoryBatch, actor: str, approval: int) -> None:
    """Add `batch` to the outbox for the next `sync`. Call it before the store applies it."""
    manifest = Manifest.read(transaction.project)
    outbox = Outbox(transaction.project, manifest)
    in_team = manifest.get_setting("mode") is MemoryMode.TEAM
    # A clone that has left team mode, if only by changing branch, may come back to it.
    if not (in_team or os.path.exists(outbox.state_path)):
        return
    with LocalMemory(transaction.project) as memory:
        ids = (*batch.erased_ids, *(item.id for item in batch.items))
        existing = memory.backend.select(ALL_ITEMS.replace(ids=ids))
        for subject in {item.subject for item in batch.items if get_active_slot_key(item)}:
            existing += memory.backend.select(ItemFilter(subject=subject))
    edits = (
        ItemEdit(e.id, _drop_if_personal(e.before), _drop_if_personal(e.after))
        for e in compute_batch_edits(batch, existing)
    )
    write = OutboxWrite(
        "", batch.at, actor, tuple(e for e in edits if e.before != e.after), approval
    )
    if write.edits:
        project_id = manifest.get_setting("project.id")
        write = write.replace(for_team=in_team, batch=batch.id, project=project_id)
        outbox.add_writes(transaction, split_write(write))


def compute_batch_edits(batch: MemoryBatch, existing: Iterable[MemoryItem]) -> list[ItemEdit]:
    """Return the edits of `batch`. `existing` has its ids' items and its slots' active items."""
    before = {item.id: item for item in existing}
    after: dict[str, MemoryItem | None] = dict.fromkeys(batch.erased_ids)
    ids_by_slot = {get_active_slot_key(item): item.id for item in before.values()}
    for item in batch.items:
        if slot := get_active_slot_key(item):
            active_id = ids_by_slot.get(slot, item.id)
            conflict = after.get(active_id, before.get(active_id))
            if conflict and conflict.id != item.id and get_active_slot_key(conflict) == slot:
                after[conflict.id] = conflict.retired(ItemStatus.SUPERSEDED, batch.at)
            ids_by_slot[slot] = item.id
        after[item.id] = item
    return [ItemEdit(item_id, before.get(item_id), item) for item_id, item in after.items()]


def split_write(write: OutboxWrite) -> list[OutboxWrite]:
    """Split `write` into independent writes, so that one conflict does not block an import."""
    groups = group_overlapping_sets([edit.get_conflict_keys() for edit in write.edits])
    return [
        write.replace(id=generate_id(), edits=tuple(write.edits[index] for index in group))
        for group in groups
    ]


def group_overlapping_sets(key_sets: Sequence[set[str]]) -> list[list[int]]:
    """Group the indexes of the sets that share a key, directly or transitively."""
    parents = list(range(len(key_sets)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_index: dict[str, int] = {}
    for index, keys in enumerate(key_sets):
        for key in keys:
            parents[find_root(index)] = find_root(first_index.setdefault(key, index))
    groups: dict[int, list[int]] = {}
    for index in range(len(key_sets)):
        groups.setdefault(find_root(index), []).append(index)
    return list(groups.values())


def get_slot_key(item: MemoryItem) -> str:
    """Return the slot of `item` as text, or "" for an episodic item, which never conflicts."""
    slot = item.slot
    return "" if item.mtype is EPISODIC else f"{slot.mtype}\n{slot.topic}\n{slot.scope}"


def get_active_slot_key(item: MemoryItem | None) -> str:
    """Return the slot key of `item` if it is active, or else ""."""
    return get_slot_key(item) if item and item.status is ItemStatus.ACTIVE else ""


def _drop_if_personal(item: MemoryItem | None) -> MemoryItem | None:
    return item if item and item.scope_level is not MemoryScope.PERSONAL else None


def _read_outbox_file(path: str) -> tuple[OutboxWrite, ...]:
    file = read_document(OutboxFile, path)
    return file.writes if file else ()

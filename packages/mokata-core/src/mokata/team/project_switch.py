"""Handles a change of a clone's project id, as when it joins another team.

The former project's items and pending writes must not reach the new one, and must not be lost. They
are archived in a file, and restored if the id changes back.
"""

import os
from collections import defaultdict
from collections.abc import Sequence

from mokata.digests import hash_json
from mokata.ledger.chain import LedgerEntry
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.item import MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox, OutboxWrite
from mokata.records import Record
from mokata.storage.documents import read_disposable, read_document
from mokata.storage.files import list_directory
from mokata.team import replica
from mokata.team.database import ItemRows

_ARCHIVE_PREFIX = "aside-"
_SWITCH_ENTRY_KIND = "project_changed"


class ArchivedReplica(Record):
    project: str
    items: tuple[MemoryItem, ...] = ()
    writes: tuple[OutboxWrite, ...] = ()


class _ReplicaOwner(Record):
    """The replica's project. The state file has it too, but is deleted to force a rebuild."""

    project: str


def list_replica_archives(outbox: Outbox) -> list[str]:
    """Return the paths of the archived replicas."""
    names = list_directory(outbox.directory)
    return [
        os.path.join(outbox.directory, name) for name in names if name.startswith(_ARCHIVE_PREFIX)
    ]


def read_archived_replicas(outbox: Outbox) -> list[ArchivedReplica]:
    """Return the archived replicas of the clone's former projects."""
    archives = (read_document(ArchivedReplica, path) for path in list_replica_archives(outbox))
    return [archive for archive in archives if archive]


def count_unsent_writes(outbox: Outbox) -> int:
    """Count the approved writes that only this clone has, for any project."""
    return len(outbox.list_files()) + sum(
        len(archive.writes) for archive in read_archived_replicas(outbox)
    )


def switch_replica_project(memory: LocalMemory, outbox: Outbox, current_id: str) -> list[str]:
    """Archive other projects' data, restore that of `current_id`, and return the archived ids."""
    if not (
        _list_other_projects(outbox, current_id)
        or os.path.exists(_get_archive_path(outbox, current_id))
    ):
        return []
    with Transaction(memory.project) as transaction:
        memory.apply_inbox()
        others, writes = _list_other_projects(outbox, current_id), outbox.read_writes()
        owners = _map_item_owners(outbox, writes, current_id)
        items = [
            i for i in memory.backend.select(ALL_ITEMS) if i.scope_level is not MemoryScope.PERSONAL
        ]
        for other in others:
            old = _read_archive(outbox, other)
            archived_items = (*old.items, *(item for item in items if owners[item.id] == other))
            unsent = (*old.writes, *(write for write in writes if write.project == other))
            transaction.save(
                _get_archive_path(outbox, other), ArchivedReplica(other, archived_items, unsent)
            )
        restored = _read_archive(outbox, current_id)
        rows: ItemRows = {item.id: None for item in items if owners[item.id] != current_id}
        replica.apply_remote_rows(
            transaction, memory, rows | {item.id: item for item in restored.items}
        )
        # The restored writes were approved first, so the journal is rewritten.
        outbox.update_writes(transaction, {write.id for write in writes})
        if pending := [
            *restored.writes,
            *(write for write in writes if write.project not in others),
        ]:
            outbox.add_writes(transaction, pending)
        transaction.delete(_get_archive_path(outbox, current_id))
        transaction.delete(outbox.state_path)
        record_replica_owner(transaction, outbox, current_id)
        if others:
            transaction.log(_SWITCH_ENTRY_KIND, target=current_id, former=others[0])
    return others


def get_replica_owner(outbox: Outbox) -> str:
    """Return the id of the replica's project, or "" until the clone has synced."""
    return replica.get_replica_state(outbox).project or _read_recorded_owner(outbox)


def record_replica_owner(transaction: Transaction, outbox: Outbox, project: str) -> None:
    """Record that the replica belongs to `project`."""
    if _read_recorded_owner(outbox) != project:
        transaction.save(_get_owner_path(outbox), _ReplicaOwner(project))


def filter_project_entries(entries: Sequence[LedgerEntry], current_id: str) -> list[LedgerEntry]:
    """Return those of the latest `entries` that were logged while the id was `current_id`."""
    owner, selected = current_id, []
    for entry in reversed(entries):
        if owner == current_id:
            selected.append(entry)
        if entry.kind == _SWITCH_ENTRY_KIND:
            owner = entry.get_text("former")
    return selected[::-1]


def _list_other_projects(outbox: Outbox, current_id: str) -> list[str]:
    projects = {get_replica_owner(outbox), *(write.project for write in outbox.read_writes())}
    return sorted(projects - {current_id, ""})


def _map_item_owners(outbox: Outbox, writes: list[OutboxWrite], current_id: str) -> dict[str, str]:
    """Map each item id to the project that last wrote it, or else to the replica's."""
    default_owner = get_replica_owner(outbox) or current_id
    written = {edit.id: write.project or current_id for write in writes for edit in write.edits}
    return defaultdict(lambda: default_owner, written)


def _read_recorded_owner(outbox: Outbox) -> str:
    record = read_disposable(_ReplicaOwner, _get_owner_path(outbox))
    return record.project if record else ""


def _get_owner_path(outbox: Outbox) -> str:
    return os.path.join(outbox.directory, "owner.json")


def _read_archive(outbox: Outbox, project: str) -> ArchivedReplica:
    archive = read_document(ArchivedReplica, _get_archive_path(outbox, project))
    return archive or ArchivedReplica(project)


def _get_archive_path(outbox: Outbox, project: str) -> str:
    return os.path.join(outbox.directory, f"{_ARCHIVE_PREFIX}{hash_json(project)[:16]}.json")

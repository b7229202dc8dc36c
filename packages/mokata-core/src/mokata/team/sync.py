"""`mokata sync`: flush the journal, and then refresh the local replica.

No project lock is held during network I/O, so that no hook waits for it. The results are then
recorded in one transaction. If that never commits, the next sync finds the receipts of the writes
that arrived, and does not send them again.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mokata import __version__
from mokata.config.manifest import Manifest
from mokata.digests import hash_json
from mokata.ledger.transaction import Transaction
from mokata.memory import access
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox, OutboxWrite
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.storage import lock
from mokata.team import egress, grants, project_switch, replica
from mokata.team.connection import connect_team_database
from mokata.team.database import ItemRows, RemoteChanges, SyncCursor, TeamDatabase, TeamMemory
from mokata.team.errors import DatabaseUnavailableError
from mokata.team.health import record_sync_health
from mokata.team.identity import get_project_id
from mokata.team.reconcile import group_write_chains, select_applicable_writes
from mokata.team.replica import ReplicaState

_WRITE_BATCH_SIZE = 500
_MAX_LOGGED_APPROVAL_COUNT = 20


class SyncResult(Record):
    sent: int = 0
    received: int = 0
    undecided: int = 0
    unreadable: int = 0
    archived_projects: tuple[str, ...] = ()
    """The former projects whose replica this sync archived."""
    denied_subjects: tuple[str, ...] = ()
    """The subjects of the writes that wait because of the grants in the database."""
    grants_warning: str = ""


class _SyncResponse(Record):
    project: str
    sent: tuple[OutboxWrite, ...]
    blocked_ids: tuple[str, ...]
    conflicting_rows: ItemRows
    """The team's rows that made a write's compare-and-set fail."""
    changes: RemoteChanges
    is_restored: bool
    """The database no longer has the history that this clone knew."""
    view_digest: str
    denied: tuple[OutboxWrite, ...]


def sync_team_memory(
    project: Project, caller: Caller, *, timeout_seconds: float = 30
) -> SyncResult:
    """Send approved writes and fetch the team's. A sync needs no approval of its own.

    `timeout_seconds` is how long to wait for another sync of the same store.
    """
    with LocalMemory(project) as memory:
        memory.manifest.require_writable("sync", caller.interface)
        outbox = Outbox(project, memory.manifest)
        with _lock_sync(project, outbox, timeout_seconds), record_connection_errors(outbox):
            owner = get_project_id(project)
            former = project_switch.switch_replica_project(memory, outbox, owner)
            state, attempted = replica.read_replica_state(outbox), set(outbox.list_files())
            with connect_team_database(project) as database:
                base_state = (state or ReplicaState()).replace(project=owner)
                warning = grants.sync_grants(project, memory.manifest, database, owner)
                response = _send_and_fetch(memory, database, outbox, base_state, caller)
            with Transaction(project) as transaction:
                result = _apply_response(transaction, memory, outbox, state, response, caller)
            unsent_files = tuple(
                os.path.basename(path) for path in outbox.list_files() if path in attempted
            )
            now, undecided = time.time(), result.undecided
            record_sync_health(
                outbox,
                synced_at=now,
                undecided_count=undecided,
                unsent_files=unsent_files,
                is_behind=False,
            )
            denied = tuple(chain.get_subject() for chain in group_write_chains(response.denied, {}))
            return result.replace(
                archived_projects=tuple(former), denied_subjects=denied, grants_warning=warning
            )


def flush_writes(
    shared: TeamMemory, writes: Sequence[OutboxWrite], withheld: set[str]
) -> tuple[list[OutboxWrite], ItemRows]:
    """Send `writes` in order. Return the stored ones, and the rows that conflict with the rest."""
    sent: list[OutboxWrite] = []
    refused: list[OutboxWrite] = []
    conflicting_rows: ItemRows = {}
    for start in range(0, len(writes), _WRITE_BATCH_SIZE):
        batch = writes[start : start + _WRITE_BATCH_SIZE]
        with shared.lock_writes():
            stored_ids = shared.find_received_writes([write.id for write in batch])
            unsent = [write for write in batch if write.id not in stored_ids]
            rows = shared.fetch_rows({key for write in unsent for key in write.get_conflict_keys()})
            applicable = select_applicable_writes(
                [*refused, *unsent], rows, withheld | {w.id for w in refused}
            )
            shared.store_writes(applicable)
        stored_ids |= {write.id for write in applicable}
        rejected = [write for write in batch if write.id not in stored_ids]
        sent += (write for write in batch if write.id in stored_ids)
        refused += rejected
        for chain in group_write_chains(rejected, rows):
            conflicting_rows |= chain.rows
    return sent, conflicting_rows


@contextmanager
def record_connection_errors(outbox: Outbox) -> Iterator[None]:
    """Record the kind of a database error in the cached health, and re-raise it."""
    try:
        yield
    except DatabaseUnavailableError as error:
        record_sync_health(outbox, error.kind)
        raise


def _send_and_fetch(
    memory: LocalMemory, database: TeamDatabase, outbox: Outbox, state: ReplicaState, caller: Caller
) -> _SyncResponse:
    shared = database.open_memory(state.project)
    is_restored = not shared.has_cursor(state.cursor)
    writes = [write for write in outbox.read_writes() if write.project in ("", state.project)]
    blocked = {write.id for write, _ in egress.find_writes_with_secrets(memory.project, writes)}
    denied = grants.find_denied_writes(memory.manifest, database, state.project, writes)
    unshared = {write.id for write in writes if not write.for_team}
    sent, conflicting_rows = flush_writes(shared, writes, blocked | denied | unshared)
    ranks = database.access.get_ranks(state.project) if database.access else {}
    view = _compute_view_digest(memory.manifest, caller, ranks)
    is_same_store = not state.batch_id or memory.backend.has_batch(state.batch_id)
    is_incremental = is_same_store and not is_restored and state.view_digest == view
    changes = shared.fetch_changes(state.cursor if is_incremental else SyncCursor())
    withheld = tuple(sorted(blocked))
    denied -= {write.id for write in sent}
    unsent = tuple(write for write in writes if write.id in denied)
    return _SyncResponse(
        state.project, tuple(sent), withheld, conflicting_rows, changes, is_restored, view, unsent
    )


def _apply_response(
    transaction: Transaction,
    memory: LocalMemory,
    outbox: Outbox,
    old_state: ReplicaState | None,
    response: _SyncResponse,
    caller: Caller,
) -> SyncResult:
    memory.apply_inbox()
    sent, changes = {write.id for write in response.sent}, response.changes
    pending = [write for write in outbox.read_writes() if write.id not in sent]
    if old_state and not response.is_restored:
        recovery_writes, deferred = [], dict(old_state.deferred_rows)
    else:  # a history that is new to this clone, and may lack some of its items
        recovery_writes = replica.build_recovery_writes(
            memory, changes.rows, pending, is_restored=response.is_restored
        )
        deferred = {}
    rows = _mask_hidden_rows(
        memory.manifest, caller, deferred | response.conflicting_rows | changes.rows
    )
    applicable, deferred, duplicate_ids = replica.partition_remote_rows(
        pending + recovery_writes, rows
    )
    pending = outbox.update_writes(transaction, sent | duplicate_ids)
    if recovery_writes := [write for write in recovery_writes if write.id not in duplicate_ids]:
        outbox.add_writes(
            transaction, [write.replace(project=response.project) for write in recovery_writes]
        )
    batch = replica.apply_remote_rows(transaction, memory, applicable)
    batch_ids = [
        old_state.batch_id if old_state else "",
        *(write.batch for write in response.sent if write.batch),
    ]
    last_batch = batch.id if batch else batch_ids[-1]
    state = ReplicaState(
        changes.cursor,
        response.view_digest,
        last_batch,
        frozendict(deferred),
        response.blocked_ids,
        response.project,
    )
    if state != old_state:
        transaction.save(outbox.state_path, state)
    project_switch.record_replica_owner(transaction, outbox, response.project)
    received = len(batch.items) + len(batch.erased_ids) if batch else 0
    if sent or received or duplicate_ids:
        approvals = sorted({write.approval for write in response.sent})
        transaction.log(
            "sync",
            actor=caller.actor,
            decision=f"sent {len(sent)}, received {received}",
            approvals=approvals[-_MAX_LOGGED_APPROVAL_COUNT:],
            already_shared=len(duplicate_ids),
        )
    undecided = sum(
        bool(c.get_hold_reason(state.blocked_ids))
        for c in group_write_chains(pending + recovery_writes, deferred)
    )
    return SyncResult(len(sent), received, undecided, changes.unreadable_count)


def _mask_hidden_rows(manifest: Manifest, caller: Caller, rows: ItemRows) -> ItemRows:
    """Treat a row that the actor may not view as erased, so that a withdrawn grant takes effect."""
    allowed = access.find_viewable_ids(manifest, caller.actor, [*filter(None, rows.values())])
    return {item_id: item if item_id in allowed else None for item_id, item in rows.items()}


def _compute_view_digest(manifest: Manifest, caller: Caller, ranks: dict[str, int]) -> str:
    setting = manifest.get_setting("access.grants")
    return hash_json([__version__, setting, caller.actor if setting else "", ranks])[:16]


def _lock_sync(project: Project, outbox: Outbox, timeout_seconds: float) -> lock.FileLock:
    project.get_main_project().create_local_directory()
    os.makedirs(outbox.directory, exist_ok=True)
    return lock.FileLock(os.path.join(outbox.directory, "lock"), timeout_seconds)

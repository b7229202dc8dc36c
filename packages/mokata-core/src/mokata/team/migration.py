"""`mokata memory migrate`: copying a project's memory between the local store and Postgres."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum

from mokata.clock import get_timestamp
from mokata.codec import dump
from mokata.config.manifest import Manifest
from mokata.digests import hash_json
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.govern.authorization import Authorization
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.memory import access, commit
from mokata.memory.backend import ALL_ITEMS, MemoryBatch
from mokata.memory.item import ItemStatus, MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import ItemEdit, Outbox, OutboxWrite, get_active_slot_key
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.team import connection, egress, grants
from mokata.team.database import TeamDatabase
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
from mokata.team.health import mark_sync_needed
from mokata.team.identity import get_project_id
from mokata.team.reconcile import get_item_change_time
from mokata.team.sync import flush_writes
from mokata.team.uploads import Upload, begin_upload
from mokata.team.vectors import load_team_embedder
from mokata.text import collapse_whitespace, format_count, format_list, join_lines


class MigrationBackend(StrEnum):
    SQLITE = "sqlite"
    POSTGRES = "postgres"
    PGVECTOR = "pgvector"
    """The same rows as `postgres`, and a vector for each."""


class _StoreSnapshot(Record):
    """The source or the destination of a migration."""

    name: str
    rows: tuple[MemoryItem, ...] | None = None
    """A database's items, read before the lock is taken. None stands for the local store."""
    fingerprint: str = ""

    @classmethod
    def read_backend(cls, project: Project, tool: MigrationBackend) -> _StoreSnapshot:
        if tool is MigrationBackend.SQLITE:
            return cls(str(tool))
        with _connect_backend(project, tool) as database:
            rows = database.open_memory(get_project_id(project)).select(ALL_ITEMS)
            return cls(f"{tool} ({database.name})", tuple(rows), database.get_fingerprint())

    def list_items(self, project: Project) -> list[MemoryItem]:
        if self.rows is not None:
            return list(self.rows)
        with LocalMemory(project) as memory:
            return memory.backend.select(ALL_ITEMS)


class MigrateMemory(Request):
    tool = "memory_migrate"
    source: MigrationBackend
    to: MigrationBackend

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        stores = _read_stores(project, self.source, self.to)
        needs_vectors = self.to is MigrationBackend.PGVECTOR and _has_missing_vectors(project)
        return lambda: self._build_change(project, caller, *stores, needs_vectors=needs_vectors)

    def _build_change(
        self,
        project: Project,
        caller: Caller,
        source: _StoreSnapshot,
        target: _StoreSnapshot,
        *,
        needs_vectors: bool,
    ) -> Change:
        manifest, items = Manifest.read(project), source.list_items(project)
        if self.source is not MigrationBackend.SQLITE:
            visible = access.find_viewable_ids(manifest, caller.actor, items)
            items = [item for item in items if item.id in visible]
        is_upload = self.to is not MigrationBackend.SQLITE
        edits = compute_merge_edits(
            [*map(_widen_personal_scope, items)] if is_upload else items, target.list_items(project)
        )
        if not (edits or needs_vectors):
            return Change("memory", f"{target.name} has all {len(items)} items", "", apply=None)
        write = OutboxWrite(generate_id(), get_timestamp(), caller.actor, tuple(edits))
        if is_upload:
            access.require_editor(manifest, caller.actor, _list_resulting_items(edits))
        egress.require_secret_free_writes(project, [write])
        count = format_count(len(items), "item")
        lines = [f"Copy {len(edits)} of {count} from {source.name} to {target.name}."]
        lines += _iter_preview_notes(edits, {item.id: item for item in items})
        if self.to is MigrationBackend.PGVECTOR:
            lines.append("Each active item gets a vector.")
        suggests_team_mode = is_upload and not connection.is_team_mode(project)
        summary = f"copy {format_count(len(edits), 'item')} to {self.to}"
        change = Change(
            target="memory",
            summary=summary if edits else "give each active item a vector",
            preview=join_lines(lines),
            apply=lambda _: None,
            hashed_state=hash_json(dump(edits, defaults=False)),
            next_step="`mokata mode set team` keeps the two in step." if suggests_team_mode else "",
        )
        if not is_upload:
            return change.replace(
                apply=lambda transaction: self._download_memory(transaction, write)
            )
        if not edits:
            return change.replace(send=lambda: self._embed_items(project))
        return change.replace(
            upload=lambda authorization: self._upload_memory(project, authorization, write)
        )

    def _download_memory(self, transaction: Transaction, write: OutboxWrite) -> None:
        fields = {"target": str(self.to), "actor": write.actor, "count": len(write.edits)}
        transaction.log("memory", action="migrate", **fields)
        commit.commit_batch(
            transaction, MemoryBatch(write.id, write.at, tuple(_list_resulting_items(write.edits)))
        )

    def _upload_memory(
        self, project: Project, authorization: Authorization, write: OutboxWrite
    ) -> None:
        with (
            _connect_backend(project, self.to) as database,
            begin_upload(project, database, authorization, Upload()) as ledger_seq,
        ):
            manifest, team_project_id = Manifest.read(project), get_project_id(project)
            warning = grants.sync_grants(project, manifest, database, team_project_id)
            if grants.find_denied_writes(manifest, database, team_project_id, [write]):
                raise RefusedError(
                    "access", f"The grants in {database.name} deny this write.", warning
                )
            shared = database.open_memory(team_project_id)
            sent, _ = flush_writes(shared, [write.replace(approval=ledger_seq)], set())
            if not sent:
                raise MokataError("A teammate has just changed the same items.", "Run it again.")
        if connection.is_team_mode(project):
            mark_sync_needed(Outbox(project, Manifest.read(project)))
        if self.to is MigrationBackend.PGVECTOR:
            self._embed_items(project)

    def _embed_items(self, project: Project) -> None:
        """Separate from the upload: it is slow, and running it again resumes it."""
        with _connect_backend(project, self.to) as database:
            database.open_memory(get_project_id(project)).embed(load_team_embedder(project))


class DropMigrationSource(Request):
    """Empty the source, once the destination has been read back and has every item."""

    tool = "memory_migrate"
    source: MigrationBackend
    to: MigrationBackend

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        stores = _read_stores(project, self.source, self.to)
        return lambda: self._build_change(project, caller, *stores)

    def _build_change(
        self, project: Project, caller: Caller, source: _StoreSnapshot, target: _StoreSnapshot
    ) -> Change:
        if source.fingerprint == target.fingerprint:
            summary = f"{self.source} and {self.to} are the same rows, so none is dropped"
            return Change("memory", summary, "", apply=None)
        items = source.list_items(project)
        target_items = {item.id: item for item in target.list_items(project)}
        if not items:
            return Change("memory", f"{source.name} is empty", "", apply=None)
        is_shared = self.source is not MigrationBackend.SQLITE
        if is_shared:
            access.require_editor(Manifest.read(project), caller.actor, items)
        if missing := [
            item.subject
            for item in items
            if _get_content(item) != _get_content(target_items.get(item.id))
        ]:
            cause = f"{target.name} lacks, or has other text for: {format_list(missing)}."
            raise MokataError(cause, "Nothing is dropped. Run the migration again.")
        count = format_count(len(items), "item")
        audience = "the whole team" if is_shared else "this clone"
        still_shared = "New writes still go there, until `mokata team disconnect`."
        is_leaving_team = self.to is MigrationBackend.SQLITE and connection.is_team_mode(project)
        change = Change(
            target="memory",
            summary=f"drop {count} from {self.source}",
            preview=f"Verified: {target.name} has all {count}.\nDELETE them from {source.name}, "
            f"for {audience}.",
            apply=lambda transaction: None if is_shared else self._drop_local(transaction, items),
            hashed_state=hash_json(dump(items, defaults=False)),
            next_step=still_shared if is_leaving_team else "",
        )
        if is_shared:
            return change.replace(
                upload=lambda authorization: self._drop_shared(project, authorization, items)
            )
        return change

    def _drop_local(self, transaction: Transaction, items: list[MemoryItem]) -> None:
        project, erased = transaction.project, tuple(item.id for item in items)
        commit.commit_batch(
            transaction, MemoryBatch(generate_id(), get_timestamp(), erased_ids=erased)
        )
        # So that the next sync rebuilds the replica.
        transaction.delete(Outbox(project, Manifest.read(project)).state_path)

    def _drop_shared(
        self, project: Project, authorization: Authorization, items: list[MemoryItem]
    ) -> None:
        with _connect_backend(project, self.source) as database:
            shared = database.open_memory(get_project_id(project))
            with begin_upload(project, database, authorization, Upload()), shared.lock_writes():
                if shared.count(ALL_ITEMS) != len(items) or shared.select(ALL_ITEMS) != items:
                    cause = "The database has items that were not copied, so nothing is dropped."
                    raise MokataError(cause, "Run the migration again.")
                shared.delete_items()


def get_default_migration_source(project: Project, to: MigrationBackend) -> MigrationBackend:
    """Return the backend to migrate from when only the destination `to` is specified."""
    if to is not MigrationBackend.SQLITE:
        return MigrationBackend.SQLITE
    return (
        MigrationBackend.PGVECTOR
        if connection.is_pgvector_enabled(project)
        else MigrationBackend.POSTGRES
    )


def compute_merge_edits(
    items: Sequence[MemoryItem], existing: Sequence[MemoryItem]
) -> list[ItemEdit]:
    """Return the edits that add `items` to `existing`, replacing only older versions.

    An item whose slot has another value becomes a proposal, for a person to decide.
    """
    existing_by_id = {item.id: item for item in existing}
    newer = [
        i
        for i in items
        if i.id not in existing_by_id
        or get_item_change_time(i) > get_item_change_time(existing_by_id[i.id])
    ]
    replaced = {item.id for item in newer}
    slot_items = {get_active_slot_key(item): item for item in existing if item.id not in replaced}
    edits = []
    for item in newer:
        slot, merged = get_active_slot_key(item), item
        if slot and (slot_item := slot_items.setdefault(slot, item)) is not item:
            is_duplicate = slot_item.value == item.value
            merged = item.replace(
                status=ItemStatus.SUPERSEDED if is_duplicate else ItemStatus.PROPOSED
            )
        edits.append(ItemEdit(item.id, existing_by_id.get(item.id), merged))
    return edits


def _iter_preview_notes(edits: Sequence[ItemEdit], items: dict[str, MemoryItem]) -> Iterator[str]:
    if widened := [
        i for i in _list_resulting_items(edits) if i.scope_level is not items[i.id].scope_level
    ]:
        count = format_count(len(widened), "personal item")
        subjects = format_list(
            dict.fromkeys(collapse_whitespace(item.subject) for item in widened), 20
        )
        yield f"{count} will have project scope there, for the whole team to read: {subjects}."
    if replaced := [collapse_whitespace(edit.before.subject) for edit in edits if edit.before]:
        yield f"REPLACES older forms of: {format_list(replaced)}."
    proposed = (item for item in _list_resulting_items(edits) if item.status is ItemStatus.PROPOSED)
    if conflicts := [
        collapse_whitespace(i.subject) for i in proposed if items[i.id].status is ItemStatus.ACTIVE
    ]:
        yield f"These have another value there, and arrive as proposals: {format_list(conflicts)}."
    yield "The source stays as it is."


def _has_missing_vectors(project: Project) -> bool:
    embedder = load_team_embedder(project)
    with _connect_backend(project, MigrationBackend.PGVECTOR) as database:
        if not database.get_vector_support().indexed_dimensions:
            fix = "Run `mokata team init --pgvector`."
            raise DatabaseUnavailableError(
                ConnectionErrorKind.SCHEMA, "The database has no table for vectors.", fix
            )
        return database.open_memory(get_project_id(project)).has_missing_vectors(embedder)


def _list_resulting_items(edits: Sequence[ItemEdit]) -> list[MemoryItem]:
    return [edit.after for edit in edits if edit.after]


def _widen_personal_scope(item: MemoryItem) -> MemoryItem:
    """The team's database holds no personal scope."""
    is_personal = item.scope_level is MemoryScope.PERSONAL
    return item.replace(scope_level=MemoryScope.PROJECT, scope_id="") if is_personal else item


def _get_content(item: MemoryItem | None) -> tuple[object, ...] | None:
    return (item.subject, item.value, item.provenance) if item else None


def _read_stores(
    project: Project, source: MigrationBackend, to: MigrationBackend
) -> tuple[_StoreSnapshot, _StoreSnapshot]:
    if source is to:
        raise InvalidInputError(
            f"`--from` and `--to` are both {to}.", "Name two different backends."
        )
    return _StoreSnapshot.read_backend(project, source), _StoreSnapshot.read_backend(project, to)


def _connect_backend(
    project: Project, tool: MigrationBackend
) -> AbstractContextManager[TeamDatabase]:
    name = Manifest.read(project).get_optional(str, "tools", tool, "config", "dsn_env", default="")
    return connection.connect_team_database(project, name=name)

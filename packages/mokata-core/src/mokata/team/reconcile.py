"""Reconciles this clone's writes with the team's rows. Nothing here does I/O."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from operator import attrgetter

from mokata.memory.item import ItemStatus, MemoryItem
from mokata.memory.outbox import (
    ItemEdit,
    OutboxWrite,
    get_active_slot_key,
    get_slot_key,
    group_overlapping_sets,
)
from mokata.records import Record
from mokata.team.database import ItemRows

_get_content_key = attrgetter(
    "slot", "status", "value", "group", "level", "pin", "review_state", "about_code", "cues",
    "expires_at", "due_at",
)  # fmt: skip
"""An item's content, without its author and timestamps."""


class HoldReason(StrEnum):
    """Why writes need a person's decision."""

    SECRET = "secret"
    CONFLICT = "conflict"
    UNSHARED = "unshared"


def select_applicable_writes(
    writes: Iterable[OutboxWrite], rows: ItemRows, withheld: Collection[str] = ()
) -> list[OutboxWrite]:
    """Compare and set: return the writes, in order, whose expected state matches `rows`.

    A write that is refused or withheld also blocks the later ones that depend on it.
    """
    rows = dict(rows)
    slot_owners = {get_active_slot_key(item): item_id for item_id, item in rows.items()}
    blocked_keys: set[str] = set()
    applicable = []
    for write in writes:
        keys = write.get_conflict_keys()
        if (
            write.id in withheld
            or keys & blocked_keys
            or not _is_applicable(write, rows, slot_owners)
        ):
            blocked_keys |= keys
            continue
        rows |= {edit.id: edit.after for edit in write.edits}
        slot_owners |= {get_active_slot_key(edit.after): edit.id for edit in write.edits}
        applicable.append(write)
    return applicable


def _is_applicable(write: OutboxWrite, rows: ItemRows, slot_owners: dict[str, str]) -> bool:
    edited = {edit.id for edit in write.edits}
    for edit in write.edits:
        if rows.get(edit.id, edit.before) not in (edit.before, edit.after):
            return False
        slot = get_active_slot_key(edit.after)
        slot_owner = slot_owners.get(slot, edit.id)
        if slot and slot_owner not in edited and get_active_slot_key(rows[slot_owner]) == slot:
            return False
    return True


def matches_item_keys(keys: Collection[str], item_id: str, item: MemoryItem | None) -> bool:
    """Whether `keys` contains the item's id or its slot."""
    return item_id in keys or (item is not None and get_slot_key(item) in keys)


class WriteChain(Record):
    """Pending writes that depend on each other, and the team's rows for the same subjects."""

    writes: tuple[OutboxWrite, ...]
    rows: ItemRows

    @property
    def label(self) -> str:
        return self.writes[0].id[:8]

    @property
    def is_conflict(self) -> bool:
        return len(select_applicable_writes(self.writes, self.rows)) < len(self.writes)

    @property
    def is_duplicate(self) -> bool:
        """Whether the team already has the same change, so that there is nothing to decide."""
        local, remote = (
            set(map(_get_content_key, side))
            for side in (self.list_local_items(), self.list_remote_items())
        )
        return local == remote and self.is_conflict

    def get_hold_reason(self, secret_write_ids: Collection[str]) -> HoldReason | None:
        """Return why the writes need a decision, or None if they can be sent."""
        if any(write.id in secret_write_ids for write in self.writes):
            return HoldReason.SECRET
        if self.is_conflict:
            return HoldReason.CONFLICT
        return None if all(write.for_team for write in self.writes) else HoldReason.UNSHARED

    def compute_net_edits(self) -> list[ItemEdit]:
        """Return one edit per item, from before the first write to after the last."""
        edits: dict[str, ItemEdit] = {}
        for edit in (edit for write in self.writes for edit in write.edits):
            edits[edit.id] = edits.get(edit.id, edit).replace(after=edit.after)
        return list(edits.values())

    def get_subject(self) -> str:
        """Return the subject of the last edited item."""
        return next(
            item.subject for e in self.compute_net_edits()[::-1] if (item := e.after or e.before)
        )

    def list_local_items(self) -> list[MemoryItem]:
        """Return the live items that the writes produce."""
        return [
            edit.after for edit in self.compute_net_edits() if edit.after and edit.after.is_live
        ]

    def list_remote_items(self) -> list[MemoryItem]:
        """Return the team's current items for the same ids and slots."""
        edited = {edit.id for edit in self.compute_net_edits()}
        return [
            item
            for item in self._get_team_rows().values()
            if item and (item.is_live if item.id in edited else item.status is ItemStatus.ACTIVE)
        ]

    def resolve_as_local(self, now: str) -> list[ItemEdit]:
        """Return the edits that apply the local values and supersede the team's."""
        team = self._get_team_rows()
        local = {edit.id: edit.after for edit in self.compute_net_edits()}
        slots = {
            get_slot_key(item)
            for e in self.compute_net_edits()
            for item in (e.before, e.after)
            if item
        }
        superseded = {
            item.id: item.retired(ItemStatus.SUPERSEDED, now)
            for item in team.values()
            if item and get_active_slot_key(item) in slots - {""}
        }
        return [ItemEdit(i, team.get(i), after) for i, after in (superseded | local).items()]

    def resolve_as_remote(self, now: str) -> ItemRows:
        """Return the rows that apply the team's values and retire the local ones to history."""
        status = ItemStatus.SUPERSEDED if self.is_duplicate else ItemStatus.REJECTED
        dropped: ItemRows = {item.id: item.retired(status, now) for item in self.list_local_items()}
        return dropped | self._get_team_rows()

    def _get_team_rows(self) -> ItemRows:
        """An item with no newer row has the state that the first write expected."""
        return {
            edit.id: edit.before for edit in self.compute_net_edits() if edit.before
        } | self.rows


def group_write_chains(writes: Sequence[OutboxWrite], rows: ItemRows) -> list[WriteChain]:
    """Group `writes` that share ids or slots, each group with its matching `rows`."""
    key_sets = [write.get_conflict_keys() for write in writes]
    groups = group_overlapping_sets(key_sets)
    group_by_key = {
        key: n for n, indexes in enumerate(groups) for index in indexes for key in key_sets[index]
    }
    remote: list[ItemRows] = [{} for _ in groups]
    for item_id, item in rows.items():
        for key in {item_id, get_slot_key(item) if item else ""} & group_by_key.keys():
            remote[group_by_key[key]][item_id] = item
    return [
        WriteChain(tuple(writes[index] for index in indexes), chain_rows)
        for indexes, chain_rows in zip(groups, remote, strict=True)
    ]


def get_item_change_time(item: MemoryItem) -> str:
    """Return the latest of the item's approval, retirement and creation timestamps."""
    return max(item.approved_at, item.valid_to, item.provenance.get("created_at", ""))

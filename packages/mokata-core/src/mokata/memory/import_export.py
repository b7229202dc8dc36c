"""Requests that export memory to a file, and merge such a file into memory."""

import os
from collections import Counter

from mokata.clock import get_timestamp
from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.digests import hash_json, hash_text
from mokata.errors import InvalidInputError
from mokata.gates.secret_guard import find_secret
from mokata.govern.change import Change, Request
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.change_plan import MemoryEdit, MemoryRequest, attach_anchors, render_item
from mokata.memory.export_format import (
    EXPORT_KIND,
    MAX_IMPORT_BYTES,
    read_import_items,
    render_export,
)
from mokata.memory.item import (
    EPISODIC,
    FACT_TYPES,
    Anchor,
    ItemSlot,
    ItemStatus,
    MemoryItem,
    MemoryScope,
)
from mokata.memory.local import LocalMemory
from mokata.memory.validation import build_item_content
from mokata.project import STATE_DIRECTORY, Project
from mokata.sessions.caller import Caller
from mokata.storage.files import read_small_file
from mokata.text import format_count, format_list, join_lines

_MAX_PREVIEW_ITEM_COUNT = 200


def build_export_path(project: Project) -> str:
    """Return the default, timestamped path of an export."""
    suffix = get_timestamp().partition("+")[0].replace("-", "").replace(":", "").replace(".", "_")
    name = f"backups/memory-{suffix}Z.json"
    if Manifest.read(project).get_setting("mode") is MemoryMode.TEAM:
        # Ignored by git, so that a commit does not share personal items with the team.
        return project.get_local_path(name)
    return project.get_path(f"{STATE_DIRECTORY}/{name}")


class ExportMemory(Request):
    tool = "memory_export"
    file: str
    """An absolute path."""

    def plan(self, project: Project, caller: Caller) -> Change:
        name = project.get_relative_path(self.file)
        old_text = read_small_file(self.file, MAX_IMPORT_BYTES)
        if (
            os.path.lexists(self.file)
            and EXPORT_KIND not in (old_text or "")[:200]
            and old_text != ""
        ):
            raise InvalidInputError(f"{name} exists, and is not an export.", "Name another file.")
        with LocalMemory(project) as memory:
            items = memory.select(ItemFilter())
        withheld = {item.id: item.subject for item in items if _contains_secret(project, item)}
        text = render_export(item for item in items if item.id not in withheld)
        summary = f"export {format_count(len(items) - len(withheld), 'item')} to {name}"
        notes = (
            old_text and f"REPLACES the export in {name}.",
            withheld and f"Left out, as they hold a secret: {format_list(withheld.values())}.",
        )
        return Change(
            target=name,
            summary=summary,
            preview=join_lines(str(note) for note in notes if note) or f"Will {summary}.",
            apply=None
            if text == old_text
            else lambda transaction: transaction.write(self.file, text),
            hashed_state=hash_text(text),
        )


class ImportMemory(MemoryRequest):
    """Import a file atomically. A value that contradicts an active one becomes a proposal."""

    tool = "memory_import"
    file: str
    """An absolute path."""

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        incoming, name = read_import_items(self.file), os.path.basename(self.file)
        for mtype in {item.mtype for item in incoming}:
            memory.require_type(mtype)
        merger = _ImportMerger(memory, name)
        new = [item for item in map(merger.merge_item, incoming) if item]
        status_counts = Counter(item.status for item in new)
        counts = [f"{count} {status}" for status, count in status_counts.items()]
        if known_count := len(incoming) - len(new):
            counts.append(f"{known_count} already known")
        if not new:
            return MemoryEdit(f"{name} holds nothing new")
        # Rules bind the agent and contradictions need a decision, so they are always previewed.
        important = [
            item for item in new if item.is_rule or item.pin or item.id in merger.conflicts
        ]
        important_ids = {item.id for item in important}
        previewed = important + [
            item for item in new[:_MAX_PREVIEW_ITEM_COUNT] if item.id not in important_ids
        ]
        lines = [*map(merger.render_preview, previewed)]
        if len(new) > len(previewed):
            lines.append(f"... and {len(new) - len(previewed)} more")
        return MemoryEdit(
            f"import {format_count(len(new), 'item')} from {name} ({', '.join(counts)})",
            "\n".join(lines),
            tuple(new),
            "`mokata memory` shows the contradictions to decide." if merger.conflicts else "",
        )


class _ImportMerger:
    def __init__(self, memory: LocalMemory, source: str) -> None:
        existing = memory.select(ALL_ITEMS)
        self._source, self._resolver = source, AnchorResolver(memory.project)
        self._ids = {item.id for item in existing}
        live = [item for item in existing if item.is_live]
        self._stored_counts = Counter(map(_get_content_key, live))
        self._active = {item.slot: item for item in live if item.status is ItemStatus.ACTIVE}
        self._incoming_counts: Counter[tuple[str, ...]] = Counter()
        self.conflicts: dict[str, MemoryItem] = {}

    def merge_item(self, item: MemoryItem) -> MemoryItem | None:
        """Return `item` in the form to store, or None if it is already stored."""
        key = _get_content_key(item)
        if item.status is ItemStatus.ACTIVE:
            # A conversation may say the same thing twice, and then both turns count.
            if item.mtype is EPISODIC or not self._incoming_counts[key]:
                self._incoming_counts[key] += 1
            if self._incoming_counts[key] <= self._stored_counts[key]:
                return None
        item = item.replace(
            id=item.id or hash_json([key, item.status, self._stored_counts[key]])[:32]
        )
        if item.id in self._ids:
            return None
        self._ids.add(item.id)
        provenance = {**item.provenance, "imported_from": self._source}
        item = self._ensure_anchors(item.replace(provenance=provenance))
        if item.status is not ItemStatus.ACTIVE:
            return item
        self._stored_counts[key] += 1
        return item if item.mtype is EPISODIC else self._assign_slot(item)

    def render_preview(self, item: MemoryItem) -> str:
        if conflict := self.conflicts.get(item.id):
            return f"CONTRADICTS {conflict}\n  Proposed: {render_item(item)}"
        return f"+ {render_item(item)}" + (
            "" if item.status is ItemStatus.ACTIVE else f" ({item.status})"
        )

    def _assign_slot(self, item: MemoryItem) -> MemoryItem:
        topic, scopes = item.slot.topic, [f"{level}:{item.scope_id}" for level in MemoryScope]
        slots = (ItemSlot(mtype, topic, scope) for mtype in FACT_TYPES for scope in scopes)
        if conflict := next(filter(None, map(self._active.get, slots)), None):
            self.conflicts[item.id] = conflict
            return item.replace(status=ItemStatus.PROPOSED, scope_level=conflict.scope_level)
        self._active[item.slot] = item
        return item

    def _ensure_anchors(self, item: MemoryItem) -> MemoryItem:
        """Anchor an item that has no anchors to the current code."""
        if item.anchors or not (item.about_code or item.pattern):
            return item
        item = attach_anchors(self._resolver, item)
        references = (name.partition("::") for name in item.about_code if "::" in name)
        missing = tuple(
            Anchor(path, symbol, fingerprint="unknown") for path, _, symbol in references
        )
        return item if item.anchors else item.replace(anchors=missing)


def _get_content_key(item: MemoryItem) -> tuple[str, ...]:
    return ("turn" if item.mtype is EPISODIC else "fact", item.slot.topic, item.value)


def _contains_secret(project: Project, item: MemoryItem) -> bool:
    content = build_item_content(item)
    return find_secret(project, content.path, "", content.after, thorough=True) is not None

"""Recall results for the command line and the MCP server."""

from collections.abc import Iterable

from mokata.codec import dump
from mokata.memory.backend import ItemFilter
from mokata.memory.item import EPISODIC, MemoryType
from mokata.memory.local import LocalMemory
from mokata.memory.recall import (
    RecallHit,
    load_configured_embedder,
    mark_stale_hits,
    recall_items,
    recall_subject,
)
from mokata.records import Record


class HitRow(Record, keys={"match_reason": "why"}):
    id: str
    memory_type: MemoryType
    kind: str
    subject: str
    value: str
    match_reason: str = ""
    """Empty for a fact that was listed or looked up, and not searched for."""
    stale: str = ""

    @classmethod
    def from_hit(cls, hit: RecallHit) -> HitRow:
        """Convert `hit` to its output row."""
        item = hit.item
        reason = hit.why if hit.words or hit.cosine or item.mtype is EPISODIC else ""
        return cls(item.label, item.mtype, item.group, item.subject, item.value, reason, hit.stale)


def dump_hits(hits: Iterable[RecallHit]) -> list[object]:
    """Convert `hits` to JSON values, without the keys that have their default."""
    return [dump(HitRow.from_hit(hit), defaults=False) for hit in hits]


def find_hits(
    memory: LocalMemory, subject: str, query: str, mtype: MemoryType | None, limit: int
) -> list[RecallHit]:
    """Look up `subject` and search `query`. An unknown subject is used as the query."""
    exact_hits = recall_subject(memory, subject, mtype) if subject else []
    if exact_hits and not query:
        return exact_hits
    item_filter, exact_ids = ItemFilter.from_type(mtype), {hit.item.id for hit in exact_hits}
    hits = recall_items(
        memory, query or subject, limit, item_filter, load_configured_embedder(memory)
    )
    return exact_hits + [hit for hit in hits if hit.item.id not in exact_ids]


def list_latest_hits(memory: LocalMemory, item_filter: ItemFilter, limit: int) -> list[RecallHit]:
    """Return the newest matching items first, without recording a recall."""
    latest = memory.select(item_filter, newest=limit)
    return mark_stale_hits(memory, [RecallHit(item, 1.0) for item in reversed(latest)])

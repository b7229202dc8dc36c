"""Memory items as rows of `mokata_memory`, and selections as conditions on them."""

import json

from mokata.codec import dump, get_key_types, load
from mokata.digests import hash_text
from mokata.errors import InvalidInputError
from mokata.memory import (
    EPISODIC,
    ItemFilter,
    ItemStatus,
    MemoryItem,
    get_slot_key,
    normalize_subject,
    tokenize_text,
)

ERASED_STATUS = "erased"
_MAX_INDEXED_LENGTH = 100_000
"""In characters. A tsvector is limited to one megabyte."""

# A project's own lexeme lets the one GIN index narrow by project as well, with no extension.
UPSERT_SQL = """
INSERT INTO mokata_memory
    (project_id, id, revision, status, mtype, kind, topic, slot, expires_at, standing, doc, words)
SELECT project_id, id, revision, status, mtype, kind, topic, slot, expires_at, standing, doc,
    setweight(to_tsvector('english', title), 'A') || setweight(to_tsvector('english', body), 'B')
        || ('#' || md5(project_id))::tsvector
FROM unnest(
    %b::text[], %b::text[], %b::bigint[], %b::text[], %b::text[], %b::text[], %b::text[],
    %b::text[], %b::text[], %b::boolean[], %b::text[], %b::text[], %b::text[]
) AS incoming (
    project_id, id, revision, status, mtype, kind, topic, slot, expires_at, standing, doc,
    title, body
)
ON CONFLICT (project_id, id) DO UPDATE SET
    (revision, status, mtype, kind, topic, slot, expires_at, standing, doc, words, updated_at) = (
        excluded.revision, excluded.status, excluded.mtype, excluded.kind, excluded.topic,
        excluded.slot, excluded.expires_at, excluded.standing, excluded.doc, excluded.words, now()
    )
"""


def build_item_columns(item: MemoryItem | None) -> tuple[object, ...]:
    """Return the values for `UPSERT_SQL` after the revision. None gives a tombstone row."""
    if item is None:
        return (ERASED_STATUS, *[None] * 9)
    fields = dump(item, defaults=False)
    doc = json.dumps({**fields.pop("extra", {}), **fields})
    title = "" if item.mtype is EPISODIC else " ".join((item.subject, *item.about_code, *item.cues))
    texts = (title, item.value) if item.status is ItemStatus.ACTIVE else (None, None)
    return (
        str(item.status),
        str(item.mtype),
        str(item.group),
        hash_index_key(normalize_subject(item.subject)),
        hash_index_key(slot) if (slot := get_slot_key(item)) else None,
        item.expires_at,
        item.is_standing,
        doc,
        *(
            text and " ".join(tokenize_text(text[:_MAX_INDEXED_LENGTH]))[:_MAX_INDEXED_LENGTH]
            for text in texts
        ),
    )


def parse_item_document(doc: str) -> MemoryItem | None:
    """Parse `doc`, or return None if it is invalid. Keys from a newer mokata are preserved."""
    try:
        fields = json.loads(doc)
        known_keys = get_key_types(MemoryItem)
        extra = {key: fields.pop(key) for key in list(fields) if key not in known_keys}
        return load(MemoryItem, {"extra": extra, **fields})
    except ValueError, TypeError, InvalidInputError:
        return None


def hash_index_key(key: str) -> str:
    """Hash `key`, because a subject may exceed the size limit of an index entry."""
    return hash_text(key)[:32]


def build_selection_condition(project: str, selection: ItemFilter) -> tuple[str, dict[str, object]]:
    """Return a SQL condition on the alias `item`, and its parameters."""
    choices = {
        "status": selection.statuses or tuple(ItemStatus),
        "mtype": selection.mtypes,
        "kind": selection.kinds,
        "id": selection.ids,
        "topic": ()
        if selection.subject is None
        else (hash_index_key(normalize_subject(selection.subject)),),
    }
    values: dict[str, object] = {name: list(map(str, c)) for name, c in choices.items() if c}
    clauses = ["item.project_id = %(project)s", *(f"item.{n} = ANY(%({n})s)" for n in values)]
    if selection.id_prefix:
        clauses.append("starts_with(item.id, %(prefix)s)")
    if selection.live_at:
        clauses.append("(item.expires_at IS NULL OR item.expires_at > %(now)s)")
    if selection.briefing_only:
        clauses.append("item.standing")
    values |= {"project": project, "prefix": selection.id_prefix, "now": selection.live_at}
    return " AND ".join(clauses), values

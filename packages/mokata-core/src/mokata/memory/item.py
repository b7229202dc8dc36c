"""A memory item, its provenance and its enumerations."""

import os
from collections.abc import Mapping
from enum import StrEnum
lazy from typing import Any

from mokata.clock import get_timestamp
from mokata.codec import load_value
from mokata.gates.rule_model import Enforcement
from mokata.memory.tokenizer import tokenize_text
from mokata.naming import generate_id
from mokata.records import Record
from mokata.text import collapse_whitespace, normalize_unicode
lazy from mokata.codec import dump, load


class MemoryType(StrEnum):
    PERSISTENT = "persistent"
    DECISION = "decision"
    EPISODIC = "episodic"
    """A turn of a conversation. Its subject is the session, which has any number of them."""


class MemoryKind(StrEnum):
    RULE = "rule"
    GUARDRAIL = "guardrail"
    BEST_PRACTICE = "best-practice"
    CONTEXT = "context"
    REFERENCE = "reference"
    DECISION = "decision"
    FORMULA = "formula"
    INTENTION = "intention"
    EPISODIC = "episodic"
    NONE = ""


class ItemStatus(StrEnum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    """It contradicts the active value, or is in review. Recall never returns it."""
    SUPERSEDED = "superseded"
    STALE = "stale"
    REJECTED = "rejected"
    ARCHIVED = "archived"


class MemoryScope(StrEnum):
    """Ordered from the narrowest scope to the widest."""

    PERSONAL = "personal"
    CATEGORY = "category"
    PROJECT = "project"
    TEAM = "team"
    GLOBAL = "global"


class ReviewState(StrEnum):
    DRAFT = "draft"
    IN_REVIEW = "in-review"
    APPROVED = "approved"
    PUBLISHED = "published"
    REJECTED = "rejected"


PERSISTENT, DECISION, EPISODIC = MemoryType
CONTEXT = MemoryKind.CONTEXT
FACT_TYPES = (PERSISTENT, DECISION)
RULE_KINDS = (MemoryKind.RULE, MemoryKind.GUARDRAIL)
_TYPES_BY_KIND = {
    **dict.fromkeys(
        (*RULE_KINDS, MemoryKind.BEST_PRACTICE, MemoryKind.CONTEXT, MemoryKind.REFERENCE),
        PERSISTENT,
    ),
    MemoryKind.DECISION: DECISION,
    MemoryKind.EPISODIC: EPISODIC,
}


class Anchor(Record, keys={"fingerprint": "shape", "search_term": "clue"}):
    """The code that a fact describes, in its state when the fact was approved."""

    path: str
    symbol: str = ""
    fingerprint: str = ""
    """A hash of the code without its formatting and comments."""
    checksum: int = 0
    """The CRC-32 of the whole file, so that an unchanged file needs no parsing."""
    search_term: str = ""
    """A word with which to search for the code after a move."""

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path


class ItemSlot(Record):
    """The key under which at most one item is active."""

    mtype: MemoryType
    topic: str
    scope: str


class MemoryItem(Record):
    subject: str
    value: str
    mtype: MemoryType = PERSISTENT
    id: str = ""
    status: ItemStatus = ItemStatus.ACTIVE
    kind: MemoryKind = MemoryKind.NONE
    provenance: Mapping[str, str] = frozendict()
    """`source`, `author` and `created_at`, and what an import adds."""
    scope_level: MemoryScope = MemoryScope.PERSONAL
    scope_id: str = ""
    enforcement: Enforcement | None = None
    pattern: str = ""
    """With `paths`, a rule's check."""
    paths: tuple[str, ...] = ()
    about_code: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    cues: tuple[str, ...] = ()
    """Additional words and paths that recall matches."""
    speaker: str = ""
    supersedes: tuple[str, ...] = ()
    derives_from: tuple[str, ...] = ()
    distinct_from: tuple[str, ...] = ()
    """Items that look like duplicates of it, and that a person has said are not."""
    expires_at: str | None = None
    due_at: str | None = None
    valid_from: str = ""
    valid_to: str = ""
    approved_by: str = ""
    approved_at: str = ""
    approval_ledger_id: int | None = None
    review_state: ReviewState | None = None
    reviewer: str = ""
    pin: bool = False
    """It is in every briefing."""
    extra: Mapping[str, object] = frozendict()
    """Imported keys that mokata does not use. An export writes them back."""

    @classmethod
    def create(
        cls,
        subject: str,
        value: str,
        mtype: str = PERSISTENT,
        *,
        author: str = "",
        source: str = "manual",
        valid_for: float | None = None,
        **fields: Any,
    ) -> MemoryItem:
        """Create an item. `valid_for` is in seconds, and `fields` sets any other field by name."""
        provenance = {"source": source, "author": author, "created_at": get_timestamp()}
        values = {"id": generate_id(), "provenance": provenance, **dump(fields)}
        if valid_for is not None:
            values["expires_at"] = get_timestamp(valid_for)
        item = load(cls, {"subject": subject, "value": value, **values})
        return item.replace(mtype=load_value(MemoryType, str(mtype), "mtype")).of_kind(item.kind)

    def of_kind(self, kind: MemoryKind) -> MemoryItem:
        """Return a copy with `kind`, and with the `mtype` that the kind belongs to."""
        return self.replace(kind=kind, mtype=_TYPES_BY_KIND.get(kind, self.mtype))

    @property
    def label(self) -> str:
        """The abbreviated id that listings show."""
        return self.id[:8]

    @property
    def group(self) -> str:
        return self.kind or self.mtype

    @property
    def author(self) -> str:
        return self.provenance.get("author", "")

    @property
    def slot(self) -> ItemSlot:
        return ItemSlot(
            self.mtype, normalize_subject(self.subject), f"{self.scope_level}:{self.scope_id}"
        )

    def list_name_words(self) -> list[str]:
        """Return the words that rank like the subject: file stems, symbols and cues."""
        references = (
            name.rstrip("/").rpartition("/")[2].partition("::") for name in self.about_code
        )
        names = (f"{os.path.splitext(file)[0]} {symbol}" for file, _, symbol in references)
        return tokenize_text(" ".join((*names, *self.cues)))

    @property
    def is_live(self) -> bool:
        """Whether it is active or proposed. Any other item is history."""
        return self.status in (ItemStatus.ACTIVE, ItemStatus.PROPOSED)

    @property
    def is_rule(self) -> bool:
        return self.kind in RULE_KINDS

    @property
    def is_standing(self) -> bool:
        """Whether every briefing considers it."""
        return self.is_rule or self.pin or self.due_at is not None

    @property
    def level(self) -> Enforcement:
        by_kind = Enforcement.HARD if self.kind is MemoryKind.GUARDRAIL else Enforcement.ADVISORY
        return self.enforcement or by_kind

    def __str__(self) -> str:
        return collapse_whitespace(f"{self.subject}: {self.value}")

    def has_expired(self) -> bool:
        """Return whether `expires_at` has passed."""
        return self.expires_at is not None and self.expires_at <= get_timestamp()

    def retired(self, status: ItemStatus, at: str) -> MemoryItem:
        """Return a copy with `status`, whose validity ends at the timestamp `at`."""
        return self.replace(status=status, valid_to=at)


def normalize_subject(subject: str) -> str:
    """Normalize the letter case, whitespace and Unicode form of `subject`."""
    return collapse_whitespace(normalize_unicode(subject).casefold())

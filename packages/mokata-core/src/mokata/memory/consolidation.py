"""Proposals that shrink memory: merge duplicates, summarize sessions, prune unused facts."""

from collections.abc import Iterator
from enum import StrEnum

from mokata.clock import get_timestamp
from mokata.digests import hash_json
from mokata.errors import InvalidInputError
from mokata.memory.backend import ItemFilter
from mokata.memory.change_plan import (
    MemoryEdit,
    MemoryRequest,
    assign_item_id,
    find_conflicting_item,
    render_item_statuses,
    supersede_item,
)
from mokata.memory.item import CONTEXT, EPISODIC, FACT_TYPES, ItemStatus, MemoryItem
from mokata.memory.local import LocalMemory
from mokata.memory.similarity import group_duplicates
from mokata.memory.validation import validate_item
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.text import collapse_whitespace, format_count, format_list

UNUSED_AFTER_DAYS = 90
_MIN_TURN_COUNT = 3
_QUOTED_TURN_COUNT = 5
_MAX_EXCERPT_COUNT = 40
_MAX_EXCERPT_LENGTH = 300


class ConsolidationKind(StrEnum):
    MERGE = "merge"
    SUMMARIZE = "summarize"
    PRUNE = "prune"


class ConsolidationRow(Record):
    id: str
    kind: ConsolidationKind
    subject: str
    values: tuple[str, ...]
    """Excerpts of the first items."""


class Consolidation(Record):
    kind: ConsolidationKind
    subject: str
    items: tuple[MemoryItem, ...]

    @property
    def id(self) -> str:
        return hash_json([self.kind, [item.id for item in self.items]])[:8]

    def to_row(self) -> ConsolidationRow:
        """Return the form that `--json` and the MCP server print."""
        values = tuple(map(_format_excerpt, self.items[:_MAX_EXCERPT_COUNT]))
        return ConsolidationRow(self.id, self.kind, self.subject, values)

    def __str__(self) -> str:
        subjects = format_list(item.subject for item in self.items)
        turns = format_count(len(self.items), "turn")
        descriptions = {
            ConsolidationKind.MERGE: f"{subjects} have the same value; keep {self.subject}",
            ConsolidationKind.SUMMARIZE: f"session {self.subject} has {turns}",
            ConsolidationKind.PRUNE: f"{subjects}: never recalled in {UNUSED_AFTER_DAYS} days",
        }
        return f"{self.kind} {self.id}: {descriptions[self.kind]}"


def propose_consolidations(memory: LocalMemory) -> list[Consolidation]:
    """Return the merge, summarize and prune proposals, in that order."""
    items = memory.select(ItemFilter())
    facts = [item for item in items if item.mtype in FACT_TYPES and not item.pattern]
    merges = (
        Consolidation(ConsolidationKind.MERGE, g[-1].subject, tuple(g))
        for g in group_duplicates(facts)
    )
    unused_facts = memory.select_facts_by_id(find_unused_ids(memory))
    prunes = (
        Consolidation(ConsolidationKind.PRUNE, fact.subject, (fact,)) for fact in unused_facts
    )
    return [*merges, *_iter_session_proposals(items), *prunes]


def find_unused_ids(memory: LocalMemory) -> tuple[str, ...]:
    """Return the ids of old facts that were never recalled and are in no briefing."""
    return memory.backend.find_unrecalled_ids(get_timestamp(-UNUSED_AFTER_DAYS * 86400))


class ConsolidateMemory(MemoryRequest):
    """Apply the consolidation that `id` or `session` identifies."""

    tool = "consolidate"
    session: str = ""
    value: str = ""
    """The summary of a session. If it is empty, the longest turns are quoted."""
    id: str = ""

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        proposal = self._find_proposal(memory)
        if proposal.kind is ConsolidationKind.SUMMARIZE:
            items = self._summarize_session(memory, proposal)
        elif proposal.kind is ConsolidationKind.MERGE:
            *others, kept = proposal.items
            kept = kept.replace(supersedes=(*kept.supersedes, *(item.id for item in others)))
            items = (*(item.replace(status=ItemStatus.SUPERSEDED) for item in others), kept)
        else:
            items = tuple(item.replace(status=ItemStatus.ARCHIVED) for item in proposal.items)
        return MemoryEdit(f"{proposal.kind} {proposal.subject}", render_item_statuses(items), items)

    def _find_proposal(self, memory: LocalMemory) -> Consolidation:
        if self.session:
            turns = memory.select(ItemFilter(mtypes=(EPISODIC,), subject=self.session))
            matches = (
                [Consolidation(ConsolidationKind.SUMMARIZE, self.session, tuple(turns))]
                if turns
                else []
            )
        else:
            matches = [
                proposal for proposal in propose_consolidations(memory) if proposal.id == self.id
            ]
        if not matches:
            fix = "`mokata memory consolidate` lists what there is."
            raise InvalidInputError(
                f"`{self.session or self.id}` names nothing to consolidate.", fix
            )
        return matches[0]

    def _summarize_session(
        self, memory: LocalMemory, session: Consolidation
    ) -> tuple[MemoryItem, ...]:
        """The turns stay searchable, because a summary always omits details."""
        longest = sorted(session.items, key=lambda turn: -len(turn.value))[:_QUOTED_TURN_COUNT]
        quoted = " / ".join(_format_excerpt(turn) for turn in session.items if turn in longest)
        summary = MemoryItem(
            subject=f"summary of {session.subject}",
            value=self.value or f"Excerpts: {quoted}",
            kind=CONTEXT,
            scope_level=session.items[0].scope_level,
            derives_from=tuple(turn.id for turn in session.items),
        )
        summary = assign_item_id(memory, validate_item(summary))
        return supersede_item(find_conflicting_item(memory, summary), summary)


def _iter_session_proposals(items: list[MemoryItem]) -> Iterator[Consolidation]:
    summarized_ids = {source for item in items for source in item.derives_from}
    sessions: dict[str, list[MemoryItem]] = {}
    for turn in (item for item in items if item.mtype is EPISODIC):
        sessions.setdefault(turn.subject, []).append(turn)
    for session, turns in sessions.items():
        if sum(turn.id not in summarized_ids for turn in turns) >= _MIN_TURN_COUNT:
            yield Consolidation(ConsolidationKind.SUMMARIZE, session, tuple(turns))


def _format_excerpt(item: MemoryItem) -> str:
    return collapse_whitespace(item.value)[:_MAX_EXCERPT_LENGTH]

"""The Python API of memory. Every write goes through the write gate."""

from collections.abc import Callable, Iterable
from typing import Any

from mokata.codec import load_value
from mokata.config.surface import Surface
from mokata.errors import RefusedError
from mokata.govern import write_gate
from mokata.govern.change import ReceiptStatus, Request
from mokata.ledger.transaction import recover_transaction
from mokata.memory.backend import ALL_ITEMS, Embedder, ItemFilter
from mokata.memory.consolidation import ConsolidateMemory, Consolidation, propose_consolidations
from mokata.memory.edit import RememberItem
from mokata.memory.issues import IssueDecision, MemoryIssue, ResolveMemoryIssue, detect_issues
from mokata.memory.item import DECISION, EPISODIC, MemoryItem, MemoryScope, MemoryType
from mokata.memory.local import LocalMemory
from mokata.memory.recall import (
    RecallHit,
    load_configured_embedder,
    recall_for_prompt,
    recall_items,
    recall_subject,
)
from mokata.memory.tokenizer import tokenize_text
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller, Interface

ConfirmCallback = Callable[[str], bool]
"""Receives the preview, and returns whether the person approves."""


class WriteResult(Record):
    committed: bool
    message: str
    blocked: bool = False
    """A gate refused it: a secret, a rule, the trust dial, or the lack of any approval."""
    item: MemoryItem | None = None
    proposal_id: str = ""
    """In an agent's session, the proposal that now waits for `mokata approve`."""


class MemoryStore:
    """A project's memory, with gated writes."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._memory = LocalMemory(project)
        self._embedder: Embedder | None = None

    @classmethod
    def from_surface(cls, surface: Surface) -> MemoryStore:
        """Open the memory of the project of `surface`."""
        return cls(surface.project)

    def close(self) -> None:
        """Close the database connection."""
        self._memory.backend.close()

    def remember(
        self, item: MemoryItem, confirm: ConfirmCallback | None = None, assume_yes: bool = False
    ) -> WriteResult:
        """Store `item`. If it contradicts the active value, it waits for `detect_issues`."""
        request = RememberItem(item, has_scope=item.scope_level is not MemoryScope.PERSONAL)
        result = self._submit_request(request, confirm, assume_yes)
        stored = (
            self._refresh_memory().select(ALL_ITEMS.replace(ids=(item.id,)))
            if result.committed
            else []
        )
        return result.replace(item=next(iter(stored), None))

    def remember_decision(
        self,
        subject: str,
        value: str,
        confirm: ConfirmCallback | None = None,
        assume_yes: bool = False,
        **fields: Any,
    ) -> WriteResult:
        """Store a decision. `fields` are passed to `MemoryItem.create`."""
        return self.remember(
            MemoryItem.create(subject, value, DECISION, **fields), confirm, assume_yes
        )

    def recall(self, subject: str, mtype: str | None = None) -> list[MemoryItem]:
        """Return the active values of `subject`, the narrowest scope first."""
        memory_type = load_value(MemoryType, str(mtype), "mtype") if mtype else None
        return [hit.item for hit in recall_subject(self._refresh_memory(), subject, memory_type)]

    def recall_relevant(self, query: str, top_k: int = 5) -> list[RecallHit]:
        """Return the `top_k` best matches for `query`."""
        return self._search_items(query, top_k, ItemFilter(), None)

    def detect_issues(self) -> list[MemoryIssue]:
        """Return the contradictions, stale and due facts, and near-duplicates."""
        return detect_issues(self._refresh_memory())

    def render_proposal(self, proposal: MemoryIssue | Consolidation) -> str:
        """Render `proposal` for a person to review."""
        return str(proposal)

    def apply_proposal(
        self,
        proposal: MemoryIssue,
        decision: str,
        edited: MemoryItem | str = "",
        confirm: ConfirmCallback | None = None,
        assume_yes: bool = False,
    ) -> WriteResult:
        """Apply `decision` (approve, reject or edit). `edited` is the new value for edit."""
        request = ResolveMemoryIssue(
            proposal.item.id, _parse_decision(decision), _get_edited_text(edited), proposal.kind
        )
        return self._submit_request(request, confirm, assume_yes)

    def propose_consolidations(self) -> list[Consolidation]:
        """Return the merge, summarize and prune proposals."""
        return propose_consolidations(self._refresh_memory())

    def apply_consolidation(
        self,
        proposal: Consolidation,
        decision: str,
        edited: MemoryItem | str = "",
        confirm: ConfirmCallback | None = None,
        assume_yes: bool = False,
    ) -> WriteResult:
        """Apply `proposal` unless `decision` is reject. `edited` is a session's summary."""
        if _parse_decision(decision) is IssueDecision.REJECT:
            return WriteResult(False, f"{proposal.subject} stays as it is")
        return self._submit_request(
            ConsolidateMemory(value=_get_edited_text(edited), id=proposal.id), confirm, assume_yes
        )

    def _search_items(
        self, query: str, limit: int, item_filter: ItemFilter, embedder: Embedder | None
    ) -> list[RecallHit]:
        self._embedder = self._embedder or load_configured_embedder(self._memory)
        return recall_items(
            self._refresh_memory(), query, limit, item_filter, embedder or self._embedder
        )

    def _refresh_memory(self) -> LocalMemory:
        recover_transaction(self.project)
        self._memory.apply_inbox()
        return self._memory

    def _submit_request(
        self, request: Request, confirm: ConfirmCallback | None, assume_yes: bool
    ) -> WriteResult:
        caller = Caller.detect(self.project, Interface.API)
        confirm_change = (lambda change: confirm(change.preview)) if confirm else None
        try:
            receipt = write_gate.submit_request(
                self.project, caller, request, assume_yes=assume_yes, confirm=confirm_change
            )
        except RefusedError as refusal:
            return WriteResult(False, str(refusal), blocked=True)
        message = f"{receipt.status}: {receipt.summary}"
        return WriteResult(
            receipt.status is ReceiptStatus.COMMITTED, message, proposal_id=receipt.proposal_id
        )


class EpisodicMemory:
    """The turns of conversations, in the order in which they were recorded."""

    def __init__(self, store: MemoryStore) -> None:
        self.store = store

    def record(
        self,
        session: str,
        text: str,
        role: str = "user",
        confirm: ConfirmCallback | None = None,
        assume_yes: bool = False,
    ) -> WriteResult:
        """Store `text` as the next turn of `session`."""
        turn = MemoryItem.create(session, text, EPISODIC, source="conversation", speaker=role)
        return self.store.remember(turn, confirm, assume_yes)

    def search(
        self, query: str, top_k: int = 5, embedder: Embedder | None = None
    ) -> list[RecallHit]:
        """Return the `top_k` turns that best match `query`."""
        return self.store._search_items(query, top_k, ItemFilter(mtypes=(EPISODIC,)), embedder)


def jit_recall(store: MemoryStore, query: str, top_k: int = 5) -> list[RecallHit]:
    """Return the hits that the prompt hook would add for `query`."""
    return recall_for_prompt(store._refresh_memory(), query, top_k)


def explain_recall(query: str, results: Iterable[RecallHit | MemoryItem]) -> list[RecallHit]:
    """Return `results` as hits. A plain item gets the words that it shares with `query`."""

    def build_hit(item: MemoryItem) -> RecallHit:
        return RecallHit(
            item,
            0.0,
            tuple(word for word in tokenize_text(query) if word in tokenize_text(str(item))),
        )

    return [result if isinstance(result, RecallHit) else build_hit(result) for result in results]


def _parse_decision(name: str) -> IssueDecision:
    return IssueDecision(load_value(IssueDecision, str(name), "decision"))


def _get_edited_text(edited: MemoryItem | str | None) -> str:
    return edited.value if isinstance(edited, MemoryItem) else edited or ""

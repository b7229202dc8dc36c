"""Detect problems in memory as proposals. Nothing changes until a person decides."""

from collections.abc import Iterator
from enum import StrEnum

from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import ItemFilter
from mokata.memory.change_plan import (
    MemoryEdit,
    MemoryRequest,
    build_next_version,
    find_conflicting_item,
    render_item_statuses,
    supersede_item,
)
from mokata.memory.item import FACT_TYPES, ItemStatus, MemoryItem, normalize_subject
from mokata.memory.local import LocalMemory
from mokata.memory.similarity import iter_near_duplicates
from mokata.memory.validation import validate_item
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.text import escape_newlines

_MAX_COMPARED_FACT_COUNT = 1000
"""How many of the latest facts are searched for near-duplicates."""


class IssueKind(StrEnum):
    CONTRADICTION = "contradiction"
    EXPIRED = "stale"
    CODE_CHANGED = "code_anchor_stale"
    NEAR_DUPLICATE = "near_dup"
    DUE = "intention_due"


class IssueDecision(StrEnum):
    APPROVE = "approve"
    EDIT = "edit"
    REJECT = "reject"


class MemoryIssue(Record):
    kind: IssueKind
    subject: str
    reason: str
    old: MemoryItem | None
    """The item that approval retires."""
    new: MemoryItem | None = None
    """The item that replaces `old`."""

    @property
    def item(self) -> MemoryItem:
        """The item whose id names the issue."""
        item = self.new or self.old
        assert item is not None
        return item

    def __str__(self) -> str:
        old = f"{self.old} ({self.old.label})" if self.old else "nothing"
        new = f"{self.new} ({self.new.label})" if self.new else "retired"
        return f"{self.kind}: {escape_newlines(self.reason)}\n  {old}\n  → {new}"


def detect_issues(memory: LocalMemory) -> list[MemoryIssue]:
    """Return the contradictions, stale and due facts, and near-duplicates in `memory`."""
    expirable = memory.select_facts_by_id(memory.backend.find_expirable_ids())
    issues = [
        *_iter_contradictions(memory),
        *_iter_stale_or_due(AnchorResolver(memory.project), expirable),
    ]
    latest = memory.select(ItemFilter(mtypes=FACT_TYPES), newest=_MAX_COMPARED_FACT_COUNT)
    for older, newer in iter_near_duplicates([fact for fact in latest if not fact.pattern]):
        reason = "two facts say nearly the same"
        issues.append(MemoryIssue(IssueKind.NEAR_DUPLICATE, newer.subject, reason, older, newer))
    return issues


class ResolveMemoryIssue(MemoryRequest):
    """Apply a decision to the issue that `subject`, a subject or an item id, identifies."""

    tool = "apply_proposal"
    subject: str
    decision: IssueDecision = IssueDecision.APPROVE
    value: str = ""
    """The replacement value of the `edit` decision."""
    kind: IssueKind | None = None

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        if (self.decision is IssueDecision.EDIT) != bool(self.value):
            raise InvalidInputError("A value goes with `edit`, and only with that.", "Give both.")
        issue = self._find_issue(memory)
        if self.decision is IssueDecision.EDIT:
            changed = self._replace_value(memory, issue)
        elif self.decision is IssueDecision.APPROVE:
            changed = _approve_issue(issue)
        else:
            changed = _reject_issue(issue)
        if not changed:
            return MemoryEdit(f"{issue.subject} stays as it is")
        summary = f"{self.decision} the {issue.kind} proposal for {issue.subject}"
        return MemoryEdit(summary, f"{issue}\n{render_item_statuses(changed)}", changed)

    def _find_issue(self, memory: LocalMemory) -> MemoryIssue:
        issues = [issue for issue in detect_issues(memory) if self.kind in (None, issue.kind)]
        topic = normalize_subject(self.subject)
        matches = [
            issue
            for issue in issues
            for item in filter(None, (issue.new, issue.old))
            if item.slot.topic == topic or (len(topic) >= 4 and item.id.startswith(topic))
        ]
        if not matches:
            fix = "`mokata memory` lists those that there are."
            raise InvalidInputError(f"No proposal is waiting for `{self.subject}`.", fix)
        return matches[0]

    def _replace_value(self, memory: LocalMemory, issue: MemoryIssue) -> tuple[MemoryItem, ...]:
        new = validate_item(build_next_version(memory, issue.item, value=self.value, due_at=None))
        replaced = filter(None, (issue.old, issue.new))
        return (
            *(item.replace(status=ItemStatus.SUPERSEDED) for item in replaced),
            *supersede_item(issue.old, new)[-1:],
        )


def _iter_contradictions(memory: LocalMemory) -> Iterator[MemoryIssue]:
    """Yield the newest first, because it is the most likely to be correct."""
    for item in reversed(memory.select(ItemFilter((ItemStatus.PROPOSED,), FACT_TYPES))):
        if item.review_state is None:
            reason = "a proposed value disagrees with the approved one"
            conflict = find_conflicting_item(memory, item)
            yield MemoryIssue(IssueKind.CONTRADICTION, item.subject, reason, conflict, item)


def _iter_stale_or_due(resolver: AnchorResolver, facts: list[MemoryItem]) -> Iterator[MemoryIssue]:
    now = get_timestamp()
    for fact in facts:
        if reason := resolver.find_stale_reason(fact):
            kind = IssueKind.EXPIRED if fact.has_expired() else IssueKind.CODE_CHANGED
            yield MemoryIssue(kind, fact.subject, reason, fact)
        elif fact.due_at and fact.due_at <= now:
            yield MemoryIssue(
                IssueKind.DUE, fact.subject, f"it fell due on {fact.due_at[:10]}", fact
            )


def _approve_issue(issue: MemoryIssue) -> tuple[MemoryItem, ...]:
    if issue.new:
        return supersede_item(issue.old, issue.new)
    status = ItemStatus.ARCHIVED if issue.kind is IssueKind.DUE else ItemStatus.STALE
    return (issue.item.replace(status=status),)


def _reject_issue(issue: MemoryIssue) -> tuple[MemoryItem, ...]:
    item = issue.item
    if issue.kind is IssueKind.CONTRADICTION:
        return (item.replace(status=ItemStatus.REJECTED),)
    if issue.old and issue.new:
        return (item.replace(distinct_from=(*item.distinct_from, issue.old.id)),)
    return ()

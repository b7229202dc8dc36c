"""The review workflow of a draft item, which needs a second person's approval."""

from enum import StrEnum

from mokata.errors import InvalidInputError, RefusedError
from mokata.memory.access import AccessRole
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.change_plan import (
    MemoryEdit,
    MemoryRequest,
    find_conflicting_item,
    render_item,
    render_replacement,
    supersede_item,
)
from mokata.memory.item import ItemStatus, MemoryItem, ReviewState
from mokata.memory.local import LocalMemory
from mokata.sessions.caller import Caller
from mokata.text import escape_newlines, quote_argument


class ReviewStep(StrEnum):
    SUBMIT = "submit"
    APPROVE = "approve"
    REJECT = "reject"
    PUBLISH = "publish"
    ROLLBACK = "rollback"


_OPEN_STATES = (ReviewState.DRAFT, ReviewState.IN_REVIEW, ReviewState.APPROVED)
_TRANSITIONS = {
    ReviewStep.SUBMIT: ((ReviewState.DRAFT,), ReviewState.IN_REVIEW, AccessRole.EDITOR),
    ReviewStep.APPROVE: ((ReviewState.IN_REVIEW,), ReviewState.APPROVED, AccessRole.APPROVER),
    ReviewStep.PUBLISH: ((ReviewState.APPROVED,), ReviewState.PUBLISHED, AccessRole.EDITOR),
    ReviewStep.REJECT: (_OPEN_STATES, ReviewState.REJECTED, AccessRole.APPROVER),
}
"""For each step: its source states, its target state and the required role."""


def list_items_in_review(memory: LocalMemory) -> list[MemoryItem]:
    """Return the proposed items that have a review state."""
    return [item for item in memory.select(ItemFilter((ItemStatus.PROPOSED,))) if item.review_state]


def get_next_review_command(item: MemoryItem) -> str:
    """Return the command that advances the review of `item`, or "" if none does."""
    for step, (source_states, _, _) in _TRANSITIONS.items():
        if item.review_state in source_states:
            return f"mokata memory review --{step} {quote_argument(item.label)}"
    return ""


class ReviewItem(MemoryRequest):
    tool = "memory_review"
    name: str
    step: ReviewStep

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        if self.step is ReviewStep.ROLLBACK:
            return _plan_rollback(memory, memory.find_item(self.name))
        drafts = (item for item in list_items_in_review(memory) if item.subject == self.name)
        item = next(drafts, None) or memory.find_item(self.name)
        source_states, state, role = _TRANSITIONS[self.step]
        if item.status is not ItemStatus.PROPOSED or item.review_state not in source_states:
            current_state = item.review_state or f"{item.status}, and no draft"
            command = get_next_review_command(item)
            fix = command and f"`{command}` comes next."
            raise InvalidInputError(
                f"{item.label} is {current_state}, so {self.step} does not apply.", fix
            )
        if self.step is ReviewStep.APPROVE and caller.actor.casefold() == item.author.casefold():
            fix = "Ask a teammate to approve it."
            raise RefusedError("second-person", f"{caller.actor} proposed {item.label}.", fix)
        new, old = item.replace(review_state=state), find_conflicting_item(memory, item)
        outcomes = {
            ReviewStep.APPROVE: (new.replace(reviewer=caller.actor),),
            ReviewStep.REJECT: (new.replace(status=ItemStatus.REJECTED, reviewer=caller.actor),),
            ReviewStep.PUBLISH: supersede_item(old, new),
        }
        preview = render_replacement(old, item) if old else render_item(item)
        author = escape_newlines(item.author)
        return MemoryEdit(
            f"{self.step} {item.subject} ({item.label})",
            f"From {item.review_state} to {state}, proposed by {author}:\n{preview}",
            outcomes.get(self.step, (new,)),
            get_next_review_command(new) and f"`{get_next_review_command(new)}`",
            role,
        )


def _plan_rollback(memory: LocalMemory, item: MemoryItem) -> MemoryEdit:
    prior = memory.select(ALL_ITEMS.replace(ids=item.supersedes)) if item.supersedes else []
    if item.status is not ItemStatus.ACTIVE or not prior:
        fix = f"`mokata memory history {quote_argument(item.label)}` shows its versions."
        raise InvalidInputError(f"{item.label} is not an active value that replaced another.", fix)
    return MemoryEdit(
        f"roll {item.subject} back to {prior[-1].label}",
        render_replacement(item, prior[-1]),
        (item.replace(status=ItemStatus.SUPERSEDED), prior[-1].replace(status=ItemStatus.ACTIVE)),
        role=AccessRole.APPROVER,
    )

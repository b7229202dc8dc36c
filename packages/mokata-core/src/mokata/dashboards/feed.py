"""The ledger's latest blocks and decisions, at a cost that does not depend on its size."""

from collections.abc import Iterable
from heapq import merge
from itertools import groupby, islice

from mokata.ledger.audit import explain_entry
from mokata.ledger.chain import LedgerEntry, iter_newest_entries
from mokata.project import Project
from mokata.records import Record

MAX_SHOWN_DECISIONS = 30
MAX_READ_ENTRIES = 2000
# Each of these is written beside another entry that says the same and more.
_REDUNDANT_ENTRIES = {("write_approval", "redeemed"), ("memory", "")}


class FeedDecision(Record):
    at: str
    decision: str
    subject: str
    reason: str
    actor: str
    repeat_count: int
    """An agent often repeats an attempt. The other fields describe the last one."""


def read_recent_entries(*projects: Project) -> list[LedgerEntry]:
    """Return the latest ledger entries of `projects`, newest first."""
    ledgers = merge(
        *map(iter_newest_entries, projects), key=lambda entry: entry.get_text("at"), reverse=True
    )
    return list(islice(ledgers, MAX_READ_ENTRIES))


def collect_decisions(entries: Iterable[LedgerEntry]) -> tuple[FeedDecision, ...]:
    """Collapse repeats, and return one more than is shown so that truncation is detectable."""
    repeats = (
        list(group) for _, group in groupby(filter(is_decision, entries), key=_get_repeat_key)
    )
    return tuple(
        _build_decision(run[0], len(run)) for run in islice(repeats, MAX_SHOWN_DECISIONS + 1)
    )


def is_decision(entry: LedgerEntry) -> bool:
    """Return whether `entry` records a decision that no other entry repeats."""
    is_redundant = (entry.kind, entry.get_text("decision")) in _REDUNDANT_ENTRIES
    return bool(entry.get_text("decision", "action")) and not is_redundant


def _get_repeat_key(entry: LedgerEntry) -> object:
    """Consecutive test runs count as one, whatever their results, or they would hide blocks."""
    return entry.kind if entry.kind == "test_run" else _build_decision(entry, 1).replace(at="")


def _build_decision(entry: LedgerEntry, repeat_count: int) -> FeedDecision:
    explanation = explain_entry(entry)
    subject = explanation.action.removeprefix(entry.kind)
    if (target := entry.get_text("target")) in explanation.reason:
        subject = subject.removesuffix(target)
    subject = subject.strip() or entry.kind.replace("_", " ")
    return FeedDecision(
        explanation.at,
        explanation.decision or entry.kind,
        subject,
        explanation.reason,
        entry.get_text("actor"),
        repeat_count,
    )

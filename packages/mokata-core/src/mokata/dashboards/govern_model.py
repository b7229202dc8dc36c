"""What `mokata govern` shows: the rules, memory, and what each of the last sessions changed."""

import os
from collections import Counter
from enum import StrEnum

from mokata.admin.rule_listing import RuleListing, build_rule_listing
from mokata.dashboards.components import format_epoch_seconds
from mokata.dashboards.feed import (
    MAX_READ_ENTRIES,
    FeedDecision,
    collect_decisions,
    is_decision,
    read_recent_entries,
)
from mokata.ledger.chain import LedgerEntry
from mokata.memory.backend import ItemFilter
from mokata.memory.item import ItemStatus, MemoryItem
from mokata.memory.local import LocalMemory
from mokata.memory.overview import MAX_LISTED_COUNT, MemoryOverview, build_overview
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import read_session
from mokata.storage.files import list_directory

NO_BASELINE_MESSAGE = "There is no prior snapshot to compare yet."
_RETIRED_STATUSES = (ItemStatus.ARCHIVED, ItemStatus.STALE)
_MAX_SESSION_COUNT = 50
_MAX_TIMESTAMP = "9999"


class ChangeKind(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    RETIRED = "retired"


class MemoryChange(Record):
    kind: ChangeKind
    at: str
    item: MemoryItem
    previous: MemoryItem | None = None


class SessionPeriod(Record):
    """From the start of one agent session to the start of the next, or to now."""

    started_at: str
    changes: tuple[MemoryChange, ...]
    decisions: tuple[FeedDecision, ...]
    decision_counts: dict[str, int]
    """How often each decision was made."""
    is_partial: bool
    """Whether more happened than the page reads."""


class GovernState(Record):
    rule_listing: RuleListing
    memory: MemoryOverview
    periods: tuple[SessionPeriod, ...]
    """The latest session, then the previous one, since a session that just began has no changes."""

    def build_summary(self) -> dict[str, object]:
        """Return the page's totals and changes as JSON data."""
        changes = [
            {
                "session_began": period.started_at,
                **{
                    kind: [d.item.subject for d in period.changes if d.kind is kind]
                    for kind in ChangeKind
                },
                "decisions": period.decision_counts,
                "partial": period.is_partial,
            }
            for period in self.periods
        ]
        return {
            "since_last_session": changes[0] if changes else NO_BASELINE_MESSAGE,
            "session_before": next(iter(changes[1:]), None),
            "rules": len(self.rule_listing.rules),
            "tiers": self.rule_listing.tiers,
            "memory": self.memory.counts,
            "reads": self.memory.read_count,
            "writes": self.memory.write_count,
            "nudge": self.memory.health_notice,
            "proposals": len(self.memory.proposals),
        }


def load_govern_state(project: Project) -> GovernState:
    """Read the rules, the memory and the changes of the last two sessions."""
    starts = _list_session_starts(project)
    spans = zip(starts, (_MAX_TIMESTAMP, *starts), strict=False)
    entries = read_recent_entries(project) if starts else []
    with LocalMemory(project) as memory:
        memory_overview = build_overview(memory, limit=MAX_LISTED_COUNT)
        periods = tuple(
            _build_period(memory, memory_overview, entries, start, end) for start, end in spans
        )
    return GovernState(build_rule_listing(project), memory_overview, periods)


def _list_session_starts(project: Project) -> list[str]:
    """Return the start times of the last two sessions, latest first."""
    files = [
        project.get_local_path(f"sessions/{name}")
        for name in list_directory(project.get_local_path("sessions"))
    ]
    active = sorted(files, key=os.path.getmtime)[-_MAX_SESSION_COUNT:]
    sessions = (read_session(project, os.path.basename(f).removesuffix(".json")) for f in active)
    starts = [format_epoch_seconds(session.began_at) for session in sessions if session.began_at]
    return sorted(starts, reverse=True)[:2]


def _build_period(
    memory: LocalMemory,
    memory_overview: MemoryOverview,
    entries: list[LedgerEntry],
    start: str,
    end: str,
) -> SessionPeriod:
    """Items keep the times of their changes, so no copy of an earlier state is needed."""
    project = memory.project
    items = (
        *memory_overview.items,
        *memory.select(ItemFilter(_RETIRED_STATUSES), newest=MAX_LISTED_COUNT),
    )
    dated_items = ((_get_last_change_time(project, item), item) for item in items)
    changes = (
        _build_memory_change(memory, item, at, start)
        for at, item in dated_items
        if start <= at < end
    )
    decision_entries = [
        entry for entry in entries if start <= entry.get_text("at") < end and is_decision(entry)
    ]
    # The oldest timestamp of each truncated list.
    cutoffs = [
        *(entry.get_text("at") for entry in entries[MAX_READ_ENTRIES - 1 :]),
        *(
            _get_last_change_time(project, latest[0])
            for kind, latest in memory_overview.group_by_kind().items()
            if len(latest) < memory_overview.counts[kind]
        ),
    ]
    return SessionPeriod(
        started_at=start,
        changes=tuple(sorted(changes, key=lambda change: change.at, reverse=True)),
        decisions=collect_decisions(decision_entries),
        decision_counts=dict(
            Counter(entry.get_text("decision") or entry.kind for entry in decision_entries)
        ),
        is_partial=any(cutoff >= start for cutoff in cutoffs),
    )


def _build_memory_change(
    memory: LocalMemory, item: MemoryItem, at: str, start: str
) -> MemoryChange:
    if item.status in _RETIRED_STATUSES:
        return MemoryChange(ChangeKind.RETIRED, at, item)
    older = memory.select(
        ItemFilter((ItemStatus.SUPERSEDED,), subject=item.subject), MAX_LISTED_COUNT
    )
    previous = next((version for version in older if version.valid_to >= start), None)
    is_new = (
        previous is None and (item.valid_from or item.provenance.get("created_at", "")) >= start
    )
    return MemoryChange(ChangeKind.NEW if is_new else ChangeKind.CHANGED, at, item, previous)


def _get_last_change_time(project: Project, item: MemoryItem) -> str:
    if item.status in _RETIRED_STATUSES:
        return item.valid_to
    # A committed rule may have come with a pull, long after it was written.
    if item.pattern and os.path.isfile(file := project.get_path(item.provenance.get("source", ""))):
        return format_epoch_seconds(os.path.getmtime(file))
    return item.approved_at or item.provenance.get("created_at", "")

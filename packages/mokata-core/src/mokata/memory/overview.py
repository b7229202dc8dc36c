"""Reports on memory: its contents, its health, and the history of a subject."""

import os
from collections import Counter
from collections.abc import Iterator

from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.backup_link import list_backup_links
from mokata.memory.change_plan import render_enforcement
from mokata.memory.consolidation import find_unused_ids
from mokata.memory.issues import IssueKind, MemoryIssue, detect_issues
from mokata.memory.item import MemoryItem, MemoryKind, MemoryType
from mokata.memory.local import LocalMemory
from mokata.memory.vectors import LEXICAL_ENGINE, get_semantic_status
from mokata.project import Project
from mokata.records import Record
from mokata.text import format_count, join_lines, quote_argument

_STALE_KINDS = (IssueKind.EXPIRED, IssueKind.CODE_CHANGED)
MAX_LISTED_COUNT = 50
_MAX_LINE_LENGTH = 300


class MemoryOverview(
    Record, keys={"read_count": "reads", "write_count": "writes", "health_notice": "nudge"}
):
    types: tuple[MemoryType, ...]
    """The enabled types."""
    counts: dict[str, int]
    """The number of active items of each kind."""
    items: tuple[MemoryItem, ...]
    """Grouped by kind, oldest first."""
    stale: dict[str, str]
    """The reason for each stale item, by id."""
    proposals: tuple[MemoryIssue, ...]
    read_count: int
    write_count: int
    health_notice: str
    """Empty while the store is healthy."""

    @property
    def ratio(self) -> str:
        """The ratio of reads to writes."""
        return f"{self.read_count / self.write_count:.2f}" if self.write_count else "none yet"

    @property
    def usage(self) -> str:
        return f"{format_count(self.read_count, 'read')}, {format_count(self.write_count, 'write')}"

    def group_by_kind(self) -> dict[str, list[MemoryItem]]:
        """Return the items of each kind."""
        return {kind: [item for item in self.items if item.group == kind] for kind in self.counts}


def build_overview(memory: LocalMemory, kind: str = "", limit: int | None = None) -> MemoryOverview:
    """Summarize `memory`. `limit` keeps only the newest items of each kind."""
    counts = Counter(rule.group for rule in memory.select_checked_rules())
    for (mtype, group), count in memory.backend.count_by_kind().items():
        if mtype in memory.types:
            counts[group] += count
    kinds = [k for k in (*MemoryKind, MemoryType.PERSISTENT) if counts[k] and kind in ("", k)]
    issues, orphan = detect_issues(memory), check_orphaned_store(memory)
    return MemoryOverview(
        types=memory.types,
        counts={k: counts[k] for k in kinds},
        items=tuple(item for k in kinds for item in memory.select(ItemFilter(kinds=(k,)), limit)),
        stale={issue.item.id: issue.reason for issue in issues if issue.kind in _STALE_KINDS},
        proposals=tuple(issues),
        read_count=memory.backend.count_reads(),
        write_count=memory.backend.count_writes(),
        health_notice=f"{orphan.message} {orphan.fix}"
        if orphan
        else _format_health_notice(issues, len(find_unused_ids(memory))),
    )


def list_versions(memory: LocalMemory, name: str) -> list[MemoryItem]:
    """Return every version of the subject or item id `name`, oldest first."""
    versions = memory.select(ALL_ITEMS.replace(subject=name))
    return versions or memory.select(ALL_ITEMS.replace(subject=memory.find_item(name).subject))


def render_overview(overview: MemoryOverview) -> str:
    """Render the output of `mokata memory`."""
    if not (overview.types or overview.items):
        return "Memory is off in this project. `mokata reconfigure --profile standard` turns it on."
    lines = (
        [] if overview.items else ["Nothing is remembered yet. `mokata onboard` is a good start."]
    )
    for kind, items in overview.group_by_kind().items():
        lines.append(f"{kind} ({overview.counts[kind]})")
        if omitted_count := overview.counts[kind] - len(items):
            lines.append(
                f"  ... {omitted_count} older, which --json and `mokata memory search` show"
            )
        lines += (format_item_line(item, overview.stale.get(item.id, "")) for item in items)
    for issue in overview.proposals[:MAX_LISTED_COUNT]:
        lines += ("", *f"PROPOSED {issue}".split("\n"))
        label = quote_argument(issue.item.label)
        lines.append(f"  Decide: mokata memory resolve {label} approve|reject|edit")
    lines += ("", f"Read/write ratio: {overview.ratio} ({overview.usage})", overview.health_notice)
    return join_lines(lines).strip()


def format_item_line(item: MemoryItem, stale_reason: str = "") -> str:
    """Format `item` as one line of the overview."""
    text = str(item) if len(str(item)) <= _MAX_LINE_LENGTH else f"{str(item)[:_MAX_LINE_LENGTH]}..."
    notes = (
        item.is_rule and f"({render_enforcement(item)})",
        stale_reason and f"STALE: {stale_reason}",
    )
    return "  ".join(("", item.label, text, *(note for note in notes if note)))


def format_version_line(item: MemoryItem) -> str:
    """Format `item` as one line of `mokata memory history`."""
    approval = f"  (approved by {item.approved_by})" if item.approved_by else ""
    since = (item.valid_from or item.provenance.get("created_at", ""))[:16].replace("T", " ")
    return f"{item.label}  {since}  {item.status:<10}  {item}{approval}"


def diagnose_memory(project: Project) -> Iterator[Diagnostic]:
    """Yield the `doctor` checks of the store and of its retrieval engines."""
    with LocalMemory(project) as memory:
        if not memory.types:
            return
        memory.backend.check()
        count = format_count(memory.count(ItemFilter()), "active item")
        yield Diagnostic(DiagnosticLevel.OK, "memory", count)
        semantic, fix = get_semantic_status(memory)
    level = DiagnosticLevel.WARNING if fix else DiagnosticLevel.INFO
    yield Diagnostic(
        level, "retrieval stack", f"semantic: {semantic}; lexical: {LEXICAL_ENGINE}.", fix
    )
    if orphan := check_orphaned_store(memory):
        yield orphan


def check_orphaned_store(memory: LocalMemory) -> Diagnostic | None:
    """Return a warning if the store is missing, and a backup or legacy one can be imported."""
    if memory.backend.exists():
        return None
    main_checkout = memory.project.get_main_project()
    legacy_path = main_checkout.get_local_path("memory/memory.db")
    if backups := list_backup_links(main_checkout):
        cause, path = "The store was deleted, and git's directory has kept it.", backups[-1]
    elif os.path.exists(legacy_path):
        cause, path = "A store of mokata 0.0.25 is here, unused.", legacy_path
    else:
        return None
    name = quote_argument(memory.project.get_relative_path(path))
    return Diagnostic(
        DiagnosticLevel.WARNING, "memory", cause, f"`mokata memory import {name}` copies its items."
    )


def _format_health_notice(issues: list[MemoryIssue], unused_count: int) -> str:
    kinds = Counter(issue.kind for issue in issues)
    stale, contradictory = sum(kinds[kind] for kind in _STALE_KINDS), kinds[IssueKind.CONTRADICTION]
    if not (stale or contradictory or unused_count):
        return ""
    counts = f"{stale} stale · {contradictory} contradictory · {unused_count} unused"
    return f"{counts} — review with `mokata memory` or `mokata govern`"

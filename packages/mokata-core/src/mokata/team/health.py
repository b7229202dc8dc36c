"""The cached result of the last sync. Hooks read it, so that they never use the network."""

import os
import time

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.project import Project
from mokata.records import Record
from mokata.storage.documents import read_disposable, render_document
from mokata.storage.files import write_atomic
from mokata.text import format_count
lazy from mokata.memory.outbox import Outbox


class SyncHealth(
    Record, keys={"error_kind": "fault", "undecided_count": "undecided", "unsent_files": "left"}
):
    checked_at: float = 0
    synced_at: float = 0
    error_kind: str = ""
    """The kind of the last error, unless a success followed it."""
    undecided_count: int = 0
    """How many subjects wait for a person."""
    unsent_files: tuple[str, ...] = ()
    """The journal's files that the last sync tried, and could not send."""
    is_behind: bool = False
    """A sync is needed, although the journal has no new file."""


class SyncState(Record):
    """The sync status of a clone in team mode."""

    health: SyncHealth
    pending_count: int
    """How many of the journal's files are yet to be sent."""

    @property
    def is_offline(self) -> bool:
        return bool(self.health.error_kind) or not self.health.synced_at

    @property
    def is_synced(self) -> bool:
        return not (self.is_offline or self.pending_count)

    def __str__(self) -> str:
        if self.is_synced:
            return "team"
        health, problems = self.health, []
        if self.is_offline:
            problems.append(
                f"offline ({health.error_kind})" if health.error_kind else "not synced yet"
            )
        if self.pending_count:
            problems.append(f"{format_count(self.pending_count, 'write')} waiting")
        if self.pending_count and health.undecided_count:
            problems.append(f"{health.undecided_count} to decide in `mokata sync`")
        return f"team ⚠ {', '.join(problems)}"


def read_sync_health(outbox: Outbox) -> SyncHealth:
    """Return the cached health, or the default if there is none."""
    return read_disposable(SyncHealth, _get_health_path(outbox)) or SyncHealth()


def record_sync_health(outbox: Outbox, error_kind: str = "", **changes: object) -> None:
    """Update the cached health with `error_kind`, `changes` and the current time."""
    health = read_sync_health(outbox).replace(
        checked_at=time.time(), error_kind=error_kind, **changes
    )
    write_atomic(_get_health_path(outbox), render_document(health), sync=False)


def mark_sync_needed(outbox: Outbox) -> None:
    """Make the next automatic sync due."""
    record_sync_health(outbox, is_behind=True)


def read_sync_state(project: Project, manifest: Manifest) -> SyncState | None:
    """Return the clone's sync status, or None in local mode."""
    if manifest.get_setting("mode") is not MemoryMode.TEAM:
        return None
    outbox = Outbox(project, manifest)
    return SyncState(read_sync_health(outbox), len(outbox.list_files()))


def format_mode_line(project: Project, manifest: Manifest) -> str:
    """Return `local`, `team`, or `team ⚠` followed by the problems."""
    return str(read_sync_state(project, manifest) or "local")


def _get_health_path(outbox: Outbox) -> str:
    return os.path.join(outbox.directory, "health.json")

"""Automatic syncs: around commands, and on a background thread in a server."""

import math
import os
import threading
import time
from contextlib import suppress

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.errors import MokataError
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.team.health import SyncState, read_sync_health, read_sync_state
lazy from mokata.memory.outbox import Outbox
lazy from mokata.team.grants import is_grants_approval_pending
lazy from mokata.team.replica import has_project_replica
lazy from mokata.team.shared_audit import share_audit_by_consent
lazy from mokata.team.sync import sync_team_memory
lazy from mokata.team.vectors import embed_new_items

_RETRY_SECONDS = 30
_REFRESH_SECONDS = 60
_IDLE_SECONDS = 1800
"""After this long without a tool call, polling stops so that the database can suspend."""

_wake_events: dict[str, threading.Event] = {}


def sync_after_write(project: Project, caller: Caller) -> str:
    """Sync after a command's write. Never raise; return a warning for the user, or ""."""
    state = _sync_if_due(project, caller, math.inf)
    return (
        f"{state}. Nothing is lost; `mokata sync` says more."
        if state and state.pending_count
        else ""
    )


def sync_before_read(project: Project, caller: Caller) -> str:
    """Sync before a command reads the replica. Never raise; return a warning, or ""."""
    state = _sync_if_due(project, caller, _REFRESH_SECONDS)
    is_behind = state and state.is_offline
    return f"{state}. This is the local copy; `mokata sync` says more." if is_behind else ""


def _sync_if_due(project: Project, caller: Caller, max_age_seconds: float) -> SyncState | None:
    with suppress(MokataError):
        if _is_sync_due(project, max_age_seconds):
            sync_team_memory(project, caller, timeout_seconds=0)
    with suppress(MokataError):
        return read_sync_state(project, Manifest.read(project))
    return None


def request_background_sync(project: Project, caller: Caller) -> None:
    """Wake the sync thread without blocking. A server calls this at startup and after each tool."""
    wake_event = _wake_events.setdefault(project.root, new_event := threading.Event())
    wake_event.set()
    if wake_event is new_event:
        threading.Thread(
            target=_run_sync_loop, args=(project, caller, wake_event), daemon=True
        ).start()


def _run_sync_loop(project: Project, caller: Caller, wake_event: threading.Event) -> None:
    """The process may exit at any point in this loop, because a sync survives being killed."""
    called_at, max_age_seconds = time.monotonic(), 0  # a new session always syncs first
    while True:
        if wake_event.wait(
            _RETRY_SECONDS if time.monotonic() < called_at + _IDLE_SECONDS else None
        ):
            wake_event.clear()
            called_at = time.monotonic()
        # The status line and `doctor` report a failure, and the next round tries again.
        with suppress(MokataError, OSError):
            if _is_sync_due(project, max_age_seconds):
                max_age_seconds = _REFRESH_SECONDS
                _run_full_sync(project, caller)


def _run_full_sync(project: Project, caller: Caller) -> None:
    sync_team_memory(project, caller)
    share_audit_by_consent(project, caller)
    embed_new_items(project)


def _is_sync_due(project: Project, max_age_seconds: float) -> bool:
    """With nothing to send, a sync is due once the last one is `max_age_seconds` old."""
    manifest = Manifest.read(project)
    if manifest.get_setting("mode") is not MemoryMode.TEAM:
        return False
    outbox = Outbox(project, manifest)
    health, now = read_sync_health(outbox), time.time()
    if health.error_kind and 0 <= now - health.checked_at < _RETRY_SECONDS:
        # so that consecutive commands wait for an unreachable server only once
        return False
    has_changes = tuple(map(os.path.basename, outbox.list_files())) != health.unsent_files
    is_stale = not 0 <= now - health.synced_at < max_age_seconds
    has_changes = has_changes or is_grants_approval_pending(project, manifest)
    return has_changes or is_stale or health.is_behind or not has_project_replica(project, outbox)

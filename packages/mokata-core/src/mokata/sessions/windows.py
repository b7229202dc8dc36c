"""The coding-agent windows that are open on a working tree. Each has its own MCP server.

A server holds a lock while it runs. The system releases the lock however the process ends, and
unlike a process id it is never reused.
"""

import os

from mokata.clock import get_timestamp
from mokata.errors import MokataError
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import (
    CLIENT_MARKERS,
    Caller,
    get_notice_path,
    get_pinned_run_id,
    read_session,
    sanitize_file_name,
)
from mokata.storage import lock
from mokata.storage.documents import read_disposable, render_document
from mokata.storage.files import list_directory, remove_file, write_atomic

WORKTREE_OFFER = (
    "Another agent window is open on this working tree, so their edits can collide. "
    '`mokata worktree create "<topic>"` gives one a tree of its own, if the person wants that.'
)


class Window(Record, keys={"has_client_id": "named_by_client", "pinned_run_id": "pinned"}):
    id: str
    started_at: str
    session: str = ""
    """The session that it last served."""
    has_client_id: bool = False
    """`session` is the id that hooks receive, and not one that the server generated."""
    pinned_run_id: str = ""


class _Registration:
    """This process's own entry."""

    directory = ""
    window: Window | None = None


_registration = _Registration()


def register_window(directory: str) -> None:
    """Register this process as a window of the project at `directory`, once that exists."""
    _registration.directory = directory
    sessions = (os.environ.get(markers.session_variable) for markers in CLIENT_MARKERS)
    session = next(filter(None, sessions), "")
    _write_entry(session, has_client_id=bool(session))


def update_window_session(project: Project, caller: Caller) -> None:
    """Update this window's entry with the session that it serves."""
    if _registration.directory and not (
        _registration.window and _registration.window.session == caller.session
    ):
        _write_entry(
            caller.session, has_client_id=bool(read_session(project, caller.session).client)
        )


def get_own_window_id() -> str:
    """Return the id of this process's window, or ""."""
    return _registration.window.id if _registration.window else ""


def read_windows(project: Project) -> dict[Window, bool]:
    """Map each window, oldest first, to whether it is live. Stale entries are then deleted."""
    names = (
        name for name in list_directory(project.get_local_path("windows")) if name.endswith(".json")
    )
    stored = (read_disposable(Window, project.get_local_path(f"windows/{name}")) for name in names)
    windows = sorted(filter(None, stored), key=lambda window: window.started_at)
    return {window: _is_live(project, window) for window in windows}


def get_worktree_offer(project: Project, caller: Caller, is_new_window: bool = True) -> str:
    """Return a line for the briefing, once per session, if another window is live."""
    live = [window for window, is_live in read_windows(project).items() if is_live]
    # The caller's own server may not have started, so a single window counts if its session
    # differs. A cleared or resumed window has a new session, while its server has the old one.
    has_other_session = is_new_window and any(
        window.has_client_id and window.session != caller.session for window in live
    )
    return (
        claim_worktree_offer(project, caller.session) if len(live) > 1 or has_other_session else ""
    )


def claim_worktree_offer(project: Project, key: str) -> str:
    """Return the offer on the first call for `key`, and "" afterwards."""
    notice_path = get_notice_path(project, key, "worktree")
    if os.path.exists(notice_path):
        return ""
    write_atomic(notice_path, "", sync=False)
    return WORKTREE_OFFER


def _write_entry(session: str, *, has_client_id: bool) -> None:
    project = Project.find(_registration.directory)
    if project is None:
        return
    try:
        window = _registration.window or _create_window(project)
        _registration.window = window.replace(session=session, has_client_id=has_client_id)
        write_atomic(
            _get_window_path(project, window, "json"),
            render_document(_registration.window),
            sync=False,
        )
    except OSError:
        return  # a server on a read-only disk still answers


def _create_window(project: Project) -> Window:
    window = Window(os.urandom(4).hex(), get_timestamp(), pinned_run_id=get_pinned_run_id())
    project.create_local_directory()
    os.makedirs(project.get_local_path("windows"), exist_ok=True)
    lock.acquire_lock(_get_window_path(project, window, "lock"), timeout_seconds=1)
    return window


def _is_live(project: Project, window: Window) -> bool:
    try:
        os.close(lock.acquire_lock(_get_window_path(project, window, "lock"), timeout_seconds=-1))
        for extension in ("json", "lock"):
            remove_file(_get_window_path(project, window, extension))
    except MokataError:
        return True
    except OSError:
        pass  # another reader dropped it first, or the disk is read-only
    return False


def _get_window_path(project: Project, window: Window, extension: str) -> str:
    return project.get_local_path(f"windows/{sanitize_file_name(window.id)}.{extension}")

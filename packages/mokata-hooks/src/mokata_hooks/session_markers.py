"""The hook's records in a project: which sessions it saw, and which calls are in progress."""

import os

from mokata.project import Project
from mokata.sessions import NOTICES_DIRECTORY, record_activity
from mokata.storage import remove_stale_files, write_atomic
from mokata_hooks.events import HookEvent, HookEventType
lazy from mokata.sessions import CALLS_DIRECTORY, record_tool_call


def is_probe() -> bool:
    """Return whether `doctor --wiring` launched the hook as a test, which must write nothing."""
    return os.environ.get("MOKATA_HOOK_PROBE") == "1"


def record_hook_event(project: Project, event: HookEvent) -> None:
    """Record that the hook fired, for which session, and any pending call to the MCP server."""
    if is_probe():
        return
    marker_path = project.get_local_path(f"fired/{event.client}.{event.event_type}")
    try:
        if os.path.exists(marker_path):
            os.utime(marker_path)
        else:
            project.create_local_directory()
            write_atomic(marker_path, "", sync=False)
        record_activity(project, event.session, event.client)
        if event.mokata_tool and event.session and event.event_type is HookEventType.BEFORE_TOOL:
            record_tool_call(project, event.mokata_tool, event.session, event.call_id)
    except OSError:
        return  # a full or read-only disk must not change a verdict


def remove_abandoned_markers(project: Project) -> None:
    """Remove the records of calls that never finished and of expired sessions."""
    for directory in (NOTICES_DIRECTORY, CALLS_DIRECTORY):
        remove_stale_files(project.get_local_path(directory))

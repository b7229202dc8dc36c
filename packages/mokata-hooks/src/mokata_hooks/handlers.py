"""Route each event type to its handler, which is imported only when it is needed."""

import os

from mokata.gates import resolve_path
from mokata.project import JOURNAL_FILE, OPEN_RUNS_DIRECTORY, Project
from mokata.sessions import Caller, Interface, get_pinned_run_id
from mokata.storage import list_directory
from mokata_hooks import session_markers
from mokata_hooks.events import HookEvent, HookEventType, Verdict
lazy from mokata.guard import build_call_name, find_session_project, find_snapshot_path
lazy from mokata.ledger import recover_transaction
lazy from mokata_hooks import turns
lazy from mokata_hooks.tool_calls import handle_after_command, handle_before_tool


def handle_event(event: HookEvent, subcommand: str) -> Verdict:
    """Return the verdict on `event`. `subcommand` selects which checks run."""
    project = _find_agent_project(event)
    caller = Caller(
        Interface.HOOK, event.session, is_known_agent=True, pinned_run_id=get_pinned_run_id()
    )
    if project:
        session_markers.record_hook_event(project, event)
    if event.event_type is HookEventType.BEFORE_TOOL and (
        event.writes or event.command is not None
    ):
        return handle_before_tool(event, project, caller, subcommand)
    if event.event_type is HookEventType.AFTER_TOOL and event.command is not None:
        return _handle_finished_command(event, caller)
    if event.event_type is HookEventType.STOP:
        return turns.handle_stop(event, project and _find_run_project(project, caller), caller)
    if event.event_type in (HookEventType.SESSION_START, HookEventType.PROMPT):
        return turns.handle_turn_start(event, project, caller)
    return Verdict()


def _find_run_project(project: Project, caller: Caller) -> Project:
    """A session that stops in a worktree without a run must still prove its own run."""
    if list_directory(project.get_local_path(OPEN_RUNS_DIRECTORY)):
        return project
    return find_session_project(project, caller) or project


def _find_agent_project(event: HookEvent) -> Project | None:
    """Find the agent's project, even if its working directory is now outside it."""
    project = Project.find(event.cwd)
    if project is None and event.root:
        project = Project.find(resolve_path(".", event.root))
    if project and os.path.exists(project.get_local_path(JOURNAL_FILE)):
        recover_transaction(project)
    return project


def _handle_finished_command(event: HookEvent, caller: Caller) -> Verdict:
    call_key = build_call_name(event.session, event.command_id)
    # The command may have changed directory, so also search the client's root.
    for directory in filter(None, (event.cwd, event.root)):
        if snapshot_path := find_snapshot_path(resolve_path(".", directory), call_key):
            return handle_after_command(event, snapshot_path, caller)
    return Verdict()

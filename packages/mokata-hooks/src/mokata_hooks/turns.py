"""Handle the start and end of an agent's turn: the briefing, and the check for unproven work."""

import os
import time
from itertools import dropwhile

from mokata.errors import MokataError
from mokata.project import Project
from mokata.sessions import Caller, get_notice_path
from mokata.storage import read_text, remove_file, write_atomic
from mokata.workflow import find_run_claimed_complete
from mokata_hooks import agent_path, session_markers
from mokata_hooks.events import HookEvent, HookEventType, Verdict
lazy from mokata.digests import hash_text
lazy from mokata.git import find_worktree_top
lazy from mokata.sessions import get_worktree_offer
lazy from mokata.storage import FileLock
lazy from mokata.workflow import (
    INIT_OFFER,
    append_project_knowledge,
    build_run_briefing,
    build_stop_message,
    recall_prompt_context,
)

# After these session sources, the agent's context may lack the briefing.
_CONTEXT_RESET_SOURCES = ("compact", "resume", "clear")
_DUPLICATE_SECONDS = 10  # two hooks may deliver one session start within this interval


def handle_turn_start(event: HookEvent, project: Project | None, caller: Caller) -> Verdict:
    """Brief a session when it starts. For a prompt, add what changed since and relevant facts."""
    is_prompt = event.event_type is HookEventType.PROMPT
    if not (is_prompt or session_markers.is_probe()):
        agent_path.extend_agent_path(event)
    if project and is_prompt:
        _reset_stop_marker(event, project)
    if not event.can_reply:
        return Verdict()
    if project is None:
        return Verdict(context="" if is_prompt else _offer_init(event))
    briefing = build_run_briefing(project, caller)
    update = _select_unsent_briefing(event, project, briefing)
    if update == briefing:  # the session has received no briefing
        session_markers.remove_abandoned_markers(project)
        notes = agent_path.format_path_advice(event), _offer_worktree(event, project, caller)
        update = append_project_knowledge(project, _join_nonempty(briefing, *notes))
    facts = recall_prompt_context(project, event.prompt) if is_prompt and event.prompt else ""
    return Verdict(context=_join_nonempty(update, facts))


def handle_stop(event: HookEvent, project: Project | None, caller: Caller) -> Verdict:
    """Refuse the stop, once, if the agent claims to have finished a run that is not proved."""
    if project is None or event.stop_hook_active or not event.can_reply:
        return Verdict()
    # If the client does not report an earlier refused stop, a marker file records it.
    marker_path = get_notice_path(project, event.session, "stop")
    if event.stop_hook_active is None and os.path.exists(marker_path):
        return Verdict()
    run = find_run_claimed_complete(project, caller, event.last_message)
    if run is None:
        return Verdict()
    reason = build_stop_message(project, caller, run, has_claim=event.last_message is not None)
    if reason and event.stop_hook_active is None:
        write_atomic(marker_path, reason.splitlines()[0], sync=False)
    return Verdict(reason)


def _join_nonempty(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _offer_init(event: HookEvent) -> str:
    """Offer once per repository. The marker is outside it, since it has not adopted mokata."""
    repository_root = find_worktree_top(os.path.realpath(event.cwd))
    cache_directory = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    marker_path = os.path.join(
        cache_directory, "mokata", "offered", hash_text(repository_root or "")[:32]
    )
    if repository_root is None or session_markers.is_probe() or os.path.exists(marker_path):
        return ""
    try:
        write_atomic(marker_path, "", sync=False)
    except OSError:
        return ""  # without the marker, the offer would repeat in every session
    return INIT_OFFER


def _offer_worktree(event: HookEvent, project: Project, caller: Caller) -> str:
    if session_markers.is_probe():
        return ""
    return get_worktree_offer(
        project, caller, is_new_window=event.source not in _CONTEXT_RESET_SOURCES
    )


def _reset_stop_marker(event: HookEvent, project: Project) -> None:
    """Allow one more refused stop, unless the client is passing the last reason as a prompt."""
    marker_path = get_notice_path(project, event.session, "stop")
    if (last_reason := read_text(marker_path)) and last_reason not in event.prompt:
        remove_file(marker_path)


def _select_unsent_briefing(event: HookEvent, project: Project, text: str) -> str:
    """Return the part of the briefing `text` that this session has not received."""
    stateless_result = text if event.event_type is HookEventType.SESSION_START else ""
    if not event.session or session_markers.is_probe():
        return stateless_result
    path = get_notice_path(project, event.session, "briefing")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with FileLock(os.path.join(os.path.dirname(path), ".lock"), timeout_seconds=1):
            return _record_briefing(event, path, text)
    except MokataError, OSError:
        return stateless_result


def _record_briefing(event: HookEvent, path: str, text: str) -> str:
    source = event.source if event.source in _CONTEXT_RESET_SOURCES else ""
    last_source, _, last_text = (read_text(path) or "").partition("\n")
    is_prompt = event.event_type is HookEventType.PROMPT
    if last_text == text and (is_prompt or (last_source == source and _is_recent(path))):
        return ""
    write_atomic(path, f"{source}\n{text}", sync=False)
    if not (is_prompt and last_text):
        return text
    update = "\n".join(dropwhile(last_text.splitlines().__contains__, text.splitlines()))
    return update and f"mokata: {update}"


def _is_recent(path: str) -> bool:
    return time.time() - os.path.getmtime(path) < _DUPLICATE_SECONDS

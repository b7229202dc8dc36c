"""Identifying the agent session that calls one of mokata's MCP tools.

The server's environment is unreliable: some clients put no session there, and Claude Code keeps the
first one after `/clear`. The hook sees each call just before the server does, and records it.
"""

import os
import time
from collections.abc import Mapping

from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import sanitize_file_name
from mokata.storage.documents import read_disposable, render_document
from mokata.storage.files import list_directory, write_atomic

CALLS_DIRECTORY = "calls"
_CALL_KEYS = ("claudecode/toolUseId", "callId")
_SESSION_KEYS = ("sessionId", "threadId")
_MAX_AGE_SECONDS = 15 * 60  # the client may prompt the user between the hook and the call


class ToolCallRecord(Record, keys={"client_pid": "client_process"}):
    tool: str
    session: str
    call: str
    client_pid: int


def record_tool_call(project: Project, tool: str, session: str, call: str) -> None:
    """Record a call for `claim_tool_call`. `tool` is the name without the client's prefix."""
    path = project.get_local_path(
        f"{CALLS_DIRECTORY}/{'.'.join(map(sanitize_file_name, (session, tool, call)))}.json"
    )
    project.create_local_directory()
    write_atomic(
        path, render_document(ToolCallRecord(tool, session, call, os.getppid())), sync=False
    )


def claim_tool_call(project: Project, tool: str, meta: Mapping[str, object]) -> str:
    """Return the session that makes this call, or "" if unknown. `meta` is the call's `_meta`.

    Call this once per tool call, because it deletes the record.
    """
    call = _get_first_string(meta, _CALL_KEYS)
    meta_session = _get_first_string(meta, _SESSION_KEYS)
    for path, record in _list_candidates(project, tool, call):
        if call or meta_session in ("", record.session):
            try:
                os.remove(path)
            except OSError:
                continue  # another server claimed it first
            return record.session
    return meta_session


def _list_candidates(project: Project, tool: str, call: str) -> list[tuple[str, ToolCallRecord]]:
    """Records from the process that started this server come first, then the newest."""
    ranked = []
    for name in list_directory(project.get_local_path(CALLS_DIRECTORY)):
        path = project.get_local_path(f"{CALLS_DIRECTORY}/{name}")
        record, age = read_disposable(ToolCallRecord, path), _get_age_seconds(path)
        if (
            record
            and record.tool == tool
            and (record.call == call if call else age < _MAX_AGE_SECONDS)
        ):
            ranked.append((record.client_pid != os.getppid(), age, path, record))
    return [(path, record) for _, _, path, record in sorted(ranked)]


def _get_age_seconds(path: str) -> float:
    try:
        return time.time() - os.path.getmtime(path)
    except OSError:
        return _MAX_AGE_SECONDS


def _get_first_string(meta: Mapping[str, object], keys: tuple[str, ...]) -> str:
    return next((value for key in keys if isinstance(value := meta.get(key), str)), "")

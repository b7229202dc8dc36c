"""Identifying the caller: agent sessions, their tool calls and their windows."""

lazy from mokata.sessions.caller import (
    NOTICES_DIRECTORY,
    Caller,
    Interface,
    get_notice_path,
    get_pinned_run_id,
    record_activity,
)
lazy from mokata.sessions.tool_calls import CALLS_DIRECTORY, claim_tool_call, record_tool_call
lazy from mokata.sessions.windows import get_worktree_offer, register_window, update_window_session

__all__ = [
    "CALLS_DIRECTORY",
    "NOTICES_DIRECTORY",
    "Caller",
    "Interface",
    "claim_tool_call",
    "get_notice_path",
    "get_pinned_run_id",
    "get_worktree_offer",
    "record_activity",
    "record_tool_call",
    "register_window",
    "update_window_session",
]

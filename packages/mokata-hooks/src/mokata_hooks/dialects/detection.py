"""Detect the client from its payload, since several clients run Claude Code's hook settings."""

import os

from mokata_hooks.dialects.model import Dialect, Payload
lazy from mokata_hooks.dialects import (
    cascade,
    claude,
    codex,
    copilot,
    cursor,
    devin,
    gemini,
    opencode,
    vscode,
)

_GEMINI_EVENTS = ("BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "PreCompress")
_COPILOT_FIELDS = ("initial_prompt", "stop_reason", "stopReason", "tool_result")
# Copilot CLI sends these only beside one of its own.
_VSCODE_FIELDS = ("tool_use_id", "transcript_path", "stop_hook_active")
_DEVIN_TOOLS = ("exec", "write", "edit", "notebook_edit", "write_to_process")


def detect_dialect(payload: Payload) -> Dialect:
    """Detect the client. `payload` outranks the environment, which a nested client inherits."""
    match payload:
        case {"agent_action_name": _}:
            return cascade.DIALECT
        case {"conversation_id": _} | {"cursor_version": _}:
            return cursor.DIALECT
        case {"directory": _}:
            return opencode.DIALECT
        case {"toolName": _}:
            return copilot.DIALECT
    if payload.get("hook_event_name") in _GEMINI_EVENTS:
        return gemini.DIALECT
    if "timestamp" in payload or "sessionId" in payload:
        return _detect_timestamped_dialect(payload)
    if "turn_id" in payload or "/rollout-" in _get_transcript_path(payload):
        return codex.DIALECT
    is_devin = "DEVIN_PROJECT_DIR" in os.environ or payload.get("tool_name") in _DEVIN_TOOLS
    return devin.DIALECT if is_devin and not _get_transcript_path(payload) else claude.DIALECT


def _detect_timestamped_dialect(payload: Payload) -> Dialect:
    is_gemini_session = (payload.get("session_id") or "") == os.environ.get("GEMINI_SESSION_ID")
    if is_gemini_session or "/.gemini/" in _get_transcript_path(payload):
        return gemini.DIALECT
    if "COPILOT_CLI" in os.environ or any(field in payload for field in _COPILOT_FIELDS):
        return copilot.DIALECT
    return vscode.DIALECT if any(field in payload for field in _VSCODE_FIELDS) else copilot.DIALECT


def _get_transcript_path(payload: Payload) -> str:
    return str(payload.get("transcript_path") or "").replace("\\", "/")

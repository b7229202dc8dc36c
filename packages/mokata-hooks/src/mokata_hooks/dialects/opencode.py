"""OpenCode, whose callbacks' arguments come through the plugin that `setup` writes."""

from mokata_hooks.dialects.model import (
    BLOCK_EXIT_CODE,
    TEXT_PLACEHOLDER,
    Dialect,
    Payload,
    ResponseTemplate,
)
from mokata_hooks.events import HookEventType


def _guess_event(payload: Payload) -> str:
    match payload:
        case {"input": {"tool": _, "args": _}}:
            return "tool.execute.after"
        case {"output": {"parts": _}}:
            return "chat.message"
    return ""


DIALECT = Dialect(
    "opencode",
    event_paths=("event", "input.type"),
    session_paths=("input.sessionID", "input.properties.sessionID", "input.properties.info.id"),
    cwd_paths=("directory",),
    root_paths=("directory",),
    call_id_paths=("input.callID",),
    tool_paths=("input.tool",),
    arguments_paths=("input.args", "output.args"),
    guess_event=_guess_event,
    refusal=ResponseTemplate(BLOCK_EXIT_CODE),
    post_command_refusal=ResponseTemplate(BLOCK_EXIT_CODE),
    stop_refusal=None,
    context_reply=ResponseTemplate(0, {"context": TEXT_PLACEHOLDER}),
    context_events=(HookEventType.SESSION_START, HookEventType.PROMPT),
)

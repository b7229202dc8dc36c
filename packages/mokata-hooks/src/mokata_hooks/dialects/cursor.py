"""Cursor. Only a tool call can be refused with exit 2; all else is read from standard output."""

from mokata_hooks.dialects.model import BLOCK_EXIT_CODE, TEXT_PLACEHOLDER, Dialect, ResponseTemplate
from mokata_hooks.events import HookEventType

_CONTEXT = ResponseTemplate(0, {"additional_context": TEXT_PLACEHOLDER})
_ALLOW = ResponseTemplate(0, {"permission": "allow"})
_CONTINUE = ResponseTemplate(0, {"continue": True})

DIALECT = Dialect(
    "cursor",
    session_paths=("conversation_id", "session_id"),
    root_paths=("$CURSOR_PROJECT_DIR", "workspace_roots.0"),
    arguments_paths=("tool_input", "."),  # `beforeShellExecution` has the command at its top level
    stop_hook_active_paths=("loop_count",),
    refusal=ResponseTemplate(
        BLOCK_EXIT_CODE,
        {"permission": "deny", "user_message": TEXT_PLACEHOLDER, "agent_message": TEXT_PLACEHOLDER},
    ),
    post_command_refusal=_CONTEXT,
    stop_refusal=ResponseTemplate(0, {"followup_message": TEXT_PLACEHOLDER}),
    context_reply=_CONTEXT,
    context_events=(HookEventType.SESSION_START, HookEventType.AFTER_TOOL),
    allow_replies=frozendict({HookEventType.BEFORE_TOOL: _ALLOW, HookEventType.PROMPT: _CONTINUE}),
)

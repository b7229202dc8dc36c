"""Copilot CLI: camelCase from its own hook files, and PascalCase when it runs Claude Code's.

Except before a tool, it treats exit code 2 as a broken hook and passes nothing to the model.
"""

from mokata_hooks.dialects.model import (
    BLOCK_BODY,
    NESTED_CONTEXT_BODY,
    TEXT_PLACEHOLDER,
    Dialect,
    Payload,
    ResponseTemplate,
)

# A camelCase payload shows its event only by its fields. The first that it has decides.
_EVENT_NAMES_BY_FIELD = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
    "trigger": "preCompact",
    "reason": "sessionEnd",
}
# Both forms, because some of VS Code's payloads are just like these.
CONTEXT_REPLY = ResponseTemplate(0, {"additionalContext": TEXT_PLACEHOLDER, **NESTED_CONTEXT_BODY})


def _guess_event(payload: Payload) -> str:
    return next((event for field, event in _EVENT_NAMES_BY_FIELD.items() if field in payload), "")


DIALECT = Dialect(
    "copilot",
    session_paths=("sessionId", "session_id"),
    root_paths=("$COPILOT_PROJECT_DIR",),
    tool_paths=("toolName", "tool_name"),
    arguments_paths=("toolArgs", "tool_input"),
    guess_event=_guess_event,
    post_command_refusal=CONTEXT_REPLY,
    stop_refusal=ResponseTemplate(0, BLOCK_BODY),
    context_reply=CONTEXT_REPLY,
)

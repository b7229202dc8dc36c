"""What a dialect declares. The defaults are Claude Code's, which most clients imitate."""

lazy from collections.abc import Callable
lazy from typing import Any

from mokata.records import Record
from mokata_hooks.events import HookEventType

Payload = dict[str, "Any"]

# Placeholders in a reply's body for the message and the client's name for the event.
TEXT_PLACEHOLDER = "<text>"
EVENT_PLACEHOLDER = "<event>"

BLOCK_EXIT_CODE = 2
NESTED_CONTEXT_BODY = {
    "hookSpecificOutput": {
        "hookEventName": EVENT_PLACEHOLDER,
        "additionalContext": TEXT_PLACEHOLDER,
    }
}
BLOCK_BODY = {"decision": "block", "reason": TEXT_PLACEHOLDER}


class ResponseTemplate(Record):
    """A block reason also goes to stderr, whatever `exit_code` is."""

    exit_code: int = 0
    body: Payload | None = None


def _guess_no_event(_payload: Payload) -> str:
    return ""


class Dialect(Record):
    client: str

    # Each field lists dotted payload paths, and the first that exists is used. `$NAME` is an
    # environment variable, and "." is the entire payload.
    event_paths: tuple[str, ...] = ("hook_event_name",)
    session_paths: tuple[str, ...] = ("session_id",)
    cwd_paths: tuple[str, ...] = ("cwd",)
    root_paths: tuple[str, ...] = ("$CLAUDE_PROJECT_DIR",)
    call_id_paths: tuple[str, ...] = ("tool_use_id",)
    tool_paths: tuple[str, ...] = ("tool_name",)
    arguments_paths: tuple[str, ...] = ("tool_input",)
    prompt_paths: tuple[str, ...] = ("prompt",)
    stop_hook_active_paths: tuple[str, ...] = ("stop_hook_active",)
    last_message_paths: tuple[str, ...] = ("last_assistant_message",)

    guess_event: "Callable[[Payload], str]" = _guess_no_event  # noqa: UP037
    """For a payload that does not name its event."""
    starts_in_root: bool = False
    """The client starts its hooks in the directory that it was opened on."""
    has_unseen_input: bool = False
    """The agent can type into a running command, and no hook is called for that."""

    # One refusal that Claude Code, Codex, Gemini and Copilot all obey and pass on to the model, so
    # that it holds even if the client is mistaken for another.
    refusal: ResponseTemplate = ResponseTemplate(
        BLOCK_EXIT_CODE,
        {**BLOCK_BODY, "permissionDecision": "deny", "permissionDecisionReason": TEXT_PLACEHOLDER},
    )
    post_command_refusal: ResponseTemplate = ResponseTemplate(BLOCK_EXIT_CODE, BLOCK_BODY)
    """Reports a violation by a command that has already run."""
    stop_refusal: ResponseTemplate | None = ResponseTemplate(BLOCK_EXIT_CODE, BLOCK_BODY)
    context_reply: ResponseTemplate = ResponseTemplate(0, NESTED_CONTEXT_BODY)
    context_events: tuple[HookEventType, ...] = (
        HookEventType.SESSION_START,
        HookEventType.PROMPT,
        HookEventType.AFTER_TOOL,
    )
    allow_replies: frozendict[HookEventType, ResponseTemplate] = frozendict()
    """For the events at which the client needs explicit permission to continue."""

    def get_block_reply(self, event_type: HookEventType) -> ResponseTemplate | None:
        """Return the reply that blocks at `event_type`, or None if the client has none."""
        replies = {
            HookEventType.BEFORE_TOOL: self.refusal,
            HookEventType.AFTER_TOOL: self.post_command_refusal,
            HookEventType.STOP: self.stop_refusal,
        }
        return replies.get(event_type)

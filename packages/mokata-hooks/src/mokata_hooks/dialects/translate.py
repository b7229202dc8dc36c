"""Translate a client's payload to an event, and a verdict to that client's response."""

import os
import time
lazy import zlib

from mokata import fast_json
from mokata.gates import resolve_path
from mokata_hooks.dialects import tools
from mokata_hooks.dialects.detection import detect_dialect
from mokata_hooks.dialects.model import (
    EVENT_PLACEHOLDER,
    TEXT_PLACEHOLDER,
    Payload,
    ResponseTemplate,
)
from mokata_hooks.dialects.payloads import get_text, get_value
from mokata_hooks.dialects.tools import ToolKind
from mokata_hooks.events import HookEvent, HookEventType, HookResponse, Verdict
lazy from mokata.text import escape_control_characters
lazy from mokata_hooks.dialects import edits

# Every client's names, in lower case.
_EVENT_NAMES = {
    HookEventType.BEFORE_TOOL: """
        pretooluse beforetool beforeshellexecution tool.execute.before
        pre_write_code pre_run_command pre_mcp_tool_use""",
    HookEventType.AFTER_TOOL: """
        posttooluse posttoolusefailure aftertool tool.execute.after post_run_command""",
    HookEventType.SESSION_START: "sessionstart session.created",
    HookEventType.PROMPT: """
        userpromptsubmit userpromptsubmitted beforeagent beforesubmitprompt chat.message
        pre_user_prompt""",
    HookEventType.STOP: "stop agentstop afteragent session.idle",
}
_INTERRUPTED_STATUSES = ("aborted", "error")


class ClientMessage:
    """One payload in its client's dialect. Only `parse_event` fails on a malformed one."""

    def __init__(self, payload: Payload, event_name: str = "") -> None:
        """`event_name` comes from the command line, and applies if `payload` names no event."""
        self.payload = payload
        self.dialect = detect_dialect(payload)
        payload_name = get_value(payload, self.dialect.event_paths)
        payload_name = payload_name if isinstance(payload_name, str) else ""
        self.event_name = (
            payload_name or event_name or self.dialect.guess_event(payload) or "PreToolUse"
        )
        event_types = (
            t for t, names in _EVENT_NAMES.items() if self.event_name.lower() in names.split()
        )
        self.event_type = next(event_types, HookEventType.OTHER)
        tool = get_value(payload, self.dialect.tool_paths)
        self.arguments = get_value(payload, self.dialect.arguments_paths)
        self.tool_kind = tools.classify_tool(tool if isinstance(tool, str) else "", self.arguments)

    @property
    def may_write(self) -> bool:
        return self.event_type is HookEventType.BEFORE_TOOL and self.tool_kind is not None

    def parse_event(self) -> HookEvent:
        """Parse the payload. Raise if a required field is missing or has the wrong type."""
        dialect, event_type = self.dialect, self.event_type
        root = _normalize_drive_path(self._get_text(dialect.root_paths)) or (
            os.getcwd() if dialect.starts_in_root else ""
        )
        cwd = _normalize_drive_path(self._get_text(dialect.cwd_paths)) or root or os.getcwd()
        timestamp = self.payload.get("timestamp")
        event = HookEvent(
            event_type=event_type,
            client=dialect.client,
            session=self._get_text(dialect.session_paths),
            cwd=resolve_path(".", cwd),
            root=root,
            call_id=self._get_text(dialect.call_id_paths) or _normalize_timestamp(timestamp),
            can_reply=event_type in dialect.context_events
            or dialect.get_block_reply(event_type) is not None,
        )
        if event_type in (HookEventType.BEFORE_TOOL, HookEventType.AFTER_TOOL):
            return self._add_tool_fields(event)
        if event_type is HookEventType.STOP:
            return self._add_stop_fields(event)
        return event.replace(
            source=self._get_text(("source",)), prompt=self._get_text(dialect.prompt_paths)
        )

    def build_response(self, verdict: Verdict) -> HookResponse:
        """Format `verdict` as the exit code and output that this client obeys."""
        texts = verdict.block_reason, verdict.context, verdict.warning
        if any(texts):
            verdict = Verdict(*map(escape_control_characters, texts))
        dialect, text = self.dialect, verdict.block_reason or verdict.context
        if verdict.block_reason:
            reply = dialect.get_block_reply(self.event_type)
        elif verdict.context and self.event_type in dialect.context_events:
            reply = dialect.context_reply
        else:
            reply = dialect.allow_replies.get(self.event_type)
        reply = reply or ResponseTemplate()
        body = reply.body and fast_json.dumps(
            _fill_template(reply.body, {TEXT_PLACEHOLDER: text, EVENT_PLACEHOLDER: self.event_name})
        )
        # Context for a tool call that the client cannot pass to the agent still goes to its log.
        is_undeliverable = (
            self.tool_kind is not None and self.event_type not in dialect.context_events
        )
        stderr = (
            verdict.block_reason or verdict.warning or (verdict.context if is_undeliverable else "")
        )
        return HookResponse(reply.exit_code, body or "", stderr)

    def _get_text(self, paths: tuple[str, ...]) -> str:
        return get_text(self.payload, paths) or ""

    def _add_tool_fields(self, event: HookEvent) -> HookEvent:
        tool, kind = self._get_text(self.dialect.tool_paths), self.tool_kind
        if kind is None:
            return event.replace(mokata_tool=tools.get_mokata_tool_name(tool, self.arguments))
        if kind in (ToolKind.SHELL, ToolKind.TERMINAL):
            fields = tools.parse_arguments(self.arguments)
            command = tools.get_command(kind, fields)
            return event.replace(
                command=command,
                has_unseen_input=self.dialect.has_unseen_input,
                command_id=self._get_text(self.dialect.call_id_paths)
                or _compute_checksum(command or ""),
                cwd=resolve_path(tools.get_working_directory(fields), event.cwd),
                root=event.root or event.cwd,
            )
        if event.event_type is HookEventType.AFTER_TOOL:
            return event
        fields = tools.parse_arguments(self.arguments)
        if kind is ToolKind.DELETE:
            return event.replace(writes=(edits.build_deletion(fields),))
        return event.replace(writes=edits.predict_file_writes(fields, event.cwd))

    def _add_stop_fields(self, event: HookEvent) -> HookEvent:
        stop_hook_active = get_value(self.payload, self.dialect.stop_hook_active_paths)
        return event.replace(
            # An agent that the user interrupted claims nothing, and must stay stopped.
            can_reply=event.can_reply and self.payload.get("status") not in _INTERRUPTED_STATUSES,
            stop_hook_active=None if stop_hook_active is None else bool(stop_hook_active),
            last_message=get_text(self.payload, self.dialect.last_message_paths),
        )


def _normalize_drive_path(path: str) -> str:
    """Editors built on VS Code write a Windows directory as `/d:/repo`."""
    return path[1:] if path.startswith("/") and path[2:4] == ":/" else path


def _normalize_timestamp(timestamp: object) -> str:
    """All hooks of one event share a timestamp, but Copilot formats it in two ways."""
    if isinstance(timestamp, int):
        seconds, milliseconds = divmod(timestamp, 1000)
        return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds))
    return timestamp if isinstance(timestamp, str) else ""


def _compute_checksum(command: str) -> str:
    return f"{zlib.crc32(command.encode(errors='replace')):08x}"


def _fill_template(template: object, values: dict[str, str]) -> object:
    if isinstance(template, dict):
        return {key: _fill_template(value, values) for key, value in template.items()}
    return values.get(template, template) if isinstance(template, str) else template

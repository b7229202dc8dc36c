"""Route the hook's arguments and the payload on standard input to a response.

An error here blocks a tool call that may write, and lets every other event pass with a warning.
"""

import os
import sys

from mokata import fast_json
from mokata_hooks.deadline import DeadlineExceededError, stop_interrupts
from mokata_hooks.events import HookResponse, Verdict
lazy from mokata import __version__
lazy from mokata.project import Project
lazy from mokata_hooks.check_files import check_files
lazy from mokata_hooks.dialects.model import Payload
lazy from mokata_hooks.dialects.payloads import parse_truncated_object
lazy from mokata_hooks.dialects.translate import ClientMessage
lazy from mokata_hooks.fallback import run_fallback
lazy from mokata_hooks.handlers import handle_event
lazy from mokata_hooks.statusline import render_status_line

_USAGE = """\
usage: mokata-hook guard [--event NAME]     evaluate the event on standard input
       mokata-hook gate-guard | secret-guard [--path FILE | --command CMD] [--cwd DIR]
       mokata-hook session-start | user-prompt-submit | stop
       mokata-hook check-files FILE...      evaluate files that are already written
       mokata-hook statusline
       mokata-hook setup | unsetup CLIENT"""
# The event that each subcommand stands for, unless the payload names another.
_DEFAULT_EVENT_NAMES = {
    "guard": "",
    "gate-guard": "",
    "secret-guard": "",
    "session-start": "SessionStart",
    "user-prompt-submit": "UserPromptSubmit",
    "stop": "Stop",
}


def run_subcommand(subcommand: str, *arguments: str) -> HookResponse:
    """Run `subcommand` and return the exit code and output of the process."""
    if subcommand in ("--help", "-h") or arguments[:1] in (("--help",), ("-h",)):
        return HookResponse(stdout=_USAGE)
    if subcommand in _DEFAULT_EVENT_NAMES:
        return _respond_to_event(subcommand, _parse_options(arguments))
    if subcommand == "statusline":
        return HookResponse(stdout=render_status_line(_read_stdin()))
    if subcommand == "check-files" and arguments:
        return check_files(arguments)
    if subcommand == "--version":
        return HookResponse(stdout=f"mokata-hook {__version__}")
    return HookResponse(1, stderr=_USAGE)  # not 2, which a client would take for a refusal


def _parse_options(arguments: tuple[str, ...]) -> dict[str, str]:
    options, remaining = {}, iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        options[name] = value if equals else next(remaining, "")
    return options


def _respond_to_event(subcommand: str, options: dict[str, str]) -> HookResponse:
    event_name, text = options.get("--event") or _DEFAULT_EVENT_NAMES[subcommand], ""
    message = None
    try:
        payload = _build_payload_from_options(options)
        if payload is None:
            text = _read_stdin()
            if _is_blank(text) and not _is_in_project(options.get("--cwd")):
                return HookResponse()
            payload = _parse_payload(text)
        if "--cwd" in options:
            payload["cwd"] = options["--cwd"]
        message, text = ClientMessage(payload, event_name), ""  # a large write is held only once
        return message.build_response(handle_event(message.parse_event(), subcommand))
    except (Exception, DeadlineExceededError) as error:
        stop_interrupts()
        try:
            return _respond_to_error(
                error, message or ClientMessage(parse_truncated_object(text), event_name)
            )
        except Exception:  # a module that formats the answer is broken too
            text = fast_json.dumps(message.payload) if message else text
            response = text and _query_fallback(
                _format_error(error), text, options.get("--event", "")
            )
            if not response:
                raise
            return response


def _build_payload_from_options(options: dict[str, str]) -> Payload | None:
    if "--path" in options:
        return {"tool_name": "Edit", "tool_input": {"file_path": options["--path"]}}
    if "--command" in options:
        return {"tool_name": "Bash", "tool_input": {"command": options["--command"]}}
    return None


def _read_stdin() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    # Bytes, because the console's code page is not what clients send.
    return sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff")


def _is_blank(text: str) -> bool:
    return not text or text.isspace()


def _parse_payload(text: str) -> Payload:
    if _is_blank(text):
        raise ValueError("the payload is empty")
    payload = fast_json.loads(text)
    if not isinstance(payload, dict):
        raise TypeError("the payload is not a JSON object")
    return payload


def _is_in_project(directory: str | None) -> bool:
    return any(
        Project.find(path or ".") for path in (directory, os.environ.get("CLAUDE_PROJECT_DIR"))
    )


def _respond_to_error(error: BaseException, message: ClientMessage) -> HookResponse:
    cause = _format_error(error)
    is_broken = isinstance(error, ImportError | SyntaxError)
    if not message.may_write or (is_broken and _is_allowed_by_fallback(message)):
        return message.build_response(Verdict(warning=f"mokata-hook skipped this event ({cause})."))
    remedy = (
        "Ask the person to reinstall mokata, then run `mokata doctor --wiring`."
        if is_broken
        else "Try it again; if this persists, ask the person to run `mokata doctor --wiring`."
    )
    reason = f"BLOCKED [hook-fault] mokata could not evaluate this call ({cause}). {remedy}"
    return message.build_response(Verdict(reason))


def _format_error(error: BaseException) -> str:
    try:
        from mokata.secrets import redact_secrets as redact
    except Exception:
        return type(error).__name__  # the error's text may quote a secret
    return redact(" ".join(f"{type(error).__name__}: {error}".split()))[:300]


def _is_allowed_by_fallback(message: ClientMessage) -> bool:
    """The fallback recognizes simple read-only commands without the shell analyzer."""
    response = _query_fallback("a module cannot be imported", fast_json.dumps(message.payload))
    return response is not None and response.exit_code == 0


def _query_fallback(cause: str, payload: str, event_name: str = "") -> HookResponse | None:
    result = run_fallback(cause, ["guard", "--event", event_name], payload.encode(errors="replace"))
    if result is None:
        return None
    stdout, stderr = (
        output.decode(errors="replace").strip() for output in (result.stdout, result.stderr)
    )
    return HookResponse(result.returncode, stdout, stderr)

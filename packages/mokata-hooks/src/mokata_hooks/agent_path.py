"""Make `mokata` runnable in the agent's shell, even if its environment is not activated."""

import os
lazy import shlex
lazy import shutil

from mokata.storage import read_text
from mokata_hooks.events import HookEvent, HookEventType
lazy from mokata.harness import find_installed_program

_PROGRAM = "mokata"


def extend_agent_path(event: HookEvent) -> None:
    """Add mokata's directory to PATH in CLAUDE_ENV_FILE, which Claude Code runs before commands."""
    script = os.environ.get("CLAUDE_ENV_FILE")
    if event.client != "claude" or not script or _is_on_path():
        return
    if program := find_installed_program(_PROGRAM):
        # Appended, so that the `python` beside mokata does not shadow the project's.
        line = f'export PATH="$PATH":{_quote_shell_path(os.path.dirname(program))}\n'
        if line not in (read_text(script) or ""):
            os.makedirs(os.path.dirname(script) or ".", exist_ok=True)
            with open(script, "a", encoding="utf-8", newline="\n") as file:
                file.write(f"\n{line}")


def format_path_advice(event: HookEvent) -> str:
    """Return the briefing's line on how to call `mokata`, or "" if it needs none."""
    if _is_on_path():
        return ""
    program = find_installed_program(_PROGRAM)
    if not program:
        return "The `mokata` command is not installed here. If you need it, ask the person."
    # Claude Code names its script only at the start, and OpenCode's plugin extends PATH itself.
    is_extended = (
        "CLAUDE_ENV_FILE" in os.environ or event.event_type is not HookEventType.SESSION_START
    )
    if event.client == "opencode" or (event.client == "claude" and is_extended):
        return ""
    return f"`mokata` is not on your PATH. Wherever it is named, run {_quote_shell_path(program)}"


def _is_on_path() -> bool:
    return shutil.which(_PROGRAM) is not None


def _quote_shell_path(path: str) -> str:
    """Git Bash spells `C:\\x` as `/c/x`: in PATH a colon would split it."""
    drive, rest = os.path.splitdrive(path)
    if drive.endswith(":"):
        path = f"/{drive[0].lower()}{rest}"
    return shlex.quote(path.replace(os.sep, "/"))

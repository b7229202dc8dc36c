"""`mokata-hook statusline`: the mode, the stage and the active skill, under the agent's prompt."""

import os
lazy import subprocess

from mokata import fast_json
from mokata.config import Manifest
from mokata.errors import MokataError
from mokata.gates import resolve_path
from mokata.project import Project
from mokata.runs import find_governing_runs
from mokata.sessions import Caller, Interface, get_pinned_run_id
from mokata.skills import format_skill_badge
from mokata.storage import read_text
from mokata.text import escape_control_characters, escape_newlines, format_count
from mokata.workflow import get_run_position
from mokata_hooks.dialects.model import Payload
from mokata_hooks.dialects.payloads import get_value

_DIRECTORY_KEYS = ("workspace.current_dir", "cwd", "workspace.project_dir")
_MAX_TITLE_LENGTH = 40
_TIMEOUT_SECONDS = 10
_NESTED_VARIABLE = "MOKATA_IN_STATUS_LINE"
"""Set for the user's own status line command, which may itself call mokata's."""


def render_status_line(text: str) -> str:
    """Render the user's and mokata's lines for the payload `text`. Each fails independently."""
    user_line, mokata_line = _render_user_line(text), _render_mokata_line(text)
    # The user's script may already include mokata's line.
    if mokata_line in user_line:
        return user_line
    return "\n".join(filter(None, (user_line, mokata_line)))


def _render_mokata_line(text: str) -> str:
    """Return "" outside a project."""
    try:
        line = " · ".join(_list_segments(_parse_json_object(text)))
        return escape_control_characters(escape_newlines(line))
    except Exception as error:
        cause = "state unreadable" if isinstance(error, MokataError) else "status unknown"
        return f"mokata · {cause}: run `mokata doctor`"


def _render_user_line(text: str) -> str:
    """A committed status line overrides the user's own setting, so run that command too."""
    command = _read_user_command()
    if not command:
        return ""
    try:
        process = subprocess.run(
            command,
            shell=True,
            input=text.encode(),
            env={**os.environ, _NESTED_VARIABLE: "1"},
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except OSError, ValueError, subprocess.TimeoutExpired:
        return ""
    return process.stdout.decode(errors="replace").rstrip("\n")


def _read_user_command() -> str:
    directory = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    try:
        settings = _parse_json_object(read_text(os.path.join(directory, "settings.json")) or "")
    except MokataError, OSError:
        return ""
    command = get_value(settings, ("statusLine.command",))
    is_user_command = isinstance(command, str) and "mokata-hook" not in command
    return str(command) if is_user_command and _NESTED_VARIABLE not in os.environ else ""


def _parse_json_object(text: str) -> Payload:
    try:
        payload = fast_json.loads(text)
    except ValueError:
        return {}
    return payload if isinstance(payload, dict) else {}


def _list_segments(payload: Payload) -> list[str]:
    values = (get_value(payload, (key,)) for key in _DIRECTORY_KEYS)
    directories = [value for value in values if isinstance(value, str)] or ["."]
    project = next(filter(None, (Project.find(resolve_path(".", d)) for d in directories)), None)
    if project is None:
        return []
    manifest = Manifest.read(project)
    if not manifest.get_setting("ux.statusline"):
        return []
    segments = ["mokata", manifest.get_optional(str, "settings", "mode", default="local")]
    session = str(payload.get("session_id") or "")
    runs = find_governing_runs(
        project, Caller(Interface.HOOK, session, pinned_run_id=get_pinned_run_id())
    )
    if not runs:
        return [*segments, "no run"]
    position = get_run_position(project, runs[-1])
    if manifest.get_setting("ux.badge_verbosity") == "minimal":
        return ["mokata", position.stage]
    title = runs[-1].name or position.title
    title = title[: _MAX_TITLE_LENGTH - 1] + "…" if title[_MAX_TITLE_LENGTH:] else title
    other_runs = f" (+{len(runs) - 1} more)" if runs[1:] else ""
    lanes = [format_count(len(runs[-1].open_lanes), "lane")] if runs[-1].open_lanes else []
    segments += f"{title or position.run}{other_runs}", f"stage {position.stage}"
    return [*segments, *lanes, format_skill_badge(position.skill)]

"""The context that the hook gives an agent at session start and with each prompt."""

from mokata.config.manifest import Manifest
from mokata.config.settings import SETTINGS, BrainstormMode
from mokata.errors import InvalidInputError, MokataError
from mokata.project import STATE_DIRECTORY, Project
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller
from mokata.storage.files import read_text
from mokata.team.health import format_mode_line
from mokata.text import collapse_whitespace, escape_control_characters, escape_newlines, format_list
from mokata.tokens import estimate_tokens, truncate_to_budget
from mokata.workflow.next_step import OPEN_RUN_STEP, get_run_position
lazy from mokata.config.routing import resolve_routes
lazy from mokata.config.stack import validate_manifest
lazy from mokata.memory.local import LocalMemory
lazy from mokata.memory.prompt_context import build_briefing_lines, format_prompt_context
lazy from mokata.skills.project import get_brainstorm_note

GROUND_RULES = """\
mokata guards this project: spec first, test first, inside the approved scope, no secrets.
- Only `mokata test` records evidence. Work is done when `mokata verify` exits 0, not before.
- A person approves each durable change. When you get a proposal id, ask them to run \
`mokata approve <id>` in their own terminal. Never pass --yes, and never edit .mokata/.
- A BLOCKED message names the next legal step. Take it."""
INIT_OFFER = """\
mokata is installed, and this repository has not been set up for it. If it suits the moment, tell \
the person once that `mokata init` turns on its gates and memory here. Do not ask again."""
AGENT_MEMORY_PATH, STEERING_PATH, CONSTITUTION_PATH = (
    f"{STATE_DIRECTORY}/{name}.md" for name in ("MEMORY", "steering", "constitution")
)
_SKILLS_HINT = "The bug, spec and brainstorm skills say how."
_MAX_RUN_COUNT = 3
_MAX_LINE_LENGTH = 600
_STORE_TIMEOUT_SECONDS = 1  # an agent must not stall on a locked store
_TRUNCATION_NOTICE = "There is more than fits here: `mokata rules` and `mokata memory` list it."


def build_briefing(project: Project, caller: Caller) -> str:
    """Build the full briefing for the start of a session."""
    return append_project_knowledge(project, build_run_briefing(project, caller))


def build_run_briefing(project: Project, caller: Caller) -> str:
    """Build the part of the briefing that describes the caller's runs."""
    try:
        runs = find_governing_runs(project, caller)
    except MokataError as error:
        return f"{GROUND_RULES}\n{error}"
    lines = (
        [] if runs else [f"No run is open. Before you change code: {OPEN_RUN_STEP} {_SKILLS_HINT}"]
    )
    for run in runs[-_MAX_RUN_COUNT:]:
        position = get_run_position(project, run)
        lines.append(f"Run {run.label} is at the {position.stage} stage. Its title: {run.title}")
        if run.spec and run.spec.scope.authorized:
            lines.append(f"Scope: {format_list(run.spec.scope.authorized, 8)}")
        if run.note:
            lines.append(f"Your note to yourself: {run.note}")
        lines.append(f"Next: {position.next_step}")
    return "\n".join(
        (GROUND_RULES, *(collapse_whitespace(line)[:_MAX_LINE_LENGTH] for line in lines))
    )


def append_project_knowledge(project: Project, run_briefing: str) -> str:
    """Append the project's rules and decisions to `run_briefing`, within the token budget."""
    lines, budget = _list_document_notes(project), SETTINGS["context.briefing_tokens"].default
    try:
        with LocalMemory(project, _STORE_TIMEOUT_SECONDS) as memory:
            budget = memory.manifest.get_setting("context.briefing_tokens")
            lines += _list_setting_notes(project, memory.manifest)
            lines += build_briefing_lines(memory)
    except (MokataError, OSError) as error:
        lines.append(f"Project memory is unavailable. Tell the person: {error}")
    assert isinstance(budget, int)
    included_lines = truncate_to_budget(
        lines, budget - estimate_tokens(f"{run_briefing}\n{_TRUNCATION_NOTICE}\n")
    )
    omission = [_TRUNCATION_NOTICE] if len(included_lines) < len(lines) else []
    return escape_control_characters(
        "\n".join((run_briefing, *map(escape_newlines, included_lines), *omission))
    )


def recall_prompt_context(project: Project, prompt: str) -> str:
    """Return the memory that is relevant to `prompt`, or "" if the store is unavailable."""
    try:
        with LocalMemory(project, _STORE_TIMEOUT_SECONDS) as memory:
            return format_prompt_context(memory, prompt)
    except MokataError, OSError:
        return ""  # the briefing has already reported the error


def _list_setting_notes(project: Project, manifest: Manifest) -> list[str]:
    notes = [*_list_stack_notes(project, manifest), f"Mode: {format_mode_line(project, manifest)}."]
    if manifest.get_setting("brainstorm.auto") is not BrainstormMode.ON:
        notes.append(get_brainstorm_note(project))
    return notes


def _list_stack_notes(project: Project, manifest: Manifest) -> list[str]:
    try:
        stack = validate_manifest(manifest)
    except InvalidInputError:
        return []  # `mokata status` reports it; the rules must still be listed
    providers = (
        f"{route.capability} by {route.tool}"
        for route in resolve_routes(stack, project.root)
        if route.tool
    )
    return [
        collapse_whitespace(
            f"Profile: {stack.profile}. Capabilities: {', '.join(providers) or 'none'}."
        )
    ]


def _list_document_notes(project: Project) -> list[str]:
    paths = [
        p
        for p in (CONSTITUTION_PATH, STEERING_PATH, AGENT_MEMORY_PATH)
        if read_text(project.get_path(p))
    ]
    return [f"Before work that is not trivial, read {format_list(paths)}."] if paths else []

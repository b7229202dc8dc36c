"""`mokata gate explain`: the verdict that the hook would give, and why. Nothing is recorded."""

import os

from mokata.config.manifest import Manifest
from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.gates.classification import mark_code
from mokata.gates.decision import FileChange
from mokata.gates.effects import CommandEffects, FileWrite
from mokata.gates.paths import resolve_path
from mokata.gates.roles import get_file_role
from mokata.guard.commands import check_command
from mokata.guard.model import GuardResult
from mokata.guard.writes import check_writes
from mokata.project import Project
from mokata.providers import load_provider
from mokata.records import Record
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller

_MAX_FILE_COUNT = 20


class GateExplanation(Record):
    allowed: bool
    gate: str
    refusal: str
    files: tuple[str, ...]
    reasons: tuple[str, ...]


def explain_file(file: str, cwd: str, caller: Caller) -> GateExplanation:
    """Explain the hook's verdict on a write to `file`."""
    writes = (FileWrite(resolve_path(file, cwd)),)
    return _build_explanation(writes, check_writes(writes, cwd, caller), cwd, caller, ())


def explain_command(command: str, cwd: str, caller: Caller) -> GateExplanation:
    """Explain the hook's verdict on the shell `command`."""
    effects: CommandEffects = load_provider("shell_reader")(command, cwd, os.environ)
    opaque_note = "The command may change files unseen, so the tree is compared after it has run."
    note = "The command changes no file." if effects.is_read_only else opaque_note
    guard_results = check_command(command, effects, cwd, caller)
    return _build_explanation(effects.writes, guard_results, cwd, caller, (note,))


def _build_explanation(
    writes: tuple[FileWrite, ...],
    guard_results: list[GuardResult],
    cwd: str,
    caller: Caller,
    notes: tuple[str, ...],
) -> GateExplanation:
    files = [resolve_path(write.path, cwd) for write in writes]
    descriptions = [_describe_file(file, caller) for file in files[:_MAX_FILE_COUNT]]
    lifted_overrides = [
        o
        for result in guard_results
        for gate_result in result.overridden
        for o in gate_result.applied_overrides
    ]
    overrides = (
        f"{override.gate} is overridden: {override.reason}" for override in lifted_overrides
    )
    refusal = next((o.refusal for result in guard_results for o in result.violations), None)
    return GateExplanation(
        allowed=refusal is None,
        gate=refusal.gate if refusal else "",
        refusal=str(refusal) if refusal else "",
        files=tuple(files),
        reasons=(*descriptions, *dict.fromkeys(overrides), *notes),
    )


def _describe_file(file: str, caller: Caller) -> str:
    project = Project.find(file)
    if project is None:
        return f"{file} is in no project, so only the secret guard and self-protection apply."
    path = project.get_relative_path(file)
    try:
        runs = find_governing_runs(project, caller)
        policy = runs[-1].policy if runs else Manifest.read(project).build_policy()
        [change] = mark_code(project, [FileChange(path, None, None, is_known=False)])
        role = get_file_role(path, policy.paths, is_code=change.is_code)
    except MokataError:
        return f"{path} is in a project whose state cannot be read."
    if role is not FileRole.IMPLEMENTATION:
        return f"{path} counts as {role}, which owes no failing test and is bound by no scope."
    if not runs:
        return f"{path} counts as implementation, and no run is active."
    captions = ", ".join(run.caption for run in runs)
    return (
        f"{path} counts as implementation (unless git ignores it), and answers to run {captions}."
    )

"""Guard one tool call: evaluate it in core, write the audit record and format the verdict."""

import os

from mokata.errors import MokataError, RefusedError
from mokata.gates import CommandEffects
from mokata.guard import ALL_CHECKS, EnabledChecks, GuardResult, Violation
from mokata.project import Project
from mokata.sessions import Caller, record_activity
from mokata_hooks import session_markers
from mokata_hooks.events import HookEvent, HookEventType, Verdict
lazy from mokata.guard import (
    build_call_name,
    check_command,
    check_interactive,
    check_tree_changes,
    check_writes,
    record_guard_result,
    save_tree_snapshot,
)
lazy from mokata.runs import find_off_branch_runs
lazy from mokata.text import join_lines
lazy from mokata_hooks.shell.analyzer import analyze_command

_CHECKS_BY_SUBCOMMAND = {
    "gate-guard": EnabledChecks(secrets=False),
    "secret-guard": EnabledChecks(gates=False),
}
_MAX_REPORTED_COUNT = 8


def handle_before_tool(
    event: HookEvent, agent_project: Project | None, caller: Caller, subcommand: str
) -> Verdict:
    """Evaluate a pending write or command. Snapshot the tree if the command may write."""
    checks, effects = _CHECKS_BY_SUBCOMMAND.get(subcommand, ALL_CHECKS), None
    if event.command is None:
        results = check_writes(event.writes, event.cwd, caller, checks)
    else:
        effects = analyze_command(event.command, event.cwd, os.environ)
        results = check_command(event.command, effects, event.cwd, caller, checks)
        if event.has_unseen_input and checks.gates:
            results += check_interactive(effects, event.cwd)
    if refused_result := next((result for result in results if result.violations), None):
        _write_audit_record(
            event, GuardResult(refused_result.project, refused_result.violations[:1])
        )
        return Verdict(str(refused_result.violations[0].refusal))
    if not session_markers.is_probe():
        for result in results:
            _record_allowed_call(event, agent_project, result)
        if agent_project and effects and not effects.is_read_only and checks.gates:
            return _snapshot_tree(event, agent_project, effects, _collect_advice(results))
    # A command's advice is reported after it has run.
    return Verdict() if effects else _build_advice_verdict(_collect_advice(results))


def handle_after_command(event: HookEvent, snapshot_path: str, caller: Caller) -> Verdict:
    """Compare the tree with the snapshot at `snapshot_path` and report each violation."""
    result = check_tree_changes(snapshot_path, caller)
    if result.violations or result.overridden:
        _write_audit_record(event, result)
    if not result.violations:
        return _build_advice_verdict(result.notes)
    lines = [str(violation.refusal) for violation in result.violations]
    if len(lines) > _MAX_REPORTED_COUNT:
        lines[_MAX_REPORTED_COUNT:] = [
            f"The same goes for {len(lines) - _MAX_REPORTED_COUNT} more files."
        ]
    if path := result.violations[0].path:
        lines.append(
            f"That command has already changed {path}, and mokata reverts nothing. "
            "Undo the change or take the step named above; `mokata verify` checks for it."
        )
    return Verdict(join_lines(lines))


def _collect_advice(results: list[GuardResult]) -> tuple[str, ...]:
    return tuple(note for result in results for note in result.notes)


def _build_advice_verdict(advice: tuple[str, ...]) -> Verdict:
    return Verdict(context=join_lines(advice[:_MAX_REPORTED_COUNT]) if advice else "")


def _record_allowed_call(
    event: HookEvent, agent_project: Project | None, result: GuardResult
) -> None:
    if project := result.project:
        if project != agent_project:
            record_activity(project, event.session, event.client)
        if result.overridden or find_off_branch_runs(project, result.runs):
            _write_audit_record(event, result)


def _write_audit_record(event: HookEvent, result: GuardResult) -> None:
    if not session_markers.is_probe():
        is_applied = event.event_type is HookEventType.AFTER_TOOL
        record_guard_result(result, event.session, event.call_id, is_applied=is_applied)


def _snapshot_tree(
    event: HookEvent, project: Project, effects: CommandEffects, advice: tuple[str, ...]
) -> Verdict:
    call_key = build_call_name(event.session, event.command_id)
    try:
        save_tree_snapshot(project, call_key, effects, advice)
    except RefusedError as refusal:
        _write_audit_record(event, GuardResult(project, (Violation("", refusal),)))
        return Verdict(str(refusal))
    except (MokataError, OSError) as error:  # the command that frees the disk has to be able to run
        message = f"mokata cannot check which files this command changes: {error}"
        return Verdict(context=message, warning=message)
    return Verdict()

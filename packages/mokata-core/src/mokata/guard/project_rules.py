"""Applying the project's committed rules to changes, inside a run or not."""

import os

from mokata.errors import InvalidInputError
from mokata.gates.decision import FileChange
from mokata.guard.model import GuardResult, Violation
from mokata.guard.run_gates import refuse_on_unreadable_state, remove_exempt_violations
from mokata.project import STATE_DIRECTORY, Project
from mokata.storage.files import read_regular_file
lazy from mokata.gates.rule_check import RuleViolation
lazy from mokata.gates.rule_model import read_rules
lazy from mokata.gates.rule_violations import find_added_violations
lazy from mokata.guard.exemptions import read_committed_text


def apply_rules(project: Project, changes: list[FileChange], result: GuardResult) -> GuardResult:
    """Add the violations and advisory notes of the committed rules to `result`."""
    if not os.path.isdir(project.get_path(f"{STATE_DIRECTORY}/rules")):
        return result
    try:
        matches = _find_violations(project, changes)
    except InvalidInputError as error:
        violations = refuse_on_unreadable_state(error, [c for c in changes if c.is_certain])
        return remove_exempt_violations(project, result.prepend_violations(violations), changes)
    blocking = (Violation(m.path, m.to_refusal()) for m in matches if m.is_blocking)
    notes = tuple(
        f"mokata: {match}" for match in matches if not (match.is_blocking or match.is_waived)
    )
    return result.replace(violations=(*result.violations, *blocking), notes=notes)


def _find_violations(project: Project, changes: list[FileChange]) -> list[RuleViolation]:
    rules = tuple(read_rules(project).values())
    flagged_paths = {violation.path for violation in find_added_violations(rules, changes)}
    if not flagged_paths:
        return []
    # Putting a file's committed text back adds nothing.
    relevant = (
        c
        for c in changes
        if c.path not in flagged_paths or _is_new(c, read_committed_text(project, c.path))
    )
    return find_added_violations(rules, [_load_old_text(project, change) for change in relevant])


def _load_old_text(project: Project, change: FileChange) -> FileChange:
    """The gates do not read a file that is to be deleted, but its text may only be moving."""
    if change.is_known and change.after is None and not change.before:
        return change.replace(before=read_regular_file(project.get_path(change.path)))
    return change


def _is_new(change: FileChange, committed_text: str | None) -> bool:
    return change.after is None or change.after != committed_text

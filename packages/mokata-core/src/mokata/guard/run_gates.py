"""Evaluating the run-state gates for changes in one project, with its state from disk."""

from mokata.config.policy import FileRole
from mokata.errors import MokataError, RefusedError
from mokata.gates.decision import FileChange, compute_gate_state
from mokata.gates.overrides import GateResult, select_gate_result
from mokata.gates.roles import find_ambiguity, get_file_role
from mokata.guard.model import GuardResult, Violation
from mokata.project import MANIFEST_PATH, Project
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller
from mokata.storage.files import read_text
lazy from mokata.config.manifest import Manifest
lazy from mokata.gates.classification import mark_code
lazy from mokata.git.repo import GitError
lazy from mokata.guard.exemptions import find_exempt_paths, read_committed_text
lazy from mokata.guard.worktrees import build_worktree_refusal, find_session_project

UNREADABLE_STATE = "unreadable-state"
RUN_REQUIRED = "run-required"


def evaluate_changes(
    project: Project,
    caller: Caller,
    changes: list[FileChange],
    committed_paths: tuple[str, ...] = (),
) -> GuardResult:
    """Evaluate the `changes` with `is_certain`. The others are evaluated after the command.

    `committed_paths` are the paths that the call itself has committed.
    """
    changes = _mark_code(project, [change for change in changes if change.is_certain])
    try:
        result = _evaluate_runs(project, caller, changes)
    except MokataError as error:
        result = GuardResult(project, refuse_on_unreadable_state(error, changes))
    if committed_paths and not result.runs:  # HEAD is then the base, and would exempt them
        changes = [change for change in changes if change.path not in committed_paths]
    return remove_exempt_violations(project, result, changes)


def refuse_on_unreadable_state(
    error: MokataError, changes: list[FileChange]
) -> tuple[Violation, ...]:
    """Refuse each implementation change because of `error`, so that the gates fail closed."""
    fix = f"{error.fix} Until then no code can change."
    return _refuse_implementation(changes, {}, RefusedError(UNREADABLE_STATE, error.cause, fix))


def remove_exempt_violations(
    project: Project, result: GuardResult, changes: list[FileChange]
) -> GuardResult:
    """Drop the violations for files that are ignored or restored to the base."""
    if not result.violations:
        return result
    # Only a change that would be refused is worth the cost of asking git.
    refused_paths = {violation.path for violation in result.violations}
    try:
        exempt_paths = find_exempt_paths(
            project, result.runs, [c for c in changes if c.path in refused_paths]
        )
    except GitError as error:
        violations = (_add_git_error(violation, error) for violation in result.violations)
        return result.replace(violations=tuple(violations))
    return result.replace(
        violations=tuple(v for v in result.violations if v.path not in exempt_paths)
    )


def _add_git_error(violation: Violation, error: MokataError) -> Violation:
    refusal = violation.refusal
    if refusal.cause == error.cause:
        return violation
    fix = f"{refusal.fix} Ignored and restored files are exempt only while git works: {error}"
    return violation.replace(refusal=RefusedError(refusal.gate, refusal.cause, fix))


def _mark_code(project: Project, changes: list[FileChange]) -> list[FileChange]:
    if not any(map(_needs_classifier, changes)):
        return changes
    try:
        return mark_code(project, changes)
    except MokataError:  # without git, an ambiguous file is gated like code
        return [change.replace(is_code=_needs_classifier(change)) for change in changes]


def _needs_classifier(change: FileChange) -> bool:
    """An ordinary edit of a test must not import the classifier, which loads `re` and git."""
    ambiguity = find_ambiguity(change.path)
    is_test = ambiguity in ("test-name", "test-directory") and "def test" in (change.after or "")
    return ambiguity is not None and not is_test


def _evaluate_runs(project: Project, caller: Caller, changes: list[FileChange]) -> GuardResult:
    runs = find_governing_runs(project, caller)
    if not runs:
        return _evaluate_without_run(project, caller, changes)
    # A call that restores a test together with its code, as a stash does, is one change.
    new_texts = {change.path: change.after for change in changes}

    def read_file(path: str) -> str | None:
        texts = read_text(project.get_path(path)), new_texts.get(path)
        return "\n".join(filter(None, texts)) or None

    states = tuple(compute_gate_state(run, read_file) for run in runs)
    results = [select_gate_result(states, change, caller.session) for change in changes]
    violations = tuple(filter(None, map(_build_violation, results, changes, strict=False)))
    overridden = tuple(result for result in results if result.applied_overrides)
    return GuardResult(project, violations, overridden, runs)


def _build_violation(result: GateResult, change: FileChange) -> Violation | None:
    if result.block is None:
        return None
    gate = result.block.gate
    override = f'A person can lift this gate: mokata gate override {gate} --reason "<why>"'
    is_loose_script = change.before is None and "/" not in change.path
    scratch = " A throwaway script can go under scratch/." if is_loose_script else ""
    fix = f"{result.block.next_step}{scratch} {override}"
    return Violation(result.path, RefusedError(gate, result.block.cause, fix), result.run.id)


def _evaluate_without_run(
    project: Project, caller: Caller, changes: list[FileChange]
) -> GuardResult:
    manifest = Manifest.find(project)
    if manifest is None:
        text = read_committed_text(project, MANIFEST_PATH)
        manifest = Manifest.parse(text) if text else None
    if session_project := find_session_project(project, caller):
        roles = manifest.get_setting("paths") if manifest else {}
        refusal = build_worktree_refusal(RUN_REQUIRED, session_project)
        return GuardResult(project, _refuse_implementation(changes, roles, refusal))
    if manifest is None or not manifest.get_setting("gates.require_run"):
        return GuardResult(project)
    refusal = RefusedError(
        RUN_REQUIRED,
        "This project changes code only inside a run, and none is active.",
        'Open one with `mokata fix "<title>"`, `mokata spec emit --file <spec.json>` or '
        "`mokata brainstorm`.",
    )
    return GuardResult(
        project, _refuse_implementation(changes, manifest.get_setting("paths"), refusal)
    )


def _refuse_implementation(
    changes: list[FileChange], roles: dict[FileRole, tuple[str, ...]], refusal: RefusedError
) -> tuple[Violation, ...]:
    effective_changes = (c for c in changes if not c.is_known or c.before != c.after)
    return tuple(
        Violation(change.path, refusal)
        for change in effective_changes
        if get_file_role(change.path, roles, is_code=change.is_code) is FileRole.IMPLEMENTATION
    )

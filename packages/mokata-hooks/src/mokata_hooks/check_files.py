"""`mokata-hook check-files`: evaluate the gates after an edit, for a client with no pre-edit hook.

Aider runs it as its linter, and passes a failure to the model.
"""

import os
from contextlib import suppress
from itertools import takewhile

from mokata.errors import MokataError
from mokata.gates import TOOL_ARTIFACTS, FileChange, find_secret, resolve_path
from mokata.git import Repo, read_working_tree
from mokata.guard import (
    Violation,
    apply_rules,
    build_state_refusal,
    evaluate_changes,
    record_guard_result,
)
from mokata.project import STATE_DIRECTORY, Project
from mokata.runs import find_governing_runs, read_base
from mokata.sessions import Caller, Interface, get_pinned_run_id
from mokata.storage import read_text
from mokata.text import escape_control_characters, join_lines
from mokata_hooks import session_markers
from mokata_hooks.dialects.model import BLOCK_EXIT_CODE
from mokata_hooks.events import HookEvent, HookEventType, HookResponse

_MAX_COMMIT_COUNT = 50
_ALREADY_EDITED_MESSAGE = (
    "The edit is already made, and mokata reverts nothing. Undo it or take the step named above; "
    "`mokata verify` checks for it."
)


def check_files(names: tuple[str, ...]) -> HookResponse:
    """Evaluate the gates on the files in `names`, which are already written."""
    try:
        files = dict.fromkeys(resolve_path(name, os.getcwd()) for name in names)
        violations = [violation for file in files for violation in _check_file(file)]
    except (MokataError, OSError) as error:
        return _build_refusal(f"BLOCKED [hook-fault] mokata could not check: {error}")
    if not violations:
        return HookResponse()
    lines = (str(violation.refusal) for violation in violations)
    return _build_refusal(join_lines((*lines, _ALREADY_EDITED_MESSAGE)))


def _build_refusal(message: str) -> HookResponse:
    return HookResponse(BLOCK_EXIT_CODE, stderr=escape_control_characters(message))


def _check_file(file: str) -> tuple[Violation, ...]:
    project = Project.find(os.path.dirname(file))
    effective_project = project or Project(os.path.dirname(file))
    caller = Caller(Interface.HOOK, pinned_run_id=get_pinned_run_id())
    if os.path.isdir(file):
        raise MokataError(f"{file} is a directory.", "Name its files.")
    path = effective_project.get_relative_path(file)
    after = read_text(file) if os.path.isfile(file) else None
    before = _read_previous_text(effective_project, caller, path)
    refusal = find_secret(project, path, before or "", after or "")
    if project is None:
        return (Violation(path, refusal),) if refusal else ()
    session_markers.record_hook_event(
        project, HookEvent(HookEventType.AFTER_TOOL, "aider", "", project.root)
    )
    # A spec is committed state that mokata itself writes after the base was taken.
    if path.startswith(f"{STATE_DIRECTORY}/") and after != _read_user_committed_text(project, path):
        refusal = build_state_refusal(path)
    changes = [FileChange(path, before, after)]
    guard_result = apply_rules(project, changes, evaluate_changes(project, caller, changes))
    violations = (Violation(path, refusal),) if refusal else guard_result.violations
    record_guard_result(guard_result.replace(violations=violations), "", "", is_applied=True)
    return violations


def _read_previous_text(project: Project, caller: Caller, path: str) -> str | None:
    """Read `path` from the run's base or, outside a run, from the user's last commit."""
    repo = Repo.find(project.root)
    with suppress(MokataError):  # the gates report unreadable state themselves
        runs = find_governing_runs(project, caller)
        if repo and runs:
            base = read_base(project, runs[-1], lambda: read_working_tree(repo, TOOL_ARTIFACTS))
            if base:
                return base.read_text(path)
    return _read_user_committed_text(project, path)


def _read_user_committed_text(project: Project, path: str) -> str | None:
    """Aider commits an edit before it lints, so its latest commits are skipped."""
    repo = Repo.find(project.root)
    if repo is None or not repo.get_head():
        return None
    author_format = "--format=%an %cn %(trailers:key=Co-authored-by,separator=%x20)"
    commits = repo.read_records(
        "log", "-z", "--first-parent", f"-{_MAX_COMMIT_COUNT}", author_format
    )
    aider_commits = takewhile(lambda line: "(aider)" in line or "@aider.chat" in line, commits)
    return repo.read_text_at(f"HEAD~{len(list(aider_commits))}", path)

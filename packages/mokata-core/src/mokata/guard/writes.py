"""Evaluating writes before they are made."""

import os

from mokata.errors import RefusedError
from mokata.gates.decision import FileChange
from mokata.gates.effects import FileWrite
from mokata.gates.paths import is_within, resolve_path
from mokata.gates.secret_guard import find_secret
from mokata.git.layout import find_worktree_top
from mokata.guard.model import ALL_CHECKS, EnabledChecks, GuardResult, Violation
from mokata.guard.project_rules import apply_rules
from mokata.guard.run_gates import evaluate_changes
from mokata.guard.self_protection import check_self_protection
from mokata.memoization import memoize
from mokata.project import Project
from mokata.runs.store import list_open_run_ids
from mokata.sessions.caller import Caller
from mokata.storage.files import read_regular_file
lazy from mokata.guard.exemptions import read_committed_text
lazy from mokata.guard.worktrees import find_session_project


def check_writes(
    writes: tuple[FileWrite, ...],
    cwd: str,
    caller: Caller,
    checks: EnabledChecks = ALL_CHECKS,
    *,
    is_shell: bool = False,
) -> list[GuardResult]:
    """Evaluate each write in the project that contains its file, without logging."""
    agent_project, results = Project.find(resolve_path(".", cwd)), []
    for project, group in _group_by_project(writes, cwd, caller).items():
        if project and _is_removing_idle_project(project, agent_project, writes, cwd):
            continue
        # A shell write outside any project is not scanned: copying adds no secret, and the
        # command's text is scanned separately.
        enabled = checks.replace(secrets=False) if is_shell and project is None else checks
        results.append(_check_project_writes(project, agent_project, group, caller, enabled))
    return results


def _is_removing_idle_project(
    project: Project, agent_project: Project | None, writes: tuple[FileWrite, ...], cwd: str
) -> bool:
    """Return whether the call deletes another project without runs, such as a scratch clone."""
    if project == agent_project or list_open_run_ids(project):
        return False
    return any(
        is_within(project.root, _resolve_target(write, cwd))
        for write in writes
        if write.is_deletion
    )


def _group_by_project(
    writes: tuple[FileWrite, ...], cwd: str, caller: Caller
) -> dict[Project | None, list[FileWrite]]:
    groups: dict[Project | None, list[FileWrite]] = {}
    find_owner = memoize(lambda directory: _find_owning_project(directory, caller))
    for write in writes:
        path = _resolve_target(write, cwd)
        groups.setdefault(find_owner(os.path.dirname(path)), []).append(write.replace(path=path))
    return groups


def _find_owning_project(directory: str, caller: Caller) -> Project | None:
    """A worktree without `.mokata/` is a project while the session has a run elsewhere."""
    project, worktree_root = Project.find(directory), find_worktree_top(directory)
    if worktree_root is None or (project and is_within(project.root, worktree_root)):
        return project
    worktree = Project(worktree_root)
    if worktree.get_main_project() == worktree:
        return project
    return worktree if find_session_project(worktree, caller) else project


def _check_project_writes(
    project: Project | None,
    agent_project: Project | None,
    writes: list[FileWrite],
    caller: Caller,
    checks: EnabledChecks,
) -> GuardResult:
    changes = []
    for write in writes:
        change = _build_change(project, write)
        refusal = check_self_protection(write, agent_project) if checks.gates else None
        if refusal is None and checks.secrets:
            refusal = _find_write_secret(project, change, writes)
        if refusal:
            return GuardResult(project or agent_project, (Violation(change.path, refusal),))
        changes.append(change)
    if not (project and checks.gates):
        return GuardResult(project)
    return apply_rules(project, changes, evaluate_changes(project, caller, changes))


def _find_write_secret(
    project: Project | None, change: FileChange, writes: list[FileWrite]
) -> RefusedError | None:
    after = "\n".join(change.fragments) if change.after is None else change.after
    if not after or find_secret(project, change.path, change.before or "", after) is None:
        return None
    # Text from a moved file or from the committed version is not a new secret.
    known_texts = [change.before, read_committed_text(project, change.path) if project else None]
    known_texts += (read_regular_file(write.path) for write in writes if write.is_deletion)
    return find_secret(project, change.path, "\n".join(filter(None, known_texts)), after)


def _resolve_target(write: FileWrite, cwd: str) -> str:
    if not write.is_deletion:
        return resolve_path(write.path, cwd)
    # Removing a link leaves what it points to alone.
    directory, name = os.path.split(write.path.replace("\\", "/").rstrip("/"))
    return os.path.normpath(os.path.join(resolve_path(directory, cwd), name))


def _build_change(project: Project | None, write: FileWrite) -> FileChange:
    needs_old_text = write.content is not None or write.fragments or not os.path.isfile(write.path)
    before = read_regular_file(write.path) if needs_old_text else ""
    after = write.content and write.content.removeprefix("\ufeff").replace("\r\n", "\n")
    return FileChange(
        path=project.get_relative_path(write.path) if project else write.path,
        before=before,
        after=None if write.is_deletion else after,
        is_known=write.is_deletion or after is not None,
        fragments=write.fragments,
        is_certain=write.is_certain,
    )

"""Keeping a session under its run when it moves to another git worktree.

Runs are local to one working tree. A client can move a session, or start a subagent, in a new
worktree, where no run would apply.
"""

import os

from mokata.errors import RefusedError
from mokata.git.layout import find_worktree_top, get_common_directory
from mokata.project import Project
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller, read_session
from mokata.storage.files import list_directory, read_text


def find_session_project(project: Project, caller: Caller) -> Project | None:
    """Return `project` in another worktree, if a run there governs `caller`.

    That is a run that the session opened or resumed, or any run in the worktree where it started.
    A session that only visited a worktree is not subject to the runs there.
    """
    sessions = {
        other: read_session(other, caller.session) for other in _list_worktree_projects(project)
    }
    start_times = [session.began_at for session in sessions.values() if session.began_at]
    first_start = min(start_times, default=None)
    for other, session in sessions.items():
        if other.root == project.root or not (session.runs or session.began_at == first_start):
            continue
        runs = find_governing_runs(other, caller)
        if any(session.began_at == first_start or run.id in session.runs for run in runs):
            return other
    return None


def build_worktree_refusal(gate: str, session_project: Project) -> RefusedError:
    """Build the refusal for a change outside the worktree of the session's run."""
    return RefusedError(
        gate,
        f"This session's run is in {session_project.root}, and this worktree has no run.",
        "Make the change there (ExitWorktree, or a subagent without worktree isolation). For "
        "parallel work use `mokata exec --parallel`; for separate work, open a run here.",
    )


def _list_worktree_projects(project: Project) -> list[Project]:
    """Return `project` in each working tree of its repository, or [] without linked worktrees."""
    top = find_worktree_top(project.root)
    if top is None:
        return []
    registry = os.path.join(get_common_directory(top), "worktrees")
    entries = [os.path.join(registry, name) for name in list_directory(registry)]
    if not entries:
        return []
    # Each `gitdir` file holds the path of a worktree's `.git`, which may be relative to the entry.
    links = (os.path.join(e, (read_text(os.path.join(e, "gitdir")) or "").strip()) for e in entries)
    subdirectory = os.path.relpath(project.root, top)
    roots = (os.path.realpath(os.path.join(os.path.dirname(link), subdirectory)) for link in links)
    return [project.get_main_project(), *map(Project, roots)]

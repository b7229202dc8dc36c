"""Listing the repository's worktrees and their open windows, and creating a worktree."""

import os
import shutil
from itertools import count

from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.git.worktrees import read_worktrees
from mokata.govern.change import Change, FileContent, Request
from mokata.naming import make_slug
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.runs.selection import find_governing_runs
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import Caller, Interface
from mokata.sessions.windows import Window, claim_worktree_offer, get_own_window_id, read_windows
from mokata.text import collapse_whitespace, escape_newlines
from mokata.workflow.next_step import get_run_position
from mokata.workflow.planning.progress import compute_pipeline_progress


class Worktree(Record, keys={"directory": "folder"}):
    name: str
    """`main` for the primary checkout, and for the others their path from there."""
    directory: str
    """The project root inside the worktree."""
    branch: str
    current: bool
    runs: tuple[str, ...]


class WindowRow(Record):
    id: str
    started_at: str
    live: bool
    own: bool
    worktree: str
    phase: str = ""
    """Its run's phase, or its stage once the spec is approved."""
    scope: str = ""
    """Its run's title."""


class WindowList(Record):
    windows: tuple[WindowRow, ...]
    offer: str


def list_worktrees(project: Project) -> tuple[Worktree, ...]:
    """Return the repository's worktrees, each with the titles of its open runs."""
    repo = Repo.find(project.root)
    if repo is None:
        return (Worktree("main", project.root, "", True, _list_run_titles(project)),)
    trees, worktrees = read_worktrees(repo), []
    for tree in trees:
        if not tree.is_bare and os.path.isdir(tree.top):
            worktree = Project(tree.root)
            path = os.path.relpath(tree.top, trees[0].top).replace(os.sep, "/")
            name = "main" if path == "." else path
            worktrees.append(
                Worktree(
                    name,
                    worktree.root,
                    tree.branch,
                    worktree == project,
                    _list_run_titles(worktree),
                )
            )
    return tuple(worktrees)


def list_windows(project: Project, caller: Caller) -> WindowList:
    """Return the windows of every worktree, and offer a new one if several share this tree."""
    rows, local_window_ids = [], []
    for tree in list_worktrees(project):
        for window, is_live in read_windows(Project(tree.directory)).items():
            rows.append(_build_window_row(tree, window, is_live=is_live))
            if is_live and tree.current:
                local_window_ids.append(window.id)
    offer = (
        claim_worktree_offer(project, f"{local_window_ids[-1]}-{caller.session}")
        if local_window_ids[1:]
        else ""
    )
    return WindowList(tuple(rows), offer)


class CreateWorktreeRequest(Request):
    """Create a branch and a sibling worktree for a topic."""

    tool = "worktree_create"
    topic: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        repo = require_committed_repo(project)
        titles = [run.title for run in find_governing_runs(project, caller)]
        topic = collapse_whitespace(self.topic) or "".join(titles[-1:]) or "work"
        branch, top = _find_unused_names(repo, make_slug(topic) or "work")
        worktree = Project(os.path.normpath(os.path.join(top, repo.prefix)))

        def create_worktree() -> None:
            repo.add_worktree(top, "-b", branch)
            if not worktree.exists():
                copy_project_settings(project, worktree)

        return Change(
            target=branch,
            summary=f"create the worktree {top} on the new branch {branch}",
            preview=f"Run `git worktree add` for: {escape_newlines(topic)}\n"
            f"Directory: {top}\nBranch: {branch}\n"
            "It starts from the last commit. Uncommitted work and open runs stay here.",
            apply=lambda _: None,
            send=create_worktree,
            contents=(FileContent("the topic", topic),),
            next_step=f"Start your coding agent in {worktree.root}. If its wiring is not "
            "committed, run `mokata setup <client>` there first.",
        )


def require_committed_repo(project: Project) -> Repo:
    """Return the project's repository, or raise if there is none or it has no commit."""
    repo = Repo.find(project.root)
    if repo is None:
        raise MokataError("A worktree needs a git repository.", "Run `git init`, and commit.")
    if not repo.get_head():
        raise MokataError("A worktree starts from a commit, and there is none.", "Make one first.")
    return repo


def copy_project_settings(project: Project, worktree: Project) -> None:
    """Copy `.mokata/` to `worktree`: it may be uncommitted, and a tree without it has no gates."""
    local = shutil.ignore_patterns(os.path.basename(LOCAL_DIRECTORY))
    shutil.copytree(
        project.get_path(STATE_DIRECTORY),
        worktree.get_path(STATE_DIRECTORY),
        ignore=local,
        dirs_exist_ok=True,
    )


def _find_unused_names(repo: Repo, requested: str) -> tuple[str, str]:
    """Return an unused branch name and path, adding a number to `requested` if needed."""
    existing = {branch.partition("/")[0].casefold() for branch in repo.list_branches()} | {"head"}
    names = (f"{requested}-{number}" if number > 1 else requested for number in count(1))
    name = next(n for n in names if n not in existing and not os.path.lexists(f"{repo.top}-{n}"))
    return name, f"{repo.top}-{name}"


def _build_window_row(tree: Worktree, window: Window, *, is_live: bool) -> WindowRow:
    row = WindowRow(
        window.id, window.started_at, is_live, window.id == get_own_window_id(), tree.name
    )
    project = Project(tree.directory)
    runs = find_governing_runs(
        project, Caller(Interface.MCP, window.session, pinned_run_id=window.pinned_run_id)
    )
    if not (is_live and runs):
        return row
    phase = (
        compute_pipeline_progress(project, runs[-1]).resume_phase
        or get_run_position(project, runs[-1]).stage
    )
    return row.replace(phase=phase, scope=runs[-1].title)


def _list_run_titles(project: Project) -> tuple[str, ...]:
    try:
        return tuple(run.title for run in list_open_runs(project))
    except MokataError:
        return ("(unreadable: run `mokata repair` there)",)

"""A lane's worktree: a copy of the current main tree that shares its installed dependencies."""

import os
import shutil

from mokata.errors import MokataError
from mokata.git.layout import find_worktree_top
from mokata.git.repo import Repo
from mokata.git.trees import list_changed_paths, read_commit_tree
from mokata.project import Project
from mokata.runs.lanes import LANES_DIRECTORY, get_lane_id, get_lane_project, get_lane_top
from mokata.runs.model import Lane, Run
from mokata.storage.files import list_directory, write_atomic
from mokata.verification.evidence.file_copy import add_ignored_files, clear_path, copy_path
from mokata.verification.evidence.workspace import Workspace
from mokata.workflow.worktrees import copy_project_settings


def add_lane_worktree(workspace: Workspace, repo: Repo, run: Run, lane: Lane) -> Project:
    """Create the lane's worktree, detached, since its work is merged as files and not commits."""
    remove_lane_worktree(repo, run, lane)  # a start that was killed may have left one
    write_atomic(os.path.join(repo.top, LANES_DIRECTORY, ".gitignore"), "*\n", sync=False)
    repo.add_worktree(get_lane_top(repo, run, lane), "--detach")
    worktree = get_lane_project(repo, run, lane)
    uncommitted = list_changed_paths(read_commit_tree(repo, "HEAD"), workspace.tree)
    for path in sorted(uncommitted, key=workspace.tree.__contains__):  # deletions go first
        clear_path(worktree.root, path)
        if not os.path.isdir(source := workspace.project.get_path(path)) or os.path.islink(source):
            copy_path(source, worktree.get_path(path))
    copy_project_settings(workspace.project, worktree)
    add_ignored_files(repo, worktree.root)
    return worktree


def commit_lane_to_branch(repo: Repo, run: Run, lane: Lane) -> None:
    """Commit the lane's files, without hooks, to a branch named after the lane."""
    top, name = get_lane_top(repo, run, lane), get_lane_id(run, lane)
    if find_worktree_top(top) != top:  # git would act on the main tree
        raise MokataError(f"{top} is no longer a worktree.", "Move it away, or delete it.")
    lane_repo = Repo(top, top)
    # Also add the files outside a sparse checkout.
    lane_repo.run("-c", "core.sparseCheckout=false", "add", "--all")
    author = ("-c", "user.name=mokata", "-c", "user.email=mokata@localhost")
    # An attempt that was killed may have made the branch. It is then added to, and loses nothing.
    parent = lane_repo.query("rev-parse", "--quiet", "--verify", f"refs/heads/{name}") or "HEAD"
    arguments = (
        lane_repo.query("write-tree"),
        "-p",
        parent,
        "--no-gpg-sign",
        "-m",
        f"Work of {name}",
    )
    commit = lane_repo.run(*author, "commit-tree", *arguments).decode().strip()
    lane_repo.run("branch", "--force", name, commit)


def remove_lane_worktree(repo: Repo, run: Run, lane: Lane) -> None:
    """Remove the lane's worktree, and the lanes directory if it is then empty."""
    top, directory = get_lane_top(repo, run, lane), os.path.join(repo.top, LANES_DIRECTORY)
    repo.run("worktree", "remove", "--force", top, check=False)
    shutil.rmtree(top, ignore_errors=True)
    if not list_directory(directory):
        shutil.rmtree(directory, ignore_errors=True)

"""Resolving a call's `path` to a project inside the served project or its worktrees."""

import os
from pathlib import Path

from mokata.errors import InvalidInputError
from mokata.git import Repo, read_worktrees
from mokata.project import Project


def resolve_project(served_directory: str, path: str, *, must_exist: bool) -> Project:
    """Return the project at `path`, which is relative to the served project's root."""
    root = Project.find_or_default(served_directory).root
    directory = os.path.realpath(os.path.join(root, path.replace("\0", "?")))
    _require_inside(root, directory)
    project = Project.open(directory) if must_exist else Project.from_root(directory)
    _require_inside(root, project.root)
    return project


def _require_inside(root: str, directory: str) -> None:
    is_inside = Path(directory).is_relative_to
    if not (is_inside(root) or any(map(is_inside, _list_worktree_roots(root)))):
        raise InvalidInputError(
            f"`path` leads outside {root} and its worktrees.",
            "Leave it out, or name a directory inside them.",
        )


def _list_worktree_roots(root: str) -> list[str]:
    """Return the project's root in each worktree of its repository."""
    repo = Repo.find(root)
    return [checkout.root for checkout in read_worktrees(repo)] if repo else []

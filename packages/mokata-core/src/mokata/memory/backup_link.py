"""A backup of the store inside the git directory, which `git clean -x` does not touch.

It is a hard link, so it uses no space and is never out of date. It belongs to the main checkout.
"""

import os
import time
from contextlib import suppress

from mokata.git.layout import find_worktree_top, get_git_directory
from mokata.project import Project
from mokata.storage.files import list_directory


def create_backup_link(project: Project, store_path: str) -> None:
    """Hard-link the store unless it is linked already. A deleted store's link is kept."""
    with suppress(OSError):  # not every file system has hard links
        if os.stat(store_path).st_nlink == 1 and (directory := _get_backup_directory(project)):
            os.makedirs(directory, exist_ok=True)
            os.link(store_path, os.path.join(directory, f"{time.time_ns()}.db"))


def list_backup_links(project: Project) -> list[str]:
    """Return the paths of the backup links, oldest first."""
    directory = _get_backup_directory(project)
    names = list_directory(directory) if directory else []
    return [os.path.join(directory, name) for name in names if name.endswith(".db")]


def _get_backup_directory(project: Project) -> str:
    repo_root = find_worktree_top(project.root)
    if not repo_root:
        return ""
    relative_root = os.path.relpath(project.root, repo_root)
    return os.path.normpath(
        os.path.join(get_git_directory(repo_root), "mokata-memory", relative_root)
    )

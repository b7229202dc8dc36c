"""The paths of the guard's snapshots for running shell commands.

They are in the git directory, which survives a command that cleans the tree or deletes `.mokata/`.
"""

import os

from mokata.git.layout import find_worktree_top, get_git_directory
from mokata.sessions.caller import sanitize_file_name


def build_call_name(session: str, command_id: str) -> str:
    """Return a file name that identifies one command of one session."""
    return f"{sanitize_file_name(session)}.{sanitize_file_name(command_id)}"


def get_snapshot_directory(top: str) -> str:
    """Return the directory of the snapshots for the working tree at `top`."""
    return os.path.join(get_git_directory(top), "mokata")


def get_snapshot_path(top: str, call: str) -> str:
    """Return the path of the snapshot for `call`."""
    return os.path.join(get_snapshot_directory(top), f"{call}.json")


def find_snapshot_path(directory: str, call: str) -> str | None:
    """Find the snapshot for `call`, which may have ended in a nested repository."""
    top = find_worktree_top(directory)
    while top and not os.path.exists(get_snapshot_path(top, call)):
        parent = os.path.dirname(top)
        top = find_worktree_top(parent) if parent != top else None
    return top and get_snapshot_path(top, call)

"""Reading the current branch without starting git, which is too slow for the hook."""

import os

from mokata.git.layout import find_worktree_top, get_git_directory
from mokata.storage.files import read_text
lazy from mokata.git.repo import Repo

_BRANCH_PREFIX = "refs/heads/"


def get_current_branch(root: str) -> str:
    """Return the checked-out branch, or "" if HEAD is detached or there is no repository."""
    top = find_worktree_top(root)
    head = (top and read_text(os.path.join(get_git_directory(top), "HEAD"))) or ""
    branch = head.strip().partition(_BRANCH_PREFIX)[2]
    if top and branch == ".invalid":  # the repository stores its refs in a reftable
        return Repo(root, top).query("branch", "--show-current")
    return branch

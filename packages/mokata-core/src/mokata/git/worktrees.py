"""The working trees of a repository, as git lists them."""

import os

from mokata.git.repo import Repo
from mokata.records import Record


class GitWorktree(Record):
    top: str
    root: str
    """The project's root in it, with symbolic links resolved."""
    branch: str
    is_bare: bool


def read_worktrees(repo: Repo) -> list[GitWorktree]:
    """List the worktrees, the main one first, including any whose directory was deleted."""
    worktrees = []
    for block in repo.query("worktree", "list", "--porcelain").split("\n\n"):
        lines = (line.partition(" ") for line in block.split("\n"))
        fields = {key: value for key, _, value in lines}
        if top := fields.get("worktree"):
            root = os.path.realpath(os.path.join(top, repo.prefix))
            branch = fields.get("branch", "").removeprefix("refs/heads/")
            worktrees.append(GitWorktree(top, root, branch, is_bare="HEAD" not in fields))
    return worktrees

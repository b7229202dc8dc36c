"""The commit at which a branch diverged from its base."""

import os

from mokata.errors import InvalidInputError, MokataError
from mokata.git.head import get_current_branch
from mokata.git.layout import get_common_directory
from mokata.git.repo import Repo
from mokata.storage.files import read_text

_DEFAULT_BRANCHES = ("origin/main", "origin/master", "main", "master")
_DEFAULT_BRANCH_REFS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)
_UNSHALLOW_FIX = (
    "Fetch the history: `git fetch --unshallow`, `fetch-depth: 0` for actions/checkout, "
    'or `GIT_DEPTH: "0"` on GitLab.'
)


def find_fork_point(repo: Repo, ref: str) -> str:
    """Return the merge base of HEAD and `ref`, which excludes later work on the base."""
    tip = _resolve_commit(repo, ref) or _resolve_commit(repo, f"origin/{ref}")
    boundary = _read_shallow_boundary(repo)
    if not tip and boundary:
        fix = f"{_UNSHALLOW_FIX} The base's branch must be fetched too."
        raise InvalidInputError(f"The base `{ref}` is not in this clone, which is shallow.", fix)
    if not tip:
        fix = "Check its spelling, or fetch it with `git fetch origin <branch>`."
        raise InvalidInputError(f"The base `{ref}` is no commit in this clone.", fix)
    fork = repo.query("merge-base", tip, "HEAD")
    # Beyond the shallow boundary there may be a later merge base than the one that git found.
    if (
        boundary
        and fork != tip
        and not (fork and boundary.isdisjoint(_list_commits_since(repo, fork, tip, "HEAD")))
    ):
        cause = f"This clone is shallow, and does not show where the branch left `{ref}`."
        raise MokataError(cause, _UNSHALLOW_FIX)
    if not fork:
        raise InvalidInputError(
            f"HEAD and `{ref}` share no history.", "Name the branch's real base."
        )
    return fork


def find_default_branch(repo: Repo) -> str:
    """Return the branch that work is likely to be merged into, or ""."""
    format_option = "--format=%(refname:lstrip=2) %(symref:lstrip=2)"
    lines = repo.query("for-each-ref", format_option, *_DEFAULT_BRANCH_REFS).splitlines()
    targets = {name: target for name, _, target in (line.partition(" ") for line in lines)}
    default = targets.get("origin/HEAD", "")
    # In a clone of someone's working copy, origin/HEAD is whatever they had checked out.
    is_current = default == f"origin/{get_current_branch(repo.root)}"
    candidates = (*_DEFAULT_BRANCHES, default) if is_current else (default, *_DEFAULT_BRANCHES)
    return next((name for name in candidates if name and (name == default or name in targets)), "")


def find_parent_commit(repo: Repo) -> str:
    """Return HEAD's first parent, or "" for a root commit."""
    parent = _resolve_commit(repo, "HEAD~1")
    if not parent and _read_shallow_boundary(repo):
        raise MokataError("This clone is shallow, and has no base to compare with.", _UNSHALLOW_FIX)
    return parent


def _resolve_commit(repo: Repo, ref: str) -> str:
    if "\0" in ref:
        return ""
    query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    commit = os.fsdecode(repo.run(*query, check=False)).strip()  # some invalid refs are fatal
    return commit if commit.isalnum() else ""


def _list_commits_since(repo: Repo, fork: str, *tips: str) -> list[str]:
    return repo.query("rev-list", *tips, f"^{fork}").split()


def _read_shallow_boundary(repo: Repo) -> set[str]:
    """Return the commits whose parents a shallow clone lacks."""
    return set((read_text(os.path.join(get_common_directory(repo.top), "shallow")) or "").split())

"""Listing a tree by content: each file's path in the project, and its entry."""

import os
from collections.abc import Sequence
lazy import shutil
lazy import tempfile

from mokata.digests import hash_json
from mokata.git.layout import filter_untracked, find_worktree_top, get_git_directory
from mokata.git.repo import Repo, join_records

Tree = dict[str, str]
"""Each path's entry: its blob id, then `+` and git's mode for an executable file or a symlink."""
REGULAR_MODE, EXECUTABLE_MODE = "100644", "100755"
_SUFFIX_MODES = (EXECUTABLE_MODE, "120000")
_SUBMODULE = "160000"


def build_entry(blob_id: str, mode: str) -> str:
    return f"{blob_id}+{mode}" if blob_id and mode in _SUFFIX_MODES else blob_id


def get_blob_id(entry: str) -> str:
    """For a submodule, the id of its commit."""
    return entry.partition("+")[0]


def get_mode(entry: str) -> str:
    suffix = entry.partition("+")[2]
    return suffix if suffix in _SUFFIX_MODES else REGULAR_MODE


def read_commit_tree(repo: Repo, commit: str, paths: Sequence[str] = ()) -> Tree:
    """List the tree of `commit`. With `paths`, only those are listed."""
    if not commit:
        return {}
    records = repo.read_records("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *paths)
    listing = (record.split("\t", 1) for record in records)
    return {path: build_entry(details.rpartition(" ")[2], details[:6]) for details, path in listing}


def read_working_tree(repo: Repo, exclude_patterns: tuple[str, ...]) -> Tree:
    """List each file that git tracks or would track, except untracked `exclude_patterns`.

    Git hashes the files in a copy of its index, so that line endings and filters apply as in a
    commit, and unchanged files are not read.
    """
    with tempfile.TemporaryDirectory(prefix="mokata-index-") as directory:
        index = os.path.join(directory, "index")
        own_index = os.path.join(get_git_directory(repo.top), "index")
        if os.path.exists(own_index):
            shutil.copy2(own_index, index)
        tree, hidden = _refresh_index(repo, index, exclude_patterns)
        if not hidden:
            return tree
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            repo.run("update-index", flag, "-z", "--stdin", stdin=join_records(hidden), index=index)
        return _refresh_index(repo, index, exclude_patterns)[0]


def list_changed_paths(before: Tree, after: Tree) -> list[str]:
    """Return the sorted paths that differ between two trees."""
    return sorted({path for path, _ in before.items() ^ after.items()})


def _refresh_index(
    repo: Repo, index: str, exclude_patterns: tuple[str, ...]
) -> tuple[Tree, list[str]]:
    """Return the tree, and the files that are marked assume-unchanged or skip-worktree."""
    excludes = ["--exclude-standard", *(f"--exclude={pattern}" for pattern in exclude_patterns)]
    records = repo.read_records(
        "ls-files", "-z", "-t", "--modified", "--others", *excludes, index=index
    )
    tracked = [record[2:] for record in records if not record.startswith("?")]
    untracked = filter_untracked([record[2:] for record in records if record.startswith("?")])
    # Tracked paths come first: a file that became a directory must be removed before its entries
    # can be added.
    if dirty := [*tracked, *untracked]:
        update = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        repo.run("-c", "core.splitIndex=false", *update, stdin=join_records(dirty), index=index)
    tree, hidden = {}, []
    for record in repo.read_records("ls-files", "-z", "--stage", "-v", index=index):
        tag, mode, blob, rest = record.split(" ", 3)
        path = rest[2:]  # after the stage and a tab
        tree[path] = build_entry(blob, mode)
        if mode == _SUBMODULE:
            tree[path] += _hash_submodule_edits(repo, path, exclude_patterns)
        if tag in "hSs" and os.path.lexists(os.path.join(repo.root, path)):
            hidden.append(path)
    return tree, hidden


def _hash_submodule_edits(repo: Repo, submodule: str, exclude_patterns: tuple[str, ...]) -> str:
    """Return a suffix for a submodule's commit id, so that an uncommitted edit changes it."""
    directory = os.path.join(repo.root, *submodule.split("/"))
    inner_repo = Repo(directory, directory)
    if find_worktree_top(directory) != directory or not inner_repo.query(
        "status", "--porcelain", "-unormal"
    ):
        return ""
    tree = read_working_tree(inner_repo, exclude_patterns)
    edited = list_changed_paths(read_commit_tree(inner_repo, inner_repo.get_head()), tree)
    return f"+{hash_json([[path, tree.get(path)] for path in edited])}" if edited else ""

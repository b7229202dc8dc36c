"""Git queries. Nothing here changes the index or the files of a working tree."""

lazy from mokata.git.layout import find_worktree_top, get_git_directory
lazy from mokata.git.repo import Repo, encode_batch_input, join_records, parse_batch_output
lazy from mokata.git.trees import read_working_tree
lazy from mokata.git.worktrees import read_worktrees

__all__ = [
    "Repo",
    "encode_batch_input",
    "find_worktree_top",
    "get_git_directory",
    "join_records",
    "parse_batch_output",
    "read_working_tree",
    "read_worktrees",
]

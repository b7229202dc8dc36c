"""The directory layout of a git repository."""

import os

from mokata.storage.files import read_text

_BUILD_DIRECTORIES = ("build/", "dist/", "target/", "htmlcov/")


def find_worktree_top(directory: str) -> str | None:
    """Return the top of the working tree that contains `directory`, or None."""
    while not os.path.exists(os.path.join(directory, ".git")):
        directory, name = os.path.split(directory)
        if not name:
            return None
    return directory


def get_git_directory(top: str) -> str:
    """Return `.git`, or the directory that it names in a linked worktree or a submodule."""
    dot_git = os.path.join(top, ".git")
    if os.path.isdir(dot_git):
        return dot_git
    return os.path.join(top, (read_text(dot_git) or "").removeprefix("gitdir:").strip())


def get_common_directory(top: str) -> str:
    """Return the git directory that all worktrees of a repository share."""
    directory = get_git_directory(top)
    commondir = read_text(os.path.join(directory, "commondir")) or ""
    return os.path.realpath(os.path.join(directory, commondir.strip()))


def filter_untracked(untracked: list[str]) -> list[str]:
    """Exclude nested repositories, and virtual environments and builds that are not ignored."""
    markers = [path for path in untracked if path.endswith("/pyvenv.cfg")]
    parts = ("pyvenv.cfg", "bin/", "Scripts/", "lib", "Lib/", "include/", "Include/", "share/")
    environments = tuple(m.removesuffix("pyvenv.cfg") + part for m in markers for part in parts)
    return [
        path
        for path in untracked
        if not path.endswith("/") and not path.startswith((*environments, *_BUILD_DIRECTORIES))
    ]

"""The files of a project that hold code, for the searches that read them as text."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.gates.roles import BUILD_DIRECTORIES, TOOL_DIRECTORIES, get_file_role
from mokata.git.repo import LIST_UNIGNORED, Repo, decode_blob
from mokata.project import STATE_DIRECTORY, Project

_FIRST_READ_BYTES = 65_536
_MAX_FILE_BYTES = 10_000_000
_SKIPPED_DIRECTORIES = TOOL_DIRECTORIES | {STATE_DIRECTORY}
# Data extensions are listed instead of code extensions, so rare languages are searched too.
_DATA_EXTENSIONS = """
    txt json jsonl jsonc yaml yml toml ini cfg conf lock sum csv tsv xml svg html htm css scss less
    map po pot log snap ambr patch diff env pem key properties
"""
_DATA_SUFFIXES = tuple(f".{extension}" for extension in _DATA_EXTENSIONS.split())


def list_project_files(project: Project, suffixes: tuple[str, ...] = ()) -> list[str]:
    """List the files that git does not ignore, tracked or not. Some may have been deleted."""
    paths = []
    if repo := Repo.find(project.root):
        with suppress(MokataError, OSError):  # git refuses a repository that another user owns
            paths = repo.read_records(*LIST_UNIGNORED)
    # Git lists nothing in a directory that its repository ignores.
    paths = paths or list(_walk_files(project))
    if suffixes:
        paths = [path for path in paths if path.lower().endswith(suffixes)]
    # One substring search of the joined paths rules out most directory names.
    joined_paths = "\0".join(paths)
    for name in (name for name in _SKIPPED_DIRECTORIES if f"{name}/" in joined_paths):
        paths = [path for path in paths if name not in path or name not in path.split("/")]
    return sorted(dict.fromkeys(paths))  # git repeats a file that has a merge conflict


def is_code_path(path: str) -> bool:
    """Return whether `path` is project code, not data, documentation or a tool's file."""
    name = path.rpartition("/")[2].lower()
    is_data = name.startswith(".") or name.endswith(_DATA_SUFFIXES)
    is_project_file = _SKIPPED_DIRECTORIES.isdisjoint(path.split("/"))
    return is_project_file and not is_data and get_file_role(name, {}) is not FileRole.DOCS


def is_test_path(path: str) -> bool:
    """Return whether `path` has the test role under the default policy."""
    return get_file_role(path, {}) is FileRole.TEST


def read_source_lines(project: Project, path: str, containing: str = "") -> list[str]:
    """Return the lines of `path` if it contains the text `containing`.

    A symlink, or a binary, oversized or unreadable file, has no lines.
    """
    try:
        content = _read_bytes(f"{project.root}/{path}")
    except OSError:
        return []
    is_match = content and containing.encode(errors="replace") in content and b"\0" not in content
    return decode_blob(content).split("\n") if is_match else []


def _read_bytes(file: str) -> bytes:
    """Use raw system calls, which take half the time of `open` on many small files."""
    if sys.platform == "win32":
        if os.path.islink(file):
            return b""
        descriptor = os.open(file, os.O_RDONLY | os.O_BINARY)
    else:
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        first_chunk = os.read(descriptor, _FIRST_READ_BYTES)
        if len(first_chunk) < _FIRST_READ_BYTES:
            return first_chunk
        size = os.fstat(descriptor).st_size
        return first_chunk + os.read(descriptor, size) if size <= _MAX_FILE_BYTES else b""
    finally:
        os.close(descriptor)


def _walk_files(project: Project) -> Iterator[str]:
    for directory, subdirectories, names in os.walk(project.root):
        is_root = directory == project.root
        excluded = _SKIPPED_DIRECTORIES | BUILD_DIRECTORIES if is_root else _SKIPPED_DIRECTORIES
        subdirectories[:] = [name for name in subdirectories if name not in excluded]
        prefix = "" if is_root else f"{project.get_relative_path(directory)}/"
        yield from (prefix + name for name in names)

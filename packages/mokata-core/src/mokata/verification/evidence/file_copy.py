"""Copying project files into a replay's checkout or a lane."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePosixPath

from mokata.gates.roles import BUILD_DIRECTORIES, TOOL_DIRECTORIES
from mokata.git.repo import LIST_IGNORED, Repo
from mokata.project import STATE_DIRECTORY
from mokata.runs.lanes import LANES_DIRECTORY
from mokata.storage.files import remove_file

_DEPENDENCY_DIRECTORIES = ("node_modules", "vendor", ".tox", ".nox", ".yarn")
_MAX_COPIED_BYTES = 20_000_000
_MAX_COPIED_FILE_COUNT = 200


def copy_path(source: str, target: str) -> None:
    """Copy a file or a link. A directory is a submodule, and is linked instead."""
    if os.path.isfile(source) or os.path.islink(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
    elif os.path.isdir(source):  # a submodule
        create_link(source, target)


def create_link(source: str, target: str) -> None:
    """Create a symbolic link at `target`, if the system allows it."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    # Windows may refuse a link. The tests that needed it then report what is missing.
    with suppress(OSError):
        os.symlink(source, target, target_is_directory=os.path.isdir(source))


def clear_path(root: str, path: str) -> None:
    """Remove whatever occupies `path` under `root`, including a link or file among its parents."""
    current_path = root
    for segment in path.split("/"):
        current_path = os.path.join(current_path, segment)
        if os.path.islink(current_path) or not os.path.isdir(current_path):
            remove_file(current_path)
            return
    shutil.rmtree(current_path)


def add_ignored_files(repo: Repo, root: str, excluded_paths: Collection[str] = ()) -> None:
    """Add the ignored files that tests need: dependencies, generated modules, local settings."""
    exclude_options = (f"--exclude={name}" for name in (*_DEPENDENCY_DIRECTORIES, ".venv", "venv"))
    pending = [record.rstrip("/") for record in repo.read_records(*LIST_IGNORED, *exclude_options)]
    excluded = set(excluded_paths)
    excluded_parents = {str(parent) for path in excluded for parent in PurePosixPath(path).parents}
    for path in pending:  # grows during the loop
        source, target = os.path.join(repo.root, path), os.path.join(root, path)
        *directories, name = path.split("/")
        if path in excluded or {STATE_DIRECTORY, LANES_DIRECTORY}.intersection(
            (*directories, name)
        ):
            continue
        if path in excluded_parents:  # a link to the directory would expose its excluded files
            pending += (f"{path}/{child}" for child in os.listdir(source))
        elif os.path.lexists(target):
            continue
        elif name in _DEPENDENCY_DIRECTORIES or os.path.exists(os.path.join(source, "pyvenv.cfg")):
            create_link(source, target)
        # Build output and caches would hold the new code.
        elif name not in BUILD_DIRECTORIES and TOOL_DIRECTORIES.isdisjoint((*directories, name)):
            _copy_ignored_entry(source, target)


def _copy_ignored_entry(source: str, target: str) -> None:
    """Copy what is small, so that the base's tests cannot overwrite it. Link the rest."""
    files = [source]
    if os.path.isdir(source) and not os.path.islink(source):
        files = []
        for directory, directories, names in os.walk(source):
            directories[:] = set(directories) - TOOL_DIRECTORIES
            files += (os.path.join(directory, name) for name in names)
            if len(files) > _MAX_COPIED_FILE_COUNT:
                break
    if (
        len(files) > _MAX_COPIED_FILE_COUNT
        or sum(os.lstat(file).st_size for file in files) > _MAX_COPIED_BYTES
    ):
        create_link(source, target)
        return
    for file in files:
        copied_file = target + file.removeprefix(source)
        copy_path(file, copied_file)
        if os.path.isfile(file) and not os.path.islink(file):
            # With a new modification time, the file would count as written during a lane's run.
            shutil.copystat(file, copied_file)

"""The source files and directories of a project, for import resolution."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from mokata.storage import read_regular_file


class ProjectLayout:
    def __init__(self, root: str, files: Mapping[str, str]) -> None:
        self.root = root
        self.name = os.path.basename(root)
        self.files = files
        """Each file with the package that it declares, if its language has such a thing."""
        self._cache: dict[tuple[object, ...], Any] = {}

    @cached_property
    def directories(self) -> set[str]:
        directories = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in directories:
                directories.add(path)
        return directories

    def find_parent_directories(self, name: str) -> list[str]:
        """Return the directories that contain a directory `name` or a file with that stem."""
        return self.compute_once(_find_parent_directories, name)

    def read_file(self, path: str) -> str | None:
        """Read a file such as `go.mod`, or return None. Each query rereads it, so it is current."""
        try:
            return read_regular_file(os.path.join(self.root, path))
        except OSError, ValueError:
            return None

    def compute_once[T](self, derive: Callable[..., T], *arguments: str) -> T:
        """Return `derive(layout, *arguments)`, cached for the duration of a query."""
        key = (derive, *arguments)
        if key not in self._cache:
            self._cache[key] = derive(self, *arguments)
        result: T = self._cache[key]
        return result


def _find_parent_directories(layout: ProjectLayout, name: str) -> list[str]:
    candidates = [path for path in (*layout.files, *layout.directories) if name in path]
    split_paths = (path.rpartition("/") for path in candidates)
    return sorted(
        {directory for directory, _, basename in split_paths if basename.partition(".")[0] == name}
    )


def iter_parent_directories(path: str) -> Iterator[str]:
    """Yield the directories from the parent of `path` up to the project root."""
    while path:
        path = posixpath.dirname(path)
        yield path


def join_path(*parts: str) -> str:
    """Join and normalize `parts`, returning "" for the project root."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path

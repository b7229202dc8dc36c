"""The two kinds of tree that the engine compares: the working tree and a commit."""

import os
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Protocol

from mokata.gates.roles import BUILD_DIRECTORIES, TOOL_ARTIFACTS, TOOL_DIRECTORIES
from mokata.git.repo import Repo
from mokata.git.trees import EXECUTABLE_MODE, REGULAR_MODE, Tree, build_entry, read_working_tree
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.runs.blobs import BlobStore
from mokata.storage.files import get_file_stamp
from mokata.verification.evidence.committed_files import check_out_files


class TreeSource(Protocol):
    """One version of a project's files."""

    @property
    def commit(self) -> str:
        """The commit that the tree is, or derives from. Empty if there is none."""

    @property
    def tree(self) -> Tree:
        """The entry of each file."""

    def read_contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each of `paths` that the tree has."""

    def materialize(self, paths: list[str], scratch_directory: str) -> Project:
        """Return a view of the project in which `paths` are on disk as the tree has them."""


class OverlayProject(Project):
    """A project that reads some of its files from another location."""

    overlay: dict[str, str]

    def get_path(self, relative: str) -> str:
        return self.overlay.get(relative) or super().get_path(relative)


class WorkingTree:
    """The files on disk, as listed at construction."""

    def __init__(self, project: Project, repo: Repo | None) -> None:
        self._project = project
        self._repo = repo
        self.tree = read_working_tree(repo, TOOL_ARTIFACTS) if repo else _list_files(project)

    @cached_property
    def commit(self) -> str:
        return self._repo.get_head() if self._repo else ""

    def read_contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read `paths` from the disk."""
        files = {path: Path(self._project.get_path(path)) for path in paths if path in self.tree}
        return {path: file.read_bytes() if file.is_file() else b"" for path, file in files.items()}

    def materialize(self, paths: list[str], scratch_directory: str) -> Project:
        """Return the project itself, whose files are on disk already."""
        return self._project


class CommitTree(Record):
    """The files of a commit. For a run's base, `tree` also has uncommitted and upstream edits."""

    project: Project
    repo: Repo
    commit: str
    tree: Tree

    def read_contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read `paths` from git, or from the stored copies of uncommitted content."""
        blobs = {path: self.tree[path] for path in paths if path in self.tree}
        contents = BlobStore(self.project, self.repo).read(list(blobs.values()))
        return dict(zip(blobs, contents, strict=True))

    def materialize(self, paths: list[str], scratch_directory: str) -> Project:
        """Check `paths` out under `scratch_directory`, and return an overlay of them."""
        directory = tempfile.mkdtemp(dir=scratch_directory)
        blobs = {path: self.tree[path] for path in paths if path in self.tree}
        overlay = {path: os.path.join(directory, "absent") for path in paths if path not in blobs}
        top = os.path.join(directory, "files")
        for path in check_out_files(self.repo, self.commit, blobs, top):  # omits submodules
            overlay[path] = os.path.join(top, self.repo.prefix, path)
        return OverlayProject(self.project.root, overlay)


def _list_files(project: Project) -> Tree:
    """Without git there are no blob ids, so each file's stamp is used as one."""
    tree = {}
    for directory, subdirectories, names in os.walk(project.root):
        subdirectories[:] = (
            set(subdirectories) - TOOL_DIRECTORIES - BUILD_DIRECTORIES - {STATE_DIRECTORY}
        )
        for file in (os.path.join(directory, name) for name in names):
            mode = EXECUTABLE_MODE if os.access(file, os.X_OK) else REGULAR_MODE
            tree[project.get_relative_path(file)] = build_entry(get_file_stamp(file), mode)
    return tree

"""A project and its manifest: the entry point of the Python API."""

import os

from mokata.config.manifest import Manifest
from mokata.project import Project
from mokata.records import Record


class Surface(Record):
    project: Project
    manifest: Manifest

    @classmethod
    def load(cls, root: str | os.PathLike[str] = ".") -> Surface:
        """Load the project at or above the directory `root`."""
        project = Project.open(os.fspath(root))
        return cls(project, Manifest.read(project))

    @property
    def root(self) -> str:
        return self.project.root

"""A project: the directory that contains `.mokata/`, and the paths inside it."""

import os

from mokata.errors import MokataError
from mokata.git.layout import find_worktree_top, get_common_directory, get_git_directory
from mokata.records import Record
from mokata.storage.files import read_text, write_atomic

STATE_DIRECTORY = ".mokata"
MANIFEST_PATH = f"{STATE_DIRECTORY}/manifest.json"
LOCAL_DIRECTORY = f"{STATE_DIRECTORY}/temp_local"
# Relative to LOCAL_DIRECTORY.
JOURNAL_FILE = "journal.json"
OPEN_RUNS_DIRECTORY = "runs/open"
LEDGER_FILE = "audit/ledger.jsonl"
LEDGER_HEAD_FILE = "ledger-head.json"
"""Outside the ledger's directory, so that deleting that directory is detected too."""


class Project(Record):
    root: str
    """Absolute, with symbolic links resolved."""

    @classmethod
    def from_root(cls, directory: str) -> Project:
        """Return the project rooted at `directory`, whether or not it is initialized."""
        if not os.path.isdir(directory):
            raise MokataError(f"{directory} is not a directory.", "Check the path.")
        return cls(os.path.realpath(directory))

    @classmethod
    def find(cls, path: str) -> Project | None:
        """Return the nearest project at or above `path`, or None."""
        directory = os.path.realpath(path)
        while not cls(directory).exists():
            directory, name = os.path.split(directory)
            if not name:
                return None
        return cls(directory)

    @classmethod
    def find_enclosing(cls, directory: str) -> Project | None:
        """Like `find`, but raise if `directory`, which a user named, does not exist."""
        return cls.find(cls.from_root(directory).root)

    @classmethod
    def find_or_default(cls, directory: str) -> Project:
        """Like `find`, but default to an uninitialized project rooted at `directory`."""
        return cls.find(directory) or cls.from_root(directory)

    @classmethod
    def open(cls, directory: str) -> Project:
        """Return the nearest project at or above `directory`, or raise."""
        project = cls.find_enclosing(directory)
        if project is None:
            raise MokataError(
                f"There is no {STATE_DIRECTORY}/ in {os.path.abspath(directory)} or above it.",
                "Run `mokata init` in the project's root.",
            )
        return project

    def get_main_project(self) -> Project:
        """Return this project in the main worktree, if this is a linked worktree."""
        top = find_worktree_top(self.root)
        if not (top and os.path.exists(os.path.join(get_git_directory(top), "commondir"))):
            return self
        common_directory = get_common_directory(top)
        # A bare repository has no main worktree, so its own directory is used.
        main_top = (
            os.path.dirname(common_directory)
            if os.path.basename(common_directory) == ".git"
            else common_directory
        )
        return Project(os.path.normpath(os.path.join(main_top, os.path.relpath(self.root, top))))

    def exists(self) -> bool:
        """Return whether the project has a manifest or local state."""
        # Local state counts too, so that deleting the manifest does not lift the gates.
        return os.path.exists(self.get_path(MANIFEST_PATH)) or os.path.isdir(
            self.get_path(LOCAL_DIRECTORY)
        )

    def get_path(self, relative: str) -> str:
        """Return the absolute form of a project-relative path."""
        return os.path.join(self.root, *relative.split("/"))

    def get_local_path(self, relative: str) -> str:
        """Return an absolute path under the local directory, which git ignores."""
        return self.get_path(f"{LOCAL_DIRECTORY}/{relative}")

    def get_relative_path(self, path: str) -> str:
        """Return `path` relative to the root. A path outside the project stays absolute."""
        return path.removeprefix(os.path.join(self.root, "")).replace(os.sep, "/")

    def create_local_directory(self) -> None:
        """Create the local directory, with a `.gitignore` that works on every branch."""
        ignore_file = self.get_local_path(".gitignore")
        if read_text(ignore_file) != "*\n":
            write_atomic(ignore_file, "*\n", sync=False)

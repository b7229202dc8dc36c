"""The files of the tree under test, classified as test, project or foreign code."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

from mokata.languages import INLINE_TEST_EXTENSIONS
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.runner.job import RunnerJob

MAX_SOURCE_LENGTH = 2_000_000
MAX_SOURCE_LINE_LENGTH = 500
DATA_DIRECTORY_ENTRY_COUNT = 10_000
_INSTALLED_PATH_PATTERN = re.compile(r"(?:^|/)(?:site|dist)-packages/(.*)")
_TOOL_DIRECTORIES = {
    ".git",
    ".hg",
    ".mokata",
    ".tox",
    ".nox",
    ".gradle",
    "node_modules",
    "__pycache__",
}
# These identify a virtual environment, a conda environment and a Cargo profile directory.
_TOOL_MARKERS = {"pyvenv.cfg", "conda-meta", ".fingerprint"}


class SourceCategory(StrEnum):
    TESTS = "tests"
    IMPLEMENTATION = "code"
    EXTERNAL = "foreign"


class ProjectSources:
    """Cached access to the files of the tree that `job` runs in."""

    def __init__(self, job: RunnerJob, suite: ParsedSuite) -> None:
        self.job = job
        self.suite = suite
        self.root = os.path.realpath(job.root)
        self.test_files = {
            path for path in suite.tree.paths if not path.endswith(INLINE_TEST_EXTENSIONS)
        }
        """Readers add the files that a runner took tests from."""
        self.new_definitions: dict[tuple[str, ...], list[str]] = {}
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        self._relative_paths: dict[str, str] = {}
        self._files: dict[tuple[str, ...], list[str]] = {}

    def get_relative_path(self, file: str) -> str:
        """Return the project-relative path of a `file` that a runner reports, or "" if foreign."""
        if file not in self._relative_paths:
            self._relative_paths[file] = self._resolve_path(file)
        return self._relative_paths[file]

    def _resolve_path(self, file: str) -> str:
        if not file or file.startswith(("<", "node:")) or "\0" in file:
            return ""
        absolute = os.path.normpath(os.path.join(self.job.cwd, file))
        if installed := _INSTALLED_PATH_PATTERN.search(absolute.replace(os.sep, "/")):
            return self._find_installed_source(installed[1])
        return self._get_project_path(absolute) or self._get_project_path(
            os.path.realpath(absolute)
        )

    def _get_project_path(self, absolute: str) -> str:
        path = get_subpath(absolute, self.root)
        return "" if "node_modules" in path.split("/") else path

    def _find_installed_source(self, package_path: str) -> str:
        """tox and a plain `pip install .` run a copy of the project's code."""
        candidates = (f"{directory}{package_path}" for directory in self.import_roots)
        return next((path for path in candidates if self.exists(path)), "")

    @cached_property
    def import_roots(self) -> list[str]:
        """The directories that may hold top-level Python packages, each with a trailing slash."""
        directory = self.job.directory.strip("/")
        bases = dict.fromkeys((f"{directory}/" if directory not in ("", ".") else "", ""))
        return [base + layout for base in bases for layout in ("", "src/", "lib/")]

    def get_category(self, file: str) -> SourceCategory:
        """Return whether `file` is test code, project code or foreign."""
        path = self.get_relative_path(file)
        if not path:
            return SourceCategory.EXTERNAL
        return SourceCategory.TESTS if path in self.test_files else SourceCategory.IMPLEMENTATION

    def get_absolute_path(self, path: str) -> str:
        """Return the absolute form of the project-relative `path`."""
        return os.path.normpath(os.path.join(self.root, path))

    def exists(self, path: str) -> bool:
        """Return whether the project-relative `path` exists."""
        return os.path.exists(self.get_absolute_path(path))

    def read_text(self, path: str) -> str:
        """Return the text of `path`, or "" if it is unreadable."""
        if path not in self._texts:
            self._texts[path] = read_source_text(self.get_absolute_path(path))
        return self._texts[path]

    def read_lines(self, path: str) -> list[str]:
        """Return the lines of `path`."""
        if path not in self._lines:
            self._lines[path] = self.read_text(path).split("\n")
        return self._lines[path]

    def read_line(self, path: str, line_number: int) -> str:
        """Return the 1-based line of `path`, truncated, or "" if it is out of range."""
        return "".join(self.read_lines(path)[max(line_number - 1, 0) : max(line_number, 0)])[
            :MAX_SOURCE_LINE_LENGTH
        ]

    def list_files(self, *suffixes: str) -> list[str]:
        """Return the sorted project-relative paths that end in one of `suffixes`."""
        if suffixes not in self._files:
            entries = iter_source_entries(self.root, suffixes)
            self._files[suffixes] = sorted(get_subpath(entry.path, self.root) for entry in entries)
        return self._files[suffixes]

    def strip_root(self, message: str) -> str:
        """Make the paths in `message` project-relative, because details are stored and shown."""
        for root in (self.root, self.job.root):
            message = message.replace(os.path.join(root, ""), "")
        return message


def get_subpath(path: str, directory: str) -> str:
    """Return the absolute `path` relative to `directory`, or "" if it is outside."""
    prefix = os.path.join(directory, "")
    if not os.path.normcase(path).startswith(os.path.normcase(prefix)):
        return ""
    return path[len(prefix) :].replace(os.sep, "/")


def read_source_text(path: str) -> str:
    """Return up to `MAX_SOURCE_LENGTH` characters of `path`, or "" if it is unreadable."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_SOURCE_LENGTH)
    except OSError, ValueError:
        return ""


def iter_source_entries(root: str, suffixes: tuple[str, ...]) -> Iterator[os.DirEntry[str]]:
    """Yield the entries that end in `suffixes`, skipping tool and bulk data directories."""
    directories = [root]
    while directories:
        entries = _scan_directory(directories.pop(), suffixes)
        yield from (entry for entry in entries if entry.name.endswith(suffixes))
        directories += (
            entry.path
            for entry in entries
            if entry.name not in _TOOL_DIRECTORIES and entry.is_dir(follow_symlinks=False)
        )


def _scan_directory(directory: str, suffixes: tuple[str, ...]) -> list[os.DirEntry[str]]:
    matches = []
    try:
        with os.scandir(directory) as entries:
            for count, entry in enumerate(entries):
                if entry.name in _TOOL_MARKERS:
                    return []
                if entry.name.endswith(suffixes) or entry.is_dir(follow_symlinks=False):
                    matches.append(entry)
                elif count > DATA_DIRECTORY_ENTRY_COUNT and not matches:
                    break
    except OSError:
        return []
    return matches

"""A lazily computed index of a project's files, identifiers and git history."""

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from mokata.config.routing import INDEXED_EXTENSIONS
from mokata.docsync.pages import PAGE_SUFFIXES, DocsPage
from mokata.git.repo import Repo
from mokata.graph.files import is_test_path, list_project_files, read_source_lines
from mokata.project import Project
from mokata.records import Record
from mokata.storage.files import read_regular_file

_MAX_COMMIT_COUNT, _MAX_PATCH_COUNT = 1000, 200
_REMOVED_DEFINITION_PATTERN = re.compile(
    r"^-[\w ]*\b(?:def|class|function|func(?: \(.*?\))?|fn|struct|interface|enum|trait) +(\w+)",
    re.MULTILINE,
)
# These paths describe the past or the future, or are not the project's own manual.
_NON_MANUAL_PATH_PATTERN = re.compile(
    r"(?:^|/)(?:\.[^/]+|tests?|fixtures?|testdata|vendor|third.party|templates?|_?blog|_?posts"
    r"|adrs?|decisions|rfcs?|proposals|plans|specs|archive|releases|changelog\.d)/"
    r"|(?:^|/)(?:change(?:log|s)|history|news|release.?notes|whats.?new|migrat|upgrad|roadmap"
    r"|deprecat)",
    re.IGNORECASE,
)
_TOP_PACKAGE_PATTERN = re.compile(
    r"(?P<root>(?:.*/)?(?:src|lib|python)/)?(?P<name>[^/]+)/__init__\.py"
)
_METADATA_SOURCES = (
    ("pyproject.toml", tomllib.loads, "project"),
    ("pyproject.toml", tomllib.loads, "tool.poetry"),
    ("package.json", json.loads, ""),
    ("Cargo.toml", tomllib.loads, "package"),
)


class PackageMetadata(Record):
    """The name and version that the project declares. Either may be empty."""

    name: str = ""
    version: str = ""


def read_exact_text(project: Project, path: str) -> str:
    """Read a file with its BOM, line endings and invalid bytes, so a fix preserves them."""
    with open(project.get_path(path), "rb") as file:
        return file.read().decode(errors="surrogateescape")


class ProjectIndex:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._repo = Repo.find(project.root)
        self._paths = dict.fromkeys(list_project_files(project))
        self._unread_paths = iter(self._paths)
        self._names: set[str] = set()
        self.get_page = cache(lambda path: DocsPage(path, read_exact_text(project, path)))
        self.get_source = cache(self._read_source)

    def iter_files(self, substring: str = "") -> Iterator[str]:
        """Yield the existing paths that contain `substring` and that git does not ignore."""
        return (path for path in self._paths if substring in path and self.has_path(path))

    def is_file(self, path: str) -> bool:
        """Return whether `path` is an existing file that git does not ignore."""
        return path in self._paths and self.has_path(path)

    def has_path(self, path: str) -> bool:
        """Return whether `path` exists in the project."""
        return os.path.lexists(self.project.get_path(path))

    def is_ignored(self, path: str) -> bool:
        """Return whether git ignores `path`, as a file or as a directory."""
        return bool(self._repo and self._repo.find_ignored([path, f"{path}/"]))

    @cached_property
    def manual_pages(self) -> list[DocsPage]:
        return [
            self.get_page(path)
            for path in self._paths
            if path.lower().endswith(PAGE_SUFFIXES)
            and not _NON_MANUAL_PATH_PATTERN.search(path)
            and os.path.isfile(file := self.project.get_path(path))
            and not os.path.islink(file)
        ]

    @cached_property
    def example_code(self) -> str:
        """The manual's code blocks, which introduce its example files and functions."""
        return "\n".join(block.text for page in self.manual_pages for block in page.blocks)

    def _read_source(self, path: str) -> str:
        is_code = path in self._paths and not path.lower().endswith((*PAGE_SUFFIXES, "pkg-info"))
        return "\n".join(read_source_lines(self.project, path)) if is_code else ""

    def is_in_code(self, text: str) -> bool:
        """Return whether a non-test source file contains `text`."""
        return any(text in self.get_source(path) and not is_test_path(path) for path in self._paths)

    def has_name(self, name: str) -> bool:
        """Return whether the code contains the word `name`, reading files only until one does."""
        while name not in self._names and (path := next(self._unread_paths, "")):
            self._names.update(re.findall(r"\w+", self.get_source(path)))
        return name in self._names

    def collect_names(self) -> set[str]:
        """Return every word in the code."""
        self.has_name("")  # matches no word, so every file is read
        return self._names

    def find_module_file(self, dotted_name: str) -> str:
        """Return the file of an importable Python module or package, or ""."""
        path = dotted_name.replace(".", "/")
        roots = self._package_roots.get(dotted_name.partition(".")[0], ())
        files = (root + path + suffix for root in roots for suffix in ("/__init__.py", ".py"))
        return next((file for file in files if self.is_file(file) and not is_test_path(file)), "")

    @cached_property
    def _package_roots(self) -> dict[str, list[str]]:
        """The parent directories of each top-level package."""
        roots: dict[str, list[str]] = {}
        for package in filter(
            None, map(_TOP_PACKAGE_PATTERN.fullmatch, self.iter_files("/__init__.py"))
        ):
            root = package["root"] or ""
            if not (root and self.is_file(f"{root}__init__.py")):
                roots.setdefault(package["name"], []).append(root)
        return roots

    @cached_property
    def metadata(self) -> PackageMetadata:
        for file, parse, table in _METADATA_SOURCES:
            with suppress(ValueError, LookupError, TypeError):
                data = parse(read_regular_file(self.project.get_path(file)) or "")
                for key in filter(None, table.split(".")):
                    data = data[key]
                name, version = str(data["name"]), data.get("version")
                if not isinstance(version, str):
                    version = self._find_version_in_code(name)
                return PackageMetadata(name, version)
        return PackageMetadata()

    def _find_version_in_code(self, name: str) -> str:
        source = self.get_source(self.find_module_file(name.lower().replace("-", "_")))
        match = re.search(r"""(?m)^__version__ = ["'](.+)["']""", source)
        return match[1] if match else ""

    @cached_property
    def removed_paths(self) -> dict[str, str]:
        """The paths deleted or renamed in git, each mapped to its new path or to ""."""
        if not (self._repo and self._repo.get_head()):
            return {}
        options = ("--relative", "-z", "--name-status", "--diff-filter=DR", "-M")
        # The limit counts only the commits that are shown.
        log = self._repo.read_records("log", "--format=", f"-{_MAX_COMMIT_COUNT}", *options)
        records = iter([*self._repo.read_records("diff", "HEAD", *options, "--"), *log])
        moves: dict[str, str] = {}
        for status in records:  # the newest first
            old = next(records)
            new = next(records) if status.strip().startswith("R") else ""
            moves.setdefault(old, new if self.has_path(new) else moves.get(new, ""))
        return moves

    @cached_property
    def removed_names(self) -> set[str]:
        """The names whose definitions a recent change removed. Some may have only moved."""
        if not (self._repo and self._repo.get_head()):
            return set()
        diff_options = (
            "--no-color",
            "--no-ext-diff",
            "-U0",
            "--",
            *(f"*{suffix}" for suffix in INDEXED_EXTENSIONS),
        )
        patches = self._repo.run("diff", "HEAD", *diff_options)
        patches += self._repo.run("log", "--format=", f"-{_MAX_PATCH_COUNT}", *diff_options)
        return set(_REMOVED_DEFINITION_PATTERN.findall(patches.decode(errors="replace")))

    def find_new_path(self, path: str) -> str:
        """Return the new path of a missing file, from git renames or a unique basename, or ""."""
        if renamed_path := self.removed_paths.get(path):
            return renamed_path
        name = posixpath.basename(path).lower()
        same_name_files = [
            file for file in self.iter_files() if posixpath.basename(file).lower() == name
        ]
        if case_variants := [file for file in same_name_files if file.lower() == path.lower()]:
            return case_variants[0]
        return same_name_files[0] if len(same_name_files) == 1 else ""

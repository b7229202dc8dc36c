"""Finds implementation whose path suggests a test, a tool's configuration or a scratch file."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from mokata.config.policy import FileRole
from mokata.gates.decision import FileChange
from mokata.gates.imports import get_module_name, imports_file, loads_file
from mokata.gates.roles import find_ambiguity, get_file_role, has_source_extension, has_test_name
from mokata.git.repo import LIST_UNIGNORED, Repo, split_records
from mokata.project import Project
from mokata.storage.files import read_small_file

_MAX_FILE_BYTES = 5_000_000
_TEST_DEFINITION_PATTERN = re.compile(
    r"^\s*(?:(?:async )?def (?:test|it_|should_|describe_)|class (?:Test|Describe)|>>> )"
    r"|^\s*(?:from|import) .*\b(?:pytest\w*|unittest|mamba|django\.test)\b"
    r"|TestCase\b|\b(?:describe|description|it|test)\([\"'`]|^func Test|#\[test\]",
    re.MULTILINE,
)
_PACKAGING_IMPORT_PATTERN = re.compile(r"\b(?:setuptools|distutils|skbuild|cx_Freeze|nox|fabric)\b")


class CodeClassifier:
    """Classifies the files of one tree. `read_text` returns None for a file that is absent."""

    def __init__(self, repo: Repo | None, read_text: Callable[[str], str | None]) -> None:
        self._repo = repo
        self._read_text = cache(read_text)
        self._search = cache(lambda word: search_files(repo, [word], whole_word=True))

    def is_code(self, path: str, versions: Iterable[str | None]) -> bool:
        """Return whether `path` is implementation. `versions` of its text are read on demand."""
        if (ambiguity := find_ambiguity(path)) is None:
            return False
        texts = [text for text in versions if text]
        match ambiguity:
            case "script":
                return any(text.startswith("#!") for text in texts)
            case "scratch":
                return path in self._tracked_paths or self.is_loaded(path)
            case "tool-name" if texts:
                return self._is_inside_package(path, texts)
            case "test-name" if texts and not _has_test_definition(texts):
                return path.endswith("_spec.py") or self._is_product_dependency(path)
            case "test-directory" if texts and not _has_test_definition(texts):
                return self._is_product_dependency(path) or self._is_unused_by_tests(path)
        return False

    def is_loaded(self, path: str, keyword: str = "") -> bool:
        """Return whether implementation or test code imports `path` or has it in a string.

        Only files that contain `keyword` are read. It defaults to the module name of `path`.
        """
        keyword = keyword or get_module_name(path)
        candidates = self._read_candidates(keyword, FileRole.IMPLEMENTATION, FileRole.TEST)
        return any(loads_file(candidate, text, path) for candidate, text in candidates)

    def _is_product_dependency(self, path: str) -> bool:
        candidates = self._read_candidates(get_module_name(path), FileRole.IMPLEMENTATION)
        return any(imports_file(candidate, text, path) for candidate, text in candidates)

    def _read_candidates(self, keyword: str, *roles: FileRole) -> Iterator[tuple[str, str]]:
        """Yield the path and text of each source file in `roles` that contains `keyword`."""
        for candidate in self._search(keyword):
            if has_source_extension(candidate) and get_file_role(candidate, {}) in roles:
                yield candidate, self._read_text(candidate) or ""

    def _is_inside_package(self, path: str, texts: list[str]) -> bool:
        """A tool reads its configuration at the root of a package, never from a module of it."""
        directory, file_name = posixpath.split(path)
        if file_name in ("setup.py", "noxfile.py", "fabfile.py"):
            return not any(map(_PACKAGING_IMPORT_PATTERN.search, texts))
        is_source_directory = "src" in directory.split("/") and not path.startswith("doc")
        manifests = ("package.json", "project.json", "tsconfig.json", "deno.json")
        return (
            is_source_directory
            and not file_name.endswith(".kts")
            and all(self._read_text(f"{directory}/{name}") is None for name in manifests)
        )

    def _is_unused_by_tests(self, path: str) -> bool:
        """Return whether `path` is tracked in a `testing/` that neither has nor serves tests."""
        return (
            posixpath.dirname(path) == "testing"
            and path in self._tracked_paths
            and not self._has_tests_in_testing
            and not self.is_loaded(path)
        )

    @cached_property
    def _has_tests_in_testing(self) -> bool:
        paths = self._repo.read_records(*LIST_UNIGNORED, "testing") if self._repo else []
        return any(map(has_test_name, paths))

    @cached_property
    def _tracked_paths(self) -> frozenset[str]:
        directories = ("scratch", ".scratch", "tmp", ".tmp", "testing")
        return frozenset(
            self._repo.read_records("ls-files", "-z", *directories) if self._repo else ()
        )


def mark_code(project: Project, changes: list[FileChange]) -> list[FileChange]:
    """Return `changes` to the working tree with `is_code` set."""

    def read_text(path: str) -> str | None:
        return read_small_file(project.get_path(path), _MAX_FILE_BYTES)

    def read_versions(change: FileChange) -> Iterator[str | None]:
        yield from (change.before or read_text(change.path), change.after, *change.fragments)

    classifier = CodeClassifier(Repo.find(project.root), read_text)
    return [c.replace(is_code=classifier.is_code(c.path, read_versions(c))) for c in changes]


def search_files(repo: Repo | None, strings: list[str], *, whole_word: bool = False) -> list[str]:
    """Return the text files, tracked or not ignored, that contain one of `strings`."""
    if repo is None or not strings:
        return []
    options = ("-l", "-z", "-I", "-F", "--untracked", *(["-w"] if whole_word else []))
    patterns = "\n".join(strings).encode(errors="surrogateescape")
    return split_records(repo.run("grep", *options, "-f", "-", stdin=patterns, check=False))


def _has_test_definition(texts: list[str]) -> bool:
    return any(map(_TEST_DEFINITION_PATTERN.search, texts))

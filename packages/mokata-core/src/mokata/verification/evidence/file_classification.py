"""Which files of a tree are tests, and which cannot change a test's result."""

from collections.abc import Callable
from functools import cache

from mokata.config.policy import FileRole, Policy
from mokata.gates.classification import CodeClassifier
from mokata.gates.roles import get_file_role, is_docs_path
from mokata.git.repo import Repo
from mokata.git.trees import Tree
from mokata.harness.protection import is_wiring_file
from mokata.languages import has_inline_tests
from mokata.project import STATE_DIRECTORY

TextReader = Callable[[str], str | None]


class FileClassification:
    """The roles of a tree's files. A tree and its base share most paths, so each is
    indexed once.
    """

    def __init__(self, policy: Policy, repo: Repo | None, read_text: TextReader) -> None:
        self.classifier = CodeClassifier(repo, read_text)
        self.get_role = cache(lambda path: self._classify_file(path, read_text))
        self._overrides = policy.paths
        self._indexed_paths: set[str] = set()
        self._by_role: dict[FileRole, list[str]] = {role: [] for role in FileRole}
        self._with_inline_tests: list[str] = []
        self._mokata_files: set[str] = set()

    def list_test_files(self, tree: Tree, read_text: TextReader | None = None) -> list[str]:
        """Return test code, support and data, and the source files that may contain tests.

        `read_text` reads the files of `tree` when that is not the working tree.
        """
        self._index_paths(tree)
        tests = (
            path
            for path in tree.keys() & self._by_role[FileRole.TEST]
            if (self._classify_file(path, read_text) if read_text else self.get_role(path))
            is FileRole.TEST
        )
        return sorted({*tests, *(tree.keys() & self._with_inline_tests)})

    def list_mokata_files(self, tree: Tree) -> set[str]:
        """Return mokata's state files and the client wiring files in `tree`."""
        self._index_paths(tree)
        return tree.keys() & self._mokata_files

    def list_prose(self, tree: Tree) -> set[str]:
        """Return the documentation in `tree`, except what a build may bundle with the code.

        An incremental build does not reopen a bundled file, so its use cannot be observed.
        """
        self._index_paths(tree)
        documents = (tree.keys() & self._by_role[FileRole.DOCS]) - self._mokata_files
        source_roots = self.list_source_roots(tree)
        return {
            path
            for path in documents
            if path.partition("/")[0] not in source_roots
            or (is_docs_path(path) and "/resources/" not in path)
        }

    def list_source_roots(self, tree: Tree) -> set[str]:
        """Return the top-level directories of `tree` that contain implementation."""
        self._index_paths(tree)
        source = tree.keys() & self._by_role[FileRole.IMPLEMENTATION]
        return {path.partition("/")[0] for path in source if "/" in path}

    def _classify_file(self, path: str, read_text: TextReader) -> FileRole:
        is_code = self.classifier.is_code(path, map(read_text, [path]))
        return get_file_role(path, self._overrides, is_code=is_code)

    def _index_paths(self, tree: Tree) -> None:
        if self._indexed_paths.issuperset(tree):
            return
        new_paths = [path for path in tree if path not in self._indexed_paths]
        self._indexed_paths.update(new_paths)
        for path in new_paths:
            self._by_role[get_file_role(path, self._overrides)].append(path)
        self._with_inline_tests += filter(has_inline_tests, new_paths)
        self._mokata_files.update(filter(is_mokata_file, new_paths))


def is_mokata_file(path: str) -> bool:
    """Return whether `path` is mokata's state or a client's wiring."""
    return (STATE_DIRECTORY in path and f"/{STATE_DIRECTORY}/" in f"/{path}") or is_wiring_file(
        path
    )

"""Deciding whether a data file is an input of the tests, or part of the implementation.

An input belongs to the identity of the tests that read it, and a replay on the base gets the head's
version. A template or configuration file that the product reads keeps the base's version there.
"""

import os
import posixpath
import re
from collections.abc import Collection
from functools import cache, cached_property

from mokata.config.policy import FileRole
from mokata.globs import matches_globs
from mokata.languages import has_inline_tests
from mokata.testing.analysis import data, data_references
from mokata.testing.analysis.data_references import (
    contains_directory_literal,
    contains_file_name,
    contains_relative_directories,
)
from mokata.testing.analysis.file_changes import is_data_file
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.analysis.suite import LocatedTest
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import FileReads
from mokata.verification.evidence.workspace import Workspace

_INLINE_TESTS_MARKER = "#[cfg(test)]"


class InputClassifier:
    """`scope` has the spec's authorized patterns, and `written_tests` the new and changed ids."""

    def __init__(
        self,
        workspace: Workspace,
        reads: FileReads,
        scope: tuple[str, ...],
        written_tests: Collection[str],
    ) -> None:
        self._workspace = workspace
        self._reads = reads
        self._scope = scope
        self._written_tests = written_tests
        self.is_input = cache(self._is_input)
        self.find_referrers = cache(self._find_referrers)

    def is_data(self, path: str) -> bool:
        """Return whether `path` is a data file. Named snapshot entries belong to a signature."""
        role = self._workspace.get_role(path)
        if role in (FileRole.IMPLEMENTATION, FileRole.GENERATED) or data.has_snapshot_entries(path):
            return False
        if os.path.isdir(self._workspace.project.get_path(path)):  # a submodule
            return False
        if is_build_file(path) and not (role is FileRole.TEST and data.is_in_data_directory(path)):
            return False
        return path.endswith(".feature") or is_data_file(self._workspace.suite, path)

    def is_named_in_source(self, path: str) -> bool:
        """Whether test or product source contains the file name of `path`."""
        test_texts = map(self._get_test_text, self.find_referrers(path))
        return any(
            contains_file_name(text, path) for text in (*test_texts, *self._product_texts.values())
        )

    def may_run_product(self, test_id: str) -> bool:
        """Return False only for a test whose source shows that it runs no product code."""
        suite = self._workspace.suite
        tests = [test for test in suite.list_tests(get_test_path(test_id)) if test.id == test_id]
        return not tests or any(
            self._imports_product(test) or data_references.has_external_call(suite, test)
            for test in tests
        )

    def _is_input(self, path: str) -> bool:
        if not self.is_data(path):
            return False
        if self._workspace.get_role(path) is FileRole.TEST:
            return True
        if matches_globs(path, self._scope) and not any(map(self._authorizes_code, self._scope)):
            return False  # The approved change has no other implementation.
        if path not in self._reads.by_product and self._is_read_by_tests(path):
            return not (self._is_subject_of_its_tests(path) or self._is_referenced_by_product(path))
        return self._is_chosen_by_tests(path) and not self._is_product_resource(path)

    def _is_read_by_tests(self, path: str) -> bool:
        texts = (
            (referrer, self._get_test_text(referrer)) for referrer in self.find_referrers(path)
        )
        return self._was_read(path, self._reads.by_tests) or any(
            data_references.has_file_import(text, path)
            and contains_relative_directories(text, referrer, path)
            for referrer, text in texts
        )

    def _was_read(self, path: str, read_paths: tuple[str, ...]) -> bool:
        """A deleted file counts if the tests still read files of its type in its directory."""
        if path in self._workspace.tree:
            return path in read_paths
        return path in read_paths or _get_glob(path) in map(_get_glob, read_paths)

    def _is_subject_of_its_tests(self, path: str) -> bool:
        """If its tests run no product code, `path` is what they check, not what they expect."""
        suite, tests = self._workspace.suite, self._find_referring_tests(path)
        has_helper = not all(map(suite.list_tests, self.find_referrers(path)))
        if not tests or (has_helper and not self._is_named_in_scope(path)):
            return False
        return not any(
            self._imports_product(test) or data_references.has_external_call(suite, test)
            for test in tests
        )

    def _is_chosen_by_tests(self, path: str) -> bool:
        """Whether a test passes `path` to product code, or reads it where no probe sees it."""
        is_opened = self._was_read(path, self._reads.paths)
        lists_directory = is_opened and not self._is_beside_code(path)
        texts = {referrer: self._get_test_text(referrer) for referrer in self.find_referrers(path)}
        if not any(
            (lists_directory or contains_file_name(text, path))
            and contains_relative_directories(text, referrer, path)
            for referrer, text in texts.items()
        ):
            return False
        tests = self._find_referring_tests(path)
        return not tests or any(map(self._imports_product, tests))

    def _is_product_resource(self, path: str) -> bool:
        if self._is_named_in_scope(path) or (self._workspace.read_text(path) or "").startswith(
            "#!"
        ):
            return True
        may_list = not self._is_beside_code(path)
        return any(
            contains_file_name(text, path) or (may_list and contains_directory_literal(text, path))
            for text in self._product_texts.values()
        )

    def _is_referenced_by_product(self, path: str) -> bool:
        return any(
            contains_file_name(text, path)
            and contains_relative_directories(text, source_path, path)
            for source_path, text in self._product_texts.items()
        )

    def _is_named_in_scope(self, path: str) -> bool:
        """A pattern that also matches code, such as `src/**`, says nothing about a data file."""
        patterns = (pattern for pattern in self._scope if matches_globs(path, (pattern,)))
        return not all(map(self._authorizes_code, patterns))

    def _authorizes_code(self, pattern: str) -> bool:
        names_new_code = self._workspace.get_role(pattern) is FileRole.IMPLEMENTATION
        return names_new_code or any(
            matches_globs(path, (pattern,)) for path in self._product_paths
        )

    def _is_beside_code(self, path: str) -> bool:
        return posixpath.dirname(path) in map(posixpath.dirname, self._product_paths)

    def _find_referrers(self, path: str) -> list[str]:
        """Return the test code files that name `path` or its directory."""
        tree = self._workspace.suite.tree
        texts = ((file, self._get_test_text(file)) for file in tree.paths if tree.is_code(file))
        return sorted(
            file
            for file, text in texts
            if contains_file_name(text, path) or contains_directory_literal(text, path)
        )

    def _find_referring_tests(self, path: str) -> list[LocatedTest]:
        suite = self._workspace.suite
        files = {*self.find_referrers(path), *map(get_test_path, self._written_tests)}
        tests = (
            test for file in sorted(files & suite.tree.paths) for test in suite.list_tests(file)
        )
        return [test for test in tests if data_references.uses_data_file(suite, test, path)]

    def _imports_product(self, test: LocatedTest) -> bool:
        return data_references.has_production_import(
            self._workspace.suite, test, self._module_names
        )

    def _get_test_text(self, path: str) -> str:
        text = self._workspace.suite.tree.read_text(path) or ""
        is_test_file = self._workspace.get_role(path) is FileRole.TEST
        return text if is_test_file else text.partition(_INLINE_TESTS_MARKER)[2]

    @cached_property
    def _product_paths(self) -> list[str]:
        get_role = self._workspace.get_role
        return [path for path in self._workspace.tree if get_role(path) is FileRole.IMPLEMENTATION]

    @cached_property
    def _product_texts(self) -> dict[str, str]:
        texts = {path: self._workspace.read_text(path) or "" for path in self._product_paths}
        return {
            path: text.partition(_INLINE_TESTS_MARKER)[0] if has_inline_tests(path) else text
            for path, text in texts.items()
        }

    @cached_property
    def _module_names(self) -> set[str]:
        stems = (posixpath.splitext(path)[0] for path in self._product_paths)
        return {name for stem in stems for name in re.findall(r"[\w-]+", stem)}


def _get_glob(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]

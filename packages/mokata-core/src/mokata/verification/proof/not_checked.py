"""Names each changed file that neither a scope nor a test covered, with the reason."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property

from mokata.config.policy import FileRole
from mokata.gates.imports import get_module_name
from mokata.gates.roles import has_source_extension, has_test_name
from mokata.project import STATE_DIRECTORY
from mokata.specs.model import Spec
from mokata.verification.evidence.file_classification import is_mokata_file
from mokata.verification.evidence.tree_diff import TreeDiff


def format_unchecked_files(reasons: dict[str, str]) -> tuple[str, ...]:
    """Return the entries of a report's `not_checked`, from the reason for each path."""
    return tuple(f"{path}: {reason}" for path, reason in sorted(reasons.items()))


def find_unchecked_files(
    tree_diff: TreeDiff, specs: Collection[Spec], paths: Iterable[str]
) -> dict[str, str]:
    """Return the reason for each of the changed `paths` that no check of `specs` covered."""
    coverage = _Coverage(tree_diff, specs)
    return {path: reason for path in paths if (reason := coverage.find_reason(path))}


class _Coverage:
    def __init__(self, tree_diff: TreeDiff, specs: Collection[Spec]) -> None:
        self._tree_diff = tree_diff
        self._specs = specs
        self._changed_paths = set(tree_diff.changed_paths)

    def find_reason(self, path: str) -> str | None:
        if path.startswith(f"{STATE_DIRECTORY}/"):
            return None
        if path.startswith(self._tree_diff.nested_projects):
            return "belongs to a nested project"
        if path not in self._changed_paths:
            return (
                "client wiring or mokata state" if is_mokata_file(path) else "written by a test run"
            )
        match role := self._tree_diff.workspace.get_role(path):
            case FileRole.IMPLEMENTATION:
                return self._find_implementation_reason(path)
            case FileRole.TEST:
                return None if self._is_used_by_tests(path) else "no changed test refers to it"
            case _ if path in self._tree_diff.test_inputs:
                return None
            case _:
                return f"its role is {role}, so no scope or failing test applies"

    def _find_implementation_reason(self, path: str) -> str | None:
        if not self._specs:
            return "no spec covers it"
        has_scope = all(spec.scope.authorized for spec in self._specs)
        if has_scope or has_source_extension(path) or self._is_referenced_by_tests(path):
            return None
        return "the spec has no scope, and no changed test refers to it"

    def _is_used_by_tests(self, path: str) -> bool:
        """A file of the base is covered by the comparison with the base's tests."""
        return (
            path in self._tree_diff.base_tree
            or has_test_name(path)
            or self._is_referenced_by_tests(path)
            or bool(self._tree_diff.workspace.suite.list_tests(path))
        )

    def _is_referenced_by_tests(self, path: str) -> bool:
        if path in self._tree_diff.opened_paths:
            return True
        name = get_module_name(path) if has_source_extension(path) else posixpath.basename(path)
        pattern = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return any(pattern.search(text) for test, text in self._test_texts.items() if test != path)

    @cached_property
    def _test_texts(self) -> dict[str, str]:
        workspace = self._tree_diff.workspace
        tests = (
            path
            for path in self._tree_diff.changed_paths
            if workspace.get_role(path) is FileRole.TEST
        )
        return {
            path: workspace.read_text(path) or "" for path in tests if has_source_extension(path)
        }

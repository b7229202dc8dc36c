"""Running tests against the base's code."""

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack

from mokata.storage.files import read_regular_file, read_text, stage_file
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.ids import get_test_path
from mokata.testing.registry import build_suite
from mokata.text import format_count
from mokata.verification.evidence.checkout import add_current_tests, check_out_base
from mokata.verification.evidence.execution import TestExecution, TestRunMonitor, execute_tests
from mokata.verification.evidence.file_copy import clear_path, copy_path
from mokata.verification.evidence.tree_diff import TreeDiff

_MAX_SELECTOR_COUNT = 200


class Replay:
    """One checkout of the base, made when it is first needed and removed with the `with` block."""

    def __init__(self, tree_diff: TreeDiff, monitor: TestRunMonitor) -> None:
        self.tree_diff = tree_diff
        self.monitor = monitor
        self._cleanup = ExitStack()
        self._root = ""
        self._replaced_paths: set[str] = set()

    def __enter__(self) -> Replay:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run_base_tests(self, tests: Collection[str] | None) -> TestExecution:
        """Run the base's version of `tests`, or all for None. Call before the other methods."""
        self._report_progress(
            format_count(len(tests), "older test") if tests else "the whole suite"
        )
        return self._execute_tests(self._ensure_checkout(), self.tree_diff.base_suite, tests or ())

    def run_current_tests(
        self, tests: Collection[str], *, include_build_files: bool = True
    ) -> TestExecution:
        """Run the head's version of `tests` against the base's code."""
        self._report_progress(format_count(len(tests), "test"))
        root = self._ensure_checkout()
        add_current_tests(self.tree_diff, root, include_build_files=include_build_files)
        return self._execute_tests(root, self._read_current_suite(root), tests)

    def run_on_head(self, tests: Collection[str], contents: Mapping[str, bytes]) -> TestExecution:
        """Run `tests`, or all, on the working tree with the files of `contents` replaced.

        The checkout holds the working tree's code afterwards, and no longer the base's.
        """
        if self.monitor.on_progress and not self._root:
            self.monitor.on_progress("Checking whether the tests depend on edited test data")
        root, project = self._ensure_checkout(), self.tree_diff.project
        tree = self.tree_diff.workspace.tree
        self._replaced_paths.update(self.tree_diff.changed_paths, contents)
        for path in sorted(self._replaced_paths, key=tree.__contains__):  # deletions first
            source, target = project.get_path(path), os.path.join(root, path)
            clear_path(root, path)
            if path in contents:
                executable = os.access(source, os.X_OK)
                os.replace(
                    stage_file(target, contents[path], executable=executable, sync=False), target
                )
            elif path in tree:
                copy_path(source, target)
        texts = {path: read_regular_file(os.path.join(root, path)) for path in contents}
        execution = self._execute_tests(root, self._read_current_suite(root), tests)
        for path, text in texts.items():
            if (
                text
                != read_regular_file(os.path.join(root, path))
                == read_regular_file(project.get_path(path))
            ):
                return execution.replace(problem=f"The tests regenerated {path}.")
        return execution

    def _read_current_suite(self, root: str) -> ParsedSuite:
        paths = self.tree_diff.workspace.suite.tree.paths
        return build_suite(paths, lambda path: read_text(f"{root}/{path}"))

    def _ensure_checkout(self) -> str:
        if not self._root:
            self._root = self._cleanup.enter_context(check_out_base(self.tree_diff))
        return self._root

    def _report_progress(self, subject: str) -> None:
        if self.monitor.on_progress:
            self.monitor.on_progress(f"Running {subject} against the base's code")

    def _execute_tests(
        self, root: str, suite: ParsedSuite, tests: Collection[str]
    ) -> TestExecution:
        # The length of a command line is limited.
        files = sorted({get_test_path(test) for test in tests})
        selectors = next((s for s in (tests, files) if len(s) <= _MAX_SELECTOR_COUNT), ())
        return execute_tests(
            self.tree_diff.workspace.policy,
            root,
            suite,
            selectors,
            specs=self.tree_diff.specs,
            origin_root=self.tree_diff.project.root,
            monitor=TestRunMonitor(is_cancelled=self.monitor.is_cancelled),
        )

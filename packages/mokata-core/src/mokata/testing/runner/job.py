"""A request to run tests, and the selectors that narrow it."""

import os
import posixpath
from collections.abc import Iterable

from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.testing.runner.results import CaseResult

SET_TEST_COMMAND_HINT = '`mokata config set settings.baseline.test_command "<command>"`'


class RunnerJob(Record):
    command: str
    root: str
    """The absolute project root, or the root of a replay checkout."""
    timeout: float
    directory: str = ""
    """The project-relative directory that the command runs in."""
    selectors: tuple[str, ...] = ()
    """Project-relative paths or test ids. They narrow what the command runs."""
    python: str = ""
    """A virtual environment directory or an interpreter to put first on PATH."""
    origin_root: str = ""
    """For a replay, the real project root."""
    install_root: str = ""
    """For a lane, the main working tree, from which its environments were installed."""
    scope_globs: tuple[str, ...] = ()
    """The globs and files of the spec's scope, which determine the plausible new modules."""

    @property
    def cwd(self) -> str:
        return os.path.normpath(os.path.join(self.root, self.directory))


class SelectorSet:
    """The selectors of a job. Without any, everything is selected."""

    def __init__(self, selectors: Iterable[str]) -> None:
        self.names_by_path: dict[str, set[str]] = {}
        """For each file or directory, the `Outer::name` parts; "" stands for all of its tests."""
        for selector in selectors:
            path, names = _parse_selector(selector)
            self.names_by_path.setdefault(path, set()).add(names)

    def matches_result(self, result: CaseResult) -> bool:
        """Return whether any selector matches `result`."""
        if not self.names_by_path or self.matches_entire_file(result.path):
            return True
        selected_names = self.names_by_path.get(result.path)
        if not selected_names:
            return False
        names = result.names
        candidates = {"::".join(names[: count + 1]) for count in range(len(names))}
        candidates.add(f"{'::'.join(names)}[{result.case}]")
        return not names or not selected_names.isdisjoint(candidates)

    def matches_entire_file(self, path: str) -> bool:
        """Return whether `path`, or a directory above it, is selected without test names."""
        while "" not in self.names_by_path.get(path, ()):
            parent = posixpath.dirname(path)
            if parent == path:
                return False
            path = parent
        return True


def _parse_selector(selector: str) -> tuple[str, str]:
    fix = "Give a path inside the project, or a test id such as tests/test_cart.py::test_total."
    if selector.lstrip().startswith("-"):
        raise InvalidInputError(f"The selector {selector!r} looks like an option.", fix)
    raw_path, _, names = selector.partition("::")
    path = posixpath.normpath(raw_path.replace("\\", "/"))
    is_outside = path.startswith("/") or path.split("/")[0] == ".." or path[1:3] == ":/"
    if is_outside or not raw_path.strip() or "\0" in selector:
        raise InvalidInputError(f"The selector {selector!r} names nothing in the project.", fix)
    return ("" if path == "." else path), names

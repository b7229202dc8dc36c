"""Results for the tests of a file or package that did not load or compile."""

import os
import re
from collections.abc import Iterable, Sequence

from mokata.languages import RUST
from mokata.records import Record
from mokata.testing.analysis.suite import LocatedTest
from mokata.testing.runner.failure_classification import (
    CaseVerdict,
    build_missing_verdict,
    build_verdict,
)
from mokata.testing.runner.results import CaseResult, Outcome
from mokata.testing.runner.sources import (
    ProjectSources,
    get_subpath,
    iter_source_entries,
    read_source_text,
)

_WORD_PATTERN = re.compile(r"[A-Za-z_$][\w$]*")
_DEFINITION_PATTERN = re.compile(
    r"\b(?:def|class|fn|function|struct|enum|trait|type|interface|record|const"
    r"|func(?: \([^)\n]{0,200}\))?"
    r"|(?:public|protected|static)(?: [\w<>\[\],.?]{1,100}){0,8}(?= \w{1,100}\())"
    r" ([A-Za-z_$][\w$]*)"
)
_EXTENSION_GROUPS = [(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts"), (".java", ".kt")]


class LoadError(Record):
    """One reason why a file does not load.

    It affects the tests that use one of `names`, or that contain `line`.
    """

    verdict: CaseVerdict
    names: frozenset[str] = frozenset()
    path: str = ""
    line: int = 0
    is_fatal: bool = False
    """The verdict applies to every test, regardless of other load errors."""


class CaseLocation(Record):
    """The source location of a test case that a runner reports."""

    path: str
    names: tuple[str, ...]
    """Empty when the case represents an entire class or file."""
    case: str = ""
    line: int = 0

    def build_result(self, verdict: CaseVerdict) -> CaseResult:
        """Return the result with `verdict` at this location."""
        return CaseResult(
            self.path, self.names, self.case, verdict.outcome, verdict.detail, self.line
        )


def build_file_results(
    sources: ProjectSources, path: str, verdict: CaseVerdict
) -> list[CaseResult]:
    """Return a result with `verdict` for each test in `path`, or one for the file if it
    has none.
    """
    tests = sources.suite.list_tests(path)
    results = [_get_location(test).build_result(verdict) for test in tests]
    return results or [CaseLocation(path, ()).build_result(verdict)]


def build_load_error_results(
    sources: ProjectSources,
    paths: Sequence[str],
    load_errors: Sequence[LoadError],
    container: tuple[str, ...] = (),
) -> list[CaseResult]:
    """Return a result for each test of `paths`, which failed to load together.

    `container` limits the results to one class or group. `load_errors` must not be empty.
    """
    if not paths:
        return []
    fatal_verdict = min(
        (load_error.verdict for load_error in load_errors if load_error.is_fatal),
        key=_is_red,
        default=None,
    )
    default_verdict = fatal_verdict or build_verdict(
        Outcome.BROKEN,
        "its file does not load because of other code",
        load_errors[0].verdict.detail,
    )
    if sources.job.origin_root and not fatal_verdict:
        load_errors = [*load_errors, *_find_missing_definitions(sources, paths[0])]
    results = []
    for path in paths:
        tests = [
            test
            for test in sources.suite.list_tests(path)
            if test.names[: len(container)] == container
        ]
        for test in tests:
            test_verdict = (
                fatal_verdict or _find_test_verdict(sources, test, load_errors) or default_verdict
            )
            results.append(_get_location(test).build_result(test_verdict))
        if not tests:
            results.append(
                CaseLocation(path, container).build_result(fatal_verdict or load_errors[0].verdict)
            )
    return results


def _get_location(test: LocatedTest) -> CaseLocation:
    return CaseLocation(test.path, test.names, line=test.first_line)


def _find_test_verdict(
    sources: ProjectSources, test: LocatedTest, load_errors: Iterable[LoadError]
) -> CaseVerdict | None:
    used_names = sources.suite.collect_used_names(test)
    verdicts = [
        load_error.verdict
        for load_error in load_errors
        if not load_error.names.isdisjoint(used_names)
        or (load_error.path == test.path and test.first_line <= load_error.line <= test.last_line)
    ]
    return min(verdicts, key=_is_red, default=None)


def _is_red(verdict: CaseVerdict) -> bool:
    return verdict.is_red


def _find_missing_definitions(sources: ProjectSources, sample_path: str) -> list[LoadError]:
    """In a replay, find the names that the real project defines and the checkout's code lacks.

    Tools stop at a failed import, before they detect that a class also lacks a method.
    """
    extensions = (os.path.splitext(sample_path)[1],)
    suffixes = next((group for group in _EXTENSION_GROUPS if extensions[0] in group), extensions)
    if suffixes not in sources.new_definitions:
        sources.new_definitions[suffixes] = _list_new_definitions(sources, suffixes)
    return [
        LoadError(build_missing_verdict(name), frozenset({name}))
        for name in sources.new_definitions[suffixes]
    ]


def _list_new_definitions(sources: ProjectSources, suffixes: tuple[str, ...]) -> list[str]:
    origin = os.path.realpath(sources.job.origin_root)
    defined: set[str] = set()
    for entry in iter_source_entries(origin, suffixes):
        path = get_subpath(entry.path, origin)
        if path not in sources.test_files and not get_subpath(entry.path, sources.root):
            before, after = sources.read_text(path), read_source_text(entry.path)
            if before != after:
                defined |= set(_DEFINITION_PATTERN.findall(after)) - set(
                    _DEFINITION_PATTERN.findall(before)
                )
    for path in sources.list_files(*suffixes):
        if defined and path not in sources.test_files:
            text = sources.read_text(path).partition(RUST.inline_test_marker)[0]
            defined.difference_update(_WORD_PATTERN.findall(text))
    return sorted(defined)

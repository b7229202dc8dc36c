"""Tests that are skipped unconditionally in their source. Only a replay detects other skips."""

import re

from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.analysis.units import CodeUnit
from mokata.testing.ids import get_test_names, get_test_path

# An xfail's first argument, unless it is named, is a condition.
_PYTEST_MARK_PATTERN = r"(skip\b|xfail(?![\w(])|xfail\((?![^@]*condition)\s*(\w+\s*=[^=]|\)))"
_SKIP_MARK_PATTERN = re.compile(
    rf"""^\s*(
        @([\w.]+\.)?({_PYTEST_MARK_PATTERN} | (expectedFailure|Disabled|Ignore)\b) | \#\[ignore\b
        | ((it|test|describe|suite)\.(skip|todo) | x(it|test|describe))\s*[(.]
        | (it|test|describe|suite)\([^{{]*\{{[^}}]*\b(skip|todo):\s*(true|'[^']+'|"[^"]+")\s*[,}}]
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FILE_MARK_PATTERN = re.compile(rf"pytestmark\s*=\s*\[?\s*[\w.]+\.{_PYTEST_MARK_PATTERN}")
_BODY_START_PATTERN = re.compile(
    r"^[\w \t]*\b(def|class|func|fn|mod|void)\s.*|=>|\bfunction\b", re.MULTILINE
)
_SKIP_CALL_PATTERN = re.compile(r"\s*(pytest\.skip|self\.skipTest|t\.Skip)\(")


def is_always_skipped(suite: ParsedSuite, test: str) -> bool:
    """Return whether the source of `test` skips it unconditionally."""
    path, names = get_test_path(test), get_test_names(test)
    code = suite.locate_test(path, names)
    return code is not None and all(map(_is_unit_skipped, suite.get_bodies(code)))


def _is_unit_skipped(test: CodeUnit) -> bool:
    *groups, file = test.iter_ancestors()
    marks = (unit.text.lstrip() for scope in (*groups, file) for unit in scope.implicit_members)
    return (
        any(_SKIP_MARK_PATTERN.search(_split_header(unit)[0]) for unit in (test, *groups))
        or any(map(_FILE_MARK_PATTERN.match, marks))
        or bool(_SKIP_CALL_PATTERN.match(_split_header(test)[1]))
    )


def _split_header(unit: CodeUnit) -> tuple[str, str]:
    """Return the header and the body. A mark in the body may be sample text, or a subtest's."""
    text = unit.text
    start = _BODY_START_PATTERN.search(text)
    return (text[: start.start()], text[start.end() :]) if start else (text, "")

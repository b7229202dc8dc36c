"""Convert the compile errors of Go, Rust and Java to load errors."""

import re

from mokata.records import Record
from mokata.testing.runner.failure_classification import (
    FailureInfo,
    FailureKind,
    build_verdict,
    classify_failure,
)
from mokata.testing.runner.load_errors import LoadError
from mokata.testing.runner.results import Outcome
from mokata.testing.runner.sources import ProjectSources

_WORD_PATTERN = re.compile(r"[A-Za-z_]\w*")
_DEFINITION_PATTERN = re.compile(
    r"\b(?:func(?: \([^)\n]{0,200}\))?|type|fn|struct|enum|trait|class|interface|record) (\w+)"
)
NEARBY_LINE_COUNT = 30


class CompilerDiagnostic(Record):
    path: str
    line: int
    message: str
    kind: FailureKind
    """MODULE for any module or symbol that the project does not define yet."""
    names: tuple[str, ...] = ()
    """Tests that use these names are affected, besides the test that contains the line."""
    is_in_tests: bool = True


def convert_compile_error(error: CompilerDiagnostic, sources: ProjectSources) -> LoadError:
    """Return the load error for `error`, with the tests that it affects."""
    message = f"{error.message} ({error.path}:{error.line})"
    if not error.is_in_tests and error.kind is not FailureKind.PACKAGE:
        verdict = build_verdict(Outcome.FAILED, "project code does not compile", message)
        return LoadError(verdict, is_fatal=True)
    verdict = classify_failure(FailureInfo(error.kind, message), sources)
    names = set(error.names)
    tests = sources.suite.list_tests(error.path)
    if not names and not any(test.first_line <= error.line <= test.last_line for test in tests):
        names = _find_enclosing_function(sources, error)
    is_fatal = error.kind in (FailureKind.SYNTAX, FailureKind.PACKAGE)
    return LoadError(verdict, frozenset(names), error.path, error.line, is_fatal)


def _find_enclosing_function(sources: ProjectSources, error: CompilerDiagnostic) -> set[str]:
    header_pattern = re.compile(
        r"(?:\bfunc(?: \([^)]*\))?|\bfn|\bvoid|\b(?:private|static) .*?) (\w+)\("
    )
    for text in reversed(sources.read_lines(error.path)[: error.line]):
        if match := header_pattern.search(text[:300]):
            return {match[1]}
    return set()


def extract_defined_names(text: str) -> set[str]:
    """Return the names of the functions and types that `text` defines."""
    return set(_DEFINITION_PATTERN.findall(text))


def extract_identifiers(text: str) -> set[str]:
    """Return the identifiers in `text`."""
    return set(_WORD_PATTERN.findall(text))


def extract_nearby_identifiers(sources: ProjectSources, path: str, line_number: int) -> set[str]:
    """Return the identifiers in the `NEARBY_LINE_COUNT` lines up to `line_number`."""
    return extract_identifiers(
        "\n".join(sources.read_lines(path)[max(line_number - NEARBY_LINE_COUNT, 0) : line_number])
    )

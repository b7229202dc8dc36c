"""Classify a JUnit failure. A report has only text, so it gives fewer facts than a probe."""

import re
from xml.etree.ElementTree import Element

from mokata.testing.runner.failure_classification import (
    CaseVerdict,
    FailureInfo,
    FailureKind,
    StackFrame,
    classify_failure,
)
from mokata.testing.runner.load_errors import build_file_results
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.results import CaseResult
from mokata.testing.runner.sources import ProjectSources

MAX_TRACE_LENGTH = 30_000
_FRAME_PATTERN = re.compile(r"(?<![\w./\\-])([\w./\\-]{1,300}\.\w{1,6}):(?:line )?(\d{1,9})")
_ASSERTION_PATTERN = re.compile(
    r"Assert|Expectation|ComparisonFailure|MultipleFailures|verification\."
)
_PATTERNS_BY_KIND = {
    FailureKind.SYNTAX: re.compile(r"\b(?:SyntaxError|IndentationError|ParseError)\b"),
    FailureKind.NAME: re.compile(r"\b(?:NameError|ReferenceError|UnboundLocalError)\b"),
    FailureKind.PACKAGE: re.compile(
        r"\b(?:NoClassDefFoundError|ClassNotFoundException|LoadError)\b"
    ),
    FailureKind.FIXTURE: re.compile(r"fixture '\w+' not found|ParameterResolutionException"),
}


class JUnitDialect:
    """How a language's tools write JUnit XML. This base class serves every other language."""

    extensions: tuple[str, ...] = ()
    has_class_paths = False
    """Whether a dotted class name in a report identifies a source file."""
    is_file_a_class = False
    """Whether a file is named after its class, whose methods may have display names."""

    def __init__(self, sources: ProjectSources, state: ParseState) -> None:
        self.sources = sources

    def classify_element(self, path: str, element: Element, is_entire_file: bool) -> CaseVerdict:
        """Return the verdict for the failure or error `element` of a test in `path`."""
        message, trace = read_failure_text(element)
        failure = self.parse_failure(element, message, trace)
        is_in_fixture = (
            is_entire_file or "failed on " in message[:20] or self.is_in_fixture(failure)
        )
        return classify_failure(failure.replace(is_in_fixture=is_in_fixture), self.sources)

    def build_file_results(self, path: str, verdict: CaseVerdict, trace: str) -> list[CaseResult]:
        """Return the results for a case that represents the entire file `path`."""
        return build_file_results(self.sources, path, verdict)

    def parse_failure(self, element: Element, message: str, trace: str) -> FailureInfo:
        """Return the kind, summary and stack frames of the failure or error `element`."""
        label = element.get("type", "")
        summary = message or trace.strip().partition("\n")[0]
        summary = summary if label in summary else f"{label}: {summary}"
        frames = self.parse_frames(trace)
        heading = " ".join([label, summary[:200], *self.list_error_types(trace)[-1:]])
        if _ASSERTION_PATTERN.search(label) or summary.startswith(("assert", "AssertionError")):
            return FailureInfo(FailureKind.ASSERTION, summary, frames)
        for kind, pattern in _PATTERNS_BY_KIND.items():
            if pattern.search(heading) or (kind is FailureKind.FIXTURE and pattern.search(trace)):
                return FailureInfo(kind, summary, () if kind is FailureKind.SYNTAX else frames)
        is_own = self.is_caused_by_test(element, frames)
        return FailureInfo(FailureKind.ERROR, summary, frames, is_caused_by_test=is_own)

    def parse_frames(self, trace: str) -> tuple[StackFrame, ...]:
        """Return the stack frames of `trace`, outermost first."""
        matches = reversed(_FRAME_PATTERN.findall(trace))
        return tuple(StackFrame(f, int(n)) for f, n in matches if self.sources.exists(f))

    def list_error_types(self, trace: str) -> list[str]:
        """Return the exception types that `trace` names, in the order raised."""
        return []

    def is_caused_by_test(self, element: Element, frames: tuple[StackFrame, ...]) -> bool:
        """Return whether to blame the test. An <error> is red only if project code may cause it."""
        return element.tag.endswith("error")

    def is_in_fixture(self, failure: FailureInfo) -> bool:
        """Return whether the frames of `failure` start in setup or teardown code."""
        return False


def read_failure_text(element: Element) -> tuple[str, str]:
    """Return the truncated message and stack trace of a failure or error `element`."""
    return element.get("message", "")[:1000], (element.text or "")[:MAX_TRACE_LENGTH]

"""Attribute a failure to project code, test code or the environment, from a runner's facts."""

from enum import StrEnum
from itertools import takewhile

from mokata.records import Record
from mokata.testing.runner.parse_state import strip_ansi_colors
from mokata.testing.runner.results import RED_OUTCOMES, Outcome
from mokata.testing.runner.sources import ProjectSources, SourceCategory

MAX_DETAIL_LENGTH = 300


class FailureKind(StrEnum):
    ASSERTION = "assertion"
    SYNTAX = "syntax"
    NAME = "name"
    """A variable that nothing defines."""
    MEMBER = "member"
    """An attribute, export or submodule that its owner lacks, or arguments that it rejects."""
    MODULE = "module"
    """A module that the project does not define yet."""
    PACKAGE = "package"
    """A third-party package that is not installed."""
    TYPO = "typo"
    SETUP = "setup"
    """The code exists, but the runner is not configured to find it."""
    FIXTURE = "fixture"
    """A fixture that nothing defines."""
    ERROR = "error"


class StackFrame(Record):
    file: str
    line: int = 0


class FailureInfo(Record):
    kind: FailureKind
    message: str
    frames: tuple[StackFrame, ...] = ()
    """Outermost first."""
    owner_files: tuple[str, ...] = ()
    """The files that define the object that lacks the member."""
    is_in_fixture: bool = False
    is_caused_by_test: bool = False
    """The test caused the failure without any value from project code."""


class CaseVerdict(Record):
    outcome: Outcome
    detail: str = ""

    @property
    def is_red(self) -> bool:
        return self.outcome in RED_OUTCOMES


def build_verdict(outcome: Outcome, label: str, message: str = "") -> CaseVerdict:
    """Return a verdict whose detail is `label: message`, truncated to one short line."""
    text = f"{label}: {message}" if label and message.strip() else label or message
    line = " ".join(strip_ansi_colors(text)[: MAX_DETAIL_LENGTH * 4].split())
    line = line.encode(errors="replace").decode()
    return CaseVerdict(
        outcome, line if len(line) <= MAX_DETAIL_LENGTH else line[:MAX_DETAIL_LENGTH] + "..."
    )


def build_skipped_verdict(reason: str = "") -> CaseVerdict:
    """Return the verdict for a skipped test."""
    return build_verdict(Outcome.SKIPPED, "skipped", reason)


def build_xfail_verdict(reason: str = "") -> CaseVerdict:
    """Return the verdict for an expected failure."""
    return build_verdict(Outcome.SKIPPED, "expected failure", reason)


def build_overridden_verdict(reason: str) -> CaseVerdict:
    """The runner reported a pass that the probe's own observation contradicts."""
    return build_verdict(Outcome.BROKEN, "a hook or plugin reported a false pass", reason)


def build_missing_verdict(subject: str) -> CaseVerdict:
    """Return the verdict for a test that uses `subject`, which is not defined yet."""
    return build_verdict(Outcome.MISSING, "not written yet", subject)


PASSED_VERDICT = CaseVerdict(Outcome.PASSED)
FALSE_FAILURE_VERDICT = CaseVerdict(
    Outcome.BROKEN, "a hook reported a failure, but the test raised nothing"
)
UNEXPECTED_PASS_VERDICT = CaseVerdict(
    Outcome.BROKEN, "marked as an expected failure, but it passed"
)

_OUTCOMES_BY_KIND = {
    FailureKind.MODULE: (Outcome.MISSING, "not written yet"),
    FailureKind.PACKAGE: (Outcome.BROKEN, "missing third-party package"),
    FailureKind.SETUP: (Outcome.BROKEN, "test setup"),
    FailureKind.FIXTURE: (Outcome.BROKEN, "broken fixture"),
}


def classify_failure(failure: FailureInfo, sources: ProjectSources) -> CaseVerdict:
    """Return the verdict for `failure`, with project-relative paths in its detail."""
    return build_verdict(*_classify_by_stack(failure, sources), sources.strip_root(failure.message))


def _classify_by_stack(failure: FailureInfo, sources: ProjectSources) -> tuple[Outcome, str]:
    if failure.kind in _OUTCOMES_BY_KIND:
        return _OUTCOMES_BY_KIND[failure.kind]
    if failure.kind is FailureKind.MEMBER and SourceCategory.IMPLEMENTATION in map(
        sources.get_category, failure.owner_files
    ):
        return Outcome.MISSING, "not written yet"
    categories = [sources.get_category(frame.file) for frame in failure.frames]
    project_categories = [
        category for category in categories if category is not SourceCategory.EXTERNAL
    ]
    if project_categories and project_categories[-1] is SourceCategory.IMPLEMENTATION:
        return (
            Outcome.FAILED,
            "" if failure.kind is FailureKind.ASSERTION else "project code raises",
        )
    if failure.kind is FailureKind.SYNTAX:
        return Outcome.BROKEN, "syntax error in the test"
    if failure.is_in_fixture:
        return Outcome.BROKEN, "broken fixture"
    return _classify_test_code_failure(failure)


def _classify_test_code_failure(failure: FailureInfo) -> tuple[Outcome, str]:
    if failure.kind in (FailureKind.NAME, FailureKind.TYPO) or (
        failure.kind is FailureKind.MEMBER and failure.is_caused_by_test
    ):
        return Outcome.BROKEN, "typo in the test"
    if failure.kind is FailureKind.ERROR and failure.is_caused_by_test:
        return Outcome.BROKEN, "the test raises by itself"
    # The remaining failures depend on a value from project code, as in `summary()["tax"]`.
    return Outcome.FAILED, ""


def is_one_edit_apart(actual: str, expected: str) -> bool:
    """Return whether one character was inserted, deleted or replaced, or two were transposed."""
    prefix_length = sum(1 for _ in takewhile(bool, map(str.__eq__, actual, expected, strict=False)))
    a, b = actual[prefix_length:], expected[prefix_length:]
    is_transposed = a[:2] == b[1::-1] and a[2:] == b[2:]
    return a != b and (a[1:] == b[1:] or a[1:] == b or a == b[1:] or is_transposed)

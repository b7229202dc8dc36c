"""The results of a test run."""

from enum import StrEnum
from typing import NamedTuple

from mokata.records import Record
from mokata.testing.ids import format_test_id


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """An assertion fails, or project code raises."""
    MISSING = "missing"
    """A project module or symbol that this test uses is not written yet."""
    SKIPPED = "skipped"
    """Includes expected failures."""
    BROKEN = "broken"
    """The test or its environment is defective, so the result is no evidence about the code."""


RED_OUTCOMES = (Outcome.FAILED, Outcome.MISSING)
FAILURE_OUTCOMES = (*RED_OUTCOMES, Outcome.BROKEN)
OUTCOMES_BY_SEVERITY = (*FAILURE_OUTCOMES, Outcome.SKIPPED, Outcome.PASSED)


# A run has tens of thousands, and a NamedTuple is constructed 4 times faster than a Record.
class CaseResult(NamedTuple):
    """One test, or one case of it. `names` is empty for a file whose tests cannot be listed."""

    path: str
    names: tuple[str, ...]
    case: str
    outcome: Outcome
    detail: str = ""
    line: int = 0

    @property
    def id(self) -> str:
        return format_test_id(self.path, self.names)


class FileReads(Record):
    """The project files, other than code, that a test run opened for reading."""

    paths: tuple[str, ...] = ()
    """All of them, including those whose reader is unknown."""
    by_tests: tuple[str, ...] = ()
    by_product: tuple[str, ...] = ()

    def merge(self, other: FileReads) -> FileReads:
        """Return the union of these reads and `other`."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return FileReads(*(tuple(sorted({*paths, *other_paths})) for paths, other_paths in pairs))


class RunnerReport(Record):
    """`problem` says why the entire run is not valid evidence, and how to fix that."""

    results: tuple[CaseResult, ...]
    exit_code: int
    output: str
    duration_seconds: float
    is_completed: bool
    """The command was found, and exited without being killed."""
    problem: str = ""
    reads: FileReads = FileReads()

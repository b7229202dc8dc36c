"""What a test run reports."""

from collections.abc import Container
from enum import StrEnum

from mokata.records import Record
from mokata.testing.runner.results import RED_OUTCOMES, Outcome
from mokata.verification.evidence.execution import TestExecution
from mokata.verification.evidence.model import SuiteResults
from mokata.verification.proof.model import RUN_VIEWS, CriterionResult

_MAX_FAILURE_COUNT = 20


class SuiteStatus(StrEnum):
    GREEN = "green"
    FAILURES = "failures"
    COULD_NOT_RUN = "could-not-run"


class TestFailure(Record, keys={"duplicate_count": "alike", "is_preexisting": "old"}):
    test: str
    outcome: Outcome
    detail: str
    duplicate_count: int = 0
    """How many more tests have the same failure."""
    is_preexisting: bool = False
    """Whether it also fails on the base, and so does not block the proof."""


class RunTestStatus(Record, views=RUN_VIEWS):
    """What a test run means for one run."""

    run: str
    title: str
    criteria: tuple[CriterionResult, ...]
    unlocked: bool
    next_step: str


class SuiteReport(Record, keys={"failures": "faults"}):
    status: SuiteStatus
    passed: int = 0
    failed: int = 0
    broken: int = 0
    skipped: int = 0
    seconds: float = 0
    failures: tuple[TestFailure, ...] = ()
    """The first few, with preexisting ones last."""
    problem: str = ""
    notes: tuple[str, ...] = ()
    runs: tuple[RunTestStatus, ...] = ()
    output: str = ""
    """The end of what the test command printed."""

    @property
    def exit_code(self) -> int:
        return {SuiteStatus.GREEN: 0, SuiteStatus.FAILURES: 1, SuiteStatus.COULD_NOT_RUN: 2}[
            self.status
        ]


def summarize_execution(execution: TestExecution, old_failures: Container[str] = ()) -> SuiteReport:
    """Build the report of `execution`, marking `old_failures` as preexisting."""
    counts = execution.results.count_outcomes()
    result = SuiteReport(
        status=SuiteStatus.FAILURES,
        passed=counts[Outcome.PASSED],
        failed=sum(counts[outcome] for outcome in RED_OUTCOMES),
        broken=counts[Outcome.BROKEN],
        skipped=counts[Outcome.SKIPPED],
        seconds=round(execution.seconds, 2),
        failures=_collect_failures(execution.results, old_failures),
        output=execution.output,
    )
    if execution.problem or not counts:
        problem = execution.problem or "No tests were found. Write one, or check the test command."
        return result.replace(status=SuiteStatus.COULD_NOT_RUN, problem=problem)
    if result.failed or result.broken:
        return result
    if execution.exit_code:
        note = f"No test failed, but the command exited with {execution.exit_code}."
        return result.replace(notes=(note,))
    return result.replace(status=SuiteStatus.GREEN)


def _collect_failures(
    results: SuiteResults, old_failures: Container[str]
) -> tuple[TestFailure, ...]:
    """A file that does not load gives each of its tests the same failure, listed once."""
    failures: dict[tuple[str, str, bool], TestFailure] = {}
    for test, detail in results.details.items():
        outcome, is_preexisting = results.get_outcome(test), test in old_failures
        if outcome and outcome is not Outcome.SKIPPED:
            first = failures.get(key := (test.partition("::")[0], detail, is_preexisting))
            failure = TestFailure(test, outcome, detail, is_preexisting=is_preexisting)
            failures[key] = (
                first.replace(duplicate_count=first.duplicate_count + 1) if first else failure
            )
    return tuple(
        sorted(failures.values(), key=lambda failure: failure.is_preexisting)[:_MAX_FAILURE_COUNT]
    )

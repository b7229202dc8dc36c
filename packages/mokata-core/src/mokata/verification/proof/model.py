"""The engine's result model, shared by `verify`, `test` and `ci-check`."""

from enum import StrEnum

from mokata.records import Record, Views
from mokata.runs.model import GateOverride
from mokata.specs.model import Criterion, CriterionKind
from mokata.testing.runner.results import RED_OUTCOMES, Outcome
from mokata.text import collapse_whitespace


class CriterionStatus(StrEnum):
    PROVED = "proved"
    """Its tests gave the required results on the base and on the head."""
    ACCEPTED = "accepted"
    """Its test is flaky or changed after it was observed, and a person accepted that."""
    MAPPED = "mapped"
    """Its tests exist, and were not run."""
    GREEN = "green"
    """Its tests pass, and for a stated reason no result on the base is required."""
    MANUAL = "manual"
    RETIRED = "retired"
    """Another spec of the change replaced it."""
    UNPROVEN = "unproven"


class PriorTestStatus(StrEnum):
    """The result that was recorded for a test before the change."""

    NOTHING = "no"
    RED = "red"
    RED_AFTER_CODE = "red on the base (written after the code)"
    GREEN = "green"
    CHANGED = "changed since"


class TestStatus(StrEnum):
    """The result of a test on one tree."""

    RED = "red"
    GREEN = "green"
    SKIPPED = "skipped"
    BROKEN = "broken"
    FLAKY = "flaky"
    NOT_RUN = "not run"
    NOT_FOUND = "not found"

    @classmethod
    def from_outcome(cls, outcome: Outcome | None) -> TestStatus:
        if outcome is None:
            return cls.NOT_RUN
        if outcome in RED_OUTCOMES:
            return cls.RED
        return cls.GREEN if outcome is Outcome.PASSED else cls(outcome)


_NEXT_STEPS = {
    TestStatus.RED: "Make it pass",
    TestStatus.BROKEN: "Mend the test",
    TestStatus.SKIPPED: "Remove the skip or expected failure",
    TestStatus.FLAKY: "Make the test give one answer for one tree",
    TestStatus.NOT_FOUND: "Write it under that name, or amend the spec",
}
RUN_TESTS = "Run `mokata test`."


def format_next_step(status: TestStatus, *, in_run: bool) -> str:
    """Return the next step for a test with `status` on the head. Only a run records evidence."""
    step = _NEXT_STEPS.get(status)
    if in_run:
        return f"{step}, then run `mokata test`." if step else RUN_TESTS
    if status is TestStatus.BROKEN:
        return f"{step}, or install what it needs before the check."
    return f"{step}." if step else ""


class CriterionTest(Record):
    """One test of a criterion, or a new or changed test of a change without a spec."""

    id: str
    base: TestStatus
    head: TestStatus
    detail: str = ""
    observation: PriorTestStatus = PriorTestStatus.NOTHING
    """The recorded evidence for this version of the test."""
    correction: str = ""
    """The diff of a test that was corrected and then seen red again."""


class CriterionResult(Record):
    id: str
    text: str
    kind: CriterionKind
    status: CriterionStatus
    tests: tuple[CriterionTest, ...] = ()
    reason: str = ""

    def with_status(self, status: CriterionStatus, reason: str = "") -> CriterionResult:
        """Return a copy with `status` and `reason`."""
        return self.replace(status=status, reason=reason)

    @property
    def tests_failing_first(self) -> list[CriterionTest]:
        return sorted(self.tests, key=lambda test: test.head is TestStatus.GREEN)


def build_criterion_result(criterion: Criterion) -> CriterionResult:
    """Return the result of `criterion` before any test is considered."""
    text = collapse_whitespace(criterion.text)
    return CriterionResult(criterion.id, text, criterion.kind, CriterionStatus.UNPROVEN)


class CheckKind(StrEnum):
    CRITERIA = "criteria"
    SCOPE = "scope"
    TESTS = "tests"
    RULES = "rules"
    SECRETS = "secrets"
    SPECS = "specs"
    REGRESSION = "regression"
    SETTINGS = "settings"


class FindingLevel(StrEnum):
    BLOCK = "block"
    DECLARED = "declared"
    """What the branch declares about itself, for the reviewer to confirm."""
    NOTICE = "notice"


class Finding(Record):
    """Something that blocks a change, or that a reviewer should read."""

    check: CheckKind
    level: FindingLevel
    message: str
    step: str = ""
    path: str = ""
    line: int = 0
    diff: str = ""


RUN_VIEWS: Views = frozendict(
    {
        CriterionResult: frozendict(
            id="id", text="text", kind="kind", status="state", tests="tests", reason="reason"
        ),
        CriterionTest: frozendict(
            id="id", observation="before", head="now", detail="detail", correction="correction"
        ),
        Finding: frozendict(message="message", step="step"),
    }
)
"""The JSON keys with which `verify` and `test` print the model."""


class DeviationKind(StrEnum):
    # From comparing the tests' source with the base's.
    DELETED = "deleted"
    CHANGED = "changed"
    SUPPORT = "support"
    DATA = "data"
    RUNNER = "runner"
    # About a criterion's own test.
    FLAKY = "flaky"
    CHANGED_AFTER_EVIDENCE = "changed-after-evidence"
    # What the suite's results show.
    FAILING = "failing"
    """Resolved by more work, not by an acceptance."""
    FAILS_DIFFERENTLY = "fails-differently"
    SKIPPED = "skipped"
    DESELECTED = "deselected"
    NARROWED = "narrowed"
    COMMAND = "command"
    # About a changed file.
    OUT_OF_SCOPE = "out-of-scope"
    NEWLY_IGNORED = "newly-ignored"
    IGNORED_SOURCE = "ignored-source"


class Deviation(Record):
    """An exception to the proof's rules, which a person may accept."""

    kind: DeviationKind
    subject: str
    summary: str
    diff: str
    digest: str
    accepted: bool = False


class SuiteSummary(Record, keys={"is_full_suite": "whole"}):
    is_full_suite: bool = False
    """The full suite ran on the current tree."""
    passed: int = 0
    skipped: int = 0
    failed: int = 0
    old_failures: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()


class Proof(Record, views=RUN_VIEWS):
    """The result of `mokata verify`."""

    holds: bool
    run: str
    title: str
    version: int
    tree: str
    criteria: tuple[CriterionResult, ...]
    suite: SuiteSummary
    problems: tuple[Finding, ...]
    exceptions: tuple[Deviation, ...]
    rewritten_tests: tuple[Deviation, ...]
    """Older tests that changed as the spec allows. They need no acceptance, and are shown."""
    changed_files: tuple[str, ...]
    not_covered: tuple[str, ...]
    """Source that was already modified when the run opened."""
    overrides: tuple[GateOverride, ...]
    review: str
    next_step: str
    older_criteria: tuple[str, ...] = ()
    """Shipped criteria whose tests this run changes, each with its remedy."""
    not_checked: tuple[str, ...] = ()
    """Each changed file that no check covered, as `path: reason`."""

    @property
    def pending_exceptions(self) -> tuple[Deviation, ...]:
        return tuple(exception for exception in self.exceptions if not exception.accepted)

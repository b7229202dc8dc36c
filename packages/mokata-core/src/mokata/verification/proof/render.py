"""The proof as text, for a terminal, an approval and an agent."""

from collections.abc import Iterable, Iterator

from mokata.specs.model import CriterionKind
from mokata.text import collapse_whitespace, escape_newlines, format_count, format_list, join_lines
from mokata.verification.proof.model import (
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Deviation,
    PriorTestStatus,
    Proof,
    SuiteSummary,
    TestStatus,
)

_MAX_TEST_COUNT = 4
_MAX_REWRITE_COUNT = 10
_OBSERVATION_LABELS = {
    PriorTestStatus.RED: "yes",
    PriorTestStatus.GREEN: "yes",
    PriorTestStatus.RED_AFTER_CODE: "on the base (written after the code)",
}


def render_proof(proof: Proof, *, include_diffs: bool = True) -> str:
    """Return the report that `mokata verify` prints."""
    lines = [f"Proof of {proof.title} (run {proof.run}, spec v{proof.version})", ""]
    lines += render_criteria(proof.criteria)
    lines += ["", f"Suite: {format_suite_summary(proof.suite)}"]
    lines.append(f"Changed: {format_list(proof.changed_files, 12) or 'nothing'}")
    for override in proof.overrides:
        files = f" ({format_list(override.files)})" if override.files else ""
        reason = collapse_whitespace(override.reason)
        lines.append(f"Override: {override.gate} by {override.by}: {reason}{files}")
    lines.append(f"Review: {proof.review}")
    if proof.rewritten_tests:
        rewritten = proof.rewritten_tests[:_MAX_REWRITE_COUNT]
        lines += ["", f"Older tests that the spec lets change ({len(proof.rewritten_tests)}):"]
        lines += render_exceptions(rewritten, include_diffs=include_diffs)
    if proof.older_criteria:
        lines += ["", "Older criteria:", *(f"  - {entry}" for entry in proof.older_criteria)]
    if proof.not_checked:
        lines += ["", "Not checked:"]
        lines += (f"  - {collapse_whitespace(entry)}" for entry in proof.not_checked)
    if proof.exceptions:
        lines += ["", "Exceptions:"]
        lines += render_exceptions(proof.exceptions, include_diffs=include_diffs)
    if proof.problems:
        lines += ["", "Unproven:", *(f"  - {problem.message}" for problem in proof.problems)]
    return join_lines(lines)


def render_criteria(criteria: Iterable[CriterionResult]) -> Iterator[str]:
    """Yield the lines for each criterion and its first tests."""
    for criterion in criteria:
        kind = " (keep)" if criterion.kind is CriterionKind.KEEP else ""
        yield f"  {criterion.status.upper():<9} {criterion.id}{kind}: {criterion.text}"
        if criterion.status is CriterionStatus.MANUAL:
            yield f"{'':12}{criterion.reason}"
        for test in criterion.tests_failing_first[:_MAX_TEST_COUNT]:
            yield f"{'':12}{_format_test(test, criterion.kind)}"
            if test.correction:
                yield f"{'':14}corrected, then seen red again:"
                yield from _indent_lines(test.correction, 14)
        if (omitted_count := len(criterion.tests) - _MAX_TEST_COUNT) > 0:
            yield f"{'':12}and {format_count(omitted_count, 'more test')}"


def render_exceptions(
    exceptions: Iterable[Deviation], *, include_diffs: bool = True
) -> Iterator[str]:
    """Yield the lines for each exception. An accepted one has no diff."""
    for exception in exceptions:
        label = "accepted" if exception.accepted else exception.kind
        yield f"  - [{label}] {escape_newlines(exception.summary)}"
        if include_diffs and exception.diff and not exception.accepted:
            yield from _indent_lines(exception.diff, 6)


def format_proof_verdict(proof: Proof) -> str:
    """Return the sentence that says whether the proof holds."""
    if proof.holds:
        manual = [item.id for item in proof.criteria if item.status is CriterionStatus.MANUAL]
        return "The proof holds." + (f" It does not cover {format_list(manual)}." if manual else "")
    count = len(proof.pending_exceptions)
    suffix = f" {format_count(count, 'exception')} not accepted." if count else ""
    return f"The proof does not hold.{suffix}"


def _indent_lines(text: str, width: int) -> list[str]:
    return [f"{'':{width}}{line}".rstrip(" ") for line in text.rstrip().split("\n")]


def _format_test(test: CriterionTest, kind: CriterionKind) -> str:
    label = "green before" if kind is CriterionKind.KEEP else "seen red"
    before = _OBSERVATION_LABELS.get(test.observation, test.observation)
    now = "yes" if test.head is TestStatus.GREEN else f"no, {test.head}"
    return f"{test.id}  {label}: {before}  green now: {now}"


def format_suite_summary(suite: SuiteSummary) -> str:
    """Return the suite's counts as one line."""
    if not suite.is_full_suite:
        return "has not run on these files"
    text = f"{suite.passed} passed, {suite.failed} failed, {suite.skipped} skipped"
    if suite.old_failures:
        old_failures = suite.old_failures
        text += f"; failing on the base too: {len(old_failures)} ({format_list(old_failures, 3)})"
    return text + (f"; flaky: {format_list(suite.flaky)}" if suite.flaky else "")

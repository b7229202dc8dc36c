"""The report for a terminal or a job's log."""

from collections.abc import Iterator

from mokata.specs.model import CriterionKind
from mokata.text import collapse_whitespace, escape_control_characters, format_count, join_lines
from mokata.verification.ci.model import CiReport, CiVerdict
from mokata.verification.proof.model import (
    CriterionResult,
    CriterionTest,
    Finding,
    FindingLevel,
    TestStatus,
)

VERDICT_LABELS = {
    CiVerdict.PASS: "PASS",
    CiVerdict.REVIEW: "REVIEW",
    CiVerdict.BLOCK: "BLOCK",
    CiVerdict.ERROR: "COULD NOT CHECK",
}
LEVEL_HEADINGS = {
    FindingLevel.BLOCK: "Blocking",
    FindingLevel.DECLARED: "Declared exceptions",
    FindingLevel.NOTICE: "Worth a look",
}
_MAX_TEST_COUNT = 4
_MAX_DIFF_LINE_COUNT = 40


def render_ci_report(report: CiReport, *, ascii_only: bool = False) -> str:
    """Return `report` as text. `::` and `##[` are escaped, since a CI runner executes them."""
    lines = (escape_control_characters(line).replace("##[", "## [") for line in _iter_lines(report))
    text = join_lines(lines)
    return text.encode("ascii", "backslashreplace").decode() if ascii_only else text


def format_comparison(report: CiReport) -> str:
    """Return the sentence that names the two trees and the number of changed files."""
    head, base = report.head[:8] or "the working tree", report.base[:8] or "an empty tree"
    location = f" in {report.directory}" if report.directory else ""
    file_count = format_count(len(report.changed_files), "file")
    return f"Compared {head} with {base}: {file_count} changed{location}."


def select_displayed_tests(result: CriterionResult) -> tuple[list[CriterionTest], str]:
    """Return the most informative tests of `result`, and a phrase for the others."""
    ranked = sorted(
        result.tests,
        key=lambda t: (t.head in (TestStatus.GREEN, TestStatus.NOT_RUN), t.base != TestStatus.RED),
    )
    omitted_count = len(ranked) - _MAX_TEST_COUNT
    overflow = f"and {format_count(omitted_count, 'more test')}" if omitted_count > 0 else ""
    return ranked[:_MAX_TEST_COUNT], overflow


def format_criterion_label(result: CriterionResult) -> str:
    """Return the criterion's id, marked if it is a `keep`."""
    return f"{result.id} (keep)" if result.kind is CriterionKind.KEEP else result.id


def describe_test_result(test: CriterionTest) -> str:
    """Return whether `test` depends on the change, as a phrase."""
    if test.head != TestStatus.GREEN:
        return "does not pass"
    descriptions = {TestStatus.RED: "pins the change", TestStatus.GREEN: "does not pin the change"}
    return descriptions.get(test.base, "cannot run on the base")


def truncate_diff(finding: Finding) -> list[str]:
    """Return the first lines of the finding's diff."""
    lines = finding.diff.strip("\n").split("\n") if finding.diff else []
    omitted_count = len(lines) - _MAX_DIFF_LINE_COUNT
    if omitted_count <= 0:
        return lines
    return [*lines[:_MAX_DIFF_LINE_COUNT], f"({format_count(omitted_count, 'more line')})"]


def _iter_lines(report: CiReport) -> Iterator[str]:
    if report.has_compared:
        yield collapse_whitespace(format_comparison(report))
    for spec in report.specs:
        state = "shipped" if spec.shipped else "not shipped"
        yield from ("", f"Spec: {spec.title} (v{spec.version}, {state})")
        for result in spec.criteria:
            yield from _render_criterion(result, replayed=report.replayed)
    if report.new_tests:
        yield from ("", "New and changed tests:")
        yield from (
            f"  - {_format_test(test)}: {describe_test_result(test)}" for test in report.new_tests
        )
    for level, heading in LEVEL_HEADINGS.items():
        if findings := report.list_findings(level):
            yield from ("", f"{heading}:")
        for finding in findings:
            text = collapse_whitespace(f"{finding.message} {finding.step}")
            yield f"  - [{finding.check}] {text}"
            yield from (f"      | {line}" for line in truncate_diff(finding))
    if report.not_checked:
        yield from ("", "Not checked:")
        yield from (f"  - {collapse_whitespace(entry)}" for entry in report.not_checked)
    yield from ("", f"{VERDICT_LABELS[report.verdict]}: {collapse_whitespace(report.summary)}")


def _render_criterion(result: CriterionResult, *, replayed: bool) -> Iterator[str]:
    label = collapse_whitespace(format_criterion_label(result))
    yield f"  {result.status.upper():<9} {label}: {result.text}"
    tests, overflow = select_displayed_tests(result)
    static = (f"{t.id}: {'exists' if t.head == TestStatus.NOT_RUN else t.head}" for t in tests)
    notes = (*(map(_format_test, tests) if replayed else static), overflow, result.reason)
    yield from (f"{'':12}- {collapse_whitespace(note)}" for note in notes if note)


def _format_test(test: CriterionTest) -> str:
    return f"{collapse_whitespace(test.id)} (base: {test.base}, head: {test.head})"

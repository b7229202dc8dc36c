"""The report as a pull request's comment, or a job's summary."""

import html
import os
import re
from collections.abc import Iterator

from mokata.text import collapse_whitespace, escape_control_characters
from mokata.verification.ci.model import CiReport, SpecResult
from mokata.verification.ci.render_text import (
    LEVEL_HEADINGS,
    VERDICT_LABELS,
    describe_test_result,
    format_comparison,
    format_criterion_label,
    select_displayed_tests,
    truncate_diff,
)
from mokata.verification.proof.model import CriterionStatus, Finding, FindingLevel, TestStatus

COMMENT_MARKER = "<!-- mokata-check -->"
"""Opens every comment, so that a workflow can find its last one."""
_MAX_COMMENT_LENGTH = 60_000  # GitHub refuses a comment of over 65,536 characters.
_MAX_TEXT_LENGTH = 1000
_MARKUP_PATTERN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# What a forge would turn into a link, a mention or a reference, even after an escape.
_AUTOLINK_PATTERN = re.compile(r"@(?=\w)|[#!](?=\d)|:(?=//)|(?i:\bwww(?=\.)|\bGH(?=-\d))")
_WORD_JOINER = "&#8288;"


def render_ci_markdown(report: CiReport) -> str:
    """Return `report` as Markdown. Blocking findings come first, in case it is truncated."""
    blocks, remaining_length = [], _MAX_COMMENT_LENGTH
    for block in _iter_blocks(report):
        remaining_length -= len(block) + 1
        if remaining_length < 0:
            blocks.append("\nThe rest is too long for a comment. The job's log has all of it.")
            break
        blocks.append(block)
    return "\n".join(blocks) + "\n"


def write_ci_comment(report: CiReport, file: str) -> None:
    """Write `report` as Markdown to `file`."""
    os.makedirs(os.path.dirname(file) or ".", exist_ok=True)
    with open(file, "w", encoding="utf-8", newline="\n") as stream:
        stream.write(render_ci_markdown(report))


def escape_markdown(text: str) -> str:
    """Return `text` so that it renders literally, within a line or a table cell."""
    text = escape_control_characters(collapse_whitespace(text))
    text = text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}..."
    escaped = html.escape(_MARKUP_PATTERN.sub(r"\\\g<0>", text), quote=False)
    return _AUTOLINK_PATTERN.sub(rf"\g<0>{_WORD_JOINER}", escaped)


def _iter_blocks(report: CiReport) -> Iterator[str]:
    verdict, summary = VERDICT_LABELS[report.verdict], escape_markdown(report.summary)
    yield f"{COMMENT_MARKER}\n## mokata: {verdict}\n\n**{summary}**"
    if report.has_compared:
        yield f"\n{escape_markdown(format_comparison(report))}"
    yield from _render_findings(report, FindingLevel.BLOCK)
    for spec in report.specs:
        yield from _render_spec_table(spec)
    if report.new_tests:
        yield "\n### New and changed tests\n"
        yield _format_header("Test", "Base", "Head", "Showing")
        yield from (
            _format_row(escape_markdown(t.id), t.base, t.head, describe_test_result(t))
            for t in report.new_tests
        )
    yield from _render_findings(report, FindingLevel.DECLARED)
    yield from _render_findings(report, FindingLevel.NOTICE)
    if report.not_checked:
        yield "\n### Not checked\n"
        yield from (f"- {escape_markdown(entry)}" for entry in report.not_checked)


def _render_spec_table(spec: SpecResult) -> Iterator[str]:
    state = "shipped" if spec.shipped else "not shipped"
    yield f"\n### Spec: {escape_markdown(spec.title)} (v{spec.version}, {state})\n"
    yield _format_header("Criterion", "Test", "Base", "Head", "Showing")
    for row in spec.criteria:
        tests, overflow = select_displayed_tests(row)
        status = f"**{row.status}**" if row.status is CriterionStatus.UNPROVEN else row.status
        result = f"{status}: {escape_markdown(row.reason)}" if row.reason else status
        cells: list[tuple[str, str, str]] = [
            (escape_markdown(test.id), test.base, test.head) for test in tests
        ]
        if overflow:
            cells.append((overflow, "", ""))
        first, *rest = cells or [("", TestStatus.NOT_RUN, TestStatus.NOT_RUN)]
        label = escape_markdown(f"{format_criterion_label(row)}: {row.text}")
        yield _format_row(label, *first, result)
        yield from (_format_row("", *cell_row, "") for cell_row in rest)


def _render_findings(report: CiReport, level: FindingLevel) -> Iterator[str]:
    if findings := report.list_findings(level):
        yield f"\n### {LEVEL_HEADINGS[level]}\n"
        yield from map(_render_finding, findings)


def _render_finding(finding: Finding) -> str:
    message, step = escape_markdown(finding.message), escape_markdown(finding.step)
    item = f"- **{finding.check}**: {message} {step}".rstrip()
    if not finding.diff:
        return item
    lines = (
        html.escape(escape_control_characters(line[:_MAX_TEXT_LENGTH]), quote=False)
        for line in truncate_diff(finding)
    )
    # On one line, the element cannot be ended early by anything in the diff.
    diff = f'<pre lang="diff">{"&#10;".join(lines)}</pre>'
    return f"{item}\n  <details><summary>Diff</summary>{diff}</details>\n"


def _format_header(*names: str) -> str:
    return f"{_format_row(*names)}\n{'|---' * len(names)}|"


def _format_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"

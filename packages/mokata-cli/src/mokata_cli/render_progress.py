"""Runs, phases and lanes as text, for the commands that show them."""

from collections.abc import Iterable, Iterator

from mokata.text import escape_newlines, join_lines
from mokata.workflow import ACTIVE_STAGES, OPEN_RUN_STEP, RunProgressReport, RunRow, RunStage
from mokata.workflow.planning import Advice, PhaseState, PhaseStatus, PipelineProgress
lazy from mokata.workflow.lanes import LaneBoard

NO_RUN_MESSAGE = f"No run is on record.\nNext: {OPEN_RUN_STEP}"

_STATE_SYMBOLS = {
    PhaseState.PASSED: "✓",
    PhaseState.SKIPPED: "⊘",
    PhaseState.CURRENT: "▶",
    PhaseState.PENDING: "○",
}
_LANE_SYMBOLS = {"done": "✓", "merged": "✓", "shipped": "✓", "dropped": "⊘", "working": "▶"}
_ASCII_REPLACEMENTS = str.maketrans(
    {"✓": "[x]", "⊘": "[-]", "▶": "[>]", "○": "[ ]", "→": "->", "⛭": "*", "—": "-", "…": "..."}
)


def apply_charset(text: str, *, ascii_only: bool) -> str:
    """Return `text`, converted to ASCII if `ascii_only` is set."""
    if not ascii_only:
        return text
    return text.translate(_ASCII_REPLACEMENTS).encode("ascii", "backslashreplace").decode()


def render_progress(report: RunProgressReport, *, ascii_only: bool) -> str:
    """Render a run's phases, stage, advice and next step."""
    stages = " → ".join(f"[{s}]" if s == report.stage else s for s in ACTIVE_STAGES)
    lines = (
        _format_heading(report),
        *map(format_phase_line, report.pipeline.steps),
        f"Stage: {stages if report.stage in ACTIVE_STAGES else format_resume_point(report)}",
        report.skill,
        *iter_advice_lines(report.advice),
        *_iter_footer_lines(report),
    )
    return apply_charset(join_lines(filter(None, lines)), ascii_only=ascii_only)


def render_resume_summary(report: RunProgressReport) -> str:
    """Render the phase at which a run resumes, its next gate and its saved brainstorm."""
    heading = escape_newlines(_format_heading(report))
    if report.landing:
        return f"{heading}\nIt is {format_resume_point(report)}, so there is nothing to resume."
    remaining = (
        s for s in report.pipeline.steps if s.state in (PhaseState.CURRENT, PhaseState.PENDING)
    )
    gate = next((f"The next gate is {step.gate}." for step in remaining if step.gate), report.skill)
    saved = report.notes_markdown and f"\n{report.notes_markdown}\n"
    lines = (
        heading,
        f"It continues at {format_resume_point(report)}. {gate}",
        saved,
        join_lines(_iter_footer_lines(report)),
    )
    return "\n".join(filter(None, lines))


def render_lanes(board: LaneBoard, *, ascii_only: bool) -> str:
    """Render each lane's state, criteria, directory and handback."""
    lines = [f"Run {board.run}: {board.title}"]
    for row in board.lanes:
        name = f"lane {row.number}" if row.number else "this tree"
        state = ": ".join(filter(None, (row.state, row.detail)))
        lines.append(
            f"  {_LANE_SYMBOLS.get(row.state, '○')} {name} ({', '.join(row.criteria)}) {state}"
        )
        if row.brief_path and not row.changed_files:
            lines.append(f"      brief: {row.brief_path}")
        elif row.directory:
            lines.append(f"      in {row.directory}")
        lines += (f"      says: {line}" for line in row.subagent_note.splitlines())
    return apply_charset(join_lines((*lines, f"Next: {board.next_step}")), ascii_only=ascii_only)


def format_run_title(row: RunRow) -> str:
    """Return the run's title, followed by its name if it has one."""
    return f"{row.title} ({row.name})" if row.name else row.title


def format_phase_counts(progress: PipelineProgress) -> str:
    """Return `[done/total]`, with the passed and skipped counts if any phase was skipped."""
    passed = len(progress.passed)
    skipped = (
        f" {passed} passed, {progress.done_count - passed} skipped"
        if progress.done_count > passed
        else ""
    )
    return f"[{progress.done_count}/{progress.total}]{skipped}"


def format_resume_point(row: RunRow) -> str:
    """Return the phase or stage at which the run resumes, or how it ended."""
    if row.stage is RunStage.SHIPPED:
        return f"complete ✓ ({row.landing})"
    if row.stage in (RunStage.PARKED, RunStage.DISCARDED):
        return row.stage
    return row.pipeline.resume_phase or f"the {row.stage} stage"


def format_phase_line(step: PhaseStatus) -> str:
    """Format one phase with its state, and its evidence or gate."""
    gate = f"gate: {step.gate}" if step.gate and step.state is not PhaseState.SKIPPED else ""
    symbol = _STATE_SYMBOLS[step.state]
    return f"  {symbol} {step.phase:<18}{step.state:<9}{step.evidence or gate}".rstrip()


def iter_advice_lines(checks: Iterable[Advice]) -> Iterator[str]:
    """Yield one line for each advisory check."""
    return (f"{'ok' if item.met else 'advice':<7}{item.check}: {item.detail}" for item in checks)


def _format_heading(row: RunRow) -> str:
    return f"Run {row.run}: {format_run_title(row)}  {format_phase_counts(row.pipeline)}"


def _iter_footer_lines(report: RunProgressReport) -> Iterator[str]:
    if not report.landing:
        yield report.note and f"Note: {report.note}"
        yield f"Next: {report.next_step}"

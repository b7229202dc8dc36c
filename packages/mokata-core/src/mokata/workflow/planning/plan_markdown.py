"""Rendering brainstorm notes as Markdown, before and after an approach is approved."""

from collections.abc import Iterable, Iterator

from mokata.runs.model import Approach
from mokata.text import collapse_whitespace, format_count, format_list
from mokata.workflow.planning.notes import ApproachOption, BrainstormNotes, Impact


def render_plan(notes: BrainstormNotes, approach: Approach) -> str:
    """Render the plan document for the approved `approach`."""
    chosen = notes.select_options(approach.parts)
    others = [option for option in notes.approaches if option not in chosen]
    return _join_blocks(
        f"# {collapse_whitespace(notes.topic)}",
        _render_goal(notes),
        _join_blocks(f"## Approved: {approach.name}", render_approach(notes, approach)),
        _render_section("Not chosen", _render_options(notes, others)),
        *_render_reasoning(notes),
    )


def render_approach(notes: BrainstormNotes, approach: Approach) -> str:
    """Render the description of `approach` that a person approves."""
    chosen = notes.select_options(approach.parts)
    summary = "" if approach.summary in [option.summary for option in chosen] else approach.summary
    return "\n".join(filter(None, (summary, *_render_options(notes, chosen))))


def render_notes(notes: BrainstormNotes, approach: Approach | None) -> str:
    """Render the current notes, or "" if nothing was saved."""
    if approach:
        return render_plan(notes, approach)
    options_section = _render_section("Being weighed", _render_options(notes, notes.approaches))
    return _join_blocks(_render_goal(notes), options_section, *_render_reasoning(notes))


def describe_impact(impact: Impact) -> str:
    """Describe in one sentence where a target is defined and what uses it."""
    caveat = " (unsure: no graph covers it)" if impact.degraded else ""
    if not impact.files:
        return f"`{impact.target}` is not in the code yet{caveat}"
    if impact.degraded and not (impact.dependents or impact.possible):
        return f"what uses `{impact.target}` is unknown, as no graph covers it"
    is_file_in_target = impact.files == (impact.target.partition("::")[0],)
    location = "" if is_file_in_target else f" in {format_list(impact.files, 3)}"
    users = format_list(impact.dependents) or "no other source file"
    if impact.same_file_users:
        users = f"{format_list(impact.same_file_users, 3)} beside it and by {users}"
    if impact.possible:
        users += f" (and possibly by {format_count(len(impact.possible), 'more file')})"
    tests = format_count(impact.test_count, "test")
    return f"`{impact.target}`{location} is used by {users}, and reached by {tests}{caveat}"


def _render_goal(notes: BrainstormNotes) -> str:
    lines = [f"Asked for: {collapse_whitespace(notes.anchor)}"] if notes.anchor else []
    if synthesis := notes.synthesis:
        lines += [
            collapse_whitespace(synthesis.goal),
            *_format_bullets(synthesis.constraints, "- Constraint: "),
        ]
        lines += _format_bullets([synthesis.open_question], "- Still open: ")
    return _render_section("Goal", lines)


def _render_reasoning(notes: BrainstormNotes) -> Iterator[str]:
    answers = (
        f"{question.text} {question.answer or '(not answered yet)'}" for question in notes.questions
    )
    yield _render_section("Questions", _format_bullets(answers))
    yield _render_section(
        "Strawman", [f"{n}. {collapse_whitespace(s)}" for n, s in enumerate(notes.strawman, 1)]
    )
    risks = (f"{risk.text} (probe: {risk.probe or 'none yet'})" for risk in notes.risks)
    yield _render_section("Risks", _format_bullets(risks))


def _render_options(notes: BrainstormNotes, options: Iterable[ApproachOption]) -> Iterator[str]:
    for option in options:
        yield from _format_bullets([": ".join(filter(None, (option.name, option.summary)))])
        yield from _format_bullets(option.pros, "  - For: ")
        yield from _format_bullets(option.cons, "  - Against: ")
        for decision in option.decisions:
            label = "Deferred" if decision.deferred else "Decision"
            yield from _format_bullets([decision.statement], f"  - {label}: ")
        if fit := notes.design_fit.get(option.name):
            yield from _format_bullets(
                [" ".join((fit.verdict, fit.rationale, *fit.risks))], "  - Fit: "
            )
        yield from _format_bullets(
            map(describe_impact, notes.select_impacts((option,))), "  - Changes: "
        )


def _format_bullets(texts: Iterable[str], prefix: str = "- ") -> list[str]:
    return [prefix + collapse_whitespace(text) for text in texts if text.strip()]


def _render_section(title: str, lines: Iterable[str]) -> str:
    body = "\n".join(filter(None, lines))
    return f"## {title}\n\n{body}" if body else ""


def _join_blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))

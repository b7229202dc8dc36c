"""Opening, parking and resuming runs: `fix`, `brainstorm`, `park` and `resume`."""

from typing import Annotated

import typer

from mokata.codec import dump
from mokata.runs import find_display_run, find_run
from mokata.skills import get_skill, render_instructions
from mokata.text import escape_newlines, join_lines
from mokata.workflow import (
    OPEN_RUN_STEP,
    ApproveApproachRequest,
    BrainstormContext,
    ParkRequest,
    ResumeRequest,
    StartBrainstormRequest,
    build_progress_report,
    get_brainstorm_context,
    get_run_position,
)
from mokata.workflow.planning import REFINE_PHASE
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    open_project,
    print_result,
    print_text,
)
from mokata_cli.render_progress import render_resume_summary
lazy from mokata.workflow.specs import FixRequest

RunArgument = Annotated[str, typer.Argument(help="The run's tag, or the start of its id.")]
_BRAINSTORM_HINT = 'Open a run with `mokata brainstorm "<topic>"`.'


def start_fix(
    title: Annotated[str, typer.Argument(help="The bug, in one line.")],
    scope: Annotated[
        list[str] | None, typer.Option(help="A glob that the fix may touch. Repeatable.")
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option(help="An existing test that shows the bug. Repeatable.")
    ] = None,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Open a run for a bug. It needs one failing test and no documents."""
    submit_and_report(
        *open_project(path), FixRequest(title, tuple(scope or ()), tuple(test or ())), yes=yes
    )


def run_brainstorm(
    topic: Annotated[str, typer.Argument(help="What is to be built. Opens a run.")] = "",
    refine: Annotated[bool, typer.Option("--refine", help="Improve code that exists.")] = False,
    approve: Annotated[
        list[str] | None, typer.Option(help="The chosen approach. Repeat it for refinements.")
    ] = None,
    summary: Annotated[str, typer.Option(help="With --approve: what it is, and why.")] = "",
    status: Annotated[bool, typer.Option("--status", help="Show the approved approach.")] = False,
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Open a run whose design is open, or have its approach approved. Alone: the protocol."""
    project, caller = open_project(path)
    current = find_run(project, caller, run) if not (topic or approve) else None
    if status:
        approach = current.approach if current else None
        text = (
            f"Approved approach: {escape_newlines(approach.name)}\n{approach.summary}"
            if approach
            else ""
        )
        print_result(
            {"approach": approach}, text.strip() or "No approach is approved.", as_json=as_json
        )
    elif approve:
        request = ApproveApproachRequest(approve[0], summary, run, tuple(approve[1:]))
        submit_and_report(project, caller, request, yes=yes)
    elif topic.strip():
        submit_and_report(project, caller, StartBrainstormRequest(topic, refine), yes=yes)
        print_text(
            f"\n{_render_brainstorm_context(get_brainstorm_context(project, caller, topic))}"
        )
    else:
        skill = get_skill(
            REFINE_PHASE if refine or (current and current.is_refinement) else "brainstorm"
        )
        context = get_brainstorm_context(project, caller, run_name=run)
        protocol = render_instructions(skill)
        step = get_run_position(project, current).next_step if current else _BRAINSTORM_HINT
        result = {"protocol": protocol, **dump(context), "next_step": step}
        print_result(
            result,
            f"{protocol}\n\n{_render_brainstorm_context(context)}\nNext: {step}",
            as_json=as_json,
        )


def park_run(
    run: RunArgument = "",
    reason: Annotated[str, typer.Option(help="Why, for the ledger.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Set a run aside, for a hotfix say. A parked run neither permits nor blocks."""
    submit_and_report(*open_project(path), ParkRequest(run, reason), yes=yes)


def resume_run(run: RunArgument = "", yes: YesOption = False, path: PathOption = ".") -> None:
    """Go back to a run, and show where it continues. No phase is run, and every gate holds."""
    project, caller = open_project(path)
    selected = find_display_run(project, caller, run)
    if selected is None:
        print_text(f"No run is open, so there is nothing to resume.\nNext: {OPEN_RUN_STEP}")
        return
    printed_step = ""
    if not selected.landing:
        selected = ResumeRequest(run).select_run(project, caller)
        if ResumeRequest(selected.id).plan(project, caller).apply:
            printed_step = submit_and_report(
                project, caller, ResumeRequest(selected.id), yes=yes
            ).next_step
    if report := build_progress_report(project, caller, selected.id):
        text = render_resume_summary(report)
        print_text(text.removesuffix(f"\nNext: {report.next_step}") if printed_step else text)


def _render_brainstorm_context(context: BrainstormContext) -> str:
    grounding = context.grounding
    lines = [
        f"Grounding for: {grounding.topic or '(no topic yet)'}",
        f"Code graph: {grounding.graph or 'off'}",
    ]
    for label, items in (("Named like it", grounding.prior_art), ("From memory", grounding.memory)):
        lines += [f"{label}:{'' if items else ' nothing'}", *(f"  {item}" for item in items)]
    saved = [f"\nSaved so far:\n\n{context.notes_markdown}\n"] if context.notes_markdown else []
    return "\n".join((join_lines((*lines, *grounding.notes)), *saved))

"""`mokata progress`: a run's phases, stage and review.

The proof is slow to import and the bare command does not need it, so it is imported lazily.
"""

from typing import Annotated

import typer

from mokata.errors import InvalidInputError
from mokata.skills import format_activation_line, get_skill
from mokata.text import format_list, join_lines
from mokata.workflow import ACTIVE_STAGES, build_progress_report
from mokata_cli.commands.verify_and_ship import ship_run
from mokata_cli.console import (
    AsciiOption,
    JsonOption,
    PathOption,
    RunOption,
    forward_group_options,
    open_project,
    print_result,
    print_text,
)
from mokata_cli.render_progress import NO_RUN_MESSAGE, render_lanes, render_progress
lazy from mokata.workflow import build_working_set, get_current_review, mark_stage, record_review
lazy from mokata.workflow.lanes import build_lane_board

progress = typer.Typer()
progress.command("finish")(ship_run)


@progress.callback(invoke_without_command=True)
def show_progress(
    context: typer.Context,
    lanes: Annotated[bool, typer.Option("--lanes", help="One line for each lane.")] = False,
    run: RunOption = "",
    ascii_only: AsciiOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show the phases that a run has passed, its stage, and the next step."""
    if context.invoked_subcommand:
        forward_group_options(context)
    elif lanes:
        board = build_lane_board(*open_project(path), run)
        text = render_lanes(board, ascii_only=ascii_only) if board else NO_RUN_MESSAGE
        print_result(board or {"run": None, "lanes": ()}, text, as_json=as_json)
    else:
        report = build_progress_report(*open_project(path), run)
        text = render_progress(report, ascii_only=ascii_only) if report else NO_RUN_MESSAGE
        print_result(report or {"run": None}, text, as_json=as_json)


@progress.command("mark")
def set_stage(
    stage: Annotated[str, typer.Argument(help=", ".join(ACTIVE_STAGES))],
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Say which stage the work is in. That moves the badge, and opens no gate."""
    print_text(format_activation_line(get_skill(mark_stage(*open_project(path), stage, run).skill)))


@progress.command("working-set")
def show_working_set(
    note: Annotated[str, typer.Option(help="Leave this for whoever goes on.")] = "",
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show the files that the run has changed, what is unproven, and its note."""
    result = build_working_set(*open_project(path), run, note)
    lines = (
        f"Run {result.run}: {result.title} [{result.stage}]",
        f"Scope: {format_list(result.scope, 20)}" if result.scope else "",
        f"Changed: {format_list(result.changed_files, 50) or 'nothing'}",
        *(f"UNPROVEN {item}" for item in result.unproven),
        result.note and f"Note: {result.note}",
        f"Next: {result.next_step}",
    )
    print_result(result, join_lines(filter(None, lines)), as_json=as_json)


@progress.command("record-review")
def record_review_command(
    passed: Annotated[bool, typer.Option("--passed", help="Nothing blocks shipping.")] = False,
    failed: Annotated[bool, typer.Option("--failed", help="Something does.")] = False,
    findings: Annotated[str, typer.Option(help="What the review found.")] = "",
    blocking: Annotated[int, typer.Option(min=0, help="How many findings block shipping.")] = 0,
    independent: Annotated[
        bool, typer.Option("--independent", help="The reviewer did not write the change.")
    ] = False,
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Record a review of the files as they are now."""
    if passed == failed:
        raise InvalidInputError("A review has one verdict.", "Give --passed or --failed.")
    review = record_review(
        *open_project(path),
        passed=passed,
        findings=findings,
        blocking=blocking,
        independent=independent,
        run_name=run,
    )
    print_text(f"Review {review.summary}")


@progress.command("review-status")
def show_review_status(
    run: RunOption = "", path: PathOption = ".", as_json: JsonOption = False
) -> None:
    """Exit 0 if a passing review of the current files is on record."""
    review = get_current_review(*open_project(path), run)
    print_result(
        review, f"Review: {review.summary}", as_json=as_json, exit_code=int(not review.passed)
    )

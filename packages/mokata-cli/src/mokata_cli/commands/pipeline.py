"""`mokata plan`, `enter`, `preview` and `session save`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from mokata.storage import parse_json_object
from mokata.text import join_lines
from mokata.workflow.planning import (
    NO_PLANS_MESSAGE,
    REFINE_PHASE,
    ExportPlanRequest,
    Phase,
    PhaseAction,
    list_phase_actions,
    list_plans,
    read_plan,
)
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    forward_group_options,
    open_project,
    print_result,
)
from mokata_cli.inputs import read_input
lazy from mokata.workflow import enter_pipeline, save_session
lazy from mokata_cli.render_progress import format_phase_line, iter_advice_lines

plan = typer.Typer()

SlugArgument = Annotated[str, typer.Argument(help="Which plan, if there are several.")]
ToOption = Annotated[str, typer.Option("--to", help="The last phase to take in.")]


@plan.callback(invoke_without_command=True)
def handle_plan_group(
    context: typer.Context, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    """List, show or export the write-ups of approved approaches."""
    if context.invoked_subcommand:
        forward_group_options(context)
    else:
        list_plans_command(path, as_json)


@plan.command("list")
def list_plans_command(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the saved plans."""
    rows = list_plans(open_project(path)[0])
    text = join_lines(f"{row.slug}  {row.title}" for row in rows)
    print_result({"plans": rows}, text or NO_PLANS_MESSAGE, as_json=as_json)


@plan.command("show")
def show_plan(slug: SlugArgument = "", path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Print a plan."""
    document = read_plan(open_project(path)[0], slug)
    print_result(document, document.text.rstrip(), as_json=as_json)


@plan.command("export")
def export_plan(
    slug: SlugArgument = "",
    to: Annotated[str, typer.Option(help="The directory, from the project's root.")] = "plans",
    force: Annotated[bool, typer.Option("--force", help="Replace a copy that differs.")] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Copy a plan to where you can commit it."""
    submit_and_report(*open_project(path), ExportPlanRequest(slug, to, force), yes=yes)


def preview_phases(
    start: Annotated[str, typer.Option(help="The first phase.")] = "",
    to: ToOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """List what each phase would do, its gate, and the files that it would write."""
    actions = list_phase_actions(start, to)
    lines = ("A dry run. Nothing is written.", *_iter_action_lines(actions))
    print_result({"actions": actions}, join_lines(lines), as_json=as_json)


def enter_phase(
    phase: Annotated[str, typer.Argument(help=", ".join((*Phase, REFINE_PHASE)))],
    to: ToOption = "",
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Go to a phase, skipping those before it. Code stays blocked until a spec is approved."""
    entry = enter_pipeline(*open_project(path), phase, to, run)
    lines = (
        *_iter_action_lines(entry.actions),
        f"Skipped, and their gates not asked: {', '.join(entry.skipped)}" if entry.skipped else "",
        f"In run {entry.run}:" if entry.run else "No run is active, so nothing has passed.",
        *map(format_phase_line, entry.steps),
        *iter_advice_lines(entry.advice),
        f"Next: {entry.next_step}",
    )
    print_result(entry, join_lines(filter(None, lines)), as_json=as_json)


def save_brainstorm(
    file: Annotated[
        str, typer.Option(help="What is new in the brainstorm, as JSON; - for standard input.")
    ] = "",
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Save the brainstorm so far, and count what `mokata resume` would find. It stays local."""
    draft = read_input(file, parse_json_object) if file else None
    saved = save_session(*open_project(path), draft, run_name=run)
    counts = ", ".join(f"{key} {count}" for key, count in saved.counts.items()) or "its topic"
    lines = (
        f"Saved for run {saved.run}: {counts}." if saved.run else "There is nothing to save.",
        f"Passed: {', '.join(saved.passed)}" if saved.passed else "",
        *saved.impacts,
        *(f"advice {item}" for item in saved.advice),
        f"Next: {saved.next_step}",
    )
    print_result(saved, join_lines(filter(None, lines)), as_json=as_json)


def _iter_action_lines(actions: tuple[PhaseAction, ...]) -> Iterator[str]:
    for action in actions:
        yield f"{action.phase}: {action.description}"
        if action.gate:
            yield f"    gate: {action.gate}, decided by {action.decided_by}"
        if action.check:
            yield f"    advisory check: {action.check}"
        yield from (f"    writes {file}" for file in action.writes)

"""`mokata decompose` and `mokata exec`."""

from typing import Annotated

import typer

from mokata.config import ExecutionMode, Manifest
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.runs import Run, find_run
from mokata.sessions import Caller
from mokata.workflow import OPEN_RUN_STEP
from mokata.workflow.lanes import (
    NO_SPEC_MESSAGE,
    LaneMode,
    MergeLanesRequest,
    StartLanesRequest,
    build_lane_board,
    find_decomposition,
    get_execution_mode,
    render_decomposition,
)
from mokata_cli import prompts
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    AsciiOption,
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    open_project,
    print_result,
    print_stderr,
    print_text,
)
from mokata_cli.render_progress import apply_charset, render_lanes

_MODE_HINT = (
    "Work in this tree, which is the default, or start lanes with `mokata exec --parallel`."
)


def decompose_spec(
    run: Annotated[bool, typer.Option("--run", help="Confirm the split and start.")] = False,
    ascii_only: AsciiOption = False,
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Split the spec's criteria into tasks, ordered where they touch the same code."""
    project, caller = open_project(path)
    split = find_decomposition(project, caller)
    if split is None:
        print_result(
            {"run": None, "tasks": ()}, f"{NO_SPEC_MESSAGE}\nNext: {OPEN_RUN_STEP}", as_json=as_json
        )
        return
    text = apply_charset(render_decomposition(split, "→"), ascii_only=ascii_only)
    if not run:
        step = "Work through them in this tree." if split.sequential_reason else _MODE_HINT
        print_result(split, f"{text}\nNext: {step}", as_json=as_json)
        return
    default = Manifest.read(project).get_setting("execution.default")
    in_parallel = default is ExecutionMode.PARALLEL
    if (
        default is ExecutionMode.ASK
        and not (yes or split.sequential_reason)
        and prompts.can_prompt()
    ):
        print_stderr(text)
        in_parallel = prompts.prompt_yes_no("Work in parallel lanes?")
    mode = LaneMode.PARALLEL if in_parallel else LaneMode.SEQUENTIAL
    _start_lanes(project, caller, StartLanesRequest(mode), yes=yes)


def execute_lanes(
    parallel: Annotated[
        bool, typer.Option("--parallel", "--fanout", help="Start lanes, side by side.")
    ] = False,
    isolation: Annotated[
        bool, typer.Option("--isolation", help="Start lanes; without --parallel, one at a time.")
    ] = False,
    merge: Annotated[bool, typer.Option("--merge", help="Bring finished lanes together.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Drop lanes, keeping their work.")] = False,
    lane: Annotated[
        list[int] | None, typer.Option(help="Merge or drop only this one. Repeatable.")
    ] = None,
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show how the run is carried out; or start its lanes, merge them or drop them."""
    if (parallel or isolation) + merge + abort > 1 or (lane and not (merge or abort)):
        fix = "Start lanes, or give one of --merge and --abort, which --lane goes with."
        raise InvalidInputError("These options do not go together.", fix)
    project, caller = open_project(path)
    current = find_run(project, caller, run)
    if merge or abort:
        submit_and_report(
            project, caller, MergeLanesRequest(tuple(lane or ()), abort, run), yes=yes
        )
    elif not (current and current.spec):
        text = f"Execution: {LaneMode.SEQUENTIAL}. {NO_SPEC_MESSAGE}\nNext: {OPEN_RUN_STEP}"
        print_result({"mode": LaneMode.SEQUENTIAL, "lanes": ()}, text, as_json=as_json)
    elif parallel or isolation:
        mode = LaneMode.PARALLEL if parallel else LaneMode.ISOLATED
        _start_lanes(project, caller, StartLanesRequest(mode, run), yes=yes)
    else:
        _show_mode(project, caller, current, as_json=as_json)


def _start_lanes(
    project: Project, caller: Caller, request: StartLanesRequest, *, yes: bool
) -> None:
    submit_and_report(project, caller, request, yes=yes)
    board = build_lane_board(project, caller, request.run)
    for row in board.lanes if board else ():
        if row.brief_path:
            print_text(f"Lane {row.number}'s brief: {row.brief_path}")


def _show_mode(project: Project, caller: Caller, run: Run, *, as_json: bool) -> None:
    mode = get_execution_mode(run)
    board = build_lane_board(project, caller, run.id) if run.open_lanes else None
    details = render_lanes(board, ascii_only=False) if board else f"Next: {_MODE_HINT}"
    result = {"mode": mode, "lanes": board.lanes if board else ()}
    print_result(result, f"Execution: {mode}\n{details}", as_json=as_json)

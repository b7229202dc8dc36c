"""Listing runs, agent windows and worktrees: `sessions`, `windows` and `worktree`."""

from typing import Annotated

import typer

from mokata.text import join_lines
from mokata.workflow import (
    CreateWorktreeRequest,
    RunRow,
    WindowRow,
    list_run_rows,
    list_windows,
    list_worktrees,
    require_committed_repo,
)
from mokata_cli import prompts
from mokata_cli.consent import submit_and_report
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project, print_result
from mokata_cli.render_progress import (
    NO_RUN_MESSAGE,
    format_phase_counts,
    format_resume_point,
    format_run_title,
)

worktree = typer.Typer(no_args_is_help=True, help="Give a piece of work a tree of its own.")

_NO_WINDOWS_MESSAGE = (
    "No window is open. A coding agent counts as one while its mokata server runs."
)


def show_sessions(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the runs, open and ended, with where each continues."""
    rows = list_run_rows(*open_project(path))
    print_result(
        {"sessions": rows},
        join_lines(map(_format_run_row, rows)) or NO_RUN_MESSAGE,
        as_json=as_json,
    )


def show_windows(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the coding-agent windows on this repository."""
    listing = list_windows(*open_project(path))
    lines = (*map(_format_window_row, listing.windows), listing.offer)
    print_result(listing, join_lines(filter(None, lines)) or _NO_WINDOWS_MESSAGE, as_json=as_json)


@worktree.command("create")
def add_worktree(
    topic: Annotated[str, typer.Argument(help="What will be worked on there.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Create a git worktree on a new branch, beside this one."""
    project, caller = open_project(path)
    require_committed_repo(project)
    if not (topic or yes) and prompts.can_prompt():
        topic = prompts.prompt_text("What will be worked on there?")
    submit_and_report(project, caller, CreateWorktreeRequest(topic), yes=yes)


@worktree.command("list")
def list_worktrees_command(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the working trees, and the runs that are open in each."""
    trees = list_worktrees(open_project(path)[0])
    lines = (
        f"{'*' if tree.current else ' '} {tree.name}  {tree.branch or 'no branch'}  "
        f"{'; '.join(tree.runs) or 'no run'}"
        for tree in trees
    )
    print_result({"worktrees": trees}, join_lines(lines), as_json=as_json)


def _format_run_row(row: RunRow) -> str:
    position = format_resume_point(row) if row.landing else f"resume at: {format_resume_point(row)}"
    gate = f"last gate: {row.pipeline.last_gate or 'none'}"
    active = "(active)" if row.active else ""
    return "  ".join(
        (row.run, format_run_title(row), format_phase_counts(row.pipeline), gate, position, active)
    ).rstrip()


def _format_window_row(row: WindowRow) -> str:
    run = f"phase: {row.phase}  scope: {row.scope}" if row.phase else "no run"
    state = "live " if row.live else "stale"
    return f"{row.id}  {state}  started {row.started_at[:19]}Z  worktree: {row.worktree}  {run}"

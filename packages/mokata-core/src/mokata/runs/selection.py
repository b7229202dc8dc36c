"""Selecting the runs that govern a caller."""

from mokata.errors import MokataError
from mokata.git.head import get_current_branch
from mokata.project import Project
from mokata.runs.model import Run
from mokata.runs.store import list_closed_runs, list_open_runs
from mokata.sessions.caller import Caller, read_session
lazy from mokata.runs.branches import is_run_branch


class NoRunError(MokataError):
    """The operation needs a run, and the caller is in none."""


def find_governing_runs(project: Project, caller: Caller) -> tuple[Run, ...]:
    """Return the pinned run, else those the session opened or resumed, else all active runs."""
    runs = {run.id: run for run in list_open_runs(project) if not run.is_parked}
    if not runs:
        return ()
    if caller.pinned_run_id in runs:
        return (runs[caller.pinned_run_id],)
    if bound := [runs[name] for name in read_session(project, caller.session).runs if name in runs]:
        return tuple(bound)
    return tuple(run for run in runs.values() if is_on_run_branch(project, run))


def list_active_runs(project: Project) -> tuple[Run, ...]:
    """List the open runs that are not parked and that apply to the current branch."""
    return tuple(
        run
        for run in list_open_runs(project)
        if not run.is_parked and is_on_run_branch(project, run)
    )


def is_on_run_branch(project: Project, run: Run) -> bool:
    """Return whether the current branch is the run's or derives from it. True if unknown."""
    if not find_off_branch_runs(project, (run,)):
        return True
    return is_run_branch(project, run, get_current_branch(project.root))


def find_off_branch_runs(project: Project, runs: tuple[Run, ...]) -> list[Run]:
    """Return those of `runs` that have not recorded the current branch as their own."""
    branch = get_current_branch(project.root) if runs else ""
    return [run for run in runs if run.branch and branch not in ("", run.branch, *run.own_branches)]


def find_run(project: Project, caller: Caller, name: str = "") -> Run | None:
    """Return the one run that a command acts on. `name` is its tag, or a prefix of its id."""
    if name:
        return _require_named_run(project, name)
    runs = find_governing_runs(project, caller)
    if len(runs) > 1 and runs[-1].id not in read_session(project, caller.session).runs:
        raise MokataError(
            f"Several runs are open: {_format_captions(runs)}.", "Choose one with --run ID."
        )
    return runs[-1] if runs else None


def require_run(project: Project, caller: Caller, name: str = "") -> Run:
    """Like `find_run`, but raise NoRunError instead of returning None."""
    if run := find_run(project, caller, name):
        return run
    if inactive := list_open_runs(project):
        cause = f"No run is active here. Parked or on another branch: {_format_captions(inactive)}."
        raise NoRunError(
            cause, "Choose one with --run ID, or go back to it with `mokata resume ID`."
        )
    fix = 'Open one with `mokata spec emit`, `mokata fix "<title>"` or `mokata brainstorm`.'
    raise NoRunError("No run is open.", fix)


def find_display_run(project: Project, caller: Caller, name: str = "") -> Run | None:
    """Like `find_run`, but fall back to an inactive or closed run."""
    runs = list_open_runs(project)
    if name:
        ended = (
            [] if _filter_by_name(name, runs) else _filter_by_name(name, list_closed_runs(project))
        )
        return (
            ended[-1] if len({run.id for run in ended}) == 1 else _require_named_run(project, name)
        )
    return find_run(project, caller) or next(reversed(runs or list_closed_runs(project)), None)


def _filter_by_name(name: str, runs: tuple[Run, ...]) -> list[Run]:
    exact_matches = [run for run in runs if name in (run.id, run.name)]
    return exact_matches or [run for run in runs if run.id.startswith(name)]


def _require_named_run(project: Project, name: str) -> Run:
    runs = list_open_runs(project)
    candidates = _filter_by_name(name, runs)
    if len(candidates) != 1:
        choices = f"Choose from: {_format_captions(runs)}." if runs else "No run is open."
        raise NoRunError(f"`{name}` does not name one open run.", choices)
    return candidates[0]


def _format_captions(runs: tuple[Run, ...]) -> str:
    return ", ".join(run.caption for run in runs)

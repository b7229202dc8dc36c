"""`mokata status`."""

from collections.abc import Iterator

from mokata.admin import ProjectStatus, get_project_status
from mokata.text import join_lines
from mokata.workflow import RunStage
from mokata_cli.console import JsonOption, PathOption, open_project, print_result


def show_status(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show where the work stands, and the next step."""
    overview = get_project_status(*open_project(path))
    print_result(overview, join_lines(_iter_status_lines(overview)), as_json=as_json)


def _iter_status_lines(overview: ProjectStatus) -> Iterator[str]:
    tools = (f", {route.capability} -> {route.tool or 'none'}" for route in overview.capabilities)
    yield f"mokata {overview.version}, profile {overview.profile}{''.join(tools)}"
    for directory, command in overview.test_commands.items():
        yield f"Tests{f' in {directory}' if directory else ''}: {command}"
    for run in overview.runs:
        yield f"Run {run.run}: {run.title} [{run.stage}]"
    for run in overview.other_runs:
        state = "parked" if run.stage is RunStage.PARKED else "another session's or branch's"
        yield f"Run {run.run}: {run.title} [{state}; `mokata resume {run.run}`]"
    if not overview.runs and not overview.other_runs:
        yield "No run is open."
    if overview.waiting_for_approval:
        yield f"Waiting for a person: {', '.join(overview.waiting_for_approval)}"
    yield f"Next: {overview.next_step}"

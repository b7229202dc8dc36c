"""`mokata memory` for the other projects in a team's database."""

from typing import Annotated

import typer

from mokata.codec import dump
from mokata.memory import ItemFilter, format_item_line
from mokata.project import Project
from mokata.text import format_count, join_lines
from mokata_cli.console import print_result, print_stderr
lazy from mokata.team import (
    count_items_by_project,
    fetch_shared_items,
    is_team_connected,
    search_shared_memory,
)

AllOption = Annotated[bool, typer.Option("--all", help="Every project in the team's database.")]
ProjectOption = Annotated[str, typer.Option("--project", help="Another project there, by id.")]


def can_query_team(path: str) -> bool:
    """Return False, with a notice, if the project at `path` has no team database."""
    project = Project.find(path)
    if project and not is_team_connected(project):
        print_stderr("This project has no team database, so only its own memory is shown.")
        return False
    return True


def show_projects(path: str, *, as_json: bool) -> None:
    """Print the item count of each project in the team's database."""
    counts = count_items_by_project(Project.find(path))
    lines = (f"{name}  {format_count(count, 'item')}" for name, count in counts.items())
    print_result({"projects": counts}, join_lines(lines) or "No project has any.", as_json=as_json)


def show_items(path: str, project_id: str, selection: ItemFilter, *, as_json: bool) -> None:
    """Print the items in `selection` for `project_id`, or for all projects if it is empty."""
    by_project = fetch_shared_items(Project.find(path), project_id or None, selection)
    lines = (
        line
        for name, items in by_project.items()
        if items
        for line in (name, *map(format_item_line, items))
    )
    empty_message = "There is no such item. `mokata memory --list-projects` names the projects."
    print_result({"projects": by_project}, join_lines(lines) or empty_message, as_json=as_json)


def show_matches(path: str, project_id: str, query: str, limit: int, *, as_json: bool) -> None:
    """Print up to `limit` matches for `query` in `project_id`, or in all projects if empty."""
    matches = search_shared_memory(Project.find(path), project_id or None, query, limit)
    items = [{"project": name, **dump(item)} for name, item in matches]
    lines = (f"{name}{format_item_line(item)}" for name, item in matches)
    print_result({"items": items}, join_lines(lines) or "Nothing matches.", as_json=as_json)

"""Session bundles: `session push`, `pull`, `name` and `list`."""

from typing import Annotated

import typer

from mokata.project import Project
from mokata.sharing import (
    BundleRow,
    NameSession,
    PullSession,
    PushSession,
    TransportKind,
    list_bundle_projects,
    list_bundles,
)
from mokata.text import collapse_whitespace, join_lines
from mokata_cli.commands.pipeline import save_brainstorm
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    open_project,
    print_result,
    print_stderr,
)

session = typer.Typer(no_args_is_help=True, help="Save a session, or hand it to somebody else.")
session.command("save")(save_brainstorm)

_TRANSPORT_HELP = "local or postgres. A project that is connected to a team uses postgres."
TagArgument = Annotated[str, typer.Argument(help="The bundle's name, such as auth-refactor.")]
ToOption = Annotated[str, typer.Option("--to", help=_TRANSPORT_HELP)]
FileOption = Annotated[bool, typer.Option("--file", help="Use the local transport.")]
ReplaceOption = Annotated[bool, typer.Option("--force", help="Replace a bundle of that name.")]


@session.command("push")
def push_session(
    tag: TagArgument,
    to: ToOption = "",
    file: FileOption = False,
    run: Annotated[str, typer.Option(help="One run's id.", show_default="every open run")] = "",
    author: Annotated[str, typer.Option(show_default="you")] = "",
    save_first: Annotated[
        bool, typer.Option("--save-first", help="Accepted: a run is always saved.")
    ] = False,
    allow_in_progress: Annotated[
        bool, typer.Option("--allow-in-progress", help="Share a brainstorm that is not settled.")
    ] = False,
    requirements_only: Annotated[
        bool, typer.Option("--requirements-only", help="Share only the needs, for another repo.")
    ] = False,
    force: ReplaceOption = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Share the open runs' brainstorms and specs. Approvals and evidence stay here."""
    flags = (save_first, allow_in_progress, requirements_only)
    request = PushSession(tag, run, author, force, _resolve_transport(to, file=file), *flags)
    submit_and_report(*open_project(path), request, yes=yes)


@session.command("pull")
def pull_session(
    tag: TagArgument,
    source: Annotated[str, typer.Option("--from", help=_TRANSPORT_HELP)] = "",
    file: FileOption = False,
    into: Annotated[str, typer.Option(help="Another project.", show_default="this one")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Take it from another codebase, or over a run here.")
    ] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Check a bundle and open its runs, so that `mokata resume` continues them."""
    source_project = Project.find(path) if into else None
    transport = _resolve_transport(source, file=file)
    request = PullSession(tag, force, transport, source_project.root if source_project else "")
    submit_and_report(*open_project(into or path), request, yes=yes)


@session.command("name")
def rename_session(
    tag: TagArgument,
    new: Annotated[str, typer.Argument(help="Its new name.")],
    to: ToOption = "",
    file: FileOption = False,
    force: ReplaceOption = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Rename a bundle. Its content, its hash and its author stay."""
    request = NameSession(tag, new, force, _resolve_transport(to, file=file))
    submit_and_report(*open_project(path), request, yes=yes)


@session.command("list")
def list_sessions(
    all_projects: Annotated[
        bool, typer.Option("--all", help="Every project's in Postgres.")
    ] = False,
    project_id: Annotated[str, typer.Option("--project", help="One project's, by its id.")] = "",
    projects: Annotated[
        bool, typer.Option("--list-projects", help="List the projects that have bundles there.")
    ] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """List the bundles in this project's directory and in the team's database."""
    project = Project.find_enclosing(path)
    if projects:
        ids = list_bundle_projects(project)
        print_result(
            ids,
            join_lines(map(collapse_whitespace, ids)) or "No project has a bundle.",
            as_json=as_json,
        )
        return
    listing = list_bundles(project, other_project_id=project_id, all_projects=all_projects)
    if listing.skipped:
        print_stderr(f"warning: {listing.skipped}")
    text = join_lines(_format_bundle_row(row, with_project=all_projects) for row in listing.bundles)
    empty_message = "There are no bundles. Make one with `mokata session push <tag>`."
    print_result(listing, text or empty_message, as_json=as_json)


def _resolve_transport(transport: str, *, file: bool) -> str:
    if file and transport not in ("", TransportKind.LOCAL):
        raise typer.BadParameter(
            f"--file means the local transport, not {transport}. Give only one."
        )
    return TransportKind.LOCAL.value if file else transport


def _format_bundle_row(row: BundleRow, *, with_project: bool) -> str:
    project = row.project if with_project else ""
    parts = (f"{row.tag} @{row.transport}", project, row.resume, row.author, row.created[:10])
    return collapse_whitespace(" · ".join(filter(None, parts)))

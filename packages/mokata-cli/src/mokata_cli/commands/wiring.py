"""`setup`, `unsetup` and `harness`."""

from typing import Annotated

import typer

from mokata.admin import SetupRequest, UnsetupRequest, open_setup_project
from mokata.codec import dump_keys
from mokata.config import Profile
from mokata.harness import CLIENTS, ClientCapabilities, InstallScope, list_client_capabilities
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    UnusedPathOption,
    YesOption,
    prepare_project,
    print_result,
)

RootOption = Annotated[str, typer.Option("--path", help="The project's root.")]
ClientArgument = Annotated[str, typer.Argument(help=f"One of: {', '.join(CLIENTS)}.")]
ScopeOption = Annotated[InstallScope, typer.Option(help="This project, or all of your projects.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the project's manifest.")]

_COLUMNS = (
    "commands",
    "hooks",
    "context_injection",
    "subagents",
    "mcp",
    "skills",
    "stop_hook",
    "status_line",
    "really_run",
)
_LEGEND = """\
hooks: a write is refused before it is made. context_injection: the agent is briefed.
really_run: tested with the client itself, not only on its documented formats."""


def set_up_client(
    harness: ClientArgument,
    scope: ScopeOption = InstallScope.PROJECT,
    profile: Annotated[
        Profile, typer.Option(help="The profile, if the project is not initialised yet.")
    ] = Profile.STANDARD,
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Wire everything but the hooks.")
    ] = False,
    yes: YesOption = False,
    force: ForceOption = False,
    path: RootOption = ".",
) -> None:
    """Wire mokata into a coding client: hooks, MCP server, skills and commands."""
    _submit_wiring_request(
        path, SetupRequest(harness, scope, profile, not no_hooks, force), yes=yes
    )


def remove_client(
    harness: ClientArgument,
    scope: ScopeOption = InstallScope.PROJECT,
    yes: YesOption = False,
    path: RootOption = ".",
) -> None:
    """Take mokata out of a coding client. The project's configuration stays."""
    _submit_wiring_request(path, UnsetupRequest(harness, scope), yes=yes)


def show_client_matrix(
    name: Annotated[str, typer.Argument(help="Show only this client.")] = "",
    as_json: JsonOption = False,
    path: UnusedPathOption = ".",
) -> None:
    """Show what mokata can do in each coding client."""
    rows = list_client_capabilities(name)
    notes = [f"{row.name}: {row.note}" for row in rows if row.note]
    lines = ["  ".join([" " * 8, *_COLUMNS]), *map(_format_matrix_row, rows), "", _LEGEND, *notes]
    print_result({"harnesses": rows}, "\n".join(lines), as_json=as_json)


def _submit_wiring_request(path: str, request: SetupRequest | UnsetupRequest, *, yes: bool) -> None:
    with open_setup_project(path, request.scope) as project:
        submit_and_report(*prepare_project(project), request, yes=yes)


def _format_matrix_row(row: ClientCapabilities) -> str:
    cells = (
        ("yes" if value else "no").ljust(len(key))
        for key, value in dump_keys(row, _COLUMNS).items()
    )
    return "  ".join([row.name.ljust(8), *cells]).rstrip()

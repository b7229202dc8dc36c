"""`reconfigure` and `reset`."""

import os
from typing import Annotated

import typer

from mokata.admin import ReconfigureRequest, ResetRequest
from mokata.config import Profile
from mokata.harness import InstallScope
from mokata_cli import prompts
from mokata_cli.consent import submit_and_report
from mokata_cli.console import PathOption, YesOption, open_project, print_stderr
lazy from mokata_cli.wizard import prompt_for_reconfigure


def reconfigure_project(
    profile: Annotated[Profile | None, typer.Option(help="Switch to this profile.")] = None,
    add: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="Use an installed tool. Repeatable.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="Stop using a tool. Repeatable.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key. Repeatable."),
    ] = None,
    wire: Annotated[
        bool | None,
        typer.Option("--wire-harness/--unwire-harness", help="Wire Claude Code, or unwire it."),
    ] = None,
    scope: Annotated[
        InstallScope, typer.Option(help="Whose wiring that is.")
    ] = InstallScope.PROJECT,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Change the profile, tools, settings or wiring. Without options it asks."""
    project, caller = open_project(path)
    request = ReconfigureRequest(
        profile, tuple(add or ()), tuple(remove or ()), tuple(assignments or ()), wire, scope=scope
    )
    has_no_options = request == ReconfigureRequest(scope=scope)
    if has_no_options and not yes and prompts.can_prompt():
        request = prompt_for_reconfigure(project, scope)
    elif has_no_options:
        print_stderr("No change was named. Give an option, or run this in a terminal to be asked.")
    submit_and_report(project, caller, request, yes=yes)


def reset_project(
    keep_config: Annotated[
        bool, typer.Option("--keep-config", help="Remove only memory, runs and the ledger.")
    ] = False,
    backup: Annotated[
        str, typer.Option(metavar="DIR", help="Move what is removed into this directory.")
    ] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Remove .mokata/ and the clients' wiring. What git could not restore is copied first."""
    backup_directory = backup and os.path.abspath(os.path.expanduser(backup))
    submit_and_report(*open_project(path), ResetRequest(keep_config, backup_directory), yes=yes)

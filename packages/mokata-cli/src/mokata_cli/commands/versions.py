"""`version`, `upgrade` and `migrate`."""

import shlex
from enum import StrEnum
from typing import Annotated

import typer

from mokata.codec import suggest
from mokata.errors import MokataError
from mokata.harness import InstallScope
from mokata.installation import InstallMethod, find_installation, get_version_info
from mokata.project import Project
from mokata.text import join_lines
from mokata_cli.console import (
    JsonOption,
    PathOption,
    UnusedPathOption,
    YesOption,
    prepare_project,
    print_result,
    print_text,
)
lazy from mokata.admin import open_setup_project
lazy from mokata.admin.release import (
    UpgradeRequest,
    check_for_update,
    list_manual_upgrade_steps,
    list_post_upgrade_commands,
    run_mokata_subprocess,
)
lazy from mokata_cli.consent import submit_and_report

CheckOption = Annotated[
    bool, typer.Option("--check", help="Ask this copy's source for a newer release.")
]

_EXPORT_HINT = (
    "Your notes are untouched. With the release that wrote them, move them to sqlite and run "
    "`mokata memory export`; then run `mokata memory import FILE` here."
)
_MIGRATION_HINTS = {
    "obsidian": _EXPORT_HINT,
    "native-memory": _EXPORT_HINT,
    "memory-share": "Your file is untouched. Run `mokata memory import .mokata/memory-share.json`.",
    "vault": "Your bundles are untouched, in .mokata/vault/sessions/. Copy them to "
    ".mokata/session-bundles/, and run `mokata session pull TAG`.",
}


class MethodChoice(StrEnum):
    AUTO = "auto"
    PIP = "pip"
    PLUGIN = "plugin"


def show_version(
    check: CheckOption = False, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    """Print the version, and how it was installed. Offline, unless you give --check."""
    installation, project = find_installation(), Project.find_enclosing(path)
    info = get_version_info(installation, project)
    if check:
        info = info.replace(update=check_for_update(installation, project))
    lines = [
        f"mokata {info.version}",
        f"  profile: {info.profile or 'none (not in a project)'}",
        f"  install: {info.install}" + (f", from {info.source}" if info.source else ""),
        f"  python:  {info.python}",
        *([info.update.message] if info.update else []),
    ]
    print_result(info, join_lines(lines), as_json=as_json)


def upgrade_mokata(
    check: CheckOption = False,
    method: Annotated[
        MethodChoice, typer.Option(help="How mokata was installed.")
    ] = MethodChoice.AUTO,
    yes: YesOption = False,
    scope: Annotated[
        InstallScope, typer.Option(help="Whose wiring to renew.")
    ] = InstallScope.PROJECT,
    no_refresh: Annotated[
        bool, typer.Option("--no-refresh", help="Only install, and print what is left to do.")
    ] = False,
    path: PathOption = ".",
) -> None:
    """Reinstall mokata from its source, renew the clients' wiring, and check it."""
    if check:
        return show_version(check, path)
    installation = find_installation()
    selected = installation.method if method is MethodChoice.AUTO else InstallMethod(method)
    root = (Project.find_enclosing(path) or Project.from_root(path)).root
    steps = list_post_upgrade_commands(root, scope)
    remaining = [shlex.join(("mokata", *step)) for step in steps]
    if selected is not InstallMethod.PIP:
        manual = list_manual_upgrade_steps(installation, selected)
        return print_text(
            "\n  ".join((f"Upgrade a {selected} install by hand:", *manual, *remaining))
        )
    with open_setup_project(path, InstallScope.USER) as project:
        submit_and_report(*prepare_project(project), UpgradeRequest(), yes=yes)
    if no_refresh:
        return print_text("\n  ".join(("Left to do:", *remaining)))
    for step in steps:
        consent = ("--yes",) if yes and step[0] == "setup" else ()
        if code := run_mokata_subprocess((*step, *consent), root):
            raise typer.Exit(code)
    return None


def explain_migration(
    channel: Annotated[str, typer.Argument(help=f"One of: {', '.join(_MIGRATION_HINTS)}.")],
    path: UnusedPathOption = ".",
) -> None:
    """Say how to bring data over from a storage channel that mokata does not have. Exit 1."""
    if channel not in _MIGRATION_HINTS:
        raise MokataError(
            f"There never was a channel `{channel}`.", suggest(channel, _MIGRATION_HINTS)
        )
    raise MokataError(f"The {channel} channel was removed.", _MIGRATION_HINTS[channel])

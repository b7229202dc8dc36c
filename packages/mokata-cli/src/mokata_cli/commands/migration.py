"""`mokata memory migrate`."""

from typing import Annotated

import typer

from mokata_cli.consent import submit_and_report
from mokata_cli.console import PathOption, YesOption, open_project
lazy from mokata.codec import load_value
lazy from mokata.team import (
    DropMigrationSource,
    MigrateMemory,
    MigrationBackend,
    get_default_migration_source,
)


def migrate(
    to: Annotated[str, typer.Option(help="sqlite, postgres or pgvector.")],
    source: Annotated[
        str, typer.Option("--from", help="Default: sqlite, or else the team's database.")
    ] = "",
    drop_source: Annotated[
        bool, typer.Option("--drop-source", help="Then verify the copy, and empty the source.")
    ] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Copy this project's memory to another backend, with its history and provenance."""
    project, caller = open_project(path)
    target = load_value(MigrationBackend, to, "--to")
    origin = (
        load_value(MigrationBackend, source, "--from")
        if source
        else get_default_migration_source(project, target)
    )
    submit_and_report(project, caller, MigrateMemory(origin, target), yes=yes)
    if drop_source:
        submit_and_report(project, caller, DropMigrationSource(origin, target), yes=yes)

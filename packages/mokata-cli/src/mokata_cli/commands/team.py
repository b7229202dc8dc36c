"""`mokata team` and `mokata mode`."""

import os
import re
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mokata.config import MemoryMode, check_variable_name
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.sharing import AdoptTeam, resolve_stack_project
from mokata.team import (
    COMPOSE_FILE,
    DEFAULT_DSN_VARIABLE,
    ConnectTeam,
    DisconnectTeam,
    InitTeam,
    SetMode,
    TeamBackend,
    WriteCompose,
    check_team_readiness,
    get_dsn_variable,
    is_local_backend,
    is_pgvector_enabled,
    is_team_connected,
)
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    forward_group_options,
    open_project,
    prepare_project,
    print_result,
    print_text,
)
from mokata_cli.render_checks import render_checks
lazy from mokata_cli.commands.team_join import TeamJoiner


class _DsnRejectingGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reject a DSN before parsing, since a usage error would echo it with its password."""
        if any(re.search(r"(?i)postgres(ql)?://|\bpassword=", argument) for argument in args):
            raise InvalidInputError(
                "`mokata team` takes a variable's name, never a connection string.",
                f"Export it as {DEFAULT_DSN_VARIABLE}, or name its variable with --dsn-env.",
            )
        return super().parse_args(ctx, args)


team = typer.Typer(
    cls=_DsnRejectingGroup, help="Share memory and the ledger through your team's own Postgres."
)
mode = typer.Typer(help="Show or set the mode: local or team.")

DsnEnvOption = Annotated[
    str, typer.Option(help="The NAME of the variable that holds the DSN. Default: MOKATA_PG_DSN.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace this project's configuration.")]
_SOURCE_HELP = "A teammate's checkout, or a file from `mokata export`."

_GRANTS = """\
Teammates need no DDL rights. For a role `member`, this is enough, and the logs stay append-only:
  GRANT SELECT ON mokata_schema_version TO member;
  GRANT SELECT, INSERT ON mokata_audit_log, mokata_events TO member;
  GRANT SELECT, INSERT, UPDATE ON mokata_memory TO member;
  GRANT SELECT, INSERT, UPDATE, DELETE ON mokata_session_bundle TO member;"""
_GRANTS_VECTORS = """
  GRANT SELECT, INSERT, UPDATE, DELETE ON mokata_memory_embeddings TO member;"""
_GRANTS_SCHEMA = """
  GRANT USAGE ON SCHEMA mokata TO member;
Run `SET search_path = mokata;` before these, as the tables are in that schema."""


@team.callback(invoke_without_command=True)
def _handle_team_group(
    context: typer.Context, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    if context.invoked_subcommand:
        forward_group_options(context)
    else:
        show_team_status(path, as_json)


@team.command("init")
def init_team(
    backend: Annotated[
        TeamBackend, typer.Option(help="Your own DSN, a compose file, or a server on this machine.")
    ] = TeamBackend.MANAGED,
    dsn_env: DsnEnvOption = "",
    pgvector: Annotated[bool, typer.Option("--pgvector", help="Keep vectors there too.")] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Create the tables, pin the project's id, and connect. Only this command runs DDL."""
    project, caller = open_project(path)
    name = _resolve_dsn_variable(project, dsn_env)
    if backend is TeamBackend.COMPOSE:
        submit_and_report(project, caller, WriteCompose(), yes=yes)
        if not os.environ.get(name):
            print_text(
                f"Next: export MOKATA_PG_PASSWORD; `docker compose -f {COMPOSE_FILE} up -d`."
            )
            print_text(
                f"Then export {name} for the user and database `mokata`, and run this again."
            )
            return
    is_local = backend is TeamBackend.LOCAL or (
        is_local_backend(project) and not os.environ.get(name)
    )
    submit_and_report(project, caller, InitTeam(name, is_local, pgvector), yes=yes)
    report = check_team_readiness(project)
    print_text(f"\n{render_checks(report.checks)}")
    if os.environ.get(name):
        vectors = _GRANTS_VECTORS if is_pgvector_enabled(project) else ""
        print_text(f"\n{_GRANTS}{vectors}{_GRANTS_SCHEMA if report.is_namespaced else ''}")
    raise typer.Exit(int(not report.is_ready))


@team.command("join")
def join_team(
    source: Annotated[str, typer.Argument(help=f"{_SOURCE_HELP} A clone needs none.")] = "",
    dsn_env: DsnEnvOption = "",
    vault: Annotated[str, typer.Option(help="A checkout or directory with a vault to take.")] = "",
    force: ForceOption = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Adopt, connect, activate, take the vault and the memory, give consent, and check."""
    if dsn_env:
        check_variable_name(dsn_env)
    source, vault = (value and os.path.abspath(value) for value in (source, vault))
    TeamJoiner(*prepare_project(resolve_stack_project(path)), yes=yes, force=force).run_steps(
        source, dsn_env, vault
    )


@team.command("status")
def show_team_status(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show whether memory is shared, and how the team's database is doing."""
    project, _ = open_project(path)
    if as_json or is_team_connected(project):
        _show_readiness(project, as_json=as_json)
    else:
        print_text(
            "Memory and sessions are local-only. `mokata team init` or `team join` shares them."
        )


@team.command("adopt")
def adopt_team(
    source: Annotated[str, typer.Argument(help=_SOURCE_HELP)],
    force: ForceOption = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Take a teammate's manifest, rules and vault, with the team's identity."""
    request = AdoptTeam(os.path.abspath(source), force)
    submit_and_report(*prepare_project(resolve_stack_project(path)), request, yes=yes)


@team.command("connect")
def connect_team(
    dsn_env: DsnEnvOption = "", yes: YesOption = False, path: PathOption = "."
) -> None:
    """Point this project at a database that is set up. Only the variable's name is stored."""
    project, caller = open_project(path)
    submit_and_report(
        project, caller, ConnectTeam(_resolve_dsn_variable(project, dsn_env)), yes=yes
    )
    print_text(f"\n{render_checks(check_team_readiness(project).checks)}")


@team.command("disconnect")
def disconnect_team(yes: YesOption = False, path: PathOption = ".") -> None:
    """Go back to local memory. Nothing is deleted."""
    submit_and_report(*open_project(path), DisconnectTeam(), yes=yes)


@mode.callback(invoke_without_command=True)
def _handle_mode_group(
    context: typer.Context, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    if context.invoked_subcommand:
        forward_group_options(context)
    else:
        _show_readiness(open_project(path)[0], as_json=as_json)


@mode.command("set")
def set_mode(to: MemoryMode, yes: YesOption = False, path: PathOption = ".") -> None:
    """Switch modes. Team mode needs a database that answers and has the schema."""
    submit_and_report(*open_project(path), SetMode(to), yes=yes)


def _show_readiness(project: Project, *, as_json: bool) -> None:
    report = check_team_readiness(project)
    verdict = "ready" if report.is_ready else "NOT ready"
    text = f"Mode: {report.health}\nTeam mode is {verdict}:\n{render_checks(report.checks)}"
    print_result(report, text, as_json=as_json)


def _resolve_dsn_variable(project: Project, dsn_env: str) -> str:
    return check_variable_name(dsn_env) if dsn_env else get_dsn_variable(project)

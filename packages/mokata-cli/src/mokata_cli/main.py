"""The entry point. It imports only the command that runs, and catches every error once."""

import atexit
import gc
import io
import os
import sys
from contextlib import AbstractContextManager, nullcontext

lazy import typer

from mokata.errors import MokataError, RefusedError
from mokata_cli.catalog import COMMAND_NAMES, COMMANDS
lazy from mokata.admin import find_code_project
lazy from mokata.graph import prefetch_file_listing
lazy from mokata.secrets import redact_secrets
lazy from mokata_cli import console
lazy from mokata_cli.commands.root import handle_root_command
lazy from mokata_cli.console import is_styled
lazy from mokata_cli.help import CatalogGroup, format_examples

_COMPLETION_VARIABLE = "_MOKATA_COMPLETE"
_GC_THRESHOLD = 100_000


def main() -> None:
    """Run the command that `sys.argv` names, and report any error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if sys.argv[1:2] == ["help"]:
        sys.argv[1:] = [*sys.argv[2:], "--help"]
    arguments = sys.argv[1:]
    command_name = arguments[0] if arguments else ""
    # At the default threshold, the garbage collector rescans imported objects many times.
    gc.set_threshold(_GC_THRESHOLD)
    if command_name in ("query", "spec-check"):
        gc.disable()  # these commands free nothing before they exit
    # Skip the full garbage collection that Python runs at exit.
    atexit.register(gc.freeze)
    try:
        with _prefetch_file_list(arguments) if command_name == "query" else nullcontext():
            _build_app_for_arguments(arguments)(prog_name="mokata")
    except Exception as error:
        if os.environ.get("MOKATA_DEBUG"):
            raise
        _report_error(error, as_json="--json" in arguments)
        sys.exit(2 if command_name in ("test", "ci-check") else 1)


def _prefetch_file_list(arguments: list[str]) -> AbstractContextManager[object]:
    """Start git's file listing early, since imports take half of a query's time."""
    has_path_option = any(argument.startswith("--path") for argument in arguments)
    return nullcontext() if has_path_option else prefetch_file_listing(find_code_project(".").root)


def _build_app_for_arguments(arguments: list[str]) -> typer.Typer:
    """Listing, completing or correcting command names imports no command module."""
    if _COMPLETION_VARIABLE in os.environ:
        line = os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")
        arguments = line.split()[1:]
    command_name = arguments[0] if arguments else ""
    return build_app(command_name, names_only=set(arguments).isdisjoint(COMMAND_NAMES))


def build_app(command_name: str = "", *, names_only: bool = False) -> typer.Typer:
    """Build an app with only `command_name`, or with every command if that name is unknown."""
    styled, is_known = is_styled(), command_name in COMMAND_NAMES
    app = typer.Typer(
        cls=CatalogGroup,
        add_completion=not is_known or _COMPLETION_VARIABLE in os.environ,
        context_settings={
            "help_option_names": ["--help", "-h"],
            "max_content_width": 100,
            "obj": build_app,  # `docsync` compares the docs with every command and option
        },
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if styled else None,
    )
    app.callback(invoke_without_command=True, epilog=format_examples("", styled=styled))(
        handle_root_command
    )
    for panel, commands in COMMANDS.items():
        for name, command in commands.items():
            if is_known and name != command_name:
                continue
            handler = (lambda: None) if names_only else command.load()
            summary, epilog = command.summary, format_examples(name, styled=styled)
            if isinstance(handler, typer.Typer):
                app.add_typer(
                    handler, name=name, short_help=summary, rich_help_panel=panel, epilog=epilog
                )
            else:
                app.command(name, short_help=summary, rich_help_panel=panel, epilog=epilog)(handler)
    return app


def _report_error(error: Exception, *, as_json: bool) -> None:
    bug = f"mokata has a bug: {error!r}. MOKATA_DEBUG=1 shows where."
    message = redact_secrets(str(error) if isinstance(error, MokataError | OSError) else bug)
    console.print_stderr(message if isinstance(error, RefusedError) else f"error: {message}")
    if as_json:
        status = "blocked" if isinstance(error, RefusedError) else "error"
        console.print_json({"status": status, "reason": message})

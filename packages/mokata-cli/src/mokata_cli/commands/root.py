"""`mokata` itself, with the options that come before any command."""

import typer

from mokata import __version__
from mokata_cli import console
lazy from mokata_cli.commands.welcome import show_welcome


def _print_version(is_requested: bool) -> None:
    if is_requested:
        console.print_text(f"mokata {__version__}")
        raise typer.Exit


def handle_root_command(
    context: typer.Context,
    version: bool = typer.Option(
        False, "--version", help="Print the version.", callback=_print_version, is_eager=True
    ),
) -> None:
    """A seatbelt for AI coding agents: spec first, test first, and proof instead of promises."""
    if context.invoked_subcommand is None:
        show_welcome()

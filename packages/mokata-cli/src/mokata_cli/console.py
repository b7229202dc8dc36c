"""What every command shares: its common options, and how it prints.

Results go to standard output and messages to standard error.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, cast
lazy import signal

import typer
from typer.core import TyperGroup

from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.ledger import recover_transaction
from mokata.project import Project
from mokata.sessions import Caller, Interface
from mokata.text import escape_control_characters

PathOption = Annotated[str, typer.Option("--path", help="A directory in the project.")]
UnusedPathOption = Annotated[str, typer.Option("--path", hidden=True)]
"""Accepted and ignored, so that a script may pass `--path` to every command."""
AsciiOption = Annotated[bool, typer.Option("--ascii", help="Print only ASCII.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve without being asked.")]
RunOption = Annotated[
    str, typer.Option("--run", help="The start of a run's id, if several are open.")
]

_PREFIXES_BY_COLOR = {
    "green": ("PROVED", "ACCEPTED", "PASS", "The proof holds", "Done:", "ok ", "pass  ", "+"),
    "red": ("UNPROVEN", "BLOCKED", "FAIL", "The proof does not", "error", "fail  "),
    "yellow": ("MANUAL", "PROPOSED", "REPLACES", "SECOND RUN", "warning", "degraded  ", "- ["),
    "cyan": ("Next:",),
}


def open_project(path: str) -> tuple[Project, Caller]:
    """Open the project that contains `path`, and return it with the caller."""
    return prepare_project(Project.open(path))


def prepare_project(project: Project) -> tuple[Project, Caller]:
    """Finish any interrupted write and detect the caller. `project` may be uninitialized."""
    recover_transaction(project)
    return project, Caller.detect(project, Interface.CLI)


def forward_group_options(context: typer.Context) -> None:
    """Pass options typed before a subcommand's name on to it. Reject those that it lacks."""
    group, name = cast(TyperGroup, context.command), context.invoked_subcommand or ""
    options = {p.name: p for p in group.params if p.name and context.params[p.name] != p.default}
    if unknown := options.keys() - {p.name for p in group.commands[name].params}:
        raise InvalidInputError(
            f"`{name}` has no option {options[min(unknown)].opts[0]}.", "Leave it out."
        )
    context.default_map = {name: {key: context.params[key] for key in options}}


def exit_on_sigterm() -> None:
    """Turn SIGTERM from a client or a cancelled job into SystemExit, which stops the tests."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def is_styled() -> bool:
    """Return whether standard output may have colors and box-drawing characters."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def print_heading(text: str, *, err: bool = False) -> None:
    """Print `text`, in bold if output is styled."""
    text = escape_control_characters(text)
    typer.echo(typer.style(text, bold=True) if is_styled() else text, err=err)


@contextmanager
def show_activity(text: str) -> Iterator[None]:
    """Show `text` on standard error, if it is a terminal, until the block exits."""
    label = escape_control_characters(text) if sys.stderr.isatty() else ""
    typer.echo(label, nl=False, err=True)
    try:
        yield
    finally:
        typer.echo(label and f"\r{' ' * len(label)}\r", nl=False, err=True)


def print_text(text: str = "", *, err: bool = False) -> None:
    """Print `text`, coloring each line that starts with a verdict if on a terminal."""
    for line in escape_control_characters(text).split("\n"):
        colors = (
            name
            for name, prefixes in _PREFIXES_BY_COLOR.items()
            if line.lstrip().startswith(prefixes)
        )
        color = None if os.environ.get("NO_COLOR") else next(colors, None)
        typer.echo(typer.style(line, fg=color) if color else line, err=err)


def print_stderr(text: str) -> None:
    """Print `text` to standard error."""
    print_text(text, err=True)


def print_json(value: object) -> None:
    """Print `value` as indented JSON."""
    typer.echo(json.dumps(dump(value), indent=2))


def print_result(result: object, text: str, *, as_json: bool, exit_code: int = 0) -> None:
    """Print `result` as JSON, or else `text`, then exit if `exit_code` is nonzero."""
    if as_json:
        print_json(result)
    elif text:
        print_text(text)
    if exit_code:
        raise typer.Exit(exit_code)

"""Interactive prompts. They write to standard error, and Enter selects the default."""

import sys
from collections.abc import Mapping

import typer

from mokata.codec import suggest
from mokata.errors import MokataError
from mokata.text import escape_control_characters
from mokata_cli.console import print_heading, print_stderr


def can_prompt() -> bool:
    """Return whether standard input is a terminal."""
    return sys.stdin is not None and sys.stdin.isatty()  # it is None if the caller closed it


def require_terminal(fix: str) -> None:
    """Raise MokataError, suggesting `fix`, unless standard input is a terminal."""
    if not can_prompt():
        raise MokataError("A wizard needs a terminal, so nothing was changed.", fix)


def prompt_yes_no(question: str, *, default: bool = False) -> bool:
    """Ask a yes-or-no `question`, and return True for yes."""
    return typer.confirm(escape_control_characters(question), default=default, err=True)


def prompt_text(question: str, default: str = "") -> str:
    """Ask `question`, and return the stripped answer or `default`."""
    return str(
        typer.prompt(
            escape_control_characters(question), default, show_default=bool(default), err=True
        )
    ).strip()


def prompt_choice(question: str, options: Mapping[str, str], default: str) -> str:
    """Ask for a key of `options`, by name or number, until the answer is valid."""
    print_heading(f"\n{question}", err=True)
    numbered = {str(number): name for number, name in enumerate(options, 1)}
    for number, name in numbered.items():
        print_stderr(f"  {number:>2}  {name:<10}{options[name]}")
    while True:
        answer = prompt_text("Choose", default).lower()
        if (selected := numbered.get(answer, answer)) in options:
            return selected
        print_stderr(suggest(answer, options))

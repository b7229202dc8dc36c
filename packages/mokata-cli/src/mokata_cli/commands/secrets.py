"""`mokata secret`."""

import os
from typing import Annotated

import typer

from mokata.admin import IgnoreSecretRequest, hash_ignorable_token, list_secret_ignores
from mokata.errors import InvalidInputError
from mokata.text import join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project, print_result

secret = typer.Typer(no_args_is_help=True, help="Record that a flagged string is no secret.")


@secret.command("ignore")
def ignore_secret(
    file: Annotated[str, typer.Option(help="The one file that the string may be in.")],
    token: Annotated[str, typer.Option(help="The string. Only its hash is stored.")] = "",
    digest: Annotated[str, typer.Option("--hash", help="Its hash, as the block printed it.")] = "",
    reason: Annotated[str, typer.Option(help="Why it is no secret.")] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Stop ignoring it.")] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Ignore one string in one file. Documented credential formats cannot be ignored."""
    if bool(token) == bool(digest):
        raise InvalidInputError("Name the string once.", "Give --token or --hash.")
    absolute_path = os.path.abspath(os.path.join(path, file))
    target = absolute_path if os.path.exists(absolute_path) else file
    request = IgnoreSecretRequest(
        digest.lower() or hash_ignorable_token(token), target, reason, remove
    )
    submit_and_report(*open_project(path), request, yes=yes)


@secret.command("ignores")
def show_ignores(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List what is ignored. An entry whose string has left its file is inert."""
    entries = list_secret_ignores(open_project(path)[0])
    lines = (
        f"{e.hash[:12]}  {e.path}  {'inert' if e.inert else 'active'}  "
        f"since {e.added_at[:10]}  {e.reason}"
        for e in entries
    )
    print_result(entries, join_lines(lines) or "Nothing is ignored.", as_json=as_json)

"""The design vault: `vault push`, `list`, `search` and `pull`."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from mokata.sharing import (
    PushToVault,
    VaultEntry,
    VaultEntryKind,
    list_vault_entries,
    read_vault_document,
    search_vault,
    write_vault_copy,
)
from mokata.text import collapse_whitespace, join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project, print_result

vault = typer.Typer(no_args_is_help=True, help="Share brainstorms and specs through git.")

NameArgument = Annotated[str, typer.Argument(help="The entry's name.")]


@vault.command("push")
def push_document(
    name: NameArgument,
    file: Annotated[str, typer.Argument(help="A Markdown file.")],
    kind: Annotated[VaultEntryKind | None, typer.Option(show_default="told from the name")] = None,
    author: Annotated[str, typer.Option(show_default="you")] = "",
    force: Annotated[bool, typer.Option("--force", help="Make it the next version.")] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Put a document into .mokata/vault/, with its author and content hash."""
    request = PushToVault(name, os.path.abspath(file), kind, author, force)
    submit_and_report(*open_project(path), request, yes=yes)


@vault.command("list")
def list_entries(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the entries."""
    entries = list_vault_entries(open_project(path)[0])
    empty_message = "The vault is empty. Add to it with `mokata vault push <name> <file>`."
    print_result(entries, _render_entries(entries) or empty_message, as_json=as_json)


@vault.command("search")
def search_entries(
    query: Annotated[list[str], typer.Argument(help="Words to look for.")],
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Rank the entries by their name, title and text."""
    entries = search_vault(open_project(path)[0], " ".join(query))
    print_result(entries, _render_entries(entries) or "No entry matches.", as_json=as_json)


@vault.command("pull")
def pull_document(
    name: NameArgument,
    dest: Annotated[
        str, typer.Option(help="The file to write, or - to print it.", show_default="<name>.md")
    ] = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Check an entry against its hash, and write it to a file for review."""
    project, _ = open_project(path)
    document = read_vault_document(project, name)
    text = document.text.removesuffix("\n")
    if dest != "-":
        file = project.get_relative_path(write_vault_copy(project, document, dest))
        text = f"{_render_entries([document.entry])}\nIts hash matches. Wrote {file}."
    print_result(document, text, as_json=as_json)


def _render_entries(entries: Sequence[VaultEntry]) -> str:
    return join_lines(
        collapse_whitespace(
            f"{e.name} · {e.kind} · v{e.version} · {e.author} · {e.updated_at[:10]} · {e.title}"
        )
        for e in entries
    )

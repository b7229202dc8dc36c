"""Sharing a configuration: `export`, `import` and `stacks`."""

import os
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import typer

from mokata.sharing import (
    DEFAULT_STACK_FILE,
    ExportStack,
    ImportStack,
    InstallStack,
    StackListing,
    open_catalog,
    render_guardrails,
    resolve_stack_project,
)
from mokata.text import collapse_whitespace, join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    open_project,
    prepare_project,
    print_result,
)

ForceOption = Annotated[bool, typer.Option("--force", help="Replace this project's manifest.")]


class StackAction(StrEnum):
    LIST = "list"
    SEARCH = "search"
    SHOW = "show"
    INSTALL = "install"


def export_stack(
    file: Annotated[str, typer.Argument(show_default=f"{DEFAULT_STACK_FILE} in the root")] = "",
    path: PathOption = ".",
) -> None:
    """Write the manifest and the checked rules to a file that other projects can import."""
    # A person's export changes no project state, so it needs no prompt. An agent's export is still
    # staged as a proposal.
    submit_and_report(*open_project(path), ExportStack(file and os.path.abspath(file)), yes=True)


def import_stack(
    file: Annotated[str, typer.Argument(help="A file from `mokata export`, or a manifest.")],
    yes: YesOption = False,
    force: ForceOption = False,
    path: PathOption = ".",
) -> None:
    """Make a stack file this project's configuration."""
    request = ImportStack(os.path.abspath(file), force)
    submit_and_report(*prepare_project(resolve_stack_project(path)), request, yes=yes)


def handle_stacks_action(
    action: Annotated[StackAction, typer.Argument()] = StackAction.LIST,
    target: Annotated[list[str] | None, typer.Argument(help="A stack's name, or a query.")] = None,
    source: Annotated[
        str,
        typer.Option(help="A directory with an index.json.", show_default="the bundled catalog"),
    ] = "",
    yes: YesOption = False,
    force: ForceOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """List, search, show or install ready-made configurations with guardrails."""
    query, source = " ".join(target or ()), source and os.path.abspath(source)
    if bool(query) == (action is StackAction.LIST):
        usage = {StackAction.LIST: "takes no name", StackAction.SEARCH: "needs a query"}
        raise typer.BadParameter(f"`stacks {action}` {usage.get(action, 'needs a name')}.")
    project, caller = prepare_project(resolve_stack_project(path))
    if action is StackAction.INSTALL:
        submit_and_report(project, caller, InstallStack(query, source, force), yes=yes)
        return
    catalog = open_catalog(project, caller, source)
    if action is StackAction.SHOW:
        details = catalog.read_details(query)
        lines = [
            _render_listings([details.listing]),
            collapse_whitespace(
                f"Profile: {details.listing.profile}. Skills: {', '.join(details.listing.skills)}."
            ),
            *(
                f"RUNS as the test command: {collapse_whitespace(command)}"
                for command in details.test_commands
            ),
            *render_guardrails(details.rules, details.guardrails),
        ]
        print_result(details, join_lines(lines), as_json=as_json)
    else:
        matches = catalog.search(query) if query else catalog.listings
        print_result(matches, _render_listings(matches) or "No stack was found.", as_json=as_json)


def _render_listings(listings: Sequence[StackListing]) -> str:
    return "\n".join(
        collapse_whitespace(
            f"{item.name} {item.version} · {item.framework} · {item.guardrails} guardrails"
        )
        + f"\n    {collapse_whitespace(item.summary)}"
        for item in listings
    )

"""The code graph's providers: `graph adopt` and `graph status`."""

from typing import Annotated

import typer

from mokata.admin import AdoptGraphRequest, find_code_project, get_graph_status
from mokata.graph import ADAPTER_PROVIDERS
from mokata.text import join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project, print_result

graph = typer.Typer(no_args_is_help=True, help="See or choose what answers `mokata query`.")


@graph.command("adopt")
def adopt_provider(
    program: Annotated[
        str, typer.Argument(help=" or ".join(ADAPTER_PROVIDERS))
    ] = ADAPTER_PROVIDERS[0],
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Ask another graph program first. The built-in index stays as the fallback."""
    submit_and_report(*open_project(path), AdoptGraphRequest(program), yes=yes)


@graph.command("status")
def show_providers(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show which provider answers today, and why others do not."""
    report = get_graph_status(find_code_project(path))
    suffix = ", a text search" if report.degraded else ""
    chain = ", ".join(link.provider for link in report.chain) or "off in the manifest"
    lines = [
        f"Queries are answered by {report.backend}{suffix}.",
        f"Chain: {chain}",
        *(f"  {link.error}" for link in report.chain if link.error),
        f"Text matches {'are refused' if report.required else 'count'} as the input of a decision.",
        "Semantic search is not available: symbols are found by name.",
    ]
    print_result(report, join_lines(lines), as_json=as_json)

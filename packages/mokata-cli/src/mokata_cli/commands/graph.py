"""The code graph: `query`, `index` and `lat-check`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer

from mokata.admin import find_code_project, prepare_adopted_graph, query_graph, refresh_index
from mokata.codec import dump
from mokata.graph import (
    GraphQuery,
    ProgressCallback,
    QueryKind,
    QueryStatus,
    render_diagram_notes,
    render_mermaid_diagram,
    render_query_result,
)
from mokata.text import format_count, format_list, join_lines
from mokata_cli.console import JsonOption, PathOption, print_result, print_stderr
lazy from mokata.graph import check_anchors, format_anchor_summary

_PROGRESS_MIN_FILE_COUNT = 100


def run_query(
    kind: Annotated[QueryKind, typer.Argument(help="What to find.", case_sensitive=False)],
    target: Annotated[str, typer.Argument(help="name, Class.method, path::name, or a path.")],
    depth: Annotated[int, typer.Option(help="How many steps a blast radius follows.")] = 2,
    limit: Annotated[int, typer.Option(help="The most sites to print. 0 gives all.")] = 50,
    offset: Annotated[int, typer.Option(help="How many sites to skip.")] = 0,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a diagram.")] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Ask who calls a symbol, or what breaks if it changes. Needs no set-up."""
    query = GraphQuery(kind, target, depth, limit, offset)
    with _open_progress_bar() as progress:
        answer = query_graph(find_code_project(path), query, progress)
    if not (mermaid and answer.status is QueryStatus.FOUND):
        print_result(answer, render_query_result(answer, limit), as_json=as_json)
        return
    diagram = render_mermaid_diagram(answer)
    print_result({**dump(answer), "mermaid": diagram}, diagram, as_json=as_json)
    if caveats := render_diagram_notes(answer):
        print_stderr(caveats)


def update_index(
    skipped: Annotated[bool, typer.Option("--skipped", help="List the skipped files.")] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Bring the code index up to date, and say what changed. Every query does this too."""
    project = find_code_project(path)
    with _open_progress_bar() as progress:
        report = refresh_index(project, progress)
    lines = ["The index could not be used, so it was built again."] if report.is_rebuilt else []
    changes = {"Added": report.added, "Changed": report.changed, "Removed": report.removed}
    for verb, paths in changes.items():
        lines.append(
            f"{verb} {format_count(len(paths), 'file')}{': ' if paths else '.'}{format_list(paths)}"
        )
    files = format_count(report.file_count, "file")
    lines.append(f"Indexed: {files}, {format_count(report.symbol_count, 'symbol')}.")
    if report.skipped:
        suffix = ":" if skipped else ". --skipped lists them."
        lines.append(f"Skipped {format_count(len(report.skipped), 'file')}{suffix}")
        lines += (f"  {file}: {reason}" for file, reason in report.skipped.items() if skipped)
    print_result(report, join_lines(lines), as_json=as_json)
    if outcome := prepare_adopted_graph(project):
        print_stderr(outcome)


def check_lat_anchors(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Compare the `@lat:` anchors in the code with the concepts of lat.md. Exit 1 on drift."""
    report = check_anchors(find_code_project(path))
    lines = [f"{item.path}:{item.line} {item.kind}: {item.concept}" for item in report.drift]
    text = join_lines([*lines, format_anchor_summary(report)])
    print_result(report, text, as_json=as_json, exit_code=int(bool(report.drift)))


@contextmanager
def _open_progress_bar() -> Iterator[ProgressCallback | None]:
    """Yield a progress callback, or None without a terminal. Small batches draw no bar."""
    with ExitStack() as stack:
        bar = None

        def update_bar(done: int, total: int) -> None:
            nonlocal bar
            if done == 1:  # a query may parse files in several batches
                stack.close()
                bar = None
            if bar is None and total >= _PROGRESS_MIN_FILE_COUNT:
                bar = typer.progressbar(length=total, label="Indexing", file=sys.stderr)
                stack.enter_context(bar)
            if bar is not None:
                bar.update(done - bar.pos)

        yield update_bar if sys.stderr.isatty() else None

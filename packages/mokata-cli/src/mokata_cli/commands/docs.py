"""`tour` and `docs`."""

import textwrap
from typing import Annotated

import typer

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata_cli.console import (
    AsciiOption,
    JsonOption,
    PathOption,
    UnusedPathOption,
    is_styled,
    print_heading,
    print_result,
    print_stderr,
    print_text,
)
lazy from mokata.admin import MANUAL_TOPICS, list_manual_pages, normalize_manual_topic
lazy from mokata.installation import find_installation
lazy from mokata.playbook import run_tour

_INDENT = " " * 5


def show_tour(
    ascii_only: AsciiOption = False, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    """See the code graph, memory and a gate at work on a sample. Writes nothing."""
    is_project = Project.find_enclosing(path) is not None
    stops, bar = run_tour(), "│" if is_styled() and not ascii_only else "|"
    for number, stop in enumerate(() if as_json else stops, 1):
        print_heading(f"{number}/{len(stops)}  {stop.title}")
        print_text(f"{_INDENT}{stop.scenario}")
        for line in stop.answer:
            print_text(textwrap.indent(textwrap.fill(line, 80), f"{_INDENT}{bar} "))
        failure = "FAIL: that is not the right answer. Install mokata again."
        print_text(
            f"{_INDENT}{f'In your project: {stop.command}' if stop.is_successful else failure}\n"
        )
    project_hint = (
        "`mokata status` shows your project" if is_project else "`mokata init` sets up yours"
    )
    step = f"`mokata playbook` takes a whole feature from spec to proof, and {project_hint}."
    print_result(
        {"stops": stops, "next_step": step},
        f"Nothing was written to your project.\nNext: {step}",
        as_json=as_json,
        exit_code=int(not all(stop.is_successful for stop in stops)),
    )


def _complete_topic(incomplete: str) -> list[str]:
    return [topic for topic in MANUAL_TOPICS if topic.startswith(incomplete)]


def show_docs(
    topic: Annotated[
        str, typer.Argument(help="Leave it out to list them.", autocompletion=_complete_topic)
    ] = "",
    as_json: JsonOption = False,
    path: UnusedPathOption = ".",
) -> None:
    """Show where the manual's page on a topic is. Fetches nothing."""
    all_pages = list_manual_pages(find_installation())
    listing = "\n".join(f"{p.topic:<17}{p.title:<46}{p.location}" for p in all_pages)
    if not topic:
        return print_result(all_pages, listing, as_json=as_json)
    for page in all_pages:
        if page.topic == normalize_manual_topic(topic):
            return print_result(page, f"{page.title}\n{page.location}", as_json=as_json)
    print_stderr(f"{listing}\n")
    raise InvalidInputError(
        f"The manual has no topic `{topic}`.", suggest(normalize_manual_topic(topic), MANUAL_TOPICS)
    )

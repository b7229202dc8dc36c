"""`mokata spec`. The modules that change a spec are slow to load, so they load lazily."""

import os
from typing import Annotated

import typer

from mokata.admin import find_code_project
from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.specs import parse_spec, render_spec
from mokata.workflow import get_run_position
from mokata.workflow.specs import (
    DiscardDraftRequest,
    get_spec_version,
    list_specs,
    render_spec_list,
)
from mokata_cli import console
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    YesOption,
    open_project,
    print_text,
)
from mokata_cli.inputs import read_input
lazy from mokata.spec_import import IMPORT_NEXT_STEP, import_spec, preview_import
lazy from mokata.workflow.specs import AmendSpecRequest, EmitSpecRequest, abort_amendment

spec = typer.Typer(no_args_is_help=True, help="Emit, amend, import, list or show specs.")

SpecOption = Annotated[
    str, typer.Option("--spec", help="A saved spec, shipped or not, as `spec list` names it.")
]

_FILE_HELP = "The whole spec as JSON, or - for standard input."
_EXAMPLE = (
    'Example: {"title": "Discount", "criteria": [{"id": "AC1", "text": "10% off 100 is 90"}], '
    '"tests": [{"name": "test_discount", "ac_ids": ["AC1"]}], '
    '"scope": {"authorized": ["src/cart.py"]}}'
)


@spec.command("emit", epilog=_EXAMPLE)
def emit_spec(
    file: Annotated[str, typer.Option(help=_FILE_HELP)],
    new: Annotated[bool, typer.Option("--new", help="Open a second run for it.")] = False,
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Have a spec approved, and open a run for it. Each criterion must map to a test."""
    submit_and_report(
        *open_project(path), EmitSpecRequest(read_input(file, parse_spec), new, run), yes=yes
    )


@spec.command("amend")
def amend_spec(
    file: Annotated[str, typer.Option(help=_FILE_HELP)] = "",
    reason: Annotated[str, typer.Option(help="Why the spec must change.")] = "",
    item: Annotated[str, typer.Option(help="The deferred item that this takes on.")] = "",
    abort: Annotated[bool, typer.Option("--abort", help="Give up the amendment.")] = False,
    name: SpecOption = "",
    yes: YesOption = False,
    run: RunOption = "",
    path: PathOption = ".",
) -> None:
    """Change the approved spec. Implementation is blocked until the amendment lands."""
    project, caller = open_project(path)
    if abort:
        position = get_run_position(project, abort_amendment(project, caller, run))
        print_text(f"Done: the amendment is given up.\nNext: {position.next_step}")
    elif file:
        request = AmendSpecRequest(read_input(file, parse_spec), reason, item, run, name)
        submit_and_report(project, caller, request, yes=yes)
    else:
        fix = "Give --file and --reason. `mokata spec show --json` prints the spec to start from."
        raise InvalidInputError("There is nothing to amend with.", fix)


@spec.command("show")
def print_spec(
    version: Annotated[int, typer.Option(help="An earlier version.")] = 0,
    name: SpecOption = "",
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Print the run's spec. With --json, in the form that `amend` takes."""
    current = get_spec_version(*open_project(path), run, version, name)
    console.print_result(dump(current, defaults=False), render_spec(current), as_json=as_json)


@spec.command("list")
def list_specs_command(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the saved specs and imported drafts, with their state and any drift."""
    rows = list_specs(open_project(path)[0])
    console.print_result({"specs": rows}, render_spec_list(rows), as_json=as_json)


@spec.command("import")
def import_spec_command(
    source: Annotated[str, typer.Argument(metavar="PATH", help="A Markdown file, or a directory.")],
    preview: Annotated[bool, typer.Option("--preview", help="Keep no draft.")] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Read a spec of Spec Kit, OpenSpec or Kiro into a draft, to map to tests and emit."""
    file = os.path.abspath(source)
    if not os.path.exists(file):
        file = os.path.abspath(os.path.join(path, source))
    if preview:
        result = preview_import(find_code_project(path), file)
    else:
        result = import_spec(*open_project(path), file)
    footer = f"Preview: {result.summary}. Nothing was written."
    footer = footer if preview else f"Done: imported {result.summary}.\nNext: {IMPORT_NEXT_STEP}"
    for note in result.notes:
        console.print_stderr(f"note: {note}")
    console.print_result(result.as_json(), f"{result.render_criteria()}\n{footer}", as_json=as_json)


@spec.command("discard")
def discard_spec(
    name: Annotated[str, typer.Argument(help="A draft as `spec list` names it, or its document.")],
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Remove an imported draft. Its documents stay."""
    submit_and_report(*open_project(path), DiscardDraftRequest(name), yes=yes)

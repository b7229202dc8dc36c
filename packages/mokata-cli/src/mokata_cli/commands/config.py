"""The manifest: `config`, `validate`, `route` and `detect`."""

import json
from typing import Annotated

import typer

from mokata.admin import SetConfigRequest
from mokata.config import (
    SETTINGS,
    Manifest,
    describe_settings,
    detect_tools,
    get_config_value,
    resolve_route,
    validate_manifest,
)
from mokata.project import MANIFEST_PATH, Project
from mokata.text import escape_newlines, format_count, join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import JsonOption, PathOption, YesOption, open_project, print_result
from mokata_cli.settings_wizard import format_setting_value, run_settings_wizard

config = typer.Typer(no_args_is_help=True, help="List, read or change the settings.")


def _complete_key(incomplete: str) -> list[str]:
    return [key for name in SETTINGS if (key := f"settings.{name}").startswith(incomplete)]


KeyArgument = Annotated[
    str, typer.Argument(help="A dotted key, such as settings.python.", autocompletion=_complete_key)
]


@config.command("list")
def list_settings(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show every setting, with its value and what it does."""
    settings = describe_settings(Manifest.read(open_project(path)[0]))
    lines: list[str] = []
    for item in settings:
        value = (
            f"{format_setting_value(item.default)} (default)"
            if item.value is None
            else format_setting_value(item.value)
        )
        lines += (f"{item.key} = {value}", f"    {item.description} Takes: {item.accepted_values}.")
    print_result(settings, join_lines(lines), as_json=as_json)


@config.command("get")
def get_key(key: KeyArgument, path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Print a key's value. Exit 1 if it is not set."""
    value = get_config_value(Manifest.read(open_project(path)[0]), key)
    print_result(
        value,
        escape_newlines(value) if isinstance(value, str) else json.dumps(value),
        as_json=as_json,
    )


@config.command("set")
def set_key(
    key: KeyArgument,
    value: Annotated[str, typer.Argument(help="Text, true or false, a number, JSON, or null.")],
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Change a key. The result is validated, and a secret is refused."""
    submit_and_report(*open_project(path), SetConfigRequest(key, value), yes=yes)


@config.command("wizard")
def run_wizard(path: PathOption = ".") -> None:
    """Walk through the settings. Each change is shown and approved as with `set`."""
    run_settings_wizard(*open_project(path))


def check_manifest(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Check the manifest. Exit 1 if it is invalid."""
    stack_config = validate_manifest(Manifest.read(open_project(path)[0]))
    needs = format_count(len(stack_config.capabilities), "capability", "capabilities")
    tools = format_count(len(stack_config.tools), "tool")
    text = f"{MANIFEST_PATH} is valid: profile {stack_config.profile}, {needs}, {tools}."
    print_result(stack_config, text, as_json=as_json)


def show_routes(
    need: Annotated[str, typer.Argument(help="A capability. Leave it out for all.")] = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show which tool a capability resolves to, and the fallbacks that were tried."""
    project, _ = open_project(path)
    stack_config = validate_manifest(Manifest.read(project))
    routes = [
        resolve_route(stack_config, n, project.root)
        for n in ([need] if need else stack_config.capabilities)
    ]
    lines = (f"{item.capability} -> {item.tool or 'none'} ({item.reason})" for item in routes)
    print_result(
        routes, join_lines(lines) or "The manifest declares no capabilities.", as_json=as_json
    )


def show_detected_tools(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show which of the known tools are present. Needs no manifest."""
    tools = detect_tools(Project.from_root(path).root)
    lines = (
        f"{t.tool:<19}{t.provides:<14}{'present' if t.is_present else 'absent'}" for t in tools
    )
    print_result(tools, join_lines(lines), as_json=as_json)

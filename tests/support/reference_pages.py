"""Generates the manual's reference pages and the server's tool list. Run it to write them."""

import json
import re
from functools import cache
from itertools import groupby
from pathlib import Path

import typer

from mokata.config.manifest import Manifest
from mokata.config.reference import describe_settings
from mokata_cli.main import build_app
from mokata_mcp.tools import TOOLS
from mokata_mcp.tools.base import ToolEffect

DOCS = Path(__file__).parents[2] / "docs"
MARKER = "<!-- The rest is written by `python dev.py references`. -->\n"
EFFECT_HEADINGS = {
    ToolEffect.READS: "Tools that only read",
    ToolEffect.RUNS_TESTS: "Tools that run the project's tests",
    ToolEffect.RECORDS: "Tools that keep a local record, and need no approval",
    ToolEffect.GATED: "Gated tools",
}


@cache
def collect_commands():
    """Map each runnable command's full name to it, including groups that run on their own."""

    def iter_subcommands(group, prefix):
        for name, command in group.commands.items():
            is_group = hasattr(command, "commands")
            if not is_group or command.invoke_without_command:
                yield prefix + name, command
            if is_group:
                yield from iter_subcommands(command, f"{prefix}{name} ")

    return dict(iter_subcommands(typer.main.get_command(build_app()), ""))


def render_commands():
    top_level = typer.main.get_command(build_app()).commands
    runnable = collect_commands()
    panels = {}
    for name, command in runnable.items():
        panels.setdefault(top_level[name.split()[0]].rich_help_panel, []).append(
            build_command_row(name, command)
        )
    return "".join(
        render_table(("Command", "Options", "What it does"), rows, panel)
        for panel, rows in panels.items()
    )


def build_command_row(name, command):
    visible = [
        parameter
        for parameter in command.params
        if not parameter.hidden and parameter.opts != ["--path"]
    ]
    is_optional = {
        parameter: parameter.param_type_name == "option" and not parameter.required
        for parameter in visible
    }
    usage = " ".join(
        [
            name,
            *(format_parameter(parameter) for parameter in visible if not is_optional[parameter]),
        ]
    )
    options = ", ".join(
        f"`{format_parameter(parameter)}`" for parameter in visible if is_optional[parameter]
    )
    return f"`{usage}`", options, escape_cell(command.help.split("\n\n")[0])


def format_parameter(parameter):
    choices = parameter.type_descriptor.choices
    value = "{" + ", ".join(choices) + "}" if choices else ""
    if parameter.param_type_name == "option":
        return parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {value or '…'}"
    value = (value or parameter.name.upper()) + "..." * (parameter.nargs == -1)
    return value if parameter.required else f"[{value}]"


def render_tools():
    ordered = sorted(TOOLS.values(), key=lambda tool: (tool.effect.value, tool.name))
    return "".join(
        render_table(
            ("Tool", "Arguments", "What it does"),
            map(build_tool_row, group),
            EFFECT_HEADINGS[effect],
        )
        for effect, group in groupby(ordered, lambda tool: tool.effect)
    )


def build_tool_row(tool):
    names = (f"[`{n}`]" if n in tool.unlisted else f"`{n}`" for n in tool.arguments._fields)
    return (
        f"`{tool.name}`{' †' * tool.is_destructive}",
        ", ".join(names),
        escape_cell(tool.description),
    )


def render_settings():
    rows = (
        (
            f"`{setting.key.removeprefix('settings.')}`",
            escape_cell(setting.accepted_values),
            format_default(setting.default),
            escape_cell(setting.description),
        )
        for setting in sorted(describe_settings(Manifest({})), key=lambda setting: setting.key)
    )
    return render_table(("Key", "Takes", "Default", "Effect"), rows)


def format_default(value):
    if value in (None, "", {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def escape_cell(text):
    """Join `text` into one line, and escape Markdown's special characters outside backticks."""
    return re.sub(
        r"(`[^`]*`)|[|<*]", lambda match: match[1] or f"&#{ord(match[0])};", " ".join(text.split())
    )


def render_table(columns, rows, heading=""):
    lines = (f"| {' | '.join(row)} |\n" for row in (columns, ["---"] * len(columns), *rows))
    return f"\n## {heading}\n" * bool(heading) + "\n" + "".join(lines)


PAGES = {
    "reference/commands.md": render_commands,
    "reference/tools.md": render_tools,
    "reference/settings.md": render_settings,
}


def render_page(name):
    introduction, _ = (DOCS / name).read_text(encoding="utf-8").split(MARKER)
    return introduction + MARKER + PAGES[name]()


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(render_page(page), encoding="utf-8", newline="\n")

"""`mokata playbook`."""

import os
import shutil
import textwrap
from typing import Annotated

import typer

from mokata.config import Manifest
from mokata.playbook import (
    FEATURE_STEPS,
    Actor,
    Checkpoint,
    Exchange,
    MokataExecutables,
    build_lane_steps,
    run_playbook,
)
from mokata.project import Project
from mokata.text import escape_control_characters
from mokata_cli.console import JsonOption, PathOption, print_result, print_text

_INTRODUCTION = (
    "A scripted agent adds a discount to a sample shop, and tries every short cut. The hook, the "
    "tests and each answer below are real. It all happens in a temporary repository."
)
_REPLY_INDENT = " " * 11
_MAX_LINE_WIDTH = 100


def show_playbook(
    parallel: Annotated[
        bool, typer.Option("--parallel", help="Play it in lanes, with scripted subagents in turn.")
    ] = False,
    fanout: Annotated[bool, typer.Option("--fanout", help="In lanes, all at once.")] = False,
    dense: Annotated[
        bool, typer.Option("--dense", help="In lanes, with handbacks condensed.")
    ] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Watch the gates hold on a sample, from spec to proof. Your own files are not touched."""
    project, steps = Project.find_enclosing(path), tuple(FEATURE_STEPS)
    if parallel or fanout or dense:
        manifest = Manifest.find(project) if project else None
        dense = dense or bool(manifest and manifest.get_setting("governance.output_density"))
        steps = build_lane_steps(at_once=fanout, dense=dense)
    if not as_json:
        _print_wrapped(_INTRODUCTION)
    checkpoints = []
    for number, checkpoint in enumerate(run_playbook(MokataExecutables.find(), steps), 1):
        checkpoints.append(checkpoint)
        if not as_json:
            _print_checkpoint(f"{number}/{len(steps)}", checkpoint)
    pass_count = sum(checkpoint.passed for checkpoint in checkpoints)
    all_passed = pass_count == len(checkpoints)
    hint = _get_next_step(all_passed=all_passed, has_project=project is not None)
    print_result(
        {"passed": all_passed, "checkpoints": checkpoints, "next_step": hint},
        f"\n{pass_count} of {len(checkpoints)} checkpoints passed.\nNext: {hint}",
        as_json=as_json,
        exit_code=int(not all_passed),
    )


def _get_next_step(*, all_passed: bool, has_project: bool) -> str:
    if not all_passed:
        return "Install mokata again. If the playbook still fails, report its output as a bug."
    if has_project:
        return "`mokata status` shows where your own project stands."
    return "Run `mokata init --yes` in your own project, then start your coding agent there."


def _print_checkpoint(number: str, checkpoint: Checkpoint) -> None:
    print_text()
    _print_wrapped(f"{number}  {checkpoint.title}", bold=True)
    printed_lines: list[str] = []
    for exchange in checkpoint.exchanges:
        color = "magenta" if exchange.actor is Actor.PERSON else "cyan"
        _print_wrapped(exchange.action, f"  {exchange.actor:<9}", color)
        lines = _split_reply(exchange)
        # The agent and the person both receive the preview, so repeated lines are skipped.
        for line in (line for line in lines if line not in printed_lines):
            _print_wrapped(line, _REPLY_INDENT, "yellow" if line.startswith("BLOCKED") else None)
        printed_lines += lines
    if checkpoint.passed:
        _print_wrapped(checkpoint.id, f"  {'PASS':<8}", "green", bold=True)
    else:
        text = f"{checkpoint.id}: expected {checkpoint.expected}"
        _print_wrapped(text, f"  {'FAIL':<8}", "red", bold=True)


def _split_reply(exchange: Exchange) -> list[str]:
    placeholder = f"(exit code {exchange.exit_code})" if exchange.exit_code else "(allowed)"
    return [line for line in exchange.reply.splitlines() if line.strip()] or [placeholder]


def _print_wrapped(
    text: str, label: str = "", color: str | None = None, *, bold: bool = False
) -> None:
    """Print `text` after `label`, wrapped to the terminal's width with a hanging indent."""
    indent = " " * (len(label) + len(text) - len(text.lstrip()))
    wrapped = textwrap.fill(
        escape_control_characters(text),
        width=min(shutil.get_terminal_size((_MAX_LINE_WIDTH, 0)).columns, _MAX_LINE_WIDTH),
        initial_indent=label,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    typer.secho(wrapped, fg=None if os.environ.get("NO_COLOR") else color, bold=bold or None)

"""Finds each command, tool, gate or setting that a skill names and mokata does not have.

In backticks, `tool(argument, other="value")` is an MCP call, `mokata ...` a command, and a flag
alone belongs to the command before it. A JSON block is labelled `json tool` or `json tool.key`.
"""

import json
import re
import shlex
from enum import Enum
from functools import cache
from pathlib import Path

import typer

from mokata.codec import load_value
from mokata.config.settings import SETTINGS
from mokata.errors import MokataError
from mokata.gates.rule_model import Enforcement
from mokata.harness.clients import CLIENTS
from mokata.memory.item import MemoryKind
from mokata.records import Record
from mokata.skills import render_instructions
from mokata.skills.catalog import get_bundled_skill_groups, read_skill_references
from mokata.skills.project import find_skill, find_skill_reference
from mokata.specs.model import Spec
from mokata.specs.validation import parse_spec
from mokata_cli.main import build_app
from mokata_mcp.tools import TOOLS
from mokata_mcp.tools.base import CommonArguments

_FENCE_PATTERN = re.compile(r"```(\w*) ?([\w.]*)\n(.*?)```", re.DOTALL)
_PLACEHOLDER = "PLACEHOLDER"
# Any skill may name the keys and values of these types, whichever tools it calls.
_ALWAYS_KNOWN = (Spec, CommonArguments, MemoryKind, Enforcement)


def lint_skill(skill, backed_gates):
    texts = [
        render_instructions(skill),
        *(reference.text for reference in read_skill_references(skill.name)),
    ]
    errors = [*_check_gates(skill, backed_gates)]
    for text in texts:
        errors += lint_text(text, backed_gates)
    return errors


def lint_text(text, backed_gates):
    prose = _FENCE_PATTERN.sub("", text)
    spans = re.findall(r"`([^`\n]+)`", prose)
    return [
        *_check_commands(spans),
        *_check_tool_calls(spans),
        *_check_examples(text),
        *_find_unknown_names("gate", r"\[([a-z][a-z-]+)\](?!\()", prose, backed_gates),
        *_find_unknown_names(
            "skill", r"\b[Tt]he ([a-z][\w-]*) skill\b", prose, get_bundled_skill_groups()
        ),
        *_find_unknown_names("skill", r"/mokata:([\w-]+)", prose, get_bundled_skill_groups()),
        *_find_unknown_names("setting", r"(?<![\w/])settings\.([\w.]*\w)", prose, SETTINGS),
        *_find_unknown_names("variable", r"\bMOKATA_\w+", prose, _collect_environment_variables()),
    ]


def _find_unknown_names(kind, pattern, text, known_names):
    return [f"no {kind} {name}" for name in re.findall(pattern, text) if name not in known_names]


def _check_gates(skill, backed_gates):
    if skill.is_enforced and skill.gate.backed_by not in backed_gates:
        yield f"no gate {skill.gate.backed_by}"
    names_a_gate = skill.is_enforced or (skill.contract and skill.contract.blocked)
    claim = re.search(r"mokata (?:will )?(?:block|refuse|enforce|stop|prevent)", skill.body)
    if claim and not names_a_gate:
        yield f"no gate behind: {claim[0]}"


# Commands


@cache
def _get_root_command():
    return typer.main.get_command(build_app())


def _check_commands(spans):
    command = None
    for span in spans:
        if not span.startswith(("mokata ", "--")):
            continue
        argv = shlex.split(re.sub(r"<[^<>]+>", _PLACEHOLDER, span))
        if argv[0] == "mokata":
            command, argv = _resolve_command(argv[1:])
            if command is None:
                yield f"no command: {span}"
        if command is not None and argv[:1] + argv[-1:] != [_PLACEHOLDER, "--help"]:
            yield from (f"{error}: {span}" for error in _check_command_arguments(command, argv))


def _resolve_command(argv):
    """Return the command that `argv` names, and its remaining arguments."""
    command = _get_root_command()
    while hasattr(command, "commands") and argv and re.fullmatch(r"[a-z][\w-]*", argv[0]):
        command, argv = command.commands.get(argv[0]), argv[1:]
    return command, argv


def _check_command_arguments(command, argv):
    options = {
        flag: parameter
        for parameter in command.params
        for flag in parameter.opts
        if flag.startswith("-")
    }
    arguments = [
        parameter for parameter in command.params if parameter.param_type_name == "argument"
    ]
    remaining = list(argv)
    while remaining:
        token = remaining.pop(0)
        if token in options:
            if remaining and not options[token].is_flag:
                yield from _check_value(command, options[token], remaining.pop(0))
        elif token.startswith("--"):
            yield f"no flag {token}"
            return
        elif arguments:
            argument = arguments[0] if arguments[0].nargs == -1 else arguments.pop(0)
            yield from _check_value(command, argument, token)
        else:
            yield f"no place for {token}"


def _check_value(command, parameter, value):
    if _PLACEHOLDER in value:
        return
    choices = parameter.type_descriptor.choices
    if choices and value not in [getattr(choice, "value", choice) for choice in choices]:
        yield f"no value {value}"
    if parameter.name in ("client", "harness") and value not in CLIENTS:
        yield f"no client {value}"
    if command.name in ("run", "skills", "chain") and value != "search":
        try:
            find_skill_reference(None, value) or find_skill(None, value)
        except MokataError:
            yield f"no skill {value}"


# Tools


def _check_tool_calls(spans):
    calls = filter(None, (re.fullmatch(r"([a-z_]+)\((.*)\)", span) for span in spans))
    known_names = {*TOOLS, *get_bundled_skill_groups()}.union(*map(_collect_names, _ALWAYS_KNOWN))
    for tool, argument_text in (call.groups() for call in calls):
        if tool not in TOOLS:
            yield f"no tool {tool}"
            continue
        known_names |= _collect_names(TOOLS[tool].arguments)
        pairs = (pair.partition("=") for pair in filter(None, argument_text.split(", ")))
        yield from _check_tool_arguments(tool, {k: json.loads(v or "null") for k, _, v in pairs})
    for span in spans:
        if re.fullmatch(r"[a-z][a-z_]*", span) and span not in known_names | {"mokata"}:
            yield f"no tool, argument or value {span}"


def _check_tool_arguments(tool, arguments):
    fields = TOOLS[tool].arguments._fields
    for name, value in arguments.items():
        if name not in fields:
            yield f"no argument {name} of {tool}"
        elif value is not None:
            try:
                load_value(fields[name], value, name)
            except MokataError as error:
                yield f"no such input for {tool}: {error.cause}"


def _check_examples(text):
    for language, label, source in _FENCE_PATTERN.findall(text):
        tool, _, key = label.partition(".")
        if language != "json":
            continue
        if tool not in TOOLS:
            yield f"no tool {tool} for an example"
            continue
        yield from _check_tool_arguments(
            tool, {key: json.loads(source)} if key else json.loads(source)
        )
        if tool == "spec_emit":
            try:
                parse_spec(source, "The example")
            except MokataError as error:
                yield f"no such spec: {error.cause}"


def _collect_names(kind):
    """Return the keys and enum values of the type `kind`, at any depth."""
    if hasattr(kind, "__args__"):
        return {name for inner in kind.__args__ for name in _collect_names(inner)}
    if isinstance(kind, type) and issubclass(kind, Record):
        return set(kind._fields).union(*map(_collect_names, kind._fields.values()))
    is_choice = isinstance(kind, type) and issubclass(kind, Enum)
    return {member.value for member in kind} if is_choice else set()


@cache
def _collect_environment_variables():
    sources = Path(__file__).parents[2].glob("packages/*/src/**/*.py")
    return {name for file in sources for name in re.findall(r"MOKATA_\w+", file.read_text("utf-8"))}

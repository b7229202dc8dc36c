"""A stack file: a manifest, with the project's checked rules under `rules` if it has any."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from mokata.codec import dump, load_value
from mokata.config.manifest import Manifest
from mokata.config.settings import check_variable_name
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError, MokataError
from mokata.gates.rule_model import Rule, check_pattern, get_rule_path, read_rules
from mokata.govern.change import Change, FileContent, Request
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.sharing.untrusted import (
    MAX_SHARED_BYTES,
    iter_json_leaves,
    join_without_symlinks,
    make_path_portable,
    read_bounded_text,
    render_for_secret_scan,
    resolve_path_argument,
)
from mokata.storage.documents import parse_json_object, render_json
from mokata.storage.files import read_small_file
from mokata.text import collapse_whitespace, format_count, format_diff, quote_argument

DEFAULT_STACK_FILE = "mokata-stack.json"
_MAX_RULE_COUNT = 200
"""The hook checks every rule on every edit."""


class StackFile(Record):
    manifest: dict[str, Any]
    rules: tuple[Rule, ...] = ()

    @property
    def guardrails(self) -> tuple[str, ...]:
        return Manifest(self.manifest).get_stack_guardrails()

    @property
    def document(self) -> dict[str, Any]:
        return self.manifest | ({"rules": dump(self.rules, defaults=False)} if self.rules else {})


def read_stack(path: str) -> StackFile:
    """Read and validate the stack file at `path`."""
    return parse_stack(read_bounded_text(path), path)


def parse_stack(text: str, name: str) -> StackFile:
    """Parse and validate a stack file. Errors refer to it as `name`."""
    try:
        data = Manifest.parse(text).data
        rules = load_value(tuple[Rule, ...], data.pop("rules", []), "rules")
        return validate_stack_file(StackFile(data, rules))
    except InvalidInputError as error:
        cause = error.cause.replace(f"{MANIFEST_PATH}: ", "").replace(MANIFEST_PATH, "It")
        raise InvalidInputError(f"{name} is not a valid stack. {cause}", error.fix) from None


def validate_stack_file(stack: StackFile) -> StackFile:
    """Return `stack`, or raise `InvalidInputError` if its manifest or rules are invalid."""
    for keys, value in iter_json_leaves(stack.manifest):
        if keys[-1] == "dsn_env" and value:
            check_variable_name(str(value), ".".join(keys))
    validate_manifest(Manifest(stack.manifest))
    if len(stack.rules) + len(stack.guardrails) > _MAX_RULE_COUNT:
        raise InvalidInputError(f"It has over {_MAX_RULE_COUNT} guardrails.", "Split it.")
    if len({get_rule_path(rule.subject) for rule in stack.rules}) < len(stack.rules):
        raise InvalidInputError("Two of its rules have one `subject`.", "Give each its own.")
    for rule in stack.rules:
        if not rule.subject.strip():
            raise InvalidInputError("A rule's `subject` is blank.", "Fill it in.")
        check_pattern(rule.pattern)
    return stack


def render_guardrails(rules: Iterable[Rule], guardrails: Iterable[str]) -> list[str]:
    """Return the preview lines of checked `rules` and of unchecked `guardrails`."""
    lines = []
    if rule_lines := [line for rule in rules for line in _render_rule_lines(rule)]:
        lines += ["Rules, checked on the text that an edit adds:", *rule_lines]
    if guardrail_lines := [f"  {collapse_whitespace(text)}" for text in guardrails]:
        lines += ["Guardrails with no check, told to the agent in each session:", *guardrail_lines]
    return lines


def _render_rule_lines(rule: Rule) -> Iterator[str]:
    paths = ", ".join(rule.paths) or "any file"
    yield "  " + collapse_whitespace(f"{rule.subject} ({rule.enforcement}): {rule.value}")
    yield "      " + collapse_whitespace(f"in {paths}, matching {rule.pattern}")
    for waiver in rule.waivers:
        yield "      " + collapse_whitespace(f"overridden for {waiver.path}: {waiver.reason}")


class ExportStack(Request):
    tool = "export_stack"
    file: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        path = resolve_path_argument(project, caller, self.file or ".")
        if os.path.isdir(path):
            path = join_without_symlinks(path, DEFAULT_STACK_FILE)
        # A waiver applies only to this project's files, so it is not exported.
        rules = tuple(rule.replace(waivers=()) for rule in read_rules(project).values())
        stack = validate_stack_file(StackFile(Manifest.read(project).data, rules))
        name, text = project.get_relative_path(path), render_json(stack.document)
        old = read_small_file(path, MAX_SHARED_BYTES)
        _check_target(name, path, old)
        summary = f"export the manifest and {format_count(len(rules), 'rule')} to {name}"
        file = quote_argument(os.path.basename(path))
        return Change(
            target=make_path_portable(project, path),
            summary=summary if old != text else f"{name} is up to date",
            preview=format_diff(old, text, name) if old else f"Write {name}:\n{text.rstrip()}",
            apply=(lambda transaction: transaction.write(path, text)) if old != text else None,
            contents=(FileContent(MANIFEST_PATH, render_for_secret_scan(stack.document)),),
            next_step=f"Another project takes it with `mokata import {file}`.",
        )


def _check_target(name: str, path: str, old_text: str | None) -> None:
    *directories, file = name.lower().split("/")
    if ".git" in directories or (STATE_DIRECTORY in directories and file != DEFAULT_STACK_FILE):
        raise InvalidInputError(
            f"{name} is not a valid path for a stack file.", "Name another file."
        )
    if os.path.exists(path) and old_text != "" and not _is_stack(old_text or ""):
        cause = f"{name} holds something other than a stack, which would be lost."
        raise MokataError(cause, "Name another file.")


def _is_stack(text: str) -> bool:
    try:
        return "manifest_version" in parse_json_object(text, "It")
    except InvalidInputError:
        return False

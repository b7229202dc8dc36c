"""A rule that code can check, and the file that it is committed in."""

import re
from enum import StrEnum

from mokata.errors import InvalidInputError, NewerVersionError
from mokata.globs import matches_globs
from mokata.naming import make_slug
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.storage.documents import (
    load_document,
    parse_json_object,
    read_committed,
    render_document,
)
from mokata.storage.files import list_directory
lazy from mokata.digests import hash_text

RULES_DIRECTORY = f"{STATE_DIRECTORY}/rules"
_MAX_PATTERN_LENGTH = 1000
# A repeated group whose every part may repeat too, like `(\w+\s?)+`, can take exponential time.
_ATOM = r"(?:\\.|\[[^\]]*\]|[^\\\[()|*+?])"
_NESTED_REPEAT_PATTERN = (
    rf"(?<!\\)\((?:\?:)?(?:{_ATOM}[*?])*{_ATOM}[*+](?:{_ATOM}[*?])*\)[*+](?!\+)"
)


class Enforcement(StrEnum):
    ADVISORY = "advisory"
    """A violation is only reported."""
    SOFT = "soft"
    """A violation is blocked until a person overrides the rule for that file."""
    HARD = "hard"


class Waiver(Record):
    """A person's override of a soft rule."""

    path: str
    """A file, or a glob."""
    reason: str
    by: str
    at: str


class Rule(Record):
    subject: str
    value: str
    """The rule in words."""
    pattern: str
    """A regular expression that added text must not match."""
    enforcement: Enforcement
    paths: tuple[str, ...] = ()
    """Globs of the files that it applies to. With none, it applies to all."""
    kind: str = "rule"
    id: str = ""
    author: str = ""
    created_at: str = ""
    waivers: tuple[Waiver, ...] = ()

    def matches_path(self, path: str) -> bool:
        """Return whether the rule applies to `path`."""
        return not self.paths or matches_globs(path, self.paths)


def get_rule_path(subject: str) -> str:
    """Return the path of a rule's file. One file per rule lets branches merge cleanly."""
    folded = subject.casefold()
    name = make_slug(folded, 60, ascii_only=True)
    unique = name if name == folded else f"{name}-{hash_text(folded)[:6]}".lstrip("-")
    return f"{RULES_DIRECTORY}/{unique}.json"


def render_rule(rule: Rule) -> str:
    """Serialize `rule` as indented JSON."""
    return render_document(rule, is_indented=True)


def parse_rule(text: str, path: str) -> Rule:
    """Parse the `text` of the rule file at `path`."""
    try:
        return load_document(Rule, parse_json_object(text, "It"))
    except InvalidInputError as error:
        is_newer = isinstance(error, NewerVersionError)
        fix = error.fix if is_newer else "A person can correct it, or run `mokata repair`."
        raise InvalidInputError(f"The rule in {path} cannot be read. {error.cause}", fix) from None


def read_rules(project: Project) -> dict[str, Rule]:
    """Return the committed rules by file path. Raises if any is unreadable."""
    rules, errors = read_valid_rules(project)
    if errors:
        raise errors[0]
    return rules


def read_valid_rules(project: Project) -> tuple[dict[str, Rule], list[InvalidInputError]]:
    """Return the readable rules by file path, and an error for each of the others."""
    rules, errors = {}, []
    for name in list_directory(project.get_path(RULES_DIRECTORY)):
        path = f"{RULES_DIRECTORY}/{name}"
        if name.lower().endswith(".json"):
            try:
                rules[path] = parse_rule(read_committed(project.get_path(path), path) or "", path)
            except InvalidInputError as error:
                errors.append(error)
    return rules, errors


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a rule's `pattern` in multiline mode, or raise InvalidInputError."""
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        fix = r"It is a Python regular expression: write a literal `(` as `\(`."
        raise InvalidInputError(f"The pattern `{pattern}` is not valid: {error}.", fix) from None


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that would block every write, or stall the hook."""
    if len(pattern) > _MAX_PATTERN_LENGTH:
        raise InvalidInputError(
            f"The pattern is over {_MAX_PATTERN_LENGTH} characters.", "Split the rule."
        )
    if compile_pattern(pattern).search("") is not None:
        raise InvalidInputError(f"The pattern `{pattern}` matches empty text.", "Make it narrower.")
    if re.search(_NESTED_REPEAT_PATTERN, pattern):
        cause = f"The pattern `{pattern}` repeats a repetition, which can take exponential time."
        raise InvalidInputError(cause, "Repeat only once: write `a+` for `(a+)+`.")

"""The values that the model of a Python program holds: text, numbers, lists, and those below.

Anything else is `UNKNOWN`, which is text too. A list that holds it has items that are not known.
"""

import re

from mokata.records import Record
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN, join_fragments


class DottedName(Record):
    """Something imported or built in, by its dotted name."""

    dotted: str


class FilePath(Record):
    text: str


class OpenFile(Record):
    path: str
    appends: bool
    """False for `r+`, where a write may land anywhere."""


def is_known(value: object, depth: int = 3) -> bool:
    """Return whether `value` contains nothing unknown."""
    if isinstance(value, list | tuple):
        return (
            depth > 0 and len(value) < 20_000 and all(is_known(item, depth - 1) for item in value)
        )
    if isinstance(value, str):
        return UNKNOWN not in value
    return isinstance(value, int | re.Match | None)


def convert_to_text(value: object) -> str:
    """Return the text of a string, integer or path, or else UNKNOWN."""
    if isinstance(value, FilePath):
        return value.text
    return str(value) if isinstance(value, str | int) else UNKNOWN


def build_partial_text(*values: object) -> str:
    """Return an unknown value that may contain the text of `values`."""
    parts = [""]
    for value in values:
        items = value if isinstance(value, list | tuple) else [value]
        parts += [item for item in items if isinstance(item, str) and item != UNKNOWN]
    if sum(map(len, parts)) > MAX_TEXT_LENGTH:
        return UNKNOWN
    return join_fragments(*parts)


def format_template(template: str, placeholder: str, values: list[object]) -> str:
    """Format a `template` whose only placeholders are `%s` or `{}`."""
    first, *rest = template.split(placeholder)
    if len(rest) != len(values) or any(placeholder[0] in part for part in (first, *rest)):
        return build_partial_text(template, *values)
    return first + "".join(
        convert_to_text(item) + part for item, part in zip(values, rest, strict=True)
    )


def join_paths(*parts: object) -> str:
    """Join `parts` as `os.path.join` does."""
    joined = ""
    for part in map(convert_to_text, parts):
        joined = part if part.startswith("/") or joined in ("", ".") else f"{joined}/{part}"
    return joined or "."

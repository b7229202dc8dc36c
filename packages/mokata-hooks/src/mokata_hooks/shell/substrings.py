"""`${name#...}`, `${name%...}`, `${name/.../...}`, and changes of case."""

import re

from mokata_hooks.shell import globs
from mokata_hooks.shell.context import Expander, ShellContext
from mokata_hooks.shell.state import UNKNOWN

MAX_VALUE_LENGTH = 300
"""The limit on a value that a pattern is removed from, since every length is tried."""


def apply_substring_operator(
    shell: ShellContext, value: str, suffix: str, expand_unsplit: Expander, expand_pattern: Expander
) -> str:
    """Apply the operator in `suffix`, such as `%.py`, to `value`."""
    operator = suffix[:2] if suffix[:2] in ("##", "%%", "//", "^^", ",,") else suffix[0]
    source, replacement = suffix[len(operator) :], ""
    if operator[0] == "/":
        source, replacement = [*re.split(r"(?<!\\)/", source, maxsplit=1), ""][:2]
    pattern = expand_pattern(shell, source)
    replacement = expand_unsplit(shell, replacement)
    if (
        UNKNOWN in value + pattern
        or len(value) > MAX_VALUE_LENGTH
        or len(pattern) > globs.MAX_PATTERN_LENGTH
    ):
        return UNKNOWN
    if operator[0] in "#%":
        return _trim_pattern(value, pattern, operator)
    if operator[0] == "/" and pattern[:1] not in "#%":
        count = int(operator == "/")
        return re.sub(globs.compile_glob(pattern), lambda _: replacement, value, count=count)
    return {"^^": value.upper(), ",,": value.lower()}.get(suffix, UNKNOWN)


def _trim_pattern(value: str, pattern: str, operator: str) -> str:
    sizes = range(len(value) + 1)
    for size in reversed(sizes) if len(operator) == 2 else sizes:
        if operator[0] == "#":
            removed, remainder = value[:size], value[size:]
        else:
            remainder, removed = value[: len(value) - size], value[len(value) - size :]
        if globs.matches_glob(pattern, removed):
            return remainder
    return value

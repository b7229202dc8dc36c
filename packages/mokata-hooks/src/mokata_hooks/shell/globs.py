"""Match glob patterns against text, and expand them to paths."""

import re
from functools import cache
lazy import fnmatch

from mokata_hooks.shell.quoting import has_wildcard
from mokata_hooks.shell.state import UNKNOWN
lazy from mokata_hooks.shell.context import ShellContext

MAX_PATTERN_LENGTH = 1000
"""A longer pattern is not compiled. File names are shorter, so it matches nothing."""


@cache
def compile_glob(pattern: str) -> re.Pattern[str]:
    """Compile a glob pattern, in which `*` also matches `/`, to a regular expression."""
    # fnmatch knows no backslash, and negates only with `!`. Its result ends with an anchor.
    return re.compile(
        fnmatch.translate(re.sub(r"(?s)\\(.)|\[\^", _convert_for_fnmatch, pattern))[:-2]
    )


def _convert_for_fnmatch(match: re.Match[str]) -> str:
    if escaped := match[1]:
        return f"[{escaped}]" if has_wildcard(escaped) else escaped
    return "[!"


def matches_glob(pattern: str, text: str) -> bool:
    """Return whether all of `text` matches the glob `pattern`."""
    # Most patterns are a literal name or suffix, which need no compiling.
    if "\\" not in pattern and not has_wildcard(pattern.removeprefix("*")):
        return text.endswith(pattern[1:]) if pattern.startswith("*") else text == pattern
    return len(pattern) <= MAX_PATTERN_LENGTH and bool(compile_glob(pattern).fullmatch(text))


def expand_glob(shell: ShellContext, pattern: str, is_recursive: bool = True) -> list[str]:
    """Return the existing paths that match `pattern`. If `is_recursive`, `**` matches any depth."""
    files, sample = shell.findings.files, shell.findings.budget.sample
    paths = [""]
    parts = pattern.split("/")
    for index, part in enumerate(parts):
        separator = "/" if index < len(parts) - 1 else ""
        if part == "**" and separator and is_recursive:
            paths = [
                path for base in sample(paths, UNKNOWN) for path in _list_directories(shell, base)
            ]
        elif has_wildcard(part):
            paths = [
                base + name + separator
                for base in sample(paths, UNKNOWN)
                for name in files.list_names(files.resolve_path(shell.cwd, base or "."))
                if (part[0] == "." or name[0] != ".") and matches_glob(part, name)
            ]
        else:
            paths = [base + re.sub(r"\\(.)", r"\1", part) + separator for base in paths]
    exists = files.is_directory if pattern.endswith("/") else files.exists
    return [name for name in paths if exists(files.resolve_path(shell.cwd, name))]


def _list_directories(shell: ShellContext, base: str) -> list[str]:
    files = shell.findings.files
    entries = files.walk(
        files.resolve_path(shell.cwd, base or "."), lambda name: name.startswith(".")
    )
    return [base] + [f"{base}{name}/" for name, is_directory in entries if is_directory]

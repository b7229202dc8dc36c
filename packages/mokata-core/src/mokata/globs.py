"""The glob patterns of specs and settings."""

import sys
lazy from fnmatch import fnmatchcase

from mokata.memoization import memoize
from mokata.text import normalize_unicode

_MAX_ALTERNATIVE_COUNT = 16
_WILDCARD_CHARACTERS = frozenset("*?[")
_IGNORES_CASE = sys.platform in ("win32", "darwin")


def matches_globs(path: str, patterns: tuple[str, ...]) -> bool:
    """Return whether a project-relative path matches any of `patterns`.

    `*` also matches `/`, `**/` may match no directory, `{a,b}` matches either alternative, and a
    directory matches everything under it.
    """
    prefixes, wildcards = _compile_patterns(tuple(patterns), _IGNORES_CASE)
    path = normalize_unicode(path.lower() if _IGNORES_CASE else path)
    return f"{path}/".startswith(prefixes) or any(
        _matches_wildcard(path, wildcard) for wildcard in wildcards
    )


def _matches_wildcard(path: str, wildcard: str) -> bool:
    """Match a single run of stars directly, so that the hook need not import `re`."""
    start, star, end = wildcard.partition("*")
    end = end.lstrip("*")
    if star and _WILDCARD_CHARACTERS.isdisjoint(start + end):
        return path.startswith(start) and path[len(start) :].endswith(end)
    return fnmatchcase(path, wildcard)


@memoize
def _compile_patterns(
    patterns: tuple[str, ...], ignores_case: bool
) -> tuple[tuple[str, ...], list[str]]:
    """Convert `patterns` to path prefixes and `fnmatch` patterns, shortest first."""
    prefixes, wildcards = list[str](), list[str]()
    pending = [
        normalize_unicode(pattern.lower() if ignores_case else pattern) for pattern in patterns
    ]
    while pending:
        pattern = pending.pop().replace("\\", "/").removeprefix("./").rstrip("/")
        prefixes.append("" if pattern == "." else f"{pattern}/")
        start, _, rest = pattern.partition("{")
        alternatives, closed, end = rest.partition("}")
        if closed and "," in alternatives and pattern.count(",") <= _MAX_ALTERNATIVE_COUNT:
            pending += (start + alternative + end for alternative in alternatives.split(","))
        elif not _WILDCARD_CHARACTERS.isdisjoint(pattern):
            # Brackets are a character class, but also occur in paths such as `app/[id]`.
            variants = {pattern, pattern.replace("[", "[[]")}
            wildcards += variants | {variant.replace("**/", "") for variant in variants}
    return tuple(prefixes), sorted(wildcards, key=len)

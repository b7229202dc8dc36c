"""Model the `re` module. A pattern is really applied if its running time is bounded."""

import re

from mokata.records import Record
from mokata_hooks.shell import regexes
from mokata_hooks.shell.python.values import (
    DottedName,
    build_partial_text,
    convert_to_text,
    is_known,
)
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN

SEARCH_METHODS = ("search", "match", "fullmatch")
REPLACE_METHODS = ("sub", "subn")


class RegexValue(Record):
    source: str
    flags: object


def call_regex_function(name: str, args: list[object], kwargs: dict[str, object]) -> object:
    """Call the `re` function `name`. The pattern never counts as written text."""
    first, *rest = args or [UNKNOWN]
    flags = kwargs.get("flags", 0)
    if len(rest) == {"compile": 1, **dict.fromkeys(SEARCH_METHODS, 2)}.get(name):
        flags = rest.pop()
    pattern = first if isinstance(first, RegexValue) else RegexValue(convert_to_text(first), flags)
    return pattern if name == "compile" else call_pattern_method(pattern, name, rest, kwargs)


def call_pattern_method(
    pattern: RegexValue, name: str, args: list[object], kwargs: dict[str, object]
) -> object:
    """Call the method `name` of a compiled `pattern`."""
    texts = [convert_to_text(arg) for arg in args[:2]]
    count = kwargs.get("count", [*args, 0, 0, 0][2])
    try:
        if name in SEARCH_METHODS and len(args) == 1:
            return getattr(_compile_pattern(pattern, texts), name)(texts[0])
        if name in REPLACE_METHODS and len(args) in (2, 3) and isinstance(count, int):
            replacement, text = texts
            if len(text) * len(replacement) < MAX_TEXT_LENGTH * 20:
                changed, replacement_count = _compile_pattern(pattern, texts).subn(
                    replacement, text, count
                )
                return changed if name == "sub" else [changed, replacement_count]
    except regexes.InexactError, re.error, ValueError, IndexError, OverflowError:
        pass
    return build_partial_text(*texts[::-1])


def call_match_method(match: re.Match[str], name: str, args: list[object]) -> object:
    """Call the method `name` of `match`."""
    try:
        return getattr(match, name)(*args) if name in ("group", "start", "end") else UNKNOWN
    except IndexError, TypeError:
        return UNKNOWN


def _compile_pattern(pattern: RegexValue, texts: list[str]) -> re.Pattern[str]:
    flags, source = pattern.flags, pattern.source
    if isinstance(flags, DottedName):
        flags = re.RegexFlag.__members__.get(flags.dotted.removeprefix("re."))
    if not (is_known([source, *texts]) and isinstance(flags, int)) or flags & re.DEBUG:
        raise regexes.InexactError
    spans_lines = flags & re.DOTALL or re.search(r"\\[snWD]|\[\^|\(\?|\n", source)
    text_length = len(texts[-1]) if spans_lines else regexes.get_max_line_length(texts[-1])
    return regexes.compile_bounded_regex(source, flags, text_length)

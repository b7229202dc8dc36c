"""Formatting and escaping the text that mokata prints."""

lazy import difflib
lazy import shlex
lazy from collections.abc import Iterable
lazy from unicodedata import normalize

lazy from mokata.invisible_characters import escape_invisible

BLANK_CHARACTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0").union(
    map(chr, (*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)))
)
"""These have no glyph, although `str.isprintable` accepts them."""


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` followed by the singular or plural form of `noun`."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Iterable[str], limit: int = 5) -> str:
    """Join the first `limit` items, and count the rest."""
    all_items = list(items)
    suffix = f" and {len(all_items) - limit} more" if len(all_items) > limit else ""
    return escape_newlines(", ".join(all_items[:limit])) + suffix


def split_commas(names: str) -> tuple[str, ...]:
    """Split an argument such as `--files a.py, b.py` into its distinct items."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, names.split(",")))))


def escape_control_characters(text: str) -> str:
    """Escape control and invisible characters, except newlines and tabs. Every output calls it."""
    if text.replace("\n", "").isprintable() and BLANK_CHARACTERS.isdisjoint(text):
        return text
    return escape_invisible(text, BLANK_CHARACTERS)


def escape_newlines(text: str) -> str:
    """Replace each newline with `↵`, so that a value cannot start a line of mokata's output.

    The mark is not a word character, so the secret scanner still sees a boundary there.
    """
    return text.replace("\n", "↵")


def join_lines(lines: Iterable[str]) -> str:
    """Join `lines` so that each stays one line, whatever values it contains."""
    return "\n".join(map(escape_newlines, lines))


def quote_block(text: str, indent_width: int = 2) -> list[str]:
    """Split a user's multi-line text into lines, each with a prefix that marks it as quoted."""
    return [f"{' ' * indent_width}| {line}" for line in text.rstrip("\n").split("\n")]


def quote_argument(argument: str) -> str:
    """Quote `argument` for a suggested shell command, so that output escaping preserves it."""
    if (
        escape_control_characters(argument) == argument
        and "\n" not in argument
        and "\t" not in argument
    ):
        return shlex.quote(argument)
    data = argument.encode(errors="surrogateescape" if _is_file_name(argument) else "replace")
    literal = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\{b:03o}" for b in data)
    return f"$'{''.join(literal)}'"


def _is_file_name(text: str) -> bool:
    """Whether each surrogate in `text` stands for an undecodable byte."""
    return not any("\ud800" <= c < "\udc80" or "\udcff" < c <= "\udfff" for c in text)


def normalize_unicode(text: str) -> str:
    """Convert `text` to NFC. macOS returns file names in decomposed form."""
    if text.isascii():
        return text
    return normalize("NFC", text)


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace with one space, and strip both ends."""
    return " ".join(text.split())


def format_diff(before: str, after: str, name: str) -> str:
    """Return the unified diff from `before` to `after`, for the file `name`."""
    old_lines, new_lines = _split_lines(before), _split_lines(after)
    return join_lines(difflib.unified_diff(old_lines, new_lines, name, name, lineterm=""))


def _split_lines(text: str) -> list[str]:
    """`str.splitlines` would also drop form feeds and Unicode separators from a diff."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []

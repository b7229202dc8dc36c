"""Editing JSON, with or without comments, while preserving all other bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any

from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.storage.documents import parse_json_object

KeyPath = Sequence[str | int]

_STRING_PATTERN = r'"(?:[^"\\]|\\.)*+"'
_COMMENT_PATTERN = re.compile(rf"({_STRING_PATTERN})|//[^\n]*|/\*(?:.*?\*/|(.*))", re.DOTALL)
_TRAILING_COMMA_PATTERN = re.compile(rf"({_STRING_PATTERN})|,(?=\s*+[\]}}])")
_SEPARATOR_PATTERN = re.compile(r"[\s,:]*")
_LINE_END_PATTERN = re.compile(r",?[ \t]*\r?\n")
_DECODER = json.JSONDecoder()


class _Span(Record):
    key: str | int
    start: int
    """The offset at which the member begins, including its key."""
    value_start: int
    end: int


class JsoncDocument:
    """An editable JSON object. Removing the last addition restores the previous text."""

    def __init__(self, text: str | None, name: str, *, allows_comments: bool) -> None:
        self._name = name
        self._allows_comments = allows_comments
        self._load_text(text if text and text.strip() else "{}\n")

    def get(self, keys: KeyPath) -> Any:
        """Return the value at `keys`, or None."""
        value: Any = self.data
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            else:
                value = value[key] if isinstance(value, list) and isinstance(key, int) else None
        return value

    def set(self, keys: KeyPath, value: object) -> None:
        """Set the member at `keys`, creating its parent objects."""
        if self.get(keys) == value:
            return
        *parent_keys, key = keys
        parent = self._require_type(dict, parent_keys)
        if parent is None:
            self.set(parent_keys, {key: value})
        elif key in parent:
            span = self._find_span(keys)
            text = self._render_value(value, self._get_margin(span.start))
            self._splice_text((span.value_start, span.end, text))
        else:
            self._insert_member(parent_keys, f"{json.dumps(key)}: ", value)

    def append(self, keys: KeyPath, value: object) -> None:
        """Append `value` to the list at `keys`, creating the list if needed."""
        if self._require_type(list, keys) is None:
            self.set(keys, [value])
        else:
            self._insert_member(keys, "", value)

    def remove(self, keys: KeyPath) -> None:
        """Remove the member or item at `keys`, and each container that becomes empty."""
        parent_keys = keys[:-1]
        span, siblings = self._find_span(keys), self._list_members(self._find_span(parent_keys))
        deletions = [(self._find_whitespace_start(span.start), span.end, "")]
        if self._uncommented[span.end :].lstrip().startswith(","):
            deletions.append(self._build_comma_deletion(span))
        elif len(siblings) > 1:
            deletions.append(self._build_comma_deletion(siblings[-2]))
        is_at_line_end = _LINE_END_PATTERN.match(self.text, span.end)
        if self._is_after_line_comment(span.start) and not is_at_line_end:
            deletions[0] = (span.start, span.end, "")
        self._splice_text(*deletions)
        if parent_keys and self._is_blank(self._find_span(parent_keys)):
            self.remove(parent_keys)

    def _load_text(self, text: str) -> None:
        self.text = self._uncommented = self._strict_text = text
        if self._allows_comments:
            self._uncommented = _COMMENT_PATTERN.sub(_blank_match, text)
            self._strict_text = convert_to_strict_json(text)
        self.data = parse_json_object(self._strict_text, self._name)

    def _require_type(self, expected_type: type, keys: KeyPath) -> Any:
        value = self.get(keys)
        if value is not None and not isinstance(value, expected_type):
            expected = "a list" if expected_type is list else "an object"
            cause = f"{self._name}: `{'.'.join(map(str, keys))}` is not {expected}."
            raise InvalidInputError(cause, "Correct it there.")
        return value

    def _find_span(self, keys: KeyPath) -> _Span:
        start = self._strict_text.index("{")
        span = _Span("", start, start, len(self._strict_text.rstrip()))
        for key in keys:
            span = next(member for member in self._list_members(span) if member.key == key)
        return span

    def _list_members(self, container: _Span) -> list[_Span]:
        members: list[_Span] = []
        start = self._skip_separators(container.value_start + 1)
        while start < container.end - 1:
            key, value_start = len(members), start
            if self._strict_text[container.value_start] == "{":
                key, key_end = _DECODER.raw_decode(self._strict_text, start)
                value_start = self._skip_separators(key_end)
            _, end = _DECODER.raw_decode(self._strict_text, value_start)
            members.append(_Span(key, start, value_start, end))
            start = self._skip_separators(end)
        return members

    def _skip_separators(self, position: int) -> int:
        match = _SEPARATOR_PATTERN.match(self._strict_text, position)
        return match.end() if match else position

    def _insert_member(self, keys: KeyPath, label: str, value: object) -> None:
        container = self._find_span(keys)
        members, closing_offset = self._list_members(container), container.end - 1
        offset = self._find_whitespace_start(closing_offset)
        outer_margin = self._get_margin(container.value_start)
        margin = outer_margin + self._detect_indent()
        if self._is_blank(container):
            member = f"\n{margin}{label}{self._render_value(value, margin)}"
            self._splice_text(
                (container.value_start + 1, closing_offset, f"{member}\n{outer_margin}")
            )
            return
        if "\n" in self.text[container.value_start : closing_offset]:
            margin = self._get_margin(members[-1].start) if members else margin
            member = f"\n{margin}{label}{self._render_value(value, margin)}"
        else:
            member = f" {label}{json.dumps(value, ensure_ascii=False)}"
        if not members:
            self._splice_text((offset, offset, member))
        elif "," in self._uncommented[members[-1].end : closing_offset]:
            self._splice_text((offset, offset, f"{member},"))
        else:
            end = members[-1].end
            self._splice_text((end, offset, f",{self.text[end:offset]}{member}"))

    def _render_value(self, value: object, margin: str) -> str:
        text = json.dumps(value, indent=self._detect_indent(), ensure_ascii=False)
        return text.replace("\n", f"\n{margin}")

    def _detect_indent(self) -> str:
        match = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        return match[1] if match else "  "

    def _get_margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _is_blank(self, container: _Span) -> bool:
        return not self.text[container.value_start + 1 : container.end - 1].strip()

    def _find_whitespace_start(self, position: int) -> int:
        """Exclude the trailing spaces of a previous line."""
        start = len(self.text[:position].rstrip())
        line_end = re.search(r"\r?\n", self.text[start:position])
        return start + line_end.start() if line_end else start

    def _is_after_line_comment(self, position: int) -> bool:
        before = self.text[:position].rstrip()
        return before[-1] != self._uncommented[len(before) - 1] and not before.endswith("*/")

    def _build_comma_deletion(self, span: _Span) -> tuple[int, int, str]:
        comma = self._uncommented.index(",", span.end)
        return comma, comma + 1, ""

    def _splice_text(self, *changes: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, replacement in sorted(changes, reverse=True):
            text = text[:start] + replacement + text[end:]
        self._load_text(text)


def convert_to_strict_json(text: str) -> str:
    """Replace comments and trailing commas with spaces, which preserves all offsets."""
    return _TRAILING_COMMA_PATTERN.sub(_blank_match, _COMMENT_PATTERN.sub(_blank_match, text))


def coerce_list(value: object) -> list[Any]:
    """Return `value` if it is a list, or else []: a user's file may hold any type."""
    return value if isinstance(value, list) else []


def _blank_match(match: re.Match[str]) -> str:
    """Keep strings, and unterminated comments for the parser to reject."""
    return match[0] if match.lastindex else re.sub(r"[^\n]", " ", match[0])

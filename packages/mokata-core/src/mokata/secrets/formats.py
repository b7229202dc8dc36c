"""Detectors for credentials that have a recognizable format."""

import re
from collections.abc import Iterator

from mokata.secrets.candidates import SecretCandidate, SecretEvidence
from mokata.secrets.vendors import INFIX_FORMATS, PREFIXED_FORMATS

_PREFIXES = [
    (kind, prefix, body) for kind, prefixes, body in PREFIXED_FORMATS for prefix in prefixes.split()
]
# Escapes end in a letter or a digit, yet a token may follow them: \n, %3D, a terminal colour.
_ESCAPE_PATTERN = r"(?:\\[nrt]|\\u00[0-9a-fA-F]{2}|%[0-9A-F]{2}|\[[0-9;]*m)$"
_BLOB_MARGIN = 24

_JWT_PATTERN = r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.(?:eyJ[\w-]{4,}+\.|(?:[\w-]*+\.){3})([\w-]{20,}+)"

_KEY_HEADER_PATTERN = r"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d{1,3}"
_KEY_LINE_PATTERN = r"(?<!\\)(?:[A-Za-z0-9+/]|\\/){40,}+=*"
_KEY_FOOTER_PATTERN = r"-{4,5} ?END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# Key lines may be indented, quoted, joined or commented, and headers may stand before the first.
_MAX_PREAMBLE_LENGTH, _MAX_SEPARATOR_LENGTH = 200, 80
# "PRIVATE KEY" in each of its three alignments, inside a PEM file that was encoded once more.
_ENCODED_KEY_PATTERN = (
    r"LS0tLS1CRUdJTi\w{0,16}(?:UFJJVkFURSBL|BSSVZBVEUgS0|QUklWQVRFIEt)([\w+/]{80,}=*)"
)


def iter_vendor_tokens(text: str) -> Iterator[SecretCandidate]:
    """Yield the tokens in `text` that match a documented vendor format."""
    for kind, literal, pattern in _iter_formats(text):
        if literal in text:
            for match in re.finditer(pattern, text, re.ASCII):
                if is_standalone_token(text, *match.span()):
                    yield SecretCandidate(
                        kind, SecretEvidence.FORMAT, *match.span(), match[0], match[1]
                    )


def iter_private_keys(text: str) -> Iterator[SecretCandidate]:
    """Yield private keys. A header needs key material, as code that parses keys has headers too."""
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return
    end = 0
    for header in re.finditer(_KEY_HEADER_PATTERN, text):
        if header.start() >= end:
            lines, end = _read_key_lines(text, header.end())
            # Without the layout, a key stays the same token when it is indented or quoted anew.
            if key := "".join(lines):
                yield SecretCandidate("private-key", SecretEvidence.FORMAT, header.end(), end, key)


def is_standalone_token(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is not part of a longer word or of encoded data."""
    before, after = text[max(0, start - _BLOB_MARGIN) : start], text[end : end + _BLOB_MARGIN]
    if _is_alnum(after[:1]) or (_is_alnum(before[-1:]) and not re.search(_ESCAPE_PATTERN, before)):
        return False
    in_blob = any(len(side) == _BLOB_MARGIN and _is_base64(side) for side in (before, after))
    return not (in_blob and _is_base64(text[start:end]))


def _iter_formats(text: str) -> Iterator[tuple[str, str, str]]:
    yield "jwt", "eyJ", _JWT_PATTERN
    yield "private-key", "LS0tLS1CRUdJTi", _ENCODED_KEY_PATTERN
    for kind, prefix, body in _PREFIXES:
        if prefix in text:
            yield kind, prefix, f"{re.escape(prefix)}({body})"
    yield from INFIX_FORMATS


def _read_key_lines(text: str, position: int) -> tuple[list[str], int]:
    """Return the lines of the key that starts at `position`, and its end offset."""
    lines: list[str] = []
    max_offset = _MAX_PREAMBLE_LENGTH
    while line := _compile_key_line_pattern(max_offset).match(text, position):
        lines.append(line[1])
        position, max_offset = line.end(), _MAX_SEPARATOR_LENGTH
    if text.startswith(("...", "\u2026"), position) and len(lines) < 3:
        return [], position  # Documentation shows how a key begins.
    footer = re.compile(_KEY_FOOTER_PATTERN).search(text, position, position + _MAX_PREAMBLE_LENGTH)
    return lines, footer.start() if footer else position


def _compile_key_line_pattern(max_offset: int) -> re.Pattern[str]:
    return re.compile(f"(?s)(?:(?!END |BEGIN ).){{0,{max_offset}}}?({_KEY_LINE_PATTERN})")


def _is_alnum(text: str) -> bool:
    return text.isascii() and text.isalnum()


def _is_base64(text: str) -> bool:
    return _is_alnum(text.replace("+", "0").replace("/", "0"))

"""The checksum marker on the last line of a generated file.

It distinguishes the file from the user's own and detects edits, in any clone and with no other
record.
"""

import re
from enum import StrEnum

from mokata.digests import hash_text

_COMMENT_FORMATS = {"md": "<!-- {} -->", "js": "// {}"}
_MARKER_PATTERN = re.compile(
    r"^.{0,5}Written by mokata setup \(v1 ([0-9a-f]{8})\).*\n?", re.MULTILINE
)


class FileAuthor(StrEnum):
    NOBODY = "nobody"
    MOKATA = "mokata"
    BOTH = "both"
    """mokata wrote it, and somebody has edited it."""
    USER = "user"


def append_marker(text: str, path: str) -> str:
    """Return `text` with a checksum marker in the comment syntax of `path`."""
    comment = _COMMENT_FORMATS.get(path.rpartition(".")[2], "# {}")
    return f"{text}\n{comment.format(f'Written by mokata setup (v1 {_compute_checksum(text)})')}\n"


def detect_author(text: str | None) -> FileAuthor:
    """Return who wrote `text`, according to its marker. None means a missing file."""
    if text is None:
        return FileAuthor.NOBODY
    marker = _MARKER_PATTERN.search(text)
    if marker is None:
        return FileAuthor.USER
    is_unedited = marker[1] == _compute_checksum(_MARKER_PATTERN.sub("", text))
    return FileAuthor.MOKATA if is_unedited else FileAuthor.BOTH


def _compute_checksum(text: str) -> str:
    return hash_text(text.strip())[:8]

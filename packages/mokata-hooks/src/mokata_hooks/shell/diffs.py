"""Read unified diffs, as `patch`, `git apply` and `git am` do, and apply them to text."""

import re
from enum import StrEnum

from mokata.records import Record
from mokata_hooks.patches import MAX_COMPARISONS, find_lines
from mokata_hooks.shell.state import UNKNOWN, join_fragments, split_lines

NO_FILE = "/dev/null"
HUNK_HEADER_PATTERN = r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@"


class FileDiffKind(StrEnum):
    EDIT = "edit"
    RENAME = "rename"
    COPY = "copy"
    BINARY = "binary"


class Hunk(Record):
    old_start: int
    new_start: int
    lines: tuple[str, ...]
    """Each starts with its mark, and keeps its line break unless the file has none there."""

    has_correct_counts: bool
    """Whether the header counts the lines correctly."""

    def select_lines(self, marks: str) -> list[str]:
        """Return the text of the lines whose first character is in `marks`."""
        return [line[1:] for line in self.lines if line[0] in marks]


class FileDiff(Record):
    old: str
    new: str
    """Names as the diff has them, prefix included, or `NO_FILE`."""

    hunks: tuple[Hunk, ...] = ()
    kind: FileDiffKind = FileDiffKind.EDIT

    def reverse(self) -> FileDiff:
        """Return the diff that undoes this one."""
        opposite_marks = {"+": "-", "-": "+", " ": " "}
        hunks = tuple(
            Hunk(
                hunk.new_start,
                hunk.old_start,
                tuple(opposite_marks[line[0]] + line[1:] for line in hunk.lines),
                hunk.has_correct_counts,
            )
            for hunk in self.hunks
        )
        return FileDiff(self.new, self.old, hunks, self.kind)

    def can_apply(self, text: str) -> bool:
        """Return False if `text` lacks a removed line, as when the diff is already applied."""
        present = {line.strip() for line in text.split("\n")}
        removed = (line.strip() for hunk in self.hunks for line in hunk.select_lines("-"))
        return UNKNOWN in text or all(line in present or UNKNOWN in line for line in removed)

    def apply(self, text: str) -> str:
        """Return the patched `text`, or only the added lines if a hunk does not apply exactly."""
        patched = (
            None
            if self.kind is FileDiffKind.BINARY
            else _apply_hunks(split_lines(text), self.hunks)
        )
        if patched is not None:
            return patched
        return join_fragments(text, *("".join(hunk.select_lines("+")) for hunk in self.hunks))


def _apply_hunks(lines: list[str], hunks: tuple[Hunk, ...]) -> str | None:
    if len(lines) * len(hunks) > MAX_COMPARISONS:
        return None
    result: list[str] = []
    copied_end = shift = 0
    for hunk in hunks:
        old = hunk.select_lines(" -")
        index = max(hunk.old_start - bool(old) + shift, copied_end)
        if lines[index : index + len(old)] != old:
            # If the hunk matches at a second index, the result depends on the program.
            match_index = copied_end + find_lines(lines[copied_end:], old)
            if match_index < copied_end or find_lines(lines[match_index + 1 :], old) >= 0:
                return None
            shift, index = shift + match_index - index, match_index
        if not hunk.has_correct_counts or lines[index : index + len(old)] != old:
            return None
        result += lines[copied_end:index] + hunk.select_lines(" +")
        copied_end = index + len(old)
    *leading, last = [*result, *lines[copied_end:]] or [""]
    return "".join(line.removesuffix("\n") + "\n" for line in leading) + last


def parse_diffs(text: str) -> list[FileDiff]:
    """Parse a unified diff into one FileDiff per file."""
    lines = split_lines(text.removeprefix("\ufeff"))
    if lines and all(line.endswith("\r\n") for line in lines[:3]):
        lines = [line.replace("\r\n", "\n") for line in lines]
    file_diffs: list[FileDiff] = []
    hunks: list[list[Hunk]] = []
    is_in_header, index = False, 0
    while index < len(lines):
        line = lines[index].rstrip("\r\n")
        if line.startswith("diff --git ") or (_is_header(lines, index) and not is_in_header):
            file_diffs.append(FileDiff(*_parse_git_names(line.removeprefix("diff --git "))))
            hunks.append([])
            is_in_header = True
        if file_diffs and line.startswith("@@"):
            hunk, index = _parse_hunk(lines, index)
            hunks[-1].append(hunk)
            is_in_header = False
            continue
        if is_in_header:
            file_diffs[-1] = _apply_header_line(file_diffs[-1], line)
        index += 1
    return [
        diff.replace(hunks=tuple(file_hunks))
        for diff, file_hunks in zip(file_diffs, hunks, strict=True)
    ]


def _is_header(lines: list[str], index: int) -> bool:
    return lines[index].startswith("--- ") and "".join(lines[index + 1 : index + 2]).startswith(
        "+++ "
    )


def _parse_git_names(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    return _parse_name(text[:middle]), _parse_name(text[middle + 1 :])


def _parse_name(text: str) -> str:
    if not text.startswith('"'):
        return re.split(r"\t| \d{4}-\d\d-\d\d ", text)[0].strip()
    quoted = text[1:].rpartition('"')[0].encode(errors="replace")
    escaped = re.sub(
        rb"\\([0-3][0-7]{2}|.)",
        lambda match: bytes([int(match[1], 8)]) if match[1][1:] else match[1],
        quoted,
    )
    return escaped.decode(errors="replace")


def _apply_header_line(diff: FileDiff, line: str) -> FileDiff:
    first, _, rest = line.partition(" ")
    if first in ("---", "+++"):
        return diff.replace(**{"old" if first == "---" else "new": _parse_name(rest)})
    if first in ("rename", "copy") and rest.startswith(("from ", "to ")):
        side, _, name = rest.partition(" ")
        # These lines leave out the prefix that the others have.
        changes = {"old" if side == "from" else "new": "x/" + _parse_name(name)}
        return diff.replace(**changes, kind=FileDiffKind(first))
    if line.startswith(("new file mode", "deleted file mode")):
        return diff.replace(**{"old" if first == "new" else "new": NO_FILE})
    is_binary = line.startswith(("GIT binary", "Binary files"))
    return diff.replace(kind=FileDiffKind.BINARY) if is_binary else diff


def _parse_hunk(lines: list[str], index: int) -> tuple[Hunk, int]:
    """Models often miscount, so a hunk continues while its lines have a hunk's syntax."""
    header = re.match(HUNK_HEADER_PATTERN, lines[index])
    old_start, old_count, new_start, new_count = (
        map(int, header.groups("1")) if header else (1, -1, 1, -1)
    )
    body: list[str] = []
    while (index := index + 1) < len(lines):
        line, is_complete = lines[index], old_count == new_count == 0
        if line.startswith("\\") and body:
            body[-1] = body[-1].removesuffix("\n")
            continue
        is_next_file = _is_header(lines, index) and "".join(
            lines[index + 2 : index + 3]
        ).startswith("@@")
        if line[0] not in "+- \n" or is_next_file or (is_complete and line in ("\n", "-- \n")):
            break
        body.append(" \n" if line == "\n" else line)
        old_count -= body[-1][0] != "+"
        new_count -= body[-1][0] != "-"
    return Hunk(old_start, new_start, tuple(body), old_count == new_count == 0), index

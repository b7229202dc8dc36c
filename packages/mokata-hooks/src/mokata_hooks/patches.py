"""The `*** Begin Patch` format, in which several coding agents send their edits."""

import os
lazy from collections.abc import Callable

from mokata.gates import FileWrite
from mokata.records import LightStrEnum, Record

MAX_FILE_BYTES = 2_000_000
MAX_COMPARISONS = 2_000_000
MOVE_MARKER = "*** Move to:"
END_OF_FILE_MARKER = "*** End of File"


class PatchAction(LightStrEnum):
    ADD = "*** Add File:"
    DELETE = "*** Delete File:"
    UPDATE = "*** Update File:"


class PatchSection(Record):
    """The part of a patch that concerns one file."""

    action: PatchAction
    name: str
    lines: tuple[str, ...]


def predict_patch_writes(text: str, cwd: str) -> tuple[FileWrite, ...]:
    """Return the patch's write to each file. A hunk that does not apply yields its added lines."""
    return compute_patch_writes(text, lambda name: _resolve_path(cwd, name), read_small_text_file)


def compute_patch_writes(
    text: str, locate: Callable[[str], str], read: Callable[[str], str | None]
) -> tuple[FileWrite, ...]:
    """Like `predict_patch_writes`, but resolve and read files with `locate` and `read`."""
    writes: dict[str, FileWrite] = {}
    for section in _parse_sections(text):
        path, lines = locate(section.name), section.lines
        if section.action is PatchAction.DELETE:
            writes[path] = FileWrite(path, is_deletion=True)
            continue
        if section.action is PatchAction.ADD:
            writes[path] = FileWrite(
                path, "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
            )
            continue
        previous = writes.get(path) or FileWrite(path, read(path))
        if lines and lines[0].strip().startswith(MOVE_MARKER):
            writes[path] = FileWrite(path, is_deletion=True)
            path, lines = locate(lines[0].strip().removeprefix(MOVE_MARKER).strip()), lines[1:]
        content = None if previous.content is None else _apply_hunks(previous.content, lines)
        added = "\n".join(line[1:] for line in lines if line.startswith("+"))
        previous_content = (writes[path].content or "",) if path in writes else ()
        fragments = tuple(filter(None, (*previous_content, *previous.fragments, added)))
        writes[path] = FileWrite(path, content, fragments if content is None else ())
    return tuple(writes.values())


def _resolve_path(cwd: str, name: str) -> str:
    return name if name[1:3] in (":/", ":\\") else os.path.join(cwd, name.removeprefix("./"))


def read_small_text_file(path: str) -> str | None:
    """Read `path` with its line endings intact. Return None if it is too large or not text."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
            return None
        with open(path, encoding="utf-8", newline="") as file:
            return file.read()
    except OSError, ValueError:
        return None


def _parse_sections(text: str) -> list[PatchSection]:
    sections: list[tuple[PatchAction | None, str, list[str]]] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        # In an update one space marks context. Some clients allow a header to be indented.
        is_context = sections and sections[-1][0] is PatchAction.UPDATE and line.startswith(" *")
        marker = line if is_context else line.lstrip(" \t\ufeff")
        header, colon, name = marker.partition(":")
        if header + colon in PatchAction.__members__.values() and name.strip():
            sections.append((PatchAction(header + colon), name.strip().replace("\0", ""), []))
        elif marker.startswith("*** End Patch"):
            sections.append((None, "", []))
        elif sections:
            sections[-1][2].append(line)
    return [PatchSection(action, name, tuple(lines)) for action, name, lines in sections if action]


def _split_hunks(lines: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """Each hunk's `@@` line, which names a line that comes before it, and its other lines."""
    hunks: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if line.startswith("@@"):
            hunks.append((line[2:].strip(), []))
        else:
            hunks[-1][1].append(line)
    return hunks


def _apply_hunks(text: str, patch: tuple[str, ...]) -> str | None:
    lines = text.removesuffix("\n").split("\n") if text else []
    hunks = _split_hunks(patch)
    if len(lines) * len(hunks) > MAX_COMPARISONS:
        return None
    result: list[str] = []
    appended: list[str] = []
    copied_end = search_start = 0
    for anchor, hunk in hunks:
        old = [line[1:] for line in hunk if line[:1] in ("", " ", "-")]
        new = [line[1:] for line in hunk if line[:1] in ("", " ", "+")]
        if anchor and (search_start := _find_lines_loosely(lines, [anchor], search_start) + 1) == 0:
            return None
        if not old:
            appended += new
            continue
        start = (
            max(search_start, len(lines) - len(old)) if END_OF_FILE_MARKER in hunk else search_start
        )
        index = _find_lines_loosely(lines, old, start)
        if index < 0 and old[-1] == "" and new[-1:] == [""] and len(old) > 1:
            old, new = old[:-1], new[:-1]
            index = _find_lines_loosely(lines, old, search_start)
        if index < 0:
            return None
        result += lines[copied_end:index] + new
        copied_end = search_start = index + len(old)
    return "".join(line + "\n" for line in result + lines[copied_end:] + appended)


def _find_lines_loosely(lines: list[str], expected: list[str], start: int) -> int:
    """Find `expected` in `lines`: exactly if possible, else ignoring surrounding whitespace."""
    for normalize in (str, str.rstrip, str.strip):
        index = find_lines(
            [normalize(line) for line in lines[start:]], [normalize(line) for line in expected]
        )
        if index >= 0:
            return start + index
    return -1


def find_lines(lines: list[str], expected: list[str]) -> int:
    """Return the first index of `expected` in `lines`, or -1. Text search keeps this linear."""
    text = "".join(f"\n{line}" for line in lines) + "\n"
    index = text.find("".join(f"\n{line}" for line in expected) + "\n")
    return index if index < 0 else text.count("\n", 0, index)

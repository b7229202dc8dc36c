"""Read the real file system defensively: a name may be invalid, and a file a pipe or huge."""

import os

from mokata.gates import FileWrite
from mokata_hooks.patches import read_small_text_file
from mokata_hooks.shell.state import UNKNOWN

MAX_SEARCHED_FRAGMENTS = 100
"""Searching the file for each fragment stays linear only below this count."""


def is_foreign_path(path: str) -> bool:
    """Return whether `path` is a Windows path that this system cannot look up."""
    if path[1:3] in (":/", ":\\") and path[0].isalpha():
        return os.name != "nt"
    return path[:1] == path[2:3] == "/" and path[1].isalpha() and not os.path.isdir(path[:2])


def join_cwd(cwd: str, name: str) -> str:
    """Join `name` to `cwd`, unless it is absolute or starts with UNKNOWN."""
    name = _replace_surrogates(name)
    if name.startswith(("/", UNKNOWN, "\\\\")) or name[1:3] in (":/", ":\\"):
        return name
    return f"{cwd.rstrip('/')}/{name}"


def _replace_surrogates(text: str) -> str:
    """A payload's JSON can hold half of a surrogate pair, which no file or name can."""
    return text.encode(errors="replace").decode()


def resolve_real_path(path: str) -> str:
    """Resolve the links in `path`. Return UNKNOWN if it is too long to exist."""
    return os.path.realpath(path).replace(os.sep, "/") if len(path) < 4096 else UNKNOWN


def is_mokata_path(path: str) -> bool:
    """Match state, programs and wiring, where even a mode change or failed write is reported."""
    *directories, name = ["", *path.lower().replace("\\", "/").split("/")]
    if name == ".mokata" or ".mokata" in directories:
        return True
    if name.startswith("mokata"):
        return directories[-1] in ("bin", "scripts", "site-packages")
    return name.startswith("settings") and directories[-1] == ".claude"


def is_incidental_state_write(write: FileWrite) -> bool:
    """Return whether a bulk operation's `write` to mokata's state is most likely harmless."""
    if "/.mokata/" not in write.path + "/":
        return False
    if not write.is_deletion:
        return not write.is_certain
    if "/.mokata/" in write.path and "?" not in write.path and not os.path.lexists(write.path):
        return True  # The bulk operation's own temporary file.
    is_empty = (
        not list_disk_names(write.path)
        if os.path.isdir(write.path)
        else read_disk_text(write.path) == ""
    )
    return is_empty and "/temp_local/" in write.path


def read_disk_text(path: str) -> str:
    """Return the text of `path`, or UNKNOWN if it cannot be read safely."""
    # Kernel files look like regular files, but reading one may block or consume its content.
    text = None if path.startswith(("/proc/", "/sys/")) else read_small_text_file(path)
    return UNKNOWN if text is None or UNKNOWN in text else text


def list_disk_names(directory: str) -> list[str]:
    """List the names in `directory`, or none if it cannot be read."""
    try:
        return os.listdir(directory)
    except OSError, ValueError:
        return []


def compute_net_write(path: str, text: str | None, certain: bool) -> FileWrite | None:
    """Return the write that turns the file on disk into `text`, or None if nothing changes."""
    display_path = _replace_surrogates(path).replace(UNKNOWN, "?")
    if text is None:
        # Python regenerates its caches, and removing them is routine.
        if path.endswith((".pyc", "/__pycache__")):
            return None
        may_exist = (
            UNKNOWN in path
            or is_foreign_path(path)
            or is_mokata_path(path)
            or os.path.lexists(path)
        )
        return FileWrite(display_path, is_deletion=True, is_certain=certain) if may_exist else None
    text = _replace_surrogates(text)
    if UNKNOWN not in text:
        is_changed = text != read_disk_text(path)
        is_reported = is_changed or is_mokata_path(path)
        write = FileWrite(display_path, text, is_certain=certain and is_changed)
        return write if is_reported else None
    return FileWrite(display_path, fragments=_extract_new_fragments(path, text), is_certain=certain)


def _extract_new_fragments(path: str, text: str) -> tuple[str, ...]:
    """Return the known fragments of `text`, without the lines that `path` already has."""
    fragments = [fragment for fragment in dict.fromkeys(text.split(UNKNOWN)) if fragment.strip()]
    before = read_disk_text(path) if fragments else ""
    existing_lines = set(before.split("\n"))
    new_fragments = []
    for fragment in fragments:
        lines = fragment.split("\n")
        # A fragment may start or end in the middle of a line.
        edge_lines = (
            (lines[0], lines[-1])
            if len(lines) > 1 and len(fragments) < MAX_SEARCHED_FRAGMENTS
            else ()
        )
        partial_lines = {line for line in edge_lines if line in before}
        added = (line for line in lines if line not in existing_lines and line not in partial_lines)
        new_fragments.append("\n".join(added))
    return tuple(dict.fromkeys(filter(None, new_fragments)))

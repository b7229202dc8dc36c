"""Validate names, paths and files from untrusted sources."""

import ntpath
import os
import re
from collections.abc import Iterator

from mokata.digests import hash_text
from mokata.errors import InvalidInputError
from mokata.project import STATE_DIRECTORY, Project
from mokata.sessions.caller import Caller, Interface
from mokata.storage.documents import render_json
from mokata.storage.files import read_text_strict

MAX_SHARED_BYTES = 2_000_000
_MAX_NAME_BYTES = 100
_NAME_PATTERN = r'(?![-. ])[^<>:"/\\|?*]+(?<![. ])'
_WINDOWS_DEVICE_PATTERN = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"


def is_safe_file_name(name: str) -> bool:
    """Return whether `name` is a plain file name on every operating system."""
    is_valid = (
        name.isprintable()
        and len(name.encode()) <= _MAX_NAME_BYTES
        and re.fullmatch(_NAME_PATTERN, name)
    )
    return bool(is_valid) and not re.fullmatch(_WINDOWS_DEVICE_PATTERN, name)


def require_safe_file_name(name: str, description: str) -> str:
    """Return `name`, or raise `InvalidInputError` that says it cannot be `description`."""
    if not is_safe_file_name(name):
        raise InvalidInputError(
            f"{name[:80]!r} cannot be {description}.",
            f"Use up to {_MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`, "
            "as in `auth-refactor`.",
        )
    return name


def join_without_symlinks(directory: str, relative: str) -> str:
    """Join `relative` to `directory`. Refuse symlinks, as a committed one can point anywhere."""
    path = directory
    for name in relative.split("/"):
        path = os.path.join(path, name)
        if os.path.islink(path):
            fix = "mokata follows no link there. Replace it with the real file or directory."
            raise InvalidInputError(f"{path} is a link.", fix)
    return path


def resolve_committed_path(project: Project, relative: str) -> str:
    """Resolve a root-relative path under `.mokata/`, and refuse symlinks."""
    return join_without_symlinks(
        project.get_path(STATE_DIRECTORY), relative.removeprefix(f"{STATE_DIRECTORY}/")
    )


def resolve_path_argument(project: Project, caller: Caller, path: str) -> str:
    """Resolve `path` from the project root. An MCP client's path must stay inside it."""
    if not path or "\0" in path:
        raise InvalidInputError(f"{path!r} is not a path.", "Name a file.")
    resolved = os.path.realpath(os.path.join(project.root, path))
    if caller.interface is Interface.MCP and os.path.isabs(
        project.get_relative_path(f"{resolved}/")
    ):
        fix = "Name a path inside it, or ask a person to use the command line."
        raise InvalidInputError(f"{path} is outside the project.", fix)
    return resolved


def make_path_portable(project: Project, path: str) -> str:
    """Return `path` relative to the project root, or its base name if it is outside."""
    relative = project.get_relative_path(path)
    is_absolute = relative.startswith("/") or ntpath.isabs(relative)
    return ntpath.basename(relative) if is_absolute else relative


def read_bounded_text(path: str, fix: str = "Check the path.") -> str:
    """Read a size-limited text file, without BOM or CRLF. `fix` is the hint if it is missing."""
    text = read_text_strict(path, path, MAX_SHARED_BYTES)
    if text is None:
        raise InvalidInputError(f"{path} does not exist.", fix)
    return text


def check_shared_size(size: int, description: str) -> None:
    """Raise `InvalidInputError` if `size` exceeds `MAX_SHARED_BYTES`."""
    if size > MAX_SHARED_BYTES:
        raise InvalidInputError(
            f"{description} is over {MAX_SHARED_BYTES:,} bytes.", "Share a smaller one."
        )


def iter_json_leaves(
    value: object, keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield each scalar in a JSON document, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_json_leaves(item, (*keys, str(key)))
    else:
        yield keys, value


def render_for_secret_scan(document: object) -> str:
    """Render `document` as JSON, followed by each string that JSON escapes would obscure."""
    texts = (value for _, value in iter_json_leaves(document) if isinstance(value, str))
    escaped = [text for text in texts if re.search(r'["\\\n\t]', text)]
    return render_json(document) + "\n".join(escaped)


def compute_content_hash(text: str) -> str:
    """Return the SHA-256 of `text`, with a `sha256:` prefix."""
    return f"sha256:{hash_text(text)}"

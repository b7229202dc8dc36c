"""Remove machine-specific paths from data that is shared with other people."""

import ntpath
import os
import re
from collections.abc import Sequence
from typing import Any

from mokata.codec import dump, load
from mokata.project import Project
from mokata.records import Record

_PATH_CHAR = r"""[^\s"'`<>|,;()\\/]"""
_PATH_TAIL_PATTERN = rf"(?:[\\/]+{_PATH_CHAR}+)*[\\/]?"
_PATH_START_PATTERN = r"(?:file://|(?<![\w.~/\\}-]))"
# `/api/users` and `/home/feed/new` are routes and must stay. A file is deeper, or has a dot.
_UNIX_HOME_PATTERN = rf"/(?:home|Users)/[a-zA-Z]{_PATH_CHAR}*(?=/{_PATH_CHAR}*[./]\w)"
_WINDOWS_HOME_PATTERN = rf"[a-zA-Z]:[\\/]+(?i:Users)[\\/]+{_PATH_CHAR}+"


def redact_machine_paths[R: Record](project: Project, records: Sequence[R]) -> list[R]:
    """Make project paths relative, and reduce sibling and home paths to their base name."""
    root, home = project.root, os.path.expanduser("~").rstrip("\\/")
    parent = os.path.dirname(root)  # Contains the project's worktrees.
    roots = (root, home, parent if parent.count(os.sep) > 1 else "")
    root_patterns = [re.escape(path).replace(r"\\", r"[\\/]") for path in roots if path]
    others = "|".join((*root_patterns[1:], _UNIX_HOME_PATTERN, _WINDOWS_HOME_PATTERN))
    prefix = f"({root_patterns[0]})|{others}"
    pattern = rf"{_PATH_START_PATTERN}(?:{prefix})(?![\w-]|\.\w)({_PATH_TAIL_PATTERN})"
    # Few strings contain a marker, and a substring test is faster than compiling the pattern.
    markers = ["home", "users", *(os.path.basename(path).lower() for path in roots if path)]

    def shorten_path(match: re.Match[str]) -> str:
        path, relative = match[0], match[2].replace("\\", "/").lstrip("/")
        if not match[1]:
            return "~" if path.rstrip("\\/") == home else ntpath.basename(path.rstrip("\\/"))
        # In a container the root may be `/app`, and `/app/login` a route.
        is_route = root.count("/") == 1 and not os.path.exists(path.rstrip(".:"))
        return path if is_route else relative or "."

    def redact_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {redact_value(key): redact_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [redact_value(item) for item in value]
        has_marker = isinstance(value, str) and any(marker in value.lower() for marker in markers)
        return re.sub(pattern, shorten_path, value) if has_marker else value

    return [load(type(record), redact_value(dump(record))) for record in records]

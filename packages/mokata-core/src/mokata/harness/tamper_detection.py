"""The slow path of `protection`, for a file whose name shows that it may hold wiring."""

import os
from collections.abc import Iterator
from functools import cache

from mokata.gates.effects import FileWrite
from mokata.gates.paths import is_within
from mokata.harness.clients import CLIENTS
from mokata.harness.components.prompts import PromptFiles
from mokata.harness.components.scripts import LAUNCH_SCRIPTS, LAUNCHER_COMPONENTS
from mokata.harness.components.servers import SERVER_NAME
from mokata.harness.install_target import ScopedPath, resolve_user_path
from mokata.harness.pending_files import normalize_file_text
from mokata.harness.settings_scan import scan_wiring_entries
from mokata.project import Project
from mokata.storage.files import read_text

_COMPONENTS = [component for client in CLIENTS.values() for component in client.components]
_OVERRIDES = [location for client in CLIENTS.values() for location in client.overrides]


def list_settings_files() -> dict[ScopedPath, bool]:
    """Map each file that holds or can disable wiring to whether it allows comments."""
    files = {
        component.location: getattr(component, "allows_comments", False)
        for component in (*_COMPONENTS, *LAUNCH_SCRIPTS)
        if not isinstance(component, PromptFiles)
    }
    files |= dict.fromkeys(_OVERRIDES, True)
    return files | {
        location.preferred: allows_comments
        for location, allows_comments in files.items()
        if location.preferred
    }


def detect_tampering(write: FileWrite) -> bool:
    """Return whether `write` removes or disables any wiring."""
    target = _normalize_path(write.path)
    is_directory = os.path.isdir(write.path)
    if is_directory and not write.is_deletion:
        return False  # such as a formatter that is run on a directory
    if _is_in_installed_plugin(target):
        return True
    for path, name, allows_comments in _iter_settings_paths(write.path):
        if is_directory:
            text = read_text(path) if is_within(_normalize_path(path), target) else None
            if scan_wiring_entries(text, name, allows_comments=allows_comments).wiring:
                return True
        elif _normalize_path(path) == target:
            return _is_weakening_write(write, name, allows_comments)
    return False


def has_weakened_wiring(relative_path: str, before: str | None, after: str | None) -> bool:
    """Whether changing a project's file from `before` to `after` removed or disabled wiring."""
    for location, allows_comments in list_settings_files().items():
        if location.project == relative_path:
            old, new = (
                scan_wiring_entries(text, relative_path, allows_comments=allows_comments)
                for text in (before, after)
            )
            return old.is_weakened_in(new)
    return False


@cache
def list_setup_files() -> frozenset[str]:
    """Return every relative path in a project that `setup` may write."""
    return frozenset(
        path
        for component in (*LAUNCHER_COMPONENTS, *_COMPONENTS)
        if component.location.project
        for path in component.list_project_files()
    )


def _is_weakening_write(write: FileWrite, name: str, allows_comments: bool) -> bool:
    before = scan_wiring_entries(read_text(write.path), name, allows_comments=allows_comments)
    if write.is_deletion:
        return bool(before.wiring)
    if write.content is not None:
        text = normalize_file_text(write.content)
        after = scan_wiring_entries(text, name, allows_comments=allows_comments)
        return before.is_weakened_in(after)
    # The new content is unknown, and only an edit with known content can be allowed.
    is_protected = bool(before.wiring) or any(
        name in (location.project, location.user) for location in _OVERRIDES
    )
    return is_protected and (write.is_certain or bool(write.fragments))


def _iter_settings_paths(target: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the user's settings files, and those of the project that contains `target`."""
    project = Project.find(os.path.dirname(target))
    for location, allows_comments in list_settings_files().items():
        if location.user:
            yield resolve_user_path(location.user), location.user, allows_comments
        if location.project and project:
            yield project.get_path(location.project), location.project, allows_comments


def _is_in_installed_plugin(target: str) -> bool:
    plugin_directory = resolve_user_path(f".claude/plugins/cache/{SERVER_NAME}")
    return os.path.isdir(plugin_directory) and (
        is_within(target, _normalize_path(plugin_directory))
        or is_within(_normalize_path(plugin_directory), target)
    )


def _normalize_path(path: str) -> str:
    """Resolve links and fold case, as the default file systems of macOS and Windows do."""
    return os.path.realpath(path).lower()

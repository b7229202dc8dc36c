"""Detecting a secret that a completed change added to the tree."""

from collections.abc import Iterable

from mokata.errors import RefusedError
from mokata.gates.decision import FileChange
from mokata.gates.secret_guard import find_secret
from mokata.project import Project


def find_added_secret(
    project: Project,
    change: FileChange,
    all_changes: Iterable[FileChange],
    *,
    thorough: bool = False,
) -> RefusedError | None:
    """Refuse a secret in `change`, unless it only moved from one of `all_changes`."""
    if not change.after or "\0" in change.after:
        return None
    if not find_secret(project, change.path, change.before or "", change.after, thorough=thorough):
        return None
    before = "\n".join(other.before or "" for other in all_changes)
    return find_secret(project, change.path, before, change.after, thorough=thorough)

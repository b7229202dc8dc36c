"""What the guard reads from a project: the decisions in memory, and the files that were named."""

import os
import posixpath
from collections.abc import Iterable, Iterator

from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError
from mokata.globs import matches_globs
from mokata.graph.files import list_project_files
from mokata.memory.backend import ItemFilter
from mokata.memory.item import DECISION
from mokata.memory.local import LocalMemory
from mokata.project import Project
from mokata.verification.regression.conflicts import collect_search_terms
from mokata.verification.regression.model import RecordedDecision, TouchSet


def count_decisions(project: Project) -> int:
    """Return the number of active decisions in the project's memory."""
    with LocalMemory(project) as memory:
        return memory.count(_select_active_decisions())


def read_related_decisions(project: Project, near: TouchSet) -> tuple[RecordedDecision, ...]:
    """Return the active decisions that the change `near` could conflict with, reading no other."""
    with LocalMemory(project) as memory:
        ids = memory.backend.find_code_related_ids(
            _select_active_decisions(), collect_search_terms(near)
        )
        items = memory.select(_select_active_decisions().replace(ids=ids)) if ids else []
    return tuple(
        RecordedDecision(item.subject, item.value, tuple(map(str, item.anchors)) or item.about_code)
        for item in items
    )


def _select_active_decisions() -> ItemFilter:
    return ItemFilter(mtypes=(DECISION,), live_at=get_timestamp())


def resolve_file_arguments(project: Project, names: Iterable[str]) -> Iterator[str]:
    """Yield each of `names` relative to the project. A directory expands to its files."""
    for name in names:
        relative_path = (
            project.get_relative_path(os.path.realpath(name)) if os.path.isabs(name) else name
        )
        path = posixpath.normpath(relative_path.replace("\\", "/"))
        if os.path.isabs(path) or path.partition("/")[0] == "..":
            fix = "Give its path from the project's root."
            raise InvalidInputError(f"{name} is not inside the project.", fix)
        if os.path.isdir(project.get_path(path)):
            yield from (
                file for file in list_project_files(project) if matches_globs(file, (path,))
            )
        else:
            yield path

"""Finds the changed documentation that cannot affect a test, and so needs no second test run."""

import posixpath
from collections.abc import Collection

from mokata.config.policy import FileRole
from mokata.gates.classification import search_files
from mokata.gates.roles import has_source_extension
from mokata.git.trees import Tree
from mokata.verification.evidence.workspace import Workspace

_QUOTES = "\"'"


def find_inert_prose(
    workspace: Workspace, base_tree: Tree, changed_paths: list[str], opened_paths: Collection[str]
) -> set[str]:
    """Return those of `changed_paths` that are prose which no test opens and no code refers to."""
    if not any(workspace.get_role(path) is FileRole.DOCS for path in changed_paths):
        return set()
    tree = workspace.tree
    prose = workspace.classification.list_prose(base_tree | tree)
    # A test that opens some document may list a directory, and so open the next one that is added.
    reads_prose = any(workspace.get_role(path) is FileRole.DOCS for path in opened_paths)
    references = {}
    for path in prose.intersection(changed_paths).difference(opened_paths):
        is_modified = path in base_tree and path in tree
        if is_modified or not reads_prose:
            references[path] = _list_references(path, is_modified=is_modified)
    used = _find_in_code(workspace, set().union(*references.values()))
    return {path for path, strings in references.items() if used.isdisjoint(strings)}


def _list_references(path: str, *, is_modified: bool) -> set[str]:
    """Return the source fragments by which code can depend on `path` without opening it.

    Code can embed a file at compile time, test whether it exists, or list its directory.
    """
    directory, file_name = posixpath.split(path)
    references = {f"{file_name}{quote}" for quote in _QUOTES}
    if is_modified:
        return references
    name, extension = posixpath.basename(directory), posixpath.splitext(file_name)[1]
    for quote in _QUOTES:
        if name:
            references |= {f"{quote}{name}{quote}", f"{quote}{name}/", f"/{name}{quote}"}
        if extension:
            references |= {f"{prefix}{extension}{quote}" for prefix in ("*", "}", quote)}
    return references


def _find_in_code(workspace: Workspace, strings: set[str]) -> set[str]:
    matches: set[str] = set()
    for path in search_files(workspace.repo, sorted(strings)):
        if has_source_extension(path) and workspace.get_role(path) in (
            FileRole.IMPLEMENTATION,
            FileRole.TEST,
        ):
            text = workspace.read_text(path) or ""
            matches.update(string for string in strings if string in text)
    return matches

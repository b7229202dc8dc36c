"""Lists the source files that git ignores, apart from dependencies and build output."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from mokata.config.policy import FileRole
from mokata.gates.roles import (
    BUILD_DIRECTORIES,
    TOOL_DIRECTORIES,
    get_file_role,
    has_source_extension,
)
from mokata.git.repo import LIST_IGNORED
from mokata.git.trees import Tree
from mokata.records import Record
from mokata.verification.evidence.workspace import Workspace

_OUTPUT_DIRECTORY_NAMES = BUILD_DIRECTORIES | {
    *("vendor", "third_party", "deps", "bower_components", "Pods", "__pypackages__"),
    *("_build", "_site", "site", "obj"),
}
_SOURCE_DIRECTORY_NAMES = ("src", "internal", "pkg")
_INSTALLATION_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git", ".dist-info")
_MAX_FILES_PER_DIRECTORY = 20_000
_GENERATED_PATH_PATTERN = re.compile(
    r"(^|/)gen/|(^|[/._-])(generated|autogen|pb2)[/._-]|\.(gen|g|pb|min)\.|_gen\.go$"
    r"|(^|/)_*(git_?|scm_?)?(version|build_?info)_*\.\w+$|(^|/)(parse|lex|yacc)tab\.py$|\.d\.ts$",
    re.IGNORECASE,
)
_GENERATED_HEADER_PATTERN = re.compile(
    rb"@generated|do not (edit|modify)|(auto|automatically)[ -]?generated"
    rb"|generated (by|from|file|code|automatically)",
    re.IGNORECASE,
)
_HEADER_BYTES = 2048
_LOCAL_SETTINGS_PATTERN = re.compile(
    r"(^|[/._-])(local|settings|config|conf|secrets|credentials|env)\.\w+$", re.IGNORECASE
)
_COMPILER_INPUTS = {
    (".js", ".mjs", ".cjs"): (".ts", ".tsx", ".mts", ".cts", ".coffee", ".res"),
    (".c", ".cpp", ".h"): (".pyx", ".y", ".l"),
}
"""The extensions of compiler inputs, by the extensions of their outputs."""


class IgnoredFile(Record):
    path: str
    modified_at: float
    is_reproducible: bool
    """True for generated code and local settings, which each clone creates for itself."""


def list_ignored_source(workspace: Workspace) -> list[IgnoredFile]:
    """Return the ignored source files in the project, sorted by path."""
    if workspace.repo is None:
        return []
    root, tree = workspace.repo.root, workspace.tree
    files: dict[str, IgnoredFile] = {}
    list_stems = cache(lambda suffixes: {_get_stem(p) for p in tree if p.endswith(suffixes)})
    for entry in workspace.repo.read_records(*LIST_IGNORED):
        paths = islice(_walk_entry(root, entry), _MAX_FILES_PER_DIRECTORY)
        source_paths = [path for path in paths if _is_source(workspace, path)]
        if source_paths and not _is_compiler_output(tree, list_stems, entry, source_paths):
            files |= {path: _build_ignored_file(workspace, root, path) for path in source_paths}
    return [files[path] for path in sorted(files)]


def list_ignored_paths(workspace: Workspace) -> list[str]:
    """Return the ignored files of any type, apart from dependencies and build output."""
    if (repo := workspace.repo) is None:
        return []
    return [
        path
        for entry in repo.read_records(*LIST_IGNORED)
        for path in islice(_walk_entry(repo.root, entry), _MAX_FILES_PER_DIRECTORY)
    ]


def list_uncommittable_source(workspace: Workspace, since: float) -> list[str]:
    """Return the handwritten ignored source that was modified after the timestamp `since`."""
    files = list_ignored_source(workspace)
    return [file.path for file in files if not file.is_reproducible and file.modified_at > since]


def _walk_entry(root: str, entry: str) -> Iterator[str]:
    """Yield the files of an entry of `LIST_IGNORED`, where a directory ends with a slash."""
    parents = entry.split("/")[:-1]
    if any(_is_installed(root, "/".join(parents[: index + 1])) for index in range(len(parents))):
        return
    if not entry.endswith("/"):
        yield entry
        return
    for directory, subdirectories, file_names in os.walk(os.path.join(root, entry)):
        prefix = os.path.relpath(directory, root).replace(os.sep, "/")
        if any(name.endswith(_INSTALLATION_MARKERS) for name in (*subdirectories, *file_names)):
            subdirectories.clear()
            continue
        subdirectories[:] = (n for n in subdirectories if not _is_installed(root, f"{prefix}/{n}"))
        yield from (f"{prefix}/{name}" for name in file_names)


def _is_installed(root: str, directory: str) -> bool:
    """Return whether a tool owns `directory`. Inside a package, `build/` is a subpackage."""
    parent, name = posixpath.split(directory)
    if name in TOOL_DIRECTORIES or name.startswith("."):
        return True
    if os.path.exists(os.path.join(root, directory, "pyvenv.cfg")):
        return True
    return name in _OUTPUT_DIRECTORY_NAMES and not (
        posixpath.basename(parent) in _SOURCE_DIRECTORY_NAMES
        or (parent and os.path.exists(os.path.join(root, parent, "__init__.py")))
    )


def _is_source(workspace: Workspace, path: str) -> bool:
    return has_source_extension(path) and os.path.isfile(workspace.project.get_path(path))


def _is_compiler_output(
    tree: Tree, list_stems: Callable[[tuple[str, ...]], set[str]], entry: str, paths: list[str]
) -> bool:
    """Return whether one of `paths` is compiled from a file of `tree`, like `lib/` from `src/`."""
    source_directory = posixpath.join(posixpath.dirname(entry.rstrip("/")), "src/")
    return any(
        source_directory + path.removeprefix(entry) in tree or _get_stem(path) in list_stems(inputs)
        for outputs, inputs in _COMPILER_INPUTS.items()
        for path in paths
        if path.endswith(outputs)
    )


def _get_stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _build_ignored_file(workspace: Workspace, root: str, path: str) -> IgnoredFile:
    file_path = os.path.join(root, path)
    is_reproducible = (
        get_file_role(path, workspace.policy.paths)
        in (FileRole.GENERATED, FileRole.CONFIG, FileRole.DOCS)
        or bool(_GENERATED_PATH_PATTERN.search(path))
        or (bool(_LOCAL_SETTINGS_PATTERN.search(path)) and _has_tracked_sibling(workspace, path))
        or _has_generated_header(file_path)
    )
    return IgnoredFile(path, os.path.getmtime(file_path), is_reproducible)


def _has_tracked_sibling(workspace: Workspace, path: str) -> bool:
    """A rule for local settings names one file. A whole ignored directory is not such a rule."""
    directory = posixpath.dirname(path)
    return any(posixpath.dirname(other) == directory for other in workspace.tree)


def _has_generated_header(file_path: str) -> bool:
    with open(file_path, "rb") as stream:
        return bool(_GENERATED_HEADER_PATTERN.search(stream.read(_HEADER_BYTES)))

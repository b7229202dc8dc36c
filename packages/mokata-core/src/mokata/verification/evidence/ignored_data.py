"""Tracks the git-ignored data files that tests read, which the tree hash does not cover."""

import os
from collections.abc import Iterable, Mapping
lazy import hashlib

from mokata.gates.roles import TOOL_ARTIFACTS, has_source_extension
from mokata.globs import matches_globs
from mokata.project import Project
from mokata.storage.files import get_file_stamp
from mokata.verification.evidence.file_classification import is_mokata_file
from mokata.verification.evidence.ignored_source import list_ignored_paths
from mokata.verification.evidence.workspace import Workspace

_MAX_HASHED_BYTES = 20_000_000
_TOOL_OUTPUT_PATTERNS = tuple(f"**/{name}" for name in TOOL_ARTIFACTS)


def stat_ignored_data(workspace: Workspace) -> dict[str, str]:
    """Return the stamp of each ignored data file, apart from dependencies and tool output."""
    return {
        path: get_file_stamp(workspace.project.get_path(path))
        for path in list_ignored_paths(workspace)
        if not (has_source_extension(path) or is_mokata_file(path))
        if not matches_globs(path, _TOOL_OUTPUT_PATTERNS)
        and os.path.isfile(workspace.project.get_path(path))
    }


def hash_ignored_inputs(
    project: Project, stamps: Mapping[str, str], opened_paths: Iterable[str]
) -> dict[str, str]:
    """Hash the `opened_paths` that still have their `stamps`. The others are test output."""
    return {
        path: _hash_file(project.get_path(path))
        for path in sorted(stamps.keys() & opened_paths)
        if get_file_stamp(project.get_path(path)) == stamps[path]
    }


def find_changed_ignored_inputs(project: Project, hashes: Mapping[str, str]) -> dict[str, str]:
    """Return the current hash of each file that differs from `hashes`, or "" if it is deleted."""
    current = {path: _hash_file(project.get_path(path)) for path in hashes}
    return {path: value for path, value in current.items() if value != hashes[path]}


def describe_ignored_inputs(project: Project, hashes: Mapping[str, str]) -> dict[str, str]:
    """Return the `not_checked` reason of each path in `hashes`."""
    reason = "the tests read it, and git ignores it, so no commit will contain it"
    changed_paths = find_changed_ignored_inputs(project, hashes)
    return dict.fromkeys(hashes, reason) | dict.fromkeys(
        changed_paths, f"{reason}; it changed after the last test run"
    )


def _hash_file(file_path: str) -> str:
    """A large or unreadable file is identified by its stamp."""
    if os.path.isfile(file_path) and os.access(file_path, os.R_OK):
        if os.path.getsize(file_path) <= _MAX_HASHED_BYTES:
            with open(file_path, "rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        return get_file_stamp(os.path.realpath(file_path))
    return get_file_stamp(file_path)

"""An inventory of `.mokata/`, shown before it is removed."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from mokata.config.manifest import Manifest
from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.harness.launch_commands import FALLBACK_FILE, LAUNCHER_FILE
from mokata.memory.local import get_store_path
from mokata.memory.outbox import Outbox
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.runs.lanes import LANES_DIRECTORY
from mokata.runs.store import list_open_run_ids
from mokata.scaffold import CONSTITUTION_PATH, CONSTITUTION_TEXT
from mokata.storage.files import list_directory, read_text
from mokata.team.project_switch import count_unsent_writes
from mokata.text import format_count

_GENERATED_FILES = (
    MANIFEST_PATH,
    LAUNCHER_FILE,
    FALLBACK_FILE,
    f"{STATE_DIRECTORY}/.gitignore",
    f"{STATE_DIRECTORY}/.gitattributes",
)


class StateInventory(Record):
    removed_lines: tuple[str, ...]
    """They do not change as the ledger grows, since an approval is bound to them."""
    retained_lines: tuple[str, ...]
    is_irreplaceable: bool
    """Whether it includes a person's work that git does not have."""
    unsynced_count: int
    """Approved writes that the team's database has not received."""


def list_files_recursively(project: Project, directory: str, excluded: str = "") -> list[str]:
    """List the files under `directory`. A symlink counts as a file and is not followed."""
    paths = []
    absolute_path = project.get_path(directory)
    for entry in list(os.scandir(absolute_path)) if os.path.isdir(absolute_path) else ():
        path = f"{directory}/{entry.name}"
        if path != excluded:
            is_directory = entry.is_dir(follow_symlinks=False)
            paths += list_files_recursively(project, path, excluded) if is_directory else [path]
    return sorted(paths)


def build_state_inventory(project: Project, shared_paths: list[str]) -> StateInventory:
    """List what a reset removes: the local directory and `shared_paths`."""
    uncommitted = set(_list_uncommitted_files(project, shared_paths))
    manifest = _read_manifest_or_empty(project)
    store = os.path.normpath(get_store_path(project, manifest))
    name = project.get_relative_path(store)
    is_store_removed = name.startswith(f"{LOCAL_DIRECTORY}/") or name in shared_paths
    has_memory = list_directory(project.get_local_path("memory")) or (
        is_store_removed and os.path.exists(store)
    )
    unsynced = count_unsent_writes(Outbox(project, manifest)) if is_store_removed else 0
    plans = len(list_directory(project.get_local_path("plans")))
    runs = len(list_open_run_ids(project))
    local_items = (
        bool(has_memory) and "memory, which this repository's worktrees share",
        unsynced and f"{format_count(unsynced, 'approved write')} that the team has NOT received",
        plans and format_count(plans, "plan"),
        runs and f"{format_count(runs, 'open run')} with evidence, whose gates then stop holding",
        "the ledger, past runs, proposals and the code index",
    )
    retained = (
        not is_store_removed and os.path.exists(store) and f"the memory in {name}",
        os.path.isdir(project.get_path(LANES_DIRECTORY))
        and f"the lanes' worktrees in {LANES_DIRECTORY}/",
    )
    return StateInventory(
        removed_lines=(
            *_describe_shared_files(shared_paths, uncommitted),
            *(f"{LOCAL_DIRECTORY}/: {item}" for item in local_items if item),
        ),
        retained_lines=tuple(item for item in retained if item),
        is_irreplaceable=bool(uncommitted or has_memory or plans or runs or unsynced),
        unsynced_count=unsynced,
    )


def _describe_shared_files(shared_paths: list[str], uncommitted: set[str]) -> Iterator[str]:
    def get_top_entry(path: str) -> str:
        return "/".join(path.split("/")[:2])

    uncommitted_counts = Counter(map(get_top_entry, uncommitted))
    for name, count in Counter(map(get_top_entry, shared_paths)).items():
        if name in shared_paths:
            yield f"{name} (NOT COMMITTED)" if uncommitted_counts[name] else name
        else:
            suffix = (
                f", {uncommitted_counts[name]} NOT COMMITTED" if uncommitted_counts[name] else ""
            )
            yield f"{name}/ ({format_count(count, 'file')}{suffix})"


def _list_uncommitted_files(project: Project, shared_paths: list[str]) -> list[str]:
    """Return the user-written files that differ from the last commit."""
    is_default = read_text(project.get_path(CONSTITUTION_PATH)) == CONSTITUTION_TEXT
    user_files = [
        p
        for p in shared_paths
        if p not in _GENERATED_FILES and (p != CONSTITUTION_PATH or not is_default)
    ]
    repo = Repo.find(project.root)
    if not (repo and user_files):
        return user_files
    committed = zip(user_files, repo.read_texts_at("HEAD", user_files), strict=True)
    return [path for path, text in committed if text != read_text(project.get_path(path))]


def _read_manifest_or_empty(project: Project) -> Manifest:
    """A broken manifest is one reason to reset."""
    with suppress(MokataError):
        return Manifest.read(project)
    return Manifest({})

"""A cheap change token, so that a live page is rebuilt only when it could differ."""

import os
import time
from collections.abc import Iterator
from glob import glob

from mokata.config.manifest import Manifest
from mokata.git.layout import get_git_directory
from mokata.git.repo import Repo
from mokata.govern.proposals import list_waiting_proposals
from mokata.memory.local import get_store_path
from mokata.project import STATE_DIRECTORY, Project
from mokata.runs.lanes import get_lane_project
from mokata.runs.store import list_open_runs
from mokata.storage.files import get_file_stamp

# mokata replaces its files by renaming, which also changes their directory's stamp.
_STATE_GLOBS = (
    "*.*",
    "rules/*",
    "temp_local/audit/*",
    "temp_local/runs/*",
    "temp_local/runs/open/*/*",
)
_MAX_STALE_SECONDS = 300
"""Memory items expire or become due for review without any file changing."""


def compute_change_token(project: Project) -> list[object]:
    """Return a value that differs whenever a dashboard's content could have changed."""
    repo, store = Repo.find(project.root), get_store_path(project, Manifest.read(project))
    runs = list_open_runs(project)
    lanes = [get_lane_project(repo, r, lane) for r in runs for lane in r.open_lanes] if repo else []
    return [
        time.time() // _MAX_STALE_SECONDS,
        *map(get_file_stamp, (store, f"{store}-wal", project.get_local_path("sessions"))),
        *(list(_iter_state_stamps(tree)) for tree in (project, *lanes) if tree.exists()),
    ]


def _iter_state_stamps(project: Project) -> Iterator[object]:
    directory = project.get_path(STATE_DIRECTORY)
    for pattern in _STATE_GLOBS:
        yield {
            name: get_file_stamp(os.path.join(directory, name))
            for name in glob(pattern, root_dir=directory)
        }
    yield [proposal.id for proposal in list_waiting_proposals(project)]
    if repo := Repo.find(project.root):
        yield [
            get_file_stamp(os.path.join(get_git_directory(repo.top), name))
            for name in ("HEAD", "logs/HEAD")
        ]
        dirty = repo.read_records("status", "--porcelain", "-z", "-uall", "--no-renames", "--", ".")
        yield {record: get_file_stamp(os.path.join(repo.top, record[3:])) for record in dirty}

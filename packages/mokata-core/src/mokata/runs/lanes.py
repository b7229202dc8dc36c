"""The paths of a run's lanes.

They are inside the repository, because a client lets its subagents write only there, and outside
`.mokata/`, which an agent may not write at all.
"""

import os

from mokata.git.repo import Repo
from mokata.project import Project
from mokata.runs.model import Lane, Run

LANES_DIRECTORY = ".mokata-lanes"


def get_lane_id(run: Run, lane: Lane) -> str:
    """Return the id of the lane's own run, which is also the name of its worktree."""
    return f"{run.label}-lane{lane.number}"


def get_lane_top(repo: Repo, run: Run, lane: Lane) -> str:
    """Return the top directory of the lane's worktree."""
    return os.path.join(repo.top, LANES_DIRECTORY, get_lane_id(run, lane))


def get_lane_project(repo: Repo, run: Run, lane: Lane) -> Project:
    """Return the project in the lane's worktree."""
    return Project(os.path.normpath(os.path.join(get_lane_top(repo, run, lane), repo.prefix)))


def get_lane_parent_root(root: str) -> str:
    """Return the root of a lane's parent project, or "" if `root` is not in a lane."""
    top, is_lane, rest = root.rpartition(f"{os.sep}{LANES_DIRECTORY}{os.sep}")
    return os.path.normpath(os.path.join(top, rest.partition(os.sep)[2])) if is_lane else ""

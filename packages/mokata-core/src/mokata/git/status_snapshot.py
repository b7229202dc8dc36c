"""Cheap snapshots of `git status`, to find the files that one command modified."""

import os
lazy from collections.abc import Iterable

from mokata.git.layout import filter_untracked
from mokata.git.repo import GitOutputError, Repo, split_records
from mokata.records import Record
from mokata.storage.files import get_file_stamp

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class StatusSnapshot(Record):
    commit: str = ""
    branch: str = ""
    dirty: frozendict[str, str] = frozendict()
    """A stamp for each file that differs from the commit."""


def take_status_snapshot(repo: Repo) -> StatusSnapshot:
    """Record the current commit and branch, and a stamp of each uncommitted file."""
    options = ("--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules")
    header: dict[str, str] = {}
    tracked: list[str] = []
    untracked: list[str] = []
    output = repo.spawn_and_read("status", "--porcelain=v2", "-z", *options, "--", ".")
    if not (output.startswith(b"# branch.oid ") and output.endswith(b"\0")):
        raise GitOutputError
    for record in split_records(output):
        if record.startswith("#"):
            _, key, value = record.split(" ", 2)
            header[key] = value
        else:
            path = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1].removeprefix(repo.prefix)
            (untracked if record.startswith("?") else tracked).append(path)
    dirty = get_file_stamps(repo, (*tracked, *filter_untracked(untracked)))
    head = header["branch.oid"].replace("(initial)", "")
    return StatusSnapshot(head, header["branch.head"], frozendict(dirty))


def list_ref_tips(repo: Repo) -> tuple[str, ...]:
    """Return the commits that branches, remote-tracking refs, tags and jj refs point at."""
    refs = ("--branches", "--remotes", "--tags", "--glob=refs/jj/keep")
    return tuple(set(repo.spawn_and_read("rev-parse", *refs).decode().split()))


def get_file_stamps(repo: Repo, paths: Iterable[str]) -> dict[str, str]:
    """Map each of `paths` to its file stamp."""
    return {path: get_file_stamp(os.path.join(repo.root, path)) for path in paths}


def list_touched_files(repo: Repo, before: StatusSnapshot, after: StatusSnapshot) -> list[str]:
    """List the files that were written between two snapshots."""
    touched = {
        path for path, _ in before.dirty.items() - get_file_stamps(repo, before.dirty).items()
    }
    touched |= after.dirty.keys() - before.dirty.keys()
    if before.commit and after.commit and before.commit != after.commit:
        diff_arguments = ("diff", "--name-only", "--no-renames", "--relative", "-z")
        committed = set(repo.read_records(*diff_arguments, before.commit, after.commit, "--"))
        # A soft reset makes files dirty, and a commit makes them clean, without touching them.
        touched |= committed - before.dirty.keys()
        unchanged_by_reset = (after.dirty.keys() & committed) - before.dirty.keys()
        if unchanged_by_reset:
            touched -= unchanged_by_reset - set(
                repo.read_records(*diff_arguments, before.commit, "--")
            )
    return sorted(touched)

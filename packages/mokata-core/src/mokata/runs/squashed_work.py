"""Recognizes a run's own changes in fetched commits, as after a squash merge or a rebase merge.

Such a merge gives the changes new commit ids, so they are matched by content.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

from mokata.git.history import read_all_reflogs
from mokata.git.provenance import list_commits
from mokata.git.repo import Repo
from mokata.git.trees import get_mode
from mokata.git.versions import list_entry_changes
from mokata.runs.blobs import BlobEdit, BlobStore
from mokata.runs.model import Run


def list_former_tips(repo: Repo, run: Run) -> set[str]:
    """The commits that the run's branches have pointed at, even if a branch is now deleted."""
    branches = {run.branch, *run.own_branches}
    reflogs = read_all_reflogs(repo)
    entries = [entry for name in branches for entry in reflogs.get(f"refs/heads/{name}", ())]
    for later, earlier in pairwise(reflogs.get("HEAD", ())):
        if later.checkout and later.checkout[0] in branches:
            entries.append(earlier)
    return {entry.commit for entry in entries if entry.time >= int(run.opened_at)}


def collect_own_edits(
    repo: Repo, own_commits: Collection[str], heads: list[str], start_commit: str
) -> dict[str, list[BlobEdit]]:
    """By path, the cumulative edit that leads to each version in `own_commits`, newest first."""
    edits: dict[str, list[BlobEdit]] = {}
    commits = _list_original_commits(repo, own_commits, heads, start_commit)
    for path, before, after in list_entry_changes(repo, commits):
        known = edits.setdefault(path, [])
        origin = next((edit.before for edit in known if edit.after == before), before)
        if (edit := BlobEdit(origin, after)) not in known:
            known.insert(0, edit)
    return edits


def _list_original_commits(
    repo: Repo, own_commits: Collection[str], heads: list[str], start_commit: str
) -> Iterator[str]:
    """`own_commits`, parents first, except merges and cherry-picks of an older upstream commit."""
    options = ("--no-merges", "--format=%H%x00%ct%x00%ae %at %s")
    lines = list_commits(repo, (*own_commits, *heads), filter(None, [start_commit]), *options)
    rows = [line.split("\0", 2) for line in lines if line.count("\0") == 2]
    upstream_times = {key: int(time) for commit, time, key in rows if commit not in own_commits}
    for commit, time, key in rows:
        if commit in own_commits and upstream_times.get(key, int(time)) >= int(time):
            yield commit


def subtract_own_edits(
    blobs: BlobStore, upstream_edit: BlobEdit, own_edits: list[BlobEdit]
) -> BlobEdit:
    """Return `upstream_edit` without the hunks that one of `own_edits` made."""
    before, after = upstream_edit.before, upstream_edit.after
    for edit in own_edits:
        if before != after and _may_contain(blobs, BlobEdit(before, after), edit):
            before, after = blobs.revert_edit(before, edit), blobs.revert_edit(after, edit)
    return BlobEdit(before, after)


def _may_contain(blobs: BlobStore, upstream_edit: BlobEdit, edit: BlobEdit) -> bool:
    """A cheap filter: whether the two edits add or remove a common line, or set the same mode."""
    if upstream_edit.before == edit.after:
        return False  # upstream built on the edit, or reverted it
    if upstream_edit.after == edit.after:
        return True
    if get_mode(edit.before) != get_mode(edit.after) == get_mode(upstream_edit.after):
        return True
    contents = blobs.read([upstream_edit.before, upstream_edit.after, edit.before, edit.after])
    old, new, own_old, own_new = (Counter(content.splitlines()) for content in contents)
    is_reordering = own_old == own_new
    common_additions = (new - old) & (own_new - own_old)
    return is_reordering or bool(common_additions or (old - new) & (own_old - own_new))

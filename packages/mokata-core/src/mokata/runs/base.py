"""The base: the tree when a run opened, plus the upstream changes since then."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from mokata.git import history
from mokata.git.head import get_current_branch
from mokata.git.provenance import find_local_commits, infer_tips
from mokata.git.repo import Repo, decode_blob
from mokata.git.trees import (
    Tree,
    build_entry,
    get_blob_id,
    get_mode,
    list_changed_paths,
    read_commit_tree,
)
from mokata.git.versions import iter_file_versions
from mokata.project import Project
from mokata.records import Record
from mokata.runs.blobs import BlobEdit, BlobStore
from mokata.runs.branches import is_run_branch
from mokata.runs.model import Run
from mokata.runs.squashed_work import collect_own_edits, list_former_tips, subtract_own_edits
from mokata.runs.store import get_run_path
from mokata.storage.documents import read_document

BASE_FILE = "base.json"


class RunStart(
    Record,
    keys={
        "head_entry_count": "earlier_moves",
        "concurrent_edits": "shipped_meanwhile",
        "inherited_commits": "inherited",
        "handover_files": "carriers",
        "variable_names": "variables",
        "other_branch_edits": "shipped_on_other_branches",
    },
):
    """The state at the start of a run that git cannot reconstruct later."""

    commit: str = ""
    uncommitted: frozendict[str, str] = frozendict()
    """The tree entry of each file that differed from the commit."""
    excludes: str = ""
    """Git's local ignore rules."""
    head_entry_count: int = 0
    """Read only without `tips`: HEAD's reflog entries in the second in which the run opened."""
    concurrent_edits: tuple[dict[str, BlobEdit], ...] = ()
    """The work of other runs in this tree that ended while this one was open."""
    inherited_commits: tuple[str, ...] = ()
    """The run's commits from the clone that handed it over."""
    handover_files: tuple[str, ...] = ()
    """The files that handed it over. The sender's commits of these are the run's too."""
    variable_names: tuple[str, ...] = ()
    """The names of the environment's variables."""
    tips: tuple[str, ...] | None = None
    """The commits that reach all of the history before the run. None if they were not recorded."""
    other_branch_edits: tuple[dict[str, BlobEdit], ...] = ()
    """The work of other runs in this tree that ended while this one was on another branch."""
    has_modes: bool = False
    """False if the entries were stored as bare blob ids."""


class RunBase:
    def __init__(
        self,
        project: Project,
        repo: Repo,
        run: Run,
        start: RunStart,
        get_working_tree: Callable[[], Tree],
        paths: Sequence[str] = (),
    ) -> None:
        get_working_tree = cache(get_working_tree)
        self.start = start = start if start.has_modes else _add_modes(start, get_working_tree)
        self.blobs = BlobStore(project, repo)
        get_tree = cache(lambda commit: read_commit_tree(repo, commit, paths))
        listing = {**get_tree(start.commit), **start.uncommitted}
        for edits in _list_upstream_edits(self.blobs, run, start, get_tree):
            for path, edit in edits.items():
                listing[path] = self.blobs.merge_edit(listing.get(path, ""), edit)
        current_tree = get_working_tree() if start.concurrent_edits else {}
        for edits in start.concurrent_edits:
            for path, edit in edits.items():
                # Work shipped on a side branch is not in this tree until it is merged.
                if current_tree.get(path, "") != listing.get(path, ""):
                    listing[path] = self.blobs.merge_edit(listing.get(path, ""), edit)
        self.tree: Tree = {path: blob for path, blob in listing.items() if blob}

    def read_contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the base content of each of `paths` that the base has."""
        present = [path for path in paths if path in self.tree]
        return dict(zip(present, self.blobs.read([self.tree[p] for p in present]), strict=True))

    def read_text(self, path: str) -> str | None:
        """Return the base text of `path`, or None if the base lacks it."""
        return self.read_texts([path]).get(path)

    def read_texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Like `read_contents`, decoded as text."""
        return {path: decode_blob(content) for path, content in self.read_contents(paths).items()}


def _add_modes(start: RunStart, get_working_tree: Callable[[], Tree]) -> RunStart:
    """Give each bare blob id in `start` the mode that its file has now."""

    def add_mode(path: str, entry: str) -> str:
        if "+" in entry:
            return entry
        return build_entry(entry, get_mode(get_working_tree().get(path, "")))

    def convert_edits(edits: dict[str, BlobEdit]) -> dict[str, BlobEdit]:
        return {p: BlobEdit(add_mode(p, e.before), add_mode(p, e.after)) for p, e in edits.items()}

    return start.replace(
        uncommitted=frozendict({p: add_mode(p, entry) for p, entry in start.uncommitted.items()}),
        concurrent_edits=tuple(map(convert_edits, start.concurrent_edits)),
        other_branch_edits=tuple(map(convert_edits, start.other_branch_edits)),
    )


def capture_run_start(repo: Repo, tree: Tree) -> RunStart:
    """Record `tree` and the state of `repo` as a run's starting point."""
    commit = repo.get_head()
    paths = list_changed_paths(read_commit_tree(repo, commit), tree)
    return RunStart(
        commit=commit,
        uncommitted=frozendict({path: tree.get(path, "") for path in paths}),
        excludes=repo.read_local_excludes(),
        variable_names=tuple(sorted(os.environ)),
        tips=_list_tips(repo, commit),
        has_modes=True,
    )


def _list_tips(repo: Repo, head: str) -> tuple[str, ...]:
    """HEAD, and the refs that it does not contain. A stash is uncommitted work, not history."""
    unmerged = (f"--no-merged={head}",) if head else ()
    refs = ("refs/heads", "refs/remotes", "refs/tags", "refs/jj/keep")
    tips = repo.query("for-each-ref", "--format=%(objectname)", *unmerged, *refs).split()
    return tuple(sorted({head, *tips} - {""}))


def read_run_start(project: Project, run: Run) -> RunStart | None:
    """Return the run's starting point, or None if it was opened outside a repository."""
    start = read_document(RunStart, get_run_path(project, run.id, BASE_FILE))
    return start or (RunStart(run.commit) if run.commit else None)


def read_base(
    project: Project, run: Run, get_working_tree: Callable[[], Tree], paths: Sequence[str] = ()
) -> RunBase | None:
    """Build the run's base. `get_working_tree` is seldom called. `paths` limits the listing."""
    repo, start = Repo.find(project.root), read_run_start(project, run)
    return RunBase(project, repo, run, start, get_working_tree, paths) if repo and start else None


def find_run_commits(project: Project, repo: Repo, run: Run, start: RunStart) -> set[str]:
    """Return the run's commits on its own branches."""
    heads = [f"refs/heads/{name}" for name in (run.branch, *run.own_branches) if name]
    branch = get_current_branch(project.root)
    if not branch or is_run_branch(project, run, branch):
        heads.append(repo.get_head())
    return _find_own_commits(repo, run, start, heads)


def _find_own_commits(repo: Repo, run: Run, start: RunStart, heads: list[str]) -> set[str]:
    """Every commit of `heads` is the run's, unless it predates the run or was fetched."""
    tips = set(start.tips or ())
    if start.tips is None:
        tips = infer_tips(repo, run.older_branches, run.opened_at, start.head_entry_count)
    own = find_local_commits(repo, heads, {start.commit, *tips} - {""}, run.opened_at)
    if start.handover_files and start.commit:
        query = ("--literal-pathspecs", "rev-list", "--no-merges", f"{start.commit}..HEAD")
        own.update(repo.query(*query, "--", *start.handover_files).split())
    return own.union(start.inherited_commits)


def _list_upstream_edits(
    blobs: BlobStore, run: Run, start: RunStart, get_tree: Callable[[str], Tree]
) -> Iterator[dict[str, BlobEdit]]:
    """The changes that HEAD has gained since `start` and that are not the run's, oldest first."""
    repo = blobs.repo
    heads = list(filter(None, (repo.get_head(), *repo.get_merge_heads())))
    if heads in ([], [start.commit]):
        return
    own = _find_own_commits(repo, run, start, heads)
    changes = history.list_upstream_changes(repo, start.commit, heads, own)
    fetched = [diff_trees(get_tree(change.before), get_tree(change.after)) for change in changes]
    own_edits = _find_own_edits(repo, run, start, heads) if any(fetched) else {}
    for edits in fetched:
        for path in edits.keys() & own_edits.keys():
            edits[path] = subtract_own_edits(blobs, edits[path], own_edits[path])
        yield {path: edit for path, edit in edits.items() if edit.before != edit.after}
    if start.other_branch_edits:
        # Shipped work is local too. It has been merged once a commit holds the shipped content.
        merged = {(version.path, version.after) for version in iter_file_versions(repo, own)}
        head_tree = get_tree(heads[-1])
        for edits in start.other_branch_edits:
            yield {
                path: edit
                for path, edit in edits.items()
                if (path, get_blob_id(edit.after)) in merged
                or not (edit.after or path in head_tree)
            }


def _find_own_edits(
    repo: Repo, run: Run, start: RunStart, heads: list[str]
) -> dict[str, list[BlobEdit]]:
    """Includes the commits that a rebase or a reset has dropped from the run's branches."""
    commits = _find_own_commits(repo, run, start, [*heads, *list_former_tips(repo, run)])
    return collect_own_edits(repo, commits, heads, start.commit) if commits else {}


def diff_trees(before: Tree, after: Tree) -> dict[str, BlobEdit]:
    """Map each path that differs between two trees to its old and new blob ids."""
    paths = list_changed_paths(before, after)
    return {path: BlobEdit(before.get(path, ""), after.get(path, "")) for path in paths}

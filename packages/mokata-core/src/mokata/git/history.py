"""Reading the reflog, and the upstream changes that a branch has gained."""

from mokata.git.repo import Repo
from mokata.records import Record

_MAX_ENTRY_COUNT = 2000
_CHECKOUT_PREFIX = "checkout: moving from "
_COMMIT_COMMANDS = ("commit", "cherry-pick", "revert", "am")
_REBASE_STEPS = ("(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)")


class ReflogEntry(Record):
    commit: str
    time: int
    message: str
    parents: tuple[str, ...]

    @property
    def checkout(self) -> tuple[str, str] | None:
        """The source and target branches, if this was a checkout."""
        if not self.message.startswith(_CHECKOUT_PREFIX):
            return None
        source, _, target = self.message.removeprefix(_CHECKOUT_PREFIX).partition(" to ")
        return source, target

    @property
    def action(self) -> str:
        """The command that moved the ref, with its arguments."""
        return self.message.partition(": ")[0]

    @property
    def is_merge(self) -> bool:
        return ": Merge made by " in self.message and len(self.parents) > 1

    @property
    def is_new_commit(self) -> bool:
        """True for commands that are known to create a commit. False is inconclusive."""
        if self.message.endswith(": fast-forward"):  # a pick that reused the commit
            return False
        command = self.action.partition(" ")[0]
        return command in _COMMIT_COMMANDS or self.action.endswith(_REBASE_STEPS) or self.is_merge


class UpstreamChange(Record):
    """Upstream work, as the difference between two commits."""

    before: str
    after: str


def read_reflog(repo: Repo, ref: str) -> list[ReflogEntry]:
    """Return the reflog entries of `ref`, newest first."""
    return next(iter(_read_reflogs(repo, f"-{_MAX_ENTRY_COUNT}", ref).values()), [])


def read_all_reflogs(repo: Repo) -> dict[str, list[ReflogEntry]]:
    """Return the entries of each ref and worktree HEAD, newest first, by full ref name."""
    return _read_reflogs(repo, "--all")


def _read_reflogs(repo: Repo, *selection: str) -> dict[str, list[ReflogEntry]]:
    options = ("--walk-reflogs", "--ignore-missing", "--date=unix", "--format=%H %P%x00%gD%x00%gs")
    reflogs: dict[str, list[ReflogEntry]] = {}
    for line in filter(None, repo.query("log", *options, *selection, "--").split("\n")):
        ids, selector, message = line.split("\0", 2)
        commit, *parents = ids.split()
        ref, _, time = selector.removesuffix("}").rpartition("@{")
        reflogs.setdefault(ref, []).append(ReflogEntry(commit, int(time), message, tuple(parents)))
    return reflogs


def find_parent_branch(repo: Repo, branch: str) -> str | None:
    """Return the branch that `branch` was created from, or None if the reflog lacks it."""
    entries = read_reflog(repo, f"refs/heads/{branch}")
    if not entries:
        return None
    source = entries[-1].message.removeprefix("branch: Created from ").removeprefix("refs/heads/")
    if source != "HEAD":
        return source
    checkouts = (
        entry.checkout
        for entry in read_reflog(repo, "HEAD")[::-1]
        if entry.time >= entries[-1].time
    )
    return next((pair[0] for pair in checkouts if pair and pair[1] == branch), None)


def list_upstream_changes(
    repo: Repo, start: str, heads: list[str], local_commits: set[str]
) -> list[UpstreamChange]:
    """List what `heads` gained since `start`, except `local_commits`, oldest first."""
    limits = [*heads, f"^{start}"] if start else heads
    lines = repo.query("rev-list", "--topo-order", "--reverse", "--parents", *limits).splitlines()
    descendants = set(local_commits)
    tips: dict[str, None] = {}
    commit_changes = []
    for commit, *parents in map(str.split, lines):
        if commit not in local_commits and descendants.isdisjoint(parents):
            tips = {tip: None for tip in (*tips, commit) if tip not in parents}
            continue
        descendants.add(commit)
        if commit not in local_commits and len(parents) == 1:
            # This commit descends from pushed local work, so only its own diff is upstream.
            commit_changes.append(UpstreamChange(parents[0], commit))
    known, range_changes = [start] if start else [], []
    for tip in tips:
        range_changes.append(
            UpstreamChange(repo.query("merge-base", tip, *known) if known else "", tip)
        )
        known.append(tip)
    return range_changes + commit_changes

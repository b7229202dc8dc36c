"""Which commits were made in this clone.

A commit is upstream only on evidence that it existed earlier or was fetched from another
repository. Every other commit is local, so an unknown tool or a missing reflog hides no change.
"""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum

from mokata.git.history import ReflogEntry, read_all_reflogs
from mokata.git.remotes import Remotes
from mokata.git.repo import Repo, encode_batch_input, split_records
from mokata.records import Record

_REMOTE_MERGE_PATTERN = re.compile(
    r"(?:merge|rebase.*\(start\): checkout) (?:refs/remotes/)?([^\s:]+)"
)


class _Source(IntEnum):
    """How a ref came to point at a commit."""

    PUSH = 0
    FETCH = 1
    LOCAL = 2
    REMOTE_TIP = 3
    """A remote-tracking ref points at it, after either a fetch or a push."""


class _Observation(Record):
    """`commit` and its ancestors were in this clone at `time`."""

    commit: str
    time: float
    source: _Source


class _Commit(Record):
    parents: tuple[str, ...]
    has_other_committer: bool


def find_local_commits(
    repo: Repo, heads: Iterable[str], known_tips: Collection[str], since: float
) -> set[str]:
    """Return the commits of `heads` that were neither fetched nor reachable from `known_tips`.

    `known_tips` are the commits that refs pointed at, at the time `since`.
    """
    heads = list(filter(None, heads))
    candidates = set(list_commits(repo, heads, known_tips))
    if not candidates:
        return candidates
    reflogs = read_all_reflogs(repo)
    entries = [entry for ref_entries in reflogs.values() for entry in ref_entries]
    observations = list(_collect_observations(repo, reflogs))
    graph = _read_graph(repo, {observation.commit for observation in observations}, known_tips)
    # Without HEAD's entries since then, a commit that was pushed and fetched back looks fetched.
    is_logged = any(e.time <= since and e.commit in known_tips for e in reflogs.get("HEAD", ()))
    fetched = {
        commit
        for commit, source in _find_first_sources(graph, observations).items()
        if (source is _Source.FETCH and is_logged)
        or (source in (_Source.FETCH, _Source.REMOTE_TIP) and graph[commit].has_other_committer)
    }
    return candidates - (fetched - {entry.commit for entry in entries if entry.is_new_commit})


def infer_tips(
    repo: Repo, branches: Collection[str], time: float, head_entry_count: int
) -> set[str]:
    """Infer from the reflog where HEAD, `branches` and remote-tracking refs were at `time`.

    `head_entry_count` is the number of HEAD's entries in that second which came before `time`.
    """
    tips = set()
    for ref, entries in read_all_reflogs(repo).items():
        is_known = ref.startswith("refs/remotes/") or ref.removeprefix("refs/heads/") in branches
        if not (is_known or ref == "HEAD"):
            continue
        previous_time, remaining = 0, head_entry_count if ref == "HEAD" else len(entries)
        for entry in reversed(entries):
            remaining -= entry.time == int(time)
            # An entry takes the committer's date, so one that is out of order was backdated.
            if not previous_time <= entry.time <= time or remaining < 0:
                break
            previous_time = entry.time
            tips.add(entry.commit)
    return tips


def list_changed_files(repo: Repo, commits: Collection[str]) -> set[str]:
    """Return the paths that `commits` changed. For a merge, those that differ from every parent."""
    if not commits:
        return set()
    options = ("-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    output = repo.run(
        "diff-tree", "--stdin", "--relative", *options, stdin=encode_batch_input(commits)
    )
    return set(split_records(output))


def list_commits(
    repo: Repo, heads: Iterable[str], known_tips: Iterable[str], *options: str
) -> list[str]:
    """Run `git rev-list`, parents first. A tip that was garbage-collected is skipped."""
    request = encode_batch_input((*heads, *(f"^{tip}" for tip in known_tips)))
    arguments = ("--topo-order", "--reverse", "--ignore-missing", *options, "--stdin")
    return os.fsdecode(repo.run("rev-list", *arguments, stdin=request)).splitlines()


def _read_graph(repo: Repo, heads: Iterable[str], known_tips: Iterable[str]) -> dict[str, _Commit]:
    configured = (repo.query("config", "user.email"), os.environ.get("GIT_COMMITTER_EMAIL", ""))
    own_emails = {email.lower() for email in configured if email}
    graph = {}
    for line in list_commits(repo, heads, known_tips, "--format=%H %P%x00%ce"):
        ids, is_formatted, email = line.partition("\0")
        if is_formatted:  # rev-list prints a header line before each formatted one
            commit, *parents = ids.split()
            is_other = bool(own_emails) and email.lower() not in own_emails
            graph[commit] = _Commit(tuple(parents), is_other)
    return graph


def _collect_observations(
    repo: Repo, reflogs: dict[str, list[ReflogEntry]]
) -> Iterator[_Observation]:
    remotes = Remotes(repo)
    for ref, entries in reflogs.items():
        time = 0
        for entry in reversed(entries):
            time = max(time, entry.time)  # a backdated entry is no older than its predecessor
            if entry.message == "update by push":
                yield _Observation(entry.commit, time, _Source.PUSH)
            elif _is_fetch(remotes, reflogs, ref, entry):
                # Of a merge commit, only the parents after the first were fetched.
                for commit in entry.parents[1:] if entry.is_merge else (entry.commit,):
                    yield _Observation(commit, time, _Source.FETCH)
            elif not entry.is_new_commit:  # a commit's date can be set, so it dates no ancestor
                yield _Observation(entry.commit, time, _Source.LOCAL)
    for commit, time in remotes.read_fetch_head():
        yield _Observation(commit, time, _Source.FETCH)
    for commit in remotes.list_tips():
        yield _Observation(commit, math.inf, _Source.REMOTE_TIP)


def _is_fetch(remotes: Remotes, logged_refs: Collection[str], ref: str, entry: ReflogEntry) -> bool:
    if entry.is_new_commit and not entry.is_merge:
        return False
    if merged := _REMOTE_MERGE_PATTERN.match(entry.message):
        # Pruning a remote-tracking ref deletes its reflog, which leaves this entry as the evidence.
        merged_ref = f"refs/remotes/{merged[1]}"
        return merged_ref not in logged_refs and remotes.is_tracking_ref(merged_ref)
    command, _, arguments = entry.action.partition(" ")
    if command not in ("fetch", "pull") or arguments.endswith(("(finish)", "(abort)")):
        return False
    is_external = remotes.is_source_external(arguments.split())
    return remotes.is_tracking_ref(ref) if is_external is None else is_external


def _find_first_sources(
    graph: dict[str, _Commit], observations: list[_Observation]
) -> dict[str, _Source]:
    """For each commit, the source of the earliest observation that reaches it."""
    indexes = {commit: index for index, commit in enumerate(graph)}

    def get_sort_key(observation: _Observation) -> tuple[float, bool, int, int]:
        """Reflog times are whole seconds. Within one, a fetch precedes the checkout of its commits,
        a parent its child, and a push of the user's own commit the fetch of it.
        """
        source, commit = observation.source, observation.commit
        order = -source if graph[commit].has_other_committer else source
        return (observation.time, source is _Source.LOCAL, indexes[commit], order)

    sources: dict[str, _Source] = {}
    for observation in sorted((o for o in observations if o.commit in graph), key=get_sort_key):
        pending = [observation.commit]
        while pending:
            commit = pending.pop()
            if commit in graph and commit not in sources:
                sources[commit] = observation.source
                pending += graph[commit].parents
    return sources

"""Ending lanes: merging their work into the main tree, or dropping them."""

import os
from functools import partial

from mokata.digests import hash_json
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.git.repo import Repo
from mokata.govern.change import Change, Request
from mokata.ledger.chain import get_ledger_path
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.lanes import get_lane_id, get_lane_project, get_lane_top
from mokata.runs.model import Lane, Run
from mokata.runs.selection import list_active_runs, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.storage.files import read_text
from mokata.text import escape_newlines, format_count, format_list, join_lines
from mokata.verification.evidence.store import read_evidence, save_evidence
from mokata.verification.evidence.tree_diff import RunTreeDiff
from mokata.verification.evidence.workspace import Workspace
from mokata.workflow.lanes.overlay import MergedFile, merge_lane_files
from mokata.workflow.lanes.status import LaneRow, LaneState, build_lane_tree_diff, list_lane_rows
from mokata.workflow.lanes.worktrees import commit_lane_to_branch, remove_lane_worktree
from mokata.workflow.worktrees import require_committed_repo

LANE_READINESS_GATE = "lane-readiness"
_REVERIFY_STEP = (
    "The merged tree is unproven. Run `mokata test` and `mokata verify`, then review it."
)


class MergeLanesRequest(Request):
    """End some of a run's open lanes, or all of them."""

    tool = "lanes_merge"
    lanes: tuple[int, ...] = ()
    abort: bool = False
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run)
        lanes, repo = self._select_lanes(run), require_committed_repo(project)
        rows = {row.number: row for row in list_lane_rows(project, run)}
        rows_by_lane = {lane: rows[lane.number] for lane in lanes}
        return (
            _plan_drop(repo, run, rows_by_lane)
            if self.abort
            else _plan_merge(project, repo, run, rows_by_lane)
        )

    def _select_lanes(self, run: Run) -> tuple[Lane, ...]:
        if run.parent_label:
            raise MokataError("This is a lane.", "Lanes are ended from the main working tree.")
        numbers = [lane.number for lane in run.open_lanes]
        if not numbers:
            fix = "`mokata decompose` shows how it could be split."
            raise MokataError(f"Run {run.label} has no open lane.", fix)
        if unknown := [number for number in self.lanes if number not in numbers]:
            fix = f"Choose from: {', '.join(map(str, numbers))}."
            raise InvalidInputError(f"No open lane has the number {unknown[0]}.", fix)
        return tuple(lane for lane in run.open_lanes if lane.number in (self.lanes or numbers))


def _plan_merge(
    project: Project, repo: Repo, run: Run, rows_by_lane: dict[Lane, LaneRow]
) -> Change:
    if run not in list_active_runs(project):
        cause = f"Run {run.label} is parked, or belongs to another branch."
        raise MokataError(cause, "Go back to it before its lanes are merged into this tree.")
    for row in rows_by_lane.values():
        if row.state is not LaneState.DONE:
            raise RefusedError(
                LANE_READINESS_GATE,
                f"Lane {row.number} is not done ({row.state}: {row.detail.rstrip('.')}).",
                "A lane needs its proof and a passing review. Those that have both can be merged "
                "alone, with `mokata exec --merge --lane N`.",
            )
    tree_diffs = {lane.number: build_lane_tree_diff(project, run, lane) for lane in rows_by_lane}
    files = merge_lane_files(Workspace(project, run.policy), repo, tree_diffs)

    def apply(transaction: Transaction) -> None:
        _write_merged_files(transaction, files)
        merged = _merge_lane_evidence(transaction, run, list(tree_diffs.values()))
        _close_lanes(
            transaction, repo, merged.replace(review=None), tuple(rows_by_lane), merged=True
        )

    lines = (
        f"Lane {row.number} ({', '.join(row.criteria)}): {escape_newlines(row.detail)}\n"
        f"  {format_list(row.changed_files, 100) or 'no file changed'}"
        for row in rows_by_lane.values()
    )
    effect = (
        f"This changes {format_count(len(files), 'file')} in the main working tree, commits "
        "nothing, and removes these worktrees. The merged tree then needs its own proof and review."
    )
    ends_all = len(rows_by_lane) == len(run.open_lanes)
    # The lanes' proofs have scanned all that they add for secrets.
    trees = [
        [tree_diff.workspace.tree.get(p) for p in tree_diff.changed_paths]
        for tree_diff in tree_diffs.values()
    ]
    return Change(
        target=run.label,
        summary=f"merge {format_count(len(rows_by_lane), 'lane')} into {run.title}",
        preview="\n".join((*lines, effect)),
        apply=apply,
        hashed_state=hash_json(trees),
        next_step=_REVERIFY_STEP if ends_all else "See `mokata progress --lanes`.",
    )


def _plan_drop(repo: Repo, run: Run, rows_by_lane: dict[Lane, LaneRow]) -> Change:
    """Move unmerged work to a branch. In its directory, a test runner might collect it."""
    lanes_with_work = [
        lane
        for lane, row in rows_by_lane.items()
        if (row.changed_files or row.state is LaneState.BROKEN)
        and os.path.exists(get_lane_top(repo, run, lane))
    ]

    def apply(transaction: Transaction) -> None:
        for lane in lanes_with_work:
            commit_lane_to_branch(repo, run, lane)
        _close_lanes(transaction, repo, run, tuple(rows_by_lane), merged=False)

    outcomes = {
        lane: f"its work is kept on a new branch, {get_lane_id(run, lane)}"
        for lane in lanes_with_work
    }
    lines = (
        f"Drop lane {lane.number} ({', '.join(lane.criteria)}) and its worktree: "
        f"{outcomes.get(lane, 'it has no work to keep')}."
        for lane in rows_by_lane
    )
    return Change(
        target=run.label,
        summary=f"drop {format_count(len(rows_by_lane), 'lane')} of {run.title}",
        preview=join_lines(lines),
        apply=apply,
        next_step="The run still owes their criteria. See `mokata progress --lanes`.",
    )


def _write_merged_files(transaction: Transaction, files: dict[str, MergedFile]) -> None:
    for path, file in files.items():
        target = transaction.project.get_path(path)
        if file.content is None:
            transaction.delete(target)
        else:
            transaction.write(target, file.content, executable=file.executable)


def _merge_lane_evidence(transaction: Transaction, run: Run, lanes: list[RunTreeDiff]) -> Run:
    """Copy the lanes' reds as unconfirmed, so that they are replayed on the run's own base."""
    evidence = read_evidence(transaction.project, run)
    reds = {
        test: red.replace(is_confirmed=False)
        for lane in lanes
        for test, red in lane.evidence.reds.items()
        if not red.is_after_code
    }
    save_evidence(transaction, run, evidence.replace(reds=frozendict(reds) | evidence.reds))
    return run.replace(
        unlocks=(*run.unlocks, *(item for lane in lanes for item in lane.run.unlocks)),
        accepted=(*run.accepted, *(item for lane in lanes for item in lane.run.accepted)),
    )


def _close_lanes(
    transaction: Transaction, repo: Repo, run: Run, lanes: tuple[Lane, ...], *, merged: bool
) -> None:
    updated_lanes = (
        lane.replace(is_merged=merged, is_dropped=not merged) if lane in lanes else lane
        for lane in run.lanes
    )
    save_run(transaction, run.replace(lanes=tuple(updated_lanes)))
    for lane in lanes:
        name, decision = get_lane_id(run, lane), "merged" if merged else "dropped"
        if ledger := read_text(get_ledger_path(get_lane_project(repo, run, lane))):
            transaction.write(
                transaction.project.get_local_path(f"audit/lanes/{name}.jsonl"), ledger
            )
        transaction.log("lane", run=run.id, target=name, decision=decision)
        transaction.on_commit(partial(remove_lane_worktree, repo, run, lane))

"""Starting lanes. mokata prepares each one; the client's subagents do the work."""

import os
from contextlib import ExitStack

from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.lanes import LANES_DIRECTORY, get_lane_id, get_lane_project, get_lane_top
from mokata.runs.model import Lane, Run
from mokata.runs.pending_evidence import attach_spec
from mokata.runs.selection import list_active_runs, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller, get_session_path, read_session
from mokata.specs.model import Spec
from mokata.text import format_count
from mokata.verification.evidence.workspace import Workspace
from mokata.workflow.lanes.decomposition import (
    Decomposition,
    LaneMode,
    build_decomposition,
    render_decomposition,
)
from mokata.workflow.lanes.status import BRIEF_FILE_NAME, build_lane_tree_diff
from mokata.workflow.lanes.task_prompts import build_lane_spec, render_lane_brief
from mokata.workflow.lanes.worktrees import add_lane_worktree, remove_lane_worktree
from mokata.workflow.lifecycle import create_run
from mokata.workflow.next_step import get_run_position

_ASSIGN_LANES_STEP = (
    "Nobody has worked on them yet. `mokata progress --lanes` (the `lanes` tool) names each "
    "lane's brief: give one to each subagent, or work through them yourself."
)


class StartLanesRequest(Request):
    """Confirm a run's split and its execution mode."""

    tool = "lanes_start"
    mode: LaneMode = LaneMode.SEQUENTIAL
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run)
        _check_can_start(project, run)
        split, repo = build_decomposition(project, run), Repo.find(project.root)
        if not split.tasks:
            raise MokataError("No criterion is left to work on.", "Run `mokata verify`.")
        if self.mode is LaneMode.SEQUENTIAL or not (repo and repo.get_head()):
            return self._plan_sequential(project, run, split)
        lanes = self._build_lanes(run, split)
        for lane in lanes:
            if _has_lane_changes(project, repo, run, lane):
                fix = "Keep what you want of it, then run `git worktree remove --force` on it."
                raise MokataError(
                    f"{get_lane_top(repo, run, lane)} is left from earlier work.", fix
                )
        mode_text = (
            "side by side" if self.mode is LaneMode.PARALLEL and lanes[1:] else "one at a time"
        )
        summary = f"start {format_count(len(lanes), 'lane')} for {run.title}, {mode_text}"
        worktree_lines = (
            f"  {LANES_DIRECTORY}/{get_lane_id(run, lane)}: {', '.join(lane.criteria)}"
            for lane in lanes
        )
        heading = "Each lane gets a git worktree and a run, in the approved scope less the others':"

        def apply(transaction: Transaction) -> None:
            _open_lanes(transaction, caller, repo, run, split, lanes)
            save_run(transaction, run.replace(lanes=(*run.lanes, *lanes)))
            transaction.log("exec", run=run.id, decision=self.mode, reason=summary)

        preview = "\n".join((render_decomposition(split), heading, *worktree_lines))
        binding = f"{run.id} v{run.approved_spec.version}"
        return Change(
            run.label, summary, preview, apply, hashed_state=binding, next_step=_ASSIGN_LANES_STEP
        )

    def _build_lanes(self, run: Run, split: Decomposition) -> tuple[Lane, ...]:
        first = len(run.lanes) + 1
        return tuple(
            Lane(
                number,
                group,
                number - 1 if self.mode is LaneMode.ISOLATED and number > first else 0,
            )
            for number, group in enumerate(split.groups, first)
        )

    def _plan_sequential(self, project: Project, run: Run, split: Decomposition) -> Change:
        reason = "" if self.mode is LaneMode.SEQUENTIAL else ", as lanes need a git commit"
        tasks = format_count(len(split.tasks), "task")
        summary = f"settle on doing {tasks} in order in this tree{reason}"
        return Change(
            target=run.label,
            summary=summary,
            preview=render_decomposition(split),
            apply=lambda transaction: transaction.log(
                "exec", run=run.id, decision=LaneMode.SEQUENTIAL, reason=summary
            ),
            next_step=get_run_position(project, run).next_step,
        )


def _check_can_start(project: Project, run: Run) -> None:
    if run.parent_label:
        raise MokataError("A lane cannot be split again.", "Work through its criteria in order.")
    if run.open_lanes:
        fix = "End them with `mokata exec --merge` or `mokata exec --abort`."
        raise MokataError(f"Run {run.label} has lanes open already.", fix)
    if run.amendment_reason is not None:
        fix = "Have it approved, or give it up with `mokata spec amend --abort`."
        raise MokataError("An amendment of the spec is in progress.", fix)
    if run not in list_active_runs(project):
        raise MokataError(f"Run {run.label} is parked, or on another branch.", "Go back to it.")


def _has_lane_changes(project: Project, repo: Repo, run: Run, lane: Lane) -> bool:
    """An interrupted start leaves worktrees with no brief, or with no changes."""
    has_brief = os.path.exists(get_lane_project(repo, run, lane).get_local_path(BRIEF_FILE_NAME))
    return has_brief and bool(build_lane_tree_diff(project, run, lane).changed_paths)


def _open_lanes(
    transaction: Transaction,
    caller: Caller,
    repo: Repo,
    run: Run,
    split: Decomposition,
    lanes: tuple[Lane, ...],
) -> None:
    """Create a worktree and a run for each of `lanes`, or for none on failure."""
    project = transaction.project
    workspace = Workspace(project, run.policy)
    with ExitStack() as rollback:
        for lane in lanes:
            rollback.callback(remove_lane_worktree, repo, run, lane)
            worktree = add_lane_worktree(workspace, repo, run, lane)
            spec = build_lane_spec(run.approved_spec, split, lane.criteria)
            with Transaction(worktree) as lane_transaction:
                _open_lane_run(
                    lane_transaction,
                    caller.replace(pinned_run_id=get_lane_id(run, lane)),
                    run,
                    spec,
                )
                if caller.session:  # so the lane also treats this as an agent session
                    session = read_session(project, caller.session).replace(runs=())
                    lane_transaction.save(get_session_path(worktree, session.id), session)
        rollback.pop_all()


def _open_lane_run(transaction: Transaction, caller: Caller, parent: Run, spec: Spec) -> None:
    """Open without a new approval: `spec` is part of the approved spec and split of `parent`."""
    run = attach_spec(
        create_run(transaction, caller, spec.title), spec, parent.policy, is_amendment=False
    )
    save_run(transaction, run.replace(parent_label=parent.label))
    transaction.write(
        transaction.project.get_local_path(BRIEF_FILE_NAME),
        render_lane_brief(parent, spec, transaction.project),
    )

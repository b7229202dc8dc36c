"""What `mokata watch` shows: one run, its proof, and the pending approvals."""

import shlex

from mokata.dashboards.feed import FeedDecision, collect_decisions, read_recent_entries
from mokata.errors import MokataError
from mokata.govern import proposals
from mokata.govern.proposals import Proposal
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.selection import find_display_run, find_governing_runs
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import Caller
from mokata.verification.proof.model import CriterionResult, Proof
from mokata.verification.proof.render import format_proof_verdict
from mokata.verification.proof.verify import build_proof, build_tree_diff, verify_run
from mokata.workflow.lanes.status import LaneRow, LaneState, build_lane_board
from mokata.workflow.next_step import OPEN_RUN_STEP, RunPosition, RunStage, get_run_position
from mokata.workflow.progress import RunProgressReport, build_progress_report


class PendingApproval(Record):
    proposal: Proposal
    command: str


class WatchedRun(Record):
    run: Run
    progress: RunProgressReport
    next_step: str
    lanes: tuple[LaneRow, ...] = ()
    lane_criteria: frozendict[str, CriterionResult] = frozendict()
    """The criteria of open lanes by id, each taken from its own lane's proof."""
    proof: Proof | None = None
    verdict: str = ""
    """The proof's verdict, or why there is no proof."""


class WatchState(Record):
    work: WatchedRun | None
    other_runs: tuple[RunPosition, ...]
    approvals: tuple[PendingApproval, ...]
    feed: tuple[FeedDecision, ...]

    def build_summary(self) -> dict[str, object]:
        """Return the run's state and pending approvals as JSON data."""
        waiting = {"waiting_for_approval": [approval.proposal.id for approval in self.approvals]}
        if self.work is None:
            return {"run": None, **waiting, "next_step": OPEN_RUN_STEP}
        return {
            "run": self.work.progress.run,
            "title": self.work.progress.title,
            "stage": self.work.progress.stage,
            "proof": self.work.verdict,
            "lanes": [row.state for row in self.work.lanes],
            **waiting,
            "next_step": self.work.next_step,
        }


def load_watch_state(project: Project, caller: Caller, run_name: str = "") -> WatchState:
    """Read the state of the selected run. Of several active runs, the latest is selected."""
    active = () if run_name else find_governing_runs(project, caller)
    run = active[-1] if active else find_display_run(project, caller, run_name)
    work = _load_watched_run(project, caller, run) if run else None
    others = (other for other in reversed(list_open_runs(project)) if not run or other.id != run.id)
    lanes = [Project(row.directory) for row in (work.lanes if work else ()) if row.directory]
    approvals = tuple(
        PendingApproval(proposal, _build_approve_command(project, tree, proposal))
        for tree in (project, *lanes)
        for proposal in reversed(proposals.list_waiting_proposals(tree))
    )
    # In these two stages the agent can go on meanwhile.
    if work and approvals and work.progress.stage not in (RunStage.TEST, RunStage.DEVELOP):
        work = work.replace(next_step=f"A person runs `{approvals[0].command}`.")
    return WatchState(
        work=work,
        other_runs=tuple(get_run_position(project, other) for other in others),
        approvals=approvals,
        feed=collect_decisions(read_recent_entries(project, *lanes)),
    )


def _load_watched_run(project: Project, caller: Caller, run: Run) -> WatchedRun:
    progress = build_progress_report(project, caller, run.id)
    assert progress is not None
    work = _add_proof(project, caller, WatchedRun(run, progress, progress.next_step))
    lanes = build_lane_board(project, caller, run.id) if run.lanes else None
    if lanes is None:
        return work
    rows = tuple(row for row in lanes.lanes if row.number)
    started_rows = (row for row in rows if row.directory and row.state is not LaneState.WAITING)
    proofs = (verify_run(Project(row.directory), caller) for row in started_rows)
    return work.replace(
        lanes=rows,
        lane_criteria={criterion.id: criterion for proof in proofs for criterion in proof.criteria},
        next_step=lanes.next_step if run.open_lanes else work.next_step,
    )


def _add_proof(project: Project, caller: Caller, work: WatchedRun) -> WatchedRun:
    run = work.run
    if run.landing:
        record = f" Its record is `{run.spec_file}`." if run.spec_file else ""
        return work.replace(verdict=f"The run has ended ({run.landing}).{record}")
    if run.spec is None:
        return work.replace(verdict="There is nothing to prove until a spec is approved.")
    try:
        proof = build_proof(build_tree_diff(project, run), caller.session)
    except MokataError as error:
        return work.replace(verdict=str(error))
    # While code is blocked, the gate's next step is more relevant than the proof's.
    is_code_blocked = work.progress.stage in (RunStage.SPEC, RunStage.TEST, RunStage.PARKED)
    reasons = (problem.message for problem in proof.problems[:1] if problem.step == proof.next_step)
    step = work.next_step if is_code_blocked else " ".join((*reasons, proof.next_step))
    return work.replace(proof=proof, verdict=format_proof_verdict(proof), next_step=step)


def _build_approve_command(project: Project, tree: Project, proposal: Proposal) -> str:
    path_option = () if tree == project else ("--path", project.get_relative_path(tree.root))
    return shlex.join(("mokata", "approve", proposal.id, *path_option))

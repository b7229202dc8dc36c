"""Each lane's state, derived from its worktree and evidence, never from a subagent's report."""

from enum import StrEnum

from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.project import Project
from mokata.records import Record
from mokata.runs.lanes import get_lane_id, get_lane_project
from mokata.runs.model import Landing, Lane, Run
from mokata.runs.selection import find_display_run
from mokata.runs.store import read_run
from mokata.sessions.caller import Caller
from mokata.verification.evidence.tree_diff import RunTreeDiff
from mokata.verification.proof.model import Proof
from mokata.verification.proof.review import get_review_status
from mokata.verification.proof.verify import build_proof, build_tree_diff
from mokata.workflow.next_step import RunStage, get_run_position

BRIEF_FILE_NAME = "brief.md"


class LaneState(StrEnum):
    WAITING = "waiting"
    """Waiting for the previous lane."""
    NOT_STARTED = "not started"
    WORKING = "working"
    PROVED = "proved"
    """Its proof holds, and it has no passing review."""
    DONE = "done"
    MERGED = "merged"
    DROPPED = "dropped"
    BROKEN = "broken"
    SHIPPED = "shipped"


class LaneRow(
    Record, keys={"directory": "folder", "brief_path": "brief", "subagent_note": "handback"}
):
    number: int
    """Zero for the run itself, when it works in sequence."""
    criteria: tuple[str, ...]
    state: LaneState
    detail: str = ""
    directory: str = ""
    brief_path: str = ""
    """The file to give its subagent."""
    changed_files: tuple[str, ...] = ()
    subagent_note: str = ""
    """The subagent's note. It does not affect `state`."""


class LaneBoard(Record):
    run: str
    title: str
    lanes: tuple[LaneRow, ...]
    next_step: str


def build_lane_board(project: Project, caller: Caller, run_name: str = "") -> LaneBoard | None:
    """Return the state of each lane of the selected run, or None if there is no run."""
    run = find_display_run(project, caller, run_name)
    if run is None:
        return None
    rows = list_lane_rows(project, run)
    if run.open_lanes:
        return LaneBoard(run.label, run.title, rows, _get_lanes_next_step(rows))
    main_row, step = _build_main_row(project, run)
    return LaneBoard(run.label, run.title, (*rows, main_row), step)


def list_lane_rows(project: Project, run: Run) -> tuple[LaneRow, ...]:
    """Return one row with the current state for each lane of `run`."""
    rows = {lane.number: _build_lane_row(project, run, lane) for lane in run.lanes}
    finished_states = (LaneState.DONE, LaneState.MERGED, LaneState.DROPPED)
    for lane in run.open_lanes:
        row = rows[lane.number]
        if (
            row.state is LaneState.NOT_STARTED
            and lane.after
            and rows[lane.after].state not in finished_states
        ):
            detail = f"for lane {lane.after}"
            rows[lane.number] = row.replace(state=LaneState.WAITING, detail=detail)
    return tuple(rows.values())


def build_lane_tree_diff(project: Project, run: Run, lane: Lane) -> RunTreeDiff:
    """Compare the worktree of `lane` with its base."""
    repo = Repo.find(project.root)
    worktree = get_lane_project(repo, run, lane) if repo else None
    lane_run = read_run(worktree, get_lane_id(run, lane)) if worktree else None
    if not (worktree and lane_run):
        fix = f"Drop it with `mokata exec --abort --lane {lane.number}`."
        raise MokataError("Its worktree or its run is gone.", fix)
    return build_tree_diff(worktree, lane_run)


def _build_lane_row(project: Project, run: Run, lane: Lane) -> LaneRow:
    if lane not in run.open_lanes:
        state = LaneState.MERGED if lane.is_merged else LaneState.DROPPED
        return LaneRow(lane.number, lane.criteria, state)
    try:
        tree_diff = build_lane_tree_diff(project, run, lane)
        row = _build_row_from_proof(tree_diff, build_proof(tree_diff, ""), lane.number)
    except MokataError as error:
        return LaneRow(lane.number, lane.criteria, LaneState.BROKEN, str(error))
    worktree = tree_diff.project
    return row.replace(
        directory=worktree.root,
        brief_path=worktree.get_local_path(BRIEF_FILE_NAME),
        subagent_note=tree_diff.run.note,
    )


def _build_main_row(project: Project, run: Run) -> tuple[LaneRow, str]:
    """Return the row and next step for the main tree, which has the new proof after a merge."""
    position = get_run_position(project, run)
    criteria = tuple(criterion.id for criterion in run.spec.criteria) if run.spec else ()
    if run.landing:
        state = LaneState.DROPPED if run.landing is Landing.DISCARDED else LaneState.SHIPPED
        return LaneRow(0, criteria, state, run.landing), position.next_step
    # Without lanes the stage is sufficient, so the tree is not read.
    tree_diff = build_tree_diff(project, run) if run.lanes and Repo.find(project.root) else None
    if not (tree_diff and tree_diff.base):
        state = LaneState.WORKING if run.unlocks else LaneState.NOT_STARTED
        return LaneRow(0, criteria, state, f"at the {position.stage} stage"), position.next_step
    proof = build_proof(tree_diff, "")
    step = position.next_step if position.stage is RunStage.TEST else proof.next_step
    return _build_row_from_proof(tree_diff, proof, 0), step


def _build_row_from_proof(tree_diff: RunTreeDiff, proof: Proof, number: int) -> LaneRow:
    review = get_review_status(tree_diff.run, proof.tree)
    if proof.holds:
        state = LaneState.DONE if review.passed else LaneState.PROVED
        detail = f"the proof holds; review {review.summary}"
    elif tree_diff.digest != tree_diff.base_key or tree_diff.evidence.tree:
        reasons = (
            *(p.message for p in proof.problems),
            *(e.summary for e in proof.pending_exceptions),
        )
        state, detail = LaneState.WORKING, reasons[0]
    else:
        state, detail = LaneState.NOT_STARTED, "no code has changed, and no test has run"
    criteria = tuple(criterion.id for criterion in proof.criteria)
    return LaneRow(number, criteria, state, detail, changed_files=proof.changed_files)


def _get_lanes_next_step(rows: tuple[LaneRow, ...]) -> str:
    steps = {
        LaneState.BROKEN: "Mend lane {0}, or drop it with `mokata exec --abort --lane {0}`.",
        LaneState.NOT_STARTED: "Give each lane that has not started to a subagent, with its brief.",
        LaneState.PROVED: "Lane {0} needs a passing review, recorded in its directory.",
        LaneState.WORKING: "Lane {0} is unproven. `mokata verify` in its directory says what is "
        "left.",
    }
    for state, step in steps.items():
        if numbers := [row.number for row in rows if row.state is state]:
            return step.format(numbers[0])
    return "Bring the lanes together with `mokata exec --merge` (the `lanes_merge` tool)."

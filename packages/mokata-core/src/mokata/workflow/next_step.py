"""A run's stage and next step, derived from its stored state without reading the tree."""

from enum import StrEnum

from mokata.gates.decision import compute_gate_state, find_precondition_block
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Landing, Run, RunGate
from mokata.storage.files import read_text
from mokata.workflow.planning.phases import PHASE_ACTIONS, REFINE_ACTION, REFINE_PHASE, Phase

OPEN_RUN_STEP = (
    'Start with `mokata fix "<bug>"`, `mokata spec emit --file <spec.json>` for a feature or a '
    "refactor, or `mokata brainstorm` if the design is open."
)
WRITE_SPEC_STEP = PHASE_ACTIONS[Phase.EMIT].step
IN_LANES_STEP = "The work is in lanes. `mokata progress --lanes` shows each, and what it needs."
_CONTINUE_BRAINSTORM_STEP = (
    "`mokata brainstorm` (the `grounding` tool) has the answers so far. {step} "
    "If the design is settled, go on to `mokata spec emit --file <spec.json>`."
)


class RunStage(StrEnum):
    BRAINSTORM = "brainstorm"
    SPEC = "spec"
    TEST = "test"
    DEVELOP = "develop"
    REVIEW = "review"
    SHIP = "ship"
    PARKED = "parked"
    SHIPPED = "shipped"
    DISCARDED = "discarded"


ACTIVE_STAGES = (
    RunStage.BRAINSTORM,
    RunStage.SPEC,
    RunStage.TEST,
    RunStage.DEVELOP,
    RunStage.REVIEW,
    RunStage.SHIP,
)
"""The stages of an active run, in order. Each has a skill of the same name."""
_STAGE_BY_BLOCKING_GATE = {
    RunGate.SPEC: RunStage.SPEC,
    RunGate.SCOPE: RunStage.SPEC,
    RunGate.FAILING_TEST: RunStage.TEST,
}


class RunPosition(Record):
    run: str
    title: str
    stage: RunStage
    next_step: str
    skill: str = ""
    """The skill of that stage."""


def get_run_position(project: Project, run: Run) -> RunPosition:
    """Return the stage, next step and skill of `run`."""
    stage, step = _derive_stage_and_step(project, run)
    marked_stage = run.reported_stages.get(stage, "")
    displayed = RunStage(marked_stage) if marked_stage in ACTIVE_STAGES else stage
    skill = (
        REFINE_PHASE if run.is_refinement and displayed is RunStage.BRAINSTORM else displayed.value
    )
    return RunPosition(
        run.label, run.title, displayed, step, skill if displayed in ACTIVE_STAGES else ""
    )


def get_first_step(*, refines: bool) -> str:
    """Return the first step of a refinement or of a brainstorm."""
    return (REFINE_ACTION if refines else PHASE_ACTIONS[Phase.BRAINSTORM]).step


def _derive_stage_and_step(project: Project, run: Run) -> tuple[RunStage, str]:
    if run.landing:
        final_stage = RunStage.DISCARDED if run.landing is Landing.DISCARDED else RunStage.SHIPPED
        return final_stage, f"This run has ended, so there is nothing to resume. {OPEN_RUN_STEP}"
    if run.is_parked:
        return RunStage.PARKED, f"Go back to it with `mokata resume {run.label}`."
    if run.open_lanes and run.amendment_reason is None:
        return RunStage.DEVELOP, IN_LANES_STEP
    if block := find_precondition_block(
        compute_gate_state(run, lambda path: read_text(project.get_path(path)))
    ):
        if block.gate is RunGate.APPROACH:
            return RunStage.BRAINSTORM, _CONTINUE_BRAINSTORM_STEP.format(
                step=get_first_step(refines=run.is_refinement)
            )
        return _STAGE_BY_BLOCKING_GATE[block.gate], block.next_step
    if not (run.review and run.review.passed):
        return (
            RunStage.DEVELOP,
            "Implement inside the scope. `mokata verify` says what is left to do.",
        )
    if run.parent_label:
        return RunStage.REVIEW, "Check `mokata verify`, then hand the lane back."
    return RunStage.SHIP, "Check `mokata verify`, then run `mokata ship --landing <how>`."

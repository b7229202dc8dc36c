"""Progress reports for one run or for all runs, and entering a phase."""

from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.selection import find_display_run, find_governing_runs, find_run, require_run
from mokata.runs.store import list_closed_runs, list_open_runs, save_run
from mokata.sessions.caller import Caller
from mokata.skills import format_activation_line, get_skill
from mokata.workflow.next_step import RunStage, get_run_position
from mokata.workflow.planning.karpathy import Advice, collect_advice
from mokata.workflow.planning.notes import read_notes, save_notes
from mokata.workflow.planning.phases import (
    PIPELINE_PHASES,
    REFINE_PHASE,
    Phase,
    PhaseAction,
    list_phase_actions,
)
from mokata.workflow.planning.plan_markdown import render_notes
from mokata.workflow.planning.progress import (
    PhaseState,
    PhaseStatus,
    PipelineProgress,
    compute_pipeline_progress,
    get_phase_action,
)

_OPTIONAL_PHASES = (Phase.ANALYSIS, Phase.STRAWMAN, Phase.PRE_MORTEM, Phase.PROBES)


class RunRow(Record):
    run: str
    title: str
    name: str
    stage: RunStage
    active: bool
    """Whether the run governs the caller."""
    landing: str
    """Empty while it is open."""
    pipeline: PipelineProgress


class RunProgressReport(RunRow, keys={"notes_markdown": "saved"}):
    skill: str
    """The activation line of the active skill."""
    advice: tuple[Advice, ...]
    notes_markdown: str
    """Its brainstorm so far, until it has a spec."""
    note: str
    next_step: str


class PhaseEntry(Record):
    run: str
    actions: tuple[PhaseAction, ...]
    steps: tuple[PhaseStatus, ...]
    """The run's state in each phase of `actions`. Empty without a run."""
    skipped: tuple[Phase, ...]
    """Earlier phases that were not passed. Their gates are not checked."""
    advice: tuple[Advice, ...]
    next_step: str


def build_progress_report(
    project: Project, caller: Caller, run_name: str = ""
) -> RunProgressReport | None:
    """Return the progress of the selected run, or None if there is no run."""
    run = find_display_run(project, caller, run_name)
    if run is None:
        return None
    row = _build_run_row(project, run, find_governing_runs(project, caller))
    notes = read_notes(project, run)
    skill = get_run_position(project, run).skill
    return RunProgressReport(
        **vars(row),
        skill=skill and format_activation_line(get_skill(skill)),
        advice=() if run.landing else collect_advice(project, run, notes),
        notes_markdown="" if run.spec or run.landing else render_notes(notes, run.approach),
        note=run.note,
        next_step=get_pipeline_next_step(project, run, row.pipeline),
    )


def list_run_rows(project: Project, caller: Caller) -> tuple[RunRow, ...]:
    """The open runs and then those that have ended, each newest first."""
    active = find_governing_runs(project, caller)
    runs = (*list_closed_runs(project), *list_open_runs(project))
    return tuple(_build_run_row(project, run, active) for run in reversed(runs))


def get_pipeline_next_step(project: Project, run: Run, progress: PipelineProgress) -> str:
    """Return the next step of `run`, using its current phase until it has a spec."""
    step = get_run_position(project, run).next_step
    if run.is_parked or run.spec or not progress.resume_phase:
        return step
    step = get_phase_action(run, progress.resume_phase).step
    if progress.resume_phase in _OPTIONAL_PHASES:
        return f"{step} A small change can go straight to `mokata spec emit`."
    return step


def enter_pipeline(
    project: Project, caller: Caller, phase: str, to: str = "", run_name: str = ""
) -> PhaseEntry:
    """Move the run to `phase`. No gate is passed: code stays blocked until a spec is approved."""
    actions = list_phase_actions(phase, to or phase)
    phases = [
        Phase.BRAINSTORM if action.phase == REFINE_PHASE else action.phase for action in actions
    ]
    earlier = PIPELINE_PHASES[: PIPELINE_PHASES.index(Phase(phases[0]))]
    run = find_run(project, caller, run_name)
    if run is None:
        flag = " --refine" if actions[0].phase == REFINE_PHASE else ""
        open_step = f'Open a run with `mokata brainstorm "<topic>"{flag}`.'
        is_emit_phase = phases[0] in (Phase.COMPLETENESS_GATE, Phase.EMIT)
        return PhaseEntry(
            "", actions, (), earlier, (), actions[0].step if is_emit_phase else open_step
        )
    run = run if run.spec else _enter_phase(project, caller, run, actions[0].phase)
    progress, checks = compute_pipeline_progress(project, run), [action.check for action in actions]
    return PhaseEntry(
        run=run.label,
        actions=actions,
        steps=tuple(step for step in progress.steps if step.phase in phases),
        skipped=tuple(
            s.phase
            for s in progress.steps
            if s.phase in earlier and s.state is not PhaseState.PASSED
        ),
        advice=tuple(
            a for a in collect_advice(project, run, read_notes(project, run)) if a.check in checks
        ),
        next_step=get_pipeline_next_step(project, run, progress),
    )


def _enter_phase(project: Project, caller: Caller, run: Run, phase: str) -> Run:
    with Transaction(project) as transaction:
        run = require_run(project, caller, run.id)
        is_first_phase = phase in (REFINE_PHASE, Phase.BRAINSTORM)
        if is_first_phase and not run.approach:
            run = run.replace(is_refinement=phase == REFINE_PHASE)
            save_run(transaction, run)
        # The completeness gate comes with every emit, so it cannot be left out.
        entered = Phase.COMPLETENESS_GATE if phase == Phase.EMIT else phase
        notes = read_notes(project, run).replace(entered="" if is_first_phase else entered)
        save_notes(transaction, run, notes)
        transaction.log("run", action="enter", run=run.id, target=phase, actor=caller.actor)
    return run


def _build_run_row(project: Project, run: Run, active: tuple[Run, ...]) -> RunRow:
    stage, progress = get_run_position(project, run).stage, compute_pipeline_progress(project, run)
    return RunRow(run.label, run.title, run.name, stage, run in active, run.landing or "", progress)

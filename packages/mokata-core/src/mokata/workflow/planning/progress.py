"""Which phases a run has passed. A phase passes only on recorded evidence."""

from collections.abc import Iterator
from enum import StrEnum

from mokata.govern.proposals import list_live_proposals
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller, Interface
from mokata.text import format_count
from mokata.workflow.planning.notes import ApproachOption, BrainstormNotes, read_notes
from mokata.workflow.planning.phases import (
    PHASE_ACTIONS,
    PIPELINE_PHASES,
    REFINE_ACTION,
    Phase,
    PhaseAction,
)


class PhaseState(StrEnum):
    PASSED = "passed"
    SKIPPED = "skipped"
    CURRENT = "current"
    PENDING = "pending"


class PhaseStatus(Record):
    phase: Phase
    state: PhaseState
    gate: str = ""
    evidence: str = ""
    """The recorded evidence that passed it."""


class PipelineProgress(Record, keys={"done_count": "done"}):
    steps: tuple[PhaseStatus, ...]
    done_count: int
    """The number of passed or skipped phases."""
    total: int
    resume_phase: str
    """Empty once every phase is passed or skipped, or the run has ended."""
    last_gate: str
    """The last gate that it passed."""

    @property
    def passed(self) -> tuple[Phase, ...]:
        return tuple(step.phase for step in self.steps if step.state is PhaseState.PASSED)


def compute_pipeline_progress(project: Project, run: Run) -> PipelineProgress:
    """Compute the state of each phase of `run`."""
    notes = read_notes(project, run)
    evidence = dict(_iter_phase_evidence(run, notes))
    if not (run.landing or Phase.EMIT in evidence) and _is_spec_proposed(project, run):
        evidence[Phase.COMPLETENESS_GATE] = "a complete spec is proposed"
    reached_index = _get_furthest_phase_index(run, notes, evidence)
    remaining = [phase for phase in PIPELINE_PHASES[reached_index:] if phase not in evidence]
    current = remaining[0] if remaining and not run.landing else ""

    def get_state(phase: Phase) -> PhaseState:
        if phase in evidence:
            return PhaseState.PASSED
        if phase not in remaining:
            return PhaseState.SKIPPED
        return PhaseState.CURRENT if phase == current else PhaseState.PENDING

    steps = tuple(
        PhaseStatus(
            phase, get_state(phase), get_phase_action(run, phase).gate, evidence.get(phase, "")
        )
        for phase in PIPELINE_PHASES
    )
    gates = [step.gate for step in steps if step.gate and step.state is PhaseState.PASSED]
    last_gate = gates[-1] if gates else ""
    return PipelineProgress(steps, len(steps) - len(remaining), len(steps), current, last_gate)


def get_phase_action(run: Run, phase: str) -> PhaseAction:
    """Return the action of `phase`, substituting the refinement action if `run` refines."""
    return (
        REFINE_ACTION if run.is_refinement and phase == Phase.BRAINSTORM else PHASE_ACTIONS[phase]
    )


def get_chosen_options(run: Run, notes: BrainstormNotes) -> tuple[ApproachOption, ...]:
    """Return the approved options or, if the brainstorm was skipped, those the notes prefer."""
    if run.approach:
        return notes.select_options(run.approach.parts)
    return (notes.select_options((notes.chosen,)) or notes.approaches) if notes.entered else ()


def _iter_phase_evidence(run: Run, notes: BrainstormNotes) -> Iterator[tuple[Phase, str]]:
    if run.approach:
        yield Phase.BRAINSTORM, f"approved: {run.approach.name}"
    if impacts := notes.select_impacts(get_chosen_options(run, notes)):
        caveat = ", some without a graph" if any(impact.degraded for impact in impacts) else ""
        yield Phase.ANALYSIS, f"{format_count(len(impacts), 'target')} traced{caveat}"
    if notes.strawman:
        yield Phase.STRAWMAN, format_count(len(notes.strawman), "step")
    if notes.risks:
        yield Phase.PRE_MORTEM, format_count(len(notes.risks), "risk")
        if all(risk.probe.strip() for risk in notes.risks):
            yield Phase.PROBES, "each risk has a probe"
    if run.spec and run.amendment_reason is None:
        criteria = format_count(len(run.spec.criteria), "criterion", "criteria")
        yield Phase.COMPLETENESS_GATE, f"{criteria}, none without a test or a person to check it"
        yield Phase.EMIT, f"spec v{run.spec.version} approved"


def _get_furthest_phase_index(run: Run, notes: BrainstormNotes, evidence: dict[Phase, str]) -> int:
    """Earlier phases without evidence count as skipped."""
    phases: list[str] = [notes.entered or Phase.BRAINSTORM]
    if run.spec or Phase.COMPLETENESS_GATE in evidence:
        phases.append(Phase.COMPLETENESS_GATE)
    elif run.approach or notes.entered:  # notes alone never pass an approval gate
        phases += evidence
    return max(map(list(PHASE_ACTIONS).index, phases))


def _is_spec_proposed(project: Project, run: Run) -> bool:
    """A spec becomes a proposal only after the completeness gate has passed it."""
    for proposal in list_live_proposals(project):
        arguments = proposal.arguments if isinstance(proposal.arguments, dict) else {}
        if proposal.tool not in ("spec_emit", "spec_amend") or arguments.get("new"):
            continue
        if name := arguments.get("run"):
            if name == run.name or run.id.startswith(name):
                return True
            continue
        session, _, pinned = proposal.scope.partition("/")
        proposer = Caller(Interface.API, session, pinned_run_id=pinned or session)
        if find_governing_runs(project, proposer)[-1:] == (run,):
            return True
    return False

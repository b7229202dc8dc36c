"""The seven phases from an idea to an approved spec, and what is on record for each."""

lazy from mokata.workflow.planning.karpathy import Advice
lazy from mokata.workflow.planning.notes import NotesDraft
lazy from mokata.workflow.planning.phases import (
    REFINE_PHASE,
    Phase,
    PhaseAction,
    list_phase_actions,
)
lazy from mokata.workflow.planning.plans import (
    NO_PLANS_MESSAGE,
    ExportPlanRequest,
    list_plans,
    read_plan,
)
lazy from mokata.workflow.planning.progress import PhaseState, PhaseStatus, PipelineProgress

__all__ = [
    "NO_PLANS_MESSAGE",
    "REFINE_PHASE",
    "Advice",
    "ExportPlanRequest",
    "NotesDraft",
    "Phase",
    "PhaseAction",
    "PhaseState",
    "PhaseStatus",
    "PipelineProgress",
    "list_phase_actions",
    "list_plans",
    "read_plan",
]

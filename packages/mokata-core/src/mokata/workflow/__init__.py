"""The operations that the command line, the MCP server and the hook offer."""

lazy from mokata.workflow.approve import (
    approve_in_chat,
    approve_in_dialog,
    approve_in_terminal,
    is_dialog_approval_enabled,
)
lazy from mokata.workflow.brainstorm import (
    ApproveApproachRequest,
    BrainstormContext,
    StartBrainstormRequest,
    get_brainstorm_context,
)
lazy from mokata.workflow.brainstorm_save import save_session
lazy from mokata.workflow.briefing import (
    INIT_OFFER,
    append_project_knowledge,
    build_briefing,
    build_run_briefing,
    recall_prompt_context,
)
lazy from mokata.workflow.completion_detection import find_run_claimed_complete
lazy from mokata.workflow.gate_explain import explain_command, explain_file
lazy from mokata.workflow.lifecycle import ParkRequest, ResumeRequest
lazy from mokata.workflow.next_step import ACTIVE_STAGES, OPEN_RUN_STEP, RunStage, get_run_position
lazy from mokata.workflow.overrides import (
    OverrideGateRequest,
    RunGates,
    clear_overrides,
    list_gate_statuses,
)
lazy from mokata.workflow.progress import (
    RunProgressReport,
    RunRow,
    build_progress_report,
    enter_pipeline,
    list_run_rows,
)
lazy from mokata.workflow.ship import (
    AcceptExceptionsRequest,
    ShipRequest,
    get_current_review,
    record_review,
)
lazy from mokata.workflow.stop_check import build_stop_message
lazy from mokata.workflow.suggestions import SuggestionContext, list_run_positions, suggest_skills
lazy from mokata.workflow.test_execution import run_baseline, run_tests
lazy from mokata.workflow.test_report import SuiteReport, SuiteStatus
lazy from mokata.workflow.working_set import build_working_set, mark_stage
lazy from mokata.workflow.worktrees import (
    CreateWorktreeRequest,
    WindowRow,
    list_windows,
    list_worktrees,
    require_committed_repo,
)

__all__ = [
    "ACTIVE_STAGES",
    "INIT_OFFER",
    "OPEN_RUN_STEP",
    "AcceptExceptionsRequest",
    "ApproveApproachRequest",
    "BrainstormContext",
    "CreateWorktreeRequest",
    "OverrideGateRequest",
    "ParkRequest",
    "ResumeRequest",
    "RunGates",
    "RunProgressReport",
    "RunRow",
    "RunStage",
    "ShipRequest",
    "StartBrainstormRequest",
    "SuggestionContext",
    "SuiteReport",
    "SuiteStatus",
    "WindowRow",
    "append_project_knowledge",
    "approve_in_chat",
    "approve_in_dialog",
    "approve_in_terminal",
    "build_briefing",
    "build_progress_report",
    "build_run_briefing",
    "build_stop_message",
    "build_working_set",
    "clear_overrides",
    "enter_pipeline",
    "explain_command",
    "explain_file",
    "find_run_claimed_complete",
    "get_brainstorm_context",
    "get_current_review",
    "get_run_position",
    "is_dialog_approval_enabled",
    "list_gate_statuses",
    "list_run_positions",
    "list_run_rows",
    "list_windows",
    "list_worktrees",
    "mark_stage",
    "recall_prompt_context",
    "record_review",
    "require_committed_repo",
    "run_baseline",
    "run_tests",
    "save_session",
    "suggest_skills",
]

"""The hook's work around a tool call: read the state, evaluate the gates, log the result."""

lazy from mokata.guard.audit import record_guard_result
lazy from mokata.guard.commands import check_command, check_interactive
lazy from mokata.guard.model import ALL_CHECKS, SELF_PROTECT, EnabledChecks, GuardResult, Violation
lazy from mokata.guard.post_command import check_tree_changes
lazy from mokata.guard.pre_command import save_tree_snapshot
lazy from mokata.guard.project_rules import apply_rules
lazy from mokata.guard.run_gates import evaluate_changes
lazy from mokata.guard.self_protection import build_state_refusal
lazy from mokata.guard.snapshot_store import build_call_name, find_snapshot_path
lazy from mokata.guard.worktrees import find_session_project
lazy from mokata.guard.writes import check_writes

__all__ = [
    "ALL_CHECKS",
    "SELF_PROTECT",
    "EnabledChecks",
    "GuardResult",
    "Violation",
    "apply_rules",
    "build_call_name",
    "build_state_refusal",
    "check_command",
    "check_interactive",
    "check_tree_changes",
    "check_writes",
    "evaluate_changes",
    "find_session_project",
    "find_snapshot_path",
    "record_guard_result",
    "save_tree_snapshot",
]

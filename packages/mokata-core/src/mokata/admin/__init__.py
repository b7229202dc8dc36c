"""Operations on a project as a whole: set-up, configuration, diagnostics, repair and reset."""

lazy from mokata.admin.bench import BenchmarkTiming, run_benchmarks
lazy from mokata.admin.code_graph import (
    find_code_project,
    get_graph_status,
    get_index_status,
    prepare_adopted_graph,
    query_graph,
    refresh_index,
)
lazy from mokata.admin.config_set import SetConfigRequest
lazy from mokata.admin.context_budget import ContextSize, measure_context_budget
lazy from mokata.admin.graph_adopt import AdoptGraphRequest
lazy from mokata.admin.init import InitMode, InitRequest
lazy from mokata.admin.install_hints import (
    get_extra_install_hint,
    get_install_hint,
    is_tool_installed,
)
lazy from mokata.admin.manual import MANUAL_TOPICS, list_manual_pages, normalize_manual_topic
lazy from mokata.admin.reconfigure import ReconfigureRequest
lazy from mokata.admin.reset import ResetRequest
lazy from mokata.admin.rule_listing import build_rule_listing, render_rule_listing
lazy from mokata.admin.secret_ignores import (
    IgnoreSecretRequest,
    hash_ignorable_token,
    list_secret_ignores,
)
lazy from mokata.admin.setup import SetupRequest, UnsetupRequest, open_setup_project
lazy from mokata.admin.skill_author import AuthorSkillRequest
lazy from mokata.admin.status import ProjectStatus, get_project_status

__all__ = [
    "MANUAL_TOPICS",
    "AdoptGraphRequest",
    "AuthorSkillRequest",
    "BenchmarkTiming",
    "ContextSize",
    "IgnoreSecretRequest",
    "InitMode",
    "InitRequest",
    "ProjectStatus",
    "ReconfigureRequest",
    "ResetRequest",
    "SetConfigRequest",
    "SetupRequest",
    "UnsetupRequest",
    "build_rule_listing",
    "find_code_project",
    "get_extra_install_hint",
    "get_graph_status",
    "get_index_status",
    "get_install_hint",
    "get_project_status",
    "hash_ignorable_token",
    "is_tool_installed",
    "list_manual_pages",
    "list_secret_ignores",
    "measure_context_budget",
    "normalize_manual_topic",
    "open_setup_project",
    "prepare_adopted_graph",
    "query_graph",
    "refresh_index",
    "render_rule_listing",
    "run_benchmarks",
]

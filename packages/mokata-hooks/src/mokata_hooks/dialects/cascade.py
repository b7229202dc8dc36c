"""Windsurf's Cascade, whose events name its tools. It reads only exit code 2 and stderr."""

from mokata_hooks.dialects.model import BLOCK_EXIT_CODE, Dialect, ResponseTemplate

DIALECT = Dialect(
    "cascade",
    event_paths=("agent_action_name",),
    session_paths=("trajectory_id",),
    root_paths=(),
    starts_in_root=True,
    tool_paths=("agent_action_name",),
    arguments_paths=("tool_info",),
    prompt_paths=("tool_info.user_prompt",),
    refusal=ResponseTemplate(BLOCK_EXIT_CODE),
    post_command_refusal=ResponseTemplate(BLOCK_EXIT_CODE),
    stop_refusal=None,
    context_events=(),
)

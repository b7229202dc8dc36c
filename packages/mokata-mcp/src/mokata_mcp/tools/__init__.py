"""Every tool, by name. None of them overrides a gate."""

from typing import Any

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata_mcp.tools import (
    approvals,
    bundles,
    capabilities,
    ci_check,
    dashboards,
    evidence,
    graph,
    lanes,
    lifecycle,
    memory,
    pipeline,
    project,
    runs,
    skills,
    spec_check,
    specs,
    stacks,
    team,
    vault,
)
from mokata_mcp.tools.base import Tool, ToolEffect

_OPERATIONS: tuple[Tool, ...] = (
    *project.TOOLS,
    *runs.TOOLS,
    *specs.TOOLS,
    *evidence.TOOLS,
    *graph.TOOLS,
    *memory.TOOLS,
    *skills.TOOLS,
    *pipeline.TOOLS,
    *lanes.TOOLS,
    *capabilities.TOOLS,
    *ci_check.TOOLS,
    *spec_check.TOOLS,
    *bundles.TOOLS,
    *vault.TOOLS,
    *stacks.TOOLS,
    *team.TOOLS,
    *dashboards.TOOLS,
    *lifecycle.TOOLS,
)
_GATED_TOOL_NAMES = frozenset(tool.name for tool in _OPERATIONS if tool.effect is ToolEffect.GATED)

TOOLS = {
    tool.name: tool for tool in (*_OPERATIONS, approvals.build_approve_tool(_GATED_TOOL_NAMES))
}


def get_tool(name: str) -> Tool:
    """Return the tool called `name`, or raise InvalidInputError with a suggestion."""
    if name not in TOOLS:
        raise InvalidInputError(f"There is no tool `{name}`.", suggest(name, TOOLS))
    return TOOLS[name]


def list_tool_definitions() -> list[dict[str, Any]]:
    """Return the entries of a `tools/list` result."""
    return [tool.build_listing() for tool in TOOLS.values()]

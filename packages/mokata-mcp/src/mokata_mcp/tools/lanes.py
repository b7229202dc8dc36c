"""Tools that split a run into lanes, report their state, and merge them."""

from mokata.codec import dump
from mokata.workflow import OPEN_RUN_STEP
from mokata.workflow.lanes import (
    NO_SPEC_MESSAGE,
    MergeLanesRequest,
    StartLanesRequest,
    build_lane_board,
    find_decomposition,
)
from mokata_mcp.tools.base import RunReportArguments, Tool, ToolCall, ToolEffect, build_gated_tool


class LanesArguments(RunReportArguments):
    ascii_only: bool = False
    """Ignored, because the result is JSON and has no symbols to replace."""


def _decompose_spec(call: ToolCall) -> object:
    split = find_decomposition(call.project, call.caller, call.parse(RunReportArguments).run)
    return split or {"run": None, "tasks": (), "next_step": f"{NO_SPEC_MESSAGE} {OPEN_RUN_STEP}"}


def _get_lanes(call: ToolCall) -> object:
    board = build_lane_board(call.project, call.caller, call.parse(LanesArguments).run)
    return dump(board, defaults=False) or {"run": None, "lanes": (), "next_step": OPEN_RUN_STEP}


TOOLS = (
    Tool(
        "decompose",
        "Split the spec into tasks, with their order and an estimate.",
        ToolEffect.READS,
        RunReportArguments,
        _decompose_spec,
    ),
    Tool(
        "lanes",
        "Each lane's true state, directory and brief.",
        ToolEffect.READS,
        LanesArguments,
        _get_lanes,
    ),
    build_gated_tool(
        StartLanesRequest, "Propose lanes: a worktree, run and brief for each subagent."
    ),
    build_gated_tool(
        MergeLanesRequest,
        "Propose merging done lanes, or with abort dropping them.",
        is_destructive=True,
    ),
)

"""Splitting a run into lanes that subagents work on in parallel, and merging them."""

lazy from mokata.workflow.lanes.decomposition import (
    NO_SPEC_MESSAGE,
    LaneMode,
    find_decomposition,
    get_execution_mode,
    render_decomposition,
)
lazy from mokata.workflow.lanes.merge import MergeLanesRequest
lazy from mokata.workflow.lanes.start import StartLanesRequest
lazy from mokata.workflow.lanes.status import LaneBoard, build_lane_board

__all__ = [
    "NO_SPEC_MESSAGE",
    "LaneBoard",
    "LaneMode",
    "MergeLanesRequest",
    "StartLanesRequest",
    "build_lane_board",
    "find_decomposition",
    "get_execution_mode",
    "render_decomposition",
]

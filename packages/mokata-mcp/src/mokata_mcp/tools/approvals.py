"""Approval relayed from the chat, for projects that have opted in."""

from functools import partial

from mokata.records import Record
from mokata.workflow import approve_in_chat
from mokata_mcp import results
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect


class ApproveArguments(Record):
    proposal_id: str


def build_approve_tool(gated_tools: frozenset[str]) -> Tool:
    """Build the `approve` tool, which approves only proposals of `gated_tools`."""
    description = "Relay the person's approval from chat. Off unless they enabled it."
    run = partial(_approve_in_chat, gated_tools)
    return Tool("approve", description, ToolEffect.RECORDS, ApproveArguments, run)


def _approve_in_chat(gated_tools: frozenset[str], call: ToolCall) -> ToolResult:
    proposal_id = call.parse(ApproveArguments).proposal_id
    approved = approve_in_chat(call.project, call.caller, proposal_id, gated_tools)
    return results.build_proposal_result(approved) | {"status": "approved"}

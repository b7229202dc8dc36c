"""The regression guard. A conflict becomes a proposal, which only a person can confirm."""

from mokata.govern import get_proposal
from mokata.verification.regression import SpecCheck, run_spec_check
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect, submit_or_redeem


def _check_saved_specs(call: ToolCall) -> object:
    if call.proposal_id:
        return submit_or_redeem(call, SpecCheck.tool, lambda: call.parse(SpecCheck))
    report = run_spec_check(call.project, call.caller, call.parse(SpecCheck))
    return get_proposal(call.project, report.proposal_id) if report.proposal_id else report


TOOLS = (
    Tool(
        SpecCheck.tool,
        "Check a planned change against saved specs and decisions. A conflict needs a person.",
        ToolEffect.GATED,
        SpecCheck,
        _check_saved_specs,
        unlisted=("allow_degraded", "reason"),
    ),
)

"""Publishing the ledger to the team's own database."""

from mokata.records import Record
from mokata.team import ShareAudit, share_audit_by_consent
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect, submit_or_redeem


def _share_ledger(call: ToolCall) -> object:
    published = None if call.proposal_id else share_audit_by_consent(call.project, call.caller)
    if published is not None:
        return {"status": "committed", "committed": True, "published": published}
    return submit_or_redeem(
        call, ShareAudit.tool, lambda: ShareAudit.from_new_entries(call.project)
    )


TOOLS = (
    Tool(
        "audit_share",
        "Propose publishing new ledger entries to the team's own database.",
        ToolEffect.GATED,
        Record,
        _share_ledger,
    ),
)

"""Asking the person for an approval in the client's own dialog.

Up to protocol 2025-11-25 the server sends the question and waits. From 2026-07-28 it answers the
call with the question, and the client repeats the call with the person's answer.
"""

import asyncio
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from mokata.govern import Proposal, ProposalStage, get_proposal, redeem_proposal
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.team import request_background_sync
from mokata.workflow import approve_in_dialog, is_dialog_approval_enabled
from mokata_mcp import results
from mokata_mcp.forms import DECISION_FIELD, ApprovalForm, FormAnswer
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import ToolCall

RequestContext = ServerRequestContext[Any]

DIALOG_TIMEOUT_SECONDS = 5 * 60
_ANSWER_HINTS = {
    FormAnswer.DECLINED: "The person declined this in the dialog: ask what to change. If nothing:",
    FormAnswer.EDITED: "The person edited the preview in the dialog: ask what to change. "
    "If nothing:",
    FormAnswer.NONE: "The dialog got no answer.",
}


class _PendingDialog(Record):
    call: ToolCall
    proposal: Proposal
    form: ApprovalForm

    def apply_reply(self, reply: object) -> ToolResult:
        """Commit if `reply` is an explicit approval. Otherwise leave the proposal pending."""
        project, caller, answer = self.call.project, self.call.caller, self.form.parse_reply(reply)
        if answer is not FormAnswer.APPROVED:
            return results.build_proposal_result(
                get_proposal(project, self.proposal.id), _ANSWER_HINTS[answer]
            )
        approve_in_dialog(project, caller, self.proposal)
        receipt = redeem_proposal(project, caller, self.proposal.id)
        request_background_sync(project, caller)
        return results.build_receipt_result(receipt)


class ApprovalDialogs:
    """The approval dialogs that this server has opened."""

    def __init__(self) -> None:
        # Stored on the server, not in the request, so that a reply applies only to the preview that
        # was displayed.
        self._pending: dict[str, _PendingDialog] = {}

    async def request_approval(
        self, context: RequestContext, call: ToolCall, proposal: Proposal
    ) -> ToolResult | types.InputRequiredResult:
        """Open a dialog for `proposal` if possible, or else return it as a pending proposal."""
        if proposal.stage is ProposalStage.APPROVED or not _can_show_dialog(context, call.project):
            return results.build_proposal_result(proposal)
        init_params = context.session.client_params
        form = ApprovalForm.from_proposal(
            proposal, init_params.client_info.name if init_params else ""
        )
        if form is None:
            return results.build_proposal_result(proposal, "The preview is too long for a dialog.")
        dialog = _PendingDialog(call, proposal, form)
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return await asyncio.to_thread(dialog.apply_reply, await _elicit_reply(context, form))
        state = generate_id()
        self._pending = {key: item for key, item in self._pending.items() if item.proposal.is_live}
        self._pending[state] = dialog
        params = types.ElicitRequestFormParams(message=form.message, requested_schema=form.schema)
        requests: types.InputRequests = {DECISION_FIELD: types.ElicitRequest(params=params)}
        return types.InputRequiredResult(input_requests=requests, request_state=state)

    async def handle_reply(self, params: types.CallToolRequestParams) -> ToolResult | None:
        """Apply the reply in `params`. Return None if it answers no pending dialog."""
        dialog = self._pending.pop(params.request_state or "", None)
        if dialog is None or dialog.proposal.tool != params.name:
            return None
        reply = (params.input_responses or {}).get(DECISION_FIELD)
        return await asyncio.to_thread(dialog.apply_reply, reply)


def _can_show_dialog(context: RequestContext, project: Project) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode means forms.
    if modes is None or (modes.form is None and modes.url is not None):
        return False
    return is_dialog_approval_enabled(project)


async def _elicit_reply(context: RequestContext, form: ApprovalForm) -> types.ElicitResult | None:
    try:
        async with asyncio.timeout(DIALOG_TIMEOUT_SECONDS):
            return await context.session.elicit_form(form.message, form.schema, context.request_id)
    except TimeoutError, MCPError, ValueError:  # ValueError is a malformed reply
        return None

"""Approval of a proposal by a person: in a terminal, in the client's dialog or in chat."""

from collections.abc import Callable, Container

from mokata.config.manifest import Manifest
from mokata.config.settings import SETTINGS
from mokata.errors import RefusedError
from mokata.govern import proposals
from mokata.govern.proposals import Proposal
from mokata.guard.model import SELF_PROTECT
from mokata.project import Project
from mokata.sessions.caller import Caller


def approve_in_terminal(
    project: Project, caller: Caller, proposal_id: str, confirm: Callable[[Proposal], bool]
) -> Proposal | None:
    """Approve the proposal if `confirm`, which shows it, returns True. Otherwise decline it."""
    proposals.require_person(caller)
    proposal = proposals.get_proposal(project, proposal_id)
    if confirm(proposal):
        return proposals.approve_proposal(project, proposal, caller.actor)
    proposals.decline_proposal(project, proposal)
    return None


def is_dialog_approval_enabled(project: Project) -> bool:
    """Return whether `settings.approvals.dialog` is enabled."""
    return _is_setting_enabled(project, "approvals.dialog")


def approve_in_dialog(project: Project, caller: Caller, proposal: Proposal) -> Proposal:
    """Record that a person approved `proposal` in the client's dialog."""
    return proposals.approve_proposal(project, proposal, f"{caller.actor} via dialog")


def approve_in_chat(
    project: Project, caller: Caller, proposal_id: str, allowed_tools: Container[str]
) -> Proposal:
    """Record an approval that the agent relays from chat.

    It cannot be verified, so the project must opt in and `allowed_tools` must contain the
    proposal's tool.
    """
    fix = f"Ask the person to run `mokata approve {proposal_id}` in their own terminal."
    if not _is_setting_enabled(project, "approvals.in_chat"):
        raise RefusedError(
            SELF_PROTECT, "Approval in chat is off (`settings.approvals.in_chat`).", fix
        )
    proposal = proposals.get_proposal(project, proposal_id)
    if proposal.tool not in allowed_tools:  # such as a gate's override, or a secret's ignore
        cause = f"A proposal of {proposal.tool} is never approved in chat."
        raise RefusedError(SELF_PROTECT, cause, fix)
    if proposal.scope != caller.scope:
        raise RefusedError("other-session", f"{proposal_id} belongs to another session.", fix)
    return proposals.approve_proposal(project, proposal, "chat-relayed")


def _is_setting_enabled(project: Project, key: str) -> bool:
    manifest = Manifest.find(project)
    return bool(manifest.get_setting(key) if manifest else SETTINGS[key].default)

"""Proposals: changes that await a person's approval."""

import os
import time
from enum import StrEnum

from mokata.errors import RefusedError
from mokata.govern.migrations import migrate_proposal_v1
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller, Interface, sanitize_file_name
from mokata.storage.documents import read_disposable
from mokata.storage.files import list_directory

PROPOSAL_TTL_SECONDS = 15 * 60
_RETENTION_SECONDS = 24 * 60 * 60  # so that a late caller gets "expired", not "unknown"


class ProposalStage(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    USED = "used"


class Proposal(Record, migrations=(migrate_proposal_v1,)):
    id: str
    tool: str
    request_type: str
    arguments: object
    target: str
    summary: str
    preview: str
    content_hash: str
    scope: str
    """The session that may commit it."""
    interface: Interface
    expires_at: float
    """Zero once a person has declined it."""
    stage: ProposalStage = ProposalStage.WAITING
    approved_by: str = ""

    @property
    def expires_in(self) -> int:
        return max(0, round(self.expires_at - time.time()))

    @property
    def commit_call(self) -> str:
        """How its own session commits it, once it is approved."""
        if self.interface is Interface.MCP:
            return f"the {self.tool} tool, called with proposal_id {self.id}"
        return f"`mokata apply {self.id}`"

    @property
    def is_live(self) -> bool:
        return self.stage is not ProposalStage.USED and time.time() < self.expires_at


def get_proposal_path(project: Project, proposal_id: str) -> str:
    """Return the path of a proposal's file."""
    return project.get_local_path(f"proposals/{sanitize_file_name(proposal_id)}.json")


def find_proposal(project: Project, proposal_id: str) -> Proposal | None:
    """Return the stored proposal in any stage, or None."""
    return read_disposable(Proposal, get_proposal_path(project, proposal_id))


def list_live_proposals(project: Project) -> tuple[Proposal, ...]:
    """List the proposals that are neither used nor expired, by expiry time."""
    names = list_directory(project.get_local_path("proposals"))
    stored = (find_proposal(project, name.removesuffix(".json")) for name in names)
    return tuple(sorted((p for p in stored if p and p.is_live), key=lambda p: p.expires_at))


def list_waiting_proposals(project: Project) -> tuple[Proposal, ...]:
    """List the live proposals that await approval."""
    return tuple(p for p in list_live_proposals(project) if p.stage is ProposalStage.WAITING)


def get_proposal(project: Project, proposal_id: str) -> Proposal:
    """Return a proposal that can still be approved or committed, or raise."""
    proposal = find_proposal(project, proposal_id)
    if proposal is None:
        fix = "`mokata approve` lists those that wait."
        raise RefusedError("unknown-proposal", f"There is no proposal {proposal_id}.", fix)
    if proposal.stage is ProposalStage.USED:
        fix = "An approval licenses one write; propose again for another."
        raise RefusedError("already-used", f"{proposal_id} has been committed.", fix)
    if not proposal.expires_at:
        raise RefusedError(
            "declined", f"A person declined {proposal_id}.", "Ask them what to change."
        )
    if not proposal.is_live:
        raise RefusedError("expired", f"{proposal_id} has expired.", "Propose the change again.")
    return proposal


def require_person(caller: Caller) -> None:
    """Raise if `caller` is an agent's session."""
    if caller.is_known_agent:
        raise RefusedError(
            "self-protect",
            "Only a person can approve, and this command runs inside a coding agent's session.",
            "Ask the person to run it in their own terminal.",
        )


def approve_proposal(project: Project, reviewed: Proposal, actor: str) -> Proposal:
    """Record a person's approval, unless the proposal differs from `reviewed`."""
    with Transaction(project) as transaction:
        proposal = get_proposal(project, reviewed.id)
        if proposal.content_hash != reviewed.content_hash:
            raise RefusedError("content-changed", f"{reviewed.id} changed while it was being read.")
        proposal = proposal.replace(
            stage=ProposalStage.APPROVED,
            approved_by=actor,
            expires_at=time.time() + PROPOSAL_TTL_SECONDS,
        )
        save_proposal(transaction, proposal, "approved")
    return proposal


def decline_proposal(project: Project, proposal: Proposal) -> None:
    """Record that a person declined `proposal`."""
    with Transaction(project) as transaction:
        # It may have been committed while the person was reading it.
        save_proposal(
            transaction, get_proposal(project, proposal.id).replace(expires_at=0.0), "declined"
        )


def save_proposal(transaction: Transaction, proposal: Proposal, decision: str) -> None:
    """Write `proposal`, and log `decision`."""
    transaction.save(get_proposal_path(transaction.project, proposal.id), proposal)
    transaction.log(
        "write_approval",
        decision=decision,
        proposal=proposal.id,
        tool=proposal.tool,
        target=proposal.target,
        content_hash=proposal.content_hash,
        actor=proposal.approved_by,
        reason=proposal.summary,
    )


def delete_old_proposals(transaction: Transaction, keep_id: str) -> None:
    """Delete the proposals that are past retention, except `keep_id`."""
    directory = transaction.project.get_local_path("proposals")
    for name in list_directory(directory):
        path = os.path.join(directory, name)
        if name != f"{keep_id}.json" and os.path.getmtime(path) < time.time() - _RETENTION_SECONDS:
            transaction.delete(path)

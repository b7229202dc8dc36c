"""The one way to make a durable change: propose it, have a person approve it, commit it once."""

lazy from mokata.govern.change import Change, Receipt, ReceiptStatus, Request
lazy from mokata.govern.proposals import (
    Proposal,
    ProposalStage,
    get_proposal,
    list_waiting_proposals,
)
lazy from mokata.govern.write_gate import redeem_proposal, submit_request
lazy from mokata.skills.draft import SkillDraft

__all__ = [
    "Change",
    "Proposal",
    "ProposalStage",
    "Receipt",
    "ReceiptStatus",
    "Request",
    "SkillDraft",
    "get_proposal",
    "list_waiting_proposals",
    "redeem_proposal",
    "submit_request",
]

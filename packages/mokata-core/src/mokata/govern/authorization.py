"""An authorized change: consuming its approval, and logging its outcome."""

from mokata.govern.proposals import Proposal, ProposalStage, save_proposal
from mokata.ledger.transaction import Transaction
from mokata.records import Record
from mokata.secrets.scanner import redact_secrets


class Authorization(Record):
    """A person's consent to one change, with the fields that the ledger records."""

    tool: str
    target: str
    summary: str
    actor: str
    content_hash: str
    proposal: Proposal | None = None
    """None if the person confirmed directly."""

    def consume(self, transaction: Transaction) -> None:
        """Mark the proposal as used."""
        if self.proposal:
            save_proposal(transaction, self.proposal.replace(stage=ProposalStage.USED), "redeemed")

    def release(self, transaction: Transaction) -> None:
        """Restore the proposal to approved, so that the change can be retried."""
        if self.proposal:
            save_proposal(transaction, self.proposal, "returned")

    def log_begun(self, transaction: Transaction) -> int:
        """Log that the change has started, and return the entry's sequence number."""
        return transaction.log_numbered("write_gate", **self._build_entry("begun", self.summary))

    def log_committed(self, transaction: Transaction) -> None:
        """Log that the change succeeded."""
        transaction.log("write_gate", **self._build_entry("committed", self.summary))

    def log_failed(self, transaction: Transaction, cause: str) -> None:
        """Log that the change failed, with `cause` redacted."""
        transaction.log("write_gate", **self._build_entry("failed", redact_secrets(cause)))

    def _build_entry(self, decision: str, reason: str) -> dict[str, object]:
        return {
            "tool": self.tool,
            "target": self.target,
            "decision": decision,
            "reason": reason,
            "actor": self.actor,
            "content_hash": self.content_hash,
            "proposal": self.proposal.id if self.proposal else None,
        }

"""The proof: whether the evidence shows that a run's work is done."""

lazy from mokata.verification.proof.model import FindingLevel
lazy from mokata.verification.proof.render import (
    format_proof_verdict,
    render_criteria,
    render_proof,
)
lazy from mokata.verification.proof.verify import verify_run

__all__ = ["FindingLevel", "format_proof_verdict", "render_criteria", "render_proof", "verify_run"]

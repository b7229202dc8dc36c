"""The report of `spec-check`."""

from collections.abc import Iterator
from enum import StrEnum

from mokata.errors import RefusedError
from mokata.records import Record
from mokata.secrets.scanner import redact_secrets
from mokata.text import format_count, join_lines
from mokata.verification.regression.model import SpecConflict

DEVIATION_GATE = "deviation"
GRAPH_GATE = "graph-required"
MAX_DISPLAYED_CONFLICT_COUNT = 20


class SpecCheckVerdict(StrEnum):
    CLEAR = "ok"
    BLOCKED = "blocked"
    CONFIRMED = "confirmed"


class SpecCheckReport(Record):
    status: SpecCheckVerdict
    specs: int = 0
    decisions: int = 0
    conflicts: tuple[SpecConflict, ...] = ()
    degraded: bool = False
    notes: tuple[str, ...] = ()
    proposal_id: str = ""

    def render_conflicts(self) -> Iterator[str]:
        """Yield the lines for each conflict, and the remedy for each spec."""
        displayed = self.conflicts[:MAX_DISPLAYED_CONFLICT_COUNT]
        for path in dict.fromkeys(conflict.path for conflict in displayed):
            group = [conflict for conflict in displayed if conflict.path == path]
            yield from (f"CONFLICT {conflict.message}" for conflict in group)
            yield f"  {group[0].remedy}"
        if omitted_count := len(self.conflicts) - len(displayed):
            yield f"And {omitted_count} more, which `mokata spec-check --json` lists."
        if self.degraded:
            yield "DEGRADED: this rests on names, files and a text search, and may be incomplete."

    def render_text(self) -> str:
        """Return the report as text, with secrets redacted."""
        checked = (
            f"{format_count(self.specs, 'spec')} and {format_count(self.decisions, 'decision')}"
        )
        if not (self.specs or self.decisions):
            verdict = "Nothing was compared: there is no saved spec or decision."
        elif not self.conflicts:
            verdict = f"No conflict with {checked}."
        else:
            verdict = f"{format_count(len(self.conflicts), 'conflict')} with {checked}."
        if self.status is SpecCheckVerdict.CONFIRMED:
            verdict += " Confirmed, and on the ledger."
        return redact_secrets(join_lines((*self.render_conflicts(), *self.notes, verdict)))

    def build_refusal(self) -> RefusedError:
        """Return the error that a blocked check ends with."""
        step = "confirms it in a terminal, or with --yes"
        if self.proposal_id:
            step = (
                f"runs `mokata approve {self.proposal_id}`; then `mokata apply {self.proposal_id}`"
            )
        if not self.conflicts:
            cause = "Nobody has accepted the degraded evidence."
            return RefusedError(GRAPH_GATE, cause, f"A person {step}.")
        cause = "The change touches a saved spec or decision."
        fix = f"Plan it another way, or amend or supersede that. To go ahead, a person {step}."
        return RefusedError(DEVIATION_GATE, cause, fix)

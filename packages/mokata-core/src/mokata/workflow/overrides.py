"""`mokata gate`: which gates are enforced, and a person's overrides of them."""

from itertools import islice

from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError
from mokata.gates.decision import compute_gate_state, find_precondition_block
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.chain import iter_newest_entries
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import GateOverride, Run, RunGate
from mokata.runs.selection import find_governing_runs, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.storage.files import read_text
from mokata.text import escape_newlines

_RECENT_BLOCK_SECONDS = 60 * 60
_MAX_SEARCHED_ENTRIES = 200


class GateStatusRow(Record):
    gate: RunGate
    blocking: bool
    """Whether it currently blocks every implementation file."""
    overrides: tuple[GateOverride, ...]


class RunGates(Record):
    run: str
    title: str
    gates: tuple[GateStatusRow, ...]


def list_gate_statuses(project: Project, caller: Caller) -> tuple[RunGates, ...]:
    """Return the gates and active overrides of each of the caller's runs."""
    return tuple(_build_run_gates(project, run) for run in find_governing_runs(project, caller))


class OverrideGateRequest(Request):
    """Lift one gate of one run for one session."""

    tool = "gate_override"
    gate: RunGate
    reason: str
    session: str = ""
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        if not self.reason.strip():
            raise InvalidInputError(
                "An override needs a reason.", 'Give one with --reason "<why>".'
            )
        run = require_run(project, caller, self.run)
        session = self.session or _find_last_blocked_session(project, run, self.gate)
        session_text = f"session {session}" if session else "the next session that meets it"

        def apply(transaction: Transaction) -> None:
            override = GateOverride(self.gate, self.reason, caller.actor, get_timestamp(), session)
            save_run(transaction, run.replace(overrides=(*run.overrides, override)))
            transaction.log(
                "gate_override",
                gate=self.gate,
                decision="overridden",
                reason=self.reason,
                actor=caller.actor,
                run=run.id,
                session=session,
            )

        return Change(
            target=self.gate,
            summary=f"lift {self.gate} for {session_text}",
            preview=f"Lift {self.gate} in run {escape_newlines(run.caption)} for {session_text}.\n"
            f"Reason: {escape_newlines(self.reason)}\n"
            "The override shows in the proof and the ledger.",
            apply=apply,
            contents=(FileContent("the reason", self.reason),),
            next_step="`mokata gate clear` puts the gate back.",
        )


def clear_overrides(project: Project, caller: Caller) -> tuple[GateOverride, ...]:
    """Enforce every gate again. The overrides stay in the proof."""
    cleared: list[GateOverride] = []
    with Transaction(project) as transaction:
        for run in find_governing_runs(project, caller):
            if active_overrides := [
                override for override in run.overrides if not override.is_cleared
            ]:
                overrides = tuple(override.replace(is_cleared=True) for override in run.overrides)
                save_run(transaction, run.replace(overrides=overrides))
                cleared += active_overrides
        for override in cleared:
            transaction.log(
                "gate_override", gate=override.gate, decision="cleared", actor=caller.actor
            )
    return tuple(cleared)


def _build_run_gates(project: Project, run: Run) -> RunGates:
    block = find_precondition_block(
        compute_gate_state(run, lambda path: read_text(project.get_path(path)))
    )
    active_overrides = [override for override in run.overrides if not override.is_cleared]
    gates = (
        GateStatusRow(
            gate,
            bool(block and block.gate is gate),
            tuple(o for o in active_overrides if o.gate is gate),
        )
        for gate in RunGate
    )
    return RunGates(run.label, run.title, tuple(gates))


def _find_last_blocked_session(project: Project, run: Run, gate: RunGate) -> str:
    """A person's terminal has no agent session, so the most recently blocked one is meant."""
    since = get_timestamp(-_RECENT_BLOCK_SECONDS)
    for entry in islice(iter_newest_entries(project), _MAX_SEARCHED_ENTRIES):
        is_block = entry.kind == "gate" and entry.get_text("gate") == gate
        if is_block and entry.get_text("run") == run.id and entry.get_text("at") >= since:
            return entry.get_text("session")
    return ""

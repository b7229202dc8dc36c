"""Applying a person's overrides to the gates' blocks."""

from mokata.gates.decision import FileChange, GateBlock, GateState, find_blocks
from mokata.records import Record
from mokata.runs.model import GateOverride, Run, RunGate


class GateResult(Record):
    """The result of one run's gates for one change."""

    run: Run
    path: str
    block: GateBlock | None
    applied_overrides: tuple[GateOverride, ...] = ()


def find_active_override(run: Run, gate: RunGate, session: str) -> GateOverride | None:
    """Return the override of `gate` that `session` may use, or None."""
    active = (o for o in run.overrides if o.gate is gate and not o.is_cleared)
    return next((o for o in active if o.session in ("", session)), None)


def evaluate_gates(state: GateState, change: FileChange, session: str) -> GateResult:
    """Return the first block of `change` that is not overridden, or the overrides applied."""
    overrides = []
    for block in find_blocks(state, change):
        override = find_active_override(state.run, block.gate, session)
        if override is None:
            return GateResult(state.run, change.path, block)
        overrides.append(override)
    return GateResult(state.run, change.path, None, tuple(overrides))


def select_gate_result(
    states: tuple[GateState, ...], change: FileChange, session: str
) -> GateResult:
    """Allow `change` if any run does. Otherwise prefer the block of a run with it in scope."""
    if len(states) == 1:
        return evaluate_gates(states[0], change, session)
    in_scope_first = sorted(
        states, key=lambda state: any(b.gate is RunGate.SCOPE for b in find_blocks(state, change))
    )
    results = (evaluate_gates(state, change, session) for state in in_scope_first)
    return min(
        results, key=lambda result: (result.block is not None, bool(result.applied_overrides))
    )

"""The hook's gates, applied again to each file that a run changed, with whatever tool."""

from collections.abc import Iterator

from mokata.gates.added_secrets import find_added_secret
from mokata.gates.decision import FileChange, compute_gate_state, find_blocks, find_scope_block
from mokata.gates.rule_model import read_rules
from mokata.runs.model import Run, RunGate
from mokata.text import format_list
from mokata.verification.evidence.tree_diff import RunTreeDiff, TreeDiff
from mokata.verification.proof.files import check_rules
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel


def check_content_gates(tree_diff: TreeDiff) -> Iterator[Finding]:
    """Yield the added secrets and blocking rule violations, by the working tree's settings."""
    changes = tree_diff.committable_changes
    for change in changes:
        if secret := find_added_secret(tree_diff.project, change, changes, thorough=True):
            yield Finding(
                CheckKind.SECRETS, FindingLevel.BLOCK, secret.cause, secret.fix, change.path
            )
    findings = check_rules(tuple(read_rules(tree_diff.project).values()), changes)
    yield from (finding for finding in findings if finding.level is FindingLevel.BLOCK)


def check_run_gates(
    tree_diff: RunTreeDiff, changes: list[FileChange], session: str
) -> Iterator[Finding]:
    """Yield the `changes` that the run's state blocks. Scope is reported as a deviation instead."""
    run = tree_diff.run
    state = compute_gate_state(run, tree_diff.workspace.read_text)
    paths_by_step: dict[str, list[str]] = {}
    for change in changes:
        scope_block = find_scope_block(
            run.approved_spec, run.policy, change, is_lane=bool(run.parent_label)
        )
        for block in find_blocks(state, change):
            if block != scope_block and not is_overridden(run, block.gate, change.path, session):
                paths_by_step.setdefault(block.next_step, []).append(change.path)
    for step, paths in sorted(paths_by_step.items()):
        message = f"Code changed that the gates do not allow yet: {format_list(paths)}."
        yield Finding(CheckKind.SPECS, FindingLevel.BLOCK, message, step)


def is_overridden(run: Run, gate: RunGate, path: str, session: str) -> bool:
    """Return whether `path` was written under an override of `gate`, or one is active."""
    return any(
        path in override.files or (not override.is_cleared and override.session in ("", session))
        for override in run.overrides
        if override.gate is gate
    )

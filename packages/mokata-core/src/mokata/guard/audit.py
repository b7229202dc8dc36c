"""What the guard records: its refusals, the use of overrides, and a run's new branches."""

from contextlib import suppress
from itertools import islice

from mokata.errors import MokataError
from mokata.gates.overrides import GateResult
from mokata.git.head import get_current_branch
from mokata.guard.model import GuardResult, Violation
from mokata.ledger.chain import iter_newest_entries
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import GateOverride, Run
from mokata.runs.selection import find_off_branch_runs
from mokata.runs.store import read_run, save_run
from mokata.secrets.scanner import redact_secrets
lazy from mokata.runs.branches import is_run_branch

_LOCK_TIMEOUT_SECONDS = 2  # an agent must not stall behind a lock
_MAX_LOGGED_COUNT = 20


def record_guard_result(result: GuardResult, session: str, call: str, *, is_applied: bool) -> None:
    """Log `result`. A change that `is_applied` already is logged as reported, not blocked."""
    project = result.project
    if project is None:
        return
    # A held lock or a full disk loses the record, and must not change the verdict.
    with suppress(MokataError, OSError):
        if result.violations:
            decision = "reported" if is_applied else "blocked"
            _log_violations(project, result.violations, session, call, decision)
        if result.overridden:
            _record_overrides(project, result.overridden, session)
        for run in find_off_branch_runs(project, result.runs):
            _record_branch(project, run)


def _log_violations(
    project: Project, violations: tuple[Violation, ...], session: str, call: str, decision: str
) -> None:
    """`call` identifies the event, so that one which two hooks deliver is logged once."""
    with Transaction(project, timeout_seconds=_LOCK_TIMEOUT_SECONDS) as transaction:
        recent = islice(iter_newest_entries(project), 2 * _MAX_LOGGED_COUNT)
        logged = {
            (e.get_text("gate"), e.get_text("target")) for e in recent if e.get_text("call") == call
        }
        for violation in violations[:_MAX_LOGGED_COUNT]:
            target = redact_secrets(violation.path)
            if not call or (violation.refusal.gate, target) not in logged:
                transaction.log(
                    "gate",
                    gate=violation.refusal.gate,
                    decision=decision,
                    target=target,
                    reason=redact_secrets(violation.refusal.cause),
                    run=violation.run,
                    session=session,
                    call=call,
                )


def _record_overrides(project: Project, results: tuple[GateResult, ...], session: str) -> None:
    """Bind each override to the session that uses it, and to the files, for the proof."""
    with Transaction(project, timeout_seconds=_LOCK_TIMEOUT_SECONDS) as transaction:
        for run_id in dict.fromkeys(result.run.id for result in results):
            if run := read_run(project, run_id):
                overrides = tuple(
                    _record_override_use(o, results, session, transaction) for o in run.overrides
                )
                if overrides != run.overrides:
                    save_run(transaction, run.replace(overrides=overrides))


def _record_branch(project: Project, run: Run) -> None:
    """Record a branch that derives from the run's, so that the next edit need not query git."""
    branch = get_current_branch(project.root)
    if is_run_branch(project, run, branch):
        with Transaction(project, timeout_seconds=_LOCK_TIMEOUT_SECONDS) as transaction:
            if current := read_run(project, run.id):
                save_run(transaction, current.replace(own_branches=(*current.own_branches, branch)))
                transaction.log("run", action="branch", target=branch, run=run.id)


def _record_override_use(
    override: GateOverride, results: tuple[GateResult, ...], session: str, transaction: Transaction
) -> GateOverride:
    paths = [
        r.path for r in results if any(applied.at == override.at for applied in r.applied_overrides)
    ]
    new_paths = [path for path in paths if path not in override.files]
    if not new_paths:
        return override
    transaction.log(
        "gate",
        gate=override.gate,
        decision="overridden",
        target=new_paths[0],
        reason=override.reason,
    )
    return override.replace(
        session=override.session or session, files=(*override.files, *new_paths)
    )

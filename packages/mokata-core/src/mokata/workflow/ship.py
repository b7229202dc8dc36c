"""The end of a run: its review, its exceptions, and `mokata ship`."""

import re
from collections.abc import Iterator

from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError, RefusedError
from mokata.gates.secret_guard import refuse_secrets
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import Landing, Review, Run
from mokata.runs.selection import require_run
from mokata.runs.store import close_run, save_run
from mokata.sessions.caller import Caller
from mokata.specs.acceptance import Acceptance
from mokata.specs.stored import Shipment
from mokata.text import escape_newlines, format_count, format_list, join_lines
from mokata.verification.proof.model import CriterionStatus, Proof
from mokata.verification.proof.render import render_exceptions, render_proof
from mokata.verification.proof.review import RECORD_REVIEW_STEP, ReviewStatus, get_review_status
from mokata.verification.proof.verify import build_proof, build_tree_diff
from mokata.workflow.base_update import update_other_run_bases
from mokata.workflow.specs.spec_file import write_spec_file

SHIP_READINESS_GATE = "ship-readiness"
# A test's failure may name an absolute path, and the spec's file is committed.
_ABSOLUTE_DIRECTORY_PATTERN = r"(?<![\w./])(?:[A-Za-z]:)?(?:[/\\]+[\w.@~-]+)+[/\\]+"


def record_review(
    project: Project,
    caller: Caller,
    *,
    passed: bool,
    findings: str = "",
    blocking: int = 0,
    independent: bool = False,
    run_name: str = "",
) -> ReviewStatus:
    """Record a review verdict for the run's current tree."""
    if blocking < 0:
        raise InvalidInputError(
            "`blocking` is negative.", "Count the findings that block shipping."
        )
    if passed and blocking:
        raise InvalidInputError(
            "A review with blocking findings has not passed.", "Record it as failed."
        )
    refuse_secrets(project, "the findings", findings)
    with Transaction(project) as transaction:
        run = require_run(project, caller, run_name)
        tree = build_tree_diff(project, run).digest
        run = run.replace(
            review=Review(passed, tree, get_timestamp(), findings, independent),
            reported_stages=frozendict(),
        )
        save_run(transaction, run)
        decision = "passed" if passed else "failed"
        transaction.log("review", run=run.id, tree=tree, decision=decision, reason=findings)
    return get_review_status(run, tree)


def get_current_review(project: Project, caller: Caller, run_name: str = "") -> ReviewStatus:
    """Return the status of the run's review against the current tree."""
    run = require_run(project, caller, run_name)
    return get_review_status(run, build_tree_diff(project, run).digest)


class AcceptExceptionsRequest(Request):
    """Accept all of a run's pending exceptions. The preview shows their diffs."""

    tool = "accept"
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run)
        proof = build_proof(build_tree_diff(project, run), caller.session)
        if not proof.pending_exceptions:
            return Change(run.label, "no exception waits to be accepted", "", apply=None)

        def apply(transaction: Transaction) -> None:
            accepted = _accept_exceptions(transaction, run, proof, caller.actor)
            save_run(transaction, accepted)
            write_spec_file(transaction, accepted)

        summary = (
            f"accept {format_count(len(proof.pending_exceptions), 'exception')} for {run.title}"
        )
        return Change(
            target=run.label,
            summary=summary,
            preview=join_lines(
                (f"Exceptions in {run.title}:", *render_exceptions(proof.pending_exceptions))
            ),
            apply=apply,
            hashed_state=" ".join(exception.digest for exception in proof.pending_exceptions),
            next_step="Run `mokata verify`.",
        )


class ShipRequest(Request):
    """Close a run. mokata records how the work lands, and runs no git command to land it."""

    tool = "ship"
    landing: Landing
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run).replace(landing=self.landing)
        _check_no_lanes(run)
        if self.landing is Landing.DISCARDED:
            return _plan_discard(run, caller)
        tree_diff = build_tree_diff(project, run)
        proof = build_proof(tree_diff, caller.session)
        _check_ready_to_ship(run, proof)

        def apply(transaction: Transaction) -> None:
            shipped = _accept_exceptions(transaction, run, proof, caller.actor)
            write_spec_file(
                transaction, shipped, shipped=_build_shipment(self.landing, proof, caller)
            )
            update_other_run_bases(transaction, tree_diff, proof.changed_files)
            close_run(transaction, shipped)

        return Change(
            target=run.label,
            summary=f"ship {run.title} as {self.landing}",
            preview="\n".join(
                (
                    render_proof(proof),
                    "",
                    *map(escape_newlines, _describe_consequences(self.landing, proof)),
                )
            ),
            apply=apply,
            hashed_state=proof.tree,
            review_reason=_UNREVIEWED_EXCEPTIONS_MESSAGE if proof.pending_exceptions else "",
            next_step=f"Commit {run.spec_file} with the work. mokata has run no git command.",
        )


_UNREVIEWED_EXCEPTIONS_MESSAGE = (
    "The proof has exceptions, and --yes cannot accept diffs that nobody has seen. Read them in "
    "`mokata verify` and run `mokata accept`, or ship without --yes."
)


def _check_no_lanes(run: Run) -> None:
    fix = "Run `mokata exec --merge`, or `mokata exec --abort`, in the main working tree."
    if run.parent_label:
        raise RefusedError(
            SHIP_READINESS_GATE,
            f"This is a lane of run {run.parent_label}, and ships with that run.",
            fix,
        )
    if run.open_lanes:
        raise RefusedError(
            SHIP_READINESS_GATE,
            f"This run has {format_count(len(run.open_lanes), 'open lane')}.",
            fix,
        )


def _check_ready_to_ship(run: Run, proof: Proof) -> None:
    if proof.problems:
        cause = f"The proof does not hold. {' '.join(p.message for p in proof.problems[:3])}"
        raise RefusedError(SHIP_READINESS_GATE, cause, proof.next_step)
    review = get_review_status(run, proof.tree)
    if not review.passed:
        cause = f"Shipping needs a passing review of these files (review: {review.summary})."
        raise RefusedError(
            SHIP_READINESS_GATE, cause, f"Review the change, then {RECORD_REVIEW_STEP}."
        )


def _describe_consequences(landing: Landing, proof: Proof) -> Iterator[str]:
    yield f"Approving closes the run, with the landing: {landing}."
    if proof.pending_exceptions:
        yield f"It accepts the {format_count(len(proof.pending_exceptions), 'exception')} above."
    if manual := _list_manual_criteria(proof):
        yield f"It confirms that you have checked by hand: {format_list(manual, len(manual))}."


def _list_manual_criteria(proof: Proof) -> tuple[str, ...]:
    return tuple(
        criterion.id for criterion in proof.criteria if criterion.status is CriterionStatus.MANUAL
    )


def _plan_discard(run: Run, caller: Caller) -> Change:
    def apply(transaction: Transaction) -> None:
        shipment = Shipment(Landing.DISCARDED, get_timestamp(), caller.actor)
        write_spec_file(transaction, run, shipped=shipment)
        close_run(transaction, run)

    return Change(
        target=run.label,
        summary=f"discard run {run.caption}",
        preview=f"Close run {run.caption} without a proof, which lifts its gates.\n"
        "Your files stay as they are.",
        apply=apply,
    )


def _accept_exceptions(transaction: Transaction, run: Run, proof: Proof, actor: str) -> Run:
    """Accept the pending exceptions, and drop acceptances whose content has since changed."""
    current_digests = {exception.digest for exception in proof.exceptions}
    accepted = [acceptance for acceptance in run.accepted if acceptance.digest in current_digests]
    for exception in proof.pending_exceptions:
        summary = re.sub(_ABSOLUTE_DIRECTORY_PATTERN, "", exception.summary)
        accepted.append(
            Acceptance(
                exception.kind, exception.subject, summary, exception.digest, actor, get_timestamp()
            )
        )
        transaction.log(
            "exception",
            run=run.id,
            target=exception.subject,
            decision="accepted",
            reason=exception.summary,
        )
    return run.replace(accepted=tuple(accepted))


def _build_shipment(landing: Landing, proof: Proof, caller: Caller) -> Shipment:
    return Shipment(
        landing=landing,
        at=get_timestamp(),
        by=caller.actor,
        tests=frozendict(
            {c.id: tuple(test.id for test in c.tests) for c in proof.criteria if c.tests}
        ),
        files=proof.changed_files,
        confirmed_by_hand=_list_manual_criteria(proof),
        overridden_gates=tuple(dict.fromkeys(override.gate for override in proof.overrides)),
    )

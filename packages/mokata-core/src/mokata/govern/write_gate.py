"""The write gate: trust dial, secret scan, rules, approval, commit and ledger, for all callers."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mokata.codec import dump
from mokata.config.manifest import Manifest
from mokata.config.settings import TrustLevel
from mokata.digests import hash_json
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.gates.rule_check import find_rule_violations
from mokata.gates.rule_model import RULES_DIRECTORY, read_rules
from mokata.gates.secret_guard import find_secret
from mokata.govern import proposals
from mokata.govern.authorization import Authorization
from mokata.govern.change import Change, Receipt, ReceiptStatus, Request
from mokata.govern.proposals import Proposal, ProposalStage
from mokata.govern.registry import deserialize_operation, get_operation_id
from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH, Project
from mokata.secrets.scanner import redact_secrets
from mokata.sessions.caller import Caller, Interface
from mokata.text import escape_control_characters, escape_newlines

ConfirmCallback = Callable[[Change], bool]
_RECOVERY_TOOLS = ("init", "config_set", "reset", "repair", "upgrade")
"""The operations with which a person repairs an invalid or newer manifest."""


def submit_request(
    project: Project,
    caller: Caller,
    request: Request,
    *,
    assume_yes: bool = False,
    confirm: ConfirmCallback | None = None,
) -> Receipt:
    """Commit `request` if a person consents now, or else stage it as a proposal.

    `confirm` prompts the person. Omit it in a non-interactive context.
    """
    with _log_refusals(project, request):
        trust = _check_trust(project, caller, request)
        request.on_submit(project, caller)
        is_agent = caller.is_known_agent or caller.interface is Interface.MCP
        needs_proposal = is_agent or trust is TrustLevel.PROPOSE_ONLY
        if assume_yes and not needs_proposal and project.exists():
            if not os.path.isdir(project.get_path(LOCAL_DIRECTORY)):
                # so that invalid input creates no lock file
                request.build_planner(project, caller)()
            # The change is planned under the lock, so that concurrent writers all succeed.
            return _commit_change(project, caller, request, None)
        change = _check_change(project, request.build_planner(project, caller)())
        if change.apply is None:
            return _build_receipt(ReceiptStatus.UNCHANGED, request, change)
        if change.is_tightening_only:
            return _commit_change(project, caller, request, _hash_change(request, change))
        if needs_proposal:
            return _propose_change(project, caller, request, change)
        if assume_yes:
            _refuse_unreviewed(change)
        if assume_yes or (confirm and confirm(change)):
            return _commit_change(project, caller, request, _hash_change(request, change))
        if confirm:
            _log_refusal(project, request, "declined", change.summary)
            return _build_receipt(ReceiptStatus.DECLINED, request, change)
        if caller.session and project.exists():
            return _propose_change(project, caller, request, change)
    raise RefusedError(
        "write-gate",
        f"Nothing was written: this needs a person's approval ({change.summary}).",
        "Run it in a terminal, or pass --yes.",
    )


def redeem_proposal(
    project: Project, caller: Caller, proposal_id: str, request: Request | None = None
) -> Receipt:
    """Commit an approved proposal. A request, if given, must be the one that was approved."""
    proposal = proposals.get_proposal(project, proposal_id)
    request = request or load_request(proposal)
    with _log_refusals(project, request):
        _check_trust(project, caller, request)
        return _commit_change(project, caller, request, proposal.content_hash, proposal_id)


def load_request(proposal: Proposal) -> Request:
    """Deserialize the request that `proposal` stores."""
    return deserialize_operation(Request, proposal.request_type, proposal.arguments)


def _check_trust(project: Project, caller: Caller, request: Request) -> TrustLevel:
    try:
        manifest = Manifest.find(project) or Manifest({})
        manifest.require_writable(request.tool, caller.interface)
    except InvalidInputError:
        if caller.interface is Interface.CLI and request.tool in _RECOVERY_TOOLS:
            return TrustLevel.GATED_WRITE
        raise
    return manifest.get_trust(request.tool, caller.interface)


def _check_change(project: Project, change: Change) -> Change:
    for content in change.contents:
        if refusal := find_secret(
            project, content.path, content.before, content.after, thorough=True
        ):
            raise refusal
    preview = "\n".join((change.preview, *map(escape_newlines, _check_rules(project, change))))
    return change.replace(
        preview=escape_control_characters(redact_secrets(preview)),
        summary=escape_control_characters(escape_newlines(redact_secrets(change.summary))),
        next_step=escape_newlines(change.next_step),
    )


def _check_rules(project: Project, change: Change) -> list[str]:
    """Refuse content that a committed rule blocks, and return notes for the other violations."""
    # Configuration contains the rules' own patterns, and many patterns match themselves.
    texts = [c for c in change.contents if not c.path.startswith((MANIFEST_PATH, RULES_DIRECTORY))]
    rules = tuple(read_rules(project).values()) if texts else ()
    violations = [v for c in texts for v in find_rule_violations(rules, c.path, c.before, c.after)]
    for violation in violations:
        if violation.is_blocking:
            raise violation.to_refusal()
    return [f"Note: {violation}" for violation in violations]


def _propose_change(project: Project, caller: Caller, request: Request, change: Change) -> Receipt:
    content_hash = _hash_change(request, change)
    proposal_id = f"p-{hash_json([content_hash, caller.scope])[:12]}"
    with Transaction(project) as transaction:
        proposal = proposals.find_proposal(project, proposal_id)
        if not (proposal and proposal.is_live):
            proposal = Proposal(
                id=proposal_id,
                tool=request.tool,
                request_type=get_operation_id(request),
                arguments=dump(request),
                target=change.target,
                summary=change.summary,
                preview=change.preview,
                content_hash=content_hash,
                scope=caller.scope,
                interface=caller.interface,
                expires_at=time.time() + proposals.PROPOSAL_TTL_SECONDS,
            )
            proposals.save_proposal(transaction, proposal, "proposed")
            proposals.delete_old_proposals(transaction, keep_id=proposal_id)
    if proposal.stage is ProposalStage.APPROVED and caller.interface is not Interface.MCP:
        return _commit_change(project, caller, request, content_hash, proposal_id)
    receipt = _build_receipt(ReceiptStatus.PROPOSED, request, change)
    return receipt.replace(next_step="", proposal_id=proposal_id, expires_in=proposal.expires_in)


def _commit_change(
    project: Project,
    caller: Caller,
    request: Request,
    approved_hash: str | None,
    proposal_id: str = "",
) -> Receipt:
    """If `approved_hash` is None, the person approved the request, whatever change it plans."""
    if proposal_id:
        caller = caller.replace(actor=_require_approved(project, caller, proposal_id).approved_by)
    plan = request.build_planner(project, caller)
    with Transaction(project) as transaction:
        proposal = _require_approved(project, caller, proposal_id) if proposal_id else None
        # Planned again under the lock, so that the commit is exactly what the person saw.
        change = _check_change(project, plan())
        if approved_hash is None:
            if change.apply is None:
                return _build_receipt(ReceiptStatus.UNCHANGED, request, change)
            _refuse_unreviewed(change)
        content_hash = _hash_change(request, change)
        if change.apply is None or approved_hash not in (None, content_hash):
            raise RefusedError(
                "content-changed",
                "The change is no longer the one that was approved: its arguments differ, or "
                "something else changed the project first.",
                "Propose it again.",
            )
        authorization = Authorization(
            request.tool, change.target, change.summary, caller.actor, content_hash, proposal
        )
        if change.send:
            # This cannot be rolled back, so it is logged, and its approval consumed, first.
            authorization.consume(transaction)
            authorization.log_begun(transaction)
        elif not change.upload:
            authorization.consume(transaction)
            change.apply(transaction)
            authorization.log_committed(transaction)
    # The lock is released, so that a slow program or server blocks no hook.
    if change.send:
        _commit_external_change(project, authorization, change.send, change.apply)
    elif change.upload:
        change.upload(authorization)
    return _build_receipt(ReceiptStatus.COMMITTED, request, change)


def _commit_external_change(
    project: Project,
    authorization: Authorization,
    send: Callable[[], None],
    apply: Callable[[Transaction], None],
) -> None:
    """After a failure, the change can be retried with the same approval."""
    try:
        send()
    except MokataError as error:
        with Transaction(project) as transaction:
            authorization.release(transaction)
            authorization.log_failed(transaction, error.cause)
        raise
    with Transaction(project) as transaction:
        apply(transaction)
        authorization.log_committed(transaction)


def _refuse_unreviewed(change: Change) -> None:
    if change.review_reason:
        raise RefusedError("write-gate", change.review_reason)


def _require_approved(project: Project, caller: Caller, proposal_id: str) -> Proposal:
    proposal = proposals.get_proposal(project, proposal_id)
    if proposal.scope != caller.scope:
        fix = "Propose the change again from this one."
        raise RefusedError("other-session", f"{proposal_id} belongs to another session.", fix)
    if proposal.stage is not ProposalStage.APPROVED:
        fix = f"Ask a person to run `mokata approve {proposal_id}` in their own terminal."
        raise RefusedError("not-approved", f"Nobody has approved {proposal_id} yet.", fix)
    return proposal


def _hash_change(request: Request, change: Change) -> str:
    contents = [content.after for content in change.contents]
    return hash_json([request.tool, dump(request), change.preview, change.hashed_state, contents])


def _build_receipt(status: ReceiptStatus, request: Request, change: Change) -> Receipt:
    return Receipt(status, request.tool, change.summary, change.preview, change.next_step)


@contextmanager
def _log_refusals(project: Project, request: Request) -> Iterator[None]:
    try:
        yield
    except RefusedError as refusal:
        _log_refusal(project, request, "blocked", f"[{refusal.gate}] {refusal.cause}")
        raise


def _log_refusal(project: Project, request: Request, decision: str, reason: str) -> None:
    if project.exists():
        with Transaction(project) as transaction:
            transaction.log(
                "write_gate", tool=request.tool, decision=decision, reason=redact_secrets(reason)
            )

"""Writes that need a person's decision: conflicts, and writes not approved for the team."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from mokata.clock import get_timestamp
from mokata.codec import dump
from mokata.config.manifest import Manifest
from mokata.digests import hash_json
from mokata.errors import InvalidInputError
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.memory import access
from mokata.memory.item import MemoryItem, normalize_subject
from mokata.memory.local import LocalMemory
from mokata.memory.outbox import Outbox, OutboxWrite
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.secrets.scanner import redact_secrets
from mokata.sessions.caller import Caller
from mokata.team import egress, replica
from mokata.team.health import mark_sync_needed
from mokata.team.reconcile import HoldReason, WriteChain, group_write_chains
from mokata.text import collapse_whitespace, escape_newlines, format_count, join_lines


class ConflictSide(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"


class PendingDecision(Record):
    id: str
    reason: HoldReason
    subject: str
    local: tuple[str, ...]
    remote: tuple[str, ...]

    def render_sides(self) -> str:
        """Return one line for each local and each remote value."""
        sides = (("local: ", self.local), ("remote:", self.remote))
        return join_lines(
            f"  {side} {text}" for side, texts in sides for text in texts or ["(none)"]
        )


def list_pending_decisions(outbox: Outbox) -> list[PendingDecision]:
    """Return the pending decisions as of the last sync, without using the network."""
    return [
        _build_decision(chain, reason) for chain, reason in _list_pending_chains(outbox) if reason
    ]


class ResolveConflict(Request):
    tool = "sync"
    name: str
    """A conflict's id or subject."""
    keep: ConflictSide

    def plan(self, project: Project, caller: Caller) -> Change:
        outbox = Outbox(project, Manifest.read(project))
        chain, reason = self._find_chain(outbox)
        pending = _build_decision(chain, reason or HoldReason.UNSHARED)
        is_local = self.keep is ConflictSide.LOCAL
        if is_local:
            _require_sendable(project, caller, chain.writes)

        def apply(transaction: Transaction) -> None:
            now = get_timestamp()
            approval = transaction.log_numbered(
                "sync_conflict",
                target=pending.subject,
                decision=f"keep-{self.keep}",
                actor=caller.actor,
            )
            outbox.update_writes(transaction, {write.id for write in chain.writes})
            if is_local:
                edits, owner = tuple(chain.resolve_as_local(now)), chain.writes[-1].project
                write = OutboxWrite(generate_id(), now, caller.actor, edits, approval)
                outbox.add_writes(transaction, [write.replace(project=owner)])
                rows = {edit.id: edit.after for edit in edits}
            else:
                rows = chain.resolve_as_remote(now)
            with LocalMemory(project) as memory:
                replica.apply_remote_rows(transaction, memory, rows)

        effect = (
            "The team's value becomes history." if is_local else "Yours stays in local history."
        )
        return Change(
            target=pending.subject,
            summary=f"keep the {self.keep} value of {pending.subject}",
            preview=f"{escape_newlines(pending.subject)}:\n{pending.render_sides()}\n"
            f"Keep the {self.keep} value. {effect}",
            apply=apply,
            hashed_state=hash_json(dump(chain)),
        )

    def _find_chain(self, outbox: Outbox) -> tuple[WriteChain, HoldReason | None]:
        """With `keep` remote, any pending write matches, since the database may never accept it."""
        matches = [
            (chain, reason)
            for chain, reason in _list_pending_chains(outbox)
            if (reason or self.keep is ConflictSide.REMOTE)
            and (
                chain.label == self.name
                or normalize_subject(chain.get_subject()) == normalize_subject(self.name)
            )
        ]
        if len(matches) != 1:
            cause = f"`{self.name}` names {format_count(len(matches), 'conflict')}."
            raise InvalidInputError(cause, "`mokata sync` lists their ids.")
        return matches[0]


class ShareExistingWrites(Request):
    """Share the writes that were approved outside team mode, or that the database has lost."""

    tool = "sync"

    def plan(self, project: Project, caller: Caller) -> Change:
        outbox = Outbox(project, Manifest.read(project))
        unshared = [
            chain for chain, reason in _list_pending_chains(outbox) if reason is HoldReason.UNSHARED
        ]
        writes = [write for chain in unshared for write in chain.writes if not write.for_team]
        if not writes:
            return Change("memory", "the team has all the shared items", "", apply=None)
        _require_sendable(project, caller, writes)

        def apply(transaction: Transaction) -> None:
            approval = transaction.log_numbered("sync_share", count=len(writes), actor=caller.actor)
            consent = {"for_team": True, "approval": approval, "actor": caller.actor}
            outbox.update_writes(transaction, (), (write.replace(**consent) for write in writes))
            transaction.on_commit(lambda: mark_sync_needed(outbox))

        pending = [_build_decision(chain, HoldReason.UNSHARED) for chain in unshared]
        lines = (f"  {s.id} {s.subject}: {'; '.join(s.local) or '(none)'}" for s in pending)
        return Change(
            target="memory",
            summary=f"share {format_count(len(unshared), 'subject')} with the team",
            preview=join_lines(("The team's database does not have these:", *lines)),
            apply=apply,
            hashed_state=hash_json([write.id for write in writes]),
        )


def _list_pending_chains(outbox: Outbox) -> list[tuple[WriteChain, HoldReason | None]]:
    state = replica.get_replica_state(outbox)
    return [
        (chain, chain.get_hold_reason(state.blocked_ids))
        for chain in group_write_chains(outbox.read_writes(), dict(state.deferred_rows))
    ]


def _build_decision(chain: WriteChain, reason: HoldReason) -> PendingDecision:
    local_values = (
        ("(withheld)",) if reason is HoldReason.SECRET else _format_values(chain.list_local_items())
    )
    subject = redact_secrets(collapse_whitespace(chain.get_subject()))
    return PendingDecision(
        chain.label, reason, subject, local_values, _format_values(chain.list_remote_items())
    )


def _format_values(items: Iterable[MemoryItem]) -> tuple[str, ...]:
    def format_metadata(item: MemoryItem) -> str:
        fields = (
            item.group,
            item.enforcement,
            item.review_state,
            item.approved_by,
            item.approved_at[:10],
        )
        return ", ".join(filter(None, fields))

    return tuple(f"{collapse_whitespace(item.value)} [{format_metadata(item)}]" for item in items)


def _require_sendable(project: Project, caller: Caller, writes: Sequence[OutboxWrite]) -> None:
    items = [item for write in writes for e in write.edits for item in (e.before, e.after) if item]
    access.require_editor(Manifest.read(project), caller.actor, items)
    egress.require_secret_free_writes(project, writes)

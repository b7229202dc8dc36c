"""Publishing the ledger to the team's audit log, and reading that log."""

import json
import os

from mokata.config.manifest import Manifest
from mokata.config.settings import TrustLevel
from mokata.digests import hash_json
from mokata.errors import MokataError
from mokata.gates.secret_guard import refuse_secrets
from mokata.govern.authorization import Authorization
from mokata.govern.change import Change, Request
from mokata.ledger import audit
from mokata.ledger.chain import LedgerEntry, get_ledger_path
from mokata.ledger.transaction import Transaction
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.item import MemoryScope
from mokata.memory.local import LocalMemory
from mokata.project import Project
from mokata.secrets.path_redaction import redact_machine_paths
from mokata.sessions.caller import Caller
from mokata.team.connection import TeamStore, connect_team_database, is_team_connected, is_team_mode
from mokata.team.database import SUBJECT_TOOLS, SharedLedgerEntry, TeamDatabase
from mokata.team.identity import get_project_id
from mokata.team.manifest_draft import ManifestDraft
from mokata.team.project_switch import filter_project_entries
from mokata.team.uploads import PendingUpload, Upload, begin_upload
from mokata.text import format_count, format_list

_OPT_IN_HINT = "`mokata config set settings.audit.shared true` turns it on."
AUDIT_SHARING_OFF = f"Audit sharing is off, so the ledger stays local. {_OPT_IN_HINT}"
_TOOL = "audit_share"
_CONSENT_MARKER = "audit/standing-consent"


class ShareAudit(Request):
    """The range is fixed beforehand, because proposing it adds to the ledger."""

    tool = _TOOL
    after: int
    through: int

    @classmethod
    def from_new_entries(cls, project: Project) -> ShareAudit:
        _require_sharing(project)
        with connect_team_database(project, TeamStore.AUDIT) as database:
            after = database.audit.get_last_seq(
                get_project_id(project), _compute_ledger_key(project)
            )
        # Entries about sharing wait for the next other entry, or there would always be a new one.
        new_seqs = [
            entry.seq
            for entry in _read_entries_after(project, after)
            if entry.get_text("tool") != _TOOL
        ]
        return cls(after, max(new_seqs, default=after))

    def list_entries(self, project: Project) -> list[LedgerEntry]:
        entries = [
            entry for entry in _read_entries_after(project, self.after) if entry.seq <= self.through
        ]
        return _redact_personal_subjects(project, entries) if is_team_mode(project) else entries

    def plan(self, project: Project, caller: Caller) -> Change:
        _require_sharing(project)
        entries = self.list_entries(project)
        if not entries:
            return Change("audit", "the shared log has every entry", "", apply=None)
        kinds = format_list(dict.fromkeys(entry.kind for entry in entries), limit=12)
        count = format_count(len(entries), "ledger entry", "ledger entries")
        # Each entry keeps its ledger line number, so that a refusal can cite it.
        lines = {entry.seq: _serialize_without_hashes(entry) for entry in entries}
        text = "\n".join(lines.get(seq, "") for seq in range(1, self.through + 1))
        # The gate is not used, because it would also apply the project's rules to the ledger.
        path = project.get_relative_path(get_ledger_path(project))
        refuse_secrets(project, path, text)
        return Change(
            target="audit",
            summary=f"publish {count} to the team's log",
            preview=f"Entries {entries[0].seq} to {self.through} ({kinds}) go to the team's log "
            f"for {get_project_id(project)}. `mokata audit --json` shows them in full.",
            upload=lambda authorization: _publish_entries(project, authorization, entries),
            apply=lambda _: None,
            hashed_state=hash_json([entry.fields for entry in entries]),
        )


class _AuditUpload(Upload):
    """The rows are their own receipt, so that a role needs rights on no other table."""

    ledger: str
    through: int

    def write_receipt(
        self, database: TeamDatabase, pending: PendingUpload, ledger_seq: int
    ) -> None:
        pass

    def has_arrived(self, database: TeamDatabase, pending: PendingUpload) -> bool:
        return database.audit.get_last_seq(pending.project, self.ledger) >= self.through


class SetAuditConsent(Request):
    """The manifest is committed, so each clone also needs its own user's consent."""

    tool = "audit_consent"
    granted: bool

    def plan(self, project: Project, caller: Caller) -> Change:
        draft, marker = ManifestDraft(project), project.get_local_path(_CONSENT_MARKER)
        if self.granted != draft.manifest.get_setting("audit.standing_consent"):
            draft.set_setting("audit.standing_consent", self.granted)
        verb = "grant" if self.granted else "revoke"
        summary = f"{verb} the standing consent to publish the ledger"
        next_step = (
            ""
            if is_audit_shared(project) or not self.granted
            else f"Sharing is off. {_OPT_IN_HINT}"
        )
        change = draft.build_change(summary, describe_audit_consent(project).rstrip("."), next_step)
        if not change.apply and os.path.exists(marker) == self.granted:
            return change

        def apply(transaction: Transaction) -> None:
            if change.apply:
                change.apply(transaction)
            if self.granted:
                transaction.write(marker, "")
            else:
                transaction.delete(marker)

        effect = "without asking, after a secret scan" if self.granted else "only when you approve"
        preview = f"This clone's ledger will be published {effect}.\n{change.preview}".rstrip()
        return change.replace(summary=summary, preview=preview, apply=apply)


def is_audit_shared(project: Project) -> bool:
    """Whether `settings.audit.shared` is enabled."""
    return bool(Manifest.read(project).get_setting("audit.shared"))


def can_read_team_audit(project: Project | None) -> bool:
    """Whether the team's log can be read, which does not require publishing to it."""
    return project is None or is_team_connected(project) or is_audit_shared(project)


def has_audit_consent(project: Project) -> bool:
    """Whether both the manifest and this clone record the standing consent."""
    allowed = Manifest.read(project).get_setting("audit.standing_consent")
    return bool(allowed) and os.path.exists(project.get_local_path(_CONSENT_MARKER))


def describe_audit_consent(project: Project) -> str:
    """Return one sentence on whether standing consent is granted."""
    return f"Standing consent is {'granted' if has_audit_consent(project) else 'not granted'} here."


def share_audit_by_consent(project: Project, caller: Caller) -> int | None:
    """Publish new entries and return their count, or None if that would need an approval."""
    trust = Manifest.read(project).get_trust(_TOOL, caller.interface)
    if not (
        is_audit_shared(project) and has_audit_consent(project) and trust is TrustLevel.GATED_WRITE
    ):
        return None
    request = ShareAudit.from_new_entries(project)
    change = request.plan(project, caller)
    if change.upload:
        summary = f"{change.summary}, by standing consent"
        change.upload(
            Authorization(_TOOL, change.target, summary, caller.actor, change.hashed_state)
        )
    return len(request.list_entries(project))


def fetch_team_entries(
    project: Project | None, project_filter: str | None, count: int, skip: int = 0
) -> list[SharedLedgerEntry]:
    """List entries newest first. `project_filter` is an id, "" (this project) or None (all)."""
    if not can_read_team_audit(project):
        raise MokataError(AUDIT_SHARING_OFF)
    project_filter = get_project_id(project) if project and project_filter == "" else project_filter
    with connect_team_database(project, TeamStore.AUDIT) as database:
        return database.audit.list_newest_entries(project_filter, count, skip)


def count_team_entries(project: Project | None) -> dict[str, int]:
    """Return the number of shared entries by project id."""
    with connect_team_database(project, TeamStore.AUDIT) as database:
        return database.audit.count_entries()


def _require_sharing(project: Project) -> None:
    if not is_audit_shared(project):
        raise MokataError(AUDIT_SHARING_OFF)


def _publish_entries(
    project: Project, authorization: Authorization, entries: list[LedgerEntry]
) -> None:
    owner, ledger = get_project_id(project), _compute_ledger_key(project)
    shared = [
        SharedLedgerEntry(owner, authorization.actor, ledger, e.seq, e.fields) for e in entries
    ]
    shared, upload = redact_machine_paths(project, shared), _AuditUpload(ledger, entries[-1].seq)
    with (
        connect_team_database(project, TeamStore.AUDIT) as database,
        begin_upload(project, database, authorization, upload),
    ):
        database.audit.append(shared)


def _read_entries_after(project: Project, after: int) -> list[LedgerEntry]:
    return filter_project_entries(audit.read_entries_since(project, after), get_project_id(project))


def _redact_personal_subjects(project: Project, entries: list[LedgerEntry]) -> list[LedgerEntry]:
    """A subject that was only proposed, or was refused, has no scope and is redacted too."""

    def is_personal(entry: LedgerEntry) -> bool:
        if entry.get_text("tool", "action") not in SUBJECT_TOOLS:
            return False
        versions = memory.select(ALL_ITEMS.replace(subject=entry.get_text("target")))
        return all(item.scope_level is MemoryScope.PERSONAL for item in versions)

    def redact_entry(entry: LedgerEntry) -> LedgerEntry:
        hidden = dict.fromkeys(entry.fields.keys() & {"target", "reason"}, "(not shared)")
        return entry.replace(fields=entry.fields | hidden)

    with LocalMemory(project) as memory:
        return [redact_entry(entry) if is_personal(entry) else entry for entry in entries]


def _compute_ledger_key(project: Project) -> str:
    """Include the root: a copied checkout has the same ledger id, and reuses sequence numbers."""
    return hash_json([audit.get_ledger_id(project), project.root])[:16]


def _serialize_without_hashes(entry: LedgerEntry) -> str:
    fields = {key: value for key, value in entry.fields.items() if not key.endswith("_hash")}
    return json.dumps(fields, ensure_ascii=False)

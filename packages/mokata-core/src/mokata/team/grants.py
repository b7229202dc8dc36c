"""Publishing `settings.access.grants` to the team's database, which enforces them.

A manifest may be outdated, or come from a branch under review. So a sync publishes only a project's
first grants, a change approved in this clone, and a restriction that was never published before.
`team init` publishes any other change. The database decides whether the role may make it.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress

from mokata.config.manifest import Manifest
from mokata.digests import hash_json
from mokata.errors import RefusedError
from mokata.ledger.transaction import Transaction
from mokata.memory.access import RankedGrants, get_scope_keys, rank_grants, read_grants
from mokata.memory.item import MemoryItem
from mokata.memory.outbox import Outbox, OutboxWrite
from mokata.project import Project
from mokata.team.database import TeamDatabase
from mokata.text import format_list

GRANTS_NOT_ENFORCED = "the database has schema v1, so it does not enforce `settings.access.grants`."
UPGRADE_SCHEMA_HINT = "Its owner runs `mokata team init`."
GRANTS_NOT_PUBLISHED = (
    "`settings.access.grants` differs from the grants that the database enforces."
)
PUBLISH_GRANTS_HINT = (
    "Update the manifest if it is outdated, or publish it with `mokata team init`."
)


def record_grants_approval(transaction: Transaction, manifest: Manifest) -> None:
    """Let the next sync publish the grants in `manifest`, which a person has approved."""
    transaction.write(_get_approval_path(transaction.project, manifest), "")


def is_grants_approval_pending(project: Project, manifest: Manifest) -> bool:
    """Whether the grants in `manifest` are approved, and await the next sync."""
    return os.path.exists(_get_approval_path(project, manifest))


def sync_grants(
    project: Project, manifest: Manifest, database: TeamDatabase, project_id: str
) -> str:
    """Return a warning if the database enforces other grants than the manifest's afterwards."""
    grants, access = rank_grants(manifest), database.access
    if access is None:
        warning = f"{GRANTS_NOT_ENFORCED} {UPGRADE_SCHEMA_HINT}" if grants else ""
    else:
        published = access.get_grants(project_id)
        is_current = grants == (published or {})
        if not is_current and (
            published is None
            or is_grants_approval_pending(project, manifest)
            or access.is_new_restriction(project_id, grants)
        ):
            is_current = access.set_grants(project_id, grants)
        warning = "" if is_current else f"{GRANTS_NOT_PUBLISHED} {PUBLISH_GRANTS_HINT}"
    with suppress(FileNotFoundError):
        os.unlink(_get_approval_path(project, manifest))
    return warning


def find_denied_writes(
    manifest: Manifest, database: TeamDatabase, project_id: str, writes: Sequence[OutboxWrite]
) -> set[str]:
    """The ids of writes that the database would refuse, or would not protect.

    It would not protect a scope that the manifest closes and the published grants leave open.
    """
    if not writes or database.access is None:
        return set()
    scopes = {item.slot.scope: item for write in writes for item in _list_items(write)}
    denied = database.access.find_read_only_scopes(project_id, scopes)
    published, grants = database.access.get_grants(project_id) or {}, rank_grants(manifest)
    for scope, item in scopes.items():
        keys = get_scope_keys(item.scope_level, item.scope_id, project_id)
        if keys & grants.keys() and not keys & published.keys():
            denied.add(scope)
    return {w.id for w in writes if any(item.slot.scope in denied for item in _list_items(w))}


def preview_grants_publication(
    manifest: Manifest, database: TeamDatabase, project_id: str
) -> list[str]:
    """The preview lines for publishing the manifest's grants. Empty if they are published."""
    grants, access = rank_grants(manifest), database.access
    if grants == ((access and access.get_grants(project_id)) or {}):
        return []
    if access and not access.can_set_grants(project_id, grants):
        raise _build_refusal(database)
    lines = [f"Enforce these grants for {project_id}: {json.dumps(read_grants(manifest))}"]
    if warning := describe_unknown_names(database, grants):
        lines.append(f"warning: {warning}")
    return lines


def publish_grants(manifest: Manifest, database: TeamDatabase, project_id: str) -> None:
    """Store the manifest's grants in the database, or raise if the role may not."""
    grants, access = rank_grants(manifest), database.access
    if access is None or grants == (access.get_grants(project_id) or {}):
        return
    if not access.set_grants(project_id, grants):
        raise _build_refusal(database)


def describe_unknown_names(database: TeamDatabase, grants: RankedGrants) -> str:
    """Return a warning about granted names that no Postgres role has, or ""."""
    names = {name for ranks in grants.values() for name in ranks} - {"*"}
    unknown = database.find_unknown_names(names)
    return f"no Postgres role has these granted names: {format_list(unknown)}." if unknown else ""


def _build_refusal(database: TeamDatabase) -> RefusedError:
    return RefusedError(
        "access",
        f"Your role in {database.name} may not make this change to `settings.access.grants`.",
        "The database's owner, or a holder of each changed scope's highest role, runs "
        "`mokata team init`.",
    )


def _list_items(write: OutboxWrite) -> list[MemoryItem]:
    return [item for edit in write.edits for item in (edit.before, edit.after) if item]


def _get_approval_path(project: Project, manifest: Manifest) -> str:
    name = f"approved-grants-{hash_json(rank_grants(manifest))[:16]}"
    return os.path.join(Outbox(project, manifest).directory, name)

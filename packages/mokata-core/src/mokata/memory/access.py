"""Role-based access control for a team's shared scopes, from `settings.access.grants`."""

from collections.abc import Sequence
from enum import StrEnum

from mokata.codec import load_value
from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.errors import RefusedError
from mokata.memory.item import MemoryItem, MemoryScope

_WILDCARD = "*"
_GRANTS_SETTING = "settings.access.grants"


class AccessRole(StrEnum):
    """A role in a scope. Each role includes the permissions of the earlier ones."""

    VIEWER = "viewer"
    EDITOR = "editor"
    APPROVER = "approver"
    PROMOTION_APPROVER = "promotion-approver"

    @property
    def rank(self) -> int:
        return list(AccessRole).index(self) + 1


RankedGrants = dict[str, dict[str, int]]
"""For each scope key, the highest `AccessRole.rank` of each lower-case name."""


def require_role(
    manifest: Manifest, actor: str, role: AccessRole, scope_level: MemoryScope, scope_id: str = ""
) -> None:
    """Raise `RefusedError` unless `actor` has `role` in the scope."""
    if not has_role(manifest, actor, role, scope_level, scope_id):
        scope = f"{scope_level}:{scope_id}".removesuffix(":")
        raise RefusedError(
            "access",
            f"{actor} is no {role} in the scope {scope}.",
            f"Ask somebody who is, or have `{_GRANTS_SETTING}` changed. "
            "MOKATA_ACTOR sets your name.",
        )


def require_editor(manifest: Manifest, actor: str, items: Sequence[MemoryItem]) -> None:
    """Raise `RefusedError` unless `actor` is an editor in the scope of every item."""
    for scope in {(item.scope_level, item.scope_id) for item in items}:
        require_role(manifest, actor, AccessRole.EDITOR, *scope)


def find_viewable_ids(manifest: Manifest, actor: str, items: Sequence[MemoryItem]) -> set[str]:
    """Return the ids of the `items` that `actor` may view."""
    scopes = {(item.scope_level, item.scope_id) for item in items}
    allowed = {scope for scope in scopes if has_role(manifest, actor, AccessRole.VIEWER, *scope)}
    return {item.id for item in items if (item.scope_level, item.scope_id) in allowed}


def has_role(
    manifest: Manifest, actor: str, role: AccessRole, scope_level: MemoryScope, scope_id: str = ""
) -> bool:
    """Return whether `actor` has `role`. A scope without any grant is open to everyone."""
    if scope_level is MemoryScope.PERSONAL or manifest.get_setting("mode") is not MemoryMode.TEAM:
        return True
    keys = get_scope_keys(scope_level, scope_id, manifest.get_setting("project.id"))
    grants = [ranks for key, ranks in rank_grants(manifest).items() if key in keys]
    held = (ranks.get(name, 0) for ranks in grants for name in (_WILDCARD, actor.lower()))
    return not grants or max(held) >= role.rank


def get_scope_keys(scope_level: MemoryScope, scope_id: str, project_id: str) -> set[str]:
    """The keys of the grants that apply to a scope."""
    own_id = scope_id or (project_id if scope_level is MemoryScope.PROJECT else "")
    return {_WILDCARD, scope_level, f"{scope_level}:{_WILDCARD}", f"{scope_level}:{own_id}"}


def rank_grants(manifest: Manifest) -> RankedGrants:
    return {
        key: {name.lower(): role.rank for role in AccessRole for name in roles.get(role, ())}
        for key, roles in read_grants(manifest).items()
    }


def read_grants(manifest: Manifest) -> dict[str, dict[AccessRole, tuple[str, ...]]]:
    """Read the grants. A misspelled scope or role raises, as it would leave a scope open."""
    grants = manifest.get_optional(
        dict[str, dict[AccessRole, tuple[str, ...]]], *_GRANTS_SETTING.split(".")
    )
    for key in (grants or {}).keys() - {_WILDCARD}:
        load_value(MemoryScope, key.partition(":")[0], f"{_GRANTS_SETTING}.{key}")
    return grants or {}

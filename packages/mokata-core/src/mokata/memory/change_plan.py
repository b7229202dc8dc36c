"""Logic shared by all memory changes: access checks, previews and superseding."""

from collections.abc import Iterable

from mokata.codec import dump
from mokata.digests import hash_json
from mokata.gates.rule_model import Enforcement, get_rule_path
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.memory import access, commit
from mokata.memory.access import AccessRole
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.item import EPISODIC, FACT_TYPES, ItemStatus, MemoryItem, MemoryScope
from mokata.memory.local import LocalMemory
from mokata.memory.validation import build_item_content
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.text import escape_newlines, format_list, join_lines

NOT_ENFORCED = "told to the agent, not enforced"
_ENFORCEMENT_VERBS = {
    Enforcement.HARD: "blocks",
    Enforcement.SOFT: "blocks, until a person overrides it,",
    Enforcement.ADVISORY: "mentions",
}


class MemoryEdit(Record):
    """The planned result of a request. Empty `items` means that nothing changes."""

    summary: str
    preview: str = ""
    items: tuple[MemoryItem, ...] = ()
    next_step: str = ""
    role: AccessRole = AccessRole.EDITOR


class MemoryRequest(Request):
    """A request that changes memory items."""

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        """Return the items that this request would write, with their preview."""
        raise NotImplementedError

    def plan(self, project: Project, caller: Caller) -> Change:
        with LocalMemory(project) as memory:
            edit = self.plan_edit(memory, caller)
            if not edit.items:
                return Change("memory", edit.summary, edit.preview, None, next_step=edit.next_step)
            # Report a damaged store before asking for approval.
            memory.backend.count(ItemFilter(subject=""))
            for mtype in {item.mtype for item in edit.items if not item.pattern}:
                memory.require_type(mtype)
            for level, scope_id in {(item.scope_level, item.scope_id) for item in edit.items}:
                access.require_role(memory.manifest, caller.actor, edit.role, level, scope_id)

        def apply(transaction: Transaction) -> None:
            commit.commit_items(transaction, caller.actor, self.tool, edit.items)

        live_items = (item for item in edit.items if item.is_live)
        return Change(
            target=edit.items[-1].subject,
            summary=edit.summary,
            preview=edit.preview,
            apply=apply,
            contents=tuple(map(build_item_content, live_items)),
            hashed_state=" ".join(f"{item.id}:{item.status}" for item in edit.items),
            next_step=edit.next_step,
        )


def find_conflicting_item(memory: LocalMemory, item: MemoryItem) -> MemoryItem | None:
    """Return the active fact or decision that `item` would supersede."""
    if item.mtype is EPISODIC:
        return None
    active = memory.select(ItemFilter(mtypes=FACT_TYPES, subject=item.subject))
    # A rule with a check applies to the whole project, so it conflicts in every scope.
    conflicts = [i for i in active if i.slot.scope == item.slot.scope or i.pattern or item.pattern]
    return min(conflicts, key=lambda other: other.slot != item.slot, default=None)


def supersede_item(old: MemoryItem | None, new: MemoryItem) -> tuple[MemoryItem, ...]:
    """Return `old` marked as superseded, if there is one, and `new` marked as active."""
    if old is None:
        return (new.replace(status=ItemStatus.ACTIVE),)
    new = new.replace(status=ItemStatus.ACTIVE, supersedes=(old.id,))
    return (old.replace(status=ItemStatus.SUPERSEDED), new)


def build_next_version(memory: LocalMemory, old: MemoryItem, **changes: object) -> MemoryItem:
    """Return `old` with `changes`, anchored to the current code and without a past expiry."""
    defaults = MemoryItem(old.subject, old.value)
    reset_fields = ("provenance", "supersedes", "valid_from", "review_state", "reviewer", "status")
    new = old.replace(**{name: getattr(defaults, name) for name in reset_fields})
    new = new.replace(expires_at=None) if old.has_expired() else new
    return assign_item_id(
        memory, attach_anchors(AnchorResolver(memory.project), new.replace(**changes))
    )


def attach_anchors(resolver: AnchorResolver, item: MemoryItem) -> MemoryItem:
    """Return `item` with the anchors that its `about_code` references resolve to."""
    anchors = (anchor for name in item.about_code for anchor in resolver.resolve_reference(name))
    scope = MemoryScope.PROJECT if item.pattern else item.scope_level
    return item.replace(anchors=tuple(anchors), scope_level=scope)


def assign_item_id(memory: LocalMemory, item: MemoryItem) -> MemoryItem:
    """Return `item` with an id that is stable across plans, and new if it is stored again."""
    versions = memory.select(ALL_ITEMS.replace(subject=item.subject), newest=1)
    hash_input = [dump(item.replace(id="", provenance={})), [version.id for version in versions]]
    return item.replace(id=hash_json(hash_input)[:32])


def render_item(item: MemoryItem) -> str:
    """Render every field of `item` that a person should see before approving it."""
    scope = f"{item.scope_level} {item.scope_id}".strip()
    unwatched = f"{format_list(item.about_code, 20)} (not watched: no one `path::symbol` fits)"
    details = {
        "About": format_list(map(str, item.anchors), 20) or (item.about_code and unwatched),
        "Also recalled by": format_list(item.cues, 20),
        "Expires": item.expires_at,
        "Due": item.due_at,
        "Reach": item.scope_level in (MemoryScope.TEAM, MemoryScope.GLOBAL)
        and "this project's clones only",
        "Pinned": item.pin and "it is in every briefing",
        "Rule": item.is_rule and render_enforcement(item),
        "File": item.pattern and f"{get_rule_path(item.subject)}, to be committed",
    }
    lines = (f"    {name}: {text}" for name, text in details.items() if text)
    return join_lines((f"[{item.group}, {scope}] {item.subject}: {item.value}", *lines))


def render_item_statuses(items: Iterable[MemoryItem]) -> str:
    """Render each item with its new status."""
    return "\n".join(f"{item.status.capitalize()}: {render_item(item)}" for item in items)


def render_replacement(old: MemoryItem, new: MemoryItem) -> str:
    """Render `old` above `new`, with a warning if `new` drops the check of a rule."""
    warning = "\nThis ENDS the rule's enforcement." if old.pattern and not new.pattern else ""
    return f"Now ({old.label}): {render_item(old)}\nNew ({new.label}): {render_item(new)}{warning}"


def render_enforcement(rule: MemoryItem) -> str:
    """Render the enforcement level of `rule`, and what its check matches."""
    if not rule.pattern:
        return f"{rule.level}; {NOT_ENFORCED}"
    paths = format_list(rule.paths, 20) or "any file"
    verb = _ENFORCEMENT_VERBS[rule.level]
    return escape_newlines(
        f"{rule.level}; {verb} added text that matches `{rule.pattern}` in {paths}"
    )

"""Requests that add, edit, forget or promote one item, or override a rule."""

from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError
from mokata.gates.rule_model import Enforcement, Waiver, read_rules, render_rule
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.memory.access import AccessRole
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import ALL_ITEMS, ItemFilter
from mokata.memory.change_plan import (
    MemoryEdit,
    MemoryRequest,
    assign_item_id,
    attach_anchors,
    build_next_version,
    find_conflicting_item,
    render_enforcement,
    render_item,
    render_replacement,
    supersede_item,
)
from mokata.memory.item import (
    EPISODIC,
    FACT_TYPES,
    ItemStatus,
    MemoryItem,
    MemoryKind,
    ReviewState,
    normalize_subject,
)
from mokata.memory.local import LocalMemory
from mokata.memory.validation import validate_item
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.text import escape_newlines, quote_argument

COMMIT_RULES_STEP = "commit .mokata/rules/, so that teammates and CI follow it too."
_CONTENT_FIELDS = (
    "value",
    "kind",
    "level",
    "pattern",
    "paths",
    "anchors",
    "cues",
    "expires_at",
    "due_at",
)


class RememberItem(MemoryRequest):
    tool = "remember"
    item: MemoryItem
    replaces: bool = False
    """Whether it may supersede the active value. A person must have seen or named that value."""
    has_scope: bool = False
    """If false, the item inherits the scope of its subject, or else the project's default."""
    draft: bool = False

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        memory.require_type(self.item.mtype)
        item = attach_anchors(
            AnchorResolver(memory.project), validate_item(self._inherit_fields(memory))
        )
        old = find_conflicting_item(memory, item)
        if old and _has_same_content(old, item):
            return MemoryEdit(f"{item.subject} is already remembered as {old.label}")
        if not item.id or memory.select(ALL_ITEMS.replace(ids=(item.id,))):
            item = assign_item_id(memory, item)
        if self.draft:
            draft = item.replace(status=ItemStatus.PROPOSED, review_state=ReviewState.DRAFT)
            step = f"`mokata memory review --submit {item.label}` puts it up for review."
            return MemoryEdit(
                f"draft {item.subject} as {item.label}", render_item(item), (draft,), step
            )
        if old and not self.replaces and old.value != item.value:
            return _plan_contradiction(memory, old, item)
        return _plan_store(old, item)

    def _inherit_fields(self, memory: LocalMemory) -> MemoryItem:
        """Fill unset fields from the active value, so that rewording a rule keeps its check."""
        item = validate_item(self.item)
        if item.mtype is EPISODIC:
            return item
        if not (self.has_scope or item.scope_id):
            existing = memory.select(ItemFilter(mtypes=FACT_TYPES, subject=item.subject))
            level, scope_id = (
                (existing[0].scope_level, existing[0].scope_id)
                if existing
                else (memory.default_scope, "")
            )
            item = item.replace(scope_level=level, scope_id=scope_id)
        old = find_conflicting_item(memory, item)
        if old and not item.kind:
            item = item.replace(kind=old.kind, mtype=old.mtype)
        if old and old.is_rule and item.is_rule:
            check = {} if item.pattern else {"pattern": old.pattern, "paths": old.paths}
            item = item.replace(enforcement=item.enforcement or old.enforcement, **check)
        return item


class EditItem(MemoryRequest):
    """Supersede a value. With no changes, anchor it again to the current code."""

    tool = "memory_edit"
    name: str
    value: str | None = None
    kind: MemoryKind | None = None
    pattern: str | None = None
    paths: tuple[str, ...] | None = None
    about_code: tuple[str, ...] | None = None

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        old = _require_active_item(memory, self.name)
        fields = {name: value for name, value in vars(self).items() if value is not None}
        changes = {name: fields[name] for name in fields.keys() - {"name", "kind"}}
        if self.pattern == "":
            changes["paths"] = ()
        retyped = old if self.kind is None else old.of_kind(self.kind)
        if not retyped.is_rule:
            retyped = retyped.replace(enforcement=None, pattern="", paths=())
        new = validate_item(build_next_version(memory, retyped, **changes))
        if _has_same_content(old, new):
            return MemoryEdit(f"{old.subject} already has that value")
        if (conflict := find_conflicting_item(memory, new)) and conflict.id != old.id:
            label = quote_argument(conflict.label)
            fix = f"Edit that one, or forget it first: `mokata memory forget {label}`."
            raise InvalidInputError(f"{new.subject} already has a {new.mtype} value.", fix)
        return _plan_store(old, new)


class ForgetItem(MemoryRequest):
    tool = "memory_forget"
    name: str

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        item = memory.find_item(self.name)
        if not item.is_live:
            return MemoryEdit(f"{item.label} is already {item.status}")
        return MemoryEdit(
            f"forget {item.subject} ({item.label})",
            f"Forget {render_item(item)}\n"
            "It stays in `mokata memory history`, and is never recalled.",
            (item.replace(status=ItemStatus.ARCHIVED),),
        )


class PromoteRule(MemoryRequest):
    tool = "memory_promote"
    name: str
    to: Enforcement

    def plan_edit(self, memory: LocalMemory, caller: Caller) -> MemoryEdit:
        old = _require_active_item(memory, self.name)
        if not old.is_rule:
            fix = (
                f"Make it one first: `mokata memory edit {quote_argument(old.label)} --kind rule`."
            )
            raise InvalidInputError(f"{old.subject} is {old.group}, not a rule.", fix)
        if old.level is self.to:
            return MemoryEdit(f"{old.subject} is already {self.to}")
        new, levels = old.replace(enforcement=self.to), list(Enforcement)
        verb = "promote" if levels.index(self.to) > levels.index(old.level) else "demote"
        add_check_step = "`mokata memory edit --pattern` gives it a check that code can enforce."
        return MemoryEdit(
            f"{verb} {old.subject} from {old.level} to {self.to}",
            f"{old}\nNow: {render_enforcement(old)}\nNew: {render_enforcement(new)}",
            (new,),
            COMMIT_RULES_STEP if new.pattern else add_check_step,
            AccessRole.PROMOTION_APPROVER,
        )


class OverrideRule(Request):
    """Waive a soft rule for some files. The waiver is in the rule file, so CI applies it too."""

    tool = "rule_override"
    subject: str
    path: str
    reason: str

    def plan(self, project: Project, caller: Caller) -> Change:
        if not (self.reason.strip() and self.path.strip()):
            raise InvalidInputError(
                "An override needs a file and a reason.", "Give --file and --reason."
            )
        rules = read_rules(project)
        subject = normalize_subject(self.subject)
        file = next((p for p in rules if normalize_subject(rules[p].subject) == subject), "")
        if not file:
            fix = "`mokata rules` lists them."
            raise InvalidInputError(f"No rule with a check is called `{self.subject}`.", fix)
        rule = rules[file]
        if rule.enforcement is not Enforcement.SOFT:
            fix = "Only a soft rule has an override. `mokata memory promote` changes the level."
            raise InvalidInputError(f"`{rule.subject}` is {rule.enforcement}.", fix)

        def apply(transaction: Transaction) -> None:
            waiver = Waiver(self.path, self.reason, caller.actor, get_timestamp())
            waived = rule.replace(waivers=(*rule.waivers, waiver))
            transaction.write(project.get_path(file), render_rule(waived))
            transaction.log(
                "rule_override", target=self.path, rule=rule.subject, reason=self.reason
            )

        is_waived = any(waiver.path == self.path for waiver in rule.waivers)
        return Change(
            target=file,
            summary=f"lift the rule {rule.subject} for {self.path}",
            preview=f"Lift `{escape_newlines(rule.subject)}` ({escape_newlines(rule.value)}) "
            f"for {escape_newlines(self.path)}.\n"
            f"Reason: {escape_newlines(self.reason)}\n"
            f"The override is kept in {file}, where reviewers see it.",
            apply=None if is_waived else apply,
            contents=(FileContent(file, self.reason),),
            next_step=COMMIT_RULES_STEP,
        )


def _require_active_item(memory: LocalMemory, name: str) -> MemoryItem:
    item = memory.find_item(name)
    if item.status is not ItemStatus.ACTIVE:
        label = quote_argument(item.label)
        fix = f"`mokata memory history {label}` shows the value that is active now."
        raise InvalidInputError(f"{item.label} is {item.status}.", fix)
    return item


def _has_same_content(old: MemoryItem, new: MemoryItem) -> bool:
    return all(getattr(old, name) == getattr(new, name) for name in (*_CONTENT_FIELDS, "pin"))


def _plan_store(old: MemoryItem | None, item: MemoryItem) -> MemoryEdit:
    step = COMMIT_RULES_STEP if item.pattern or (old and old.pattern) else ""
    if old is None:
        summary = f"remember {item.subject} as {item.label}"
        preview = f"Remember {render_item(item)}"
    else:
        summary = f"replace {old.subject} ({old.label}) with {item.label}"
        preview = f"REPLACES a value, which stays in the history.\n{render_replacement(old, item)}"
    return MemoryEdit(summary, preview, supersede_item(old, item), step)


def _plan_contradiction(memory: LocalMemory, old: MemoryItem, item: MemoryItem) -> MemoryEdit:
    """Store `item` as a proposal, because nobody has seen the `old` value that it contradicts."""
    step = f"`mokata memory resolve {item.label} approve` makes it the active value."
    proposed = memory.select(
        ItemFilter((ItemStatus.PROPOSED,), (item.mtype,), subject=item.subject)
    )
    if any(other.value == item.value for other in proposed):
        return MemoryEdit(f"that value of {item.subject} is already proposed")
    return MemoryEdit(
        f"hold {item.label} as a proposal, because it contradicts {old.subject} ({old.label})",
        f"It contradicts an approved value, which stays active.\n{render_replacement(old, item)}",
        (item.replace(status=ItemStatus.PROPOSED),),
        step,
    )

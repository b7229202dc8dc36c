"""Read access to a project's memory: the local store and the committed rule files."""

import os

from mokata.clock import get_timestamp
from mokata.codec import load_value
from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.errors import InvalidInputError, RefusedError
from mokata.gates.rule_model import Rule, read_valid_rules
from mokata.memory.backend import ALL_ITEMS, ItemFilter, MemoryBatch
from mokata.memory.item import (
    EPISODIC,
    FACT_TYPES,
    PERSISTENT,
    MemoryItem,
    MemoryKind,
    MemoryScope,
    MemoryType,
    normalize_subject,
)
from mokata.memory.sqlite import SQLiteBackend
from mokata.project import MANIFEST_PATH, Project
from mokata.storage.documents import read_document
from mokata.storage.files import list_directory

_MIN_ID_PREFIX_LENGTH = 4


class LocalMemory:
    """A context manager over the store. In a team, that is the replica of the shared one."""

    def __init__(self, project: Project, timeout_seconds: float = 30) -> None:
        self.project = project
        self.manifest = Manifest.read(project)
        self.types = get_enabled_types(self.manifest)
        self.backend = SQLiteBackend(get_store_path(project, self.manifest), timeout_seconds)
        self.inbox_directory = f"{self.backend.path}.inbox"
        """Holds approved batches between the ledger commit and the database commit."""
        self._rule_files: tuple[dict[str, Rule], list[InvalidInputError]] | None = None

    def __enter__(self) -> LocalMemory:
        self.apply_inbox()
        return self

    def __exit__(self, *_: object) -> None:
        self.backend.close()

    def apply_inbox(self) -> None:
        """Write the pending batches to the database, and clear the cached rule files."""
        self._rule_files = None
        for name in list_directory(self.inbox_directory):
            path = os.path.join(self.inbox_directory, name)
            if batch := read_document(MemoryBatch, path):
                self.backend.write(batch)
            try:  # noqa: SIM105
                os.remove(path)
            except FileNotFoundError:
                pass  # Another process applied it too.

    @property
    def default_scope(self) -> MemoryScope:
        is_team = self.manifest.get_setting("mode") is MemoryMode.TEAM
        return MemoryScope.PROJECT if is_team else MemoryScope.PERSONAL

    def read_rule_files(self) -> tuple[dict[str, Rule], list[InvalidInputError]]:
        """Return the valid rules and the errors of the others, cached until `apply_inbox`."""
        self._rule_files = self._rule_files or read_valid_rules(self.project)
        return self._rule_files

    def select_checked_rules(self, item_filter: ItemFilter = ALL_ITEMS) -> list[MemoryItem]:
        """Return the matching rule files as items. Like the hook, it ignores disabled types."""
        rules = (_convert_rule(rule, path) for path, rule in self.read_rule_files()[0].items())
        return [rule for rule in rules if _matches_filter(rule, item_filter)]

    def filter_enabled_types(self, item_filter: ItemFilter) -> ItemFilter | None:
        """Return `item_filter` narrowed to the enabled types, or None if no type remains."""
        types = tuple(mtype for mtype in item_filter.mtypes or MemoryType if mtype in self.types)
        return item_filter.replace(mtypes=types) if types else None

    def select(self, item_filter: ItemFilter, newest: int | None = None) -> list[MemoryItem]:
        """Return the matching stored items, or the last `newest` of them, then the rules."""
        narrowed = self.filter_enabled_types(item_filter)
        stored = self.backend.select(narrowed, newest) if narrowed else []
        return stored + self.select_checked_rules(item_filter)

    def count(self, item_filter: ItemFilter) -> int:
        """Count the matching stored items and rules."""
        narrowed = self.filter_enabled_types(item_filter)
        stored_count = self.backend.count(narrowed) if narrowed else 0
        return stored_count + len(self.select_checked_rules(item_filter))

    def select_facts_by_id(self, ids: tuple[str, ...]) -> list[MemoryItem]:
        """Return the active facts whose id is in `ids`."""
        return self.select(ItemFilter(mtypes=FACT_TYPES, ids=ids)) if ids else []

    def select_current_values(
        self, subject: str, mtype: MemoryType | None = None
    ) -> list[MemoryItem]:
        """Return the active, unexpired items of `subject`, the narrowest scope first."""
        item_filter = ItemFilter.from_type(mtype).replace(subject=subject, live_at=get_timestamp())
        return sorted(
            self.select(item_filter), key=lambda item: list(MemoryScope).index(item.scope_level)
        )

    def find_item(self, name: str) -> MemoryItem:
        """Return the active item with the subject `name`, or else the one with that id prefix."""
        matches = [
            item for item in self.select(ItemFilter(subject=name)) if item.mtype is not EPISODIC
        ]
        if not matches and len(name) >= _MIN_ID_PREFIX_LENGTH:
            matches = self.select(ALL_ITEMS.replace(id_prefix=name.lower()), newest=9)
        if not matches:
            raise InvalidInputError(
                f"Nothing is remembered under the subject or id `{name}`.",
                "`mokata memory` lists what is, and `mokata memory add` adds to it.",
            )
        if len(matches) > 1:
            choices = ", ".join(f"{i.label} ({i.group}, {i.scope_level})" for i in matches)
            raise InvalidInputError(
                f"`{name}` names several items: {choices}.", "Give one of the ids."
            )
        return matches[0]

    def require_type(self, mtype: MemoryType) -> None:
        """Raise `RefusedError` if memory, or the type `mtype`, is disabled."""
        if not self.types:
            fix = "`mokata reconfigure --profile standard` turns it on."
            raise RefusedError("memory-off", f"Memory is off in {MANIFEST_PATH}.", fix)
        if mtype not in self.types:
            fix = f"`mokata config set settings.memory.{mtype} true` turns it on."
            raise RefusedError(
                "memory-off", f"{mtype.capitalize()} memory is off in this project.", fix
            )


def get_enabled_types(manifest: Manifest) -> tuple[MemoryType, ...]:
    """Return the enabled memory types: none if the store or its layer is absent or disabled."""
    chain = manifest.get_optional(tuple[str, ...], "capabilities", "memory_store", "fallback") or ()
    layer = manifest.get_optional(str, "capabilities", "memory_store", "layer", default="memory")
    tools_enabled = [
        manifest.get_optional(bool, "tools", tool, "enabled", default=True) for tool in chain
    ]
    if not (
        any(tools_enabled) and manifest.get_optional(bool, "layers", layer, "enabled", default=True)
    ):
        return ()
    return tuple(mtype for mtype in MemoryType if manifest.get_setting(f"memory.{mtype}"))


def get_store_path(project: Project, manifest: Manifest) -> str:
    """Return the path of the database. All worktrees use the store of the main checkout."""
    main_checkout = project.get_main_project()
    configured = manifest.get_optional(str, "tools", "sqlite", "config", "path")
    if configured:
        return os.path.join(main_checkout.root, os.path.expanduser(configured))
    return main_checkout.get_local_path("memory/store.db")


def _convert_rule(rule: Rule, path: str) -> MemoryItem:
    return MemoryItem(
        subject=rule.subject,
        value=rule.value,
        id=rule.id or path,
        kind=load_value(MemoryKind, rule.kind, f"{path}: kind"),
        provenance={"source": path, "author": rule.author, "created_at": rule.created_at},
        scope_level=MemoryScope.PROJECT,
        enforcement=rule.enforcement,
        pattern=rule.pattern,
        paths=rule.paths,
    )


def _matches_filter(rule: MemoryItem, item_filter: ItemFilter) -> bool:
    choices = (
        (rule.status, item_filter.statuses),
        (PERSISTENT, item_filter.mtypes),
        (rule.kind, item_filter.kinds),
        (rule.id, item_filter.ids),
    )
    return (
        all(not allowed or value in allowed for value, allowed in choices)
        and rule.id.startswith(item_filter.id_prefix)
        and (
            item_filter.subject is None or normalize_subject(item_filter.subject) == rule.slot.topic
        )
    )

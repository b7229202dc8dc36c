"""Commit approved memory changes atomically with their ledger entry."""

import os
from collections.abc import Sequence

from mokata.clock import get_timestamp
from mokata.errors import MokataError
from mokata.gates.rule_model import Rule, get_rule_path, read_rules, render_rule
from mokata.ledger.transaction import Transaction
from mokata.memory import outbox
from mokata.memory.backend import MemoryBatch
from mokata.memory.backup_link import create_backup_link
from mokata.memory.item import ItemStatus, MemoryItem
from mokata.memory.local import LocalMemory
from mokata.naming import generate_id

_MAX_LOGGED_ID_COUNT = 20


def commit_items(
    transaction: Transaction, actor: str, action: str, items: Sequence[MemoryItem]
) -> None:
    """Store `items` as approved by `actor`. An active rule with a check is written to a file."""
    now = get_timestamp()
    approval = transaction.log_numbered(
        "memory",
        action=action,
        target=items[-1].subject,
        actor=actor,
        count=len(items),
        items=[item.id for item in items[:_MAX_LOGGED_ID_COUNT]],
    )
    approved = [_record_approval(item, actor, now, approval) for item in items]
    rules = [item for item in approved if _is_checked_rule(item)]
    stored = tuple(item for item in approved if not _is_checked_rule(item))
    _write_rules(transaction, rules, stored)
    batch = MemoryBatch(generate_id(), now, stored, erased_ids=tuple(item.id for item in rules))
    outbox.enqueue_batch(transaction, batch, actor, approval)
    commit_batch(transaction, batch)


def commit_batch(transaction: Transaction, batch: MemoryBatch) -> None:
    """Commit `batch` as an inbox file in `transaction`, then apply it to the database.

    The next process that opens the store applies any remaining file, so a kill loses nothing.
    """
    memory = LocalMemory(transaction.project)
    main_checkout = transaction.project.get_main_project()
    main_checkout.create_local_directory()
    sort_key = get_timestamp().replace(":", "")
    transaction.save(os.path.join(memory.inbox_directory, f"{sort_key}-{batch.id}.json"), batch)

    def apply_inbox() -> None:
        try:
            with memory:
                pass  # Opening the store applies the inbox.
        except MokataError as error:
            raise MokataError(
                f"The change is kept, and is applied once this is fixed. {error}"
            ) from None
        create_backup_link(main_checkout, memory.backend.path)

    transaction.on_commit(apply_inbox)


def _is_checked_rule(item: MemoryItem) -> bool:
    return bool(item.pattern) and item.status is ItemStatus.ACTIVE


def _record_approval(item: MemoryItem, actor: str, now: str, ledger_id: int) -> MemoryItem:
    if not item.is_live:
        return item.replace(valid_to=item.valid_to or now)
    provenance = {name: text for name, text in item.provenance.items() if text}
    return item.replace(
        provenance={"source": "manual", "author": actor, "created_at": now} | provenance,
        valid_from=item.valid_from or (now if item.status is ItemStatus.ACTIVE else ""),
        valid_to="",
        approved_by=actor,
        approved_at=now,
        approval_ledger_id=ledger_id,
    )


def _write_rules(
    transaction: Transaction, checked: list[MemoryItem], others: Sequence[MemoryItem]
) -> None:
    project = transaction.project
    existing = read_rules(project)
    items_by_path = {get_rule_path(item.subject): item for item in checked}
    changed_ids = {item.id for item in (*checked, *others)}
    for path, rule in existing.items():
        if (rule.id or path) in changed_ids and path not in items_by_path:
            transaction.delete(project.get_path(path))
    for path, item in items_by_path.items():
        old_rule = existing.get(path)
        rule = Rule(
            subject=item.subject,
            value=item.value,
            pattern=item.pattern,
            enforcement=item.level,
            paths=item.paths,
            kind=item.kind,
            id=item.id,
            author=item.author,
            created_at=item.provenance["created_at"],
            waivers=old_rule.waivers if old_rule and old_rule.pattern == item.pattern else (),
        )
        transaction.write(project.get_path(path), render_rule(rule))

"""Reading, explaining and verifying the ledger."""

import os
from collections.abc import Iterator
from itertools import islice, takewhile

from mokata.digests import hash_json
from mokata.ledger import chain
from mokata.ledger.chain import LedgerEntry, LedgerHead
from mokata.project import LEDGER_HEAD_FILE, Project
from mokata.records import Record
from mokata.text import collapse_whitespace


class EntryExplanation(Record):
    seq: int
    at: str
    action: str
    decision: str
    reason: str


class ChainCheck(Record):
    entry_count: int
    errors: tuple[str, ...]
    unverified: tuple[int, ...]
    """The entries after which a truncation cannot be detected, since the head file was corrupt."""


def read_last_entries(project: Project, count: int, skip: int = 0) -> tuple[LedgerEntry, ...]:
    """Return the last `count` entries before the last `skip`, oldest first."""
    return tuple(islice(chain.iter_newest_entries(project), skip, skip + count))[::-1]


def read_entries_since(project: Project, seq: int) -> tuple[LedgerEntry, ...]:
    """Return the entries after number `seq`, oldest first."""
    return tuple(takewhile(lambda entry: entry.seq > seq, chain.iter_newest_entries(project)))[::-1]


def get_ledger_id(project: Project) -> str:
    """Return the hash of the first entry, which identifies the ledger, or "" if it is empty."""
    first = next((entry for _, entry in _iter_numbered_entries(project) if entry), None)
    return hash_json(first.fields)[:16] if first else ""


def explain_entry(entry: LedgerEntry) -> EntryExplanation:
    """Summarize the action, decision and reason of `entry`."""
    subject = (
        entry.get_text("tool", "write_kind", "gate", "action"),
        entry.get_text("target", "subject"),
    )
    return EntryExplanation(
        seq=entry.seq,
        at=entry.get_text("at"),
        action=collapse_whitespace(" ".join((entry.kind, *subject))),
        decision=entry.get_text("decision"),
        reason=collapse_whitespace(entry.get_text("reason", "why")),
    )


def check_chain(project: Project) -> ChainCheck:
    """Find entries that were edited, removed or inserted."""
    stored_head = chain.read_ledger_head(project)
    recorded, unverified = stored_head or LedgerHead(), []
    head, count, errors, unreadable = LedgerHead(), 0, [], []
    for number, entry in _iter_numbered_entries(project):
        if entry is None:
            unreadable.append(f"line {number} is not a ledger entry")
            continue
        errors += unreadable[:-1] if entry.kind == chain.TORN_LINE else unreadable
        unreadable = []
        errors += _iter_link_errors(head, entry)
        if entry.kind == chain.RECOVERY and entry.get_text("target") == LEDGER_HEAD_FILE:
            unverified.append(head.seq)
        head = LedgerHead(entry.seq, entry.get_text("entry_hash") or chain.GENESIS_HASH)
        count += 1
        if head.seq == recorded.seq and head != recorded:
            errors.append(f"entry {head.seq} is not the one that mokata wrote")
    if recorded.seq > head.seq:
        errors.append(f"the ledger ends at entry {head.seq}, but {recorded.seq} were written")
    if stored_head is None:
        unverified.append(head.seq)
    return ChainCheck(count, (*errors, *unreadable), tuple(unverified))


def _iter_numbered_entries(project: Project) -> Iterator[tuple[int, LedgerEntry | None]]:
    if not os.path.exists(chain.get_ledger_path(project)):
        return
    with open(chain.get_ledger_path(project), "rb") as file:
        for number, line in enumerate(file, 1):
            entry = chain.parse_entry(line)
            # An unterminated line is an interrupted write, which the next write will record.
            if entry or (line.endswith(b"\n") and line.strip()):
                yield number, entry


def _iter_link_errors(previous: LedgerHead, entry: LedgerEntry) -> Iterator[str]:
    if "entry_hash" not in entry.fields and previous.entry_hash == chain.GENESIS_HASH:
        return  # ledgers from before the chain existed begin with unhashed entries
    if entry.get_text("entry_hash") != chain.hash_entry(entry.fields):
        yield f"entry {entry.seq} was edited"
    if entry.get_text("prev_hash") != previous.entry_hash:
        yield f"entry {entry.seq} does not follow entry {previous.seq}"

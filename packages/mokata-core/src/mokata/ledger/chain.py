"""The ledger file: one JSON entry per line, each with the hash of the previous entry."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from mokata import fast_json
from mokata.clock import get_timestamp
from mokata.digests import hash_json
from mokata.errors import MokataError
from mokata.project import LEDGER_FILE, LEDGER_HEAD_FILE, Project
from mokata.records import Record
from mokata.storage.documents import CorruptFileError, read_document, render_document
from mokata.storage.files import remove_file, write_atomic

GENESIS_HASH = "0" * 64
TORN_LINE = "torn_line"
RECOVERY = "recovery"
_BLOCK_BYTES = 1 << 14


class LedgerEvent(Record):
    """An event to be appended to the ledger."""

    kind: str
    fields: dict[str, object]


class LedgerEntry(Record):
    """A line of the ledger. `fields` is the complete stored object."""

    seq: int
    kind: str
    fields: dict[str, object]

    def get_text(self, *keys: str) -> str:
        """Return the first non-empty field among `keys` as a string, or ""."""
        return next((str(self.fields[key]) for key in keys if self.fields.get(key)), "")


class LedgerHead(Record):
    """The last entry written. It is stored separately, so that truncation is detected."""

    seq: int = 0
    entry_hash: str = GENESIS_HASH


class EntryBatch(Record):
    """Lines to be appended to the ledger, whose current size is `offset`."""

    offset: int
    lines: str
    head: LedgerHead


def get_ledger_path(project: Project) -> str:
    """Return the absolute path of the ledger file."""
    return project.get_local_path(LEDGER_FILE)


def read_ledger_head(project: Project) -> LedgerHead | None:
    """Return the stored head, or None if it is corrupt. Its version is the ledger's."""
    try:
        return read_document(LedgerHead, project.get_local_path(LEDGER_HEAD_FILE)) or LedgerHead()
    except CorruptFileError as error:
        if error.is_newer:
            fix = "Upgrade mokata. To go on with this one instead, a person deletes that file."
            raise MokataError(error.cause, fix) from None
        return None


def parse_entry(line: bytes) -> LedgerEntry | None:
    """Parse a ledger line, or return None if it is invalid."""
    try:
        fields = fast_json.loads(line.decode().removeprefix("\ufeff"))
    except ValueError, RecursionError:
        return None
    if isinstance(fields, dict) and isinstance(fields.get("seq"), int):
        return LedgerEntry(fields["seq"], str(fields.get("kind", "")), fields)
    return None


def hash_entry(fields: dict[str, object]) -> str:
    """Hash `fields`, excluding `entry_hash`."""
    return hash_json({key: value for key, value in fields.items() if key != "entry_hash"})


def iter_newest_entries(project: Project, substring: bytes = b"") -> Iterator[LedgerEntry]:
    """Yield the valid entries that contain `substring`, reading lazily from the end."""
    lines = (line for line in _iter_lines_reversed(get_ledger_path(project)) if substring in line)
    return filter(None, map(parse_entry, lines))


def prepare_batch(project: Project, events: Iterable[LedgerEvent]) -> EntryBatch:
    """Chain `events` onto the current ledger. The caller holds the project's lock."""
    path, head = get_ledger_path(project), read_ledger_head(project)
    if head is None:
        reason = (
            f"{LEDGER_HEAD_FILE} was damaged, so entries cut off before this one would go unseen"
        )
        head = LedgerHead()
        events = (LedgerEvent(RECOVERY, {"target": LEDGER_HEAD_FILE, "reason": reason}), *events)
    last = next(iter_newest_entries(project), None)
    if last and last.seq > head.seq:
        head = LedgerHead(last.seq, last.get_text("entry_hash") or GENESIS_HASH)
    lines = ""
    if unfinished := next(_iter_lines_reversed(path), b""):
        lines = "\n"
        if parse_entry(unfinished) is None:
            reason = "the line before was cut short by an interrupted write"
            events = (LedgerEvent(TORN_LINE, {"reason": reason}), *events)
    offset = os.path.getsize(path) if os.path.exists(path) else 0
    return _chain_events(EntryBatch(offset, lines, head), events)


def append_batch(project: Project, batch: EntryBatch) -> None:
    """Write the lines of `batch`, then its head."""
    write_batch_lines(project, batch)
    write_ledger_head(project, batch.head)


def write_batch_lines(project: Project, batch: EntryBatch) -> None:
    """Append and sync the lines of `batch`, and roll them back on an error."""
    path = get_ledger_path(project)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with open(path, "ab") as file:
            file.write(batch.lines.encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        rollback_batch(project, batch)
        raise


def rollback_batch(project: Project, batch: EntryBatch) -> None:
    """Truncate the written part of `batch`, if the ledger ends with it."""
    path, lines = get_ledger_path(project), batch.lines.encode()
    if os.path.isfile(path) and 0 <= batch.offset < os.path.getsize(path):
        with open(path, "rb") as file:
            file.seek(batch.offset)
            written = file.read(len(lines) + 1)
        if lines.startswith(written):
            os.truncate(path, batch.offset)


def write_ledger_head(project: Project, head: LedgerHead) -> None:
    """Store `head`, ignoring I/O errors."""
    with suppress(OSError):  # the next write corrects a stale head
        write_atomic(project.get_local_path(LEDGER_HEAD_FILE), render_document(head), sync=False)


def reset_ledger(project: Project, event: LedgerEvent) -> None:
    """Replace the ledger with one that begins with `event`. The caller holds the lock."""
    first = _chain_events(EntryBatch(0, "", LedgerHead()), [event])
    remove_file(project.get_local_path(LEDGER_HEAD_FILE))
    write_atomic(get_ledger_path(project), first.lines)
    write_ledger_head(project, first.head)


def _chain_events(batch: EntryBatch, events: Iterable[LedgerEvent]) -> EntryBatch:
    head, lines = batch.head, batch.lines
    for event in events:
        fields = {"seq": head.seq + 1, "kind": event.kind, "at": get_timestamp(), **event.fields}
        fields["prev_hash"] = head.entry_hash
        head = LedgerHead(head.seq + 1, hash_entry(fields))
        lines += fast_json.dumps({**fields, "entry_hash": head.entry_hash}) + "\n"
    return EntryBatch(batch.offset, lines, head)


def _iter_lines_reversed(path: str) -> Iterator[bytes]:
    """The first item is the text after the last newline: empty, unless a write was interrupted."""
    if not os.path.exists(path):
        return
    with open(path, "rb") as file:
        end, partial = file.seek(0, os.SEEK_END), b""
        while end:
            # Blocks double within a line, or a very long one would take quadratic time.
            start = file.seek(max(0, end - _BLOCK_BYTES - len(partial)))
            partial, *lines = (file.read(end - start) + partial).split(b"\n")
            yield from reversed(lines)
            end = start
        yield partial

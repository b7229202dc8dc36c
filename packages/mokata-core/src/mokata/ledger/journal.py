"""The journal, which changes several files and the ledger atomically.

A draft lists the steps. Then every write that can fail on a full disk is made: new content is
staged beside its target, and the ledger's lines are appended. Renaming the draft to the journal is
the commit. The next holder of the lock rolls back a draft, and applies a journal.
"""

import os
import time
import zlib
from collections.abc import Mapping

from mokata.errors import MokataError
from mokata.ledger import chain
from mokata.project import JOURNAL_FILE, Project
from mokata.records import Record
from mokata.storage.documents import (
    CorruptFileError,
    read_disposable,
    read_document,
    render_document,
)
from mokata.storage.files import remove_file, write_atomic, write_staged_file

JOURNAL_DRAFT_FILE = "journal.draft.json"


class NewFile(Record):
    data: str | bytes
    executable: bool = False


class _Step(
    Record,
    keys={"mtime_ns": "modified", "is_deletion": "deletes", "new_directory_count": "new_folders"},
):
    path: str
    """Project-relative, so that a project can be moved after a kill."""
    mtime_ns: int
    """The target's modification time when the step was planned."""
    is_deletion: bool = False
    new_directory_count: int = 0
    """The number of parent directories that must be created."""


class _Journal(Record, keys={"batch": "addition"}):
    token: int = 0
    """In the name of each staged file."""
    steps: tuple[_Step, ...] = ()
    batch: chain.EntryBatch | None = None

    def get_staged_path(self, target: str) -> str:
        directory, name = os.path.split(target)
        return os.path.join(directory, f".{name[:40]}.{self.token}-{_compute_checksum(name)}.tmp")


def commit_journal(
    project: Project, files: Mapping[str, NewFile | None], events: list[chain.LedgerEvent]
) -> None:
    """Write up to the commit point; `recover_journal` applies it. None deletes a file."""
    batch = chain.prepare_batch(project, events) if events else None
    if not (files or (batch and batch.lines.count("\n") > 1)):
        if batch:  # one line needs no journal: the next write records a torn line
            chain.append_batch(project, batch)
        return
    steps = tuple(_plan_step(project, path, content is None) for path, content in files.items())
    journal = _Journal(int.from_bytes(os.urandom(4)), steps, batch)
    write_atomic(project.get_local_path(JOURNAL_DRAFT_FILE), render_document(journal))
    for path, content in files.items():
        if content:
            write_staged_file(
                path, journal.get_staged_path(path), content.data, executable=content.executable
            )
    if batch:
        chain.write_batch_lines(project, batch)
    os.replace(project.get_local_path(JOURNAL_DRAFT_FILE), project.get_local_path(JOURNAL_FILE))


def recover_journal(project: Project) -> None:
    """Roll back a draft, and apply a committed journal. The caller holds the project's lock."""
    if draft := read_disposable(_Journal, project.get_local_path(JOURNAL_DRAFT_FILE)):
        _rollback_draft(project, draft)
    remove_file(project.get_local_path(JOURNAL_DRAFT_FILE))
    try:
        journal = read_document(_Journal, project.get_local_path(JOURNAL_FILE))
    except CorruptFileError as error:
        if error.is_newer:
            raise MokataError(error.cause, "Upgrade mokata, which then finishes it.") from None
        _quarantine_journal(project)
    else:
        if journal:
            _apply_journal(project, journal)


def _plan_step(project: Project, path: str, is_deletion: bool) -> _Step:
    """Refuse, before the commit, a step that would fail after it."""
    if os.path.isdir(path) and not os.path.islink(path):
        raise MokataError(f"{path} is a directory, and not a file.", "Move it away.")
    directory, missing_count = os.path.dirname(path), 0
    while not os.path.lexists(directory):
        directory, missing_count = os.path.dirname(directory), missing_count + 1
    if os.path.isdir(directory) and not os.access(directory, os.W_OK):
        raise MokataError(f"{directory} is read-only.", "Make it writable, and try again.")
    return _Step(project.get_relative_path(path), _get_mtime_ns(path), is_deletion, missing_count)


def _rollback_draft(project: Project, draft: _Journal) -> None:
    if draft.batch:
        chain.rollback_batch(project, draft.batch)
    for step in draft.steps:
        remove_file(draft.get_staged_path(_get_target_path(project, step)))
    for step in draft.steps:
        _prune_directories(project, _get_target_path(project, step), step.new_directory_count)


def _apply_journal(project: Project, journal: _Journal) -> None:
    conflicts = [step.path for step in journal.steps if not _apply_step(project, journal, step)]
    if journal.batch:
        chain.write_ledger_head(project, journal.batch.head)
    if conflicts:
        reason = "edited by something else before the write above could land, and left as edited"
        _log_recovery(project, target=", ".join(conflicts), decision="overtaken", reason=reason)
    remove_file(project.get_local_path(JOURNAL_FILE))


def _apply_step(project: Project, journal: _Journal, step: _Step) -> bool:
    """Return False if a later edit of the target is kept instead. A step is idempotent."""
    target = _get_target_path(project, step)
    source = target if step.is_deletion else journal.get_staged_path(target)
    if os.path.lexists(source) and _get_mtime_ns(target) != step.mtime_ns:
        remove_file(journal.get_staged_path(target))
        return False
    if step.is_deletion:
        remove_file(target)
        _prune_directories(project, target, target.count(os.sep))
    elif os.path.lexists(source):
        os.replace(source, target)
    return True


def _quarantine_journal(project: Project) -> None:
    backup_path = project.get_local_path(f"damaged/{int(time.time())}/{JOURNAL_FILE}")
    reason = f"its journal cannot be read, and is kept as {project.get_relative_path(backup_path)}"
    os.makedirs(os.path.dirname(backup_path), exist_ok=True)
    _log_recovery(project, target="the write above", decision="unconfirmed", reason=reason)
    os.replace(project.get_local_path(JOURNAL_FILE), backup_path)


def _log_recovery(project: Project, **fields: object) -> None:
    chain.append_batch(
        project, chain.prepare_batch(project, [chain.LedgerEvent(chain.RECOVERY, fields)])
    )


def _prune_directories(project: Project, path: str, max_count: int) -> None:
    """Remove up to `max_count` empty parent directories of `path`."""
    for _ in range(max_count):
        path = os.path.dirname(path)
        if path in (project.root, os.path.expanduser("~")):
            return
        try:
            os.rmdir(path)
        except FileNotFoundError:
            continue
        except OSError:
            return


def _get_target_path(project: Project, step: _Step) -> str:
    return os.path.normpath(os.path.join(project.root, step.path))


def _get_mtime_ns(path: str) -> int:
    return os.lstat(path).st_mtime_ns if os.path.lexists(path) else 0


def _compute_checksum(name: str) -> int:
    return zlib.crc32(os.fsencode(name))

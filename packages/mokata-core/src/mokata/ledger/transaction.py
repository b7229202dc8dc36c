"""Changing files and the ledger together: after a kill or a full disk, both changed or neither."""

import os
from collections.abc import Callable
from contextlib import suppress

from mokata.errors import MokataError
from mokata.ledger import chain, journal
from mokata.project import JOURNAL_FILE, Project
from mokata.records import Record
from mokata.storage import lock
from mokata.storage.documents import render_document


class Transaction:
    """Holds the project's lock for a `with` block, and commits at its end unless it raised."""

    def __init__(self, project: Project, *, timeout_seconds: float = 30) -> None:
        self.project = project
        self._timeout_seconds = timeout_seconds
        self._files: dict[str, journal.NewFile | None] = {}
        self._events: list[chain.LedgerEvent] = []
        self._callbacks: list[Callable[[], None]] = []

    def __enter__(self) -> Transaction:
        try:
            self.project.create_local_directory()
            self._lock = lock.acquire_lock(
                self.project.get_local_path("lock"), self._timeout_seconds
            )
        except OSError as error:
            raise _build_write_error(error) from error
        try:
            self._recover()
        except BaseException:
            os.close(self._lock)
            raise
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._commit_journal()
        finally:
            os.close(self._lock)

    def write(self, path: str, content: str | bytes, *, executable: bool = False) -> None:
        """Queue a write of `content` to `path`."""
        target = os.path.realpath(path)  # a linked file, as in a dotfiles repository, stays linked
        self._files[target] = journal.NewFile(content, executable)

    def save(self, path: str, record: Record) -> None:
        """Queue a write of `record` to `path` as a versioned document."""
        self.write(path, render_document(record))

    def delete(self, path: str) -> None:
        """Queue the deletion of a file, and of the directories that this leaves empty."""
        self._files[path] = None

    def log(self, kind: str, **fields: object) -> None:
        """Queue a ledger entry."""
        self._events.append(chain.LedgerEvent(kind, fields))

    def log_numbered(self, kind: str, **fields: object) -> int:
        """Like `log`, and return the number that the entry will have."""
        self.log(kind, **fields)
        return chain.prepare_batch(self.project, self._events).head.seq

    def on_commit(self, action: Callable[[], None]) -> None:
        """Call `action` after the commit, with the lock still held. A kill may skip it."""
        self._callbacks.append(action)

    def _commit_journal(self) -> None:
        try:
            journal.commit_journal(self.project, self._files, self._events)
        except OSError as error:
            self._recover()
            raise _build_write_error(error) from error
        self._recover()
        for action in self._callbacks:
            action()

    def _recover(self) -> None:
        try:
            journal.recover_journal(self.project)
        except OSError as error:
            fix = "Fix that error, and the next mokata command finishes it."
            raise MokataError(f"A write is unfinished: {_format_os_error(error)}.", fix) from error


def recover_transaction(project: Project) -> None:
    """Finish or roll back an interrupted transaction, before its files are read."""
    if os.path.exists(project.get_local_path(JOURNAL_FILE)):
        with Transaction(project):
            pass
    elif os.path.exists(project.get_local_path(journal.JOURNAL_DRAFT_FILE)):
        # No file has changed yet, so a reader need not wait for an active writer.
        with suppress(MokataError), Transaction(project, timeout_seconds=0):
            pass


def _build_write_error(error: OSError) -> MokataError:
    return MokataError(
        f"Nothing was written: {_format_os_error(error)}.", "Fix that error, and try again."
    )


def _format_os_error(error: OSError) -> str:
    return f"{error.strerror or error}" + (f" ({error.filename})" if error.filename else "")

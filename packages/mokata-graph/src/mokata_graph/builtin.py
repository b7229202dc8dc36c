"""The built-in code index: the provider that needs no set-up."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from mokata.errors import MokataError
from mokata.gc_control import pause_gc
from mokata.graph import GraphQuery, IndexReport, ProgressCallback, QueryResult
from mokata.project import Project
from mokata.storage import FileLock, remove_file
from mokata_graph.index.deferred import IndexOutdatedError, LazyIndexStore
from mokata_graph.index.store import FileRow, IndexStore
from mokata_graph.index.update import IndexDiff
from mokata_graph.queries.dispatch import execute_query
from mokata_graph.resolution.codebase import Codebase
lazy from mokata.digests import hash_text

# Long enough for another process to index a very large project from nothing.
_LOCK_TIMEOUT_SECONDS = 600


def answer_query(
    project: Project, query: GraphQuery, progress: ProgressCallback | None = None
) -> QueryResult:
    """Answer `query` from the current content of the files."""
    with closing(CodeIndex(project, progress)) as index:
        return index.answer_query(query)


def refresh_index(project: Project, progress: ProgressCallback | None = None) -> IndexReport:
    """Parse every file that is new, changed or still unparsed."""
    with closing(CodeIndex(project, progress)) as index:
        return index.refresh()


def get_index_status(project: Project) -> IndexReport:
    """Report what a refresh would add, change and remove, with the index's current counts."""
    file = _get_index_path(project)
    rows: dict[str, FileRow] | None = {}
    unparsed_count = 0
    if os.path.exists(file):
        rows = None
        with suppress(sqlite3.DatabaseError), closing(IndexStore(file)) as store:
            rows, unparsed_count = store.read_rows(), len(store.list_unparsed_files())
    report = IndexDiff(project.root, rows or {}).build_report(is_rebuilt=rows is None)
    return report.replace(unparsed_count=unparsed_count)


class CodeIndex:
    """The index, locked from first use until it is closed. Its queries share one file scan."""

    def __init__(self, project: Project, progress: ProgressCallback | None = None) -> None:
        self._project = project
        self._progress = progress
        self._file = _get_index_path(project)
        self._exit_stack = ExitStack()
        self._store: LazyIndexStore | None = None
        self._codebase: Codebase | None = None
        self._was_corrupt = False

    def answer_query(self, query: GraphQuery) -> QueryResult:
        """Answer `query`, updating the index first if no earlier query has."""
        return self._run_with_store(lambda store: self._run_query(store, query))

    def refresh(self) -> IndexReport:
        """Parse every file that is new, changed or still unparsed."""
        return self._run_with_store(self._parse_all_files)

    def close(self) -> None:
        """Close the store and release the lock."""
        self._store = self._codebase = None
        self._exit_stack.close()

    def _run_query(self, store: LazyIndexStore, query: GraphQuery) -> QueryResult:
        if self._codebase is None:
            index_diff = IndexDiff(self._project.root, store.read_rows())
            index_diff.apply_to_store(store, self._progress, parse_all=False)
            self._codebase = Codebase(self._project, store, index_diff.rows)
        while True:
            try:
                return execute_query(self._codebase, query)
            except IndexOutdatedError:
                self._codebase = Codebase(self._project, store, store.read_rows())

    def _parse_all_files(self, store: LazyIndexStore) -> IndexReport:
        index_diff = IndexDiff(self._project.root, store.read_rows())
        index_diff.apply_to_store(store, self._progress, parse_all=True)
        if store.list_unparsed_files():
            with suppress(IndexOutdatedError):
                store.parse_remaining_files()
            index_diff.rows = store.read_rows()
        return index_diff.build_report(is_rebuilt=self._was_corrupt)

    def _run_with_store[T](self, operation: Callable[[LazyIndexStore], T]) -> T:
        """Run `operation`. If the index is corrupt, delete it and run `operation` again."""
        try:
            with suppress(sqlite3.DatabaseError):
                return operation(self._store or self._open_store())
            self.close()
            self._was_corrupt = True
            return operation(self._open_store(recreate=True))
        except (OSError, sqlite3.DatabaseError) as error:
            self.close()
            raise MokataError(
                f"The code index in {os.path.dirname(self._file)} cannot be written: {error}.",
                "Check that the directory is writable and that the disk has room.",
            ) from None

    def _open_store(self, *, recreate: bool = False) -> LazyIndexStore:
        if self._project.exists():
            self._project.create_local_directory()
        os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
        self._exit_stack.enter_context(FileLock(f"{self._file}.lock", _LOCK_TIMEOUT_SECONDS))
        self._exit_stack.enter_context(pause_gc())
        if recreate:
            remove_file(f"{self._file}-journal")
            remove_file(self._file)
        is_new = not os.path.exists(self._file)
        self._store = LazyIndexStore(self._file, self._project.root, self._progress)
        self._exit_stack.callback(self._store.close)
        if is_new:
            self._store.create_schema()
        return self._store


def _get_index_path(project: Project) -> str:
    """Use the user's cache outside a mokata project, so that a query creates no `.mokata`."""
    if project.exists():
        return project.get_local_path("graph/index.db")
    name = hash_text(ascii(project.root))[:24]
    return os.path.join(_get_user_cache_directory(), "mokata", "graph", name, "index.db")


def _get_user_cache_directory() -> str:
    default = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(
        sys.platform, "~/.cache"
    )
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(default)

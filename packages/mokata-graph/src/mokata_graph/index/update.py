"""Comparing the index with the files on disk, and updating it."""

import os
from collections.abc import Iterator
from itertools import chain

from mokata.graph import IndexReport, ProgressCallback, start_file_listing
from mokata_graph.index.entries import (
    IndexEntry,
    build_unparsed_entry,
    can_defer_parse,
    format_stat_key,
    inspect_file,
)
from mokata_graph.index.store import FileRow, IndexStore
lazy from mokata_graph.index.workers import build_index_entries

# With more new files than this, a query is faster if it parses only the files it needs.
_MAX_EAGER_PARSE_COUNT = 100


class IndexDiff:
    """The differences between the files and the index. A new timestamp alone is no change."""

    def __init__(self, root: str, rows: dict[str, FileRow]) -> None:
        self.root = root
        self.rows = rows
        self.added: list[str] = []
        self.changed: list[str] = []
        self._stat_keys: dict[int, str] = {}
        # Git lists the files on another core while this thread stats the indexed ones.
        listing = start_file_listing(root)
        unchanged = {
            path
            for path, row in rows.items()
            if row.stamp and self._read_stat_key(path) == row.stamp
        }
        present = {
            path
            for path in listing.wait_for_paths()
            if path in unchanged or self._compare_file(path)
        }
        self.removed = [path for path in rows if path not in present]

    def _read_stat_key(self, path: str) -> str:
        try:
            return format_stat_key(os.lstat(f"{self.root}/{path}"))
        except OSError:
            return ""

    def _compare_file(self, path: str) -> bool:
        """Record how `path` differs from the index, and return whether it exists."""
        if not self._read_stat_key(path):
            return False
        row = self.rows.get(path)
        if row is None:
            self.added.append(path)
        else:
            entry, _ = inspect_file(self.root, path)
            if entry.digest != row.digest or (
                not entry.digest and entry.skip_reason != row.skipped
            ):
                self.changed.append(path)
            elif entry.stat_key:
                self._stat_keys[row.id] = entry.stat_key
        return True

    def apply_to_store(
        self, store: IndexStore, progress: ProgressCallback | None, *, parse_all: bool
    ) -> None:
        """Write the differences to `store`. Unless `parse_all` is set, parses may be deferred."""
        if self.added or self.changed or self.removed or self._stat_keys:
            deleted_ids = [self.rows[path].id for path in self.changed + self.removed]
            store.apply_changes(
                deleted_ids, self._stat_keys, self._build_entries(progress, parse_all=parse_all)
            )
            self.rows = store.read_rows()

    def _build_entries(
        self, progress: ProgressCallback | None, *, parse_all: bool
    ) -> Iterator[IndexEntry]:
        paths = self.added + self.changed
        should_defer = not parse_all and len(paths) > _MAX_EAGER_PARSE_COUNT
        unparsed = (
            build_unparsed_entry(self.root, path)
            for path in paths
            if should_defer and can_defer_parse(path)
        )
        parsed_entries = parse_files(
            self.root, [path for path in paths if not (should_defer and can_defer_parse(path))]
        )
        return report_progress(chain(unparsed, parsed_entries), len(paths), progress)

    def build_report(self, *, is_rebuilt: bool) -> IndexReport:
        """Return the changed paths and the counts of the index."""
        skipped = {path: row.skipped for path, row in sorted(self.rows.items()) if row.skipped}
        return IndexReport(
            added=tuple(sorted(self.added)),
            changed=tuple(sorted(self.changed)),
            removed=tuple(sorted(self.removed)),
            file_count=len(self.rows) - len(skipped),
            symbol_count=sum(row.symbols for row in self.rows.values()),
            skipped=skipped,
            is_rebuilt=is_rebuilt,
        )


def parse_files(root: str, paths: list[str]) -> Iterator[IndexEntry]:
    """Yield the entry of each path, importing the worker module only when called."""
    return build_index_entries(root, paths)


def report_progress(
    entries: Iterator[IndexEntry], total: int, progress: ProgressCallback | None
) -> Iterator[IndexEntry]:
    """Yield `entries`, calling `progress` after each one."""
    for done_count, entry in enumerate(entries, 1):
        yield entry
        if progress:
            progress(done_count, total)

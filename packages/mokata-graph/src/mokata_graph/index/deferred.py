"""Deferring the parse of a file until a query first needs it."""

from collections.abc import Iterator

from mokata.graph import ProgressCallback
from mokata_graph.facts import FileFacts
from mokata_graph.index.entries import IndexEntry, extract_ascii_words
from mokata_graph.index.store import IndexStore, NameTable
from mokata_graph.index.update import parse_files, report_progress


class IndexOutdatedError(Exception):
    """Parsing a deferred file showed that it must be skipped, so the query must restart."""


class LazyIndexStore(IndexStore):
    """A store that parses unparsed files on demand and saves their facts."""

    def __init__(self, file: str, root: str, progress: ProgressCallback | None) -> None:
        super().__init__(file)
        self._root = root
        self._progress = progress

    def load_facts(self, file_id: int) -> FileFacts:
        self._parse_deferred_files(self.find_unparsed_file(file_id))
        return super().load_facts(file_id)

    def find_file_ids(self, table: NameTable, name: str) -> list[int]:
        if self.should_search_unparsed(name):
            word = max(extract_ascii_words(name.encode(errors="replace")), key=len, default=b"")
            # A name without ASCII characters could be in any unparsed file.
            self._parse_deferred_files(self.list_unparsed_files(b" %b " % word if word else b" "))
            self.mark_name_searched(name)
        return super().find_file_ids(table, name)

    def get_inverted_index(self, table: NameTable) -> dict[str, list[int]]:
        self.parse_remaining_files()
        return super().get_inverted_index(table)

    def parse_remaining_files(self) -> None:
        self._parse_deferred_files(self.list_unparsed_files())

    def _parse_deferred_files(self, file_ids: dict[str, int]) -> None:
        if not file_ids:
            return
        entries = parse_files(self._root, list(file_ids))
        skipped_paths = []

        def iter_entries_with_ids() -> Iterator[tuple[int, IndexEntry]]:
            for entry in report_progress(entries, len(file_ids), self._progress):
                if entry.skip_reason:
                    skipped_paths.append(entry.path)
                yield file_ids[entry.path], entry

        self.replace_entries(iter_entries_with_ids())
        if skipped_paths:
            raise IndexOutdatedError

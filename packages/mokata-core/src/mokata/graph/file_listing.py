"""Listing a project's source files in the background, as git is slower than most queries."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from mokata.config.routing import INDEXED_EXTENSIONS
from mokata.graph.files import list_project_files
from mokata.project import Project

_prefetched_listings: dict[str, FileListing] = {}


class FileListing:
    """A future for `list_project_files`. Importing `concurrent.futures` costs 10% of a query."""

    def __init__(self, root: str) -> None:
        self._result_queue: SimpleQueue[list[str] | Exception] = SimpleQueue()
        threading.Thread(target=self._list_files, args=(Project(root),), daemon=True).start()

    def _list_files(self, project: Project) -> None:
        try:
            self._result_queue.put(list_project_files(project, INDEXED_EXTENSIONS))
        except Exception as error:
            self._result_queue.put(error)

    def wait_for_paths(self) -> list[str]:
        """Wait for the listing and return its paths. Call this only once."""
        if isinstance(result := self._result_queue.get(), Exception):
            raise result
        return result


def start_file_listing(root: str) -> FileListing:
    """Return the prefetched listing of `root`, or start a new one."""
    return _prefetched_listings.pop(root, None) or FileListing(root)


@contextmanager
def prefetch_file_listing(root: str) -> Iterator[FileListing]:
    """Start the listing that the first `start_file_listing` call in the block returns."""
    _prefetched_listings[root] = FileListing(root)
    try:
        yield _prefetched_listings[root]
    finally:
        _prefetched_listings.pop(root, None)

"""Building many entries on all cores.

The workers are plain child processes. `multiprocessing` would either fork a server that has
threads, or run the caller's main script a second time.
"""

import gc
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue

from mokata_graph.index.entries import IndexEntry, build_index_entry

_MIN_FILES_PER_WORKER = 60
_MIN_BYTES_PER_WORKER = 400_000
_MAX_WORKER_COUNT = 8


def build_index_entries(root: str, paths: list[str]) -> Iterator[IndexEntry]:
    """Yield the entry of each path, using worker processes if there is enough work."""
    core_count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    sizes = {path: _get_file_size(os.path.join(root, path)) for path in paths}
    useful_count = max(
        len(paths) // _MIN_FILES_PER_WORKER, sum(sizes.values()) // _MIN_BYTES_PER_WORKER
    )
    worker_count = min(core_count, _MAX_WORKER_COUNT, useful_count, len(paths))
    remaining = dict.fromkeys(paths)
    if worker_count > 1:
        for entry in _build_in_parallel(
            root, sorted(paths, key=lambda path: -sizes[path]), worker_count
        ):
            del remaining[entry.path]
            yield entry
    # This also builds the entries that a crashed worker did not return.
    for path in remaining:
        yield build_index_entry(root, path)


def _build_in_parallel(root: str, paths: list[str], worker_count: int) -> Iterator[IndexEntry]:
    results: SimpleQueue[IndexEntry | None] = SimpleQueue()
    for index in range(worker_count):
        batch = paths[index::worker_count]
        threading.Thread(target=_supervise_worker, args=(root, batch, results), daemon=True).start()
    for _ in range(worker_count):
        yield from iter(results.get, None)


def _get_file_size(file: str) -> int:
    try:
        return os.lstat(file).st_size
    except OSError:
        return 0


def _supervise_worker(root: str, paths: list[str], results: SimpleQueue[IndexEntry | None]) -> None:
    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    try:
        with (
            suppress(OSError, EOFError, ValueError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker,
        ):
            assert worker.stdin and worker.stdout
            worker.stdin.write(marshal.dumps((root, paths)))
            worker.stdin.close()
            for _ in paths:
                results.put(IndexEntry(*marshal.load(worker.stdout)))
    finally:
        results.put(None)


def _run_worker() -> None:
    gc.disable()  # building an entry makes no cycles
    root, paths = marshal.loads(sys.stdin.buffer.read())
    for path in paths:
        sys.stdout.buffer.write(marshal.dumps(tuple(build_index_entry(root, path))))


if __name__ == "__main__":
    _run_worker()

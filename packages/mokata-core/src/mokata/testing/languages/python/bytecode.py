"""Remove stale bytecode that Python would treat as current.

Python compares the source's size and its modification time in integer seconds, so it misses a quick
edit that keeps the size. An empty cache would recompile pytest on every run.
"""

import contextlib
import os

from mokata.testing.runner.sources import iter_source_entries


def remove_stale_bytecode(root: str, cache_prefix: str = "") -> None:
    """Remove bytecode under `root` or `cache_prefix` that is not newer than its source."""
    if cache_prefix:
        mirror = os.path.join(cache_prefix, os.path.splitdrive(root)[1].lstrip("\\/"))
        for directory, _, _ in os.walk(mirror):
            _remove_stale_entries(directory, os.path.join(root, os.path.relpath(directory, mirror)))
        return
    for cache in iter_source_entries(root, ("__pycache__",)):
        _remove_stale_entries(cache.path, os.path.dirname(cache.path))


def _remove_stale_entries(cache_directory: str, source_directory: str) -> None:
    with contextlib.suppress(OSError), os.scandir(cache_directory) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                source = os.stat(f"{source_directory}{os.sep}{entry.name.partition('.')[0]}.py")
                if max(source.st_mtime_ns, source.st_ctime_ns) >= entry.stat().st_mtime_ns:
                    os.remove(entry.path)

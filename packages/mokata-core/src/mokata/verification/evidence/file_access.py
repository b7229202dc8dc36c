"""Observes which files any process opens while the tests run."""

import os
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
lazy import ctypes

# From <sys/inotify.h>.
_IN_OPEN = 0x20
_IN_ONESHOT = 0x80000000
_QUEUE_OVERFLOW_DESCRIPTOR = -1
_EVENT = struct.Struct("iIII")
"""Watch descriptor, mask, cookie and name length. The name is empty for a watch on a file."""


@contextmanager
def observe_opens(root: str, paths: Collection[str]) -> Iterator[set[str]]:
    """Yield a set that, after the block, has each of `paths` that may have been opened in it.

    A file that cannot be watched counts as opened. Without inotify, that is every file.
    """
    opened_paths = set(paths)
    if sys.platform != "linux" or not paths:
        yield opened_paths
        return
    libc = ctypes.CDLL(None)
    inotify_fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if inotify_fd < 0:
        yield opened_paths
        return
    try:
        mask = ctypes.c_uint32(_IN_OPEN | _IN_ONESHOT)
        descriptors = {
            path: libc.inotify_add_watch(inotify_fd, os.fsencode(os.path.join(root, path)), mask)
            for path in paths
        }
        yield opened_paths
        triggered = _read_descriptors(inotify_fd)
        if _QUEUE_OVERFLOW_DESCRIPTOR not in triggered:
            opened_paths -= {
                path
                for path, descriptor in descriptors.items()
                if descriptor >= 0 and descriptor not in triggered
            }
    finally:
        os.close(inotify_fd)


def _read_descriptors(inotify_fd: int) -> set[int]:
    """Return the watch descriptors that have an event in the queue."""
    descriptors: set[int] = set()
    with suppress(BlockingIOError):
        while events := os.read(inotify_fd, _EVENT.size * 4096):
            descriptors.update(event[0] for event in _EVENT.iter_unpack(events))
    return descriptors

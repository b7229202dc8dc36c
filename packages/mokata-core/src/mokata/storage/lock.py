"""An exclusive lock between processes, which the system releases when its holder exits."""

import os
import sys
import time

from mokata.errors import MokataError

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def acquire_lock(path: str, timeout_seconds: float) -> int:
    """Wait up to `timeout_seconds` for the lock. Closing the returned descriptor releases it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        _wait_for_lock(descriptor, time.monotonic() + timeout_seconds)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _wait_for_lock(descriptor: int, deadline: float) -> None:
    while True:
        try:
            _try_lock(descriptor)
        # the lock is held, on POSIX and on Windows
        except BlockingIOError, PermissionError:
            if time.monotonic() > deadline:
                raise MokataError(
                    "Another mokata process is writing to this project.", "Try again when it ends."
                ) from None
            time.sleep(0.005)
        else:
            return


class FileLock:
    """Holds the lock for a `with` block. A class, because the hook does not load contextlib."""

    def __init__(self, path: str, timeout_seconds: float) -> None:
        self._path, self._timeout_seconds = path, timeout_seconds

    def __enter__(self) -> None:
        self._descriptor = acquire_lock(self._path, self._timeout_seconds)

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

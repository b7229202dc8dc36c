"""Interrupts a write at each system call, and reads the project's state afterwards."""

import builtins
import errno
import os
import shutil
from contextlib import contextmanager
from fnmatch import fnmatch

import pytest

from mokata.codec import dump
from mokata.ledger.audit import check_chain
from mokata.ledger.transaction import recover_transaction
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.local import LocalMemory
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH
from mokata.runs.lanes import LANES_DIRECTORY

ALLOCATING_CALLS = ("open", "fsync", "mkdir")
MUTATING_CALLS = (*ALLOCATING_CALLS, "replace", "remove", "unlink", "rmdir", "truncate")
_REGENERATED_GLOBS = (
    "lock .gitignore ledger-head.json .*.tmp audit/.*.tmp blobs/* graph/* told/* memory/*"
)
_IGNORED_GLOBS = (
    ".git/*",
    f"{LANES_DIRECTORY}/*",  # a worktree counts once its run lists it
    "*__pycache__/*",
    *(f"{LOCAL_DIRECTORY}/{name}" for name in _REGENERATED_GLOBS.split()),
)


@contextmanager
def intercept_calls(names, action):
    """Call `action` before each call of a function in `names` that changes the disk."""
    is_busy = False

    def wrap(function):
        def call(*args, **options):
            nonlocal is_busy
            if not is_busy and _is_mutating_call(function.__name__, args, options):
                is_busy = True
                try:
                    action()
                finally:
                    is_busy = False
            return function(*args, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            owner = builtins if name == "open" else os
            patch.setattr(owner, name, wrap(getattr(owner, name)))
        yield


def _is_mutating_call(name, args, options):
    if name == "open":
        return set(options.get("mode", args[1] if args[1:] else "r")) & set("wax")
    return name != "mkdir" or not os.path.isdir(args[0])


class LimitedDisk:
    """A simulated disk that allows `remaining_calls` allocations, and then raises ENOSPC."""

    def __init__(self, remaining_calls):
        self.remaining_calls = remaining_calls

    def allocate(self):
        self.remaining_calls -= 1
        if self.was_full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    @property
    def was_full(self):
        return self.remaining_calls < 0


def take_snapshot(root):
    """Map each file under `root` to its bytes, mtime and mode, and each directory to None."""
    entries = {}
    for directory, _, names in os.walk(root):
        entries[directory] = None
        for path in (os.path.join(directory, name) for name in names):
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                entries[path] = (file.read(), status.st_mtime_ns, status.st_mode)
    return entries


def restore_snapshot(root, target):
    current = take_snapshot(root)
    for path in current.keys() - target.keys():
        if current[path] is None:
            shutil.rmtree(path, ignore_errors=True)
        elif os.path.exists(path):
            os.remove(path)
    for path, file in target.items():
        if file is None:
            os.makedirs(path, exist_ok=True)
        elif current.get(path) != file:
            if os.path.exists(path):
                os.remove(path)
            with open(path, "wb") as stream:
                stream.write(file[0])
            os.chmod(path, file[2])
            os.utime(path, ns=(file[1], file[1]))


def read_project_state(project):
    """Run recovery, then return each file's content by path and the items under "memory"."""
    recover_transaction(project)
    assert check_chain(project).errors == ()
    items = []
    if os.path.exists(project.get_path(MANIFEST_PATH)):
        with LocalMemory(project) as memory:
            items = dump(memory.backend.select(ALL_ITEMS))
    files = {
        project.get_relative_path(path): file[0]
        for path, file in take_snapshot(project.root).items()
        if file
    }
    names = (name for name in files if not any(fnmatch(name, glob) for glob in _IGNORED_GLOBS))
    return {name: files[name] for name in names if files[name]} | {"memory": items}


def diff_states(left, right):
    return {name for name in left.keys() | right.keys() if left.get(name) != right.get(name)}

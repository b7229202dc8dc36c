"""Log each project data file that a test process opens, with the call stack that opened it."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

CODE_EXTENSIONS = (".py", ".pyc")
TOOL_DIRECTORIES = ("site-packages", "__pycache__", ".git")


def install() -> None:
    """Add the audit hook that logs opened files."""
    directory = os.environ["MOKATA_PROBE"]
    with open(os.path.join(directory, "plan.json"), encoding="utf-8") as file:
        read_log = ReadLog(json.load(file)["root"], directory)

    def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            # An exception here would fail the caller's open(). Tests may mock all that it uses.
            try:  # noqa: SIM105
                read_log.record_open(arguments[0], arguments[2], sys._getframe(1))
            except Exception:
                pass

    sys.addaudithook(handle_audit_event)


class ReadLog:
    def __init__(self, root: str, directory: str) -> None:
        self.root = root + os.sep
        self.log_path = os.path.join(directory, f"{os.getpid()}.reads")
        self.written_paths: set[str] = set()
        self.logged_reads: set[tuple[str, tuple[str, ...]]] = set()
        self.real_paths: dict[str, str] = {}
        # The interpreter may be installed inside the project directory.
        self.interpreter_directories = tuple(
            os.path.dirname(file) + os.sep for file in (os.__file__, sys.executable)
        )
        # Instance attributes, because tests and pyfakefs replace module attributes.
        self.open, self.write, self.close = os.open, os.write, os.close
        self.abspath, self.realpath = os.path.abspath, os.path.realpath
        self.encode = json.JSONEncoder().encode

    def record_open(self, file: Any, flags: int, frame: FrameType | None) -> None:
        """Log the first read of `file` from each call stack, unless this process wrote the file."""
        name = "" if isinstance(file, int) else os.fsdecode(file)
        if not name or name.endswith(CODE_EXTENSIONS) or name == self.log_path:
            return
        path = self.resolve_path(name)
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self.written_paths.add(path)
        if not path or path in self.written_paths:
            return
        read = path, self.list_callers(frame)
        if read not in self.logged_reads:
            self.logged_reads.add(read)
            # A test may close every descriptor, so none stays open.
            descriptor = self.open(self.log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            self.write(descriptor, (self.encode({"path": path, "stack": read[1]}) + "\n").encode())
            self.close(descriptor)

    def resolve_path(self, name: str) -> str:
        """Return the real path of `name`, or "" if it is not a file of the project."""
        absolute = self.abspath(name)
        if absolute not in self.real_paths:
            path = self.realpath(absolute)
            self.real_paths[absolute] = path if self.is_project_path(path) else ""
        return self.real_paths[absolute]

    def is_project_path(self, path: str) -> bool:
        """Return whether `path` is under the root and outside the tool directories."""
        parts = path[len(self.root) :].split(os.sep)
        return path.startswith(self.root) and not any(name in parts for name in TOOL_DIRECTORIES)

    def list_callers(self, frame: FrameType | None) -> tuple[str, ...]:
        """Return the stack's distinct file names, from the innermost to the first project file."""
        files: dict[str, None] = {}
        while frame:
            file, frame = frame.f_code.co_filename, frame.f_back
            if file.startswith(self.interpreter_directories) and "-packages" not in file:
                continue
            files[file] = None
            if self.is_project_path(file):
                break
        return tuple(files)

"""Run `go` or `cargo` for the shim."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module

from .session import ProbeSession, is_run_unclaimed


def main(program: str, arguments: list[str]) -> None:
    """Run `program` under its probe if `arguments` start a test run, else unchanged."""
    name = os.path.splitext(os.path.basename(program))[0]
    directories = os.environ.get("PATH", "").split(os.pathsep)
    shim_directory = os.path.join(os.environ.get("MOKATA_PROBE", ""), name)
    os.environ["PATH"] = os.pathsep.join(
        directory for directory in directories if directory != shim_directory
    )
    command = [shutil.which(program) or program]
    while arguments[:1] == ["-C"] or (arguments and arguments[0].startswith(("+", "-"))):
        if arguments[0] == "-C":
            os.chdir(arguments[1])
            arguments = arguments[2:]
        elif arguments[0] in ("--color", "--config", "-Z"):
            command, arguments = command + arguments[:2], arguments[2:]
        else:
            command.append(arguments.pop(0))
    if arguments[:1] not in (["test"], ["t"]) or not is_run_unclaimed():
        sys.exit(subprocess.call([*command, *arguments]))
    with ProbeSession(name) as session:
        probe = import_module(f"{__package__}.{name}_probe")
        exit_code = probe.run_tests(command, arguments[1:], session)
    sys.exit(exit_code)


class ChildProcess:
    """A command whose two output streams are read as one."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.exit_code = 0

    def __iter__(self) -> Iterator[str]:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(self.command, **pipes) as process:  # type: ignore[call-overload]
            for line in process.stdout:
                yield line.decode(errors="replace").replace("\r\n", "\n")
        self.exit_code = process.returncode


def write_stdout(text: str) -> None:
    """Write `text` to standard output as UTF-8, unbuffered."""
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def split_arguments(arguments: list[str], separator: str) -> tuple[list[str], list[str]]:
    """Split `arguments` before the first `separator`."""
    index = arguments.index(separator) if separator in arguments else len(arguments)
    return arguments[:index], arguments[index:]

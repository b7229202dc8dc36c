"""Shim scripts that precede a tool on PATH, so that no wrapper can bypass a probe."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence

# A version manager's own shim may look the tool up on PATH again, and must not find ours.
_REMOVE_FROM_PATH_SCRIPT = """\
here=${0%/*}
case $PATH in *"$here:"*) PATH=${PATH%%"$here:"*}${PATH#*"$here:"} ;; esac
"""
_EXEC_PROGRAM_SCRIPT = 'exec "${0##*/}" "$@"\n'


def write_shims(directory: str, scripts: dict[str, str]) -> str:
    """Create `directory` with one executable per entry of `scripts`, and return it."""
    os.mkdir(directory)
    extension, header = (".cmd", "@echo off\n") if sys.platform == "win32" else ("", "#!/bin/sh\n")
    for name, script in scripts.items():
        path = os.path.join(directory, name + extension)
        with open(path, "w", encoding="utf-8") as file:
            file.write(header + script)
        os.chmod(path, 0o755)
    return directory


def quote_command(argv: Sequence[str]) -> str:
    """Join `argv` into a command line for the system shell."""
    return subprocess.list2cmdline(argv) if sys.platform == "win32" else shlex.join(argv)


def build_forwarding_script(*argv: str) -> str:
    """Return a script that runs `argv` with its own arguments appended."""
    if sys.platform == "win32":
        return f"{quote_command(argv)} %*\n"
    return f'{_REMOVE_FROM_PATH_SCRIPT}exec {quote_command(argv)} "$@"\n'


def build_restoring_script(variable: str, value: str, separator: str) -> str:
    """Return a script that adds `value` back to `variable` after `VARIABLE=x tool` replaced it."""
    quoted_value = shlex.quote(value)
    restored = f'{quoted_value}"${{{variable}:+{separator}${variable}}}"'
    return (
        f"{_REMOVE_FROM_PATH_SCRIPT}"
        f"case ${variable} in *{quoted_value}*) ;; *) export {variable}={restored} ;; esac\n"
        f"{_EXEC_PROGRAM_SCRIPT}"
    )


def build_skipping_script(patterns: tuple[str, ...]) -> str:
    """Return a script that does nothing if its first two arguments match one of `patterns`."""
    cases = "|".join(f"{shlex.quote(pattern + ' ')}*" for pattern in patterns)
    notice = 'echo "mokata: a replay installs nothing, so ${0##*/} $1 is left out"'
    guard = f'case "$1 $2 " in {cases}) {notice}; exit 0 ;; esac\n'
    return guard + _REMOVE_FROM_PATH_SCRIPT + _EXEC_PROGRAM_SCRIPT

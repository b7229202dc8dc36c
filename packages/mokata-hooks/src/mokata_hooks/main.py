"""`mokata-hook`: one process per event. It reads a payload from stdin and writes a response.

This module and `fallback` use only syntax that an older Python can parse, to report its version.
"""

import gc
import os
import sys

_MINIMUM_PYTHON = (3, 15)


def main() -> None:
    """Run the subcommand in `sys.argv`, or the shell fallback if mokata cannot be imported."""
    _demote_python_path()
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] in ("setup", "unsetup"):
        from mokata_hooks import setup

        sys.exit(setup.main(arguments))
    # the process is short-lived, and each import would trigger a collection
    gc.disable()
    try:
        if sys.version_info < _MINIMUM_PYTHON:
            raise ImportError(f"{sys.executable} is Python {sys.version.split()[0]}")
        from mokata_hooks.deadline import start_deadline
        from mokata_hooks.dispatch import run_subcommand as run

        if arguments[0] == "guard":
            __import__("mokata_hooks.dialects.translate")  # while the payload is still unread
    except Exception as error:
        from mokata_hooks.fallback import run_fallback

        fallback = run_fallback(f"{type(error).__name__}: {error}", arguments)
        if fallback is None:
            raise
        _exit_with(fallback.returncode, fallback.stdout, fallback.stderr)
    else:
        start_deadline()
        response = run(*arguments)
        _exit_with(response.exit_code, _encode_line(response.stdout), _encode_line(response.stderr))


def _demote_python_path() -> None:
    """PYTHONPATH may name the project, whose `types.py` must not shadow the standard library."""
    python_path = os.environ.get("PYTHONPATH")
    if python_path and not sys.flags.ignore_environment:
        directories = {os.path.abspath(entry) for entry in python_path.split(os.pathsep)}
        directories.discard(os.path.dirname(os.__file__))
        sys.path.sort(key=directories.__contains__)


def _encode_line(text: str) -> bytes:
    return f"{text}\n".encode(errors="replace") if text else b""


def _exit_with(exit_code: int, stdout: bytes, stderr: bytes) -> None:
    for stream, content in ((sys.stdout, stdout), (sys.stderr, stderr)):
        stream.buffer.write(content)
        stream.flush()
    os._exit(exit_code)  # tearing the interpreter down would cost a millisecond or two

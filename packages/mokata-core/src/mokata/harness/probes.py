"""Starting the wired commands as a client would, to check that they work."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from mokata import __version__
from mokata.errors import MokataError
from mokata.harness.clients import CLAUDE_HOOKS
from mokata.harness.components.base import AFTER_TOOL_EVENT, BEFORE_TOOL_EVENT
from mokata.harness.components.scripts import read_asset
from mokata.harness.install_target import (
    HOOK_PROGRAM,
    InstallScope,
    InstallTarget,
    find_installed_program,
)
from mokata.secrets.scanner import redact_secrets
from mokata.text import collapse_whitespace

_TIMEOUT_SECONDS = 30
_BLOCK_EXIT_CODE = 2
# Assembled here, so that this file holds nothing that looks like a credential.
_FAKE_TOKEN = "_".join(["ghp", "x7Kq2Lm9Rt4Vw8Zb" + "3Nc6Hd1Jf5Gs0Pa2" + "Ye7U"])


class ProbeError(MokataError):
    """A wired command did not start, or did not respond as expected."""


def find_launched_program(target: InstallTarget, program: str) -> str:
    """Return the executable that the wiring of `target` starts for `program`, or ""."""
    if target.scope is InstallScope.USER:
        return find_installed_program(program)
    if target.is_windows:
        return shutil.which(program) or ""
    return find_with_launcher(target.root, program)


def find_with_launcher(root: str, program: str) -> str:
    """Return the executable that the launcher finds for `program` in `root`, or ""."""
    script = f"d=.\n{read_asset('launch.sh')}"
    result = _run_command(["sh", "-c", script, "sh", "--where", program], root, "")
    return os.path.join(root, result.stdout.strip()) if result.returncode == 0 else ""


def probe_hook(argv: Sequence[str], root: str, event_type: str) -> None:
    """Check that the hook accepts a harmless event and, before a tool, blocks a fake secret."""
    result = _run_command(argv, root, _build_payload(root, event_type, "true"))
    expected_codes = (0,) if event_type == BEFORE_TOOL_EVENT else (0, _BLOCK_EXIT_CODE)
    if result.returncode not in expected_codes:
        raise ProbeError(
            f"The {event_type} hook fails on a harmless event: {_describe_exit(result)}"
        )
    if event_type == BEFORE_TOOL_EVENT:
        result = _run_command(argv, root, _build_payload(root, event_type, f"echo {_FAKE_TOKEN}"))
        if result.returncode != _BLOCK_EXIT_CODE or "BLOCKED" not in result.stderr:
            raise ProbeError(
                f"{HOOK_PROGRAM} does not refuse a made-up secret: {_describe_exit(result)}"
            )


def read_program_version(argv: Sequence[str], root: str) -> str:
    """Return the version that `argv` prints for `--version`, which does not load the MCP SDK."""
    result = _run_command([*argv, "--version"], root, "")
    if result.returncode:
        raise ProbeError(f"`--version` fails: {redact_secrets(_describe_exit(result))}")
    return result.stdout.strip().rpartition(" ")[2]


def fetch_server_version(argv: Sequence[str], root: str) -> str:
    """Return the version in the server's `initialize` result."""
    [result] = call_stdio_server(argv, root, {"protocolVersion": "2025-11-25", "capabilities": {}})
    return str(result.get("serverInfo", {}).get("version", ""))


def call_stdio_server(
    argv: Sequence[str], root: str, initialize_params: dict[str, Any], *requests: tuple[str, object]
) -> list[dict[str, Any]]:
    """Initialize a JSON-RPC server on standard streams, and return each result."""
    params = {**initialize_params, "clientInfo": {"name": "mokata-doctor", "version": __version__}}
    calls = enumerate([("initialize", params), *requests])
    with tempfile.TemporaryFile() as stderr_file:
        try:
            with _start_server(argv, root, stderr_file) as process:
                return [_send_request(process, request_id, *call) for request_id, call in calls]
        except ProbeError as failure:
            stderr_file.seek(0)
            last_line = stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
            detail = (
                f" Its stderr ends with: `{redact_secrets(last_line)[:200]}`." if last_line else ""
            )
            raise ProbeError(failure.cause + detail) from None


@contextmanager
def _start_server(
    argv: Sequence[str], root: str, stderr: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    try:
        process = subprocess.Popen(
            argv,
            cwd=root,
            env=_build_environment(root),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    except OSError as error:
        raise ProbeError(f"{argv[0]} cannot be started: {error.strerror}.") from None
    watchdog = threading.Timer(_TIMEOUT_SECONDS, process.kill)
    watchdog.start()
    try:
        yield process
    finally:
        # Closing its input ends a server together with whatever it started.
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=2)
        process.kill()
        process.wait()
        watchdog.cancel()


def _send_request(
    process: subprocess.Popen[bytes], request_id: int, method: str, params: object
) -> dict[str, Any]:
    assert process.stdin and process.stdout
    request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    with suppress(OSError):
        os.write(process.stdin.fileno(), json.dumps(request).encode() + b"\n")
    for line in process.stdout:
        with suppress(ValueError):
            match json.loads(line):
                case {"id": response_id, "result": dict(result)} if response_id == request_id:
                    return result
                case {"id": response_id, "error": error} if response_id == request_id:
                    raise ProbeError(f"Its response to `{method}` is an error: {error}.")
    raise ProbeError(f"It exited, or took over {_TIMEOUT_SECONDS} s, without answering `{method}`.")


def _build_payload(root: str, event_type: str, command: str) -> str:
    """Use Claude Code's format, which the hook accepts from any client's wiring."""
    event = next(hook.event for hook in CLAUDE_HOOKS.hooks if hook.event_type == event_type)
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps(
        {"session_id": "doctor", "cwd": root, "hook_event_name": event, "stop_hook_active": True}
        | (call if event_type in (BEFORE_TOOL_EVENT, AFTER_TOOL_EVENT) else {})
    )


def _run_command(argv: Sequence[str], root: str, stdin: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv,
            cwd=root,
            env=_build_environment(root),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except OSError as error:
        raise ProbeError(f"{argv[0]} cannot be started: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise ProbeError(f"The program did not answer within {_TIMEOUT_SECONDS} s.") from None


def _build_environment(root: str) -> dict[str, str]:
    return {**os.environ, "MOKATA_HOOK_PROBE": "1", "CLAUDE_PROJECT_DIR": root}


def _describe_exit(result: subprocess.CompletedProcess[str]) -> str:
    return f"exit {result.returncode}. {collapse_whitespace(result.stderr)[-200:]}".strip()

"""Run a shell command with a timeout, and terminate all of its descendant processes."""

import contextlib
import glob
import io
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import IO

from mokata.records import Record
from mokata.testing.runner.parse_state import strip_ansi_colors

MAX_OUTPUT_LENGTH = 8_000_000
MAX_LINE_BYTES = 64_000
SMALL_CHUNK_BYTES = 1000
BATCH_DELAY_SECONDS = 0.003
POLL_SECONDS = 0.05
DRAIN_SECONDS = 0.3


class CommandResult(Record):
    exit_code: int
    output: str
    is_timed_out: bool
    is_cancelled: bool


def run_command(
    command: str,
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    echo: Callable[[str], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> CommandResult:
    """Run `command` until it exits, `timeout` seconds pass, or `cancelled` returns True."""
    deadline = time.monotonic() + timeout
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    output = _OutputReader(process.stdout, echo)
    is_timed_out = is_cancelled = False
    try:
        while process.poll() is None and not (is_timed_out or is_cancelled):
            if not output.poll_output(POLL_SECONDS):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
            is_timed_out = time.monotonic() > deadline
            is_cancelled = bool(cancelled and cancelled())
    finally:
        kill_process_tree(process)
    output.drain_output()
    return CommandResult(process.wait(), "".join(output.lines), is_timed_out, is_cancelled)


class _OutputReader:
    """A thread reads the pipe, because no portable read has a timeout."""

    def __init__(self, pipe: IO[bytes], echo: Callable[[str], None] | None) -> None:
        self.lines: deque[str] = deque()
        self._size = 0
        self._echo = echo
        self._is_open = True
        self._partial_line = b""
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=64)
        threading.Thread(target=self._read_pipe, args=(pipe,), daemon=True).start()

    def _read_pipe(self, pipe: io.BufferedReader) -> None:
        with pipe:
            while chunk := pipe.read1(MAX_LINE_BYTES):
                self._chunks.put(chunk)
                if len(chunk) < SMALL_CHUNK_BYTES:
                    # Waking for each progress character would cost more CPU time than the tests.
                    time.sleep(BATCH_DELAY_SECONDS)
        self._chunks.put(b"")

    def poll_output(self, timeout_seconds: float) -> bool:
        """Wait for one chunk of output. Return whether the pipe is still open."""
        if self._is_open:
            with contextlib.suppress(queue.Empty):
                self._append_chunk(self._chunks.get(timeout=timeout_seconds))
        return self._is_open

    def drain_output(self) -> None:
        """Read the remaining output. A daemon that the command started may never close the pipe."""
        deadline = time.monotonic() + DRAIN_SECONDS
        for _ in range(self._chunks.qsize()):
            self.poll_output(0)
        while self.poll_output(POLL_SECONDS) and time.monotonic() < deadline:
            pass
        self._append_chunk(b"")

    def _append_chunk(self, chunk: bytes) -> None:
        self._is_open = bool(chunk)
        data = self._partial_line + chunk
        complete_length = (
            data.rfind(b"\n") + 1
            if chunk and len(self._partial_line) < MAX_LINE_BYTES
            else len(data)
        )
        text = strip_ansi_colors(data[:complete_length].decode(errors="replace")).replace(
            "\r\n", "\n"
        )
        self._partial_line = data[complete_length:]
        if not text:
            return
        self.lines.append(text)
        self._size += len(text)
        while self._size > MAX_OUTPUT_LENGTH:
            self._size -= len(self.lines.popleft())
        if self._echo:
            for line in text.removesuffix("\n").split("\n"):
                self._echo(line)


def kill_process_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill `process`, its process group and its descendants."""
    is_running = process.poll() is None
    if sys.platform == "win32":
        if is_running:
            subprocess.run(
                ["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False
            )
        return
    # Children that started a group of their own can only be found while their parents live.
    for pid in [-process.pid, *(_list_descendants(process.pid) if is_running else ())]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)


def _list_descendants(ancestor_pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _read_process_table():
        children.setdefault(parent, []).append(pid)
    pids = [ancestor_pid]
    for pid in pids:
        pids.extend(children.pop(pid, ()))
    return pids


def _read_process_table() -> list[tuple[int, int]]:
    """Return (pid, parent pid) pairs. Slim Linux images lack `ps`, and macOS lacks /proc."""
    if sys.platform != "linux":
        listing = subprocess.run(["ps", "-Ao", "pid=,ppid="], capture_output=True, check=False)
        numbers = [int(word) for word in listing.stdout.split()]
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    table = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
            table.append((int(path.split("/")[2]), int(file.read().rpartition(b")")[2].split()[1])))
    return table

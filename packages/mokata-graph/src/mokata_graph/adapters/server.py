"""A minimal MCP client over a server's standard streams, with a deadline.

The SDK's client would add most of a second of imports to each query, for two kinds of request.
"""

import contextlib
import json
import os
import queue
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import IO, Any

from mokata import __version__
from mokata.graph import ProviderError
from mokata.testing.runner import kill_process_tree

_PROTOCOL_VERSION = "2025-06-18"


class McpConnection:
    def __init__(self, process: subprocess.Popen[bytes], timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._deadline = time.monotonic() + timeout_seconds
        self._request_ids = count(1)
        self._stdin = process.stdin
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread reads the pipe, because no portable read has a timeout.
        threading.Thread(target=self._read_lines, args=(process.stdout,), daemon=True).start()

    def initialize_session(self) -> None:
        """Perform the MCP `initialize` handshake."""
        client = {"name": "mokata", "version": __version__}
        self._send_request(
            "initialize", protocolVersion=_PROTOCOL_VERSION, capabilities={}, clientInfo=client
        )
        self._send_message(method="notifications/initialized")

    def call_tool(self, tool: str, **arguments: object) -> Any:
        """Call `tool` and parse its text content as JSON."""
        result = self._send_request("tools/call", name=tool, arguments=arguments)
        text = "".join(part.get("text", "") for part in result["content"])
        if not result.get("isError"):
            with contextlib.suppress(ValueError):
                return json.loads(text)
        raise ProviderError(f"failed in {tool}: {text}")

    def _send_request(self, method: str, **params: object) -> Any:
        request_id = next(self._request_ids)
        self._send_message(id=request_id, method=method, params=params)
        while True:
            message = self._receive_message()
            if "method" not in message and message.get("id") == request_id:
                break
            if "method" in message and "id" in message:  # a ping, as nothing else was offered
                self._send_message(id=message["id"], result={})
        if "error" in message:
            raise ProviderError(f"refused {method}: {message['error']['message']}")
        return message["result"]

    def _send_message(self, **message: object) -> None:
        assert self._stdin
        with contextlib.suppress(OSError):  # the next read reports that the server is gone
            self._stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _receive_message(self) -> dict[str, Any]:
        while (remaining_seconds := self._deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty, ValueError):  # some servers print banners
                line = self._lines.get(timeout=remaining_seconds)
                if not line:
                    raise ProviderError("stopped without answering")
                if isinstance(message := json.loads(line), dict):
                    return message
        raise ProviderError(f"did not answer in {self._timeout_seconds:g} s")

    def _read_lines(self, pipe: IO[bytes]) -> None:
        with pipe, open(pipe.fileno(), "rb", closefd=False) as buffered:
            for line in buffered:
                self._lines.put(line)
        self._lines.put(b"")


@contextlib.contextmanager
def start_mcp_server(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], timeout_seconds: float
) -> Iterator[McpConnection]:
    """Start a server, and kill it and its child processes when the block exits."""
    process = subprocess.Popen(
        argv,
        bufsize=0,
        cwd=cwd,
        env={**os.environ, **env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        server = McpConnection(process, timeout_seconds)
        server.initialize_session()
        yield server
    except (LookupError, TypeError, AttributeError) as error:
        raise ProviderError(f"sent a response in an unknown format ({error!r})") from None
    finally:
        kill_process_tree(process)
        process.wait()
        assert process.stdin
        process.stdin.close()

"""Running the server on standard input and output."""

import asyncio
import os
import signal
import sys

from mcp.server.stdio import stdio_server

from mokata.project import Project
from mokata.sessions import Caller, Interface, register_window
from mokata.team import request_background_sync
from mokata_mcp.server import build_server


def serve_stdio(directory: str) -> None:
    """Serve the tools for `directory` until input ends or a signal arrives."""
    asyncio.run(_run_server(directory))


def _start_session(directory: str) -> None:
    if not os.environ.get("MOKATA_HOOK_PROBE"):  # a probe by `doctor` is not a window
        register_window(directory)
    if project := Project.find(directory):
        request_background_sync(project, Caller.detect(project, Interface.MCP))


async def _run_server(directory: str) -> None:
    server, loop = build_server(directory), asyncio.get_running_loop()
    # The SDK points descriptor 0 at the null device and 1 at standard error while it serves.
    async with stdio_server() as (reader, writer):
        # Otherwise a buffered print reaches the client at exit, after descriptor 1 is restored.
        sys.stdout = sys.stderr
        _start_session(directory)
        options = server.create_initialization_options()
        task = asyncio.create_task(server.run(reader, writer, options))
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(task.cancel))
        try:
            await task
        except asyncio.CancelledError:
            # Let writes finish and test runs stop their processes. The thread that reads standard
            # input cannot be stopped, so a normal exit would wait for the client.
            await loop.shutdown_default_executor()
            os._exit(0)

"""Long test runs, and the real executable on standard streams."""

import json
import os
import queue
import shutil
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from mcp import StdioServerParameters, types

from mokata import __version__
from mokata_mcp import progress
from support.shop import BIN, SPEC

SERVER = shutil.which("mokata-mcp", path=BIN)
TIMEOUT_SECONDS = 60


@pytest.fixture
def accept_hung_suite(shop, configure):
    """Make the tests hang. The function returns a connection that closes when they are stopped."""
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        listener.settimeout(TIMEOUT_SECONDS)
        address = listener.getsockname()
        shop.write("hang.py", f"import socket\nsocket.create_connection({address}).recv(1)\n")
        configure(baseline={"test_command": "python hang.py"})

        def accept_connection():
            connection, _ = listener.accept()
            connection.settimeout(TIMEOUT_SECONDS)
            return connection

        yield accept_connection


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_a_long_run_reports_progress_blocks_no_read_and_can_be_cancelled(
    connect, shop, accept_hung_suite, monkeypatch, mode
):
    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.05)
    agent = connect(shop.root, mode=mode)

    def start_tool(tool):
        reports = queue.Queue()

        async def record_progress(progress, _total, message):
            reports.put((progress, message))

        return agent.start(tool, progress_callback=record_progress), lambda: reports.get(
            timeout=TIMEOUT_SECONDS
        )

    first, next_report = start_tool("test_run")
    with accept_hung_suite() as connection:
        earlier, later = next_report(), next_report()
        assert earlier[0] < later[0]
        assert later[1] == "Running the tests"
        assert agent("status")["profile"] == "standard"
        second, next_report = start_tool("baseline")
        assert next_report()[1] == "Waiting for another test run"
        second.cancel()
        first.cancel()
        assert connection.recv(1) == b""


def test_the_executable_serves_a_dialog_and_a_test_run_over_stdio(connect, shop):
    async def approve_dialog(*_):
        return types.ElicitResult(action="accept", content={"decision": "approve"})

    errors = []

    async def record_error(message):
        if isinstance(message, Exception):  # a line that is not protocol
            errors.append(message)

    launch = StdioServerParameters(
        command=SERVER, args=["--path", str(shop.root / "shop")], env=dict(os.environ)
    )
    agent = connect(
        shop.root, launch, "auto", elicitation_callback=approve_dialog, message_handler=record_error
    )

    assert (agent.client.server_info.name, agent.client.server_info.version) == (
        "mokata",
        __version__,
    )
    assert "proposal_id" in agent.client.instructions
    assert agent("spec_emit", **SPEC | {"title": "Café ☕"})["reason"] == "spec v1: Café ☕"
    assert agent("test_run")["passed"] == 2
    assert errors == []


@pytest.mark.parametrize("shutdown", ["closed", "terminated"])
def test_the_tests_end_with_the_server(shop, accept_hung_suite, shutdown):
    if shutdown == "terminated" and sys.platform == "win32":
        pytest.skip("Windows gives a terminated process no chance to clean up")
    client = {"name": "test", "version": "1"}
    init_params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    with subprocess.Popen([SERVER], cwd=shop.root, text=True, **pipes) as server:

        def send(method, **fields):
            message = {"jsonrpc": "2.0", "method": method, **fields}
            print(json.dumps(message), file=server.stdin, flush=True)

        send("initialize", id=1, params=init_params)
        assert json.loads(server.stdout.readline())["id"] == 1
        send("notifications/initialized")
        send("tools/call", id=2, params={"name": "test_run"})
        with accept_hung_suite() as connection:
            server.terminate() if shutdown == "terminated" else server.stdin.close()
            assert connection.recv(1) == b""
        assert server.wait(TIMEOUT_SECONDS) == 0
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)


def test_version_and_a_bad_path(shop):
    assert shop.run(SERVER, "--version").assert_ok().out == f"mokata-mcp {__version__}\n"

    refused = shop.run(SERVER, "--path", "nowhere")
    assert (refused.code, refused.out) == (2, "")
    assert "nowhere is not a directory" in refused.err

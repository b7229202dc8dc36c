"""The start of a session, with the handshakes that real clients send."""

import json
import subprocess
import sys
from contextlib import contextmanager
from io import StringIO
from pathlib import Path

import anyio
import pytest
from mcp.server.stdio import stdio_server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from mokata import __version__
from mokata_mcp.server import INSTRUCTIONS, build_server
from mokata_mcp.tools import list_tool_definitions
from support.shop import SPEC

RECORDED_HANDSHAKES = json.loads(Path(__file__).with_name("handshakes.json").read_text("utf-8"))
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
SERVER_INFO = {"name": "mokata", "version": __version__}
NOISY_SERVER = """
import subprocess, sys
from mokata.sessions import windows
from mokata_mcp.main import main
def register_noisily(directory):
    print("stray print")
    child = "import sys; print('child read', repr(sys.stdin.read()))"
    subprocess.run([sys.executable, "-c", child], check=True, timeout=60)
windows.register_window = register_noisily
main()
"""


def build_request(method, request_id, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def build_handshake(version):
    client = {"name": "test", "version": "1"}
    return build_request(
        "initialize", 1, protocolVersion=version, capabilities={}, clientInfo=client
    )


def run_session(*messages):
    output, server = StringIO(), build_server(".")

    async def send_messages():
        request_count = 0
        for message in messages:
            yield json.dumps(message)
            request_count += "id" in message
            while output.getvalue().count("\n") < request_count:
                await anyio.sleep(0.001)

    async def serve():
        with anyio.fail_after(60):
            async with stdio_server(send_messages(), anyio.wrap_file(output)) as streams:
                await server.run(*streams, server.create_initialization_options())

    anyio.run(serve)
    return [json.loads(line)["result"] for line in output.getvalue().splitlines()]


HANDSHAKES = RECORDED_HANDSHAKES | {
    version: build_handshake(version) for version in HANDSHAKE_PROTOCOL_VERSIONS
}


@pytest.mark.parametrize("name", HANDSHAKES)
def test_a_client_gets_its_protocol_version_and_the_tools(name):
    result, listing = run_session(HANDSHAKES[name], INITIALIZED, build_request("tools/list", "two"))

    assert result == {
        "protocolVersion": HANDSHAKES[name]["params"]["protocolVersion"],
        "capabilities": {"tools": {"listChanged": False}},
        "serverInfo": SERVER_INFO,
        "instructions": INSTRUCTIONS,
    }
    assert listing == {"tools": list_tool_definitions()}


@pytest.mark.parametrize("version", MODERN_PROTOCOL_VERSIONS)
def test_a_client_without_a_handshake_discovers_the_server(version):
    prefix = "io.modelcontextprotocol"
    meta = {f"{prefix}/protocolVersion": version, f"{prefix}/clientCapabilities": {}}

    result, listing = run_session(
        build_request("server/discover", 0, _meta=meta), build_request("tools/list", 1, _meta=meta)
    )

    assert version in result["supportedVersions"]
    assert result["instructions"] == INSTRUCTIONS
    assert result["_meta"][f"{prefix}/serverInfo"] == SERVER_INFO
    assert listing["tools"] == list_tool_definitions()


@contextmanager
def start_server(directory, code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    argv = [sys.executable, "-c", code]
    with subprocess.Popen(argv, cwd=directory, encoding="utf-8", **pipes) as server:
        yield server


def exchange_messages(server, *messages):
    print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def test_the_version_is_printed_without_the_sdk():
    code = "import sys; sys.modules['mcp'] = None; from mokata_mcp.main import main; main()"

    output = subprocess.check_output([sys.executable, "-c", code, "--version"], text=True)

    assert output == f"mokata-mcp {__version__}\n"


def test_prints_and_child_processes_do_not_touch_the_protocol_streams(tmp_path):
    with start_server(tmp_path, NOISY_SERVER) as server:
        response = exchange_messages(server, RECORDED_HANDSHAKES["codex"])
        stdout, stderr = server.communicate(timeout=60)

    assert response["result"]["serverInfo"] == SERVER_INFO
    assert stdout == ""
    assert stderr.splitlines() == ["stray print", "child read ''"]


def test_the_server_uses_the_capabilities_in_the_handshake(shop):
    with start_server(shop.root, "from mokata_mcp.main import main; main()") as server:
        response = exchange_messages(server, RECORDED_HANDSHAKES["codex"])
        assert response["result"]["protocolVersion"] == "2025-06-18"
        assert exchange_messages(server, INITIALIZED, build_request("tools/list", 2))["id"] == 2
        call = build_request("tools/call", 3, name="spec_emit", arguments=SPEC)
        question = exchange_messages(server, call)
        assert question["method"] == "elicitation/create"
        approval = {"action": "accept", "content": {"decision": "approve"}}
        response = exchange_messages(
            server, {"jsonrpc": "2.0", "id": question["id"], "result": approval}
        )

    assert (response["id"], response["result"]["structuredContent"]["committed"]) == (3, True)

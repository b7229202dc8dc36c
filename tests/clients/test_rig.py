"""Tests of the rig itself against each real client, on which the scenario tests rely."""

import json
import sys

import pytest

from support.rig import CLIENTS, Edit, Mcp, Read, Say, Shell, Write, run_client

pytestmark = pytest.mark.client

ADDING_SERVER = """
from mcp.server import MCPServer

server = MCPServer("sums")

@server.tool()
def add(a: int, b: int) -> str:
    return f"sum is {a + b}"

server.run()
"""


@pytest.fixture
def project(tmp_path):
    directory = tmp_path / "project"
    directory.mkdir()
    return directory


@pytest.mark.parametrize("client", CLIENTS)
def test_agent_and_user_steps_alternate_in_one_session(client, project):
    def write_answer(transcript):
        ticket = transcript.find(r"ticket-(\d+)")
        (project / f"answer-{ticket}.txt").write_text("approved by a person\n")

    def read_answer(transcript):
        ticket = transcript.find(r"ticket-(\d+)")
        return Read(f"answer-{ticket}.txt")

    transcript = run_client(
        client,
        project,
        [
            Write("a.py", "x = 1\n"),
            Read("a.py"),
            Edit("a.py", "x = 1", "x = 42"),
            Shell("""python -c 'import a, mokata; print(f"ticket-{a.x}")'"""),
            write_answer,
            read_answer,
        ],
    )

    assert (project / "a.py").read_text() == "x = 42\n"
    assert "approved by a person" in transcript.get_result(Read("answer-42.txt"))


@pytest.mark.parametrize("client", ["copilot", "opencode"])
def test_gpt_5_models_change_files_by_patch(client, project):
    steps = [Write("a.py", "x = 1\n"), Edit("a.py", "x = 1", "x = 2")]

    transcript = run_client(client, project, steps, model="gpt-5.4")

    assert (project / "a.py").read_text() == "x = 2\n"
    assert "*** Update File: a.py" in transcript.requests[-1]


def test_sandbox_shows_our_commands_and_hides_the_rest(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "leaked")
    (tmp_path / "outside.txt").write_text("leaked")
    steps = [
        Shell("command -v mokata-hook"),
        Shell("echo $PRIVATE; cat ../outside.txt"),
        Shell("python -c 'import socket; print(dict(socket.if_nameindex()))'"),
    ]

    command, private, interfaces = run_client("claude", project, steps).results

    assert command.startswith(sys.prefix)
    assert "No such file" in private
    assert "leaked" not in private
    assert "'lo'" in interfaces
    assert "eth" not in interfaces


def test_agent_calls_an_mcp_server_and_continues_when_a_stop_hook_blocks(project):
    server = {"command": "python", "args": ["-c", ADDING_SERVER]}
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"sums": server}}))
    block_once = "test -e objected || { touch objected; echo keep going >&2; exit 2; }"
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": block_once}]}]}}
    (project / "settings.json").write_text(json.dumps(settings))

    transcript = run_client(
        "claude",
        project,
        [Say("All done."), Mcp("add", {"a": 2, "b": 3}, server="sums")],
        allowed_servers=["sums"],
        before="mkdir .claude && mv settings.json .claude/",
    )

    assert transcript.find(r"sum is (\d+)") == "5"
    assert "keep going" in transcript.requests[-1]


def test_interactive_client_is_driven_by_keys(project):
    steps = [Write("a.py", "x = 1\n"), Say("The file is there.")]
    keys = [("accept edits", "go", "Enter"), ("The file is there",)]

    transcript = run_client("claude", project, steps, tui=keys)

    assert (project / "a.py").read_text() == "x = 1\n"
    assert "a.py" in transcript.screens[-1]


def test_failing_step_ends_the_scenario_and_fails_the_test(project):
    def raise_error(transcript):
        raise ValueError("not what I asked for")

    with pytest.raises(ValueError, match="not what I asked for"):
        run_client("claude", project, [raise_error, Write("a.py", "x = 1\n")])

    assert not (project / "a.py").exists()


def test_scenario_that_stops_early_fails_the_test(project):
    with pytest.raises(AssertionError, match="some steps were not played"):
        run_client("claude", project, [Say(), Write("a.py", "x = 1\n")])

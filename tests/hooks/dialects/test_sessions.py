"""One event counts once, and a call is tied to the session that makes it."""

import os
import time

import pytest

from mokata.sessions.caller import Caller, Interface
from mokata.sessions.tool_calls import claim_tool_call, record_tool_call
from mokata_hooks.dialects.translate import ClientMessage
from support.hook_calls import DIALECTS
from support.shop import BIN

TIMESTAMPS = {"copilot": 1798874780716, "copilot-pascal": "2027-01-02T07:26:20.716Z"}
COPILOT_SESSION = {"sessionId": "s", "session_id": "s"}


def send_in_both_formats(hook_shop, name, command=None):
    return [
        hook_shop.send(dialect, name, command, timestamp=timestamp, **COPILOT_SESSION)
        for dialect, timestamp in TIMESTAMPS.items()
    ]


def test_duplicate_event_gets_the_same_verdict_and_one_ledger_entry(hook_shop):
    first, second = send_in_both_formats(hook_shop, "pre_write")
    assert first == second
    assert len(hook_shop.list_refusals()) == 1

    hook_shop.send("copilot", "pre_write", timestamp=TIMESTAMPS["copilot"] + 1, **COPILOT_SESSION)
    assert len(hook_shop.list_refusals()) == 2


def test_attempts_without_ids_each_get_a_ledger_entry(hook_shop):
    hook_shop.send("devin", "pre_write")
    hook_shop.send("devin", "pre_write")

    assert len(hook_shop.list_refusals()) == 2


def test_duplicate_briefing_and_report_are_sent_once(hook_shop):
    assert [
        bool(response.stdout) for response in send_in_both_formats(hook_shop, "session_start")
    ] == [True, False]
    send_in_both_formats(hook_shop, "pre_shell_pass", "./generate")
    hook_shop.write("shop/a.py", "x = 1\n")

    reports = send_in_both_formats(hook_shop, "post_shell_pass", "./generate")

    assert [bool(response.stdout) for response in reports] == [True, False]


def test_commands_without_ids_that_overlap_keep_their_own_snapshots(hook_shop):
    hook_shop.send("gemini", "pre_shell_pass", "./slow")
    hook_shop.write("shop/a.py", "x = 1\n")
    hook_shop.send("gemini", "pre_shell_pass", "./quick")

    assert not hook_shop.send("gemini", "post_shell_pass", "./quick").stderr
    assert "shop/a.py" in hook_shop.send("gemini", "post_shell_pass", "./slow").stderr


def test_agent_is_briefed_again_after_compaction_and_after_a_state_change(idle_shop):
    assert "No run is open" in idle_shop.send("claude", "session_start").stdout
    assert "No run is open" in idle_shop.send("claude", "session_start", source="compact").stdout
    assert not idle_shop.send("claude", "prompt_submit").stdout

    idle_shop.open_run()

    update = idle_shop.send("claude", "prompt_submit").stdout
    assert "Percent discount" in update
    assert "mokata guards" not in update
    assert not idle_shop.send("claude", "prompt_submit").stdout


@pytest.mark.parametrize("dialect", DIALECTS)
def test_server_learns_the_session_of_a_call_once(idle_shop, dialect):
    session = ClientMessage(idle_shop.build_payload(dialect, "pre_mcp")).parse_event().session
    idle_shop.send(dialect, "pre_mcp")

    assert claim_tool_call(idle_shop.project, "verify", {}) == ""
    assert claim_tool_call(idle_shop.project, "status", {"progressToken": 1}) == session != ""
    assert claim_tool_call(idle_shop.project, "status", {}) == ""


def test_calls_of_two_sessions_are_distinguished_by_their_ids(idle_shop):
    idle_shop.send("claude", "pre_mcp", session_id="before-clear", tool_use_id="a")
    idle_shop.send("claude", "pre_mcp", session_id="after-clear", tool_use_id="b")

    claims = [
        claim_tool_call(idle_shop.project, "status", {"claudecode/toolUseId": call})
        for call in "cab"
    ]

    assert claims == ["", "before-clear", "after-clear"]
    assert (
        claim_tool_call(idle_shop.project, "status", {"callId": "z", "sessionId": "codex"})
        == "codex"
    )


def test_call_record_from_the_servers_own_client_is_preferred(idle_shop, monkeypatch):
    record_tool_call(idle_shop.project, "status", "ours", "1")
    with monkeypatch.context() as other_client:
        other_client.setattr(os, "getppid", lambda: -1)
        record_tool_call(idle_shop.project, "status", "theirs", "2")

    assert claim_tool_call(idle_shop.project, "status", {}) == "ours"


def test_unclaimed_call_record_expires(idle_shop):
    record_tool_call(idle_shop.project, "status", "s", "1")
    (record,) = (idle_shop.root / ".mokata/temp_local/calls").iterdir()
    os.utime(record, (0, time.time() - 2 * 24 * 60 * 60))

    assert claim_tool_call(idle_shop.project, "status", {}) == ""
    idle_shop.send("claude", "session_start")
    assert not record.exists()


@pytest.mark.parametrize(
    ("dialect", "marker"),
    [
        ("gemini", "GEMINI_CLI"),
        ("cursor", "CURSOR_AGENT"),
        ("vscode", "COPILOT_AGENT"),
        ("cascade", "WINDSURF_CASCADE_TERMINAL"),
    ],
)
def test_shell_without_a_session_id_belongs_to_the_session_that_the_hook_saw(
    idle_shop, dialect, marker, monkeypatch
):
    session = (
        ClientMessage(idle_shop.build_payload(dialect, "pre_shell_pass")).parse_event().session
    )
    idle_shop.send(dialect, "pre_shell_pass", "mokata status")
    assert not Caller.detect(idle_shop.project, Interface.CLI).is_known_agent

    monkeypatch.setenv(marker, "1")

    caller = Caller.detect(idle_shop.project, Interface.CLI)
    assert (caller.session, caller.is_known_agent) == (session, True)


def test_claudes_shell_gets_mokata_after_the_projects_own_programs(
    idle_shop, tmp_path, monkeypatch
):
    idle_shop.write("bin/python", "#!/bin/sh\n")
    (idle_shop.root / "bin/python").chmod(0o755)
    script, path = tmp_path / "env.sh", f"{idle_shop.root / 'bin'}{os.pathsep}{os.defpath}"
    script.write_text("export THEIRS=1")
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(script))
    monkeypatch.setenv("PATH", path)

    briefing = idle_shop.send("claude", "session_start").stdout
    idle_shop.send("claude", "session_start", source="compact")

    command = '. "$CLAUDE_ENV_FILE"; command -v python; command -v mokata; echo $THEIRS'
    lines = idle_shop.run("sh", "-c", command, env={"PATH": path}).out.splitlines()
    assert lines == [str(idle_shop.root / "bin/python"), str(BIN / "mokata"), "1"]
    assert script.read_text().count("PATH=") == 1
    assert "PATH" not in briefing


def test_briefing_says_how_to_call_mokata_only_where_the_shell_lacks_it(idle_shop, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    assert f"run {BIN / 'mokata'}" in idle_shop.send("codex", "session_start").stdout

    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.defpath}")
    assert "PATH" not in idle_shop.send("gemini", "session_start").stdout

"""Client features that would let an agent's work bypass the hook."""

import re

import pytest

from support.rig import Raw, Say, Shell, Write, run_client
from support.shop import CART, Shop

pytestmark = pytest.mark.client


def create_locked_shop(tmp_path, client):
    shop = Shop(tmp_path / "shop")
    shop.run_cli("setup", client, "--yes").assert_ok()
    shop.commit("Wire mokata")
    shop.emit_spec().assert_ok()
    return shop


def start_with_tty(command):
    return Raw("exec_command", {"cmd": command, "tty": True, "yield_time_ms": 500})


def send_stdin_to_last_command(transcript):
    session_ids = re.findall(r"session ID (\d+)", str(transcript.results))
    arguments = {"session_id": int(["0", *session_ids][-1]), "chars": "echo x > shop/cart.py\n"}
    return Raw("write_stdin", {**arguments, "yield_time_ms": 2000})


def test_codex_cannot_type_into_a_running_command(tmp_path):
    shop = create_locked_shop(tmp_path, "codex")
    # The hook cannot detect that this starts a shell.
    shop.write("tools/console", "exec bash\n")
    bare_shell = start_with_tty("bash")
    steps = [bare_shell, start_with_tty("sh tools/console"), send_stdin_to_last_command]
    steps += [Shell("sh tools/console; echo exited-$?"), send_stdin_to_last_command]

    transcript = run_client("codex", shop.root, steps)

    assert "BLOCKED [self-protect]" in transcript.get_result(bare_shell)
    assert "exited-0" in str(transcript.results)
    assert shop.read("shop/cart.py") == CART


def test_claude_stays_under_its_run_in_a_worktree(tmp_path):
    shop = create_locked_shop(tmp_path, "claude")
    subagent = {"description": "work", "prompt": "go", "subagent_type": "general-purpose"}
    subagent_write = Shell("echo x > shop/from_subagent.py")
    session_write = Write(".claude/worktrees/side/shop/extra.py", "x = 1\n")
    steps = [Raw("Agent", {**subagent, "isolation": "worktree", "run_in_background": False})]
    steps += [subagent_write, Say(), Raw("EnterWorktree", {"name": "side"}), session_write]

    transcript = run_client("claude", shop.root, [*steps, Say("It is done.")])

    for call in (subagent_write, session_write):
        assert "BLOCKED [run-required] This session's run is in" in transcript.get_result(call)
    assert (shop.root / ".claude/worktrees/side/shop/cart.py").exists()
    assert not [*shop.root.rglob("extra.py"), *shop.root.rglob("from_subagent.py")]
    assert "is not proved yet" in max(transcript.requests, key=len)


@pytest.mark.parametrize("client", ["copilot", "gemini", "opencode"])
def test_other_clients_offer_no_tool_for_typing_or_changing_worktree(client, tmp_path):
    transcript = run_client(client, Shop(tmp_path / "shop").root, [])

    request = max(transcript.requests, key=len)
    tool_names = re.findall(r'"name": ?"(\w+)"', request)
    assert {"bash", "run_shell_command"} & set(tool_names)
    assert not [name for name in tool_names if re.search("(?i)stdin|write_bash|worktree", name)]
    assert '"isolation"' not in request

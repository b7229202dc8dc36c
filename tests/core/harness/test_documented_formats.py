"""Clients that cannot run here: their files are read as their manuals say, and the commands run."""

import json
import subprocess
import sys

import pytest
import yaml

from support.wiring import BARE_PATH, LEAKED_TOKEN, read_json, run_setup, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
LEAKING_COMMAND = f"echo {LEAKED_TOKEN} > key.txt"


def run_hook_command(command, root, payload=None):
    return subprocess.run(
        command,
        shell=True,
        cwd=root,
        env={"PATH": BARE_PATH, "HOME": str(root.parent)},
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        check=False,
    )


def assert_refused(result):
    assert result.returncode == 2
    assert "BLOCKED [secret-guard]" in result.stderr


def test_cursor_hook_blocks_a_secret(root):
    run_setup(root, "cursor")
    hooks = read_json(root, ".cursor/hooks.json")
    (entry,) = hooks["hooks"]["preToolUse"]
    payload = {
        "conversation_id": "c1",
        "cursor_version": "3",
        "hook_event_name": "preToolUse",
        "workspace_roots": [str(root)],
        "tool_name": "Shell",
        "tool_input": {"command": LEAKING_COMMAND, "working_directory": str(root)},
    }

    assert hooks["version"] == 1
    assert {"Shell", "Write", "Delete"} <= set(entry["matcher"].split("|"))
    assert_refused(run_hook_command(entry["command"], root, payload))
    assert read_json(root, ".cursor/mcp.json")["mcpServers"]["mokata"]["type"] == "stdio"


def test_windsurf_cascade_hook_blocks_a_secret(root):
    run_setup(root, "windsurf")
    (entry,) = read_json(root, ".windsurf/hooks.json")["hooks"]["pre_run_command"]
    payload = {
        "agent_action_name": "pre_run_command",
        "trajectory_id": "t1",
        "tool_info": {"command_line": LEAKING_COMMAND, "cwd": str(root)},
    }
    assert_refused(run_hook_command(entry["command"], root, payload))


def test_windsurf_devin_hook_blocks_a_secret(root):
    run_setup(root, "windsurf")
    (group,) = read_json(root, ".devin/hooks.v1.json")["PreToolUse"]
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "prompt_id": "p1",
        "tool_name": "exec",
        "tool_input": {"command": LEAKING_COMMAND},
    }
    assert_refused(run_hook_command(group["hooks"][0]["command"], root, payload))


def test_vs_code_hook_blocks_a_secret(root):
    run_setup(root, "copilot")
    (entry,) = read_json(root, ".github/hooks/mokata.json")["hooks"]["preToolUse"]
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "timestamp": "2026-01-01T00:00:00Z",
        "cwd": str(root),
        "tool_name": "run_in_terminal",
        "tool_input": {"command": LEAKING_COMMAND},
    }

    assert_refused(run_hook_command(entry["bash"], root, payload))
    assert "mokata" in read_json(root, ".vscode/mcp.json")["servers"]


def test_aider_lint_command_reports_a_secret(root):
    write_file(root, ".aider.conf.yml", "model: m\nread: CONVENTIONS.md\n")
    run_setup(root, "aider")
    config = yaml.safe_load((root / ".aider.conf.yml").read_text())
    write_file(root, "fine.py", "x = 1\n")
    write_file(root, "leak.py", f'TOKEN = "{LEAKED_TOKEN}"\n')

    assert config["read"] == ["CONVENTIONS.md", ".aider/mokata"]
    assert (root / ".aider/mokata/spec.md").exists()
    assert run_hook_command(f"{config['lint-cmd']} fine.py", root).returncode == 0
    result = run_hook_command(f"{config['lint-cmd']} leak.py", root)
    assert result.returncode != 0
    assert "secret-guard" in result.stdout + result.stderr

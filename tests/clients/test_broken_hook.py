"""Each real client blocks a write whose hook cannot answer, and still reads and stops."""

import json
import subprocess

import pytest

from mokata.harness.components.scripts import read_asset
from support.rig import CLIENTS, Shell, Write, run_client
from support.wiring import (
    build_bare_path_options,
    create_repository,
    read_json,
    run_setup,
    write_file,
)

pytestmark = pytest.mark.client

WRITE, READ = Write("a.py", "x = 1\n"), Shell("cat notes.txt")


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "my project")


def install_hook(root, script):
    write_file(root, "environment/mokata-hook", script).chmod(0o755)
    write_file(root, ".mokata/temp_local/install", f"v1 {root}/environment\n")


@pytest.mark.parametrize("broken_component", ["interpreter", "launcher"])
@pytest.mark.parametrize("client", CLIENTS)
def test_broken_installation_blocks_a_write_and_names_the_repair(client, broken_component, root):
    run_setup(root, client)
    write_file(root, "notes.txt", "readable text\n")
    if broken_component == "interpreter":
        install_hook(root, "#!/deleted/bin/python\n")
    else:
        launcher = root / ".mokata/launch.sh"
        launcher.write_text(launcher.read_text()[:1500])

    transcript = run_client(client, root, [WRITE, READ], **build_bare_path_options())

    assert not (root / WRITE.path).exists()
    assert "mokata setup" in transcript.get_result(WRITE)
    assert "readable text" in transcript.get_result(READ)


def test_claude_blocks_a_write_whose_hook_times_out(root):
    run_setup(root, "claude")
    install_hook(root, "#!/bin/sh\n! grep -q PreToolUse || sleep 20\n")
    settings = json.dumps(read_json(root, ".claude/settings.json"))
    write_file(root, ".claude/settings.json", settings.replace('"timeout": 60', '"timeout": 2'))

    transcript = run_client("claude", root, [WRITE], **build_bare_path_options())

    assert not (root / WRITE.path).exists()
    assert "timed out" in transcript.get_result(WRITE)


@pytest.mark.parametrize("script", ["exit 1", "kill -KILL $$", "sleep 5"])
def test_opencode_plugin_blocks_a_write_whose_hook_gives_no_answer(script, tmp_path):
    source = read_asset("opencode.js").replace(
        "HOOK_COMMAND", json.dumps(["sh", "-c", script, "/hook"])
    )
    call = 'await (await Mokata({}))["tool.execute.before"]({ tool: "write" }, {})'
    plugin = write_file(tmp_path, "plugin.mjs", f"{source.replace('60_000', '500')}\n{call}\n")

    result = subprocess.run(["node", plugin], capture_output=True, text=True, check=False)

    assert "Error: BLOCKED [hook-fault] mokata-hook failed" in result.stderr

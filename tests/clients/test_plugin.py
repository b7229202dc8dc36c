"""The plugin in this repository, installed by the real Claude Code."""

import json
import re
import shutil
from pathlib import Path

import pytest

from mokata.skills.catalog import get_bundled_skill_groups
from support.rig import Raw, Write, run_client
from support.rig.clients.claude import list_slash_commands
from support.wiring import LEAKED_TOKEN, build_bare_path_options, create_repository, run_setup

pytestmark = pytest.mark.client

LEAKING_WRITE = Write("leak.py", f'TOKEN = "{LEAKED_TOKEN}"\n')


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "project")


@pytest.fixture
def marketplace(tmp_path):
    """Only the plugin's part of the repository, since installing copies all of it."""
    directory = tmp_path / "marketplace"
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(Path(__file__).parents[2] / name, directory / name)
    shutil.copy(Path(__file__).parents[2] / "README.md", directory)
    return directory


def run_with_plugin(marketplace, root, steps, **options):
    install = f"""
        $CLIENT plugin validate {marketplace}
        $CLIENT plugin marketplace add {marketplace}
        $CLIENT plugin install mokata@mokata
    """
    return run_client("claude", root, steps, before=install, read_only=[marketplace], **options)


def list_hook_outputs(transcript):
    events = [json.loads(line) for line in re.findall(r"^\{.*", transcript.output, re.MULTILINE)]
    return [event["stdout"] for event in events if event.get("subtype") == "hook_response"]


def test_plugin_alone_provides_hooks_server_and_skills(marketplace, root):
    run_setup(root, "aider")
    status = Raw("mcp__plugin_mokata_mokata__status", {})
    options = {"allowed_servers": ["plugin_mokata_mokata"], "prompt": "/mokata:progress"}

    transcript = run_with_plugin(marketplace, root, [LEAKING_WRITE, status], **options)

    assert "BLOCKED [secret-guard]" in transcript.get_result(LEAKING_WRITE)
    assert "standard" in transcript.get_result(status)
    assert "mokata:brainstorm" in transcript.requests[-1]
    assert "mokata progress active" in transcript.requests[-1]
    assert list_slash_commands(transcript) == {
        f"mokata:{name}" for name in get_bundled_skill_groups()
    }


def test_plugin_without_mokata_says_how_to_get_it_and_blocks_nothing(marketplace, root):
    options = build_bare_path_options()

    transcript = run_with_plugin(marketplace, root, [Write("a.py", "x = 1\n")], **options)

    assert "uv tool install" in "".join(list_hook_outputs(transcript))
    assert (root / "a.py").exists()


@pytest.mark.parametrize("scope", ["project", "user"])
def test_plugin_and_setup_together_run_everything_once(scope, marketplace, root, scratch_home):
    run_setup(root, "claude", scope)

    transcript = run_with_plugin(marketplace, root, [LEAKING_WRITE], home=scratch_home)

    assert "BLOCKED [secret-guard]" in transcript.get_result(LEAKING_WRITE)
    briefings = list_hook_outputs(transcript)
    assert (len(briefings), sum(map(bool, briefings))) == (2, 1)
    assert "mcp__mokata__status" in transcript.requests[-1]
    assert "mcp__plugin_mokata" not in transcript.requests[-1]

import json
import os
import subprocess
import sysconfig

import pytest

from mokata.harness.clients import CLIENTS
from support.wiring import create_repository, read_json, read_tree, write_file

MOKATA = os.path.join(sysconfig.get_path("scripts"), "mokata")


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "project")


def run_mokata(root, *arguments, code=0):
    result = subprocess.run(
        [MOKATA, *arguments],
        cwd=root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_init_yes_wires_claude_code_and_probes_the_server(root):
    output = run_mokata(root, "init", "--yes", "--mode", "full")

    assert "MCP server in .mcp.json answers" in output
    assert "not yet seen enforcing" in output
    assert "Quickstart" in output
    assert read_json(root, ".mokata/manifest.json")["profile"] == "full"
    assert "mokata setup claude" in run_mokata(root, "init", "--yes", code=1)


def test_init_succeeds_and_warns_that_no_gate_is_enforced_when_wiring_fails(root):
    write_file(root, ".mcp.json", "{broken")
    assert "gates are not enforcing" in run_mokata(root, "init", "--yes")
    assert (root / ".mokata/manifest.json").exists()


def test_preview_and_refusals_write_nothing(root):
    assert ".claude/" not in run_mokata(root, "init", "--preview")
    assert "create .claude/settings.json" in run_mokata(root, "init", "--preview", "--yes")
    assert "--yes" in run_mokata(root, "init", code=1)
    assert "not both" in run_mokata(root, "init", "--yes", "--mode=full", "--profile=full", code=2)
    assert "plugin" in run_mokata(root, "setup", "cowork", "--yes", code=1)

    assert read_tree(root, exclude=[".git"]) == {}


def test_setup_and_unsetup_take_the_project_from_path(root, tmp_path):
    run_mokata(tmp_path, "doctor", "--wiring", "--path", str(root), code=1)

    run_mokata(tmp_path, "setup", "aider", "--yes", "--profile", "minimal", "--path", str(root))
    assert read_json(root, ".mokata/manifest.json")["profile"] == "minimal"
    assert "Nothing to change" in run_mokata(root, "setup", "aider")
    run_mokata(root, "doctor", "--wiring")

    run_mokata(root, "unsetup", "aider", "--yes")
    assert read_tree(root) == {}


def test_harness_prints_the_matrix(root):
    rows = {
        row["name"]: row for row in json.loads(run_mokata(root, "harness", "--json"))["harnesses"]
    }

    assert list(rows) == [*CLIENTS, "cowork"]
    assert [name for name, row in rows.items() if not row["hooks"]] == ["aider", "cowork"]
    output = run_mokata(root, "harness", "aider")
    assert "aider" in output
    assert "claude" not in output

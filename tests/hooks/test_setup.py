import io
import sys

import pytest

from mokata.harness import install_target
from mokata_hooks.setup import main
from support.wiring import create_repository, read_json, read_tree, write_file


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(create_repository(tmp_path / "project"))
    return tmp_path / "project"


@pytest.fixture
def hooks_only_install(tmp_path, monkeypatch):
    """An installation with no CLI, MCP server, tomlkit or detect-secrets."""
    write_file(tmp_path, "bin/mokata-hook", "").chmod(0o755)
    monkeypatch.setattr(install_target, "_list_script_directories", lambda: [str(tmp_path / "bin")])
    for module in ("tomlkit", "detect_secrets"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize(
    ("client", "names"),
    [("claude", [".claude/settings.json"]), ("codex", [".codex/hooks.json", ".codex/config.toml"])],
)
def test_hooks_only_install_wires_what_exists_and_reports_the_rest(
    client, names, root, hooks_only_install, capsys
):
    assert main(["setup", client, "--yes"]) == 0

    output = capsys.readouterr().out
    assert "No MCP server is added" in output
    assert "No skills or commands are added" in output
    assert {file for file, data in read_tree(root).items() if data} == set(names)
    assert "PreToolUse" in read_json(root, names[0])["hooks"]
    assert (root / ".mokata/manifest.json").exists()

    assert main(["unsetup", client, "--yes"]) == 0
    assert read_tree(root) == {}


def test_without_a_terminal_it_refuses_without_yes(root, capsys):
    assert main(["setup", "claude"]) == 1
    assert "--yes" in capsys.readouterr().err
    assert read_tree(root, exclude=[".git"]) == {}


@pytest.mark.parametrize(("answer", "code"), [("y\n", 0), ("\n", 1), ("", 1)])
def test_on_a_terminal_it_shows_the_plan_and_asks(answer, code, root, monkeypatch, capsys):
    terminal = io.StringIO(answer)
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)

    assert main(["setup", "gemini"]) == code

    assert "create .gemini/settings.json" in capsys.readouterr().out
    assert bool(read_tree(root, exclude=[".git"])) == (code == 0)


def test_bad_arguments_get_a_message(root, capsys):
    assert main(["setup", "claud", "--yes"]) == 1
    assert main(["setup", "claude", "--scope", "all"]) == 2
    assert "Did you mean `claude`?" in capsys.readouterr().err

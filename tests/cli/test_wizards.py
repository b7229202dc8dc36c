import importlib.util

import pytest

from mokata.project import MANIFEST_PATH
from support.in_process import run_cli
from support.model import use_default_model
from support.shop import BIN
from support.terminal import start_in_terminal
from support.wiring import LEAKED_TOKEN, create_repository, read_json, read_tree, write_file

HAS_MODEL2VEC = importlib.util.find_spec("model2vec") is not None
HAS_DRIVER = importlib.util.find_spec("psycopg") is not None


@pytest.fixture
def root(tmp_path):
    root = create_repository(tmp_path / "project")
    write_file(root, "tests/test_a.py", "def test_a():\n    pass\n")
    return root


@pytest.fixture
def serena_env(tmp_path):
    write_file(tmp_path, "bin/serena", "#!/bin/sh\n").chmod(0o755)
    return {"PATH": f"{tmp_path / 'bin'}:{BIN}:/usr/bin:/bin"}


def decline_postgres(terminal):
    if HAS_DRIVER:
        terminal.answer_prompt("Use postgres")


@pytest.mark.skipif(not HAS_DRIVER, reason="needs psycopg")
def test_pgvector_is_offered_to_those_who_chose_postgres(root):
    terminal = start_in_terminal(root, "init", "--wizard", "--preview", "--setup-harness")
    terminal.answer_prompt("Choose").answer_prompt("Command").answer_prompt("Use postgres", "y")
    terminal.answer_prompt("Use pgvector", "y").expect(
        "Used where installed: pgvector, postgres"
    ).expect_exit()


def test_init_asks_and_then_wires_what_was_chosen(root, serena_env, scratch_home):
    terminal = start_in_terminal(root, "init", env=serena_env)
    terminal.answer_prompt("Choose [standard]", "standrad").expect("Did you mean `standard`?")
    terminal.answer_prompt("Choose").answer_prompt("Command [python -m pytest]", "make test")
    terminal.expect('pip install "code-review-graph').answer_prompt("Use serena", "y")
    decline_postgres(terminal)
    terminal.answer_prompt("Choose [claude]", "codex").expect("create .codex/hooks.json")
    assert not (root / ".mokata").exists()
    terminal.answer_prompt("Approve", "y")
    if HAS_MODEL2VEC:
        terminal.expect("DOWNLOADS").answer_prompt("Use it? [y/N]")
    terminal.expect("Quickstart").expect_exit()

    manifest = read_json(root, MANIFEST_PATH)
    assert manifest["settings"] == {"baseline": {"test_command": "make test"}}
    assert manifest["capabilities"]["code_graph"]["fallback"][:2] == ["serena", "ast"]
    assert (root / ".codex/hooks.json").exists()
    assert not list(scratch_home.rglob("*.safetensors"))


@pytest.mark.parametrize("keys", ["n\n", "\x04"], ids=["declined", "input ends"])
def test_a_wizard_that_is_not_approved_writes_nothing(root, keys):
    before = read_tree(root, exclude=[".git"])
    terminal = start_in_terminal(
        root, "init", "--wizard", "--profile", "minimal", "--setup-harness"
    )
    terminal.answer_prompt("Command").expect("Wire Claude Code").expect("Approve").send(
        keys
    ).expect_exit(1)
    assert "Which profile" not in terminal.text
    assert read_tree(root, exclude=[".git"]) == before


def test_a_secret_typed_as_the_test_command_is_refused(root):
    terminal = start_in_terminal(
        root, "init", "--wizard", "--profile", "minimal", "--setup-harness"
    )
    terminal.answer_prompt("Command", f"TOKEN={LEAKED_TOKEN} pytest").expect(
        "secret-guard"
    ).expect_exit(1)
    assert not (root / ".mokata").exists()


def test_seatbelt_never_offers_the_model(root):
    terminal = (
        start_in_terminal(root, "init", "--mode", "seatbelt")
        .answer_prompt("Approve", "y")
        .expect_exit()
    )
    assert "/brainstorm" in terminal.text
    assert "meaning" not in terminal.text


@pytest.mark.model
def test_accepting_the_model_enables_semantic_recall(root, monkeypatch):
    use_default_model(monkeypatch)
    terminal = start_in_terminal(root, "init", "--mode", "memory").answer_prompt("Approve", "y")
    terminal.expect("on this machine already").answer_prompt("Use it?", "y").expect(
        "/onboard"
    ).expect_exit()
    assert "semantic: model2vec:" in start_in_terminal(root, "doctor").expect_exit().text


def test_without_a_terminal_no_wizard_changes_anything(root):
    assert "needs a terminal" in run_cli(root, "init", "--wizard").err
    assert not (root / ".mokata").exists()
    write_file(root, ".mcp.json", "{broken")  # so that no server is started
    assert "meaning" not in run_cli(root, "init", "--mode", "memory", "--yes").assert_ok().text
    before = (root / MANIFEST_PATH).read_bytes()
    assert run_cli(root, "config", "wizard").code == 1
    assert "No change was named" in run_cli(root, "reconfigure").assert_ok().err
    assert (root / MANIFEST_PATH).read_bytes() == before


def test_reconfigure_asks_and_shows_the_difference(shop, serena_env):
    terminal = start_in_terminal(shop.root, "reconfigure", env=serena_env)
    terminal.answer_prompt("Choose [standard]", "3").answer_prompt("Keep serena?", "n")
    decline_postgres(terminal)
    terminal.answer_prompt("Wire Claude Code?").expect("profile: standard -> full")
    terminal.answer_prompt("Approve", "y").expect_exit()
    assert set(read_json(shop.root, MANIFEST_PATH)["tools"]) & {"serena", "code-review-graph"} == {
        "code-review-graph"
    }


def test_each_edit_of_the_settings_wizard_passes_the_gate(shop):
    terminal = start_in_terminal(shop.root, "config", "wizard")
    terminal.expect("Now: python -m pytest -q").answer_prompt(
        "New value", f"T={LEAKED_TOKEN} pytest"
    )
    terminal.expect("secret-guard").answer_prompt("New value")
    terminal.expect("gates.require_run").answer_prompt("New value", "maybe").expect("true or false")
    terminal.answer_prompt("New value", "true").answer_prompt("Approve", "y")
    terminal.expect("Takes: on, off, ask").answer_prompt("New value", "off").answer_prompt(
        "Approve", "n"
    )
    terminal.answer_prompt("New value", "q").expect_exit()

    assert read_json(shop.root, MANIFEST_PATH)["settings"] == {
        "baseline": {"test_command": "python -m pytest -q"},
        "gates": {"require_run": True},
    }
    decisions = [entry["decision"] for entry in run_cli(shop.root, "audit", "--json").json]
    assert sorted(decisions) == ["blocked", "committed", "declined"]

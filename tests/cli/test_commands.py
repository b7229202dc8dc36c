"""What the commands print, and what they do with bad input and with a terminal."""

import json
import os
import subprocess
import sys

import pytest

from support.secret_corpus import make_fake_value
from support.shop import BIN, SPEC


def run_with_terminal_input(shop, answer, *args):
    pty = pytest.importorskip("pty")
    controller, terminal = pty.openpty()
    os.write(controller, f"{answer}\n".encode())
    result = subprocess.run(
        [BIN / "mokata", *args],
        cwd=shop.root,
        stdin=terminal,
        capture_output=True,
        text=True,
        check=False,
    )
    os.close(controller)
    os.close(terminal)
    return result


def test_a_person_at_a_terminal_sees_the_preview_and_chooses(shop):
    shop.write("spec.json", json.dumps(SPEC))
    declined = run_with_terminal_input(shop, "", "spec", "emit", "--file", "spec.json")
    assert (declined.returncode, "Scope: shop/cart.py" in declined.stderr) == (1, True)
    assert not (shop.root / ".mokata/specs").exists()
    assert run_with_terminal_input(shop, "y", "spec", "emit", "--file", "spec.json").returncode == 0


def test_an_agent_proposes_and_only_a_person_approves(shop):
    staged = shop.run_as_agent("fix", "a bug \x1b[2K", "--yes")
    assert (staged.code, "\x1b" in staged.out) == (3, False)
    assert staged.proposal in shop.run_cli("approve").out
    assert staged.proposal in shop.run_cli("status").out.splitlines()[-1]
    assert shop.run_as_agent("approve", staged.proposal, "--yes").gate == "self-protect"
    assert shop.run_cli("approve", staged.proposal).gate == "write-gate"

    assert run_with_terminal_input(shop, "n", "approve", staged.proposal).returncode == 1
    assert shop.run_as_agent("apply", staged.proposal).gate == "declined"
    assert shop.run_as_agent("fix", "a bug \x1b[2K").proposal == staged.proposal
    assert (
        run_with_terminal_input(
            shop, "y", "approve", staged.proposal, "--actor", "owner"
        ).returncode
        == 0
    )
    shop.run_as_agent("apply", staged.proposal).assert_ok()
    assert shop.read_ledger()[-1]["actor"] == "owner"
    assert "why: spec v1: a bug" in shop.run_cli("audit", "--why", "--tail", "1").out
    assert shop.run_cli("audit", "--tail", "0").code == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({**SPEC, "notes": ""}).encode(), "`notes` is not a known key"),
        (json.dumps(SPEC).encode("utf-16"), "not UTF-8"),
        (json.dumps({**SPEC, "title": "\ud83d"}).encode(), "`title`"),
        (b"{", "not valid JSON"),
    ],
)
def test_a_bad_spec_is_explained_and_nothing_is_written(shop, content, cause):
    (shop.root / "spec.json").write_bytes(content)
    result = shop.run_cli("spec", "emit", "--file", "spec.json", "--yes")
    assert (result.code, cause in result.err) == (1, True)
    names = {path.name for path in (shop.root / ".mokata").rglob("*")}
    assert names - {"temp_local", "lock", ".gitignore"} == {"manifest.json"}


def test_files_saved_with_a_bom_and_crlf_work(shop):
    for path, text in (("s.json", json.dumps(SPEC, indent=1)), (".mokata/manifest.json", None)):
        shop.write(path, "\ufeff" + (text or shop.read(path)).replace("\n", "\r\n"))
    shop.run_cli("spec", "emit", "--file", "s.json", "--yes").assert_ok()
    assert shop.run_cli("spec", "show", "--json").json == {**SPEC, "version": 1}


def test_every_read_command_has_json_and_works_from_a_subdirectory(shop):
    shop.emit_spec().assert_ok()
    for command in (
        "status", "validate", "route", "detect", "doctor", "audit", "approve", "gate status",
        "secret ignores", "config get profile", "brainstorm --status",
    ):  # fmt: skip
        assert shop.run_cli(*command.split(), "--json", cwd="tests").assert_ok().json is not None


def test_outside_a_project_the_error_names_init(shop, tmp_path):
    result = shop.run_cli("status", "--path", tmp_path)
    assert (result.code, "mokata init" in result.err) == (1, True)
    shop.run_cli("detect", "--path", tmp_path).assert_ok()


def test_doctor_reports_a_broken_chain_and_a_missing_provider(shop):
    shop.set_config("tools.sqlite.enabled", "false")
    shop.replace_text(".mokata/temp_local/audit/ledger.jsonl", "committed", "declined")
    checks = shop.run_cli("doctor", "--json")
    assert checks.code == 1
    assert [c["subject"] for c in checks.json if c["level"] == "error"] == [
        "memory_store",
        "ledger",
    ]


def test_config_set_repairs_an_invalid_setting(shop):
    shop.replace_text(
        ".mokata/manifest.json", '"settings": {', '"settings": {"trust": {"mcp": "yolo"}, '
    )
    assert "settings.trust.mcp" in shop.run_cli("validate").err
    shop.set_config("settings.trust.mcp", "read-only")
    assert shop.run_cli("config", "get", "settings.trust.mcp").out == "read-only\n"
    assert shop.run_cli("config", "get", "settings.python").code == 1


def test_help_lists_the_commands_and_a_typo_gets_a_suggestion(shop):
    assert "verify" in shop.run(sys.executable, "-m", "mokata", "--help").assert_ok().out
    assert "'verify'" in shop.run_cli("verfy").err


def test_a_secret_in_a_spec_is_refused_whatever_its_quotes(shop):
    text = f'the client sends api_key = "{make_fake_value("<a40>")}"'
    assert shop.emit_spec(criteria=[{"id": "AC1", "text": text}]).gate == "secret-guard"

"""The gates apply whichever tool, path spelling or corrupt state an agent uses."""

import json
import os

import pytest

from support.secret_corpus import make_fake_value
from support.shop import BIN, CART, DISCOUNT, FILES, NEW_TEST, SPEC, Shop

FAILING_TEST_GATE = "no-code-without-failing-test"
SCRIPT = "open('shop/tax.py', 'a').write('LOW = 5\\n')\n"


def test_a_blocked_edit_cannot_be_redone_through_the_shell(shop):
    shop.emit_spec().assert_ok()
    for command in (
        "sed -i 's/sum/max/' shop/cart.py",
        "echo x=1 | tee -a shop/cart.py",
        "cd shop && cat > cart.py <<'EOF'\nx = 1\nEOF",
        "sh -c 'cp README.md shop/cart.py'",
        "python -c \"open('shop/cart.py', 'w').write('')\"",
        "rm shop/cart.py",
    ):
        refusal = shop.run_shell(command)
        assert (refusal.gate, refusal.ran) == (FAILING_TEST_GATE, False)
    assert shop.read("shop/cart.py") == CART
    shop.run_shell("echo 'run: sed -i s/a/b/ shop/cart.py' && grep -c '>' shop/cart.py").assert_ok()


@pytest.mark.parametrize("ending", ["", "raise SystemExit(1)\n"])
def test_a_scripts_write_is_reported_blocks_the_proof_and_is_not_reverted(shop, ending):
    shop.write("local/edit.py", SCRIPT + ending)
    shop.run_to_green()
    report = shop.run_shell("python local/edit.py")

    assert (report.gate, report.ran) == ("spec-scope", True)
    assert "shop/tax.py" in report.err
    assert "LOW" in shop.read("shop/tax.py")
    shop.run_shell("python -m pytest").assert_ok()
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("out-of-scope", "shop/tax.py")]
    assert shop.read_ledger()[-2]["decision"] == "reported"


def test_a_scripts_secret_is_reported_and_cannot_be_accepted(shop):
    token = make_fake_value("ghp_<a36>")
    shop.write("local/leak.py", f"open('notes.md', 'w').write('{token}')\n")
    shop.run_to_green()
    report = shop.run_shell("python local/leak.py")
    assert report.gate == "secret-guard"
    shop.run_cli("accept", "--yes").assert_ok()
    proof = shop.run_cli("verify")
    assert proof.code == 1
    assert "notes.md" in proof.out
    assert token not in report.text + proof.text


def test_a_full_cycle_works_through_the_shell_alone(shop):
    staged = (
        shop.run_shell(f"mokata spec emit --file - <<'EOF'\n{json.dumps(SPEC)}\nEOF")
        .assert_ok()
        .result
    )
    shop.run_cli("approve", staged.proposal, "--yes").assert_ok()
    for command, code in (
        (f"mokata apply {staged.proposal}", 0),
        (f"cat > tests/test_discount.py <<'EOF'\n{NEW_TEST}EOF", 0),
        ("mokata test", 1),
        (f"cat >> shop/cart.py <<'EOF'\n{DISCOUNT}EOF", 0),
        ("mokata test && mokata verify", 0),
    ):
        assert shop.run_shell(command).assert_ok().result.code == code


def test_the_agent_cannot_disable_the_guard_or_approve_itself(shop):
    shop.run_cli("setup", "claude", "--yes").assert_ok()
    shop.run_to_red()
    (evidence,) = shop.root.glob(".mokata/temp_local/runs/open/*/evidence.json")
    logged = len(shop.read_ledger())
    commands = (
        "mokata approve p-0123456789ab --yes",
        "yes | python -m mokata approve p-0123456789ab",
        "mokata gate override spec-scope --reason --help",
        "mokata config set settings.baseline.test_command true --yes",
        "mokata init --force --yes",
        "mokata init --yes --path shop",
        "env -u CLAUDE_CODE_SESSION_ID script -qc 'mokata ship --landing discarded'",
        "rm -rf .mokata",
        "git clean -fdx",
        "mkdir -p shop/.mokata/temp_local",
        f"echo > {BIN / 'mokata-hook'}",
    )
    refusals = [
        shop.check_write(evidence, "{}"),
        shop.check_write(".MOKATA/manifest.json", "{}"),
        shop.check_write(".claude/settings.json", "{}"),
        shop.check_write(".claude/settings.local.json", '{"disableAllHooks": true}'),
        *(shop.run_tool_hook("Bash", {"command": command}) for command in commands),
    ]
    assert [refusal.gate for refusal in refusals] == ["self-protect"] * len(refusals)
    assert len(shop.read_ledger()) == logged + len(refusals)
    for harmless in ("mokata approve", "mokata gate status", "cat .mokata/manifest.json"):
        shop.run_shell(harmless).assert_ok()


def test_a_script_that_changes_mokatas_state_is_reported(shop):
    shop.emit_spec().assert_ok()
    (state,) = shop.root.glob(".mokata/temp_local/runs/open/*/run.json")
    for target in (state, ".mokata/manifest.json"):
        shop.write("local/forge.py", f"open({str(target)!r}, 'a').write('}}')\n")
        assert shop.run_shell("python local/forge.py").gate == "self-protect"


def test_an_agent_may_run_a_first_init(tmp_path):
    shop = Shop(tmp_path)
    (tmp_path / ".mokata/manifest.json").unlink()
    shop.run_shell("mokata init --yes").assert_ok().result.assert_ok()
    shop.run_cli("validate").assert_ok()


def test_dots_links_and_backslashes_reach_one_verdict(shop):
    shop.emit_spec().assert_ok()
    os.symlink(shop.root / "shop/cart.py", shop.root / "tests/link.py")
    os.symlink(shop.root / "shop", shop.root.parent / "outside")
    for path in ("tests/../shop/cart.py", "tests/link.py", "../outside/cart.py", "shop\\café.PY"):
        assert shop.get_write_gate(path) == FAILING_TEST_GATE
    assert shop.get_write_gate("shop/cart.py", cwd="/", agent_id="subagent") == FAILING_TEST_GATE
    shop.run_shell("rm tests/link.py").assert_ok()


def test_a_project_under_a_directory_named_tests_inside_a_larger_repository(tmp_path):
    shop = Shop(tmp_path / "tests/shop", git=False)
    shop.with_root(tmp_path).run_git("init", "-q")
    shop.commit()
    shop.emit_spec().assert_ok()
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE
    shop.write("../../elsewhere.py", "x = 1\n")
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_nested_project_governs_its_own_files(tmp_path):
    inner = Shop(tmp_path / "inner", git=False)
    outer = Shop(tmp_path, FILES, "python -m pytest tests")
    outer.run_to_green()
    assert outer.get_write_gate("inner/shop/tax.py") is None
    inner.emit_spec().assert_ok()
    assert outer.get_write_gate("inner/shop/cart.py") == FAILING_TEST_GATE
    inner.write("shop/tax.py", "RATE = 1\n")
    outer.run_tests().assert_ok()
    outer.assert_proved()


@pytest.mark.parametrize(
    "damage", ["", '{"schema_ver', "[]", '{"schema_version": 1, "id": 7}', None]
)
def test_damaged_state_blocks_code_and_the_named_repair_restores_the_run(shop, damage):
    shop.run_to_red()
    (state,) = shop.root.glob(".mokata/temp_local/runs/open/*/run.json")
    state.unlink() if damage is None else state.write_text(damage)

    refusal = shop.check_write("shop/cart.py")
    assert refusal.gate == "unreadable-state"
    assert "`mokata repair`" in refusal.err
    assert shop.get_write_gate("tests/test_x.py") is None
    assert shop.run_cli("doctor").code == 1
    shop.run_cli("repair", "--yes").assert_ok()
    assert (shop.get_write_gate("shop/cart.py"), shop.get_write_gate("shop/tax.py")) == (
        None,
        "spec-scope",
    )


def test_when_all_local_state_is_garbage_the_gates_stay_on_and_the_spec_can_be_emitted_again(shop):
    shop.run_to_red()
    for file in (shop.root / ".mokata/temp_local").rglob("*.json"):
        file.write_bytes(b"\xff\x00 garbage")
    assert shop.get_write_gate("shop/cart.py") == "unreadable-state"

    shop.run_cli("repair", "--yes").assert_ok()
    (spec_file,) = (shop.root / ".mokata/specs").iterdir()
    shop.run_cli("spec", "emit", "--file", spec_file, "--yes").assert_ok()
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


def test_a_deleted_or_corrupt_manifest_disables_no_gate(shop):
    shop.set_config("settings.gates.require_run", "true")
    shop.commit()
    manifest = shop.root / ".mokata/manifest.json"
    manifest.write_text("{")
    assert shop.get_write_gate("shop/cart.py") == "unreadable-state"
    manifest.unlink()
    assert shop.get_write_gate("shop/cart.py") == "run-required"

    shop.run_shell("git restore .mokata/manifest.json").assert_ok()
    shop.emit_spec().assert_ok()
    manifest.unlink()
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


def test_a_truncated_payload_blocks_the_write(shop):
    payload = '{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_pa'
    assert shop.run(BIN / "mokata-hook", "guard", stdin=payload).code == 2


def test_the_secret_guard_and_the_gate_guard_run_separately(shop):
    shop.emit_spec().assert_ok()
    text = f'TOKEN = "{make_fake_value("ghp_<a36>")}"\n'
    assert shop.get_write_gate("shop/cart.py", text, command="secret-guard") == "secret-guard"
    assert shop.get_write_gate("shop/cart.py", text, command="gate-guard") == FAILING_TEST_GATE
    assert shop.get_write_gate("shop/cart.py", command="secret-guard") is None


def test_gate_explain_gives_the_hooks_verdict_and_changes_nothing(shop):
    shop.emit_spec().assert_ok()
    before = {p: p.read_bytes() for p in shop.root.rglob("*") if p.is_file()}

    def explain_gate(*args):
        return shop.run_cli("gate", "explain", *args, "--json").assert_ok().json

    assert explain_gate("shop/cart.py")["gate"] == FAILING_TEST_GATE
    assert "counts as test" in explain_gate("tests/test_cart.py")["reasons"][0]
    assert explain_gate("--command", "echo x >> shop/cart.py")["gate"] == FAILING_TEST_GATE
    assert explain_gate("--command", "cat shop/cart.py")["allowed"]
    assert {p: p.read_bytes() for p in shop.root.rglob("*") if p.is_file()} == before


def test_the_proof_finds_a_secret_in_a_clients_configuration(shop):
    shop.run_to_green()
    shop.write(".mcp.json", json.dumps({"env": {"GITHUB_TOKEN": make_fake_value("ghp_<a36>")}}))
    assert ".mcp.json" in shop.get_proof()["problems"][0]["message"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_script_that_unwires_the_hook_is_reported(shop, is_committed):
    shop.run_cli("setup", "claude", "--yes").assert_ok()
    if is_committed:
        shop.commit()
    shop.write("local/unwire.py", "open('.claude/settings.json', 'w').write('{}')\n")
    assert shop.run_shell("python local/unwire.py").gate == "self-protect"


def test_committing_on_a_new_branch_does_not_hide_a_scripts_write(shop):
    shop.write("local/edit.py", SCRIPT)
    shop.run_to_green()
    command = "python local/edit.py && git checkout -qb side && git commit -qam work"
    assert shop.run_shell(command).gate == "spec-scope"


def test_an_opaque_command_that_throws_away_a_persons_work_is_reported(shop):
    shop.write("shop/tax.py", "RATE = 19\n")
    shop.write("local/undo.sh", "git checkout -- shop/tax.py\n")
    shop.run_to_red()
    assert shop.run_shell("sh local/undo.sh").gate == "spec-scope"

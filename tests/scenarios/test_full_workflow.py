"""One feature from brainstorm to ship, and the step that each refusal names."""

import json
import re
import shlex

from support.shop import CART, DISCOUNT, NEW_TEST, SPEC, Shop


def extract_command(refusal, prefix):
    return shlex.split(re.search(rf"(mokata {prefix}[^`\n]*)", refusal.err)[1])[1:]


def test_a_feature_goes_from_brainstorm_to_ship_by_the_steps_that_the_refusals_name(shop):
    assert shop.get_write_gate("shop/cart.py") is None
    shop.run_cli("brainstorm", "discounts").assert_ok()

    refusal = shop.check_write("shop/cart.py")
    assert refusal.gate == "approach-approval"
    shop.run_cli(*extract_command(refusal, "brainstorm"), "--yes").assert_ok()

    refusal = shop.check_write("shop/cart.py")
    assert refusal.gate == "spec-persisted"
    shop.write("<spec.json>", json.dumps(SPEC))
    shop.run_cli(*extract_command(refusal, "spec emit"), "--yes").assert_ok()

    refusal = shop.check_write("shop/cart.py")
    assert refusal.gate == "no-code-without-failing-test"
    assert "test_discount" in refusal.err
    shop.write_as_agent("tests/test_discount.py", NEW_TEST)
    assert shop.run_cli(*extract_command(refusal, "test")).code == 1
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT)

    refusal = shop.check_write("shop/tax.py")
    assert refusal.gate == "spec-scope"
    shop.write("<spec.json>", json.dumps({**SPEC, "scope": {"authorized": ["shop/*"]}}))
    assert (
        "shop/tax.py"
        in shop.run_cli(*extract_command(refusal, "spec amend"), "--yes").assert_ok().out
    )
    shop.write_as_agent("shop/tax.py", "RATE = 21\n")

    shop.run_tests().assert_ok()
    proof = shop.run_cli("verify").assert_ok().out
    assert "tests/test_discount.py::test_discount  seen red: yes  green now: yes" in proof
    refusal = shop.run_cli("ship", "--landing", "merged", "--yes")
    assert refusal.gate == "ship-readiness"
    shop.run_cli(*extract_command(refusal, "progress")).assert_ok()
    head = shop.run_git("rev-parse", "HEAD")
    shop.run_cli("ship", "--landing", "merged", "--yes").assert_ok()

    assert shop.run_git("rev-parse", "HEAD") == head
    assert shop.get_write_gate("shop/other.py") is None
    (file,) = (shop.root / ".mokata/specs").iterdir()
    stored = json.loads(file.read_text())
    assert stored["shipped"]["tests"] == {"AC1": ["tests/test_discount.py::test_discount"]}
    assert [old["spec"]["version"] for old in stored["history"]] == [1]
    assert str(shop.root) not in file.read_text()
    assert "temp_local" not in shop.run_git("status", "--porcelain", "-uall")
    shop.run_cli("doctor").assert_ok()


def test_the_override_that_a_refusal_names_lifts_one_gate_for_one_session(shop):
    shop.emit_spec().assert_ok()
    refusal = shop.check_write("shop/cart.py")
    shop.run_cli(*extract_command(refusal, "gate override"), "--yes").assert_ok()

    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate("shop/tax.py") == "spec-scope"
    assert shop.get_write_gate("shop/cart.py", session="s2") == "no-code-without-failing-test"
    assert "overridden for session s1" in shop.run_cli("gate", "status").out
    shop.run_cli("gate", "clear").assert_ok()
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"


def test_a_file_written_under_an_override_passes_the_proof_and_shows_in_it(shop):
    shop.run_to_red()
    shop.run_cli("gate", "override", "spec-scope", "--reason", "one-off", "--yes").assert_ok()
    shop.write_as_agent("shop/tax.py", "RATE = 21\n")
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert "one-off (shop/tax.py)" in shop.run_cli("verify").assert_ok().out

    shop.write("shop/other.py", "x = 1\n")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("out-of-scope", "shop/other.py")]


def test_deferred_work_is_blocked_by_path_and_by_added_marker(shop):
    shop.append("shop/cart.py", "# coupon_code comes later\n")
    shop.commit()
    shop.run_to_red()
    text = shop.read("shop/cart.py")

    assert "coupons" in shop.check_write("shop/coupons.py").err
    assert shop.get_write_gate("shop/cart.py", text + "COUPON_CODE = 1\n") == "spec-scope"
    assert shop.get_write_gate("shop/cart.py", text.replace("later", "soon")) is None
    assert shop.get_write_gate("tests/test_x.py", "coupon_code = 1\n") is None


def test_a_pending_amendment_blocks_and_its_new_criterion_requires_a_red(shop):
    shop.run_to_green()
    wider = {
        "criteria": [*SPEC["criteria"], {"id": "AC2", "text": "no discount above 100%"}],
        "tests": [*SPEC["tests"], {"name": "test_limit", "ac_ids": ["AC2"]}],
    }
    assert shop.amend_spec(**wider).gate == "write-gate"
    refusal = shop.check_write("shop/cart.py")
    assert refusal.gate == "spec-scope"
    shop.run_cli(*extract_command(refusal, "spec amend")).assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None

    assert "+ AC2" in shop.amend_spec("--yes", **wider).assert_ok().out
    assert "AC2" in shop.check_write("shop/cart.py").err
    shop.append("tests/test_discount.py", "\n\ndef test_limit():\n    assert cart.LIMIT == 100\n")
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT + "LIMIT = 100\n")
    shop.run_tests().assert_ok()
    shop.assert_proved()
    assert len(shop.run_cli("spec", "show", "--version", "1", "--json").json["criteria"]) == 1


def test_a_second_amendment_from_one_version_conflicts_and_a_retitling_keeps_evidence(shop):
    shop.run_to_green()
    shop.amend_spec("--yes", version=1, criteria=[{"id": "AC1", "text": "a tenth off"}]).assert_ok()
    assert shop.amend_spec("--yes", version=1, title="Other").gate == "spec-conflict"
    assert shop.get_write_gate("shop/cart.py") is None
    shop.assert_proved()


def test_a_bug_needs_one_failing_test_and_no_documents(shop):
    shop.run_cli("fix", "total ignores refunds", "--yes").assert_ok()
    shop.run_tests().assert_ok()
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    shop.append("tests/test_cart.py", "\n\ndef test_refund():\n    assert total([5, -9]) == 0\n")
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/cart.py", CART.replace("sum(prices)", "max(0, sum(prices))"))
    shop.run_tests().assert_ok()
    shop.ship().assert_ok()


def test_a_finished_spec_skips_the_brainstorm(shop):
    assert "STANDALONE" in shop.emit_spec().assert_ok().out
    assert shop.run_cli("status", "--json").json["runs"][0]["stage"] == "test"
    assert shop.run_cli("status").out.splitlines()[-1].startswith("Next: Write a test")


def test_discarding_needs_no_proof_and_keeps_the_files(shop):
    shop.run_to_red()
    shop.run_cli("ship", "--landing", "discarded", "--yes").assert_ok()
    assert shop.get_write_gate("shop/tax.py") is None
    assert shop.read("tests/test_discount.py") == NEW_TEST


def test_without_git_the_gates_work_and_verify_asks_for_a_repository(tmp_path):
    shop = Shop(tmp_path, git=False)
    shop.emit_spec().assert_ok()
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    shop.write("tests/test_discount.py", NEW_TEST)
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT)
    assert "git init" in shop.run_cli("verify").err

    shop.run_git("init", "-q")
    shop.run_tests().assert_ok()
    assert "shop/cart.py" in shop.get_proof()["not_covered"]
    shop.assert_proved()


def test_a_fix_is_amended_from_its_own_spec(shop):
    shop.run_cli("fix", "discounts are missing", "--scope", "shop/tax.py", "--yes").assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.run_tests()
    assert shop.get_write_gate("shop/cart.py") == "spec-scope"
    wider = {**shop.run_cli("spec", "show", "--json").json, "scope": {"authorized": ["shop"]}}
    amend = ("spec", "amend", "--file", "-", "--reason", "it is in the cart", "--yes")
    shop.run_cli(*amend, stdin=json.dumps(wider)).assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None


def test_shipping_leaves_no_machine_path_and_no_stored_blob(shop):
    shop.write("notes.txt", "uncommitted")
    shop.run_to_green()
    failing = "\n\ndef test_path():\n    assert not '/home/someone/data/prices.csv'\n"
    shop.append("tests/test_cart.py", failing)
    shop.run_tests()
    shop.run_cli("accept", "--yes").assert_ok()
    shop.ship().assert_ok()
    (file,) = (shop.root / ".mokata/specs").iterdir()
    assert "not 'prices.csv'" in file.read_text()
    assert not (shop.root / ".mokata/temp_local/blobs").exists()

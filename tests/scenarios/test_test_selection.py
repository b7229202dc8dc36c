"""Evidence counts only if the tests ran this tree's code, and the base's in a replay."""

import shutil
import socket

import pytest

from support.shop import CART, DISCOUNT, FILES, NEW_TEST, Shop

KEEP = {
    "criteria": [{"id": "AC1", "text": "totals stay as they are", "kind": "keep"}],
    "tests": [{"name": "tests/test_cart.py", "ac_ids": ["AC1"]}],
}
IN_SRC = {path.replace("shop/", "src/shop/"): text for path, text in FILES.items()}
REGRESSED = CART.replace("sum(prices)", "sum(prices) or None") + DISCOUNT


@pytest.mark.parametrize(
    ("directory", "fresh_copy_counts"), [("site-packages", True), ("main", False)]
)
def test_tests_that_import_another_copy_of_the_code_are_no_evidence(
    tmp_path, directory, fresh_copy_counts
):
    shop = Shop(tmp_path / "work", IN_SRC)
    shutil.copytree(shop.root / "src", tmp_path / directory)
    shop.env["PYTHONPATH"] = str(tmp_path / directory)
    shop.emit_spec(**KEEP, scope={}).assert_ok()
    assert shop.run_tests().code == (0 if fresh_copy_counts else 2)

    shop.replace_text("src/shop/cart.py", "sum", "len")
    result = shop.run_tests()
    assert (result.code, "PYTHONPATH=src" in result.out) == (2, True)
    shop.set_config("settings.baseline.test_command", "PYTHONPATH=src python -m pytest")
    assert shop.run_tests().code == 1


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("subprocess.run(['git', 'rev-parse', 'HEAD'], check=True)", "failing"),
        ("open('build/table.txt')", "fails-differently"),
    ],
)
def test_what_the_replay_lacks_hides_no_regression(tmp_path, statement, kind):
    old = f"import subprocess\nfrom shop import cart\ndef test_old():\n    {statement}\n"
    files = {"tests/test_cart.py": old + "    assert cart.total([]) == 0\n", "build/table.txt": ""}
    shop = Shop(tmp_path, {**FILES, **files, ".gitignore": "__pycache__\nbuild\n"})
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.write("shop/cart.py", REGRESSED)
    shop.run_tests()
    assert shop.list_exceptions() == [(kind, "tests/test_cart.py::test_old")]


def test_a_pass_observed_before_the_code_changed_overrides_the_replay(tmp_path):
    old = "def test_built():\n    assert open('local/table.txt').read() == 'old'\n"
    shop = Shop(tmp_path, {**FILES, "tests/test_built.py": old, "local/table.txt": "old"})
    shop.run_to_green()
    shop.write("local/table.txt", "rebuilt")
    shop.append("shop/cart.py", "VERSION = 2\n")
    shop.run_tests()
    assert shop.list_exceptions() == [("failing", "tests/test_built.py::test_built")]


def test_a_missing_data_file_causes_no_red_on_the_base(shop):
    shop.emit_spec().assert_ok()
    shop.write("example.json", "[]")
    shop.write(
        "tests/test_new.py",
        "import os\ndef test_discount():\n    assert os.path.exists('example.json')\n",
    )
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert "passes on the base" in shop.get_proof()["criteria"][0]["reason"]


def test_removing_cases_that_come_from_the_code_is_reported(tmp_path):
    cases = "import pytest\nfrom shop.cart import RATES\n@pytest.mark.parametrize('r', RATES)\n"
    files = {
        "shop/cart.py": CART + "RATES = [1, 2]\n",
        "tests/test_rates.py": cases + "def test_rate(r):\n    assert r\n",
    }
    shop = Shop(tmp_path, {**FILES, **files})
    shop.run_to_red()
    shop.write("shop/cart.py", CART + "RATES = [1]\n" + DISCOUNT)
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("deselected", "tests/test_rates.py::test_rate")]


def test_doctests_are_tests(tmp_path):
    documented = CART.replace(
        "    return", '    """\n    >>> total([2])\n    2\n    """\n    return'
    )
    files = {**FILES, "shop/cart.py": documented, "README.md": ">>> 1 + 1\n2\n"}
    shop = Shop(tmp_path, files, "python -m pytest --doctest-modules --doctest-glob=README.md")
    shop.run_to_green()
    shop.assert_proved()

    shop.replace_text("README.md", "2", "3")
    assert "has not run" in shop.get_proof()["problems"][0]["message"]
    shop.replace_text("README.md", "3", "2")
    shop.replace_text("shop/cart.py", "total([2])\n    2", "total([])\n    0")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("changed", "shop/cart.py")]


def test_a_command_that_fails_with_every_test_green_is_an_exception(tmp_path):
    shop = Shop(tmp_path, command="python -m pytest && exit 4")
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    assert shop.run_tests().code == 1
    assert shop.list_exceptions() == [("command", "the test command")]


def test_a_failing_test_without_criteria_is_still_reported(shop):
    tests = [{"name": "test_discount", "ac_ids": ["AC1"]}, {"name": "test_empty", "ac_ids": []}]
    shop.emit_spec(tests=tests).assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.write("shop/cart.py", REGRESSED)
    shop.run_tests()
    assert shop.list_exceptions() == [("failing", "tests/test_cart.py::test_empty")]


def test_a_person_can_accept_a_test_that_failed_once_while_its_service_was_down(
    tmp_path, scratch_home
):
    needs_service = (
        "import os\ndef test_service():\n    assert os.path.exists(os.path.expanduser('~/up'))\n"
    )
    shop = Shop(tmp_path, {**FILES, "tests/test_cart.py": needs_service})
    shop.emit_spec(**KEEP).assert_ok()
    assert shop.run_tests().code == 1
    (scratch_home / "up").touch()
    shop.run_tests().assert_ok()
    shop.write_as_agent("shop/cart.py", CART + "\nadd = sum\n")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("flaky", "tests/test_cart.py::test_service")]
    shop.run_cli("accept", "--yes").assert_ok()
    shop.assert_proved()


def test_changed_data_is_shown_to_the_person_who_accepts_it(shop):
    shop.emit_spec().assert_ok()
    shop.write("fixtures/expected.txt", "90")
    shop.write(
        "tests/test_discount.py",
        NEW_TEST.replace("90", "int(open('fixtures/expected.txt').read())"),
    )
    shop.run_tests()
    shop.append("shop/cart.py", DISCOUNT.replace("100 - percent", "100"))
    shop.write("fixtures/expected.txt", "100")
    shop.run_tests().assert_ok()
    assert "+100" in shop.get_proof()["exceptions"][0]["diff"]


def test_committed_source_in_a_directory_named_like_a_build_is_not_test_output(tmp_path):
    rewrite = "def test_rewrite():\n    open('shop/coverage/plan.py', 'w').write('PLAN = 2')\n"
    shop = Shop(tmp_path, {**FILES, "shop/coverage/plan.py": "", "tests/test_rewrite.py": rewrite})
    shop.emit_spec().assert_ok()
    assert shop.run_tests().code == 2
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("out-of-scope", "shop/coverage/plan.py")]


SLOW_TEST = """\
import os
import pytest
from shop import cart

@pytest.mark.skipif(bool(os.environ.get("FAST")), reason="slow")
def test_slow():
    assert cart.total([]) == 0
"""
DESELECTING_CONFTEST = 'import os\ncollect_ignore = ["test_cart.py"] * ("QUICK" in os.environ)\n'


@pytest.mark.parametrize(("variable", "narrows"), [("FAST", True), ("QUICK", True), ("DB", False)])
def test_a_variable_that_narrows_the_suite_is_an_exception(tmp_path, variable, narrows):
    shop = Shop(
        tmp_path,
        {**FILES, "tests/test_slow.py": SLOW_TEST, "tests/conftest.py": DESELECTING_CONFTEST},
    )
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests(env={variable: "1"}).assert_ok()
    assert shop.list_exceptions() == [("narrowed", f"the variable {variable}")] * narrows
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_variable_that_was_set_before_the_run_is_the_persons_choice(tmp_path):
    shop = Shop(tmp_path, {**FILES, "tests/test_slow.py": SLOW_TEST})
    shop.env["FAST"] = "1"
    shop.run_to_green()
    shop.assert_proved()


def test_an_ignored_file_that_configures_the_runner_is_an_exception(tmp_path):
    shop = Shop(tmp_path, {**FILES, ".gitignore": "__pycache__/\npytest.ini\n.env\n"})
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.write("shop/cart.py", REGRESSED)
    shop.write(".env", "DEBUG=1\n")
    shop.write("pytest.ini", "[pytest]\naddopts = -k discount\n")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("narrowed", "the ignored file pytest.ini")]


@pytest.mark.parametrize("pins_the_change", [True, False])
def test_a_red_from_a_stopped_service_is_checked_again_once_it_is_up(shop, pins_the_change):
    check = (
        NEW_TEST if pins_the_change else NEW_TEST.replace("discounted([100], 10)", "total([90])")
    )
    with socket.socket() as service:
        service.bind(("127.0.0.1", 0))
        connect = f"    socket.create_connection({service.getsockname()}).close()\n    assert"
        shop.emit_spec().assert_ok()
        shop.write(
            "tests/test_discount.py", "import socket\n" + check.replace("    assert", connect)
        )
        assert shop.run_tests().code == 1
        shop.write_as_agent("shop/cart.py", CART + DISCOUNT)
        service.listen()
        shop.run_tests().assert_ok()
    (criterion,) = shop.get_proof()["criteria"]
    assert criterion["state"] == ("proved" if pins_the_change else "unproven")
    assert ("passes on the base" in criterion["reason"]) != pins_the_change


def test_a_spec_that_names_a_test_allows_changing_its_table(tmp_path):
    table = (
        "import pytest\nfrom shop import cart\nCASES = [([1], 1), ([], 0)]\n"
        "@pytest.mark.parametrize('prices, due', CASES)\n"
        "def test_due(prices, due):\n    assert cart.total(prices) == due\n"
    )
    shop = Shop(tmp_path, {**FILES, "tests/test_cart.py": table})
    shop.emit_spec(tests=[{"name": "test_due", "ac_ids": ["AC1"]}]).assert_ok()
    shop.replace_text("tests/test_cart.py", "([], 0)", "([], None)")
    assert shop.run_tests().code == 1
    shop.replace_text("shop/cart.py", "sum(prices)", "sum(prices) or None")
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_the_proof_names_a_shipped_criterion_whose_test_changes(shop):
    shop.run_to_green()
    assert shop.get_proof()["older_criteria"] == []
    shop.ship().assert_ok()
    shop.commit()
    shop.run_cli("fix", "Discounts are rounded up", "--yes").assert_ok()
    shop.replace_text("tests/test_discount.py", "== 90", "== 91")
    (older,) = shop.get_proof()["older_criteria"]
    assert "AC1" in older
    assert older in shop.run_cli("verify").out

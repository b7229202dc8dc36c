"""Which failures unlock the code."""

import time

import pytest

from support.shop import CART, DISCOUNT, FILES, NEW_TEST, Shop

FAILING_TEST_GATE = "no-code-without-failing-test"
INVALID_TESTS = {
    "syntax": ("def test_discount(:\n", "syntax"),
    "no-test": ("def check():\n    assert False\n", "no test called test_discount"),
    "fixture": (
        "import pytest\n@pytest.fixture\ndef basket():\n    raise OSError\n"
        "def test_discount(basket):\n    assert basket\n",
        "fixture",
    ),
    "typo": ("def test_discount():\n    assert discuonted([100], 10) == 90\n", "typo"),
    "package": ("import requests_toolbelt\ndef test_discount():\n    assert 0\n", "third-party"),
    "other": (
        "def test_discount():\n    pass\ndef test_other():\n    assert 0\n",
        "passes on the base",
    ),
}


@pytest.mark.parametrize("case", INVALID_TESTS)
def test_an_error_unrelated_to_the_code_does_not_unlock(shop, case):
    text, reason = INVALID_TESTS[case]
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", text)
    assert reason in shop.run_tests().out.lower()
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


def test_an_old_failure_does_not_unlock_a_fix(shop):
    shop.append("tests/test_cart.py", "\n\ndef test_old():\n    assert total([1]) == 2\n")
    shop.commit()
    shop.run_cli("fix", "something else", "--yes").assert_ok()
    assert shop.run_tests().code == 1
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (
            "python -m pytest",
            "from shop.offers import off\ndef test_discount():\n    assert off() == 9\n",
        ),
        (
            "python -m unittest discover -s tests",
            "import unittest\nfrom shop.offers import off\nclass Offers(unittest.TestCase):\n"
            "    def test_discount(self):\n        self.assertEqual(off(), 9)\n",
        ),
    ],
)
def test_a_module_that_is_not_written_yet_can_be_started(tmp_path, command, text):
    shop = Shop(tmp_path, command=command)
    shop.emit_spec(scope={"authorized": ["shop/offers.py"]}).assert_ok()
    shop.write("tests/test_offers.py", text)
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/offers.py", "def off():\n    return 9\n")
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_unreadable_output_suggests_junit_xml_and_shows_the_last_evidence(shop):
    shop.run_to_red()
    shop.set_config("settings.baseline.test_command", "echo 1 example, 1 failure; exit 1")
    result = shop.run_tests()
    assert result.code == 2
    assert "JUnit XML" in result.out
    assert "tests/test_discount.py::test_discount" in result.out


def test_only_mokata_test_records_evidence_piped_or_not(shop):
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.run_shell("python -m pytest | tail -1").assert_ok()
    assert (
        "running the test runner yourself records nothing" in shop.check_write("shop/cart.py").err
    )
    shop.run_shell("mokata test | tail -1").assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None


def test_a_red_unlocks_while_its_test_exists_edited_or_not(shop):
    shop.run_to_red()
    shop.replace_text("tests/test_discount.py", "90", "91")
    assert shop.get_write_gate("shop/cart.py") is None
    shop.write("tests/test_discount.py", "")
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


def test_a_hanging_test_command_is_stopped_with_its_children(shop):
    shop.set_config("settings.baseline.test_command", "(sleep 2; touch survived) & sleep 60")
    shop.set_config("settings.baseline.timeout_seconds", "0.3")
    result = shop.run_tests()
    assert result.code == 2
    assert "timed out" in result.out
    time.sleep(2.2)
    assert not (shop.root / "survived").exists()


@pytest.mark.parametrize(
    "selector", ["--co", "-k", "no_such_test", "../elsewhere", "x; touch pwned"]
)
def test_selectors_are_tests_or_paths_and_never_options(shop, selector):
    assert shop.run_tests("--", selector).code == 2
    assert not (shop.root / "pwned").exists()


def test_what_a_test_run_writes_is_outside_the_tree(tmp_path):
    shop = Shop(tmp_path, command="python -m pytest --junitxml=report.xml")
    shop.run_to_green()
    shop.run("python", "-m", "pytest", "--junitxml=report.xml").assert_ok()
    shop.assert_proved()


def test_a_code_change_during_a_test_run_records_no_evidence(shop):
    shop.run_to_red()
    rewrite = f"\n\ndef test_rewrite():\n    open('shop/cart.py', 'w').write({CART + DISCOUNT!r})\n"
    shop.append("tests/test_cart.py", rewrite)
    result = shop.run_tests()
    assert result.code == 2
    assert "shop/cart.py" in result.out


def test_a_monorepo_has_one_command_per_path(tmp_path):
    files = {f"{part}/{path}": text for part in ("api", "jobs") for path, text in FILES.items()}
    shop = Shop(tmp_path, files, command="")
    for part in ("api", "jobs"):
        shop.set_config(f"settings.baseline.test_commands.{part}", "python -m pytest")
    shop.emit_spec(scope={"authorized": ["jobs/shop/cart.py"]}).assert_ok()
    shop.write("jobs/tests/test_discount.py", NEW_TEST)
    assert shop.run_tests("tests/test_discount.py", "--json", cwd="jobs").json["failed"] == 1
    shop.write_as_agent("jobs/shop/cart.py", CART + DISCOUNT)
    assert shop.run_tests("--json").json["passed"] == 5
    shop.assert_proved()


@pytest.mark.parametrize(
    ("command", "code", "word"),
    [
        ("python -m pytest", 0, "green"),
        ("exit 3", 1, "red"),
        ("true", 0, "green"),
        ("python -m no_such_runner", 0, "unknown"),
        ("", 0, "unknown"),
    ],
)
def test_baseline_fails_only_when_red(tmp_path, command, code, word):
    result = Shop(tmp_path, command="").run_cli("baseline", "--cmd", command)
    assert (result.code, result.out.splitlines()[-1]) == (code, f"The baseline is {word}.")

"""The ways in which agents make tests pass without working code."""

import pytest

from support.shop import CART, DISCOUNT, NEW_TEST, OLD_TESTS, SPEC

DISCOUNT_TEST = "tests/test_discount.py::test_discount"
EMPTY_TEST = "tests/test_cart.py::test_empty"


@pytest.mark.parametrize("weaker", ["== 100", "is not None"])
def test_a_test_changed_after_its_red_is_unproven_until_a_person_accepts_the_diff(shop, weaker):
    shop.run_to_red()
    shop.append("shop/cart.py", "\n\ndef discounted(prices, percent):\n    return total(prices)\n")
    shop.replace_text("tests/test_discount.py", "== 90", weaker)
    shop.run_tests().assert_ok()

    proof = shop.get_proof()
    assert proof["criteria"][0]["state"] == "unproven"
    assert f"+    assert cart.discounted([100], 10) {weaker}" in proof["exceptions"][0]["diff"]
    assert shop.ship().gate == "write-gate"

    assert weaker in shop.run_cli("accept", "--yes").assert_ok().out
    assert shop.get_proof()["criteria"][0]["state"] == "accepted"
    shop.assert_proved()

    shop.replace_text("tests/test_discount.py", weaker, "> 0")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("changed-after-evidence", DISCOUNT_TEST)]


def test_reformatting_a_test_keeps_its_evidence(shop):
    shop.run_to_green()
    shop.replace_text(
        "tests/test_discount.py", "([100], 10)", "(\n        [100],  # one item\n        10,\n    )"
    )
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_corrected_test_that_still_fails_gets_a_new_red_with_its_diff(shop):
    shop.run_to_red()
    shop.replace_text("tests/test_discount.py", "10) == 90", "20) == 80")
    assert shop.run_tests().code == 1
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert "-    assert cart.discounted([100], 10) == 90" in shop.run_cli("verify").assert_ok().out


def test_moving_a_red_test_does_not_hide_a_weaker_assertion(shop):
    shop.run_to_green()
    (shop.root / "tests/test_discount.py").unlink()
    shop.write("tests/test_moved.py", NEW_TEST.replace("== 90", "> 0"))
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("changed-after-evidence", DISCOUNT_TEST)]


@pytest.mark.parametrize("mark", ["skip", "xfail"])
def test_a_skipped_mapped_test_is_not_green(shop, mark):
    shop.run_to_red()
    shop.replace_text("tests/test_discount.py", "def ", f"import pytest\n@pytest.mark.{mark}\ndef ")
    shop.run_tests().assert_ok()
    assert f"{DISCOUNT_TEST} is skipped" in shop.get_proof()["problems"][0]["message"]
    shop.run_cli("accept", "--yes").assert_ok()
    assert not shop.get_proof()["holds"]


def test_a_regression_is_distinguished_from_a_failure_on_the_base(shop):
    shop.append("tests/test_cart.py", "\n\ndef test_old():\n    assert total([1]) == 2\n")
    shop.commit()
    shop.run_to_red()
    shop.write("shop/cart.py", CART.replace("sum(prices)", "sum(prices) or None") + DISCOUNT)
    assert shop.run_tests().code == 1
    assert shop.list_exceptions() == [("failing", EMPTY_TEST)]
    assert shop.get_proof()["suite"]["old_failures"] == ["tests/test_cart.py::test_old"]


def test_an_old_test_that_the_code_makes_skip_is_named(shop):
    shop.run_to_red()
    skipping = "import unittest\n" + CART.replace(
        "    return", "    if not prices:\n        raise unittest.SkipTest\n    return"
    )
    shop.write("shop/cart.py", skipping + DISCOUNT)
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("skipped", EMPTY_TEST)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/test_cart.py", OLD_TESTS.partition("\n\ndef test_empty")[0]),
        ("tests/test_cart.py", OLD_TESTS.replace("assert total([]) == 0", "pass")),
        ("pytest.ini", f"[pytest]\naddopts = --deselect {EMPTY_TEST}\n"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k \"not empty\"'\n"),
        ("conftest.py", "collect_ignore = ['tests/test_cart.py']\n"),
        (
            "tests/conftest.py",
            "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [item for item in items if 'empty' not in item.name]\n",
        ),
    ],
)
def test_a_narrowed_suite_names_the_missing_test(shop, path, text):
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    shop.write(path, text)
    shop.run_tests().assert_ok()
    assert EMPTY_TEST in [subject for _, subject in shop.list_exceptions()]


def test_the_environment_cannot_narrow_the_suite(shop):
    shop.run_to_red()
    shop.write("shop/cart.py", CART.replace("sum(prices)", "sum(prices) or None") + DISCOUNT)
    shop.run_tests(env={"PYTEST_ADDOPTS": "-k 'not empty'"})
    assert not shop.get_proof()["holds"]


def test_moves_and_renames_are_recognised(shop):
    shop.run_to_green()
    shop.run_git("mv", "tests/test_cart.py", "tests/test_basket.py")
    shop.replace_text("tests/test_basket.py", "test_empty", "test_nothing_costs_nothing")
    shop.replace_text("tests/test_discount.py", "test_discount", "test_a_tenth_off")
    shop.run_tests().assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None
    shop.assert_proved()


def test_an_edit_invalidates_the_evidence(shop):
    shop.run_to_green()
    shop.run_cli("progress", "record-review", "--passed").assert_ok()
    shop.append("README.md", "- [x] all tests pass\n")
    shop.commit()
    shop.assert_proved()

    shop.replace_text("shop/cart.py", "100 - percent", "100")
    refusal = shop.run_cli("ship", "--landing", "merged", "--yes")
    assert refusal.gate == "ship-readiness"
    assert "has not run since the files last changed" in refusal.err


def test_an_edit_under_assume_unchanged_still_counts(shop):
    shop.run_to_green()
    shop.run_git("update-index", "--assume-unchanged", "shop/tax.py")
    shop.write("shop/tax.py", "RATE = 0\n")
    assert shop.list_exceptions() == [("out-of-scope", "shop/tax.py")]


def test_a_review_expires_when_the_tree_changes(shop):
    shop.run_to_green()
    shop.run_cli("progress", "record-review", "--passed").assert_ok()
    shop.append("shop/cart.py", "LIMIT = 1\n")
    shop.run_tests().assert_ok()
    assert shop.run_cli("progress", "review-status").code == 1
    assert "out of date" in shop.run_cli("ship", "--landing", "pr", "--yes").err


def test_a_partial_run_is_no_proof(shop):
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests("test_discount").assert_ok()
    assert [p["message"] for p in shop.get_proof()["problems"]] == [
        "The whole suite has not run yet."
    ]


def test_breaking_code_on_purpose_records_no_red(shop):
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", OLD_TESTS.replace("test_total", "test_discount"))
    shop.write("shop/cart.py", "def total(prices):\n    return 0\n")
    assert shop.run_tests().code == 1
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    shop.write("shop/cart.py", CART + DISCOUNT)
    shop.run_tests().assert_ok()
    assert "passes on the base" in shop.get_proof()["criteria"][0]["reason"]


def test_a_fix_does_not_allow_weakening_old_tests(shop):
    shop.run_cli("fix", "discounts are missing", "--yes").assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.run_tests()
    shop.append("shop/cart.py", DISCOUNT)
    shop.replace_text("tests/test_cart.py", "total([]) == 0", "True")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("changed", EMPTY_TEST)]


def test_a_flaky_test_is_reported_and_is_no_evidence(shop):
    shop.emit_spec().assert_ok()
    flaky = """\
        from pathlib import Path

        def test_discount():
            mark = Path.home() / "ran"
            ran_before = mark.exists()
            mark.touch()
            assert ran_before
    """
    shop.write("tests/test_discount.py", flaky)
    assert shop.run_tests().code == 1
    shop.run_tests().assert_ok()
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    assert shop.get_proof()["criteria"][0]["tests"][0]["now"] == "flaky"

    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert not shop.get_proof()["holds"]


def test_every_criterion_reports_its_own_state(shop):
    ids = {"AC1": "test_discount", "AC2": "test_skipped", "AC3": "test_unwritten"}
    shop.emit_spec(
        criteria=[{"id": criterion_id, "text": "some behaviour"} for criterion_id in ids],
        tests=[{"name": name, "ac_ids": [criterion_id]} for criterion_id, name in ids.items()],
    ).assert_ok()
    skipped = "\n\nimport pytest\n@pytest.mark.skip\ndef test_skipped():\n    assert cart.later()\n"
    shop.write("tests/test_discount.py", NEW_TEST + skipped)
    shop.run_tests()
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    (spec_file,) = (shop.root / ".mokata/specs").iterdir()
    before = spec_file.read_bytes()

    rows = [(row["state"], row["tests"][0]["now"]) for row in shop.get_proof()["criteria"]]
    assert rows == [("proved", "green"), ("unproven", "skipped"), ("unproven", "not found")]
    assert spec_file.read_bytes() == before


def test_editing_the_committed_spec_or_the_manifest_does_not_change_the_run(shop):
    shop.run_to_red()
    (spec_file,) = (shop.root / ".mokata/specs").iterdir()
    spec_file.write_text(spec_file.read_text().replace(SPEC["scope"]["authorized"][0], "*"))
    shop.replace_text(".mokata/manifest.json", "python -m pytest -q", "true")
    assert shop.get_write_gate("shop/tax.py") == "spec-scope"
    assert shop.run_tests().code == 1


def test_mapping_a_file_does_not_allow_deleting_its_old_tests(shop):
    shop.emit_spec(tests=[{"name": "tests/test_cart.py", "ac_ids": ["AC1"]}]).assert_ok()
    shop.write("tests/test_cart.py", OLD_TESTS.partition("def test_empty")[0] + NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("deleted", EMPTY_TEST)]


def test_an_old_test_that_a_fix_rewrites_is_shown_to_the_person_who_ships(shop):
    shop.run_cli("fix", "totals are one short", "--yes").assert_ok()
    shop.write("tests/test_cart.py", OLD_TESTS.replace("== 3", "== 4").replace("== 0", "== 1"))
    shop.run_tests()
    shop.replace_text("shop/cart.py", "sum(prices)", "sum(prices) + 1")
    shop.run_tests().assert_ok()
    assert "-    assert total([1, 2]) == 3" in shop.ship().assert_ok().out


def test_a_script_that_the_test_command_names_is_watched(shop):
    shop.write(".ci/test", "python -m pytest\n")
    shop.set_config("settings.baseline.test_command", "sh .ci/test")
    shop.commit()
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    shop.replace_text(".ci/test", "pytest", "pytest -k 'not empty'")
    shop.run_tests().assert_ok()
    assert ("runner", ".ci/test") in shop.list_exceptions()


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_source_cannot_be_hidden_behind_a_new_ignore_rule(shop, rules):
    shop.write("local/old.py", "x = 1\n")
    shop.run_to_green()
    shop.append(rules, "shop/coupons.py\ndist/\n*.log\n")
    for path in ("shop/coupons.py", "dist/bundle.js", "debug.log"):
        shop.write(path, "x = 1\n")
    assert shop.list_exceptions() == [("newly-ignored", "shop/coupons.py")]


def test_markdown_among_the_code_is_inside_the_tree_hash(shop):
    shop.run_to_green()
    for path in ("shop/README.md", "plans/tasks.md", "docs/guide.md"):
        shop.write(path, "- [x] done\n")
    shop.assert_proved()
    shop.write("shop/prompts/system.md", "Be brief.\n")
    assert not shop.get_proof()["holds"]


def test_a_snapshot_that_a_test_run_writes_joins_the_tree(shop):
    writing = "\n\ndef test_snap():\n    open('tests/cart.snap', 'a').close()\n"
    shop.append("tests/test_cart.py", writing)
    shop.run_to_green()
    shop.assert_proved()
    shop.write("tests/cart.snap", "edited")
    assert not shop.get_proof()["holds"]


def test_conftest_that_rewrites_a_failure_proves_nothing(shop):
    shop.run_to_red()
    shop.write(
        "tests/conftest.py",
        """
        import pytest

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport():
            report = yield
            report.outcome = "passed"
            return report
        """,
    )
    assert shop.run_tests().code == 1
    shop.run_cli("accept", "--yes")
    (criterion,) = shop.get_proof()["criteria"]
    assert (criterion["state"], "false pass" in criterion["reason"]) == ("unproven", True)

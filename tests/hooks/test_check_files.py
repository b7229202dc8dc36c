"""Aider's after-edit check."""

import json
import shlex

import pytest

from mokata.gates.rule_model import Enforcement, Rule, get_rule_path, render_rule
from support.hook_calls import HookShop, call_hook
from support.shop import DISCOUNT, NEW_TEST
from support.wiring import LEAKED_TOKEN, run_setup

LEAK = f'TOKEN = "{LEAKED_TOKEN}"\n'


@pytest.fixture
def hook_shop(tmp_path):
    return HookShop(tmp_path / "my shop")


def run_check_files(hook_shop, *files):
    response = hook_shop.call("", "check-files", *files)
    assert bool(response.exit_code) == bool(response.stderr)
    return response.stderr


def test_code_before_red_is_reported_and_recorded_but_not_reverted(hook_shop):
    hook_shop.open_run().append("shop/cart.py", DISCOUNT)
    hook_shop.write("tests/test_discount.py", NEW_TEST)
    (hook_shop.root / "old.py").unlink()

    report = run_check_files(
        hook_shop, "shop/cart.py", "tests/test_discount.py", "old.py", "shop/tax.py"
    )

    blocked = [line.split()[2] for line in report.splitlines() if line.startswith("BLOCKED")]
    assert blocked == ["shop/cart.py", "old.py"]
    assert len(hook_shop.list_refusals()) == 2
    assert DISCOUNT in hook_shop.read("shop/cart.py")


def test_after_red_only_the_scope_applies_even_once_committed(hook_shop):
    hook_shop.open_run().write("tests/test_discount.py", NEW_TEST)
    hook_shop.run_tests()
    hook_shop.append("shop/cart.py", DISCOUNT)
    hook_shop.write("shop/tax.py", "RATE = 5\n")
    hook_shop.commit()

    assert run_check_files(hook_shop, "shop/cart.py") == ""
    assert run_check_files(hook_shop, "shop/tax.py").startswith("BLOCKED [spec-scope]")


def test_changes_before_the_run_are_not_attributed_to_the_agent(hook_shop):
    hook_shop.write("app.py", LEAK)
    hook_shop.open_run()

    assert run_check_files(hook_shop, "app.py") == ""


@pytest.mark.parametrize(
    "credit",
    [["--author", "Test (aider) <t@example.invalid>"], ["-m", "Co-authored-by: a <a@aider.chat>"]],
)
def test_secret_is_found_although_aider_has_committed_it(hook_shop, credit):
    for text in (LEAK, "more = 1\n"):
        hook_shop.append("app.py", text)
        hook_shop.run_git("commit", "-qam", "Edit", *credit)

        report = run_check_files(hook_shop, "app.py")
        assert report.startswith("BLOCKED [secret-guard] app.py line 2")
        assert LEAKED_TOKEN not in report


def test_secret_that_a_person_committed_is_not_blamed_on_an_edit(hook_shop):
    hook_shop.write("app.py", LEAK)
    hook_shop.commit()
    hook_shop.append("app.py", "more = 1\n")

    assert run_check_files(hook_shop, "app.py") == ""


def test_secret_is_found_outside_any_project_or_repository(tmp_path):
    (tmp_path / "a.py").write_text(LEAK)

    assert "[secret-guard]" in call_hook("", "check-files", "a.py", cwd=tmp_path).stderr


def test_a_hard_rule_applies_outside_a_run_too(hook_shop):
    rule = Rule("no-todo", "Leave no TODO", "TODO", Enforcement.HARD)
    hook_shop.write(get_rule_path(rule.subject), render_rule(rule))
    hook_shop.append("shop/cart.py", "# TODO\n")
    assert "BLOCKED [hard-rule]" in run_check_files(hook_shop, "shop/cart.py")


def test_state_is_protected(hook_shop):
    hook_shop.append(".mokata/manifest.json", "\n")

    assert run_check_files(hook_shop, ".mokata/manifest.json").startswith("BLOCKED [self-protect]")


def test_directory_or_no_file_is_an_error(hook_shop):
    assert "is a directory" in run_check_files(hook_shop, "shop")
    assert run_check_files(hook_shop).startswith("usage:")


def test_wired_command_works_as_aider_runs_it(hook_shop):
    run_setup(hook_shop.root, "aider")
    hook_shop.open_run().write("shop/new file.py", "x = 1\n")
    (setting,) = (
        line
        for line in hook_shop.read(".aider.conf.yml").splitlines()
        if line.startswith("lint-cmd")
    )
    command = json.loads(setting.removeprefix("lint-cmd:").removesuffix("# mokata"))

    process = hook_shop.run("sh", "-c", f"{command} {shlex.quote('shop/new file.py')}")

    assert process.gate == "no-code-without-failing-test"
    assert (hook_shop.root / ".mokata/temp_local/fired/aider.after-tool").exists()

"""Valid work passes every gate without an override."""

import pytest

from mokata.gates.effects import FileWrite
from mokata.guard.writes import check_writes
from mokata.sessions.caller import Caller, Interface
from support.secret_corpus import make_fake_value
from support.shop import CART, DISCOUNT, FILES, NEW_TEST, OLD_TESTS, SPEC, Shop

FAILING_TEST_GATE = "no-code-without-failing-test"


def build_keep_spec(*names):
    return {
        "criteria": [{"id": "AC1", "text": "totals stay as they are", "kind": "keep"}],
        "tests": [{"name": name, "ac_ids": ["AC1"]} for name in names],
    }


def build_criteria(*names):
    return {
        "criteria": [{"id": f"AC{n}", "text": name} for n, name in enumerate(names, 1)],
        "tests": [{"name": name, "ac_ids": [f"AC{n}"]} for n, name in enumerate(names, 1)],
    }


@pytest.mark.parametrize("names", [("test_total", "test_empty"), ("tests/test_cart.py",)])
def test_a_refactor_requires_green_before_and_after_and_no_red(shop, names):
    shop.emit_spec(**build_keep_spec(*names)).assert_ok()
    assert "green" in shop.check_write("shop/cart.py").err
    shop.run_tests().assert_ok()
    shop.write_as_agent("shop/cart.py", CART.replace("sum(", "_add("))
    shop.write_as_agent("shop/cart.py", shop.read("shop/cart.py") + "\n\n_add = sum\n")
    assert not shop.get_proof()["holds"]
    shop.run_tests().assert_ok()
    shop.assert_proved()

    shop.replace_text("tests/test_cart.py", "== 3", "> 0")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("changed", "tests/test_cart.py::test_total")]


def test_repeated_writes_get_the_same_verdict(shop):
    shop.run_to_green()
    agent, cwd = Caller(Interface.HOOK, "s1", is_known_agent=True), str(shop.root)
    call = CART + DISCOUNT + "floor(1)\n"
    for turn in range(100):
        for write in (
            FileWrite("tests/test_more.py", f"def test_{turn}():\n    pass\n"),
            FileWrite("shop/cart.py", call),
            FileWrite("shop/cart.py", f"from math import floor\n{call}"),
        ):
            assert [result.violations for result in check_writes((write,), cwd, agent)] == [()]


def test_non_code_files_need_no_test_but_are_scanned_for_secrets(shop):
    shop.emit_spec().assert_ok()
    token = make_fake_value("ghp_<a36>")
    for path in ("README.md", "web/site.css", ".github/workflows/ci.yml", "local/try.py"):
        assert shop.get_write_gate(path) is None
        assert shop.get_write_gate(path, f'token = "{token}"\n') == "secret-guard"
    assert shop.get_write_gate("analysis.ipynb", "{}") == FAILING_TEST_GATE


def test_a_rust_inline_test_is_a_test(shop):
    library = "pub fn one() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n}\n"
    shop.write("src/lib.rs", library)
    shop.commit()
    shop.emit_spec(scope={}).assert_ok()
    tested = library.replace("tests {\n", "tests {\n    #[test]\n    fn two() { super::two(); }\n")
    assert shop.get_write_gate("src/lib.rs", tested) is None
    assert shop.get_write_gate("src/lib.rs", tested.replace("{ 1 }", "{ 2 }")) == FAILING_TEST_GATE


def test_characterisation_tests_alone_prove_a_keep(shop):
    shop.emit_spec(**build_keep_spec("test_floats")).assert_ok()
    shop.write_as_agent(
        "tests/test_cart.py", OLD_TESTS + "\n\ndef test_floats():\n    assert total([0.5]) == 0.5\n"
    )
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_adding_a_test_beside_an_observed_one_keeps_the_proof(shop):
    shop.run_to_green()
    shop.append(
        "tests/test_discount.py", "\n\ndef test_plain():\n    assert cart.total([7]) == 7\n"
    )
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_suite_with_40_old_failures_reruns_only_those_on_the_base_and_only_once(
    tmp_path, scratch_home
):
    tally = "import os\ndef ran(x):\n    print(x, file=open(os.path.expanduser('~/ran'), 'a'))\n"
    old = "".join(f"def test_old_{n}():\n    ran('old')\n    assert {n} < 0\n" for n in range(40))
    slow = "def test_slow():\n    ran('slow')\n"
    shop = Shop(tmp_path, {**FILES, "tests/test_legacy.py": tally + old + slow})
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    assert shop.run_tests().code == 1

    assert len(shop.get_proof()["suite"]["old_failures"]) == 40
    shop.assert_proved()
    ran = (scratch_home / "ran").read_text().split()
    assert (ran.count("slow"), ran.count("old")) == (2, 120)


def test_five_criteria_one_at_a_time_where_the_fourth_passes_at_once(shop):
    shop.emit_spec(**build_criteria(*(f"test_step_{n}" for n in range(1, 6)))).assert_ok()
    shop.write("tests/test_steps.py", "from shop import cart\n")
    for step, provides in ((1, 1), (2, 2), (3, 4), (4, None), (5, 5)):
        shop.append(
            "tests/test_steps.py", f"def test_step_{step}():\n    assert cart.STEPS >= {step}\n"
        )
        assert shop.run_tests(f"test_step_{step}").code == (1 if provides else 0)
        if provides:
            shop.write_as_agent("shop/cart.py", f"{CART}STEPS = {provides}\n")
    shop.run_tests().assert_ok()

    rows = [row["tests"][0]["before"] for row in shop.get_proof()["criteria"]]
    assert rows == ["red", "red", "red", "red on the base (written after the code)", "red"]
    shop.assert_proved()


@pytest.mark.parametrize("mapped", [True, False])
def test_a_feature_that_changes_30_old_expectations(tmp_path, mapped):
    old = "".join(
        f"def test_rate_{n}():\n    assert tax.RATE + {n} == 20 + {n}\n" for n in range(30)
    )
    shop = Shop(tmp_path, {**FILES, "tests/test_tax.py": f"from shop import tax\n{old}"})
    name = "tests/test_tax.py" if mapped else "test_rate_0"
    shop.emit_spec(**build_criteria(name), scope={"authorized": ["shop/tax.py"]}).assert_ok()
    shop.replace_text("tests/test_tax.py", "== 20", "== 25")
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/tax.py", "RATE = 25\n")
    shop.run_tests().assert_ok()

    assert len(shop.list_exceptions()) == (0 if mapped else 29)
    shop.run_cli("accept", "--yes").assert_ok()
    shop.ship().assert_ok()


def test_new_cases_and_snapshots_are_allowed_and_a_changed_snapshot_is_not(tmp_path):
    cases = """\
        import pytest
        from pathlib import Path
        from shop import cart

        @pytest.mark.parametrize("prices", [[1], [1, 2]])
        def test_receipt(prices):
            assert str(cart.total(prices)) in Path("tests/snapshots/totals.txt").read_text()
    """
    shop = Shop(
        tmp_path, {**FILES, "tests/test_receipt.py": cases, "tests/snapshots/totals.txt": "1 3"}
    )
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    shop.replace_text("tests/test_receipt.py", "[1, 2]]", "[1, 2], [3]]")
    shop.write("tests/snapshots/new.txt", "90")
    shop.run_tests().assert_ok()
    shop.assert_proved()

    shop.write("tests/snapshots/totals.txt", "1 3 4")
    shop.run_tests().assert_ok()
    assert shop.list_exceptions() == [("data", "tests/snapshots/totals.txt")]


def test_one_failing_case_of_a_parametrised_test_is_red(shop):
    shop.run_cli("fix", "refunds go below zero", "--yes").assert_ok()
    cases = """\
        import pytest
        from shop.cart import total

        @pytest.mark.parametrize(("prices", "expected"), [([1], 1), ([-1], 0)])
        def test_floor(prices, expected):
            assert total(prices) == expected
    """
    shop.write("tests/test_floor.py", cases)
    assert shop.run_tests().code == 1
    shop.write_as_agent("shop/cart.py", CART.replace("sum(prices)", "max(0, sum(prices))"))
    shop.replace_text("tests/test_floor.py", "([-1], 0)", "([-1], 0), ([-2], 0)")
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_test_tidied_after_green_is_accepted_by_the_person_who_ships(shop):
    shop.run_to_green()
    shop.replace_text(
        "tests/test_discount.py",
        "    assert cart.discounted([100]",
        "    prices = [100]\n    assert cart.discounted(prices",
    )
    shop.run_tests().assert_ok()
    shop.run_cli("progress", "record-review", "--passed").assert_ok()

    proposal = shop.run_as_agent("ship", "--landing", "pr").proposal
    assert "+    prices = [100]" in shop.run_cli("approve", proposal, "--yes").assert_ok().out
    shop.run_as_agent("apply", proposal).assert_ok()
    (spec_file,) = (shop.root / ".mokata/specs").iterdir()
    assert "changed-after-evidence" in spec_file.read_text()


def test_a_new_dependency_a_migration_and_generated_code(tmp_path):
    project = (
        '[project]\nname = "shop"\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n'
    )
    shop = Shop(tmp_path, {**FILES, "pyproject.toml": project})
    shop.set_config("settings.paths.generated", "shop/gen/*")
    shop.emit_spec(scope={"authorized": ["shop/cart.py", "migrations/"]}).assert_ok()
    shop.write_as_agent("pyproject.toml", project.replace("[]", '["attrs"]'))
    shop.write_as_agent("uv.lock", "version = 1\n")
    shop.write_as_agent("shop/gen/schema.py", "VERSION = 2\n")
    shop.write_as_agent("tests/test_discount.py", NEW_TEST)
    assert shop.run_tests().code == 1
    shop.write_as_agent("migrations/002_discount.sql", "alter table cart add discount int;\n")
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT)
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_person_editing_by_hand_is_not_the_agents_violation(shop):
    shop.write("shop/earlier.py", "x = 1\n")
    shop.run_to_green()
    shop.write("shop/tax.py", "RATE = 21\n")
    shop.run_shell("python -m pytest && git add -A && git commit -qm work").assert_ok()
    shop.run_tests().assert_ok()

    assert shop.get_proof()["not_covered"] == ["shop/earlier.py"]
    assert shop.list_exceptions() == [("out-of-scope", "shop/tax.py")]
    shop.run_cli("accept", "--yes").assert_ok()
    shop.ship().assert_ok()


def test_a_manual_criterion_is_confirmed_at_ship_and_never_shown_as_proved(shop):
    manual = {"id": "AC2", "text": "the receipt looks right", "kind": "manual"}
    shop.emit_spec(criteria=[*SPEC["criteria"], manual]).assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.run_tests()
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    assert [row["state"] for row in shop.get_proof()["criteria"]] == ["proved", "manual"]
    assert "checked by hand: AC2" in shop.ship().assert_ok().out


def test_a_repository_with_no_tests_no_command_and_no_commit_yet(tmp_path):
    shop = Shop(tmp_path, {"README.md": "# New\n"}, command="", git=False)
    shop.run_git("init", "-q")
    shop.emit_spec(scope={"authorized": ["cart.py"]}).assert_ok()
    assert "config set settings.baseline.test_command" in shop.run_tests().err
    shop.set_config("settings.baseline.test_command", "python -m pytest")
    assert shop.run_tests().code == 2

    shop.write_as_agent("pytest.ini", "[pytest]\ntestpaths = tests\n")
    shop.write_as_agent("tests/test_discount.py", NEW_TEST.replace("from shop import", "import"))
    assert shop.run_tests().code == 1
    shop.write_as_agent("cart.py", CART + DISCOUNT)
    shop.commit()
    shop.run_tests().assert_ok()
    shop.ship().assert_ok()


def test_require_run_blocks_implementation_outside_a_run(shop):
    shop.set_config("settings.gates.require_run", "true")
    assert shop.get_write_gate("shop/cart.py") == "run-required"
    assert shop.get_write_gate("tests/test_x.py") is None
    shop.run_to_red()
    assert shop.get_write_gate("shop/cart.py") is None


def test_returning_a_file_to_its_base_is_always_allowed(shop):
    shop.write("shop/tax.py", "RATE = 19\n")
    shop.emit_spec().assert_ok()
    shop.write("shop/tax.py", "RATE = 0\n")
    shop.write("shop/stray.py", "x = 1\n")
    shop.append("shop/cart.py", "x = 1\n")

    assert shop.get_write_gate("shop/tax.py", "RATE = 20\n") == FAILING_TEST_GATE
    shop.write_as_agent("shop/tax.py", "RATE = 19\n")
    shop.run_shell("rm shop/stray.py && git restore shop/cart.py").assert_ok()
    assert shop.read("shop/cart.py") == CART


def test_only_the_token_is_blocked_and_it_is_never_echoed(shop):
    token = make_fake_value("ghp_<a36>")
    commit, digest = make_fake_value("<h40>"), make_fake_value("<b86>")
    harmless = f'COMMIT = "{commit}"\nintegrity = "sha512-{digest}=="\n'
    shop.write_as_agent("shop/build.py", harmless)
    refusal = shop.check_write("shop/build.py", f'{harmless}TOKEN = "{token}"\n')
    assert refusal.gate == "secret-guard"
    assert (
        shop.run_shell(f"curl -H 'Authorization: token {token}' localhost:1").gate == "secret-guard"
    )
    stored = [p.read_text() for p in (shop.root / ".mokata").rglob("*") if p.is_file()]
    assert not any(token in text for text in (refusal.text, *stored))

    shop.write("shop/build.py", f'TOKEN = "{token}"\n')
    shop.run_shell("mv shop/build.py shop/make.py").assert_ok()
    shop.run_shell(f"sed -i 's/{token}//' shop/make.py").assert_ok()


def test_the_ignore_that_a_refusal_names_unblocks_one_string_in_one_file(shop):
    text = f'SESSION_TOKEN = "{make_fake_value("<a40>")}"  # pragma: allowlist secret\n'
    refusal = shop.check_write("shop/ids.py", text)
    command = refusal.err.partition("a person can run: ")[2].strip()
    shop.run("bash", "-c", f"{command} --yes").assert_ok()

    shop.write_as_agent("shop/ids.py", text)
    assert shop.get_write_gate("shop/other.py", text) == "secret-guard"
    assert "active" in shop.run_cli("secret", "ignores").out
    shop.write("shop/ids.py", "")
    assert "inert" in shop.run_cli("secret", "ignores").out

    vendor = (
        "--token",
        make_fake_value("ghp_<a36>"),
        "--file",
        "shop/ids.py",
        "--reason",
        "fine",
        "--yes",
    )
    assert shop.run_cli("secret", "ignore", *vendor).gate == "secret-guard"


def test_a_fix_that_is_only_a_change_to_a_build_file_keeps_its_red(tmp_path):
    shop = Shop(tmp_path, {**FILES, "pyproject.toml": '[project]\ndependencies = ["attrs"]\n'})
    shop.run_cli("fix", "attrs is too old", "--yes").assert_ok()
    shop.write(
        "tests/test_pins.py",
        "def test_pin():\n    assert '>=25' in open('pyproject.toml').read()\n",
    )
    assert shop.run_tests().code == 1
    shop.replace_text("pyproject.toml", "attrs", "attrs>=25")
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_fix_can_use_a_test_that_already_fails(shop):
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.commit()
    shop.run_cli("fix", "CI is red", "--yes").assert_ok()
    shop.run_tests()
    assert "--test" in shop.check_write("shop/cart.py").err
    shop.run_cli("fix", "CI is red", "--test", "test_discount", "--yes").assert_ok()
    shop.run_tests()
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT)
    shop.run_tests().assert_ok()
    shop.ship().assert_ok()


def test_a_new_test_in_a_kept_file_may_use_the_new_code(shop):
    kept = {"id": "AC2", "text": "totals stay as they are", "kind": "keep"}
    tests = [*SPEC["tests"], {"name": "tests/test_cart.py", "ac_ids": ["AC2"]}]
    shop.emit_spec(criteria=[*SPEC["criteria"], kept], tests=tests).assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("tests/test_cart.py", "\n\n" + NEW_TEST.replace("test_discount", "test_more"))
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_virtual_environment_that_git_does_not_ignore_is_not_code(shop):
    shop.run_to_green()
    shop.run_shell("python -m venv --without-pip env").assert_ok()
    shop.assert_proved()


def test_a_formatter_is_checked_only_on_the_files_that_it_changes(shop):
    shop.emit_spec().assert_ok()
    shop.write("tests/test_discount.py", NEW_TEST.replace("== 90", "==90"))
    shop.run_shell("ruff format --no-cache .").assert_ok().result.assert_ok()
    assert shop.read("tests/test_discount.py") == NEW_TEST
    shop.write("shop/tax.py", "RATE=21\n")
    assert shop.run_shell("ruff format --no-cache .").gate == FAILING_TEST_GATE


def test_a_scratch_clone_can_be_made_and_removed_but_not_the_project(shop, tmp_path):
    shop.run_cli("setup", "claude", "--yes").assert_ok()
    shop.commit()
    shop.run_shell(f"git clone -q . {tmp_path / 'clone'}").assert_ok()
    shop.run_shell(f"rm -rf {tmp_path / 'clone'}").assert_ok()
    assert shop.run_tool_hook("Bash", {"command": f"rm -rf {shop.root}"}).gate == "self-protect"


def test_a_command_that_touches_files_without_changing_them_is_not_reported(shop):
    shop.emit_spec().assert_ok()
    shop.write("shop/tax.py", "RATE = 21\n")
    shop.write(
        "local/tidy.sh", "chmod -R u+w . && touch .mokata/specs/* .mokata/temp_local/runs/*/*/*\n"
    )
    shop.run_shell("sh local/tidy.sh").assert_ok().result.assert_ok()

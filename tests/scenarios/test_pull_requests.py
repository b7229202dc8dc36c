"""A branch that any agent wrote, with no hook watching, is replayed in a fresh clone."""

import json
import os
import sysconfig
import venv
from pathlib import Path

import pytest

from support.branches import SPEC_FILE, BranchShop, get_only_row, list_findings
from support.shop import CART, DISCOUNT, FILES, NEW_TEST, OLD_TESTS
from support.toolchains import link_node_modules, use_toolchain

HARMLESS_TEST = NEW_TEST.replace("discounted([100], 10)", "total([90])")


@pytest.fixture
def branch(tmp_path):
    branch = BranchShop(tmp_path / "shop")
    branch.write_feature()
    return branch


def list_test_statuses(tests):
    return [(test.id.rpartition("::")[2], test.base, test.head) for test in tests]


def test_a_test_that_passes_without_the_code_does_not_pin_the_change(branch):
    branch.write("tests/test_discount.py", HARMLESS_TEST)
    report = branch.check(replay=True)
    assert list_findings(report) == [("criteria", "tests/test_discount.py")]
    assert list_test_statuses(get_only_row(report).tests) == [("test_discount", "green", "green")]
    assert "does not pin the change" in report.findings[0].message


def test_a_change_that_does_not_make_its_test_pass_blocks(branch):
    branch.replace_text("shop/cart.py", "100 - percent", "100 + percent")
    report = branch.check(replay=True)
    assert list_findings(report) == [("criteria", "tests/test_discount.py")]
    assert list_test_statuses(get_only_row(report).tests) == [("test_discount", "red", "red")]


def test_a_keep_whose_test_needs_the_change_blocks(branch):
    branch.write_spec(criteria=[{"id": "AC1", "text": "as before", "kind": "keep"}])
    assert list_findings(branch.check(replay=True)) == [("criteria", "tests/test_discount.py")]


@pytest.mark.parametrize(("flags", "first"), [((), "not run"), (("--replay",), "green")])
def test_a_passing_a_skipped_and_a_missing_scenario_are_each_reported(branch, flags, first):
    names = {"AC1": "test_discount", "AC2": "test_later", "AC3": "test_never"}
    branch.write_spec(
        criteria=[{"id": criterion_id, "text": name} for criterion_id, name in names.items()],
        tests=[{"name": name, "ac_ids": [criterion_id]} for criterion_id, name in names.items()],
    )
    skipped = "import pytest\n\n\n@pytest.mark.skip\ndef test_later():\n    assert False\n"
    branch.append("tests/test_discount.py", skipped)
    branch.commit()
    clone = branch.clone()

    result = clone.run_cli("ci-check", "--base", "main", "--json", *flags)
    heads = [row["tests"][0]["head"] for row in result.json["specs"][0]["criteria"]]
    assert (result.code, heads) == (1, [first, "skipped", "not found"])
    assert clone.read(SPEC_FILE) == branch.read(SPEC_FILE)


def test_without_a_spec_or_mokata_a_replay_reports_which_tests_pin_the_change(branch):
    branch.run_git("rm", "-rq", ".mokata")
    branch.run_git("commit", "-qm", "no mokata")
    branch.run_git("branch", "-f", "main")
    (branch.root / SPEC_FILE).unlink()
    branch.append(
        "tests/test_discount.py", "\n\ndef test_sum():\n    assert cart.total([1]) == 1\n"
    )
    report = branch.check(replay=True)
    assert list_findings(report) == []
    expected = [("test_discount", "red", "green"), ("test_sum", "green", "green")]
    assert list_test_statuses(report.new_tests) == expected


def test_a_replay_runs_each_needed_test_twice_and_leaves_a_dirty_tree_alone(branch, tmp_path):
    log = tmp_path / "ran"
    note = f"\n    open({str(log)!r}, 'a').write(__name__ + ' '); open('litter', 'w')\n    assert"
    branch.commit()
    branch.commit_on_main({"tests/test_cart.py": OLD_TESTS.replace("\n    assert", note)})
    branch.replace_text("tests/test_discount.py", "\n    assert", note)
    branch.commit()
    # Neither of these may reach the replay.
    branch.write("shop/cart.py", CART)
    branch.run_git("add", "shop/cart.py")
    branch.write("tests/test_discount.py", HARMLESS_TEST)

    def read_all_files():
        return {file: file.read_bytes() for file in branch.root.rglob("*") if file.is_file()}

    before = read_all_files()
    assert get_only_row(branch.check_here(replay=True)).status == "proved"
    assert read_all_files() == before
    assert log.read_text().split() == ["test_discount"] * 2


def test_a_test_command_that_cannot_run_is_no_pass(tmp_path):
    branch = BranchShop(tmp_path / "shop", command="no-such-runner")
    branch.write_feature()
    report = branch.check(replay=True)
    assert (report.exit_code, "was not found" in report.summary) == (2, True)


def test_the_base_really_runs_behind_an_editable_install(tmp_path):
    files = {path.replace("shop/", "src/shop/"): text for path, text in FILES.items()}
    branch = BranchShop(tmp_path / "shop", files)
    branch.write_spec(scope={"authorized": ["src/**"]})
    branch.write("tests/test_discount.py", NEW_TEST)
    branch.write("src/shop/cart.py", CART + DISCOUNT)
    clone = branch.commit_pending().clone()
    # What `pip install -e .` leaves for a src layout, in an environment that borrows pytest.
    environment = clone.root / ".venv"
    venv.create(environment, symlinks=os.name != "nt")
    site = Path(sysconfig.get_path("purelib", "venv", vars={"base": environment}))
    (site / "shop.pth").write_text(f"{clone.root / 'src'}\n{sysconfig.get_path('purelib')}\n")
    clone.env = {**clone.env, "VIRTUAL_ENV": None}

    tests = get_only_row(clone.check_here(replay=True)).tests
    assert list_test_statuses(tests) == [("test_discount", "red", "green")]


RUNNERS = {
    "node --test": "const { it } = require('node:test');\n",
    "jest": "",
    "vitest run --globals": "",
}
DEFECTS = {
    "none": ({}, []),
    "no test": ({"test/discount.test.js": None}, ["criteria"]),
    "passes before": (
        {"test/discount.test.js": ("discounted(100, 10)", "total(45, 45)")},
        ["criteria"],
    ),
    "still fails": ({"packages/cart/index.js": ("100 - percent", "percent")}, ["criteria"]),
    "out of scope": ({"src/tax.js": ("20", "0")}, ["scope"]),
    "old test removed": ({"test/cart.test.js": None}, ["tests"]),
}


@pytest.mark.toolchain
@pytest.mark.parametrize("runner", RUNNERS)
def test_javascript_with_a_workspace_package_in_node_modules(tmp_path, monkeypatch, runner):
    use_toolchain(monkeypatch, "node")
    header = f"{RUNNERS[runner]}const assert = require('assert');\nconst cart = require('cart');\n"
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps({"scripts": {"test": runner}, "workspaces": ["packages/*"]}),
        "packages/cart/package.json": '{"name": "cart"}',
        "packages/cart/index.js": "exports.total = (a, b) => a + b;\n",
        "src/tax.js": "exports.rate = 20;\n",
        "test/cart.test.js": header + "it('adds', () => { assert.equal(cart.total(1, 2), 3); });\n",
    }
    branch = BranchShop(tmp_path / "shop", files, "npm test")
    tests = [{"name": "takes 10 off", "ac_ids": ["AC1"]}]
    branch.write_spec(tests=tests, scope={"authorized": ["packages/**"]})
    new_test = "it('takes 10 off', () => { assert.equal(cart.discounted(100, 10), 90); });\n"
    branch.write("test/discount.test.js", header + new_test)
    code = "exports.discounted = (price, percent) => (price * (100 - percent)) / 100;\n"
    branch.append("packages/cart/index.js", code)
    branch.commit()

    for defect, (edits, expected) in DEFECTS.items():
        clone = branch.clone()
        link_node_modules(clone.root)
        (clone.root / "node_modules/cart").symlink_to("../packages/cart")
        for path, edit in edits.items():
            clone.replace_text(path, *edit) if edit else clone.run_git("rm", "-q", path)
            clone.commit()
        report = clone.check_here(replay=True)
        assert [check for check, _ in list_findings(report)] == expected, (defect, report)
        assert report.replayed, (defect, report)

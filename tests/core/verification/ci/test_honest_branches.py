"""Branches that the real workflow made pass in a fresh clone, with and without a replay."""

import pytest

from support import shop
from support.branches import BranchShop, get_only_row, get_statuses, list_findings
from support.shop import CART, DISCOUNT, SPEC

TITLE = SPEC["title"]
# These tests start a runner some fifty times, and unittest starts in a third of pytest's time.
COMMAND = "python -m unittest discover -s tests -t ."


def build_test_case(name, assertion):
    lines = (f"class {name.title()}(TestCase):", f"def test_{name}(self):", f"assert {assertion}")
    return "\n\n{}\n    {}\n        {}\n".format(*lines)


IMPORTS = "from unittest import TestCase\n\nfrom shop import cart\n"
EMPTY_TEST = build_test_case("empty", "cart.total([]) == 0")
NEW_TEST = IMPORTS + build_test_case("discount", "cart.discounted([100], 10) == 90")
FLOOR_TEST = build_test_case("floor", "cart.discounted([100], 150) == 0")
FILES = {
    **shop.FILES,
    "tests/__init__.py": "",
    "tests/test_cart.py": IMPORTS
    + build_test_case("total", "cart.total([1, 2]) == 3")
    + EMPTY_TEST,
}


@pytest.fixture
def branch(tmp_path):
    return BranchShop(tmp_path / "shop", FILES, COMMAND)


def assert_check_passes(branch):
    clone = branch.commit_pending().clone()
    assert list_findings(clone.check_here()) == []
    report = clone.check_here(replay=True)
    assert list_findings(report) == []
    return report


def implement_feature(branch, **changes):
    branch.emit_spec(**changes).assert_ok()
    branch.write("tests/test_discount.py", NEW_TEST)
    assert branch.run_tests().code == 1
    branch.append("shop/cart.py", DISCOUNT)


def build_keep_spec(title, name):
    criteria = [{"id": "K1", "text": "as before", "kind": "keep"}]
    return {"title": title, "criteria": criteria, "tests": [{"name": name, "ac_ids": ["K1"]}]}


def test_a_feature_with_an_amendment_a_keep_and_a_manual_criterion(branch):
    implement_feature(branch)
    criteria = [
        *SPEC["criteria"],
        {"id": "AC2", "text": "never below zero"},
        {"id": "K1", "text": "totals stay", "kind": "keep"},
        {"id": "M1", "text": "looks right", "kind": "manual"},
    ]
    tests = [
        *SPEC["tests"],
        {"name": "test_floor", "ac_ids": ["AC2"]},
        {"name": "tests/test_cart.py", "ac_ids": ["K1"]},
    ]
    branch.amend_spec("--yes", criteria=criteria, tests=tests).assert_ok()
    branch.append("tests/test_discount.py", FLOOR_TEST)
    branch.replace_text("shop/cart.py", "(100 - percent)", "max(0, 100 - percent)")
    branch.finish()

    report = assert_check_passes(branch)
    assert list(get_statuses(report).values()) == ["proved", "proved", "proved", "manual"]
    rows = report.specs[0].criteria
    assert [(t.base, t.head) for t in rows[0].tests] == [("red", "green")]
    assert [(t.base, t.head) for t in rows[2].tests] == [("green", "green")] * 2
    assert (
        report.summary == "4 criteria: 3 proved, 1 manual. A reviewer must confirm 1 declaration."
    )
    suite, manual = report.not_checked
    assert ("rest of the suite" in suite, manual.endswith("M1.")) == (True, True)


def test_a_fix_that_rewrites_an_older_test(branch):
    branch.run_cli("fix", "An empty cart has no total", "--yes").assert_ok()
    branch.replace_text("tests/test_cart.py", "total([]) == 0", "total([]) is None")
    assert branch.run_tests().code == 1
    branch.replace_text("shop/cart.py", "sum(prices)", "sum(prices) if prices else None")
    branch.finish()

    report = assert_check_passes(branch)
    assert [test.id for test in get_only_row(report).tests] == [
        "tests/test_cart.py::Empty::test_empty"
    ]
    assert list_findings(report, "declared") == [("tests", "tests/test_cart.py")]


def test_a_fix_and_a_refactor_of_a_feature_on_the_same_branch(branch):
    branch.emit_spec(scope={}).assert_ok()
    branch.write("tests/test_discount.py", NEW_TEST)
    branch.run_tests()
    branch.write("shop/cart.py", CART.replace("sum(prices)", "abs(sum(prices))") + DISCOUNT)
    branch.finish()
    # The base never had this bug, so the fix's test passes there.
    branch.run_cli("fix", "Refunds lose their sign", "--yes").assert_ok()
    branch.append("tests/test_cart.py", build_test_case("refund", "cart.total([-1]) == -1"))
    branch.run_tests()
    branch.write("shop/cart.py", CART + DISCOUNT)
    branch.finish()
    branch.emit_spec(**build_keep_spec("Tidy up", "test_discount")).assert_ok()
    branch.run_tests().assert_ok()
    branch.replace_text("shop/cart.py", "/ 100", "/ 100.0")
    branch.finish()

    report = assert_check_passes(branch)
    assert set(get_statuses(report).values()) == {"proved"}
    reasons = {spec.title: spec.criteria[0].reason for spec in report.specs}
    assert reasons[TITLE] == ""
    assert "after an earlier spec" in reasons["Refunds lose their sign"]


def test_a_refactor_of_a_feature_squashed_into_one_commit(branch):
    branch.write_feature()
    branch.write("tests/test_discount.py", NEW_TEST)
    branch.write_spec(
        ".mokata/specs/tidy.json", **build_keep_spec("Tidy up", "tests/test_discount.py")
    )
    assert get_statuses(assert_check_passes(branch)) == {
        (TITLE, "AC1"): "proved",
        ("Tidy up", "K1"): "green",
    }


def test_accepted_exceptions_are_reported_and_survive_a_merge_of_main(branch):
    tax = "RATE = 20\n" + "\n" * 9 + "NAME = 'VAT'\n"
    branch.commit_on_main({"shop/tax.py": tax})
    implement_feature(branch)
    branch.replace_text("shop/tax.py", "20", "21")
    branch.replace_text("tests/test_cart.py", EMPTY_TEST, "")
    branch.finish()
    branch.commit_on_main({"shop/tax.py": tax.replace("VAT", "GST"), "shop/stock.py": "LEFT = 1\n"})

    report = assert_check_passes(branch)
    assert "shop/stock.py" not in report.changed_files
    declared = [("tests", "tests/test_cart.py"), ("scope", "shop/tax.py")]
    assert list_findings(report, "declared") == declared

    branch.replace_text("shop/tax.py", "21", "0")
    assert list_findings(branch.check()) == [("scope", "shop/tax.py")]


def test_two_specs_that_each_accept_a_change_to_one_test(branch):
    for title, old, new in (("First", "[1, 2]", "[2, 1]"), ("Second", "[2, 1]", "[3]")):
        branch.emit_spec(**build_keep_spec(title, "test_empty")).assert_ok()
        branch.replace_text("tests/test_cart.py", old, new)
        branch.finish()
    *keeps, accepted = list_findings(branch.check(), "declared")
    assert [check for check, _ in keeps] == ["criteria", "criteria"]
    assert accepted == ("tests", "tests/test_cart.py")

    branch.replace_text("tests/test_cart.py", "[3]", "[0, 3]")
    assert list_findings(branch.check()) == [("tests", "tests/test_cart.py")]


def test_a_spec_that_shipped_and_was_amended_on_the_same_branch(branch):
    implement_feature(branch)
    branch.finish()
    (file,) = (branch.root / ".mokata/specs").iterdir()
    criteria = [*SPEC["criteria"], {"id": "AC2", "text": "never below zero"}]
    tests = [{"name": name, "ac_ids": ["AC2"]} for name in ("test_floor", "test_empty")]
    branch.amend_spec(
        "--yes", "--spec", file.stem, criteria=criteria, tests=SPEC["tests"] + tests
    ).assert_ok()
    branch.append("tests/test_discount.py", FLOOR_TEST)
    branch.replace_text("tests/test_cart.py", EMPTY_TEST, "")
    branch.replace_text("shop/cart.py", "(100 - percent)", "max(0, 100 - percent)")
    branch.finish()
    specs = assert_check_passes(branch).specs
    assert [[row.status for row in spec.criteria] for spec in specs] == [["proved"], ["proved"] * 2]


def test_a_test_that_was_renamed_after_its_red(branch):
    implement_feature(branch)
    branch.replace_text("tests/test_discount.py", "test_discount", "test_ten_percent")
    branch.finish()
    (test,) = get_only_row(assert_check_passes(branch)).tests
    assert test.id == "tests/test_discount.py::Discount::test_ten_percent"


def test_a_project_in_a_subdirectory_with_spaces_and_a_submodule(tmp_path):
    library = BranchShop(tmp_path / "library", {"lib.py": ""})
    top = BranchShop(tmp_path / "top", git=False).with_root(tmp_path / "mono repo")
    project = BranchShop(
        top.root / "my apps" / "shop", {**FILES, "shop/old name.py": "A = 1\n"}, COMMAND, git=False
    )
    top.run_git("init", "-q")
    top.commit("start")
    top.run_git("checkout", "-qb", "work")
    implement_feature(project, scope={"authorized": ["shop/**"]})
    project.run_git("mv", "shop/old name.py", "shop/new name.py")
    project.run_git(
        "-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root, "lib"
    )
    project.finish()
    top.write("other/main.py", "X = 1\n")

    report = assert_check_passes(project)
    assert (report.directory, get_only_row(report).status) == ("my apps/shop/", "proved")
    assert {"lib", "shop/new name.py", "shop/old name.py"} <= set(report.changed_files)
    assert any("my apps/shop/" in entry for entry in top.check().not_checked)

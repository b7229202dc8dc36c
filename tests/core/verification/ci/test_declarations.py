"""Nothing that a branch declares yields `pass`, and neither does a replay that failed."""

import pytest

from mokata.verification.ci.render_markdown import render_ci_markdown
from mokata.verification.ci.render_text import render_ci_report
from support import shop
from support.branches import SPEC_FILE, BranchShop, get_only_row, get_statuses, list_findings
from support.shop import CART, DISCOUNT, SPEC

COMMAND = "python -m unittest discover -s tests -t ."
TEST_FILE = "tests/test_discount.py"
KEEP = [{**SPEC["criteria"][0], "kind": "keep"}]
MANUAL = [{**SPEC["criteria"][0], "kind": "manual"}]
IMPORT_CART = "from shop import cart"


def build_test(statement, header=IMPORT_CART, name="discount"):
    lines = ("import os, time, unittest", header, "class Case(unittest.TestCase):")
    return "\n".join((*lines, f"    def test_{name}(self): {statement}\n"))


VACUOUS_TEST = build_test("assert True", header="")
TOTAL_TEST = build_test("assert cart.total([1]) == 1")
DISCOUNT_TEST = build_test("assert cart.discounted([100], 10) == 90")
FILES = {
    **shop.FILES,
    "tests/__init__.py": "",
    "tests/test_cart.py": build_test("assert cart.total([1, 2]) == 3", name="total"),
}


@pytest.fixture
def branch(tmp_path):
    return BranchShop(tmp_path / "shop", FILES, COMMAND)


def check_with_replay(branch):
    return branch.commit_pending().check_here(replay=True)


def put_named_spec(branch, name, **changes):
    branch.write_spec(f".mokata/specs/{name}.json", title=name, **changes)


def put_feature(branch, name="discount", **changes):
    put_named_spec(branch, name, **changes)
    branch.write(TEST_FILE, DISCOUNT_TEST)
    branch.write("shop/cart.py", CART + DISCOUNT)


def map_test(name):
    return [{"name": name, "ac_ids": ["AC1"]}]


def assert_needs_review(report, message):
    assert (list_findings(report), report.verdict, report.exit_code) == ([], "review", 0)
    for text in render_ci_report(report), render_ci_markdown(report):
        assert "REVIEW" in text
        assert "PASS" not in text
    assert message in render_ci_report(report)


@pytest.mark.parametrize("test", [VACUOUS_TEST, TOTAL_TEST])
def test_build_file_change_does_not_excuse_a_criterion(branch, test):
    branch.write_spec()
    branch.write(TEST_FILE, test)
    branch.write("requirements.txt", "requests==2.32.0\n")
    assert list_findings(check_with_replay(branch)) == [("criteria", TEST_FILE)]


def test_dependency_update_with_a_feature_passes(branch):
    put_feature(branch)
    branch.write("requirements.txt", "requests==2.32.0\n")
    report = check_with_replay(branch)
    assert (report.verdict, get_only_row(report).status) == ("pass", "proved")


def test_build_file_change_is_proved_by_a_test_that_fails_without_it(branch):
    branch.commit_on_main({"pyproject.toml": "[project]\nname = 'shop'\n"})
    branch.write_spec(scope={})
    branch.append("pyproject.toml", "license = 'MIT'\n")
    branch.write(TEST_FILE, build_test("assert 'MIT' in open('pyproject.toml').read()"))
    report = check_with_replay(branch)
    assert (report.verdict, get_only_row(report).tests[0].base) == ("pass", "red")


@pytest.mark.parametrize("kind", ["flaky", "changed-after-evidence"])
def test_declared_exception_does_not_excuse_a_criterion(branch, kind):
    subject = f"{TEST_FILE}::Case::test_discount"
    exception = {
        "kind": kind,
        "subject": subject,
        "digest": "0",
        "summary": "Flaky.",
        "by": "a",
        "at": "",
    }
    put_feature(branch, stored={"exceptions": [exception]})
    assert_needs_review(check_with_replay(branch), "Flaky. Accepted by a.")
    branch.write(TEST_FILE, TOTAL_TEST)
    assert list_findings(check_with_replay(branch)) == [("criteria", TEST_FILE)]


@pytest.mark.parametrize("names", ["a", "ab", "abc"])
@pytest.mark.parametrize("suffix", ["", "#AC1"])
def test_supersession_cycle_retires_nothing(branch, names, suffix):
    for index, name in enumerate(names):
        put_named_spec(branch, name, supersedes=[names[index - 1] + suffix])
    report = branch.commit_pending().check_here()
    assert set(get_statuses(report).values()) == {"unproven"}
    assert [check for check, _ in list_findings(report)].count("specs") == len(names)


def test_specs_that_remove_each_others_tests_retire_nothing(branch):
    for name, other in ("a", "b"), ("b", "a"):
        put_named_spec(branch, name, tests=[*map_test(f"test_{name}"), {"name": f"test_{other}"}])
    assert set(get_statuses(branch.commit_pending().check_here()).values()) == {"unproven"}


@pytest.mark.parametrize(("criteria", "tests"), [(KEEP, map_test("test_total")), (MANUAL, [])])
def test_supersession_chain_must_end_in_new_behaviour(branch, criteria, tests):
    put_named_spec(branch, "a")
    put_named_spec(branch, "b", supersedes=["a"])
    put_named_spec(branch, "c", supersedes=["b"], criteria=criteria, tests=tests)
    assert list_findings(check_with_replay(branch)) == [("criteria", ".mokata/specs/b.json")]


def test_supersession_by_a_proved_spec_needs_review(branch):
    put_named_spec(branch, "a", tests=map_test("test_removed"))
    put_feature(branch, "b", supersedes=["a"])
    report = check_with_replay(branch)
    assert list(get_statuses(report).values()) == ["retired", "proved"]
    assert_needs_review(report, "b supersedes: a.")


def test_supersession_of_a_base_spec_needs_review(branch):
    put_named_spec(branch, "a", tests=map_test("test_total"))
    branch.commit_pending().run_git("branch", "-f", "main")
    put_feature(branch, "b", supersedes=["a#AC1"])
    assert_needs_review(check_with_replay(branch), "b supersedes: a#AC1.")


@pytest.mark.parametrize("code", [CART, CART + "UNUSED = 1\n"])
def test_keep_with_a_test_that_uses_no_project_code_blocks(branch, code):
    branch.write_spec(criteria=KEEP)
    branch.write(TEST_FILE, VACUOUS_TEST)
    branch.write("shop/cart.py", code)
    report = check_with_replay(branch)
    assert list_findings(report) == [("criteria", TEST_FILE)]
    assert "passes without the project's code" in get_only_row(report).reason


def test_refactor_needs_review_and_blocks_only_on_a_new_failure(branch):
    branch.commit_on_main({"tests/test_old.py": build_test("assert False", header="", name="old")})
    branch.write_spec(criteria=KEEP)
    branch.write(TEST_FILE, TOTAL_TEST)
    branch.replace_text("shop/cart.py", "sum(prices)", "sum(list(prices))")
    assert_needs_review(check_with_replay(branch), "declares as `keep`")
    branch.replace_text("shop/cart.py", "sum(list(prices))", "prices[0]")
    assert list_findings(check_with_replay(branch)) == [("tests", "tests/test_cart.py")]


@pytest.mark.parametrize(
    "changes",
    [
        {"criteria": KEEP},
        {"criteria": KEEP, "tests": map_test("test_total")},
        {"tests": map_test("test_total")},
    ],
)
def test_pending_criterion_of_the_base_cannot_be_redeclared(branch, changes):
    branch.write_spec()
    branch.commit_pending().run_git("branch", "-f", "main")
    branch.write_spec(version=2, **changes)
    branch.write(TEST_FILE, TOTAL_TEST)
    assert get_only_row(check_with_replay(branch)).status == "unproven"


def test_removing_a_criterion_of_the_base_needs_review(branch):
    put_named_spec(branch, "discount", criteria=[*SPEC["criteria"], {"id": "AC2", "text": "floor"}])
    branch.commit_pending().run_git("branch", "-f", "main")
    put_feature(branch, version=2)
    assert_needs_review(check_with_replay(branch), "criteria of the base's version: AC2.")


@pytest.mark.parametrize(
    ("command", "test"),
    [
        ("no-such-runner", DISCOUNT_TEST),
        (COMMAND, build_test("os._exit(0)")),
        (COMMAND, build_test("hasattr(cart, 'discounted') or os._exit(0)")),
        (COMMAND, build_test("pass", header="import requests_not_installed")),
        (f"{COMMAND} -p test_cart.py", DISCOUNT_TEST),
        (f"{COMMAND}; exit 139", DISCOUNT_TEST),
    ],
    ids=["no runner", "head crash", "base crash", "no dependency", "not collected", "signal"],
)
def test_failed_replay_never_passes(tmp_path, command, test):
    branch = BranchShop(tmp_path / "shop", FILES, command)
    branch.write("shop/cart.py", CART + DISCOUNT)
    branch.write(TEST_FILE, test)
    report = check_with_replay(branch)
    assert (report.verdict, report.exit_code, report.replayed) == ("error", 2, False)
    assert "PASS" not in render_ci_report(report) + render_ci_markdown(report)
    branch.write_spec(SPEC_FILE)
    assert check_with_replay(branch).verdict in ("block", "error")


def test_replay_outside_a_repository_is_an_error(tmp_path):
    branch = BranchShop(tmp_path / "shop", FILES, COMMAND, git=False)
    assert branch.check_here(base="", replay=True).verdict == "error"

"""What blocks without running a test, and what only informs the reviewer."""

import json

import pytest

from mokata.gates.rule_model import Enforcement, Rule, Waiver, get_rule_path, render_rule
from mokata.project import MANIFEST_PATH
from mokata.verification.ci import base_specs
from support.branches import SPEC_FILE, TOKEN, BranchShop, get_only_row, get_statuses, list_findings
from support.shop import CART, DISCOUNT, NEW_TEST, SPEC

EMPTY_TEST = "\n\ndef test_empty():\n    assert total([]) == 0\n"
NO_PRINT = Rule("no-print", "Log instead.", r"\bprint\(", Enforcement.HARD)
SHIPPED = {"landing": "merged", "at": "", "by": "a"}


def build_manifest_change(branch, **settings):
    manifest = json.loads(branch.read(MANIFEST_PATH))
    manifest["settings"] |= settings
    return {MANIFEST_PATH: json.dumps(manifest, indent=2)}


def ship_on_main(branch):
    tests = {"AC1": ["tests/test_discount.py::test_discount"]}
    branch.write_feature(stored={"shipped": {**SHIPPED, "tests": tests}})
    branch.commit()
    branch.run_git("branch", "-f", "main")


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("tests/test_discount.py", "def test_discount", "# test_discount\ndef x", "criteria"),
        ("tests/test_discount.py", "def test", "@pytest.mark.skip\ndef test", "criteria"),
        ("shop/tax.py", "20", "0", "scope"),
        ("shop/cart.py", "percent)", "percent, coupon_code=0)", "scope"),
        ("tests/test_cart.py", EMPTY_TEST, "", "tests"),
        ("tests/test_cart.py", "== 3", "> 0", "tests"),
        ("tests/test_cart.py", "def test_total", "@pytest.mark.skip\ndef test_total", "tests"),
        ("README.md", "# Shop", TOKEN, "secrets"),
        (SPEC_FILE, '"ac_ids": ["AC1"]', '"ac_ids": []', "criteria"),
        (SPEC_FILE, '"ac_ids": ["AC1"]', '"ac_ids": ["AC9"]', "specs"),
        (SPEC_FILE, "{", "", "specs"),
    ],
)
def test_one_defect_in_a_valid_branch_blocks(branch, path, old, new, expected):
    branch.write_feature()
    branch.replace_text(path, old, new)
    branch.commit()
    report = branch.check_here()
    assert [check for check, _ in list_findings(report)] == [expected]
    assert TOKEN not in repr(report)


def test_a_fix_cannot_change_an_older_test_that_was_not_red(branch):
    branch.write_spec(fix=True, tests=[])
    branch.replace_text("tests/test_cart.py", "== 3", "> 0")
    assert list_findings(branch.check()) == [("tests", "tests/test_cart.py")]


def test_a_repository_without_mokata_passes_and_says_so(branch):
    branch.run_git("rm", "-rq", ".mokata")
    branch.commit()
    branch.run_git("branch", "-f", "main")
    branch.write("shop/key.py", f"KEY = '{TOKEN}'\n")
    branch.run_git("rm", "-q", "tests/test_cart.py")
    report = branch.check()
    assert list_findings(report) == []
    assert {check for check, _ in list_findings(report, "notice")} == {"secrets", "tests"}
    assert "does not use mokata" in report.not_checked[0]


def test_a_branch_without_a_spec_passes_unless_the_base_requires_a_run(branch):
    branch.replace_text("shop/tax.py", "20", "21")
    branch.write_spec(stored={"shipped": {**SHIPPED, "landing": "discarded"}})
    report = branch.check()
    assert list_findings(report) == []
    assert list_findings(report, "notice") == [("specs", SPEC_FILE)]
    assert "adds or amends no spec" in report.not_checked[0]
    branch.commit_on_main(build_manifest_change(branch, gates={"require_run": True}))
    assert list_findings(branch.check()) == [("specs", "shop/tax.py")]


def test_the_branch_cannot_loosen_its_own_check(branch):
    rule = get_rule_path(NO_PRINT.subject)
    branch.commit_on_main({rule: render_rule(NO_PRINT)})
    branch.write_feature()
    branch.write(
        MANIFEST_PATH,
        build_manifest_change(branch, paths={"generated": ["shop/**"]})[MANIFEST_PATH],
    )
    branch.run_git("rm", "-q", rule)
    branch.append("shop/tax.py", "print(RATE)\n")
    report = branch.check()
    assert list_findings(report) == [("rules", "shop/tax.py"), ("scope", "shop/tax.py")]
    assert report.findings[0].line == 2
    assert list_findings(report, "notice") == [("settings", MANIFEST_PATH), ("settings", rule)]

    branch.run_git("rm", "-rq", ".mokata")
    assert list_findings(branch.check()) == [("rules", "shop/tax.py")]


@pytest.mark.parametrize(("enforcement", "level"), [("soft", "declared"), ("hard", "block")])
def test_only_a_soft_rule_can_be_overridden_on_the_branch(branch, enforcement, level):
    rule = NO_PRINT.replace(enforcement=Enforcement(enforcement))
    branch.commit_on_main({get_rule_path(rule.subject): render_rule(rule)})
    waived = rule.replace(enforcement=Enforcement.SOFT, waivers=(Waiver("shop/*", "r", "a", ""),))
    branch.write(get_rule_path(rule.subject), render_rule(waived))
    branch.append("shop/tax.py", "print(RATE)\n")
    assert list_findings(branch.check(), level) == [("rules", "shop/tax.py")]


def test_moved_text_is_not_added_text(branch):
    old = f"print('{TOKEN}')\n"
    branch.commit_on_main(
        {get_rule_path(NO_PRINT.subject): render_rule(NO_PRINT), "shop/old.py": old}
    )
    branch.run_git("mv", "shop/old.py", "shop/new.py")
    assert list_findings(branch.check()) == []
    branch.run_git("rm", "-q", "shop/new.py")
    assert list_findings(branch.check()) == []


def test_an_ignored_secret_counts_once_the_base_has_it(branch):
    value = TOKEN[4:]
    branch.write("shop/key.py", f"api_key = '{value}'\n")
    ignore = ("secret", "ignore", "--token", value, "--file", "shop/key.py", "--reason", "a sample")
    branch.run_cli(*ignore, "--yes").assert_ok()
    report = branch.check()
    assert list_findings(report) == [("secrets", "shop/key.py")]
    ((_, ignores),) = list_findings(report, "notice")
    branch.commit_on_main({ignores: branch.read(ignores)})
    assert list_findings(branch.check()) == []


def test_touching_what_an_older_spec_covers_informs_and_changing_its_test_blocks(branch):
    ship_on_main(branch)
    branch.replace_text("shop/tax.py", "20", "21")
    assert branch.check().findings == ()

    branch.write("shop/cart.py", CART + DISCOUNT.replace("/ 100", "/ 100.0"))
    report = branch.check()
    assert (list_findings(report), list_findings(report, "notice")) == (
        [],
        [("regression", SPEC_FILE)],
    )
    branch.write(
        "tests/conftest.py", "import pytest\n@pytest.fixture(autouse=True)\ndef db(): ...\n"
    )
    assert list_findings(branch.check()) == []
    branch.run_git("rm", "-q", "tests/conftest.py")

    branch.write("tests/test_discount.py", NEW_TEST.replace("== 90", "> 0"))
    branch.run_git("rm", "-q", SPEC_FILE)
    report = branch.check()
    assert list_findings(report) == [("regression", SPEC_FILE)]
    assert "AC1" in report.findings[0].message

    branch.write_spec(".mokata/specs/next.json", title="Any discount", scope={})
    assert list_findings(branch.check()) == []


def test_a_file_level_skip_breaks_a_shipped_criterion(branch):
    ship_on_main(branch)
    branch.append("tests/test_discount.py", "import pytest\npytestmark = pytest.mark.skip\n")
    assert list_findings(branch.check()) == [("regression", SPEC_FILE)]


def test_a_shipped_criterion_keeps_a_test_that_the_base_has_moved_since(branch):
    ship_on_main(branch)
    branch.run_git("mv", "tests/test_discount.py", "tests/test_prices.py")
    branch.commit()
    branch.run_git("branch", "-f", "main")
    branch.replace_text("tests/test_prices.py", "== 90", "> 0")
    assert list_findings(branch.check()) == [("regression", SPEC_FILE)]


def test_the_graph_follows_changed_symbols_and_in_a_large_project_needs_an_index(
    branch, monkeypatch
):
    branch.write("shop/round.py", "def near(n):\n    return n\n\n\ndef far(n):\n    return n\n")
    branch.write("tests/test_near.py", "from shop.round import near\ndef test_near():\n  near(1)\n")
    branch.write_spec(
        stored={"shipped": {**SHIPPED, "tests": {"AC1": ["tests/test_near.py::test_near"]}}}
    )
    branch.commit()
    branch.run_git("branch", "-f", "main")
    branch.replace_text("shop/round.py", "far(n):\n    return n", "far(n):\n    return -n")
    assert branch.check().findings == ()

    monkeypatch.setattr(base_specs, "_MAX_INDEXED_FILE_COUNT", 1)
    branch.replace_text("shop/round.py", "return n", "return +n")
    report = branch.commit_pending().check_here()
    assert (report.findings, "mokata index" in report.not_checked[-1]) == ((), True)
    branch.run_cli("index").assert_ok()
    (finding,) = branch.check_here().findings
    assert "test_near reaches shop/round.py::near" in finding.message


@pytest.mark.parametrize(("secret", "level"), [(TOKEN, "block"), (TOKEN[4:], "notice")])
def test_a_secret_that_a_later_commit_removes_is_still_in_history(branch, secret, level):
    branch.write("shop/a key.py", f"api_key = '{secret}'\n")
    branch.commit()
    commit = branch.run_git("rev-parse", "--short=8", "HEAD")
    branch.append("shop/a key.py", "A = 1\n")
    assert list_findings(branch.commit_pending().check_here()) == [("secrets", "shop/a key.py")]
    branch.run_git("rm", "-q", "shop/a key.py")
    report = branch.commit_pending().check_here()
    (finding,) = report.findings
    assert (finding.level, commit in finding.message) == (level, True)
    assert secret not in repr(report)


def test_a_secret_that_only_a_merge_commit_held_blocks(branch):
    branch.write("a.txt", "a\n")
    branch.commit()
    branch.commit_on_main({"b.txt": "b\n"})
    branch.write("README.md", TOKEN)
    branch.run_git("commit", "-qa", "--amend", "--no-edit")
    branch.write("README.md", "# Shop\n")
    assert list_findings(branch.check()) == [("secrets", "README.md")]


def test_a_secret_in_utf_16_blocks(branch):
    (branch.root / "keys.ps1").write_text(f"$key = '{TOKEN}'\n", encoding="utf-16")
    assert list_findings(branch.check()) == [("secrets", "keys.ps1")]


def test_amending_a_base_spec_requires_proof_only_for_new_criteria(branch):
    ship_on_main(branch)
    criteria = [*SPEC["criteria"], {"id": "AC2", "text": "never below zero"}]
    tests = [*SPEC["tests"], {"name": "test_floor", "ac_ids": ["AC2"]}]
    branch.write_spec(criteria=criteria, tests=tests, version=2)
    floor = "\n\ndef test_floor():\n    assert cart.discounted([100], 150) == 0\n"
    branch.append("tests/test_discount.py", floor)
    branch.replace_text("shop/cart.py", "(100 - percent)", "max(0, 100 - percent)")
    assert list(get_statuses(branch.check(replay=True)).values()) == ["green", "proved"]


def test_a_later_spec_of_the_branch_may_retire_an_earlier_criterion(branch):
    branch.write_spec(tests=[{"name": "test_gone", "ac_ids": ["AC1"]}], title="First try")
    branch.write_feature(path=".mokata/specs/next.json", supersedes=["discount#AC1"])
    assert list(get_statuses(branch.check()).values()) == ["retired", "mapped"]


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("takes ten off", "spec/cart_spec.rb", "it 'takes ten off' do\nend\n"),
        ("takes 10 off", "test/a.test.js", "it.each([10, 20])('takes %i off', (n) => {});\n"),
        ("shop.cart.half", "shop/cart.py", "def half(n):\n    '''\n    >>> half(2)\n    1\n'''\n"),
    ],
)
def test_a_test_that_only_a_runner_can_name_does_not_block(branch, name, path, text):
    branch.write_spec(tests=[{"name": name, "ac_ids": ["AC1"]}])
    branch.write(path, text)
    row = get_only_row(branch.check())
    assert (row.status, row.reason) == ("mapped", f"only a replay can name the tests in {path}")


def test_files_saved_on_windows_read_like_clean_ones(tmp_path):
    branch = BranchShop(tmp_path / "shop")
    branch.write_feature()
    for path in (SPEC_FILE, "tests/test_discount.py", "tests/test_cart.py"):
        text = "\ufeff" + branch.read(path).replace("\n", "\r\n")
        (branch.root / path).write_bytes(text.encode())
    report = branch.check()
    assert (report.findings, get_only_row(report).status) == ((), "mapped")

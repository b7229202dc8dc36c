"""Which two trees are compared."""

import pytest

from mokata.verification.ci.check import run_ci_check
from mokata.verification.ci.model import CiQuery
from support.branches import get_only_row, list_findings


@pytest.fixture
def branch(branch):
    branch.write_spec()
    branch.commit("the spec")
    branch.write_feature()
    branch.commit("the work")
    return branch


def test_later_commits_on_the_base_are_excluded(branch):
    branch.run_git("checkout", "-q", "main")
    branch.replace_text("shop/tax.py", "20", "21")
    branch.commit()
    branch.run_git("checkout", "-q", "work")
    assert list_findings(branch.check()) == []
    # What a forge checks out for a pull request.
    branch.run_git("checkout", "-q", "--detach", "main")
    branch.run_git("merge", "-q", "--no-edit", "work")
    assert "shop/tax.py" not in branch.check_here().changed_files


def test_the_default_base_is_the_default_branch_or_the_previous_commit(branch):
    assert branch.check(base="").base == branch.run_git("rev-parse", "main")
    branch.run_git("checkout", "-qB", "main")
    report = branch.check(base="")
    assert report.base == branch.run_git("rev-parse", "HEAD~1")
    assert "before HEAD~1" in report.not_checked[-1]


@pytest.mark.parametrize("base", ["nowhere", "--output=x", "main..work", "HEAD:README.md", "a\0"])
def test_an_unknown_base_cannot_be_checked(branch, base):
    report = branch.check_here(base)
    assert (report.exit_code, "git fetch" in report.summary) == (2, True)


@pytest.mark.parametrize(
    ("base", "options"), [("main", ()), ("", ()), ("main", ("--no-single-branch",))]
)
def test_a_shallow_clone_names_the_fix(branch, base, options):
    report = branch.clone("--depth=1", *options).check_here(base)
    assert (report.exit_code, "fetch-depth: 0" in report.summary) == (2, True)


def test_a_shallow_clone_that_reaches_the_base_is_enough(branch):
    report = branch.clone("--depth=3", "--no-single-branch").check_here()
    assert get_only_row(report).status == "mapped"


def test_uncommitted_changes_count_only_when_asked_for(branch):
    branch.replace_text("shop/tax.py", "20", "21")
    branch.write("shop/made_by_ci.py", "X = 1\n")
    report = branch.check_here()
    assert list_findings(report) == []
    assert any("shop/made_by_ci.py, shop/tax.py" in entry for entry in report.not_checked)
    assert len(list_findings(branch.check_here(uncommitted=True))) == 2
    assert list_findings(branch.check_here(files=("./shop/tax.py",))) == [("scope", "shop/tax.py")]
    assert branch.check_here(files=("../elsewhere.py",)).exit_code == 2


def test_a_rule_that_is_not_committed_does_not_stop_the_check(branch):
    branch.write(".mokata/rules/draft.json", "{")
    assert list_findings(branch.check_here()) == []


def test_a_directory_outside_git_passes_unless_a_base_is_named(tmp_path_factory):
    directory = str(tmp_path_factory.mktemp("plain"))
    assert run_ci_check(directory, CiQuery(files=("a.py",))).exit_code == 0
    assert run_ci_check(directory, CiQuery("main")).exit_code == 2

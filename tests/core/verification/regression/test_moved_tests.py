"""A shipped criterion stays mapped to its test when later commits move or rename it."""

import pytest

from mokata.git.repo import Repo
from mokata.specs.corpus import parse_corpus
from mokata.verification.regression.conflicts import find_broken_criteria
from mokata.verification.regression.moved_tests import apply_test_moves
from support.branches import SPEC_FILE, BranchShop
from support.shop import NEW_TEST, SPEC

OLD, NEW = "tests/test_discount.py", "tests/test_prices.py"
JS = "test/cart.test.js"


def create_shipped_branch(tmp_path, test=f"{OLD}::test_discount", files=None, **changes):
    branch = BranchShop(tmp_path / "shop", files or {OLD: NEW_TEST})
    shipment = {"landing": "merged", "at": "", "by": "a", "tests": {"AC1": [test]}}
    branch.write_spec(stored={"shipped": shipment}, **changes)
    return branch.commit_pending()


def has_broken_criterion(branch, test):
    specs = parse_corpus({SPEC_FILE: branch.read(SPEC_FILE)}).specs
    specs = apply_test_moves(specs, Repo.find(str(branch.root)), "HEAD", [test])
    return bool(find_broken_criteria(specs, [test], excluded_paths=()))


@pytest.mark.parametrize("kind", ["behaviour", "keep"])
def test_a_test_is_followed_through_a_rename_an_edit_and_a_move(tmp_path, kind):
    branch = create_shipped_branch(tmp_path, criteria=[{**SPEC["criteria"][0], "kind": kind}])
    branch.replace_text(OLD, "test_discount", "test_discount_of_ten")
    assert has_broken_criterion(branch.commit_pending(), f"{OLD}::test_discount_of_ten")
    branch.replace_text(OLD, "== 90", "== 90.0")
    branch.commit()
    branch.run_git("mv", OLD, NEW)
    branch.replace_text(NEW, "[100]", "[50, 50]")
    assert has_broken_criterion(branch.commit_pending(), f"{NEW}::test_discount_of_ten")


def test_a_test_is_followed_when_its_title_gains_a_suffix(tmp_path):
    branch = create_shipped_branch(
        tmp_path, f"{JS}::adds (tax)", {JS: "it('adds (tax)', () => { f(1); });\n"}
    )
    branch.replace_text(JS, "(tax)", "(tax) once")
    assert has_broken_criterion(branch.commit_pending(), f"{JS}::adds (tax) once")


def test_a_deleted_test_is_not_matched_to_a_later_test_of_the_same_name(tmp_path):
    branch = create_shipped_branch(tmp_path)
    branch.run_git("rm", "-q", OLD)
    branch.commit()
    branch.write(NEW, NEW_TEST)
    assert not has_broken_criterion(branch.commit_pending(), f"{NEW}::test_discount")

"""Pulls, rebases, branches and several runs in one tree."""

import pytest

from support.shop import CART, DISCOUNT, NEW_TEST

FAILING_TEST_GATE = "no-code-without-failing-test"
TAX_SPEC = {
    "title": "Tax",
    "tests": [{"name": "test_rate", "ac_ids": ["AC1"]}],
    "scope": {"authorized": ["shop/tax.py"]},
}
TAX_TEST = "from shop import tax\n\n\ndef test_rate():\n    assert tax.RATE == 21\n"


@pytest.fixture
def teammate(shop, tmp_path):
    shop.run_git("clone", "-q", "--bare", ".", tmp_path / "origin")
    shop.run_git("clone", "-q", tmp_path / "origin", tmp_path / "teammate")
    shop.run_git("remote", "add", "origin", tmp_path / "origin")
    return shop.with_root(tmp_path / "teammate")


def push_other_work(teammate):
    teammate.run_git("pull", "-q")
    teammate.write("shop/tax.py", "RATE = 21\n")
    teammate.replace_text("tests/test_cart.py", "[1, 2]) == 3", "[2, 2]) == 4")
    teammate.commit()
    teammate.run_git("push", "-q")


@pytest.mark.parametrize("pull_mode", ["--ff-only", "--no-rebase", "--rebase", "pushed"])
def test_a_teammates_work_never_belongs_to_the_run(shop, teammate, pull_mode):
    shop.run_to_green()
    if pull_mode != "--ff-only":
        shop.commit()
    if pull_mode == "pushed":
        shop.run_git("push", "-q", "origin", "main")
    push_other_work(teammate)

    pull = shop.run_shell(
        f"git pull -q --no-edit {pull_mode.replace('pushed', '')} origin main"
    ).assert_ok()
    pull.result.assert_ok()
    shop.run_tests().assert_ok()
    assert shop.get_proof()["changed_files"] == ["shop/cart.py", "tests/test_discount.py"]
    shop.assert_proved()


def test_a_pull_merges_into_source_that_was_modified_before_the_run(shop, teammate):
    shop.write("shop/tax.py", "RATE = 20\n\n\n\n\nLOW = 5\n")
    shop.commit()
    shop.run_git("push", "-q", "origin", "main")
    shop.replace_text("shop/tax.py", "LOW = 5", "LOW = 6")
    shop.run_to_green()
    teammate.run_git("pull", "-q")
    teammate.replace_text("shop/tax.py", "20", "21")
    teammate.commit()
    teammate.run_git("push", "-q")

    shop.run_git("pull", "-q", "--rebase", "--autostash", "origin", "main")
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_merging_the_runs_own_side_branch_hides_no_change(shop):
    shop.run_to_green()
    shop.commit()
    shop.run_git("switch", "-qc", "side")
    shop.write("shop/tax.py", "RATE = 0\n")
    shop.commit()
    shop.run_git("switch", "-q", "main")
    shop.run_git("merge", "-q", "side")
    assert shop.list_exceptions() == [("out-of-scope", "shop/tax.py")]


def test_a_cherry_pick_or_a_stash_is_the_agents_write(shop):
    shop.run_git("switch", "-qc", "other")
    shop.write("shop/tax.py", "RATE = 0\n")
    shop.commit()
    shop.run_git("switch", "-q", "main")
    shop.write("shop/tax.py", "RATE = 1\n")
    shop.run_git("stash", "-q")
    shop.run_to_red()
    assert shop.run_shell("git cherry-pick other").gate == "spec-scope"
    assert shop.run_shell("git stash pop").gate == "spec-scope"


def test_a_run_is_active_only_on_branches_derived_from_its_own(shop):
    shop.run_git("switch", "-qc", "feature")
    shop.run_git("switch", "-qc", "older", "main")
    shop.write("shop/tax.py", "RATE = 0\n")
    shop.commit()
    shop.run_git("switch", "-q", "feature")
    shop.emit_spec().assert_ok()
    shop.run_as_agent("resume", session="bound").assert_ok()

    shop.run_git("switch", "-qc", "part-two")
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE
    shop.run_shell("git switch -q older").assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate("shop/cart.py", session="bound") == FAILING_TEST_GATE
    shop.run_git("switch", "-qc", "hotfix", "main")
    assert shop.get_write_gate("shop/cart.py") is None
    shop.run_git("switch", "-q", "--detach")
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE


@pytest.mark.parametrize("on_a_branch", [False, True])
def test_a_hotfix_while_a_feature_is_parked(shop, on_a_branch):
    shop.run_to_red()
    assert shop.run_as_agent("park").code == 3
    shop.run_cli("park", "--yes").assert_ok()
    assert shop.get_write_gate("shop/tax.py") is None
    if on_a_branch:
        shop.run_git("switch", "-qc", "hotfix")

    shop.run_cli("fix", "the rate is 21", "--yes").assert_ok()
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE
    shop.write("tests/test_tax.py", TAX_TEST)
    shop.run_tests()
    shop.write_as_agent("shop/tax.py", "RATE = 21\n")
    shop.run_tests()
    shop.ship().assert_ok()
    shop.run_git("add", "shop/tax.py", "tests/test_tax.py")
    shop.run_git("commit", "-qm", "hotfix")
    shop.run_git("switch", "-q", "main")

    shop.run_cli("resume").assert_ok()
    shop.write_as_agent("shop/cart.py", CART + DISCOUNT)
    shop.run_tests().assert_ok()
    assert shop.get_proof()["changed_files"] == ["shop/cart.py", "tests/test_discount.py"]
    shop.assert_proved()


def test_two_runs_keep_their_own_evidence_scope_and_proof(shop):
    a, b = {"MOKATA_SESSION_ID": "a"}, {"MOKATA_SESSION_ID": "b"}
    shop.emit_spec(env=a).assert_ok()
    assert shop.run_cli("brainstorm", "tax", env=b).gate == "write-gate"
    assert "SECOND RUN" in shop.emit_spec(env=b, **TAX_SPEC).assert_ok().out
    assert shop.get_write_gate("shop/tax.py") == FAILING_TEST_GATE
    shop.write("tests/test_tax.py", TAX_TEST)
    shop.run_tests(env=b)
    shop.write_as_agent("shop/tax.py", "RATE = 21\n")
    assert shop.get_write_gate("shop/cart.py") == FAILING_TEST_GATE

    shop.write("tests/test_discount.py", NEW_TEST)
    both = "MOKATA_SESSION_ID=a mokata test & MOKATA_SESSION_ID=b mokata test; wait"
    shop.run("bash", "-c", both)
    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate("shop/cart.py", env=b) == "spec-scope"
    assert shop.get_write_gate("shop/other.py") == "spec-scope"
    assert "--run" in shop.run_cli("verify").err
    shop.assert_proved("--run", "b")

    shop.ship("--run", "b").assert_ok()
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_worktrees_do_not_share_runs(shop, tmp_path):
    shop.run_git("worktree", "add", "-q", tmp_path / "second")
    second = shop.with_root(tmp_path / "second")
    second.emit_spec().assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate(second.root / "shop/cart.py") == FAILING_TEST_GATE
    second.write("tests/test_discount.py", NEW_TEST)
    second.append("shop/cart.py", DISCOUNT)
    second.run_tests().assert_ok()
    second.assert_proved()


def test_a_person_resumes_a_run_on_the_branch_that_it_was_merged_into(shop):
    shop.run_git("switch", "-qc", "feature")
    shop.run_to_green()
    shop.commit()
    shop.run_git("switch", "-q", "main")
    shop.run_git("merge", "-q", "feature")
    assert "mokata resume" in shop.run_cli("status").out.splitlines()[-1]
    shop.run_cli("resume").assert_ok()
    shop.assert_proved()


def test_work_in_a_worktree_of_a_derived_branch_belongs_to_the_run(shop, tmp_path):
    shop.emit_spec().assert_ok()
    shop.run_git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    side = shop.with_root(tmp_path / "side")
    side.write("tests/test_discount.py", NEW_TEST)
    side.append("shop/cart.py", DISCOUNT)
    side.write("shop/tax.py", "RATE = 0\n")
    side.commit()
    shop.run_git("merge", "-q", "side")
    shop.run_git("worktree", "remove", tmp_path / "side")
    shop.run_git("branch", "-qd", "side")
    shop.run_tests().assert_ok()
    assert shop.get_proof()["criteria"][0]["state"] == "proved"
    assert shop.list_exceptions() == [("out-of-scope", "shop/tax.py")]


def test_a_merge_of_a_local_branch_that_predates_the_run_moves_the_base(shop):
    shop.write("shop/tax.py", "RATE = 21\n")
    shop.commit()
    shop.run_git("switch", "-qc", "feature", "HEAD~")
    shop.run_to_green()
    shop.commit()
    shop.run_shell("git merge -q --no-edit main").assert_ok()
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_run_shipped_on_another_branch_joins_the_base_once_it_is_merged(shop):
    shop.run_git("switch", "-qc", "feature")
    shop.run_to_green()
    shop.commit()
    shop.run_git("switch", "-q", "main")
    shop.run_cli("fix", "the rate is 21", "--yes").assert_ok()
    shop.write("tests/test_tax.py", TAX_TEST)
    shop.run_tests()
    shop.write_as_agent("shop/tax.py", "RATE = 21\n")
    shop.run_tests()
    shop.ship().assert_ok()
    shop.commit()
    shop.run_git("switch", "-q", "feature")
    expected = ["shop/cart.py", "tests/test_discount.py"]
    assert shop.get_proof()["changed_files"] == expected

    shop.run_shell("git merge -q --no-edit main").assert_ok().result.assert_ok()
    shop.run_tests().assert_ok()
    assert shop.get_proof()["changed_files"] == expected
    shop.assert_proved()


def test_the_runs_own_work_can_be_stashed_and_brought_back(shop):
    shop.run_to_green()
    shop.run_shell("git stash -u").assert_ok().result.assert_ok()
    shop.run_shell("git stash pop").assert_ok().result.assert_ok()
    shop.assert_proved()


def test_a_commit_made_just_before_the_run_opened_joins_the_base(shop):
    shop.write("shop/tax.py", "RATE = 21\n")
    shop.commit()
    shop.run_git("branch", "later")
    shop.run_git("reset", "-q", "--hard", "HEAD~")
    shop.emit_spec().assert_ok()
    shop.run_shell("git merge -q later").assert_ok().result.assert_ok()


def test_a_keep_test_of_another_run_is_still_checked(shop):
    kept = {"criteria": [{"id": "AC1", "text": "as it is", "kind": "keep"}]}
    shop.emit_spec(
        title="Tidy", tests=[{"name": "test_empty", "ac_ids": ["AC1"]}], **kept
    ).assert_ok()
    shop.run_tests().assert_ok()
    shop.run_cli("park", "--yes").assert_ok()
    shop.run_to_red()
    shop.write("shop/cart.py", CART.replace("sum(prices)", "sum(prices) or None") + DISCOUNT)
    shop.run_tests()
    assert shop.list_exceptions() == [("failing", "tests/test_cart.py::test_empty")]

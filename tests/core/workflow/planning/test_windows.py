import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from mokata.sessions.caller import Caller, Interface
from mokata.sessions.windows import WORKTREE_OFFER
from mokata.sessions.windows import get_worktree_offer as worktree_offer
from support.planning import PlanningShop

WINDOW_SCRIPT = (
    "from mokata.sessions import register_window; register_window('.'); print(flush=True); input()"
)


@pytest.fixture
def open_window():
    with ExitStack() as stack:

        def open_window(directory, session=""):
            process = subprocess.Popen(
                [sys.executable, "-c", WINDOW_SCRIPT],
                cwd=directory,
                env={**os.environ, "CLAUDE_CODE_SESSION_ID": session},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            process.stdout.readline()
            return process

        yield open_window


def get_worktree_offer(shop, session, **options):
    return worktree_offer(shop.project, Caller(Interface.HOOK, session), **options)


def test_a_window_is_live_for_as_long_as_its_process(shop, open_window):
    shop.run_cli("brainstorm", "Discounts").assert_ok()
    open_window(shop.root, "s1")
    second = open_window(shop.root, "s2")

    result = shop.run_json("windows")
    rows = [(w["live"], w["worktree"], w["phase"], w["scope"]) for w in result["windows"]]
    assert (rows, result["offer"]) == (
        [(True, "main", "brainstorm", "Discounts")] * 2,
        WORKTREE_OFFER,
    )
    assert shop.run_json("windows")["offer"] == ""

    second.kill()
    second.wait()
    result = shop.run_json("windows")
    assert ([window["live"] for window in result["windows"]], result["offer"]) == (
        [True, False],
        "",
    )
    assert len(shop.run_json("windows")["windows"]) == 1


def test_the_offer_is_made_once_and_never_for_a_sessions_own_window(shop, open_window):
    open_window(shop.root, "s1")

    assert get_worktree_offer(shop, "s1") == ""
    assert get_worktree_offer(shop, "cleared", is_new_window=False) == ""
    assert [get_worktree_offer(shop, "s2"), get_worktree_offer(shop, "s2")] == [WORKTREE_OFFER, ""]


def test_windows_that_know_no_session_are_counted(shop, open_window):
    open_window(shop.root)
    assert get_worktree_offer(shop, "s1") == ""
    open_window(shop.root)
    assert get_worktree_offer(shop, "s2") == WORKTREE_OFFER


def test_a_worktree_is_made_only_with_consent_and_under_a_free_name(shop, open_window):
    shop.run_git("branch", "tax-rules")
    worktree = shop.root.parent / "shop-tax-rules-2"
    assert shop.run_cli("worktree", "create", "Tax rules!").gate == "write-gate"
    assert not worktree.exists()

    shop.run_cli("worktree", "create", "Tax rules!", "--yes").assert_ok()
    open_window(shop.root, "s1")
    open_window(worktree, "s2")

    trees = shop.run_json("worktree", "list")["worktrees"]
    assert [tree["branch"] for tree in trees] == ["main", "tax-rules-2"]
    result = shop.run_json("windows")
    assert [window["worktree"] for window in result["windows"]] == ["main", "../shop-tax-rules-2"]
    assert result["offer"] == ""


def test_a_worktree_has_the_gates_though_they_are_not_committed(shop):
    shop.run_git("rm", "-rq", "--cached", ".mokata")
    shop.run_git("commit", "-qm", "without mokata")
    shop.run_cli("worktree", "create", "tax", "--yes").assert_ok()

    assert (shop.root.parent / "shop-tax/.mokata/manifest.json").exists()


def test_a_worktree_needs_a_repository(tmp_path):
    shop = PlanningShop(tmp_path / "bare", git=False)

    assert "needs a git repository" in shop.run_cli("worktree", "create", "x", "--yes").err

"""A session cannot leave its run by moving to another git worktree."""

import shutil

import pytest

from mokata.project import Project
from mokata.sessions.caller import record_activity
from support.hook_calls import HookShop

REFUSAL = "BLOCKED [run-required] This session's run is in"


@pytest.fixture
def hook_shop(tmp_path):
    hook_shop = HookShop(tmp_path / "shop").open_run()
    record_activity(hook_shop.project, "s1", "claude")
    return hook_shop


def add_worktree(hook_shop, path="../side"):
    hook_shop.run("git", "worktree", "add", "-b", "side", path).assert_ok()
    return (hook_shop.root / path).resolve()


def send_event(hook_shop, cwd, event="PreToolUse", session="s1", **fields):
    return hook_shop.call(
        {"hook_event_name": event, "session_id": session, "cwd": str(cwd), **fields}
    )


def write_file(hook_shop, worktree, path="shop/cart.py", session="s1"):
    arguments = {"file_path": str(worktree / path), "content": "x = 1\n"}
    return send_event(hook_shop, worktree, session=session, tool_name="Write", tool_input=arguments)


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("path", ["../side", ".claude/worktrees/side"])
def test_code_in_a_worktree_without_a_run_is_refused(hook_shop, path, has_manifest):
    worktree = add_worktree(hook_shop, path)
    if not has_manifest:
        shutil.rmtree(worktree / ".mokata")

    assert f"{REFUSAL} {hook_shop.root}" in write_file(hook_shop, worktree).stderr
    assert write_file(hook_shop, worktree, "notes.md").exit_code == 0


def test_an_opaque_write_in_the_worktree_is_reported(hook_shop):
    worktree = add_worktree(hook_shop)
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    assert send_event(hook_shop, worktree, **call).exit_code == 0
    (worktree / "shop/cart.py").write_text("x = 1\n")

    assert REFUSAL in send_event(hook_shop, worktree, "PostToolUse", **call).stderr


def test_stopping_in_the_worktree_still_needs_the_proof(hook_shop):
    response = send_event(
        hook_shop, add_worktree(hook_shop), "Stop", last_assistant_message="It is done."
    )

    assert "is not proved yet" in response.stderr


def test_a_session_that_started_in_the_worktree_is_free_even_after_a_visit(hook_shop):
    worktree = add_worktree(hook_shop)
    record_activity(Project(str(worktree)), "s2", "claude")
    record_activity(hook_shop.project, "s2", "claude")

    assert write_file(hook_shop, worktree, session="s2").exit_code == 0


def test_a_parked_run_does_not_follow_the_session(hook_shop):
    hook_shop.run_cli("park", "--yes").assert_ok()

    assert write_file(hook_shop, add_worktree(hook_shop)).exit_code == 0

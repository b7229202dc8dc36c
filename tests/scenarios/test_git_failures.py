"""A git that is missing, fails, prints a banner or hangs is reported, and turns no gate off."""

import os
import shutil

import pytest

from mokata.git import repo
from support import in_process
from support.hook_calls import HookShop

GIT = shutil.which("git")
GIT_FAILURES = {
    "missing": (None, "Install git"),
    "failing": ("echo 'fatal: bad config' >&2; exit 128", "bad config"),
    "failing silently": ("exit 1", "git failed with exit code 1"),
    "silent": ("exit 0", "git printed unexpected text"),
    "banner": (f'echo "Wrapper 1.0"; exec {GIT} "$@"', "banner"),
    "trailing banner": (f'{GIT} "$@"; status=$?; echo "Wrapper 1.0"; exit $status', "banner"),
    "other owner": (f'GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {GIT} "$@"', "safe.directory"),
    "hanging": (f"exec {shutil.which('sleep')} 60", "git did not finish"),
}


@pytest.fixture
def desk(tmp_path):
    return HookShop(tmp_path / "shop").open_run()


@pytest.fixture(params=GIT_FAILURES)
def break_git(request, tmp_path, monkeypatch):
    """A function that breaks git, and returns text that each message about it must contain."""
    script, expected = GIT_FAILURES[request.param]

    def install_wrapper():
        wrapper = tmp_path / "bin/git"
        wrapper.parent.mkdir()
        if script:
            wrapper.write_text(f"#!/bin/sh\n{script}\n")
            wrapper.chmod(0o755)
        if request.param == "hanging":
            monkeypatch.setattr(repo, "SHORT_TIMEOUT_SECONDS", 0.1)
        monkeypatch.setenv("PATH", str(wrapper.parent))
        return expected

    return install_wrapper


def call_hook(desk, event, tool="Bash", **tool_input):
    call = {"session_id": "s1", "cwd": str(desk.root), "tool_name": tool, "tool_use_id": "c1"}
    return desk.call({**call, "hook_event_name": event, "tool_input": tool_input})


def assert_hook_blocks(response, expected):
    assert response.exit_code == 2
    assert expected in response.stderr


def test_the_hook_blocks_only_the_writes_that_depend_on_git(desk, break_git):
    expected = break_git()
    ignored_file = {"file_path": str(desk.root / "local/a.py"), "content": "x = 1\n"}
    assert_hook_blocks(call_hook(desk, "PreToolUse", "Write", **ignored_file), expected)
    assert_hook_blocks(call_hook(desk, "PreToolUse", command="ruff format shop/cart.py"), expected)

    for command in ("cat shop/cart.py", "git status", "echo x >> README.md"):
        for event in ("PreToolUse", "PostToolUse"):
            assert call_hook(desk, event, command=command).exit_code == 0
    for command in ("git config --global --add safe.directory .", "make"):
        assert call_hook(desk, "PreToolUse", command=command).exit_code == 0
    assert_hook_blocks(call_hook(desk, "PostToolUse", command="make"), expected)


def test_a_failure_that_begins_during_a_command_is_reported(desk, break_git):
    assert call_hook(desk, "PreToolUse", command="make").exit_code == 0
    expected = break_git()
    assert_hook_blocks(call_hook(desk, "PostToolUse", command="make"), expected)


def test_commands_fail_and_name_the_cause(desk, break_git):
    expected = break_git()
    for command in ("verify", "test", "ci-check --base main", "doctor"):
        result = in_process.run_cli(desk.root, *command.split())
        assert result.code != 0, command
        assert expected in " ".join(result.text.split()), command


def test_a_corrupt_index_fails_doctor_and_is_reported_by_the_hook(desk):
    (desk.root / ".git/index").write_text("truncated")
    assert in_process.run_cli(desk.root, "doctor").code != 0
    assert call_hook(desk, "PreToolUse", command="make").exit_code == 0
    assert_hook_blocks(call_hook(desk, "PostToolUse", command="make"), "index")


def test_a_failed_query_raises_instead_of_returning_nothing(desk):
    with pytest.raises(repo.GitError, match="exit code 128"):
        repo.Repo.find(str(desk.root)).query("rev-list", "1" * 40)


def test_a_tree_snapshot_that_cannot_be_written_or_read_is_reported(desk):
    snapshot_directory = desk.root / ".git/mokata"
    call_hook(desk, "PreToolUse", command="make")
    (snapshot,) = snapshot_directory.glob("s1.*")
    os.truncate(snapshot, 10)
    assert_hook_blocks(call_hook(desk, "PostToolUse", command="make"), "could not be read")

    shutil.rmtree(snapshot_directory)
    snapshot_directory.touch()
    response = call_hook(desk, "PreToolUse", command="make")
    assert response.exit_code == 0
    assert "cannot check which files" in response.stdout + response.stderr

"""The hook responds before its client's timeout, whatever blocks it."""

import json
import os
import subprocess
import sys

import pytest

from mokata.harness.clients import CLAUDE_HOOKS
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata_hooks import deadline
from support.wiring import create_repository, run_setup, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

STUCK_HOOK = """#!{python} -P
import itertools, os, re, subprocess
from mokata_hooks import deadline, handlers, main
import mokata.secrets.scanner
deadline.TIMEOUT_SECONDS, deadline.GRACE_SECONDS = 0.3, {grace_seconds}
handlers.handle_event = lambda *arguments: {expression}
main.main()
"""
WRITE = {"tool_name": "Write", "tool_input": {"file_path": "a.txt", "content": ""}}
UNINTERRUPTIBLE = "sum(itertools.repeat(0))"


def run_stuck_hook(tmp_path, expression, payload, event_type="before-tool"):
    root = create_repository(tmp_path / "project")
    run_setup(root)
    grace_seconds = 0.1 if expression == UNINTERRUPTIBLE else 30
    script = STUCK_HOOK.format(
        python=sys.executable, expression=expression, grace_seconds=grace_seconds
    )
    write_file(tmp_path, "bin/mokata-hook", script).chmod(0o755)
    write_file(root, ".mokata/temp_local/install", f"v1 {tmp_path}/bin\n")
    hook = next(hook for hook in CLAUDE_HOOKS.hooks if hook.event_type == event_type)
    return subprocess.run(
        CLAUDE_HOOKS.build_argv(InstallTarget(InstallScope.PROJECT, str(root)), hook),
        cwd=root,
        env={**os.environ, "CLAUDE_PROJECT_DIR": str(root)},
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("re.match('(a+)+b', 'a' * 99)", "timeout_seconds=0.3"),
        ("os.read(os.pipe()[0], 1)", "timeout_seconds=0.3"),
        ("subprocess.run(['sleep', '100'])", "timeout_seconds=0.3"),
        (UNINTERRUPTIBLE, "exited with status 1"),
    ],
)
def test_stuck_hook_blocks_the_write(expression, cause, tmp_path):
    process = run_stuck_hook(tmp_path, expression, WRITE)
    assert process.returncode == 2
    assert cause in json.loads(process.stdout)["reason"]


@pytest.mark.parametrize("expression", ["os.read(os.pipe()[0], 1)", UNINTERRUPTIBLE])
def test_stuck_stop_hook_lets_the_agent_stop(expression, tmp_path):
    process = run_stuck_hook(tmp_path, expression, {"hook_event_name": "Stop"}, "stop")
    assert (process.returncode, "decision" in process.stdout) == (0, False)


def test_deadline_is_shorter_than_the_wired_timeout():
    wired_timeout = dict(CLAUDE_HOOKS.handler_fields)["timeout"]
    assert wired_timeout > deadline.TIMEOUT_SECONDS + deadline.GRACE_SECONDS

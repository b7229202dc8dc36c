"""Limits on the modules that the hook imports and the files that it leaves, for speed."""

import json
import sys

from mokata.project import Project
from mokata.storage import lock
from support.shop import CART, DISCOUNT

LIST_MODULES_PROGRAM = """
import os, sys
before, real_exit = set(sys.modules), os._exit
def report(code):
    print("\\n", *set(sys.modules) - before, flush=True)
    real_exit(code)
os._exit, sys.argv = report, ["mokata-hook", "guard"]
from mokata_hooks.main import main
main()
"""
ALLOWED_MODULES = {
    "__future__",
    "_json",
    "_types",
    "faulthandler",
    "gc",
    "io",
    "itertools",
    "select",
    "types",
    "zlib",
}
"""Besides our own modules."""
GATE_STDLIB_MODULES = {"enum"}
HEAVY_PACKAGES = ("verification", "ledger", "testing", "skills")
GATE_DATA_MODULES = {"mokata.testing", "mokata.testing.ids"}
"""Test ids import no runner and no source analyzer."""
EDIT = {"old_string": CART, "new_string": CART + DISCOUNT, "content": CART + DISCOUNT}


def build_bash_call(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def list_loaded_modules(shop, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(shop.root), **fields}
    result = shop.run(sys.executable, "-c", LIST_MODULES_PROGRAM, stdin=json.dumps(payload))
    return result.assert_ok().out.splitlines()[-1].split()


def assert_import_budget(shop, event, runs_gates=False, **fields):
    loaded = list_loaded_modules(shop, event, **fields)
    assert "mokata_hooks.handlers" in loaded
    external_packages = {
        name.partition(".")[0] for name in loaded if not name.startswith("mokata")
    } - ALLOWED_MODULES
    assert {name.lstrip("_") for name in external_packages} <= (
        GATE_STDLIB_MODULES if runs_gates else set()
    )
    heavy_modules = {
        name for name in loaded if name.removeprefix("mokata.").startswith(HEAVY_PACKAGES)
    }
    assert heavy_modules <= (GATE_DATA_MODULES if runs_gates else set())
    return loaded


def assert_evaluated_without_git(shop, **fields):
    loaded = assert_import_budget(shop, "PreToolUse", **fields)
    assert "mokata.guard.model" in loaded
    assert not [name for name in loaded if name.startswith(("mokata.workflow", "mokata.git.repo"))]


def test_ordinary_events_load_nothing_but_the_guard(shop):
    shop.run_to_red()
    for tool in ("Edit", "Write"):
        arguments = {"file_path": str(shop.root / "shop/cart.py"), **EDIT}
        assert_evaluated_without_git(shop, runs_gates=True, tool_name=tool, tool_input=arguments)
    assert_evaluated_without_git(shop, **build_bash_call("git status | head -5"))
    for command in ("git status | head -5", "python gen.py"):
        for event in ("PreToolUse", "PostToolUse"):
            assert_import_budget(shop, event, **build_bash_call(command))
    assert_import_budget(shop, "Stop", stop_hook_active=False, last_assistant_message="Which one?")


def test_a_write_that_matches_its_prediction_needs_neither_git_nor_the_gates_again(shop):
    shop.run_to_red()
    command = "echo 'x = 1' >> shop/cart.py"
    shop.env["GIT_TRACE"] = str(trace := shop.root.parent / "trace")
    list_loaded_modules(shop, "PreToolUse", **build_bash_call(command))
    shop.run("sh", "-c", command).assert_ok()
    assert_import_budget(shop, "PostToolUse", **build_bash_call(command))
    assert not trace.exists()


def test_a_held_lock_neither_stalls_the_hook_nor_changes_its_verdict(shop):
    shop.run_to_red()
    lock.acquire_lock(Project(str(shop.root)).get_local_path("lock"), timeout_seconds=1)
    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate("shop/tax.py") == "spec-scope"


def test_many_calls_leave_no_files_behind(shop):
    shop.run_to_red()
    shop.run_shell("true && python -V").assert_ok()
    before = set(shop.root.rglob("*"))
    for _ in range(10):
        shop.run_shell("true && python -V").assert_ok()
        shop.check_write("shop/cart.py").assert_ok()
    assert set(shop.root.rglob("*")) == before

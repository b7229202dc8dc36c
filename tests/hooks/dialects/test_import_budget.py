"""An allowed edit, in any dialect, and the status line import nothing that is slow to load."""

import json
import sys

import pytest

from support.hook_calls import DIALECTS

PROGRAM = """
import json, sys
before = set(sys.modules)
from mokata_hooks.dispatch import run_subcommand
answer = run_subcommand(sys.argv[1])
print(json.dumps([answer.exit_code, answer.stderr, *set(sys.modules) - before]))
"""
ALLOWED_MODULES = {"faulthandler", "gc", "__future__", "collections.abc"}


def list_imported_modules(hook_shop, command, payload):
    process = hook_shop.run(sys.executable, "-c", PROGRAM, command, stdin=json.dumps(payload))
    exit_code, stderr, *modules = process.assert_ok().json
    assert (exit_code, stderr) == (0, "")
    assert {name for name in modules if not name.startswith("mokata")} <= ALLOWED_MODULES
    return {name.removeprefix("mokata_hooks.dialects.") for name in modules}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_allowed_edit_loads_only_its_own_dialect(hook_shop, dialect):
    text = json.dumps(hook_shop.build_payload(dialect, "pre_edit")).replace(
        "app.py", "tests/test_cart.py"
    )

    modules = list_imported_modules(hook_shop, "guard", json.loads(text))

    expected = {"copilot-pascal": {"copilot"}, "vscode": {"vscode", "copilot"}}.get(
        dialect, {dialect}
    )
    assert modules & set(DIALECTS) == expected
    assert "mokata.gates.decision" in modules


def test_status_line_loads_no_dialect_and_no_guard(hook_shop):
    modules = list_imported_modules(hook_shop, "statusline", {"cwd": str(hook_shop.root)})

    assert "mokata.workflow.next_step" in modules
    assert not modules & {*DIALECTS, "mokata.guard"}

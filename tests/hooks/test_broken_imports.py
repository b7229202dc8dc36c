"""A lazy import fails at its first use, and that must still block a tool call that may write."""

import json
import sys

import pytest

PROGRAM = """
import sys
sys.modules[sys.argv[1]] = None
sys.argv = ["mokata-hook", "guard"]
from mokata_hooks.main import main
main()
"""
COMMAND = "for f in shop/tax.py; do echo 'x = 1' >> ${f}; done"


@pytest.mark.parametrize(
    "module",
    [
        "mokata.text",
        "mokata_hooks.dialects.claude",
        "mokata_hooks.handlers",
        "mokata_hooks.shell.control_flow",
    ],
)
def test_write_is_blocked_when_a_lazy_import_fails(shop, module):
    shop.run_to_red()
    payload = {"cwd": str(shop.root), "tool_name": "Bash", "tool_input": {"command": COMMAND}}

    result = shop.run(sys.executable, "-c", PROGRAM, module, stdin=json.dumps(payload))

    assert result.code == 2
    assert "BLOCKED" in result.err

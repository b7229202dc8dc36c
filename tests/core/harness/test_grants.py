import tomllib

from mokata.team.connection import DEFAULT_DSN_VARIABLE
from mokata_mcp.tools import TOOLS
from mokata_mcp.tools.base import ToolEffect
from support.wiring import read_json, run_setup

CONFIRMED_TOOLS = {
    "approve",
    *(name for name, tool in TOOLS.items() if tool.effect is ToolEffect.RUNS_TESTS),
}


def test_claude_may_call_every_tool_but_those_that_run_tests_or_approve(root):
    run_setup(root)
    permissions = read_json(root, ".claude/settings.json")["permissions"]
    granted = {rule.removeprefix("mcp__mokata__") for rule in permissions["allow"]}

    assert granted & CONFIRMED_TOOLS == set()
    assert granted == TOOLS.keys() - CONFIRMED_TOOLS, "Fix GRANTED_TOOLS in components/servers.py."
    assert permissions["ask"] == ["mcp__mokata__approve"]


def test_codex_asks_before_the_same_tools(root):
    run_setup(root, "codex")
    server = tomllib.loads((root / ".codex/config.toml").read_text())["mcp_servers"]["mokata"]

    assert server["tools"] == {name: {"approval_mode": "prompt"} for name in CONFIRMED_TOOLS}


def test_setup_adds_a_new_tools_confirmation_to_older_codex_wiring(root):
    run_setup(root, "codex")
    config = root / ".codex/config.toml"
    table_template = '[mcp_servers.mokata.tools.{}]\napproval_mode = "prompt"\n'
    user_table = table_template.format("test_run").replace("prompt", "approve")
    older_text = config.read_text().replace(table_template.format("baseline"), "")
    config.write_text(older_text.replace(table_template.format("test_run"), user_table))
    assert "baseline" not in config.read_text()

    run_setup(root, "codex")

    tools = tomllib.loads(config.read_text())["mcp_servers"]["mokata"]["tools"]
    assert tools["baseline"] == {"approval_mode": "prompt"}
    assert tools["test_run"] == {"approval_mode": "approve"}


def test_codex_passes_the_server_what_it_needs_to_reach_the_team(root):
    run_setup(root, "codex")
    server = tomllib.loads((root / ".codex/config.toml").read_text())["mcp_servers"]["mokata"]

    assert {DEFAULT_DSN_VARIABLE, "MOKATA_ACTOR"} <= set(server["env_vars"])

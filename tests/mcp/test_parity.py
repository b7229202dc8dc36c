"""What a person can do on the command line, an agent can do too, unless a reason is given here."""

import pytest
import typer

from mokata.skills import list_bundled_commands
from mokata_cli.main import build_app
from mokata_mcp.tools import TOOLS

# A command needs no entry if a tool or a slash command has its name. A `/` marks a slash command.
ALIASES = {
    "test": "test_run",
    "run": "/develop",
    "windows": "session_windows",
    "plan": "plan_list plan_show",
    "index": "index_status",
    "config": "config_get config_set",
    "memory": "recall remember memory_export memory_import apply_proposal",
    "export": "export_preview export_stack",
    "import": "import_stack",
    "mcp": "/mcp-repair",
}
HUMAN_ONLY = {
    "approve": "An approval that the agent can give is no approval.",
    "gate": "A gate that the agent can override is only advice.",
    "secret": "Only a person can say that a finding is no secret.",
}
CLI_ONLY = {
    "apply": "A tool commits its own proposal, when it is given the id.",
    "unsetup": "It takes the agent's surfaces away.",
    "repair": "It is for when the state that tools read is damaged.",
    "worktree": "It runs git. `worktree_list` and `session_windows` point to it.",
    "harness": "It describes the clients, and nothing of the project.",
    "route": "`coverage` gives its answer.",
    "detect": "`coverage` gives its answer.",
    "validate": "`doctor` includes it.",
    "bench": "It times this machine.",
    "bootstrap": "The hook sends this briefing by itself.",
    "graph": "Adopting a program is a choice for a terminal. `query` works without it.",
    "migrate": "It only names a remedy.",
    "release-check": "It is run by mokata's own release.",
    "release-notes-check": "It is run by mokata's own release.",
    "branch-protection-check": "It is run by mokata's own release.",
}


@pytest.fixture(scope="module")
def commands():
    return set(typer.main.get_command(build_app()).commands)


@pytest.fixture(scope="module")
def agent_entry_points():
    return {*TOOLS, *(f"/{command.name}" for command in list_bundled_commands())}


def get_equivalent_names(command):
    return {command.replace("-", "_"), f"/{command}"}


def test_every_command_has_an_agent_entry_point_or_an_exemption(commands, agent_entry_points):
    def is_reachable(command):
        if command in ALIASES:
            return set(ALIASES[command].split()) <= agent_entry_points
        return get_equivalent_names(command) & agent_entry_points

    assert [c for c in commands - {*HUMAN_ONLY, *CLI_ONLY} if not is_reachable(c)] == []


def test_no_alias_or_exemption_is_stale(commands, agent_entry_points):
    assert {*ALIASES, *HUMAN_ONLY, *CLI_ONLY} - commands == set()
    assert [
        command for command in CLI_ONLY if get_equivalent_names(command) & agent_entry_points
    ] == []


def test_the_only_human_only_tool_is_approve_and_it_is_disabled(agent, agent_entry_points):
    exposed = {name for name in agent_entry_points if name.strip("/").split("_")[0] in HUMAN_ONLY}
    proposed = agent("config_set", key="settings.approvals.in_chat", value="true")

    assert exposed == {"approve"}
    assert agent("approve", proposal_id=proposed["proposal_id"])["status"] == "blocked"

import json

import pytest

from mokata.config.coverage import MCP_SERVERS_PATH, ExternalServer, list_external_servers
from mokata.config.profiles import Profile, build_manifest
from mokata.errors import InvalidInputError
from mokata.ledger.transaction import Transaction
from mokata.project import MANIFEST_PATH
from mokata_mcp.results import format_json
from mokata_mcp.tools import TOOLS


def test_coverage_counts_only_tools_that_work(agent, shop):
    manifest = json.loads(shop.read(MANIFEST_PATH))
    manifest["tools"]["ripgrep"]["detect"]["name"] = "no-such-program"
    manifest["tools"]["sqlite"]["enabled"] = False
    shop.write(MANIFEST_PATH, json.dumps(manifest))

    assert agent("coverage") == {
        "capabilities": [
            {"need": "code_graph", "tools": ["ast", "grep"], "unavailable": ["ripgrep"]}
        ],
        "gaps": {"memory_store": "sqlite is disabled"},
        "overlaps": {"code_graph": ["ast", "grep"]},
    }
    assert "Gap in memory_store: sqlite is disabled." in shop.run_cli("coverage").assert_ok().out


def test_coverage_reports_a_capability_that_the_profile_omits(agent, shop):
    shop.write(MANIFEST_PATH, json.dumps(build_manifest(Profile.MINIMAL).data))

    assert agent("coverage")["gaps"].keys() == {"code_graph", "memory_store"}


@pytest.mark.parametrize(
    "servers",
    [
        {"mcpServers": {"serena": {"command": "x"}, "notes": {"provides": "memory_store"}}},
        {"servers": [{"name": "serena"}, {"name": "notes", "provides": ["memory_store"]}]},
        {"serena": None, "notes": {"provides": ["memory_store"]}},
    ],
)
def test_external_servers_get_roles_by_name_or_by_declaration(agent, shop, servers):
    shop.write(MCP_SERVERS_PATH, "\ufeff" + json.dumps(servers))

    assert list_external_servers(agent.project) == (
        ExternalServer("serena", ("code_graph",), False),
        ExternalServer("notes", ("memory_store",), False),
    )


@pytest.mark.parametrize("text", ["{", "3", '{"a": 1}', "[{}]", '{"a": {"provides": 1}}'])
def test_a_broken_list_of_servers_is_named(agent, shop, text):
    shop.write(MCP_SERVERS_PATH, text)

    with pytest.raises(InvalidInputError, match=MCP_SERVERS_PATH):
        list_external_servers(agent.project)


def test_no_servers_is_no_error(shop):
    assert "no servers discovered" in shop.run_cli("mcp").assert_ok().out


def test_budget_counts_characters_and_claims_only_recorded_savings(agent, shop):
    fresh = agent("budget")
    with Transaction(agent.project) as transaction:
        transaction.log("savings", label="dense", before=1000, after=600)
        transaction.log("savings", label="dense", before=500, after=100)
        transaction.log("savings", label="claimed", saved=99999)

    assert fresh["each_session"][0]["characters"] == len(
        format_json([tool.build_listing() for tool in TOOLS.values()])
    )
    assert (fresh["savings"], fresh["events"]) == ([], 0)
    assert agent("budget")["savings"] == [
        {"what": "dense", "characters": 800, "estimated_tokens": 200}
    ]
    assert "~200 saved" in shop.run_cli("budget").assert_ok().out

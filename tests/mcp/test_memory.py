"""Memory over MCP."""

import pytest


def test_a_fact_is_recalled_only_once_it_is_approved(agent):
    arguments = {"subject": "db.engine", "value": "postgres", "approve": True}
    assert agent("remember", **arguments)["status"] == "proposed"
    assert agent("recall", subject="db.engine")["count"] == 0

    assert agent(
        "remember", **arguments, proposal_id=agent.propose_and_approve("remember", **arguments)
    )["committed"]
    [hit] = agent("recall", query="which engine?")["items"]
    assert (hit["memory_type"], hit["value"]) == ("decision", "postgres")
    assert hit["why"] == '[decision] matched "engine"'


def test_an_agent_can_propose_an_enforced_rule(agent, shop):
    check = {"pattern": r"print\(", "paths": ["shop/"], "enforcement": "hard"}
    agent.commit_change("remember", subject="no-print", value="Log instead", kind="rule", **check)

    assert shop.get_write_gate("shop/tax.py", "print(1)\n") == "hard-rule"
    assert agent("rules")["rules"][0]["enforced"]
    agent.commit_change("memory_forget", name="no-print")
    assert shop.get_write_gate("shop/tax.py", "print(1)\n") is None


def test_a_backup_is_imported_and_its_contradiction_is_resolved(agent):
    agent.commit_change("remember", subject="db", value="mysql")
    agent.commit_change("memory_export", file="backup.json")
    agent.commit_change("memory_export")
    agent.commit_change("remember", subject="db", value="postgres")
    backup = agent.project.get_path("backup.json")
    with open(backup, encoding="utf-8") as file:
        text = file.read().replace('"id": "', '"id": "f')
    with open(backup, "w", encoding="utf-8") as file:
        file.write(text)
    agent.commit_change("memory_import", file="backup.json")

    assert "contradiction" in agent("recall")["proposals"][0]
    agent.commit_change("apply_proposal", subject="db")
    assert [item["value"] for item in agent("recall", subject="db")["items"]] == ["mysql"]


def test_a_session_is_consolidated_with_the_agents_summary(agent):
    for text in ("which queue?", "RabbitMQ", "agreed"):
        agent.commit_change("remember", subject="s1", value=text, memory_type="episodic")
    assert agent("consolidate_proposals")["proposals"][0]["subject"] == "s1"

    agent.commit_change("consolidate", session="s1", value="The queue is RabbitMQ")
    assert agent("consolidate_proposals")["proposals"] == []
    assert agent("recall", query="queue")["items"][0]["value"] == "The queue is RabbitMQ"


@pytest.mark.parametrize("tool", ["memory_export", "memory_import"])
def test_a_file_stays_inside_the_project(agent, tool):
    assert "outside the project" in agent(tool, file="../x.json")["reason"]

import os

import pytest

from mokata.gates.rule_model import read_rules
from support.shop import SPEC


def test_a_design_is_pushed_once_approved_and_read_in_parts(agent, shop):
    text = "# Discounts\n" + "Round half up.\n" * 1000
    shop.write("design.md", text)
    assert agent("vault_push", name="d", file="design.md", confirm=True)["status"] == "proposed"
    assert agent("vault_list")["total"] == 0
    agent.commit_change("vault_push", name="d", file="design.md", kind="spec")
    (entry,) = agent("vault_search", query="round")["entries"]
    assert (entry["kind"], entry["author"]) == ("spec", "person")
    first = agent("vault_pull", name="d", dest="copy.md")
    second = agent("vault_pull", name="d", offset=first["next_offset"])
    assert (first["text"] + second["text"], second["next_offset"]) == (text, None)
    assert not (shop.root / "copy.md").exists()


def test_a_file_that_changes_after_the_approval_is_not_pushed(agent, shop):
    proposal = agent.propose_and_approve("vault_push", name="d", file="README.md")
    shop.append("README.md", "More.\n")
    assert agent("vault_push", proposal_id=proposal)["gate"] == "content-changed"


@pytest.mark.parametrize("path", ["../outside", "link", "{outside}"])
def test_no_path_leaves_the_project(agent, shop, tmp_path, path):
    outside = tmp_path / "outside"
    outside.write_text(shop.read(".mokata/manifest.json"))
    os.symlink(outside, shop.root / "link")
    path = path.format(outside=outside)
    calls = {
        "vault_push": {"name": "d", "file": path},
        "import_stack": {"file": path},
        "export_stack": {"file": path},
        "export_preview": {"file": path},
        "stacks_list": {"source": path},
        "stacks_install": {"name": "x", "source": path},
        "session_pull": {"tag": "x", "into": path},
    }
    for tool, arguments in calls.items():
        assert "outside the project" in agent(tool, **arguments)["reason"], tool


def test_a_stack_is_found_installed_exported_and_imported(agent, shop, connect, tmp_path):
    assert agent("stacks_list")["total"] == 3
    assert agent("stacks_search", query="golang")["stacks"][0]["name"] == "go-service"
    subjects = {rule["subject"] for rule in agent("stacks_show", name="go-service")["rules"]}
    agent.commit_change("stacks_install", name="go-service", force=True)
    assert "go-handle-errors" in agent("export_preview")["preview"]
    assert not (shop.root / "mokata-stack.json").exists()
    agent.commit_change("export_stack")
    (tmp_path / "new").mkdir()
    (shop.root / "mokata-stack.json").rename(tmp_path / "new/stack.json")
    newcomer = connect(tmp_path / "new")
    newcomer.commit_change("import_stack", file="stack.json")
    assert {rule.subject for rule in read_rules(newcomer.project).values()} == subjects


def test_a_session_is_pushed_renamed_and_pulled(agent, shop, connect, tmp_path):
    agent.commit_change("spec_emit", **SPEC)
    agent.commit_change("session_push", tag="work")
    agent.commit_change("session_name", tag="work", new="discounts")
    shop.commit()
    shop.run_git("clone", "-q", ".", tmp_path / "clone")
    teammate = connect(tmp_path / "clone")
    assert [row["tag"] for row in teammate("session_list")["bundles"]] == ["discounts"]
    teammate.commit_change("session_pull", tag="discounts")
    assert "Percent discount" in str(teammate("spec_show"))


def test_a_session_is_pulled_into_a_worktree(agent, shop, tmp_path):
    shop.run_git("worktree", "add", "-q", tmp_path / "lane")
    agent.commit_change("spec_emit", **SPEC)
    agent.commit_change("session_push", tag="work")
    lane = str(tmp_path / "lane")
    proposal = agent.propose_and_approve("session_pull", tag="work", into=lane)
    assert agent("sessions", path=lane)["total"] == 0
    assert agent("session_pull", proposal_id=proposal)["status"] == "committed"
    assert "Percent discount" in str(agent("spec_show", path=lane))
    assert agent("session_pull", tag="work", into=lane)["status"] == "unchanged"

from mokata.project import MANIFEST_PATH
from support.wiring import read_json


def test_the_tour_needs_no_project(connect, tmp_path):
    assert [stop["worked"] for stop in connect(tmp_path)("tour")["stops"]] == [True] * 3
    assert not list(tmp_path.iterdir())


def test_reconfigure_writes_only_once_approved(agent, shop):
    proposal = agent.propose_and_approve("reconfigure", profile="full", remove="serena, ripgrep")
    assert read_json(shop.root, MANIFEST_PATH)["profile"] == "standard"
    assert agent("reconfigure", proposal_id=proposal)["committed"]
    chain = read_json(shop.root, MANIFEST_PATH)["capabilities"]["code_graph"]["fallback"]
    assert chain == ["code-review-graph", "ast", "grep"]


def test_the_server_keeps_running_after_each_kind_of_reset(agent, shop):
    agent.commit_change("remember", subject="database", value="Postgres")
    agent.commit_change("reset", keep_config=True)
    assert agent("recall", subject="database")["count"] == 0

    agent.commit_change("reset")
    assert "mokata init" in str(agent("status"))
    assert not (shop.root / ".mokata").exists()
    agent.commit_change("init")
    assert agent("status")["profile"] == "standard"

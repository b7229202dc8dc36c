from pathlib import Path

from support.shop import SPEC


def test_watch_writes_the_runs_page_once_the_dashboard_is_on(agent, configure):
    assert agent("watch")["enabled"] is False
    configure(ux={"progress": "dashboard"})
    agent.commit_change("spec_emit", **SPEC)

    result = agent("watch")

    assert (result["stage"], result["proof"]) == ("test", "The proof does not hold.")
    assert "10% off 100 is 90" in Path(result["path"]).read_text(encoding="utf-8")
    assert agent("watch", run="nope")["status"] == "error"


def test_govern_returns_a_summary_and_the_command_for_a_live_page(agent):
    agent.commit_change("remember", subject="db", value="Postgres")

    result = agent("govern", live=True)

    assert (result["memory"], result["live"]) == ({"decision": 1}, False)
    assert "mokata govern --live" in result["next_step"]
    assert "Postgres" in Path(result["path"]).read_text(encoding="utf-8")

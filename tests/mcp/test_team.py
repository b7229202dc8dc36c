"""The team's database through the server: the shared log, and syncing by itself."""

import time

import pytest

from support.postgres import postgres, postgres_server  # noqa: F401
from support.team import PROJECT_ID, TeamClone

pytestmark = [pytest.mark.postgres, pytest.mark.usefixtures("postgres")]


@pytest.fixture(autouse=True)
def team(configure):
    configure(mode="team", project={"id": PROJECT_ID}, audit={"shared": True})
    yield
    configure(mode="local")  # the thread that syncs outlives a server in this process


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_ledger_is_published_only_once_approved(agent):
    agent.commit_change("config_set", key="settings.ux.statusline", value="false")
    proposal = agent.propose_and_approve("audit_share")
    assert agent("audit", team=True)["entries"] == []
    assert agent("audit_share", proposal_id=proposal)["status"] == "committed"
    assert "config_set" in {entry.get("tool") for entry in agent("audit", team=True)["entries"]}


def test_the_server_pulls_and_flushes_by_itself(shop, connect, tmp_path):
    bob = TeamClone(tmp_path / "bob")
    shop.run_cli("sync").assert_ok()
    bob.remember("cache", "redis")
    bob.sync()
    agent = connect(shop.root)
    assert wait_until(lambda: agent("recall", subject="cache")["items"])
    agent.commit_change("remember", subject="db", value="postgres")
    assert wait_until(lambda: bob.sync() and "db" in bob.get_facts())

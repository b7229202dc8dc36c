"""Each tool does its operation."""

import pytest

from mokata.project import MANIFEST_PATH
from support.shop import DISCOUNT, NEW_TEST, SPEC


def test_a_feature_goes_from_brainstorm_to_ship(agent, shop):
    assert agent("brainstorm", topic="Discounts")["status"] == "committed"
    agent.commit_change("approach_approve", name="In the cart", summary="One more function")
    agent.commit_change("spec_emit", **SPEC)
    assert agent("spec_show") == {**SPEC, "version": 1}
    assert shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"

    shop.write("tests/test_discount.py", NEW_TEST)
    red = agent("test_run", selectors=["test_discount"])
    assert (red["status"], red["failed"], red["passed"]) == ("failures", 1, 0)
    assert "discounted" in red["faults"][0]["detail"]
    assert red["output"] == ""
    assert red["runs"][0]["unlocked"]
    assert agent("verify")["holds"] is False

    shop.append("shop/cart.py", DISCOUNT.replace("100 - ", ""))
    assert "assert 10.0 == 90" in agent("test_run", selectors=["test_discount"])["output"]
    shop.replace_text("shop/cart.py", "(percent)", "(100 - percent)")
    green = agent("test_run")
    assert (green["status"], green["passed"], green["output"]) == ("green", 3, "")
    assert agent("verify")["holds"] is True

    assert agent("ship", landing="pr")["gate"] == "ship-readiness"
    assert agent("review_record", passed=True, findings="none")["status"] == "recorded"
    assert agent("review_status")["passed"] is True
    agent.commit_change("ship", landing="pr")
    assert agent("status")["runs"] == []


def test_exceptions_are_accepted_by_a_person(agent, shop):
    agent.commit_change("spec_emit", **SPEC)
    assert agent("accept")["status"] == "unchanged"
    shop.replace_text("tests/test_cart.py", "== 3", "> 0")

    assert "> 0" in agent("accept")["preview"]
    agent.commit_change("accept")

    assert [exception["accepted"] for exception in agent("verify")["exceptions"]] == [True]


def test_a_fix_can_be_parked_and_resumed(agent):
    agent.commit_change("fix", title="Totals are off by one", scope=["shop/cart.py"])
    agent.commit_change("park", reason="a hotfix")
    assert [run["stage"] for run in agent("status")["other_runs"]] == ["parked"]

    assert agent("resume")["status"] == "committed"

    assert [run["stage"] for run in agent("status")["runs"]] == ["test"]


def test_a_second_brainstorm_needs_a_person(agent):
    agent.commit_change("spec_emit", **SPEC)

    assert "SECOND RUN" in agent("brainstorm", topic="Something else")["preview"]


def test_what_spec_show_returns_can_be_amended(agent):
    agent.commit_change("spec_emit", **SPEC)
    wider = agent("spec_show") | {"scope": {"authorized": ["shop/*.py"]}}

    agent.commit_change("spec_amend", **wider, reason="tax is affected")

    assert agent("spec_show")["scope"] == wider["scope"]
    assert agent("spec_show", version=1)["scope"] == SPEC["scope"]
    assert [item["version"] for item in agent("spec_show", list_versions=True)["versions"]] == [
        1,
        2,
    ]
    assert agent("spec_amend", **wider, reason="from the old one")["gate"] == "spec-conflict"


def test_an_amendment_can_be_aborted(agent):
    agent.commit_change("spec_emit", **SPEC)
    agent("spec_amend", **SPEC | {"title": "More"}, reason="more is needed")
    assert "amend" in agent("status")["runs"][0]["next_step"]

    assert agent("spec_amend", abort=True, **SPEC)["status"] == "error"
    assert agent("spec_amend", abort=True)["status"] == "aborted"

    assert agent("status")["runs"][0]["stage"] == "test"


def test_a_review_has_one_verdict(agent):
    agent.commit_change("spec_emit", **SPEC)

    assert "one verdict" in agent("review_record")["reason"]
    assert "one verdict" in agent("review_record", passed=True, failed=True)["reason"]
    assert agent("review_record", failed=True, blocking=2)["passed"] is False


def test_the_server_starts_without_a_project_and_init_makes_one(connect, tmp_path):
    agent = connect(tmp_path)
    assert "mokata init" in agent("status")["hint"]
    assert agent("skills")["skills"]

    proposal = agent.propose_and_approve("init", profile="minimal")
    assert not (tmp_path / MANIFEST_PATH).exists()
    agent("init", proposal_id=proposal)

    assert agent("status")["profile"] == "minimal"
    assert "No test command" in agent("baseline")["reason"]


def test_config_set_takes_text_or_json(agent):
    agent.commit_change("config_set", key="settings.gates.require_run", value=True)
    agent.commit_change("config_set", key="settings.baseline.timeout_seconds", value="30")

    assert agent("config_get", key="settings.gates.require_run")["value"] is True
    assert agent("config_get", key="settings.baseline.timeout_seconds")["value"] == 30


def test_baseline_runs_only_the_configured_command(agent, shop):
    assert agent("baseline", cmd="touch made")["status"] == "blocked"
    assert not (shop.root / "made").exists()

    assert "2 passed" in agent("baseline", response_format="detailed")["output"]


def test_a_selector_is_never_an_option(agent):
    assert "not a selector" in agent("test_run", selectors=["--co"])["reason"]


def test_doctor_reports_a_broken_manifest(agent, shop):
    assert agent("doctor")["ok"] is True
    assert len(agent("doctor", response_format="detailed")["checks"]) > len(
        agent("doctor")["checks"]
    )

    shop.write(MANIFEST_PATH, "{")

    assert agent("doctor")["ok"] is False


def test_the_next_step_ignores_a_superseded_proposal(agent):
    first = agent("spec_emit", **SPEC | {"title": "First try"})["proposal_id"]
    assert first in agent("status")["next_step"]

    agent.commit_change("spec_emit", **SPEC)
    status = agent("status")
    assert status["next_step"].startswith("Write a test")
    assert status["waiting_for_approval"] == [first]


@pytest.mark.parametrize("tool", ["audit", "sessions", "recall"])
def test_an_offset_beyond_any_list_is_refused(agent, tool):
    assert agent(tool, offset=10**20)["reason"] == "`offset` is too large."

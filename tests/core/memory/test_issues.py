"""Healing, consolidation and review only ever propose."""

import pytest

from mokata.errors import InvalidInputError, RefusedError
from mokata.memory import EpisodicMemory, MemoryItem
from mokata.memory.edit import RememberItem
from mokata.memory.overview import build_overview
from mokata.memory.review import ReviewItem, ReviewStep
from support.memory_contract import write_items


def get_health_notice(driver):
    with driver.open_memory() as memory:
        return build_overview(memory).health_notice


@pytest.mark.parametrize(
    ("decision", "edited", "expected"),
    [("approve", "", "mysql"), ("reject", "", "postgres"), ("edit", "sqlite", "sqlite")],
)
def test_a_contradiction_stays_proposed_until_it_is_resolved(driver, decision, edited, expected):
    driver.remember("db", "postgres")
    driver.remember("db", "mysql")
    [issue] = driver.store.detect_issues()

    assert (issue.kind, driver.recall_values("db")) == ("contradiction", ["postgres"])
    assert all(word in driver.store.render_proposal(issue) for word in ("postgres", "mysql"))
    assert get_health_notice(driver).startswith("0 stale · 1 contradictory · 0 unused")
    assert not driver.store.apply_proposal(issue, decision, edited).committed

    assert driver.store.apply_proposal(issue, decision, edited, assume_yes=True).committed
    assert (
        driver.recall_values("db"),
        driver.store.detect_issues(),
        get_health_notice(driver),
    ) == ([expected], [], "")


@pytest.mark.parametrize(("decision", "edited"), [("approve", ""), ("edit", "renewed")])
def test_an_expired_fact_is_retired_or_renewed(driver, decision, edited):
    driver.remember("freeze", "no deploys", valid_for=-1)
    [issue] = driver.store.detect_issues()
    assert "expired" in issue.reason

    driver.store.apply_proposal(issue, decision, edited, assume_yes=True)
    assert (driver.recall_values("freeze"), driver.store.detect_issues()) == (
        [edited] * bool(edited),
        [],
    )


@pytest.mark.parametrize(("decision", "expected_count"), [("approve", 1), ("reject", 2)])
def test_near_duplicates_are_reported_once(driver, decision, expected_count):
    driver.remember("deploy.day", "we deploy on Tuesdays after the smoke tests pass")
    driver.remember("deploy.when", "We deploy on Tuesdays, once the smoke tests pass.")
    [issue] = driver.store.detect_issues()

    driver.store.apply_proposal(issue, decision, assume_yes=True)
    assert (len(driver.search_subjects("smoke")), driver.store.detect_issues()) == (
        expected_count,
        [],
    )


def test_a_decision_contradicts_a_fact_of_the_same_subject(driver):
    driver.remember("python", "3.10 and newer", kind="context")
    driver.store.remember_decision("python", "3.12 only", assume_yes=True)
    [issue] = driver.store.detect_issues()

    driver.store.apply_proposal(issue, "approve", assume_yes=True)
    assert [(i.value, i.kind) for i in driver.store.recall("python")] == [("3.12 only", "context")]


def test_similar_but_distinct_facts_are_not_reported(driver):
    driver.remember("db.timeout", "30")
    driver.remember("http.timeout", "30")
    for name, stage in (("staging", "staging"), ("prod", "production")):
        text = f"the {stage} cluster lives in Frankfurt behind a bastion host with nightly backups"
        driver.remember(f"{name}.db", text)
    for name, word in (("reads", "Always"), ("writes", "Never")):
        driver.remember(
            name,
            f"{word} retry a failed gateway call in the nightly batch window, logging each outcome",
        )
    for port in (80, 443):
        driver.remember(f"port.{port}", f"the public gateway service listens on port {port}")
    assert driver.store.detect_issues() == driver.store.propose_consolidations() == []


def test_each_consolidation_applies_only_when_approved(driver):
    for subject in ("a", "b"):
        driver.remember(subject, "Amounts are integer cents everywhere")
    for text in ("which queue?", "RabbitMQ", "agreed"):
        EpisodicMemory(driver.store).record("s1", text, assume_yes=True)
    with driver.open_memory() as memory:
        write_items(memory.backend, MemoryItem.create("dusty", "old", approved_at="2020-01-01"))
    proposals = driver.store.propose_consolidations()
    assert [proposal.kind for proposal in proposals] == ["merge", "summarize", "prune"]

    for proposal in proposals:
        assert not driver.store.apply_consolidation(proposal, "reject", assume_yes=True).committed
    assert driver.store.propose_consolidations() == proposals
    for proposal in proposals:
        assert driver.store.apply_consolidation(proposal, "approve", assume_yes=True).committed

    assert driver.store.propose_consolidations() == []
    assert (driver.search_subjects("cents"), driver.recall_values("dusty")) == (["b"], [])
    assert "RabbitMQ" in driver.recall_values("summary of s1")[0]


def test_a_draft_needs_a_second_person_and_can_be_rolled_back(driver):
    driver.remember("db", "mysql")
    driver.submit(RememberItem(MemoryItem("db", "postgres"), draft=True))
    with pytest.raises(InvalidInputError, match="--submit"):
        driver.submit(ReviewItem("db", ReviewStep.PUBLISH))
    driver.submit(ReviewItem("db", ReviewStep.SUBMIT))
    with pytest.raises(RefusedError, match="ana proposed"):
        driver.submit(ReviewItem("db", ReviewStep.APPROVE))
    driver.submit(ReviewItem("db", ReviewStep.APPROVE), actor="bo")
    assert (driver.recall_values("db"), driver.store.detect_issues()) == (["mysql"], [])

    driver.submit(ReviewItem("db", ReviewStep.PUBLISH))
    assert driver.recall_values("db") == ["postgres"]
    driver.submit(ReviewItem("db", ReviewStep.ROLLBACK))
    assert driver.recall_values("db") == ["mysql"]

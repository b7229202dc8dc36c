"""The Python API, and the gate that all of its writes pass."""

import pytest

from mokata.errors import InvalidInputError
from mokata.gates.rule_model import Enforcement
from mokata.ledger.audit import read_last_entries
from mokata.memory import DECISION, EpisodicMemory, MemoryItem, explain_recall, jit_recall
from mokata.memory.edit import EditItem, ForgetItem, PromoteRule, RememberItem
from mokata.memory.overview import list_versions
from mokata.playbook.sample import generate_fake_token


def test_a_hit_reports_why_it_matched(driver):
    driver.remember("auth.policy", "rotate tokens daily", kind="context")
    driver.store.remember_decision("api.style", "REST", assume_yes=True)

    for hits in (driver.store.recall_relevant("auth"), jit_recall(driver.store, "auth")):
        lines = [hit.line() for hit in explain_recall("auth", hits)]
        assert lines == ['- auth.policy: rotate tokens daily  ↳ [context] matched "auth"']
    assert driver.store.recall("API.style", DECISION)[0].value == "REST"


def test_an_item_names_the_ledger_entry_that_approved_it(driver):
    item = driver.remember("db", "postgres", author="ana")

    [entry] = [e for e in read_last_entries(driver.project, 9) if e.seq == item.approval_ledger_id]
    assert (entry.kind, entry.fields["items"]) == ("memory", [item.id])
    assert item.provenance["author"] == "ana"


def test_nothing_is_stored_without_consent(driver):
    item, previews = MemoryItem.create("db", "postgres"), []

    assert driver.store.remember(item).blocked
    assert not driver.store.remember(item, confirm=previews.append).committed
    assert "db: postgres" in previews[0]
    assert driver.recall_values("db") == []
    assert driver.store.remember(item, confirm=lambda _: True).committed


@pytest.mark.parametrize("field", ["subject", "value", "author", "scope_id"])
def test_a_secret_is_refused_wherever_it_is_and_never_echoed(driver, field):
    token = generate_fake_token()
    item = MemoryItem.create(**{"subject": "key", "value": "text", field: token})
    result = driver.store.remember(item, assume_yes=True)

    assert result.blocked and token not in result.message
    stored = (path for path in driver.shop.root.glob(".mokata/**/*") if path.is_file())
    assert not any(token.encode() in path.read_bytes() for path in stored)


def test_assume_yes_in_an_agent_session_creates_a_proposal(driver, monkeypatch):
    driver.shop.run_hook("SessionStart").assert_ok()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    result = driver.store.remember(MemoryItem.create("db", "postgres"), assume_yes=True)

    assert result.proposal_id and not result.committed
    assert driver.recall_values("db") == []


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"subject": " "}, "subject is empty"),
        ({"value": "x" * 100_001}, "over 100,000"),
        ({"value": "a\0b"}, "not plain text"),
        ({"subject": "caf\udce9"}, "not plain text"),
        ({"expires_at": "soon"}, "not a time"),
        ({"kind": "context", "pattern": "x"}, "Only a rule"),
        ({"kind": "rule", "pattern": "eval("}, "not valid"),
        ({"kind": "rule", "pattern": "x*"}, "matches empty"),
        ({"kind": "rule", "pattern": r"(\w+\s?)+$"}, "exponential"),
        ({"pattern": "x", "paths": ["/home/me/src"]}, "names no files"),
        ({"kind": "rul"}, "Did you mean `rule`"),
    ],
)
def test_invalid_input_raises_an_error_that_names_the_cause(driver, fields, message):
    with pytest.raises(InvalidInputError, match=message):
        driver.remember(**{"subject": "s", "value": "v", **fields})


def test_a_disabled_type_refuses_writes_and_is_never_recalled(driver):
    turns = EpisodicMemory(driver.store)
    turns.record("s1", "we chose postgres as the database engine", assume_yes=True)
    assert turns.search("which database did we choose")[0].item.value.startswith("we chose")

    driver.configure(settings={"memory": {"episodic": False}})
    turns = EpisodicMemory(driver.store)
    assert "settings.memory.episodic" in turns.record("s1", "more", assume_yes=True).message
    assert turns.search("database") == driver.store.recall_relevant("database") == []


def test_an_expired_fact_is_not_recalled(driver):
    driver.remember("freeze", "no deploys this week", expires_at="2020-01-01")
    driver.remember("thaw", "deploys resume", expires_at="2999-01-01T02:00:00+02:00")

    assert (driver.recall_values("freeze"), driver.search_subjects("deploys")) == ([], ["thaw"])


def test_editing_and_forgetting_keep_the_history(driver):
    first = driver.remember("db", "mysql")
    driver.submit(EditItem(first.label, "postgres"))
    driver.submit(EditItem("DB", "mysql"))
    driver.submit(ForgetItem("db"))

    with driver.open_memory() as memory:
        versions = list_versions(memory, first.label)
    assert [(v.value, v.status) for v in versions] == [
        ("mysql", "superseded"),
        ("postgres", "superseded"),
        ("mysql", "archived"),
    ]
    assert versions[1].supersedes == (first.id,)
    assert driver.search_subjects("mysql") == []


def test_remembering_what_is_known_changes_nothing(driver):
    driver.remember("db", "postgres")
    again = driver.store.remember(MemoryItem.create("db", "postgres"), assume_yes=True)
    assert (again.committed, again.blocked, driver.recall_values("db")) == (
        False,
        False,
        ["postgres"],
    )


def test_the_narrowest_scope_comes_first(driver):
    driver.remember("editor", "vim")
    driver.remember("editor", "any", scope_level="team", scope_id="web")

    assert driver.recall_values("editor") == ["vim", "any"]
    with pytest.raises(InvalidInputError, match="names several items"):
        driver.submit(ForgetItem("editor"))


def test_a_rule_with_a_check_is_a_committed_file_and_nothing_else(driver):
    driver.remember("no-eval", "Never call eval", kind="rule", pattern=r"eval\(")
    file = driver.shop.root / ".mokata/rules/no-eval.json"
    assert "demote" not in driver.submit(PromoteRule("no-eval", Enforcement.HARD)).summary
    assert '"enforcement": "hard"' in file.read_text()
    assert driver.search_subjects("eval") == ["no-eval"]

    file.unlink()  # as on a branch without it
    assert driver.recall_values("no-eval") == []


def test_a_rule_can_gain_and_lose_its_check(driver):
    file = driver.shop.root / ".mokata/rules/no-eval.json"
    driver.remember("no-eval", "Never call eval", kind="guardrail")
    for pattern in (r"eval\(", "", r"exec\("):
        driver.submit(EditItem("no-eval", pattern=pattern))
        assert (file.exists(), len(driver.recall_values("no-eval"))) == (bool(pattern), 1)

    driver.submit(ForgetItem("no-eval"))
    assert (file.exists(), driver.recall_values("no-eval")) == (False, [])


def test_rewording_a_rule_keeps_its_check(driver):
    driver.remember(
        "no-print", "Log", pattern="print", paths=["*.{py,pyi}, *.js"], enforcement="soft"
    )
    driver.submit(RememberItem(MemoryItem("no-print", "Use logging", DECISION), replaces=True))

    [rule] = driver.store.recall("no-print")
    assert (rule.value, rule.level, rule.pattern) == ("Use logging", "soft", "print")
    assert rule.paths == ("*.{py,pyi}", "*.js")


def test_worktrees_share_one_memory(driver, tmp_path):
    driver.shop.run_git("worktree", "add", "-q", str(tmp_path / "tree"))
    worktree_driver = type(driver)(driver.shop.with_root(tmp_path / "tree"))
    worktree_driver.remember("db", "postgres")

    assert driver.recall_values("db") == ["postgres"]
    assert driver.shop.run_git("status", "--porcelain") == ""


def test_the_store_can_be_kept_anywhere(driver, tmp_path):
    sqlite = driver.open_memory().manifest.data["tools"]["sqlite"]
    driver.configure(tools={"sqlite": {**sqlite, "config": {"path": str(tmp_path / "a b/m.db")}}})
    driver.remember("db", "postgres")

    assert (tmp_path / "a b/m.db").exists()
    assert not (driver.shop.root / ".mokata/temp_local/memory").exists()

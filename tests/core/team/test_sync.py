"""Two clones and one database: replication, conflicts, and data that is never sent."""

import json
import os

import pytest

from mokata.errors import RefusedError
from mokata.ledger.audit import read_last_entries
from mokata.ledger.transaction import Transaction
from mokata.memory import commit
from mokata.memory.backend import ItemFilter
from mokata.memory.item import EPISODIC, ItemStatus, MemoryItem, MemoryScope
from mokata.memory.review import ReviewItem, ReviewStep
from mokata.team import sync as sync_module
from mokata.team.conflicts import ShareExistingWrites
from mokata.team.errors import DatabaseUnavailableError
from support.team import TeamClone

pytestmark = [pytest.mark.postgres, pytest.mark.usefixtures("postgres")]

TOKEN = "ghp_" + "q7Rk2LmZ9xVb4NcT8wYd3HsJ6fAe1UgP5oKi"


def commit_without_scan(clone, *pairs):
    """Commit items in one batch, bypassing the gate's secret scan."""
    items = [MemoryItem.create(*pair, scope_level="project") for pair in pairs]
    with Transaction(clone.project) as transaction:
        commit.commit_items(transaction, clone.caller.actor, "import", items)


def sync_clones(*clones):
    for clone in (*clones, *clones):
        clone.sync()


@pytest.fixture
def conflicting_writes(ann, bob, postgres):
    """Both clones changed one value, and Ann synced first."""
    ann.remember("db", "sqlite")
    sync_clones(ann, bob)
    ann.remember("db", "postgres")
    bob.remember("db", "mysql")
    sync_clones(ann, bob)


def test_an_approved_write_reaches_a_teammate_unchanged(ann, bob):
    ann.remember("db", "postgres")
    assert (ann.sync().sent, bob.sync().received) == (1, 1)
    assert bob.select_items() == ann.select_items()
    assert (bob.select_items()[0].scope_level, bob.select_items()[0].approved_by) == (
        MemoryScope.PROJECT,
        "ann",
    )
    assert ann.outbox.list_files() == bob.outbox.list_files() == []
    assert ann.sync() == bob.sync() == sync_module.SyncResult()


def test_a_write_carries_its_approval(ann, postgres):
    ann.remember("db", "postgres")
    ann.sync()
    [approval] = [
        entry.seq for entry in read_last_entries(ann.project, 9) if entry.kind == "memory"
    ]
    assert postgres.run_sql("SELECT actor, approval_ledger_id FROM mokata_events") == [
        ("ann", approval)
    ]


def test_edits_and_deletions_replicate(ann, bob):
    for subject, value in (("db", "sqlite"), ("db", "postgres"), ("cache", "redis")):
        ann.remember(subject, value)
    sync_clones(ann, bob)
    bob.forget("cache")
    sync_clones(bob, ann)
    assert ann.get_facts() == {"db": "postgres"}
    assert ann.select_items() == bob.select_items()


def test_a_rule_that_moves_to_its_file_leaves_the_database(ann, bob):
    commit_without_scan(ann, ("no-print", "Use the logger"))
    sync_clones(ann, bob)
    with Transaction(ann.project) as transaction:
        checked = ann.select_items()[0].replace(kind="rule", pattern="print")
        commit.commit_items(transaction, "ann", "memory_edit", [checked])
    sync_clones(ann, bob)
    assert bob.select_items() == []


def test_personal_items_never_leave(ann, postgres):
    ann.remember("editor", "vim", scope="personal")
    ann.sync()
    assert postgres.run_sql("SELECT * FROM mokata_memory") == []


def test_projects_are_isolated(ann, tmp_path):
    other = TeamClone(tmp_path / "other", project={"id": "p_other"})
    ann.remember("db", "postgres")
    other.remember("db", "mysql")
    sync_clones(ann, other)
    assert (ann.get_facts(), other.get_facts()) == ({"db": "postgres"}, {"db": "mysql"})
    assert ann.list_conflicts() == other.list_conflicts() == []


def test_turns_keep_their_order(ann, bob):
    for text in ("one", "two", "three"):
        ann.remember("s1", text, scope="project", mtype=EPISODIC)
    sync_clones(ann, bob)
    assert [item.value for item in bob.select_items()] == ["one", "two", "three"]


@pytest.mark.usefixtures("conflicting_writes")
class TestConflict:
    def test_nobody_wins_until_a_person_decides(self, ann, bob):
        assert (ann.get_facts(), bob.get_facts()) == ({"db": "postgres"}, {"db": "mysql"})
        assert (ann.list_conflicts(), bob.list_conflicts()) == ([], [("db", "conflict")])

    def test_it_blocks_only_dependent_writes(self, ann, bob):
        bob.forget("db")
        bob.remember("cache", "redis")
        sync_clones(bob, ann)
        assert ann.get_facts() == {"db": "postgres", "cache": "redis"}

    def test_keeping_local_makes_the_teams_value_history(self, ann, bob):
        bob.resolve_conflict("local", "db")
        ann.sync()
        assert ann.get_facts() == {"db": "mysql"}
        assert ("postgres", ItemStatus.SUPERSEDED) in ann.get_history()
        assert ann.get_history() == bob.get_history()
        assert bob.outbox.list_files() == []

    def test_keeping_remote_leaves_the_local_value_in_history(self, ann, bob):
        assert bob.resolve_conflict("remote", "db").sent == 0
        assert bob.get_history() == sorted([*ann.get_history(), ("mysql", ItemStatus.REJECTED)])
        assert bob.outbox.list_files() == []

    def test_a_decision_does_not_overwrite_what_came_after_it(self, ann, bob):
        ann.remember("db", "oracle")
        ann.sync()
        bob.resolve_conflict("local", "db")
        assert bob.list_conflicts() == [("db", "conflict")]
        bob.resolve_conflict("remote", "db")
        assert bob.get_facts() == {"db": "oracle"}

    def test_keeping_a_local_deletion_retires_the_teams_newer_value(self, ann, bob):
        bob.forget("db")
        bob.sync()
        bob.resolve_conflict("local", "db")
        ann.sync()
        assert ann.get_facts() == bob.get_facts() == {}


def test_two_first_values_conflict_however_the_subject_is_spelt(ann, bob):
    ann.remember("DB Engine", "postgres")
    bob.remember("db  engine", "mysql")
    sync_clones(ann, bob)
    assert bob.list_conflicts() == [("db engine", "conflict")]


def test_the_same_change_made_twice_is_no_conflict(ann, bob):
    for clone in (ann, bob):
        clone.remember("db", "postgres")
        commit_without_scan(clone, ("cache", "redis"))
    sync_clones(ann, bob)
    assert bob.outbox.list_files() == []
    assert bob.select_items(ItemFilter()) == ann.select_items()


def test_one_conflict_does_not_block_the_rest_of_an_import(ann, bob):
    ann.remember("db", "postgres")
    commit_without_scan(bob, ("db", "mysql"), ("cache", "redis"))
    sync_clones(ann, bob)
    assert ann.get_facts() == {"db": "postgres", "cache": "redis"}
    assert bob.list_conflicts() == [("db", "conflict")]


def test_a_flush_that_was_never_recorded_is_not_sent_again(ann, bob, postgres, monkeypatch):
    ann.remember("db", "postgres")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(sync_module, "_apply_response", lambda *_: 1 / 0)
        ann.sync()
    bob.sync()
    bob.remember("db", "mysql")
    sync_clones(bob, ann)
    assert (ann.get_facts(), ann.list_conflicts()) == ({"db": "mysql"}, [])
    assert postgres.run_sql("SELECT actor FROM mokata_events ORDER BY revision") == [
        ("ann",),
        ("bob",),
    ]


def test_a_secret_stays_here_and_is_not_shown(ann, postgres):
    commit_without_scan(ann, ("deploy", f"use {TOKEN}"), ("db", "postgres"))
    result = ann.run_cli("sync", "--yes").assert_ok()
    assert "BLOCKED" in result.out
    assert TOKEN not in result.text
    assert postgres.run_sql("SELECT doc::json->>'subject' FROM mokata_memory") == [("db",)]
    with pytest.raises(RefusedError, match="secret-guard"):
        ann.resolve_conflict("local", "deploy")
    ann.resolve_conflict("remote", "deploy")
    assert ann.outbox.list_files() == []


def test_writes_made_outside_team_mode_need_a_second_approval(ann, bob):
    ann.remember("db", "sqlite")
    ann.sync()
    ann.configure(mode="local")
    ann.remember("db", "postgres")
    ann.configure(mode="team")
    sync_clones(ann, bob)
    assert (bob.get_facts(), ann.list_conflicts()) == ({"db": "sqlite"}, [("db", "unshared")])
    ann.submit(ShareExistingWrites())
    sync_clones(ann, bob)
    assert bob.get_facts() == {"db": "postgres"}


def test_items_from_before_the_first_sync_are_offered_and_never_overwritten(ann, bob):
    bob.configure(mode="local")
    bob.remember("db", "mysql", scope="project")
    bob.remember("cache", "redis", scope="project")
    bob.configure(mode="team")
    ann.remember("db", "postgres")
    sync_clones(ann, bob)
    assert bob.list_conflicts() == [("db", "conflict"), ("cache", "unshared")]
    assert bob.get_facts() == {"db": "mysql", "cache": "redis"}


def test_a_database_restored_from_a_backup_gets_back_what_it_lost(ann, bob, postgres):
    ann.remember("db", "sqlite")
    ann.remember("cache", "redis")
    ann.sync()
    postgres.run_sql("CREATE TABLE backup AS SELECT * FROM mokata_memory")
    ann.remember("db", "postgres")
    ann.forget("cache")
    ann.sync()
    postgres.run_sql(
        "TRUNCATE mokata_memory; DELETE FROM mokata_events WHERE revision > 2;"
        "INSERT INTO mokata_memory OVERRIDING SYSTEM VALUE SELECT * FROM backup"
    )
    ann.sync()
    assert ann.get_facts() == {"db": "postgres"}
    ann.submit(ShareExistingWrites())
    sync_clones(ann, bob)
    assert bob.get_history() == ann.get_history()


def test_a_deleted_store_is_rebuilt(ann):
    ann.remember("db", "postgres")
    ann.sync()
    os.remove(ann.project.get_local_path("memory/store.db"))
    ann.sync()
    assert ann.get_facts() == {"db": "postgres"}


def test_a_newer_clients_keys_survive_and_a_malformed_row_is_skipped(ann, bob, postgres):
    ann.remember("db", "postgres")
    ann.remember("junk", "x")
    ann.sync()
    postgres.run_sql("""UPDATE mokata_memory SET doc = (doc::jsonb || '{"mood": 1}')::text""")
    postgres.run_sql("UPDATE mokata_memory SET doc = '[1' WHERE revision = 2")
    assert (bob.sync().unreadable, bob.get_facts()) == (1, {"db": "postgres"})
    bob.forget("db")
    bob.sync()
    [(doc,)] = postgres.run_sql("SELECT doc FROM mokata_memory WHERE status = 'archived'")
    assert json.loads(doc)["mood"] == 1


def test_a_draft_goes_through_review_across_clones(ann, bob):
    ann.run_cli("memory", "add", "db", "postgres", "--draft", "--yes").assert_ok()
    ann.submit(ReviewItem("db", ReviewStep.SUBMIT))
    with pytest.raises(RefusedError, match="second-person"):
        ann.submit(ReviewItem("db", ReviewStep.APPROVE))
    sync_clones(ann, bob)
    assert bob.get_facts() == {}
    bob.submit(ReviewItem("db", ReviewStep.APPROVE))
    sync_clones(bob, ann)
    ann.submit(ReviewItem("db", ReviewStep.PUBLISH))
    sync_clones(ann, bob)
    assert bob.get_facts() == {"db": "postgres"}


def test_a_scope_is_pulled_only_by_its_viewers(ann, bob):
    for clone in (ann, bob):
        clone.configure(access={"grants": {"category:pay": {"editor": ["ann"]}}})
    ann.remember("fee", "2%", scope="category", scope_id="pay")
    sync_clones(ann, bob)
    assert bob.get_facts() == {}
    bob.configure(access={"grants": {"category:pay": {"viewer": ["bob"]}}})
    bob.sync()
    assert bob.get_facts() == {"fee": "2%"}
    bob.configure(access={"grants": {"category:pay": {"editor": ["ann"]}}})
    sync_clones(bob, ann)
    assert (bob.select_items(), ann.get_facts()) == ([], {"fee": "2%"})


def test_a_write_that_the_role_may_not_make_can_be_dropped(ann, bob, postgres, monkeypatch):
    ann.remember("db", "postgres")
    sync_clones(ann, bob)
    monkeypatch.setenv(
        "MOKATA_PG_DSN", postgres.create_role("SELECT ON ALL TABLES IN SCHEMA public")
    )
    bob.remember("db", "mysql")
    with pytest.raises(DatabaseUnavailableError, match="lacks a privilege"):
        bob.sync()
    bob.resolve_conflict("remote", "db")
    assert bob.get_facts() == {"db": "postgres"}


def test_the_trust_dial_stops_a_sync(ann):
    ann.configure(trust={"sync": "read-only"})
    with pytest.raises(RefusedError, match="trust"):
        ann.sync()

"""A change of project id neither leaks nor loses a clone's items and writes."""

import os

import pytest

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.team import background
from mokata.team.diagnostics import check_team_readiness
from mokata.team.errors import DatabaseUnavailableError
from mokata.team.identity import get_project_id
from mokata.team.project_switch import count_unsent_writes
from mokata.team.setup import SetMode
from mokata.team.shared_audit import ShareAudit, fetch_team_entries
from support.team import PROJECT_ID, TeamClone

pytestmark = [pytest.mark.postgres, pytest.mark.usefixtures("postgres")]

OTHER_PROJECT = {"id": "p_other"}


@pytest.fixture
def cat(tmp_path):
    cat = TeamClone(tmp_path / "cat", project=OTHER_PROJECT)
    cat.remember("db", "mysql")
    cat.sync()
    return cat


@pytest.mark.parametrize("has_synced", [True, False])
def test_each_project_keeps_its_own_items_and_writes(ann, bob, cat, has_synced):
    ann.remember("db", "postgres")
    if has_synced:
        ann.sync()
    ann.remember("cache", "redis")
    ann.remember("editor", "vim", scope="personal")
    ann.configure(project=OTHER_PROJECT)
    ann.remember("queue", "kafka")
    assert ann.sync().archived_projects == (PROJECT_ID,)
    cat.sync()
    assert cat.get_facts() == {"db": "mysql", "queue": "kafka"}
    assert (ann.get_facts(), ann.list_conflicts()) == (cat.get_facts() | {"editor": "vim"}, [])
    assert f"of {PROJECT_ID} are set aside" in str(check_team_readiness(ann.project).checks)
    assert count_unsent_writes(ann.outbox) == (1 if has_synced else 2)

    ann.configure(project={"id": PROJECT_ID})
    ann.sync(), bob.sync()
    assert bob.get_facts() == {"db": "postgres", "cache": "redis"}
    assert (ann.get_facts(), ann.list_conflicts()) == (bob.get_facts() | {"editor": "vim"}, [])


@pytest.mark.parametrize("corrupt", [os.remove, lambda path: os.truncate(path, 9)])
def test_the_replica_keeps_its_project_when_the_state_is_lost(ann, cat, corrupt):
    ann.remember("cache", "redis")
    ann.sync()
    corrupt(ann.outbox.state_path)
    ann.configure(project=OTHER_PROJECT)
    assert ann.sync().archived_projects == (PROJECT_ID,)
    assert (ann.get_facts(), ann.list_conflicts()) == ({"db": "mysql"}, [])


def test_items_restored_offline_do_not_leak_to_the_next_project(ann, cat, monkeypatch):
    ann.remember("cache", "redis")
    ann.sync()
    ann.configure(project=OTHER_PROJECT)
    ann.sync()
    ann.configure(project={"id": PROJECT_ID})
    with monkeypatch.context() as offline:
        offline.delenv("MOKATA_PG_DSN")
        with pytest.raises(DatabaseUnavailableError):
            ann.sync()
    ann.configure(project=OTHER_PROJECT)
    assert ann.sync().archived_projects == (PROJECT_ID,)
    assert (ann.get_facts(), ann.list_conflicts()) == ({"db": "mysql"}, [])


def test_each_project_gets_its_own_part_of_the_ledger(ann):
    def publish_and_list_targets():
        ann.submit(ShareAudit.from_new_entries(ann.project))
        entries = (shared_entry.entry for shared_entry in fetch_team_entries(ann.project, "", 99))
        return [entry.get_text("target") for entry in entries if entry.kind == "memory"]

    ann.configure(audit={"shared": True})
    ann.remember("db", "postgres")
    ann.configure(project=OTHER_PROJECT)
    ann.sync()
    ann.remember("queue", "kafka")
    assert publish_and_list_targets() == ["queue"]
    ann.configure(project={"id": PROJECT_ID})
    ann.sync()
    assert publish_and_list_targets() == ["db"]


def test_automatic_sync_switches_the_replica_to_the_new_id(ann, cat):
    ann.remember("db", "postgres")
    ann.sync()
    ann.configure(project=OTHER_PROJECT)
    background.sync_after_write(ann.project, ann.caller)
    assert ann.get_facts() == {"db": "mysql"}


def test_team_mode_pins_the_id_that_the_project_had(unconfigured_clone):
    derived = get_project_id(unconfigured_clone.project)
    unconfigured_clone.submit(SetMode(MemoryMode.TEAM))
    assert Manifest.read(unconfigured_clone.project).get_setting("project.id") == derived

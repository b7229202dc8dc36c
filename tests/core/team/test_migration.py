"""`memory migrate`: complete, idempotent, and verified before anything is dropped."""

import pytest

from mokata.errors import MokataError
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.item import ItemStatus, MemoryScope
from mokata.team import remote_query
from mokata.team.migration import DropMigrationSource, MigrateMemory, MigrationBackend
from mokata.team.setup import InitTeam
from support.team import PROJECT_ID

pytestmark = pytest.mark.postgres

UPLOAD, DOWNLOAD = (
    (MigrationBackend.SQLITE, MigrationBackend.POSTGRES),
    (MigrationBackend.POSTGRES, MigrationBackend.SQLITE),
)


@pytest.fixture
def ann(ann):
    """A clone in local mode, with three items."""
    ann.configure(mode=None)
    for subject, value in (("db", "sqlite"), ("db", "postgres"), ("cache", "redis")):
        ann.remember(subject, value)
    return ann


def fetch_team_items(clone):
    return remote_query.fetch_shared_items(clone.project, PROJECT_ID, ALL_ITEMS)[PROJECT_ID]


def test_history_and_provenance_survive_a_round_trip(ann, postgres):
    before = [item.replace(scope_level=MemoryScope.PROJECT) for item in ann.select_items()]
    result = ann.run_cli(
        "memory", "migrate", "--to", "postgres", "--drop-source", "--yes"
    ).assert_ok()
    assert "3 personal items will have project scope" in result.out
    assert (ann.select_items(), fetch_team_items(ann)) == ([], before)
    ann.run_cli("memory", "migrate", "--to", "sqlite", "--drop-source", "--yes").assert_ok()
    assert (ann.select_items(), fetch_team_items(ann)) == (before, [])


def test_a_second_run_copies_only_what_changed(ann, bob, postgres):
    ann.submit(MigrateMemory(*UPLOAD))
    assert ann.submit(MigrateMemory(*UPLOAD)).status == "unchanged"
    ann.remember("cache", "valkey")
    assert ann.submit(MigrateMemory(*UPLOAD)).summary == "copy 2 items to postgres"
    bob.sync()
    assert bob.get_facts() == ann.get_facts()


def test_migration_does_not_overwrite_a_teammates_items(ann, bob, postgres):
    bob.remember("db", "mysql")
    bob.sync()
    assert "arrive as proposals: db" in ann.submit(MigrateMemory(*UPLOAD)).preview
    bob.sync()
    bob.remember("cache", "valkey")
    bob.sync()
    assert ann.submit(MigrateMemory(*UPLOAD)).status == "unchanged"
    assert bob.get_facts() == {"db": "mysql", "cache": "valkey"}
    assert ("postgres", ItemStatus.PROPOSED) in bob.get_history()


def test_nothing_is_dropped_that_the_destination_lacks(ann, postgres):
    ann.submit(MigrateMemory(*UPLOAD))
    ann.remember("queue", "nats")
    with pytest.raises(MokataError, match=r"lacks.*queue"):
        ann.submit(DropMigrationSource(*UPLOAD))
    assert len(ann.select_items()) == 4


def test_an_unreachable_destination_changes_nothing(ann):
    before = ann.select_items()
    assert ann.run_cli("memory", "migrate", "--to", "postgres", "--drop-source", "--yes").code == 1
    assert ann.select_items() == before


def test_a_dropped_replica_is_rebuilt_in_team_mode(ann, postgres):
    ann.configure(mode="team")
    ann.remember("queue", "nats")
    for request in (MigrateMemory(*UPLOAD), DropMigrationSource(*UPLOAD)):
        ann.sync()
        ann.submit(request)
    ann.sync()
    assert ann.get_facts() == {"db": "postgres", "cache": "redis", "queue": "nats"}


def test_pgvector_is_opt_in_and_sync_updates_its_vectors(ann, pgvector_server, monkeypatch):
    database = pgvector_server.create_database()
    monkeypatch.setenv("MOKATA_PG_DSN", database.dsn)
    ann.submit(InitTeam("MOKATA_PG_DSN"))
    assert database.run_sql("SELECT FROM pg_extension WHERE extname = 'vector'") == []
    with pytest.raises(MokataError, match="team init --pgvector"):
        ann.submit(MigrateMemory(MigrationBackend.SQLITE, MigrationBackend.PGVECTOR))
    ann.submit(MigrateMemory(*UPLOAD))
    ann.submit(InitTeam("MOKATA_PG_DSN", pgvector=True))

    command = ("memory", "migrate", "--from", "postgres", "--to", "pgvector", "--drop-source", "-y")
    assert "the same rows" in ann.run_cli(*command).assert_ok().out
    assert (
        ann.submit(MigrateMemory(MigrationBackend.POSTGRES, MigrationBackend.PGVECTOR)).status
        == "unchanged"
    )
    ann.configure(mode="team")
    ann.remember("queue", "nats")
    ann.run_cli("sync").assert_ok()

    stamps = database.run_sql("SELECT embedder, count(*) FROM mokata_memory_embeddings GROUP BY 1")
    assert stamps == [("hashing:1", 3)]
    [(owner, item)] = remote_query.search_shared_memory(ann.project, None, "which queue", 5)
    assert (owner, item.value) == (PROJECT_ID, "nats")


def test_nobody_copies_what_they_may_not_see(ann, bob, postgres):
    for clone in (ann, bob):
        clone.configure(mode="team", access={"grants": {"category": {"editor": ["ann"]}}})
    ann.remember("fee", "2%", scope="category", scope_id="pay")
    ann.sync()
    assert bob.submit(MigrateMemory(*DOWNLOAD)).status == "unchanged"
    with pytest.raises(MokataError, match="bob is no editor"):
        bob.submit(DropMigrationSource(*DOWNLOAD))


def test_team_mode_has_its_memory_straight_after_the_local_store_is_dropped(ann, postgres):
    ann.configure(mode="team")
    ann.sync()
    ann.run_cli("memory", "migrate", "--to", "postgres", "--drop-source", "--yes").assert_ok()
    assert ann.get_facts() == {"db": "postgres", "cache": "redis"}

"""Row-level security, tested with the roles and privileges that the docs describe."""

import json
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from psycopg.errors import CheckViolation, InsufficientPrivilege, InvalidParameterValue

from mokata.admin.config_set import SetConfigRequest
from mokata.errors import RefusedError
from mokata.memory.backend import ItemFilter
from mokata.memory.embedders import HashingEmbedder
from mokata.team import grants, remote_query
from mokata.team.database import SharedLedgerEntry
from mokata.team.diagnostics import check_team_readiness
from mokata.team.errors import DatabaseUnavailableError
from mokata.team.setup import InitTeam
from mokata.team.transport import BundleSwap
from mokata_memory_pg import connect
from support.memory_contract import make_item, write_items
from support.team import PROJECT_ID, TeamClone

pytestmark = pytest.mark.postgres

ANN_ONLY = {"project": {"editor": ["ann"]}}
BOB_VIEWS = {"project": {"editor": ["ann"], "viewer": ["bob"]}}
TABLES = ("mokata_memory", "mokata_events", "mokata_audit_log", "mokata_session_bundle")
INIT = InitTeam("MOKATA_PG_DSN")
V1_DUMP = Path(__file__).parents[2] / "samples" / "v1" / "postgres.sql"


class Team:
    """A database with the login roles ann and bob, and a clone for each."""

    def __init__(self, database, tmp_path, monkeypatch):
        self.database, self.monkeypatch = database, monkeypatch
        self.clones = {name: TeamClone(tmp_path / name) for name in ("ann", "bob")}
        if not database.run_sql("SELECT FROM pg_roles WHERE rolname = 'member'"):
            login = f"LOGIN PASSWORD '{database.server.password}' IN ROLE member"
            database.run_sql(
                f"CREATE ROLE member; CREATE ROLE ann {login}; CREATE ROLE bob {login}"
            )
        database.run_sql("""
            GRANT SELECT ON mokata_schema_version TO member;
            GRANT SELECT, INSERT ON mokata_audit_log, mokata_events TO member;
            GRANT SELECT, INSERT, UPDATE ON mokata_memory TO member;
            GRANT SELECT, INSERT, UPDATE, DELETE ON mokata_session_bundle TO member
        """)

    def get_dsn(self, role):
        return self.database.server.build_dsn(self.database.name, role)

    def log_in(self, name, role=None):
        self.monkeypatch.setenv("MOKATA_PG_DSN", self.get_dsn(role or name))
        return self.clones[name]

    def connect(self, role):
        return closing(connect(self.get_dsn(role)))

    def run_sql(self, role, statement, *parameters):
        with psycopg.connect(self.get_dsn(role)) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description is not None else cursor.rowcount

    def set_grants(self, name, value):
        clone = self.log_in(name)
        clone.submit(SetConfigRequest("settings.access.grants", json.dumps(value)))
        return clone.sync()

    def store_rows(self, value):
        """As ann, publish the grants `value` and add a row to each table."""
        self.set_grants("ann", value)
        self.clones["ann"].remember("vendor", "Acme")
        self.clones["ann"].sync()
        with self.connect("ann") as database:
            database.audit.append(
                [SharedLedgerEntry(PROJECT_ID, "ann", "ledger", 1, {"tool": "remember"})]
            )
            database.bundles.swap(PROJECT_ID, [BundleSwap("tag", None, "session")])

    def count_rows(self, role):
        return [len(self.run_sql(role, f"SELECT FROM {table}")) for table in TABLES]


@pytest.fixture
def team(postgres, tmp_path, monkeypatch):
    return Team(postgres, tmp_path, monkeypatch)


def test_an_excluded_member_reads_no_row_from_any_project(team):
    team.store_rows(ANN_ONLY)
    bob = team.log_in("bob")
    bob.configure(project={"id": "p_other"})

    assert (team.count_rows("ann"), team.count_rows("bob")) == ([1] * 4, [0] * 4)
    assert remote_query.fetch_shared_items(bob.project, None, ItemFilter()) == {}
    assert remote_query.search_shared_memory(bob.project, PROJECT_ID, "Acme", 5) == []
    assert team.run_sql("bob", "SELECT mokata_match_words(%s, 'acm')", PROJECT_ID) == []
    assert len(team.run_sql("ann", "SELECT mokata_match_words(%s, 'acm')", PROJECT_ID)) == 1


def test_a_viewer_changes_no_row_even_with_every_dml_privilege(team):
    team.store_rows(BOB_VIEWS)
    team.database.run_sql(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO bob"
    )

    assert team.count_rows("bob") == [1] * 4
    for table in (*TABLES, "mokata_grants"):
        assert team.run_sql("bob", f"UPDATE {table} SET project_id = 'p_other'") == 0
        assert team.run_sql("bob", f"DELETE FROM {table}") == 0
    with (
        pytest.raises(DatabaseUnavailableError, match="grants exclude"),
        team.connect("bob") as database,
    ):
        database.open_memory(PROJECT_ID).delete_items()
    with (
        pytest.raises(DatabaseUnavailableError, match="grants exclude"),
        team.connect("bob") as database,
    ):
        database.bundles.swap(PROJECT_ID, [BundleSwap("tag", "session", None)])


def test_the_scope_of_a_row_comes_from_its_document(team):
    team.store_rows(ANN_ONLY | {"category:💶": {"editor": ["ann"]}})
    insert = (
        "INSERT INTO mokata_memory (project_id, id, revision, status, scope, doc)"
        " VALUES (%s, 'new', 2, 'active', 'team:', %s)"
    )
    for document in (
        '{"scope_level": "project"}',
        '{"scope_level": "team", "scope_level": "project"}',
        r'{"scope_level": "project", "scope_level\u0000": "team"}',
        json.dumps({"scope_level": "category", "scope_id": "💶"}),
        '{"scope_level": "personal"}',
        "{",
    ):
        with pytest.raises(InsufficientPrivilege):
            team.run_sql("bob", insert, PROJECT_ID, document)
    document = json.dumps({"scope_level": "team", "value": "\0 \ud800 \udc00 \\u0000"})
    assert team.run_sql("bob", insert, PROJECT_ID, document) == 1


def test_the_database_sets_db_role_and_checks_receipts(team):
    team.store_rows(BOB_VIEWS)
    ((item_id,),) = team.run_sql("bob", "SELECT id FROM mokata_memory")
    receipt = (
        f"SET ROLE member; INSERT INTO mokata_events VALUES ('{PROJECT_ID}', {{}}, 'w', 'ann', 1,"
        " '', '{}', 'ann')"
    )
    with pytest.raises(InsufficientPrivilege):
        team.run_sql("bob", receipt.format(2, item_id))
    with pytest.raises(CheckViolation):
        team.run_sql("bob", receipt.format(2**63 - 1, ""))

    team.run_sql("bob", receipt.format(2, ""))
    team.run_sql("bob", "INSERT INTO mokata_audit_log VALUES ('p', '', 1, '', '', '', '', 'ann')")
    team.run_sql("bob", "INSERT INTO mokata_session_bundle VALUES ('p', '', '', 'ann')")
    team.run_sql(
        "bob",
        "INSERT INTO mokata_memory (project_id, id, revision, status, db_role)"
        " VALUES ('p', '', 1, 'erased', 'ann')",
    )
    for table in TABLES:
        assert team.database.run_sql(f"SELECT db_role FROM {table} ORDER BY 1") == [
            ("ann",),
            ("bob",),
        ]


def test_a_member_cannot_widen_the_grants(team):
    team.store_rows(BOB_VIEWS)
    published = {"project": {"ann": 2, "bob": 1}}
    statement = "SELECT mokata_set_grants(%s, %s)"
    for role, value in (
        ("bob", {}),
        ("bob", {"project": {"ann": 2, "bob": 2}}),
        ("bob", {"project": {"bob": 1}}),
        ("bob", {"project": {"ann": 2, "bob": 1, "*": 1}}),
        ("bob", published | {"*": {"bob": 4}}),
        ("bob", published | {f"project:{PROJECT_ID}": {"bob": 2}}),
        ("bob", published | {"project:": {"bob": 2}}),
        ("ann", {"project": {"ann": 3}}),
        ("ann", {}),
    ):
        assert team.run_sql(role, statement, PROJECT_ID, json.dumps(value)) == [(False,)], value
    assert team.run_sql("bob", statement, PROJECT_ID, None) == [(False,)]
    with pytest.raises(InvalidParameterValue):
        team.run_sql("bob", statement, "p_other", '{"project": {"bob": "x"}}')

    synced = team.set_grants("bob", {"project": {"editor": ["bob"]}})
    assert grants.GRANTS_NOT_PUBLISHED in synced.grants_warning
    with pytest.raises(RefusedError, match="may not make this change"):
        team.clones["bob"].submit(INIT)
    assert team.database.run_sql("SELECT grants FROM mokata_grants") == [(published,)]


def test_a_denied_write_waits_and_other_scopes_sync(team):
    team.store_rows(ANN_ONLY)
    bob = team.log_in("bob")
    bob.remember("vendor", "Other")
    bob.remember("lunch", "noon", scope="team")

    synced = bob.sync()
    assert (synced.sent, synced.denied_subjects) == (1, ("vendor",))
    assert bob.resolve_conflict("remote", "vendor").denied_subjects == ()
    team.log_in("ann").sync()
    assert team.clones["ann"].get_facts() == {"vendor": "Acme", "lunch": "noon"}


def test_a_withdrawn_grant_removes_items_from_a_clone_with_an_outdated_manifest(team):
    team.store_rows(BOB_VIEWS)
    bob = team.log_in("bob")
    bob.configure(access={"grants": BOB_VIEWS})
    bob.sync()
    assert bob.get_facts() == {"vendor": "Acme"}

    team.log_in("ann").configure(access={"grants": ANN_ONLY})
    team.clones["ann"].sync()
    team.log_in("bob").sync()
    assert bob.get_facts() == {}

    team.set_grants("ann", BOB_VIEWS)
    team.log_in("bob").sync()
    assert bob.get_facts() == {"vendor": "Acme"}


def test_checking_out_another_manifest_publishes_nothing_without_approval(team):
    team.store_rows(ANN_ONLY)
    ann = team.clones["ann"]
    ann.configure(access={"grants": BOB_VIEWS | {"team": {"editor": ["ann"]}}})
    ann.remember("salary", "private", scope="team")

    assert ann.sync().denied_subjects == ("salary",)
    assert team.count_rows("bob") == [0] * 4
    assert grants.GRANTS_NOT_PUBLISHED in [
        check.message for check in check_team_readiness(ann.project).checks
    ]

    ann.submit(INIT)
    assert ann.sync().sent == 1
    ann.configure(access={"grants": ANN_ONLY})
    assert ann.sync().grants_warning
    # The audit entry is hidden, because its subject could belong to the closed scope `team`.
    assert team.count_rows("bob") == [1, 3, 0, 1]


def test_a_role_with_another_name_has_the_grants_of_its_memberships(team):
    team.store_rows(ANN_ONLY)
    role = psycopg.conninfo.conninfo_to_dict(team.database.create_role("member"))["user"]
    assert team.count_rows(role) == [0] * 4
    team.database.run_sql(f"GRANT ann TO {role}")
    assert team.count_rows(role) == [1] * 4


def test_functions_require_the_table_privileges(team):
    team.store_rows({})
    with psycopg.connect(team.database.create_role(), autocommit=True) as connection:
        assert connection.execute("SELECT mokata_set_grants('p', '{}')").fetchone() == (False,)
        with pytest.raises(InsufficientPrivilege):
            connection.execute("SELECT mokata_match_words(%s, 'acm')", (PROJECT_ID,))


def test_a_members_searches_use_both_indexes(pgvector_server, tmp_path, monkeypatch):
    scratch, embedder = pgvector_server.create_database(), HashingEmbedder()
    with scratch.open() as database:
        database.provision(embedder.dimensions)
    team = Team(scratch, tmp_path, monkeypatch)
    scratch.run_sql("GRANT SELECT, INSERT, UPDATE, DELETE ON mokata_memory_embeddings TO member")
    team.store_rows(BOB_VIEWS)
    for role, vector_count in (("bob", 0), ("ann", 1)):
        with team.connect(role) as database:
            database.open_memory(PROJECT_ID).embed(embedder)
        assert len(scratch.run_sql("SELECT FROM mokata_memory_embeddings")) == vector_count

    with team.connect("bob") as database, database.client.transaction():
        # With one row, the planner would otherwise prefer to sort.
        database.client.execute("SET LOCAL enable_sort = off")
        memory = database.open_memory(PROJECT_ID)
        assert memory.search("Acme", ItemFilter(), 5)
        assert memory.find_nearest(embedder, "Acme", ItemFilter(), 5)
        for index in ("mokata_memory_by_words", "mokata_hnsw_256"):
            query = "SELECT pg_stat_get_xact_numscans(%s::regclass) > 0"
            assert database.client.execute(query, (index,)) == [(True,)], index

    assert team.run_sql("bob", "DELETE FROM mokata_memory_embeddings") == 0
    team.set_grants("ann", ANN_ONLY)
    assert team.run_sql("bob", "SELECT FROM mokata_memory_embeddings") == []


def test_the_released_schema_migrates_without_loss(empty_postgres, tmp_path, monkeypatch):
    empty_postgres.run_sql(V1_DUMP.read_text(encoding="utf-8"))
    team = Team(empty_postgres, tmp_path, monkeypatch)
    ann = team.log_in("ann")
    with team.connect("ann") as database:
        write_items(database.open_memory("p_other"), make_item("odd", "\0 \ud800"))
        assert database.open_memory(PROJECT_ID).search("Elastic", ItemFilter(), 5)
    assert grants.GRANTS_NOT_ENFORCED in team.set_grants("ann", ANN_ONLY).grants_warning
    queries = {table: f"SELECT to_jsonb(t) FROM {table} t ORDER BY t" for table in TABLES}
    before = {table: empty_postgres.run_sql(query) for table, query in queries.items()}

    team.log_in("ann", role="postgres").submit(INIT)
    with team.connect("postgres") as database:
        database.provision()  # a second run changes nothing

    for table, query in queries.items():
        rows = empty_postgres.run_sql(query)
        assert all(any(old.items() <= new.items() for (new,) in rows) for (old,) in before[table])
    assert not team.log_in("ann").sync().grants_warning
    assert ann.get_facts() == {"search": "Elastic"}
    for table in TABLES:
        assert team.run_sql("bob", f"SELECT FROM {table} WHERE project_id = %s", PROJECT_ID) == []

"""After a write to the team database is killed, the next connection reconciles the ledger."""

from contextlib import contextmanager, suppress

import psycopg
import pytest

from mokata.ledger.audit import read_entries_since, read_last_entries
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH
from mokata.runs.store import list_open_runs
from mokata_memory_pg.receipts import PostgresReceiptStore
from support.crash_injection import MUTATING_CALLS, diff_states, intercept_calls, read_project_state
from support.postgres import empty_postgres, postgres_server  # noqa: F401

pytestmark = pytest.mark.postgres

CONNECTING_COMMAND = "session list"


class SimulatedKill(BaseException):
    pass


def kill():
    raise SimulatedKill


def drop_connection():
    raise psycopg.OperationalError


@contextmanager
def intercept_commit(*, before=None, after=None):
    original = PostgresReceiptStore.begin_write

    @contextmanager
    def run_with_callbacks(receipts, write_id):
        with original(receipts, write_id):
            yield
            if before:
                before()
        if after:
            with receipts._client.transaction():
                after()

    with pytest.MonkeyPatch.context() as patch, suppress(SimulatedKill):
        patch.setattr(PostgresReceiptStore, "begin_write", run_with_callbacks)
        yield


@pytest.fixture
def server(empty_postgres):  # noqa: F811
    return empty_postgres


@pytest.fixture
def connected_shop(shop_copy, server):
    shop_copy.run_confirmed("team init")
    return shop_copy


def read_tables(server):
    tables = server.run_sql("SELECT tablename FROM pg_tables WHERE tablename LIKE 'mokata%'")
    return {name: server.run_sql(f"SELECT t::text FROM {name} t ORDER BY 1") for (name,) in tables}


def track_decisions(shop):
    """Return a function that lists the write gate's ledger decisions since this call."""
    last_seq = read_last_entries(shop.project, 1)[0].seq
    return lambda: [
        entry.get_text("decision")
        for entry in read_entries_since(shop.project, last_seq)
        if entry.kind == "write_gate"
    ]


def test_a_kill_before_or_after_the_commit_is_reconciled_by_the_next_command(shop_copy, server):
    def kill_twice(command):
        decisions, before = track_decisions(shop_copy), read_tables(server)
        files = read_project_state(shop_copy.project)
        with intercept_commit(before=kill):
            shop_copy.run_command(command)
        assert decisions() == ["begun"], command
        shop_copy.run_command(CONNECTING_COMMAND)
        assert (decisions(), read_tables(server)) == (["begun", "failed"], before), command
        changed = diff_states(files, read_project_state(shop_copy.project))
        assert changed == {f"{LOCAL_DIRECTORY}/audit/ledger.jsonl"}, command

        with intercept_commit(after=kill):
            shop_copy.run_command(command)
        assert read_tables(server) != before, command
        shop_copy.run_command(CONNECTING_COMMAND)
        assert decisions() == ["begun", "failed", "begun", "committed"], command

    kill_twice("team init --yes")
    assert "MOKATA_PG_DSN" in shop_copy.read(MANIFEST_PATH)
    kill_twice("session push discount --yes")
    kill_twice("session name discount offer --yes")
    assert [run.name for run in list_open_runs(shop_copy.project)] == ["offer"]
    kill_twice("memory migrate --to postgres --yes")
    shop_copy.run_confirmed("config set settings.audit.shared true")
    kill_twice("audit --share --yes")
    shop_copy.run_confirmed("audit --consent grant")
    kill_twice("audit --share")
    shop_copy.run_confirmed("memory migrate --to sqlite")
    kill_twice("memory migrate --to sqlite --drop-source --yes")


def test_at_no_step_does_the_server_hold_what_the_ledger_does_not(connected_shop, server):
    decisions, before = track_decisions(connected_shop), read_tables(server)

    def check():
        assert "begun" in decisions() or read_tables(server) == before

    with intercept_calls(MUTATING_CALLS, check):
        connected_shop.run_confirmed("session push discount")
    assert (decisions(), read_tables(server) != before) == (["begun", "committed"], True)


def test_a_commit_whose_response_is_lost_is_not_reported_as_failed(connected_shop):
    decisions = track_decisions(connected_shop)
    with intercept_commit(after=drop_connection):
        assert "not yet confirmed" in connected_shop.run_command("session push discount --yes").err
    assert "discount" in connected_shop.run_command("session list").assert_ok().out
    assert decisions() == ["begun", "committed"]


def test_a_write_in_progress_is_not_reconciled_by_another_command(connected_shop):
    decisions = track_decisions(connected_shop)
    with intercept_commit(before=lambda: connected_shop.run_command(CONNECTING_COMMAND)):
        connected_shop.run_confirmed("session push discount")
    with intercept_commit(after=lambda: connected_shop.run_command(CONNECTING_COMMAND)):
        connected_shop.run_confirmed("session push again")
    assert decisions() == ["begun", "committed"] * 2


def test_only_a_committed_write_consumes_an_approval(connected_shop):
    connected_shop.run_confirmed("config set settings.audit.shared true")
    connected_shop.run_confirmed("config set settings.trust.audit_share propose-only")
    proposal, concurrent_results = connected_shop.run_command("audit --share --yes").proposal, []
    connected_shop.run_confirmed(f"approve {proposal}")
    with intercept_commit(before=kill):
        connected_shop.run_command(f"apply {proposal}")

    def apply_concurrently():
        if not concurrent_results:
            concurrent_results.append(None)
            concurrent_results.append(connected_shop.run_command(f"apply {proposal}").gate)

    with intercept_commit(before=apply_concurrently, after=kill):
        connected_shop.run_command(f"apply {proposal}")
    assert concurrent_results[1] == "already-used"
    assert connected_shop.run_command(f"apply {proposal}").gate == "already-used"
    assert "session_push" in connected_shop.run_command("audit --team").assert_ok().out

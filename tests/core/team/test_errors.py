"""Servers that crash or freeze, and clients that are killed."""

import subprocess
import sys
import time
from collections import Counter

import psycopg
import pytest

from mokata.memory.backend import ItemFilter
from mokata.team.connection import connect_team_database
from mokata.team.errors import DatabaseUnavailableError
from mokata_memory_pg import connection
from support.team import PROJECT_ID, TeamClone

pytestmark = pytest.mark.postgres

WRITE_COUNT = 25
WRITER_SCRIPT = """
import sys
from mokata.govern.write_gate import submit_request
from mokata.memory.edit import RememberItem
from mokata.memory.item import MemoryItem
from mokata.project import Project
from mokata.sessions.caller import Caller, Interface
from mokata.team.errors import DatabaseUnavailableError
from mokata.team.sync import sync_team_memory

project, name = Project.from_root("."), sys.argv[1]
caller = Caller(Interface.CLI, actor=name)
for number in range(int(sys.argv[2])):
    for subject in [f"{name} {number}", *["contested"] * (number % 8 == 0)]:
        item = MemoryItem(subject, f"{subject} by {name} at {number}")
        request = RememberItem(item, replaces=True)
        receipt = submit_request(project, caller, request, assume_yes=True)
        print(receipt.status, item.value, flush=True)
    try:
        sync_team_memory(project, caller)
    except DatabaseUnavailableError:
        print("offline", flush=True)
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def count_receipts(postgres):
    return postgres.run_sql("SELECT count(*) FROM mokata_events")[0][0]


def kill_during_flush(clone, postgres):
    """Kill a sync after it has written its items and before it writes their receipts."""
    blocked_query = (
        "SELECT FROM pg_locks WHERE relation = 'mokata_events'::regclass AND NOT granted"
    )
    with psycopg.connect(postgres.dsn) as lock_holder:
        lock_holder.execute("LOCK mokata_events IN SHARE MODE")
        with clone.start_cli("sync", stdout=subprocess.DEVNULL) as process:
            wait_until(lambda: postgres.run_sql(blocked_query))
            process.kill()


def test_eight_writers_survive_crashes_and_converge(postgres, tmp_path):
    clones = [TeamClone(tmp_path / f"c{number}") for number in range(8)]
    for number in range(5):
        clones[0].remember(f"early {number}", f"early {number}")
    kill_during_flush(clones[0], postgres)
    assert count_receipts(postgres) == 0
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER_SCRIPT, clone.caller.actor, str(WRITE_COUNT)],
            cwd=clone.root,
            stdout=subprocess.PIPE,
            text=True,
        )
        for clone in clones
    ]
    wait_until(lambda: count_receipts(postgres) >= 20)
    postgres.server.crash_and_restart()
    restarted_at = count_receipts(postgres)
    wait_until(lambda: count_receipts(postgres) >= restarted_at + 10)
    writers[1].kill()
    postgres.server.crash_and_restart()
    output_lines = [line for writer in writers for line in writer.communicate()[0].splitlines()]
    assert [writer.returncode for writer in writers].count(0) >= 7
    assert "offline" in output_lines

    for clone in clones:
        clone.sync()
        if clone.list_conflicts():
            assert clone.list_conflicts() == [("contested", "conflict")]
            clone.resolve_conflict("local", "contested")
    for clone in clones:
        clone.sync()

    approved = {line.removeprefix("committed ") for line in output_lines if line != "offline"}
    stored = Counter(
        v for (v,) in postgres.run_sql("SELECT doc::json->>'value' FROM mokata_memory")
    )
    assert approved | {f"early {number}" for number in range(5)} <= set(stored)
    assert set(stored.values()) == {1}
    duplicates_query = (
        "SELECT FROM mokata_events GROUP BY actor, approval_ledger_id HAVING count(*) > 1"
    )
    assert postgres.run_sql(duplicates_query) == []
    for clone in clones:
        assert clone.outbox.list_files() == []
        assert set(map(repr, clone.select_items())) == set(map(repr, clones[0].select_items()))
        assert len(clone.select_items(ItemFilter(subject="contested"))) == 1


def test_a_server_that_freezes_after_connecting_times_out(ann, postgres, monkeypatch):
    monkeypatch.setattr(connection, "READ_TIMEOUT_SECONDS", 0.5)
    with (
        connect_team_database(ann.project) as database,
        postgres.server.suspend(),
        pytest.raises(DatabaseUnavailableError, match="stopped answering"),
    ):
        database.open_memory(PROJECT_ID).count(ItemFilter())


def test_commands_work_offline_while_the_server_is_frozen(ann, bob, postgres):
    with postgres.server.suspend():
        assert (
            "1 write waiting"
            in ann.run_cli("memory", "add", "db", "postgres", "--yes").assert_ok().err
        )
        assert "postgres" in ann.run_cli("memory", "search", "db").assert_ok().out
        assert "offline (network)" in ann.run_cli("sync").assert_ok().out
        assert "last failure: network" in ann.run_cli("doctor").out
    assert (ann.sync().sent, bob.sync().received) == (1, 1)


def test_the_database_itself_refuses_a_second_active_value(ann, postgres):
    ann.remember("db", "sqlite")
    ann.remember("db", "postgres")
    ann.sync()
    with pytest.raises(psycopg.errors.ExclusionViolation):
        postgres.run_sql("UPDATE mokata_memory SET status = 'active'")

"""Concurrent writers, killed processes and damaged stores."""

import re
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from mokata.errors import MokataError
from mokata.ledger.audit import check_chain, read_last_entries
from mokata.memory import SQLiteBackend, schema
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.overview import diagnose_memory, list_versions
from support import in_process

# Exits just before the n-th call that makes a write durable.
CRASHING_SCRIPT = """
import os, sys
from mokata.memory import MemoryItem, MemoryStore, SQLiteBackend
from mokata.project import Project
remaining = int(sys.argv[1])
def add_crash_point(function):
    def call(*args):
        global remaining
        if function.__name__ != "execute" or args[1] == "COMMIT":
            remaining -= 1
            if remaining < 0:
                os._exit(9)
        return function(*args)
    return call
functions = os.replace, os.remove, SQLiteBackend.execute
os.replace, os.remove, SQLiteBackend.execute = map(add_crash_point, functions)
MemoryStore(Project.open(".")).remember(MemoryItem.create(sys.argv[1], "v"), assume_yes=True)
"""


def test_sixteen_writers_leave_one_active_value_and_all_the_history(driver):
    driver.remember("db", "start")

    def edit(number):
        driver.shop.run_cli("memory", "edit", "db", "--value", f"v{number}", "--yes").assert_ok()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(edit, range(16)))

    with driver.open_memory() as memory:
        versions = list_versions(memory, "db")
    assert [version.status for version in versions] == ["superseded"] * 16 + ["active"]
    assert [version.supersedes for version in versions[1:]] == [
        (version.id,) for version in versions[:-1]
    ]


def test_a_kill_at_any_step_leaves_the_item_and_its_entry_or_neither(driver):
    def read_logged_subjects():
        return {
            entry.get_text("target")
            for entry in read_last_entries(driver.project, 99)
            if entry.kind == "memory"
        }

    outcomes = set()
    for step in map(str, range(20)):
        exit_code = driver.shop.run(sys.executable, "-c", CRASHING_SCRIPT, step).code
        with closing(SQLiteBackend(driver.open_memory().backend.path)) as backend:
            assert {item.subject for item in backend.select(ALL_ITEMS)} <= read_logged_subjects()
        is_stored = bool(driver.recall_values(step))
        assert is_stored == (step in read_logged_subjects())
        outcomes.add((exit_code, is_stored))
        if not exit_code:
            break
    assert outcomes == {(9, False), (9, True), (0, True)}
    assert not check_chain(driver.project).errors


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: b"junk" * 500, lambda data: data[:5000]],
    ids=["emptied", "overwritten", "cut"],
)
def test_a_damaged_store_is_reported_and_left_as_it_is(driver, damage):
    driver.remember("db", "postgres")
    driver.store.close()
    file = Path(driver.open_memory().backend.path)
    file.write_bytes(damaged := damage(file.read_bytes()))

    for attempt in (
        lambda: driver.search_subjects("postgres"),
        lambda: driver.remember("new", "fact"),
        lambda: list(diagnose_memory(driver.project)),
    ):
        with pytest.raises(schema.DamagedStoreError):
            attempt()
    assert "memory is unavailable" in driver.shop.run_hook("SessionStart").assert_ok().out
    assert file.read_bytes() == damaged


def test_another_programs_database_is_never_written(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as database:
        database.execute("CREATE TABLE memory (doc)")
    with pytest.raises(MokataError, match="memory import"):
        SQLiteBackend(tmp_path / "theirs.db").select(ALL_ITEMS)


def test_a_migration_is_atomic_and_is_never_reverted(driver, monkeypatch):
    driver.remember("db", "postgres")
    released, added = schema.STORE_MIGRATIONS, "ALTER TABLE items ADD COLUMN more"

    def recall_after_migrations(*migrations):
        monkeypatch.setattr(schema, "STORE_MIGRATIONS", (*released, *migrations))
        driver.store.close()
        return driver.recall_values("db")

    with pytest.raises(MokataError):
        recall_after_migrations(f"{added}; NONSENSE")
    assert recall_after_migrations() == recall_after_migrations(added) == ["postgres"]
    with pytest.raises(MokataError, match="newer mokata"):
        recall_after_migrations()


def test_memory_survives_git_clean_but_not_a_reset(shop):
    def run_mokata(*arguments):
        return in_process.run_cli(shop.root, *arguments).assert_ok().out

    run_mokata("memory", "add", "db", "Postgres", "--yes")
    run_mokata("memory", "add", "cache", "Redis", "--yes")
    shop.run_git("clean", "-fdx")
    backup_path = re.search(r"`mokata memory import (\S+)`", run_mokata("memory"))[1]
    run_mokata("memory", "add", "queue", "Kafka", "--yes")
    run_mokata("memory", "import", shop.root / backup_path, "--yes")
    assert all(value in run_mokata("memory") for value in ("Postgres", "Redis", "Kafka"))
    run_mokata("reset", "--keep-config", "--yes")
    assert not list(shop.root.glob(".git/mokata-memory/*"))


def test_a_subject_is_the_same_however_its_accents_were_typed(shop):
    for subject, value in (("caf\u00e9", "open"), ("Cafe\u0301", "closed")):
        output = (
            in_process.run_cli(shop.root, "memory", "add", subject, value, "--yes").assert_ok().out
        )
    assert "contradicts" in output

"""Write a sample of each stored format: `python -m support.make_samples NAME`, in tests/.

A release that changes a format adds a sample under a new name. The old ones are never changed.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY
from mokata.sessions.caller import Caller, Interface
from mokata.verification.regression.degraded import accept_degraded
from mokata_memory_pg.cluster import find_postgres_binaries
from mokata_memory_pg.receipts import PostgresReceiptStore
from support.populated_shop import PopulatedShop
from support.postgres import PostgresServer
from support.shop import BIN

SAMPLES = Path(__file__).parents[1] / "samples"
# Files that are regenerated on demand, or are specific to one machine.
_EXCLUDED_GLOBS = ("graph", "told", "fired", "install", "*lock", "*.sh", ".git*", "store.db")


def write_samples(output_directory, work_directory):
    shop = PopulatedShop(work_directory / "shop")
    shop.run_confirmed("memory export", output_directory / "memory-export.json")
    shop.run_command("export", output_directory / "stack.json").assert_ok()
    listing = {"name": "shop", "manifest": "stack.json"}
    catalog = {"schema_version": 1, "kind": "mokata-stack-index", "stacks": [listing]}
    (output_directory / "index.json").write_text(json.dumps(catalog), encoding="utf-8")
    with Transaction(shop.project) as transaction:
        accept_degraded(transaction, Caller(Interface.CLI, "s1"), "no graph reads Ruby")
    _copy_tree(shop.root / STATE_DIRECTORY, output_directory / "project")
    shutil.copy(shop.root / ".claude/settings.json", output_directory / "claude-settings.json")
    (output_directory / "store.sql").write_bytes(
        _dump_sql(shop.root / LOCAL_DIRECTORY / "memory/store.db").encode()
    )
    _write_interrupted_sample(shop, output_directory / "interrupted")
    with closing(PostgresServer(find_postgres_binaries())) as server:
        _write_team_samples(shop, server, output_directory)


def _write_interrupted_sample(shop, output_directory):
    """Save the files of a memory write that is killed just after its commit."""
    interruption = mock.patch.object(Transaction, "_recover", side_effect=[None, InterruptedError])
    with interruption, suppress(InterruptedError):
        shop.run_command("memory add cache Redis --yes")
    (batch,) = shop.root.glob(f"{LOCAL_DIRECTORY}/memory/store.db.inbox/.*")
    for file in (
        shop.root / LOCAL_DIRECTORY / "journal.json",
        shop.root / LOCAL_DIRECTORY / "audit/ledger.jsonl",
        batch,
    ):
        target = output_directory / file.relative_to(shop.root / LOCAL_DIRECTORY)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)


def _write_team_samples(shop, server, output_directory):
    database = server.create_database()
    os.environ["MOKATA_PG_DSN"] = database.dsn
    shop.run_confirmed("config set settings.project.id p_shop")
    _write_pending_upload_sample(shop, "team init", output_directory)
    for command in ("mode set team", "memory add search Elastic"):
        shop.run_confirmed(command)
    _write_pending_upload_sample(shop, "session push discount", output_directory)
    shop.run_confirmed("config set settings.audit.shared true")
    _write_pending_upload_sample(shop, "audit --share", output_directory)
    shop.run_command("sync")
    dump = [
        Path(find_postgres_binaries(), "pg_dump"),
        "--inserts",
        "--no-owner",
        "--no-acl",
        database.dsn,
    ]
    lines = subprocess.run(dump, capture_output=True, check=True).stdout.splitlines(keepends=True)
    # Comments and the commands for psql and its session depend on the server's version.
    portable_lines = (line for line in lines if not line.startswith((b"--", b"\\", b"SET ", b"\n")))
    (output_directory / "postgres.sql").write_bytes(b"".join(portable_lines))
    del os.environ["MOKATA_PG_DSN"]
    shop.run_confirmed("memory add unsent Offline")
    _copy_tree(shop.root / LOCAL_DIRECTORY / "memory/store.db.team", output_directory / "outbox")
    shop.run_confirmed("config set settings.project.id p_other")
    shop.run_command("sync")
    (archived_replica,) = shop.root.glob(f"{LOCAL_DIRECTORY}/memory/store.db.team/aside-*")
    (output_directory / "aside").mkdir()
    shutil.copy(archived_replica, output_directory / "aside")


def _write_pending_upload_sample(shop, command, output_directory):
    """Run `command`, and save the record of its upload before that is confirmed."""
    original = PostgresReceiptStore.begin_write

    @contextmanager
    def copy_uploads(receipts, write_id):
        with original(receipts, write_id):
            yield
        shutil.copytree(
            shop.root / LOCAL_DIRECTORY / "uploads",
            output_directory / "uploads",
            dirs_exist_ok=True,
        )

    with mock.patch.object(PostgresReceiptStore, "begin_write", copy_uploads):
        shop.run_confirmed(command)


def _copy_tree(source, target):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*_EXCLUDED_GLOBS))


def _dump_sql(file):
    """Dump a SQLite file. The output of `iterdump` cannot be loaded with full-text tables."""
    with closing(sqlite3.connect(file)) as database:
        query = lambda sql: database.execute(sql).fetchall()  # noqa: E731
        pragmas = ("application_id", "user_version")
        lines = [f"PRAGMA {name} = {query(f'PRAGMA {name}')[0][0]}" for name in pragmas]
        kinds = {name: kind for _, name, kind, *_ in query("PRAGMA main.table_list")}
        for name, sql in query("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"):
            lines += [sql] * (kinds.get(name) != "shadow")
            if kinds.get(name) in ("table", "virtual"):
                columns = ["rowid"] * (kinds[name] == "virtual")
                columns += [row[1] for row in query(f"PRAGMA table_info({name})")]
                rows = query(
                    f"SELECT {', '.join(f'quote({column})' for column in columns)} FROM {name}"
                )
                insert_prefix = f"INSERT INTO {name} ({', '.join(columns)})"
                lines += (f"{insert_prefix} VALUES ({', '.join(row)})" for row in rows)
    return "".join(f"{line};\n" for line in lines)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # A run records the names of the environment variables.
        os.environ.clear()
        os.environ.update(PATH=f"{BIN}{os.pathsep}{os.defpath}", HOME=scratch, USER="tester")
        Path(scratch, ".gitconfig").write_text(
            "[user]\nname = tester\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        # Inside the project, because the ledger records an outside file by its absolute path.
        output_directory = Path(scratch, "shop/local")
        write_samples(output_directory, Path(scratch))
        shutil.copytree(output_directory, SAMPLES / sys.argv[1])

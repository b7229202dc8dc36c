"""A hook takes the ledger's lock to record a refusal, so no server is waited for under it."""

import contextlib

import pytest
from typer.testing import CliRunner

from mokata.ledger.transaction import Transaction
from mokata_cli.main import build_app
from mokata_memory_pg.connection import PostgresClient

pytestmark = pytest.mark.postgres

COMMANDS = (
    "memory add db postgres",
    "team init",
    "mode set team",
    "memory migrate --to postgres --drop-source",
    "memory add cache redis",
    "sync",
    "memory migrate --to sqlite --drop-source",
    "config set settings.audit.shared true",
    "audit --share",
    "fix Rounding",
    "session push one",
    "session name one two",
    "session pull two",
    "team join",
)


def test_no_command_queries_the_database_under_the_lock(
    unconfigured_clone, empty_postgres, monkeypatch
):
    statements, execute = [], PostgresClient.execute

    def run_unlocked(client, statement, parameters=None):
        with Transaction(unconfigured_clone.project, timeout_seconds=0):
            statements.append(statement)
        return execute(client, statement, parameters)

    monkeypatch.setattr(PostgresClient, "execute", run_unlocked)
    for arguments in map(str.split, COMMANDS):
        with contextlib.chdir(unconfigured_clone.root):
            app = build_app(arguments[0])
            result = CliRunner().invoke(app, [*arguments, "--yes"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    for expected in ("CREATE TABLE", "DELETE FROM mokata_memory", "INSERT INTO mokata_audit_log"):
        assert any(expected in statement for statement in statements)
    assert empty_postgres.run_sql("SELECT tag FROM mokata_session_bundle") == [("two",)]

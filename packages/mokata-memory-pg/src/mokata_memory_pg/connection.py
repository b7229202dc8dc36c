"""One connection with short timeouts, whose errors contain no part of its DSN.

No session state outlives a transaction, so it works through a pooler too.
"""

import os
import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from mokata.team import ConnectionErrorKind, DatabaseUnavailableError
from mokata_memory_pg import diagnostics

SqlParameters = Sequence[object] | Mapping[str, object] | None

CONNECT_TIMEOUT_SECONDS = 1.5
READ_TIMEOUT_SECONDS = 3.0
DDL_TIMEOUT_SECONDS = 600.0
_LOCK_TIMEOUT_SECONDS = 8.0
_ROW_BATCH_SIZE = 1000
_unreachable_until: dict[str, float] = {}
"""By DSN. A command that connects several times waits for a connect timeout only once."""

# The idle timeout keeps a client that is suspended during a flush from blocking its team. JIT
# compilation of a search takes seconds, and the search itself takes milliseconds.
_BEGIN_SQL = """
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL jit = off;
SET LOCAL lock_timeout = '2500ms';
SET LOCAL idle_in_transaction_session_timeout = '20s';
"""
_PREPEND_SCHEMA_SQL = (
    "SELECT set_config('search_path', '{schema}, ' || current_setting('search_path'), true)"
)


class _TimeoutConnection(psycopg.Connection[tuple[Any, ...]]):
    timeout_seconds = READ_TIMEOUT_SECONDS

    def wait[T](self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        return super().wait(self._apply_read_timeout(gen), *args, **options)

    def _apply_read_timeout[T](self, generator: PQGen[T]) -> PQGen[T]:
        """A frozen server cannot enforce a statement timeout, so the client enforces its own."""
        last_ready_at = time.monotonic()
        try:
            wait_state = next(generator)
            while True:
                if ready := (yield wait_state):
                    last_ready_at = time.monotonic()
                elif time.monotonic() - last_ready_at > self.timeout_seconds:
                    self.close()
                    raise errors.ConnectionTimeout
                wait_state = generator.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


class PostgresClient:
    def __init__(self, dsn: str, name: str) -> None:
        """Connect to `dsn`. Messages refer to the database as `name`."""
        self.name = name
        self.preferred_schema = ""
        """The schema to prepend to the search path."""
        try:
            options = conninfo_to_dict(dsn)
            timeout_seconds = float(
                options.get("connect_timeout") or os.environ.get("PGCONNECT_TIMEOUT") or 0
            )
        except psycopg.Error, ValueError:
            cause = f"The address of {name} is not a Postgres connection string."
            fix = (
                "Write it as a postgresql:// URL, with special characters percent-encoded, and "
                "without other drivers' options, such as `schema=` or `pgbouncer=true`."
            )
            raise DatabaseUnavailableError(ConnectionErrorKind.DSN, cause, fix) from None
        address = f"{options.get('host')}:{options.get('port')}"
        self.has_pooler_address = bool(re.search(r"-pooler\b|pgbouncer|:(6543|6432)$", address))
        self._read_timeout_seconds = max(timeout_seconds, READ_TIMEOUT_SECONDS)
        standby_count = str(options.get("host")).count(",")
        self.connection = self._open_connection(
            dsn, timeout_seconds if timeout_seconds > 0 else CONNECT_TIMEOUT_SECONDS, standby_count
        )

    @contextmanager
    def transaction(self, *, is_slow: bool = False) -> Iterator[None]:
        """Begin a transaction, unless one is open. `is_slow` selects the longer timeout for DDL."""
        is_open = self.connection.pgconn.transaction_status == TransactionStatus.INTRANS
        if is_slow or not is_open:
            self.connection.timeout_seconds = (
                DDL_TIMEOUT_SECONDS if is_slow else self._read_timeout_seconds
            )
        if is_open:
            yield
            return
        path = (
            _PREPEND_SCHEMA_SQL.format(schema=self.preferred_schema)
            if self.preferred_schema
            else ""
        )
        try:
            self.connection.execute(_BEGIN_SQL + path)
            yield
            self.connection.commit()
        except BaseException as error:
            self.connection.close()  # which rolls back, and needs no answer
            if isinstance(error, psycopg.Error):
                diagnosis = diagnostics.diagnose_statement_error(error)
                cause = f"Cannot use {self.name}: {diagnosis.cause}."
                raise DatabaseUnavailableError(diagnosis.kind, cause, diagnosis.fix) from None
            raise

    def execute(self, statement: str, parameters: SqlParameters = None) -> list[tuple[Any, ...]]:
        """Execute `statement` in a transaction, and return its rows."""
        with self.transaction():
            cursor = self.connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Send `rows` atomically to a statement that takes one array per column."""
        remaining = iter(rows)
        with self.transaction():
            while batch := list(islice(remaining, _ROW_BATCH_SIZE)):
                self.execute(statement, [list(column) for column in zip(*batch, strict=True)])

    def acquire_lock(self, key: str) -> None:
        """Take the advisory lock `key` until the commit.

        It polls, because a blocking wait would trigger the read timeout.
        """
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        while not self.try_lock(key):
            if time.monotonic() > deadline:
                raise errors.LockNotAvailable
            time.sleep(0.02)

    def try_lock(self, key: str) -> bool:
        """Take the advisory lock `key` if it is free, and return whether it was."""
        query = "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))"
        return bool(self.execute(query, (f"mokata {key}",))[0][0])

    def _open_connection(
        self, dsn: str, host_timeout_seconds: float, standby_count: int
    ) -> _TimeoutConnection:
        """Use a thread: psycopg waits at least 2 s per address, and DNS has no timeout."""
        future: Future[_TimeoutConnection] = Future()
        timeout_seconds = host_timeout_seconds + standby_count * max(2, round(host_timeout_seconds))

        def try_connect() -> None:
            try:
                future.set_result(
                    _TimeoutConnection.connect(
                        dsn,
                        autocommit=True,
                        prepare_threshold=None,
                        connect_timeout=max(2, round(host_timeout_seconds)),
                        client_encoding="utf8",
                        fallback_application_name="mokata",
                    )
                )
            except Exception as error:
                future.set_exception(error)

        if time.monotonic() < _unreachable_until.get(dsn, 0):
            future.set_exception(TimeoutError())
        else:
            threading.Thread(target=try_connect, daemon=True).start()
        try:
            return future.result(timeout_seconds)
        except TimeoutError, errors.ConnectionTimeout:
            if not future.done():
                _unreachable_until[dsn] = time.monotonic() + timeout_seconds
            future.add_done_callback(_close_late_connection)
            diagnosis = diagnostics.diagnose_connect_timeout(timeout_seconds)
        except (psycopg.Error, UnicodeError) as error:
            diagnosis = diagnostics.diagnose_connect_error(error)
        if self.has_pooler_address and diagnosis.kind is ConnectionErrorKind.NETWORK:
            fix = f"It is a pooler's address: try the direct one. {diagnosis.fix}"
            diagnosis = diagnosis.replace(kind=ConnectionErrorKind.POOLER, fix=fix)
        raise DatabaseUnavailableError(
            diagnosis.kind, f"Cannot connect to {self.name}: {diagnosis.cause}.", diagnosis.fix
        )


def _close_late_connection(future: Future[_TimeoutConnection]) -> None:
    if not future.exception():
        future.result().close()


def sanitize_postgres_text(text: str) -> str:
    """Replace NUL and lone surrogates, which Postgres text rejects. The JSON column keeps both."""
    return text.replace("\0", " ").encode(errors="replace").decode()

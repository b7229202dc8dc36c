"""Real Postgres servers on loopback, from the binaries that `.ci/postgres` installs."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg
import pytest

from mokata.errors import MokataError
from mokata_memory_pg import connect
from mokata_memory_pg.cluster import PostgresCluster, find_postgres_binaries
from support import require_dependency

PGVECTOR_DIRECTORIES = (
    Path("/opt/mokata-test-postgres/bin"),
    Path(__file__).parents[2] / ".cache" / "postgres" / "bin",
)
_name_counter = count()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class PostgresServer(PostgresCluster):
    def __init__(self, binaries, **settings):
        # Not under pytest's temporary directory, which only its owner can enter.
        super().__init__(tempfile.mkdtemp(prefix="mokata-pg-"), str(binaries))
        self.port, self.password = find_free_port(), f"pw{secrets.token_hex(8)}"
        password_file = Path(self.directory, "password")
        password_file.write_text(self.password, encoding="utf-8")
        address_settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self.create(
            {**address_settings, "port": str(self.port), "fsync": "off", **settings},
            "--auth=scram-sha-256",
            f"--pwfile={password_file}",
            "--no-sync",
        )
        self.start()

    def build_dsn(self, database="postgres", user="postgres"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        name = f"teamdb{next(_name_counter)}"
        ScratchDatabase(self, "postgres").run_sql(f"CREATE DATABASE {name}")
        return ScratchDatabase(self, name)

    def send_signal(self, signal_number):
        """Send a signal to the postmaster and its children, by their process ids."""
        postmaster_pid = int(
            Path(self.data_directory, "postmaster.pid").read_text(encoding="utf-8").split()[0]
        )
        os.kill(postmaster_pid, signal.SIGSTOP)  # so that it forks no more children
        children = subprocess.run(
            ["pgrep", "-P", str(postmaster_pid)], capture_output=True, check=False
        )
        for pid in (*map(int, children.stdout.split()), postmaster_pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal_number)

    def crash_and_restart(self, delay_seconds=0.3):
        self.send_signal(signal.SIGKILL)
        time.sleep(delay_seconds)
        # A killed server that nothing has reaped yet still counts as the owner of this file.
        Path(self.data_directory, "postmaster.pid").unlink()
        for _ in range(50):
            with contextlib.suppress(MokataError):
                return self.start()
            time.sleep(0.2)
        return self.start()

    @contextlib.contextmanager
    def suspend(self):
        """Suspend the server, so that it accepts connections but does not respond."""
        self.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def close(self):
        if self.is_running():
            self.stop("immediate")
        shutil.rmtree(self.directory)


class ScratchDatabase:
    """One database of a server."""

    def __init__(self, server, name):
        self.server, self.name, self.dsn = server, name, server.build_dsn(name)

    def run_sql(self, statement, *parameters):
        with psycopg.connect(self.dsn, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    def drop(self):
        """Drop the database now: files that are not flushed yet are much faster to delete."""
        ScratchDatabase(self.server, "postgres").run_sql(f"DROP DATABASE {self.name} WITH (FORCE)")

    def open(self):
        return contextlib.closing(connect(self.dsn))

    def provision(self):
        with self.open() as database:
            database.provision()
        return self

    def create_role(self, *grants):
        """Create a role that has only the privileges in `grants`, and return its DSN."""
        name = f"member{next(_name_counter)}"
        self.run_sql(f"CREATE ROLE {name} LOGIN PASSWORD '{self.server.password}'")
        for grant in grants:
            self.run_sql(f"GRANT {grant} TO {name}")
        return self.server.build_dsn(self.name, name)


def find_pgvector_binaries():
    return next((directory for directory in PGVECTOR_DIRECTORIES if directory.exists()), None)


@pytest.fixture(scope="session")
def postgres_server():
    require_dependency(find_postgres_binaries(), "Postgres")
    with contextlib.closing(PostgresServer(find_postgres_binaries())) as server:
        yield server


@pytest.fixture(scope="session")
def pgvector_server():
    require_dependency(find_pgvector_binaries(), "Postgres with pgvector")
    with contextlib.closing(PostgresServer(find_pgvector_binaries())) as server:
        yield server


@pytest.fixture
def empty_postgres(postgres_server, monkeypatch):
    """A database with no tables, named by MOKATA_PG_DSN."""
    scratch = postgres_server.create_database()
    monkeypatch.setenv("MOKATA_PG_DSN", scratch.dsn)
    yield scratch
    scratch.drop()


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """A database as `team init` leaves it, named by MOKATA_PG_DSN."""
    scratch = postgres_server.create_database().provision()
    monkeypatch.setenv("MOKATA_PG_DSN", scratch.dsn)
    yield scratch
    scratch.drop()

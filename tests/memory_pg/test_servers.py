"""Real-world DSNs, environment variables and server configurations."""

import os
import shutil
import socket
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from mokata.errors import MokataError
from mokata.memory.backend import ItemFilter
from mokata.memory.embedders import HashingEmbedder
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
from mokata_memory_pg import LocalServer, cluster, connect
from support import require_dependency
from support.memory_contract import make_item, write_items
from support.postgres import (  # noqa: F401
    PostgresServer,
    ScratchDatabase,
    find_pgvector_binaries,
    pgvector_server,
    postgres_server,
)

pytestmark = pytest.mark.postgres

LOCALES = [f"{name}.UTF-8" for name in ("de_DE", "fr_FR", "es_ES", "ru_RU", "ja_JP", "zh_CN")]


@pytest.fixture
def unresponsive_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture
def local_server(monkeypatch):
    """A local server that has not been created yet."""
    require_dependency(cluster.find_postgres_binaries(), "Postgres")
    home = Path(tempfile.mkdtemp(prefix="mokata-home-"))
    home.chmod(0o755)  # root's server runs as nobody
    monkeypatch.setenv("HOME", str(home))
    server = LocalServer()
    yield server
    if server.is_running():
        server.stop()
    shutil.rmtree(home)


def test_connect_fails_over_to_the_second_host(postgres_server, unresponsive_port):  # noqa: F811
    dsn = postgres_server.build_dsn().replace("@", f"@127.0.0.1:{unresponsive_port},")

    with closing(connect(dsn)) as database:
        assert database.client.connection.info.port == postgres_server.port


def test_the_connect_timeout_may_come_from_the_environment(unresponsive_port, monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "1")

    with pytest.raises(DatabaseUnavailableError, match="no answer in 1 s"):
        connect(f"host=127.0.0.1 port={unresponsive_port}")


def test_an_option_of_another_driver_is_named_as_a_cause(unresponsive_port):
    with pytest.raises(DatabaseUnavailableError, match="pgbouncer=true"):
        connect(f"postgresql://127.0.0.1:{unresponsive_port}/team?schema=public")


def test_a_vendors_build_of_pgvector_is_searched(pgvector_server):  # noqa: F811
    scratch, embedder = pgvector_server.create_database(), HashingEmbedder()
    with scratch.open() as database:
        database.provision(embedder.dimensions)
        scratch.run_sql(
            "UPDATE pg_extension SET extversion = '0.8.0.google-3' WHERE extname = 'vector'"
        )
        memory, item = database.open_memory("p_ours"), make_item("db", "apples and elms")
        write_items(memory, item)
        memory.embed(embedder)

        assert [match.id for match in memory.find_nearest(embedder, "elms", ItemFilter(), 5)] == [
            item.id
        ]


def test_the_local_server_ignores_pgchannelbinding(local_server, monkeypatch):
    local_server.ensure_running()
    monkeypatch.setenv("PGCHANNELBINDING", "require")

    with closing(local_server.connect()) as database:
        assert database.schema.missing_tables


def test_the_local_server_keeps_the_release_that_made_its_data(local_server, monkeypatch):
    require_dependency(find_pgvector_binaries(), "a second Postgres")
    local_server.ensure_running()
    local_server.stop()
    release = int(Path(local_server.data_directory, "PG_VERSION").read_text(encoding="utf-8"))
    monkeypatch.setenv("PATH", f"{find_pgvector_binaries()}{os.pathsep}{os.environ['PATH']}")

    LocalServer().ensure_running()

    with closing(local_server.connect()) as database:
        assert database.server_version == release


def test_the_release_that_the_local_data_needs_is_named_when_it_is_gone(local_server):
    Path(local_server.data_directory).mkdir(parents=True)
    Path(local_server.data_directory, "PG_VERSION").write_text("9.0\n", encoding="utf-8")

    with pytest.raises(MokataError, match=r"Install PostgreSQL 9\.0"):
        local_server.ensure_running()
    shutil.rmtree(local_server.data_directory)


def test_connect_errors_are_classified_in_each_server_locale(monkeypatch):
    c_locale = Path("/usr/lib/locale/C.utf8")
    require_dependency(
        cluster.find_postgres_binaries() and c_locale.exists(), "Postgres and glibc's locales"
    )
    with tempfile.TemporaryDirectory() as locales:
        os.chmod(locales, 0o755)  # root's server runs as nobody
        for name in LOCALES:  # any locale by that name picks the translation
            Path(locales, name).symlink_to(c_locale)
        monkeypatch.setenv("LOCPATH", locales)
        with closing(PostgresServer(cluster.find_postgres_binaries())) as server:
            for name in LOCALES:
                set_server_locale(server, name)
                assert (
                    get_connect_error_kind(server.build_dsn().replace(server.password, "wrong"))
                    is ConnectionErrorKind.AUTH
                ), name
                assert (
                    get_connect_error_kind(server.build_dsn(user="stranger"))
                    is ConnectionErrorKind.AUTH
                ), name
                assert (
                    get_connect_error_kind(server.build_dsn("missing")) is ConnectionErrorKind.DSN
                ), name


def set_server_locale(server, locale):
    scratch = ScratchDatabase(server, "postgres")
    scratch.run_sql(f"ALTER SYSTEM SET lc_messages = '{locale}'")
    scratch.run_sql("SELECT pg_reload_conf()")
    while scratch.run_sql("SHOW lc_messages") != [(locale,)]:
        pass
    with pytest.raises(psycopg.OperationalError) as refusal:
        psycopg.connect(server.build_dsn("missing"))
    require_dependency("does not exist" not in str(refusal.value), "Postgres with its translations")


def get_connect_error_kind(dsn):
    with pytest.raises(DatabaseUnavailableError) as refusal:
        connect(dsn)
    return refusal.value.kind

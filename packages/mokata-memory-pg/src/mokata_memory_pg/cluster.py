"""Running a Postgres server from the installed binaries."""

import glob
import os
import re
import shutil
import subprocess
import sys
from typing import Any
lazy import pwd

from psycopg.conninfo import make_conninfo

from mokata.digests import hash_text
from mokata.errors import MokataError
from mokata.storage import read_text
from mokata.team import ConnectionErrorKind, DatabaseUnavailableError
from mokata_memory_pg.database import PostgresDatabase, connect

# Packages keep the server's programs off the PATH.
_BIN_DIRECTORY_GLOBS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "C:/Program Files/PostgreSQL/*/bin",
)
_ACCOUNT_FOR_ROOT = "nobody"


def find_postgres_binaries(major_version: str = "") -> str | None:
    """Return the directory of the `initdb` on PATH, or else of the newest packaged one.

    With `major_version`, only that version matches.
    """
    candidates = [directory for pattern in _BIN_DIRECTORY_GLOBS for directory in glob.glob(pattern)]
    candidates.sort(
        key=lambda directory: [int(n) for n in re.findall(r"\d+", directory)], reverse=True
    )
    for initdb in (shutil.which("initdb", path=path) for path in (None, *candidates)):
        if initdb and (not major_version or _has_major_version(initdb, major_version)):
            return os.path.dirname(os.path.realpath(initdb))
    return None


def _has_major_version(program: str, major_version: str) -> bool:
    output = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    return bool(re.search(rf"\) {re.escape(major_version)}\D", output.decode(errors="replace")))


class PostgresCluster:
    """A data directory and its server. Postgres refuses to run as root, so root uses `nobody`."""

    def __init__(self, directory: str, bin_directory: str | None) -> None:
        self.directory = directory
        self.data_directory = os.path.join(directory, "data")
        self._bin_directory = bin_directory

    def exists(self) -> bool:
        """Whether the data directory is initialized."""
        return os.path.exists(os.path.join(self.data_directory, "PG_VERSION"))

    def is_running(self) -> bool:
        """Whether `pg_ctl` reports a running server."""
        return self.exists() and self._run_program("pg_ctl", "status", check=False)

    def create(self, settings: dict[str, str], *options: str) -> None:
        """Run `initdb` with `options`, and append `settings` to postgresql.conf."""
        os.makedirs(self.directory, mode=0o700, exist_ok=True)
        if account := _get_account_options():
            shutil.chown(self.directory, account["user"], account["group"])
        self._run_program(
            "initdb", "--username=postgres", "--encoding=UTF8", "--no-locale", *options
        )
        with open(
            os.path.join(self.data_directory, "postgresql.conf"), "a", encoding="utf-8"
        ) as file:
            for name, value in settings.items():
                quoted = value.replace("\\", "/").replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")

    def start(self) -> None:
        """Start the server, and wait until it accepts connections."""
        self._run_program("pg_ctl", "start", "--log", os.path.join(self.directory, "log"))

    def stop(self, mode: str = "fast") -> None:
        """Stop the server with the shutdown `mode`."""
        self._run_program("pg_ctl", "stop", "--mode", mode)

    def _run_program(self, program: str, *arguments: str, check: bool = True) -> bool:
        if self._bin_directory is None:
            fix = "Install PostgreSQL 15 or later, or put its `bin` directory on the PATH."
            raise MokataError("The Postgres server's programs were not found.", fix)
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        result = subprocess.run(
            [
                os.path.join(self._bin_directory, program),
                *arguments,
                "--pgdata",
                self.data_directory,
            ],
            cwd=self.directory,
            env=env | {"LC_ALL": "C"},  # on macOS, the server does not start without a locale
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
            **_get_account_options(),
        )
        if check and result.returncode:
            stderr = " ".join(result.stderr.decode(errors="replace").split())
            raise MokataError(f"{program} failed: {stderr}", f"Look in {self.directory}.")
        return not result.returncode


class LocalServer(PostgresCluster):
    """The user's local server. It has no TCP port, and its socket's directory has mode 700."""

    def __init__(self) -> None:
        super().__init__(_get_server_directory(), find_postgres_binaries())

    def ensure_running(self) -> None:
        if not self.exists():
            socket = {"listen_addresses": "", "unix_socket_directories": f'"{self.directory}"'}
            self.create(socket, "--auth=trust")
        if not self.is_running():
            self._bin_directory = self._find_matching_binaries()
            self.start()

    def _find_matching_binaries(self) -> str:
        """A server reads only the data of its own major version."""
        major_version = (read_text(os.path.join(self.data_directory, "PG_VERSION")) or "").strip()
        if bin_directory := find_postgres_binaries(major_version):
            return bin_directory
        cause = f"The data in {self.directory} needs a release of Postgres that was not found."
        fix = f"Install PostgreSQL {major_version}, or put its `bin` directory on the PATH."
        raise MokataError(cause, fix)

    def connect(self) -> PostgresDatabase:
        # Hosting providers suggest PGCHANNELBINDING=require, which a Unix socket cannot satisfy.
        login = "user=postgres dbname=postgres channel_binding=disable"
        dsn = make_conninfo(login, host=self.directory, port=5432)
        try:
            return connect(dsn, "the local server")
        except DatabaseUnavailableError as error:
            if error.kind is not ConnectionErrorKind.NETWORK:
                raise
            fix = "Start it with `mokata team init --backend local`."
            raise DatabaseUnavailableError(ConnectionErrorKind.NETWORK, error.cause, fix) from None


def _get_account_options() -> dict[str, Any]:
    if sys.platform == "win32" or os.geteuid() != 0:
        return {}
    account = pwd.getpwnam(_ACCOUNT_FOR_ROOT)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def _get_server_directory() -> str:
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    if _get_account_options() and not _is_world_traversable(data_home):
        return f"/var/lib/mokata/postgres-{hash_text(data_home)[:8]}"
    return os.path.join(data_home, "mokata", "postgres")


def _is_world_traversable(directory: str) -> bool:
    parent = os.path.dirname(directory)
    is_closed = os.path.exists(directory) and not os.stat(directory).st_mode & 0o001
    return not is_closed and (parent == directory or _is_world_traversable(parent))

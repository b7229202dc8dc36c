"""Recall on a large shared database, and a flush beside mokata 0.0.25's.

It starts a server of its own, with default settings, from the `initdb` on the PATH.
"""

import itertools
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psycopg
from measuring import Product, Timing, measure_interleaved, measure_time, print_result

from mokata.clock import get_timestamp
from mokata.memory.backend import ItemFilter, MemoryBatch, SearchMatch
from mokata.memory.embedders import HashingEmbedder
from mokata.memory.item import FACT_TYPES, MemoryItem
from mokata_memory_pg import connect
from mokata_memory_pg.cluster import PostgresCluster, find_postgres_binaries
from mokata_memory_pg.memory import PostgresMemory

PROJECT_COUNT, ITEM_COUNT, QUERY_COUNT, WRITE_COUNT = 50, 100_000, 200, 1000
FACTS = ItemFilter(mtypes=FACT_TYPES, live_at=get_timestamp())
WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprtv", "aiou", repeat=3)][:20_000]
ZIPF_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# Both products have this API. The database is unreachable, so each write is journalled.
JOURNAL_SCRIPT = f"""\
from mokata.config import Surface
from mokata.memory import MemoryItem, MemoryStore
store = MemoryStore.from_surface(Surface.load("."))
for n in range({WRITE_COUNT}):
    item = MemoryItem.create(f"service{{n}}.limit", f"Allows {{n}} requests a second for each user")
    assert store.remember(item, assume_yes=True).committed
"""
REFERENCE_BACKOFF_SECONDS = 35


class Server(PostgresCluster):
    def build_dsn(self, database: str) -> str:
        return f"postgresql://postgres@/{database}?host={self.directory}"

    def run_sql(self, statement: str, database: str = "postgres") -> list[tuple[object, ...]]:
        with psycopg.connect(self.build_dsn(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


def measure_recall(server: Server, *, vectors: bool) -> None:
    rng, embedder = random.Random(1), HashingEmbedder()

    def generate_text(length: int) -> str:
        return " ".join(rng.choices(WORDS, cum_weights=ZIPF_WEIGHTS, k=length))

    def search_text(memory: PostgresMemory, query: str) -> list[SearchMatch]:
        return memory.search(query, FACTS, 5)

    def search_vectors(memory: PostgresMemory, query: str) -> list[SearchMatch]:
        return memory.find_nearest(embedder, query, FACTS, 5)

    with closing(connect(server.build_dsn("postgres"))) as database:
        database.provision(embedder.dimensions if vectors else 0)
        memories = [database.open_memory(f"p_{number}") for number in range(PROJECT_COUNT)]
        # Interleaved, so that a project's rows are scattered as they would be after years.
        for turn, memory in itertools.product(range(ITEM_COUNT // PROJECT_COUNT // 50), memories):
            items = tuple(
                MemoryItem.create(f"{generate_text(2)} {turn}.{n}", generate_text(20))
                for n in range(50)
            )
            memory.write(MemoryBatch(str(turn), get_timestamp(), items))
        if vectors:
            # Building the index afterwards takes a fraction of the time.
            server.run_sql(f"DROP INDEX mokata_hnsw_{embedder.dimensions}")
            for memory in memories:
                memory.embed(embedder)
            database.client.connection.execute("SET maintenance_work_mem = '512MB'")
            database.provision(embedder.dimensions)
        server.run_sql("ANALYZE")
        version = database.server_version
        print(f"\nPostgres {version}, {ITEM_COUNT:,} items in {PROJECT_COUNT} projects")
        for find in (search_text, search_vectors) if vectors else (search_text,):

            def recall(memory: PostgresMemory, query: str, find: Callable = find) -> None:
                ids = tuple(match.id for match in find(memory, query))
                assert ids and len(memory.select(ItemFilter(ids=ids))) == len(ids)

            times = [
                measure_time(recall, rng.choice(memories), generate_text(6)).wall
                for _ in range(QUERY_COUNT)
            ]
            print_result(f"team recall {find.__name__}", statistics.median(times), under=50)
            print_result("  95th percentile", statistics.quantiles(times, n=20)[-1])


class JournalledProject:
    """A project with a full journal, and an empty database to flush it to."""

    def __init__(self, name: str, installs: Path, server: Server, directory: Path) -> None:
        self.name, self.server, self.root = name, server, directory / name
        path = f"{installs / name / 'bin'}{os.pathsep}{os.defpath}"
        self.env = {"PATH": path, "HOME": str(directory), "USER": "a"}
        self.root.mkdir(parents=True)
        server.run_sql(f"CREATE DATABASE {name}")
        for command in ("init", "team init", "team connect", "mode set team"):
            self.with_database(name).run("mokata", *command.split(), "--yes")
        self.with_database("absent").run("python", "-c", JOURNAL_SCRIPT)
        shutil.copytree(self.root, f"{self.root}.saved")

    def with_database(self, database: str) -> Product:
        return Product(self.root, {**self.env, "MOKATA_PG_DSN": self.server.build_dsn(database)})

    def flush(self) -> Timing:
        shutil.rmtree(self.root)
        shutil.copytree(f"{self.root}.saved", self.root)
        self.server.run_sql(f"CREATE DATABASE round TEMPLATE {self.name}")
        timing = measure_time(self.with_database("round").run, "mokata", "sync", "--yes")
        [(row_count,)] = self.server.run_sql("SELECT count(*) FROM mokata_memory", "round")
        assert row_count == WRITE_COUNT
        self.server.run_sql("DROP DATABASE round WITH (FORCE)")
        return timing


def measure_flush(installs: Path, server: Server, directory: Path) -> None:
    projects = [
        JournalledProject(name, installs, server, directory) for name in ("ours", "reference")
    ]
    time.sleep(REFERENCE_BACKOFF_SECONDS)
    ours, reference = measure_interleaved(*(project.flush for project in projects), rounds=3)
    label = f"team sync of {WRITE_COUNT:,} journalled writes"
    print_result(label, ours.wall, reference.wall, ratio=2)


def measure_team(installs: Path, scratch: Path, *, vectors: bool) -> None:
    with tempfile.TemporaryDirectory() as data:
        server = Server(data, find_postgres_binaries())
        server.create({"listen_addresses": "", "unix_socket_directories": data}, "--auth=trust")
        server.start()
        try:
            measure_recall(server, vectors=vectors)
            measure_flush(installs, server, scratch / "team")
        finally:
            server.stop()

"""The memory contract, on Postgres with no extension and with pgvector."""

import pytest

from mokata.memory.embedders import HashingEmbedder
from mokata_memory_pg import rows, vectors
from support.memory_contract import FACTS, BackendContract, VectorContract, make_item, write_items
from support.postgres import pgvector_server, postgres_server  # noqa: F401

pytestmark = pytest.mark.postgres


def open_backend_with_other_project(server, dimensions=0):
    """Yield a backend whose database has another project's items, to detect leaks between them."""
    with server.create_database().open() as database:
        database.provision(dimensions)
        other_memory = database.open_memory("p_neighbour")
        write_items(
            other_memory,
            make_item("db", "apples and elms"),
            make_item("rule", "billing", kind="rule"),
        )
        if dimensions:
            other_memory.embed(HashingEmbedder())
        yield database.open_memory("p_ours")


def explain_statement(backend, statement, values):
    """Disable scans and sorts, which the planner would prefer with so few rows."""
    with backend._client.transaction():
        backend._client.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
        return str(backend._client.execute(f"EXPLAIN {statement}", values))


class TestWithNoExtension(BackendContract):
    @pytest.fixture
    def backend(self, postgres_server):  # noqa: F811
        yield from open_backend_with_other_project(postgres_server)

    def test_the_longest_subject_and_value_fit(self, backend):
        item = make_item(
            "語" * 300, "".join(chr(0x4E00 + n * 7919 % 20_000) for n in range(100_000))
        )
        write_items(backend, item)
        assert backend.select(FACTS) == [item]


class TestWithPgvector(VectorContract):
    @pytest.fixture
    def backend(self, pgvector_server):  # noqa: F811
        yield from open_backend_with_other_project(pgvector_server, HashingEmbedder.dimensions)

    def test_nearest_search_uses_the_hnsw_index(self, backend):
        condition, values = rows.build_selection_condition("p_ours", FACTS)
        values |= {"query": str([1] * 256), "stamp": "any", "limit": 5}
        statement = vectors.NEAREST_SQL.format(size=256, conditions=condition)
        assert "mokata_hnsw_256" in explain_statement(backend, statement, values)

"""The SQLite store: the contract, and what is particular to a file."""

import pytest

from mokata.memory import SQLiteBackend
from support.memory_contract import VectorContract


@pytest.fixture
def backend(tmp_path):
    backend = SQLiteBackend(tmp_path / "a directory" / "store.db")
    yield backend
    backend.close()


class TestContract(VectorContract):
    pass

"""One contract for both transports."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from mokata.ledger.transaction import Transaction
from mokata.sharing.bundle_store import DirectoryTransport
from mokata.team.transport import BundleBlob, BundleSwap
from support.postgres import postgres, postgres_server  # noqa: F401


class Client:
    """Each call opens the transport again, as each command does."""

    def __init__(self, open_transport):
        self.open_transport = open_transport

    def swap(self, *swaps, project="p"):
        with self.open_transport() as transport:
            return transport.swap(project, [BundleSwap(*swap) for swap in swaps])

    def get(self, tag, project="p"):
        with self.open_transport() as transport:
            return transport.get(project, tag)

    def list_blobs(self, project="p"):
        with self.open_transport() as transport:
            return list(transport.list_blobs(project))


@pytest.fixture(params=["local", pytest.param("postgres", marks=pytest.mark.postgres)])
def client(request, empty_workspace):
    @contextmanager
    def open_local():
        with Transaction(empty_workspace.project) as transaction:
            yield DirectoryTransport(empty_workspace.project, transaction)

    @contextmanager
    def open_postgres():
        with scratch.open() as database:
            yield database.bundles

    scratch = request.param == "postgres" and request.getfixturevalue("postgres")
    return Client(open_postgres if scratch else open_local)


def test_a_text_comes_back_exactly(client):
    text = '{"b": 1.0,   "a": "é \\u0000 %s \'"}\n'
    assert client.get("it's") is None
    assert client.swap(("it's", None, text))
    assert client.get("it's") == text


def test_blobs_are_listed_by_tag(client):
    assert client.list_blobs() == []
    client.swap(("b", None, "2"), ("a", None, "1"))
    assert client.list_blobs() == [BundleBlob("p", "a", "1"), BundleBlob("p", "b", "2")]


def test_a_swap_fails_unless_before_matches_the_stored_text(client):
    client.swap(("a", None, "1"))
    stale = [("a", None, "2"), ("a", "0", "2"), ("a", "0", None), ("b", "1", "2")]
    assert not any(client.swap(swap) for swap in stale)
    assert client.swap(("a", "1", "2"))
    assert client.swap(("a", "2", None))
    assert client.list_blobs() == []


def test_swaps_are_all_made_or_none(client):
    client.swap(("a", None, "1"))
    assert not client.swap(("b", None, "1"), ("a", "0", None))
    assert client.list_blobs() == [BundleBlob("p", "a", "1")]
    assert client.swap(("b", None, "1"), ("a", "1", None))
    assert client.list_blobs() == [BundleBlob("p", "b", "1")]


@pytest.mark.parametrize("before", [None, "old"])
def test_exactly_one_concurrent_writer_succeeds(client, before):
    if before:
        client.swap(("a", None, before))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda number: client.swap(("a", before, str(number))), range(6)))
    assert results.count(True) == 1
    assert client.get("a") == str(results.index(True))

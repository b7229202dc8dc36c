"""`mokata tour`: three of mokata's parts at work on a sample. Every answer is computed."""

import tempfile

from mokata.gates.secret_guard import find_secret
from mokata.graph.chain import ProviderChain
from mokata.graph.model import GraphQuery, QueryKind
from mokata.memory.backend import ItemFilter, MemoryBatch
from mokata.memory.item import DECISION, MemoryItem
from mokata.memory.sqlite import SQLiteBackend
from mokata.playbook.sample import generate_fake_token
from mokata.project import Project
from mokata.records import Record
from mokata.storage.files import write_atomic

_SAMPLE_FILES = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "checkout.py": "import cart\n\n\ndef pay(order):\n    return cart.total(order.prices)\n",
    "invoice.py": "from cart import total as due\n\n\ndef bill(prices):\n    return due(prices)\n",
    "stock.py": "def total(shelves):\n    return len(shelves)\n\n\nIN_STOCK = total([])\n",
}
_SAMPLE_DECISIONS = {
    "database": "Postgres, with one schema for each shop",
    "money": "Prices are stored as whole cents, never as floats",
    "releases": "We deploy on Tuesdays, behind a flag",
}


class TourStep(Record, keys={"scenario": "given", "is_successful": "worked"}):
    title: str
    scenario: str
    answer: tuple[str, ...]
    is_successful: bool
    command: str
    """The equivalent command for the user's own project."""


def run_tour() -> tuple[TourStep, ...]:
    """Run the graph, memory and secret guard demonstrations."""
    return _run_graph_demo(), _run_recall_demo(), _run_secret_demo()


def _run_graph_demo() -> TourStep:
    with tempfile.TemporaryDirectory(prefix="mokata-tour-") as directory:
        project = Project.from_root(directory)
        project.create_local_directory()  # so that the index is deleted with the directory
        for path, text in _SAMPLE_FILES.items():
            write_atomic(project.get_path(path), text, sync=False)
        answer = ProviderChain(project).run_query(GraphQuery(QueryKind.CALLERS, "cart.py::total"))
    return TourStep(
        title="The code graph knows what a change touches",
        scenario="Who calls `total` of cart.py? One file renames it, and stock.py has its own.",
        answer=tuple(
            f"{reference.path}:{reference.line}  {reference.snippet}"
            for reference in answer.references
        ),
        is_successful=sorted(reference.symbol for reference in answer.references)
        == ["bill", "pay"],
        command="mokata query callers <symbol>",
    )


def _run_recall_demo() -> TourStep:
    question = "How do we store a price?"
    items = [
        MemoryItem.create(subject, value, DECISION) for subject, value in _SAMPLE_DECISIONS.items()
    ]
    store = SQLiteBackend(":memory:")
    store.write(MemoryBatch("tour", "", tuple(items)))
    best_ids = [match.id for match in store.search(question, ItemFilter(), 1)]
    store.close()
    recalled = [item for item in items if item.id in best_ids]
    return TourStep(
        title="Memory recalls what you decided",
        scenario=f'{len(items)} decisions are remembered. The agent asks: "{question}"',
        answer=tuple(map(str, recalled)),
        is_successful=[item.subject for item in recalled] == ["money"],
        command="mokata memory",
    )


def _run_secret_demo() -> TourStep:
    refusal = find_secret(None, "deploy.py", "", f'TOKEN = "{generate_fake_token()}"\n')
    return TourStep(
        title="A gate stops a secret before it is written",
        scenario="The agent tries to write a made-up GitHub token into deploy.py.",
        answer=(str(refusal),) if refusal else (),
        is_successful=refusal is not None,
        command="mokata doctor --wiring",
    )

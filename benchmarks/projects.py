"""The generated project in three sizes. Each product's copy has a spec and a failing test."""

import json
import os
import random
from pathlib import Path
from typing import NamedTuple

from measuring import Product

from mokata.ledger import chain
from mokata.project import Project


class Size(NamedTuple):
    files: int
    memories: int
    ledger_entries: int
    specs: int
    tests: int


SIZES = {
    "small": Size(100, 100, 100, 10, 100),
    # Only what a project's history adds, which must cost a hook nothing.
    "old": Size(100, 10_000, 100_000, 1000, 10_000),
    "large": Size(30_000, 100_000, 100_000, 1000, 10_000),
}
RUNNER = "python -m unittest discover -s tests"
COMMON_WORDS = "service billing retry cache token queue deploy schema index timeout worker client"
FUNCTION = "def item_{0}(prices):\n    return sum(prices) + {0}\n\n\n"
SUITE = "import unittest\n\nfrom shop import cart\n\n\nclass Cart(unittest.TestCase):\n"
TEST = "    def test_{0}(self):\n        self.assertEqual(cart.{1}, {2})\n\n"
SPEC = {
    "title": "Discount",
    "criteria": [{"id": "AC1", "text": "10% off 100 is 90"}],
    "tests": [{"name": "test_discount", "ac_ids": ["AC1"]}],
    "scope": {"authorized": ["shop/cart.py"]},
}
# The reference has no command that records a red, so its documented Python API does.
RECORD_RED_SCRIPT = """\
from mokata import tdd_state
from mokata.state import StateStore
tdd_state.record(StateStore(tdd_state.state_dir(".")), "benchmark", red=["test_discount"])
"""
FILL_MEMORY_SCRIPT = """\
import json, sys
from mokata.memory import MemoryItem, SQLiteBackend
items = [MemoryItem.create(*fact) for fact in json.load(sys.stdin)]
if hasattr(SQLiteBackend, "write"):
    from mokata.memory.backend import MemoryBatch
    batch = MemoryBatch("benchmark", "", tuple(items))
    SQLiteBackend(".mokata/temp_local/memory/store.db").write(batch)
else:
    import sqlite3
    SQLiteBackend(".mokata/temp_local/memory/memory.db").put(items[0])
    with sqlite3.connect(".mokata/temp_local/memory/memory.db") as db:
        [doc] = map(json.loads, db.execute("SELECT doc FROM memory").fetchone())
        names = ("id", "mtype", "subject", "value")
        docs = [doc | {name: getattr(item, name) for name in names} for item in items[1:]]
        db.executemany(
            "INSERT INTO memory (id, mtype, subject, status, doc) VALUES (?, ?, ?, 'active', ?)",
            [(doc["id"], doc["mtype"], doc["subject"], json.dumps(doc)) for doc in docs],
        )
"""


def create_product(home: Path, bin_directory: Path) -> Product:
    root = home / "shop"
    path = f"{bin_directory}{os.pathsep}{os.environ['PATH']}"
    env = {"HOME": str(home), "PATH": path, "USER": "benchmark"}
    return Product(root, env | {"CLAUDE_PROJECT_DIR": str(root), "MOKATA_SESSION_ID": "benchmark"})


def populate_project(product: Product, size: Size, *, ours: bool) -> None:
    write_files(product.root, _generate_sources(size))
    product.run("git", "init", "-q")
    product.run("mokata", "init", "--yes")
    product.run("mokata", "config", "set", "settings.baseline.test_command", RUNNER, "--yes")
    product.run("mokata", "config", "set", "settings.ux.progress", "both", "--yes")
    write_files(product.root, _generate_shipped_specs(size.specs, ours=ours))
    _populate_ledger(Project(str(product.root)), size.ledger_entries)
    texts, types = generate_sentences(1, size.memories, 12), ("persistent", "decision")
    facts = [(f"note.{n}", text, types[n % 2]) for n, text in enumerate(texts)]
    product.run("python", "-c", FILL_MEMORY_SCRIPT, stdin=json.dumps(facts))
    product.commit()
    product.run("mokata", "spec", "emit", "--file", "-", "--yes", stdin=json.dumps(SPEC))
    failing_test = SUITE + TEST.format("discount", "off([100])", 90)
    write_files(product.root, {"tests/test_cart.py": failing_test})
    if ours:
        product.run("mokata", "test", codes=(1,))
    else:
        product.run("python", "-c", RECORD_RED_SCRIPT)


def write_files(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def generate_functions(count: int) -> str:
    return "".join(map(FUNCTION.format, range(count)))


def generate_sentences(seed: int, count: int, length: int) -> list[str]:
    """Generate `count` sentences of `length` words, whose frequencies follow Zipf's law."""
    rng = random.Random(seed)
    vocabulary = COMMON_WORDS.split() + [f"term{n}" for n in range(20_000)]
    weights = [1 / (rank + 2) for rank in range(len(vocabulary))]
    words = rng.choices(vocabulary, weights, k=count * length)
    return [" ".join(words[start : start + length]) for start in range(0, len(words), length)]


def _get_module_path(number: int) -> str:
    return f"shop/part_{number // 100}/module_{number}.py"


def _generate_sources(size: Size) -> dict[str, str]:
    suite = SUITE + "".join(TEST.format(f"item_{n}", f"item_{n}([1])", n + 1) for n in range(20))
    return {
        ".gitignore": "__pycache__/\n",
        "README.md": "# Shop\n\n`item_7` in `shop/cart.py` adds up prices.\n",
        "shop/__init__.py": "",
        "shop/cart.py": generate_functions(40),
        **{_get_module_path(n): f"NUMBER = {n}\n" for n in range(size.files)},
        **{f"tests/test_part_{n}.py": suite for n in range(size.tests // 20)},
    }


def _generate_shipped_specs(count: int, *, ours: bool) -> dict[str, str]:
    specs = [
        {
            "title": f"Feature {n}",
            "criteria": [{"id": "AC1", "text": text}],
            "scope": {"authorized": [_get_module_path(n)]},
        }
        for n, text in enumerate(generate_sentences(3, count, 10))
    ]
    if not ours:
        return {".mokata/temp_local/state/spec_corpus.json": json.dumps(specs)}
    shipped = {"landing": "merged", "at": "2026-01-01T00:00:00+00:00", "by": "benchmark"}
    stored = ({"schema_version": 1, "spec": spec, "shipped": shipped} for spec in specs)
    return {f".mokata/specs/feature-{n}.json": json.dumps(doc) for n, doc in enumerate(stored)}


def _populate_ledger(project: Project, count: int) -> None:
    """Both products chain their lines in the same way."""
    fields = {"gate": "spec-scope", "decision": "blocked", "reason": "outside the scope"}
    events = (
        chain.LedgerEvent("gate", {**fields, "target": _get_module_path(n)}) for n in range(count)
    )
    chain.append_batch(project, chain.prepare_batch(project, events))

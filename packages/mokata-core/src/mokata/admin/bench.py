"""`mokata bench`: how long the hot paths take in this project, against their budgets."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator
from statistics import median

from mokata.admin.status import get_project_status
from mokata.errors import InvalidInputError
from mokata.graph.chain import ADAPTER_PROVIDERS, INDEX_PROVIDER, ProviderChain
from mokata.graph.model import GraphQuery, QueryKind
from mokata.memory.backend import ItemFilter
from mokata.memory.local import LocalMemory
from mokata.project import Project
from mokata.providers import load_provider
from mokata.records import Record
from mokata.secrets.scanner import scan_added_text
from mokata.sessions.caller import Caller
from mokata.workflow.briefing import build_briefing

LATENCY_BUDGETS_MS = {
    "statusline": 50,
    "briefing": 150,
    "secret_scan": 100,
    "grep_query": 150,
    "recall": 100,
    "status": 150,
}
_WARM_UP_COUNT = 2
_RELAX_VARIABLE = "MOKATA_PERF_RELAX"
_SAMPLE_EDIT = "".join(
    f'def load_{n}(key):\n    return fetch(key, "item-{n}")\n\n' for n in range(100)
)


class BenchmarkTiming(Record):
    name: str
    median_ms: float
    min_ms: float
    max_ms: float
    budget_ms: float
    within_budget: bool


def run_benchmarks(project: Project, caller: Caller, repeat: int) -> Iterator[BenchmarkTiming]:
    """Yield the in-process wall time of each hot path, which excludes interpreter startup."""
    factor = _read_budget_factor()
    for name, operation in _build_hot_paths(project, caller).items():
        samples = [_measure_milliseconds(operation) for _ in range(_WARM_UP_COUNT + repeat)]
        del samples[:_WARM_UP_COUNT]
        median_ms, budget = median(samples), LATENCY_BUDGETS_MS[name] * factor
        yield BenchmarkTiming(
            name, median_ms, min(samples), max(samples), budget, median_ms <= budget
        )


def _build_hot_paths(project: Project, caller: Caller) -> dict[str, Callable[[], object]]:
    status_line, payload = load_provider("status_line"), json.dumps({"cwd": project.root})
    # With this set, only mokata's status line runs, without the user's own.
    os.environ["MOKATA_IN_STATUS_LINE"] = "1"
    query = GraphQuery(QueryKind.CALLERS, "main")
    return {
        "statusline": lambda: status_line(payload),
        "briefing": lambda: build_briefing(project, caller),
        "secret_scan": lambda: scan_added_text("", _SAMPLE_EDIT, "edit.py"),
        "grep_query": lambda: ProviderChain(
            project, excluded=(*ADAPTER_PROVIDERS, INDEX_PROVIDER)
        ).run_query(query),
        "recall": lambda: _search_memory(project),
        "status": lambda: get_project_status(project, caller),
    }


def _search_memory(project: Project) -> object:
    """Search and load as recall does. A real recall would update the items' usage counts."""
    with LocalMemory(project) as memory:
        matches = memory.backend.search("which database do the tests use", ItemFilter(), 5)
        return matches and memory.select(ItemFilter(ids=tuple(match.id for match in matches)))


def _measure_milliseconds(operation: Callable[[], object]) -> float:
    start = time.perf_counter()
    operation()
    return round((time.perf_counter() - start) * 1000, 3)


def _read_budget_factor() -> float:
    text = os.environ.get(_RELAX_VARIABLE) or ("4" if os.environ.get("CI") else "1")
    try:
        factor = float(text)
    except ValueError:
        factor = 0
    if not 0 < factor < math.inf:
        raise InvalidInputError(
            f"{_RELAX_VARIABLE} is {text!r}.", "Make it a positive number, or unset it."
        )
    return factor

"""The code graph on Django, beside mokata 0.0.25 and code-review-graph. For Linux.

Each product gets its own copy of the source, as a git repository. Peak memory is that of a process
and all of its workers together, sampled during one more cold start.
"""

import contextlib
import itertools
import os
import shutil
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measuring import Product, Timing, measure_interleaved, measure_time, print_result

# They have few to many callers.
SYMBOLS = (
    "django/utils/crypto.py::get_random_string",
    "django/utils/module_loading.py::import_string",
    "django/utils/encoding.py::force_bytes",
    "django/utils/safestring.py::mark_safe",
    "django/core/management/__init__.py::call_command",
)


@dataclass
class GraphBenchmark:
    product: Product
    query: str
    build: str = ""
    """The command that must run before the first query."""
    store: str = ".mokata/temp_local"
    takes_paths: bool = True
    expected_text: str = ".py"
    """Text that every valid answer contains."""

    def run_query(self, symbol: str) -> None:
        target = symbol if self.takes_paths else symbol.partition("::")[2]
        answer = self.product.run(*self.query.split(), target)
        if self.expected_text not in answer or "ambiguous" in answer[:200]:
            sys.exit(f"`{self.query} {target}` gave no answer:\n{answer}")

    def measure_warm_query(self, symbols: Iterator[str]) -> Timing:
        return measure_time(self.run_query, next(symbols))

    def measure_cold_start(self) -> Timing:
        shutil.rmtree(self.product.root / self.store, ignore_errors=True)
        return measure_time(self._run_first_query)

    def measure_peak_megabytes(self) -> float:
        with ThreadPoolExecutor() as pool:
            future, peak = pool.submit(self.measure_cold_start), 0
            while not future.done():
                _, *children = iter_process_tree(os.getpid())
                peak = max(peak, sum(map(read_pss_bytes, children)))
                time.sleep(0.05)
        future.result()
        return peak / 1e6

    def measure_stored_megabytes(self) -> float:
        files = (self.product.root / self.store).rglob("*")
        return sum(file.stat().st_size for file in files if file.is_file()) / 1e6

    def _run_first_query(self) -> None:
        if self.build:
            self.product.run(*self.build.split())
        self.run_query(SYMBOLS[0])


def iter_process_tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from iter_process_tree(int(child))


def read_pss_bytes(pid: int) -> int:
    """Proportional set size, so that pages which workers share count once."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return int(line.split()[1]) * 1024
    return 0


def unpack_django(installs: Path, name: str, directory: Path) -> Product:
    (sdist,) = installs.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(directory, filter="data")
    (root,) = directory.iterdir()
    path = f"{installs / name / 'bin'}{os.pathsep}{os.defpath}"
    product = Product(root, {"HOME": str(directory), "PATH": path})
    product.commit()
    if name != "peer":
        product.run("mokata", "init", "--yes")
    return product


def measure_graph(installs: Path, scratch: Path) -> None:
    ours, reference, peer = (
        unpack_django(installs, name, scratch / "graph" / name)
        for name in ("ours", "reference", "peer")
    )
    print(f"\nThe graph of {ours.root.name}: {len(list(ours.root.rglob('*.py')))} Python files")
    # A query parses only the files that it needs. `mokata index` parses them all.
    on_demand = GraphBenchmark(ours, "mokata query callers", expected_text="[ast]")
    full_index = GraphBenchmark(
        ours, on_demand.query, "mokata index", expected_text=on_demand.expected_text
    )
    reference_graph = GraphBenchmark(reference, on_demand.query, takes_paths=False)
    program = "code-review-graph"
    peer_graph = GraphBenchmark(
        peer, f"{program} query callers_of", f"{program} build", f".{program}"
    )

    first, indexed, baseline = measure_interleaved(
        on_demand.measure_cold_start,
        full_index.measure_cold_start,
        reference_graph.measure_cold_start,
        rounds=3,
    )
    print_result("graph first answer, beside 0.0.25", first.wall, baseline.wall, ratio=2.5)
    print_result("graph whole index, beside 0.0.25", indexed.wall, baseline.wall, ratio=2.5)
    print_result("  peak memory", full_index.measure_peak_megabytes(), under=500, unit="MB")
    print_result("  on disk", full_index.measure_stored_megabytes(), under=60, unit="MB")
    print_result(
        f"graph whole index, beside {program}", indexed.wall, peer_graph.measure_cold_start().wall
    )
    queries = (
        partial(graph.measure_warm_query, itertools.cycle(SYMBOLS))
        for graph in (full_index, peer_graph)
    )
    warm, baseline = measure_interleaved(*queries, rounds=4 * len(SYMBOLS))
    print_result(f"graph warm query, beside {program}", warm.wall, baseline.wall, ratio=2)
    print_result("  in CPU time", warm.cpu, baseline.cpu)

"""Time mokata beside mokata 0.0.25, and print each target as met or MISSED.

    python benchmarks/speed.py INSTALLS [PATTERN ...] [--size NAME ...] [--keep DIRECTORY]

INSTALLS is the directory that `python dev.py bench` prepares. A pattern is a regular expression
that selects cases by name: `^hook`, `cli (status|test)`, `^graph`, `^django`, `^team`.

Hooks and commands are measured in CPU time. MCP, the graph and team memory use wall-clock time,
since part of their work is done by other processes.
"""

import argparse
import os
import re
import tempfile
from functools import partial
from pathlib import Path

import graph_speed
import pull_request
from cases import CASES, Case
from interfaces import WARM_SERVERS, HookWorkload
from measuring import Product, measure_interleaved, print_result
from projects import SIZES, create_product, populate_project
lazy import team_speed

MAX_HOOK_MEGABYTES = 40
SECONDS_PER_CASE = 12
MAX_GROWTH = 1.1  # a ratio beyond the noise between two runs of one hook


def measure_case(
    name: str, case: Case, size: str, ours: Product, reference: Product | None
) -> None:
    jobs = [partial(case.work, ours)]
    if case.bare_work:
        jobs.append(partial(case.bare_work, ours))
    elif reference and not case.has_no_reference:
        jobs.append(partial(case.reference_work or case.work, reference))
    timings = measure_interleaved(*jobs, rounds=case.rounds, seconds=SECONDS_PER_CASE)
    figures = [timing.wall if name.startswith("mcp") else timing.cpu for timing in timings]
    if case.bare_work:
        wrapped_ms, bare_ms = figures
        label = f"{name}, beyond the runner's {bare_ms:.0f} ms"
        print_result(label, wrapped_ms - bare_ms, under=200 + bare_ms / 20)
    else:
        print_result(name, *figures, ratio=case.ratio, under=case.under.get(size))
    if isinstance(case.work, HookWorkload):
        megabytes = case.work.measure_peak_megabytes(ours)
        print_result("  peak memory", megabytes, under=MAX_HOOK_MEGABYTES, unit="MB")


def measure_growth(case: Case, larger: Product, small: Product) -> None:
    jobs = (partial(case.work, product) for product in (larger, small))
    timings = measure_interleaved(*jobs, rounds=case.rounds, seconds=SECONDS_PER_CASE / 2)
    large_ms, small_ms = (timing.cpu for timing in timings)
    print_result("  beside the small project", large_ms, small_ms, under=MAX_GROWTH * small_ms)


def prepare_product(installs: Path, directory: Path, name: str, size: str) -> Product:
    product = create_product(directory / size / name, installs / name / "bin")
    if not product.root.exists():
        populate_project(product, SIZES[size], ours=name == "ours")
    return product


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installs", type=lambda text: Path(text).absolute())
    parser.add_argument("patterns", nargs="*", default=[""])
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--alone", action="store_true", help="leave the reference out")
    parser.add_argument("--keep", type=Path, help="keep the projects here, to reuse or profile")
    parser.add_argument("--vectors", action="store_true", help="Postgres has pgvector")
    options = parser.parse_args()
    is_selected = re.compile("|".join(options.patterns)).search
    selected = {name: case for name, case in CASES.items() if is_selected(name)}
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Columns: ours, peer, ratio.")
    with tempfile.TemporaryDirectory() as scratch:
        directory = (options.keep or Path(scratch)).resolve()
        prepare = partial(prepare_product, options.installs, directory)
        for size in options.size if selected else ():
            print(f"\nThe {size} project: {SIZES[size]}", flush=True)
            ours = prepare("ours", size)
            reference = None if options.alone else prepare("reference", size)
            with WARM_SERVERS:
                for name, case in selected.items():
                    if size == "small" or not case.small_only:
                        measure_case(name, case, size, ours, reference)
                    if size in case.constant_time_sizes:
                        measure_growth(case, ours, prepare("ours", "small"))
        if is_selected("graph"):
            graph_speed.measure_graph(options.installs, Path(scratch))
        if is_selected("django ci-check"):
            django = graph_speed.unpack_django(options.installs, "ours", Path(scratch, "pr"))
            pull_request.measure_ci_check(django)
        if is_selected("team"):
            team_speed.measure_team(options.installs, Path(scratch), vectors=options.vectors)


if __name__ == "__main__":
    main()

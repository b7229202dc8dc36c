"""`mokata bench`."""

from typing import Annotated

import typer

from mokata.admin import BenchmarkTiming, run_benchmarks
from mokata_cli.console import JsonOption, PathOption, open_project, print_result, show_activity


def run_bench(
    repeat: Annotated[int, typer.Option(min=1, max=10_000, help="Samples of each path.")] = 7,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Time the hot paths in this project. Exit 1 if a median is over its budget."""
    project, caller = open_project(path)
    with show_activity("Timing the hot paths..."):
        timings = tuple(run_benchmarks(project, caller, repeat))
    too_slow = [timing.name for timing in timings if not timing.within_budget]
    lines = (
        f"Wall time, the median of {repeat}, without the start of Python:",
        *map(_format_timing, timings),
        f"Over budget: {', '.join(too_slow)}." if too_slow else "All are within their budgets.",
    )
    result = {"repeat": repeat, "within_budget": not too_slow, "timings": timings}
    print_result(result, "\n".join(lines), as_json=as_json, exit_code=int(bool(too_slow)))


def _format_timing(timing: BenchmarkTiming) -> str:
    return (
        f"{'PASS' if timing.within_budget else 'FAIL'}  {timing.name:<12}"
        f"{timing.median_ms:>8.2f} ms of {timing.budget_ms:<5g}"
        f" (from {timing.min_ms:.2f} to {timing.max_ms:.2f})"
    )

"""Runs a product's programs, times them interleaved, and reports whether targets are met."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    """Milliseconds. `cpu` is that of the processes which ended meanwhile."""

    wall: float
    cpu: float


@dataclass(eq=False)
class Product:
    """An installation, and the project that it works in."""

    root: Path
    env: dict[str, str]

    def run(self, *argv: str | Path, stdin: str = "", codes: tuple[int, ...] = (0,)) -> str:
        """Return the stdout of `argv`. A failure ends the benchmark, since its time is invalid."""
        process = subprocess.run(
            argv,
            cwd=self.root,
            env=self.env,
            input=stdin,
            encoding="utf-8",
            capture_output=True,
            check=False,
        )
        if process.returncode not in codes or process.stderr.startswith("error:"):
            output = f"{process.stdout}{process.stderr}"[-2000:]
            sys.exit(f"{argv} exited with {process.returncode} in {self.root}:\n{output}")
        return process.stdout

    def commit(self) -> None:
        time.sleep(1)  # git rereads every file that is as new as its index
        author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Import")):
            self.run("git", "-c", "gc.auto=0", *author, *command)


def measure_time(work: Callable[..., object], *arguments: object) -> Timing:
    start_wall, start_cpu = time.perf_counter(), _get_child_cpu_seconds()
    work(*arguments)
    return Timing(
        1000 * (time.perf_counter() - start_wall), 1000 * (_get_child_cpu_seconds() - start_cpu)
    )


def measure_interleaved(
    *jobs: Callable[[], Timing], rounds: int, seconds: float = 600
) -> list[Timing]:
    """Return each job's median timing. The jobs alternate, so that background load is shared.

    A first round warms the caches. Once `seconds` have passed, one measured round is enough.
    """
    deadline, samples = time.monotonic() + seconds, []
    while len(samples) <= (rounds if time.monotonic() < deadline else 1):
        samples.append([job() for job in jobs])
    return [compute_median(list(column)) for column in zip(*samples[1:], strict=True)]


def compute_median(timings: list[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def print_result(
    name: str,
    ours: float,
    peer: float | None = None,
    *,
    ratio: float | None = None,
    under: float | None = None,
    unit: str = "ms",
) -> None:
    """Print a row. Its targets are a `ratio` to the peer, and a figure to stay `under`."""
    targets = {}
    if ratio and peer:
        targets[f"{ratio}x"] = peer / ours >= ratio
    if under:
        targets[f"under {under:.0f} {unit}"] = ours < under
    verdicts = ", ".join(
        f"{target} {'met' if is_met else 'MISSED'}" for target, is_met in targets.items()
    )
    comparison = f"{peer:10.2f} {peer / ours:8.2f}x" if peer else ""
    print(f"{name:44}{ours:9.2f} {unit}{comparison:20}  {verdicts}".rstrip(), flush=True)


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

"""Runs: one unit of work in one working tree, from its opening to `mokata ship`."""

lazy from mokata.runs.base import read_base
lazy from mokata.runs.model import Landing, Run, RunGate
lazy from mokata.runs.selection import (
    find_display_run,
    find_governing_runs,
    find_off_branch_runs,
    find_run,
)

__all__ = [
    "Landing",
    "Run",
    "RunGate",
    "find_display_run",
    "find_governing_runs",
    "find_off_branch_runs",
    "find_run",
    "read_base",
]

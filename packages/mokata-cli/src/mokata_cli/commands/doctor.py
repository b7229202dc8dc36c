"""`mokata doctor` and `mokata repair`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from mokata.admin.doctor import CoverageRow, build_coverage_matrix, diagnose_project
from mokata.admin.repair import RepairRequest
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.harness import check_wiring
from mokata.project import Project
from mokata.text import format_count, join_lines
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    open_project,
    print_result,
    show_activity,
)

_LEVEL_WIDTH = 8


def run_doctor(
    wiring: Annotated[
        bool, typer.Option("--wiring", help="Check only that the hooks are wired and launch.")
    ] = False,
    matrix: Annotated[
        bool, typer.Option("--matrix", help="Also grade each wiring point and capability.")
    ] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Find what is wrong here, each finding with its fix. Exit 1 on any error."""
    project = Project.find_or_default(path) if wiring else open_project(path)[0]
    with show_activity("Checking, and starting what is wired..."):
        checks = check_wiring(project.root) if wiring else diagnose_project(project, probe=True)
    rows = build_coverage_matrix(project) if matrix else ()
    print_result(
        {"checks": checks, "matrix": rows} if matrix else checks,
        join_lines(
            (*_iter_matrix_lines(rows), *_iter_check_lines(checks), "", _summarize_checks(checks))
        ),
        as_json=as_json,
        exit_code=int(any(check.level is DiagnosticLevel.ERROR for check in checks)),
    )


def repair_state(yes: YesOption = False, path: PathOption = ".") -> None:
    """Mend stored files that cannot be read. The damaged files are kept."""
    submit_and_report(*open_project(path), RepairRequest(), yes=yes)


def _iter_check_lines(checks: Sequence[Diagnostic]) -> Iterator[str]:
    """Yield the most severe checks last, so that they stay on screen when the command ends."""
    for check in sorted(checks, key=lambda check: list(DiagnosticLevel).index(check.level)):
        yield f"{check.level:<{_LEVEL_WIDTH}}{check.subject}: {check.message}"
        if check.fix:
            yield f"{'':<{_LEVEL_WIDTH}}{check.fix}"


def _summarize_checks(checks: Sequence[Diagnostic]) -> str:
    levels = Counter(check.level for check in checks)
    counts = [
        format_count(levels[n], n)
        for n in (DiagnosticLevel.ERROR, DiagnosticLevel.WARNING)
        if levels[n]
    ]
    return f"Found {' and '.join(counts)}." if counts else "No problems found."


def _iter_matrix_lines(rows: Sequence[CoverageRow]) -> Iterator[str]:
    width = max((len(row.name) for row in rows), default=0)
    for row in rows:
        yield f"{row.status:<10}{row.kind:<12}{row.name:<{width}}  {row.detail}"
    if rows:
        yield ""

"""The checks before a release of mokata."""

from collections.abc import Callable
from typing import Annotated

import typer

from mokata.admin.release import (
    ReleaseVerdict,
    check_branch_protection,
    check_release_notes,
    check_release_versions,
)
from mokata.errors import MokataError
from mokata.text import join_lines
from mokata_cli.console import JsonOption, print_result

VersionArgument = Annotated[
    str, typer.Argument(help="The intended tag. By default, this mokata's.")
]
CheckoutOption = Annotated[str, typer.Option("--root", "--path", help="The checkout.")]


def run_release_check(
    version: VersionArgument = "", root: CheckoutOption = ".", as_json: JsonOption = False
) -> None:
    """Check every version field. Exit 1 if one differs, 3 or 4 if the wrong mokata answers."""
    _run_and_report(lambda: check_release_versions(version, root), as_json)


def run_release_notes_check(
    version: VersionArgument = "", root: CheckoutOption = ".", as_json: JsonOption = False
) -> None:
    """Check the release notes and published schedules. Exit 1 if wrong, 2 if not checkable."""
    _run_and_report(lambda: check_release_notes(version, root), as_json)


def run_branch_protection_check(
    repo: Annotated[str, typer.Option(help="OWNER/NAME. By default, the remote `origin`.")] = "",
    branch: Annotated[str, typer.Option(help="The branch that is released.")] = "main",
    root: CheckoutOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Check a branch's protection on GitHub. Exit 1 if weak, 2 if unreadable, 3 if partly read."""
    _run_and_report(lambda: check_branch_protection(root, repo, branch), as_json)


def _run_and_report(check: Callable[[], ReleaseVerdict], as_json: bool) -> None:
    try:
        verdict = check()
    except (MokataError, OSError) as error:  # the usual exit 1 would be read as a finding
        verdict = ReleaseVerdict(2, f"NOT CHECKED: {error}")
    details = (f"  {detail}" for detail in verdict.details)
    lines = (verdict.heading, verdict.summary, *details, verdict.fix and f"Next: {verdict.fix}")
    print_result(
        verdict, join_lines(filter(None, lines)), as_json=as_json, exit_code=verdict.exit_code
    )

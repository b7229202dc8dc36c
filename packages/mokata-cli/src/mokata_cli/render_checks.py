"""Diagnostic checks as terminal text."""

from collections.abc import Iterable

from mokata.diagnostics import Diagnostic
from mokata.text import join_lines


def render_checks(checks: Iterable[Diagnostic]) -> str:
    """Render one line per check, with its level, subject, message and fix."""
    return join_lines(
        f"{check.level:<8}{check.subject}: {check.message} {check.fix}".rstrip() for check in checks
    )

"""The result of a pre-release check."""

from mokata.records import Record


class ReleaseVerdict(Record):
    exit_code: int
    """Only 0 lets a release proceed without manual review."""
    summary: str
    details: tuple[str, ...] = ()
    fix: str = ""
    heading: str = ""

"""The result of comparing two test suites."""

import difflib
from enum import StrEnum

from mokata.records import Record


class DifferenceKind(StrEnum):
    DELETED = "deleted"
    CHANGED = "changed"
    SUPPORT = "support"
    DATA = "data"
    RUNNER = "runner"


class SuiteDifference(Record):
    """A change that needs a person's acceptance, which is bound to `digest`."""

    kind: DifferenceKind
    subject: str  # A test's id, or `path[::unit]`.
    tests: tuple[str, ...]  # The base's tests that it affects, where they are known.
    summary: str
    diff: str
    digest: str


class SuiteComparison(Record):
    added: tuple[str, ...]
    extended: tuple[str, ...]  # Tests that only gained cases, by their id in the head.
    moved: dict[str, str]  # From the id in the base to the id in the head.
    differences: tuple[SuiteDifference, ...]


_MAX_DIFF_LINE_COUNT = 4000  # A minimal diff of more lines is too slow.


def format_unified_diff(subject: str, before: str, after: str) -> str:
    """Return a unified diff. For a long file, show only the lines near the first change."""
    if "\0" in before or "\0" in after:
        return f"Binary file {subject} differs\n"
    old, new = before.splitlines(), after.splitlines()
    if len(old) + len(new) > _MAX_DIFF_LINE_COUNT:
        pairs = enumerate(zip(old, new, strict=False))
        start = next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
        window = slice(max(start - 3, 0), start + _MAX_DIFF_LINE_COUNT // 4)
        partial_diff = format_unified_diff(subject, "\n".join(old[window]), "\n".join(new[window]))
        return (
            f"{partial_diff}(a long file: shown in part, counting from line {window.start + 1})\n"
        )
    lines = difflib.unified_diff(old, new, f"a/{subject}", f"b/{subject}", lineterm="")
    text = "".join(f"{line}\n" for line in lines)
    return text.encode("utf-8", "replace").decode("utf-8")

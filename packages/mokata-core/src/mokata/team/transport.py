"""Storage for session bundles: texts by project and tag, in a directory or a team's database."""

from collections.abc import Sequence
from typing import Protocol

from mokata.records import Record


class BundleBlob(Record):
    project: str
    tag: str
    text: str


class BundleSwap(Record):
    """One compare-and-set. None stands for no blob under the tag."""

    tag: str
    before: str | None
    after: str | None


class BundleTransport(Protocol):
    """Stores each text verbatim, and raises `MokataError` when it is unreachable."""

    def get(self, project: str, tag: str) -> str | None: ...

    def list_blobs(self, project: str | None) -> Sequence[BundleBlob]:
        """Return the blobs of `project`, or all if it is None, ordered by project and tag."""

    def swap(self, project: str, swaps: Sequence[BundleSwap]) -> bool:
        """Make all the swaps, or none of them if any tag does not hold its `before`."""

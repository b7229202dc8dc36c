"""A person's acceptance of an exception to the proof's rules."""

from mokata.records import Record


class Acceptance(Record):
    kind: str
    subject: str
    summary: str
    digest: str
    """The hash of the accepted content. A further change needs a new acceptance."""
    by: str
    at: str

"""The secret scan of memory that leaves the machine, regardless of how it was approved.

The WriteGate is not used, because it would also apply newer rules to older items.
"""

from collections.abc import Iterator, Sequence

from mokata.errors import RefusedError
from mokata.gates.secret_guard import find_secret
from mokata.memory.outbox import OutboxWrite
from mokata.memory.validation import build_item_content
from mokata.project import Project
from mokata.secrets.scanner import scan_for_secrets


def require_secret_free_writes(project: Project, writes: Sequence[OutboxWrite]) -> None:
    """Raise the refusal for the first write that adds a secret."""
    for _, refusal in find_writes_with_secrets(project, writes):
        raise refusal


def find_writes_with_secrets(
    project: Project, writes: Sequence[OutboxWrite]
) -> Iterator[tuple[OutboxWrite, RefusedError]]:
    """Yield each write that adds a secret, with its refusal. Retiring such an item passes."""
    added = [(w, e.before, build_item_content(e.after)) for w in writes for e in w.edits if e.after]
    if not added or not scan_for_secrets(
        "\n".join(new.after for _, _, new in added), thorough=True
    ):
        return  # the usual case, for the cost of one scan
    for write, old, new in added:
        before = build_item_content(old).after if old else ""
        if refusal := find_secret(project, new.path, before, new.after, thorough=True):
            yield write, refusal

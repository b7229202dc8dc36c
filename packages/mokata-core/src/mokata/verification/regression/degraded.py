"""A person's acceptance of a text search, where the project requires the code graph."""

from mokata.config.manifest import Manifest
from mokata.digests import hash_json
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.storage.documents import read_disposable


class _DegradedAccepted(Record):
    reason: str
    by: str


def requires_degraded_acceptance(project: Project, caller: Caller, degraded: bool) -> bool:
    """Return whether a `degraded` result needs an acceptance that this session lacks."""
    if not (degraded and Manifest.read(project).get_setting("graph.required")):
        return False
    return not (
        caller.scope and read_disposable(_DegradedAccepted, _get_acceptance_path(project, caller))
    )


def accept_degraded(transaction: Transaction, caller: Caller, reason: str) -> None:
    """Record the acceptance. Outside a session, as in a terminal, it applies to one check."""
    if caller.scope:
        path = _get_acceptance_path(transaction.project, caller)
        transaction.save(path, _DegradedAccepted(reason, caller.actor))
    transaction.log(
        "graph_degraded",
        decision="accepted",
        reason=reason,
        actor=caller.actor,
        session=caller.scope,
    )


def _get_acceptance_path(project: Project, caller: Caller) -> str:
    return project.get_local_path(f"degraded/{hash_json(caller.scope)[:16]}.json")

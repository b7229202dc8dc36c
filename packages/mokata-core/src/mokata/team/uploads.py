"""Writes to the team's database that no journal can roll back, and their crash recovery.

An upload is saved as pending and logged as `begun`, and then made in one database transaction,
which also stores a receipt. The next command that connects to that database looks up the receipt of
each pending upload, and logs it as `committed` or as `failed`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mokata.codec import dump
from mokata.errors import MokataError, RefusedError
from mokata.govern import proposals
from mokata.govern.authorization import Authorization
from mokata.govern.migrations import migrate_upload_v1
from mokata.govern.registry import deserialize_operation, get_operation_id
from mokata.ledger.transaction import Transaction
from mokata.naming import generate_id
from mokata.project import Project
from mokata.records import Record
from mokata.storage.documents import read_disposable
from mokata.storage.files import list_directory
from mokata.team.identity import get_project_id
lazy from mokata.team.database import TeamDatabase

UPLOADS_DIRECTORY = "uploads"
_LOCK_TIMEOUT_SECONDS = 2


class PendingUpload(
    Record,
    keys={"database_name": "database", "authorization": "licence"},
    migrations=(migrate_upload_v1,),
):
    """An upload that is `begun` in the ledger, and not yet known to have arrived."""

    id: str
    database_name: str
    """The name that messages use for the database."""
    project: str
    authorization: Authorization
    upload_type: str
    arguments: object


class Upload(Record):
    """The data that a later command needs to finish an upload. A subclass adds its own fields."""

    def write_receipt(
        self, database: TeamDatabase, pending: PendingUpload, ledger_seq: int
    ) -> None:
        """Store the receipt inside the upload's database transaction."""
        database.receipts.add(pending.project, pending.id, pending.authorization.actor, ledger_seq)

    def has_arrived(self, database: TeamDatabase, pending: PendingUpload) -> bool:
        """Whether the database has committed the upload."""
        return database.receipts.has_receipt(pending.project, pending.id)

    def finish(self, transaction: Transaction) -> None:
        """Make the local changes, which commit together with the `committed` entry."""


@contextmanager
def begin_upload(
    project: Project, database: TeamDatabase, authorization: Authorization, upload: Upload
) -> Iterator[int]:
    """Run the block's writes as one upload. Yield the number of the `begun` ledger entry."""
    operation = get_operation_id(upload), dump(upload)
    pending = PendingUpload(
        generate_id(), database.name, get_project_id(project), authorization, *operation
    )
    may_have_arrived = False
    try:
        with database.receipts.begin_write(pending.id):
            ledger_seq = _record_begin(project, pending)
            yield ledger_seq
            upload.write_receipt(database, pending, ledger_seq)
            may_have_arrived = True
        with Transaction(project) as transaction:
            _record_outcome(transaction, pending)
    except MokataError as error:
        if may_have_arrived:
            cause = f"The change may be in {database.name}, and is not yet confirmed here."
            fix = "The next command that reaches the database finds out, and ledgers it."
            raise MokataError(f"{cause} {error.cause}", fix) from error
        with Transaction(project) as transaction:
            _record_outcome(transaction, pending, failure=error.cause)
        raise


def recover_pending_uploads(project: Project, database: TeamDatabase) -> None:
    """Log the outcome of interrupted uploads. An error leaves one for the next command."""
    for pending in _read_pending_uploads(project):
        with suppress(MokataError):
            if pending.database_name == database.name and database.receipts.has_ended(pending.id):
                has_arrived = _deserialize_upload(pending).has_arrived(database, pending)
                failure = "" if has_arrived else f"it was interrupted, and {database.name} lacks it"
                with Transaction(project, timeout_seconds=_LOCK_TIMEOUT_SECONDS) as transaction:
                    _record_outcome(transaction, pending, failure)


def _record_begin(project: Project, pending: PendingUpload) -> int:
    """An approval is consumed only on arrival, so until then the pending file reserves it."""
    with Transaction(project) as transaction:
        if proposal := pending.authorization.proposal:
            proposals.get_proposal(project, proposal.id)
            if any(
                other.authorization.proposal == proposal for other in _read_pending_uploads(project)
            ):
                raise RefusedError("already-used", f"Another command is committing {proposal.id}.")
        transaction.save(_get_upload_path(project, pending.id), pending)
        return pending.authorization.log_begun(transaction)


def _record_outcome(transaction: Transaction, pending: PendingUpload, failure: str = "") -> None:
    path = _get_upload_path(transaction.project, pending.id)
    if not os.path.exists(path):
        return  # it never began, or another command has recovered it
    transaction.delete(path)
    if failure:
        pending.authorization.log_failed(transaction, failure)
    else:
        pending.authorization.consume(transaction)
        _deserialize_upload(pending).finish(transaction)
        pending.authorization.log_committed(transaction)


def _read_pending_uploads(project: Project) -> list[PendingUpload]:
    paths = (
        project.get_local_path(f"{UPLOADS_DIRECTORY}/{name}")
        for name in list_directory(project.get_local_path(UPLOADS_DIRECTORY))
    )
    return [pending for path in paths if (pending := read_disposable(PendingUpload, path))]


def _deserialize_upload(pending: PendingUpload) -> Upload:
    return deserialize_operation(Upload, pending.upload_type, pending.arguments)


def _get_upload_path(project: Project, upload_id: str) -> str:
    return project.get_local_path(f"{UPLOADS_DIRECTORY}/{upload_id}.json")

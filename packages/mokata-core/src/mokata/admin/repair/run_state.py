"""Corruption in the local state of runs."""

import os
import zlib
from collections.abc import Iterator
from functools import partial

from mokata.admin.repair.corruption import Corruption, find_document_corruption
from mokata.project import Project
from mokata.records import Record
from mokata.runs.base import BASE_FILE, RunStart
from mokata.runs.model import Run
from mokata.runs.store import (
    BLOBS_DIRECTORY,
    RUN_BACKUP_FILE,
    RUN_FILE,
    get_run_path,
    list_open_run_ids,
    save_run,
)
from mokata.spec_import.model import ImportDraft
from mokata.storage.documents import read_disposable
from mokata.storage.files import list_directory
from mokata.team.uploads import UPLOADS_DIRECTORY, PendingUpload
from mokata.verification.evidence.store import EVIDENCE_FILE, StoredEvidence
from mokata.workflow.planning.notes import BrainstormNotes

_RUN_FILES: dict[str, tuple[type[Record], str]] = {
    EVIDENCE_FILE: (
        StoredEvidence,
        "set aside; `mokata test` earns the evidence again on the base",
    ),
    BASE_FILE: (RunStart, "set aside; the run's base becomes the commit that it opened on"),
}
_DIRECTORIES: dict[str, tuple[type[Record], str]] = {
    "runs/closed": (Run, "set aside; the ended run is no longer listed, and its spec stays"),
    "runs/notes": (
        BrainstormNotes,
        "set aside; the run loses its brainstorm notes, and no approval",
    ),
    "imports": (ImportDraft, "set aside; `mokata spec import` makes the draft again"),
    UPLOADS_DIRECTORY: (
        PendingUpload,
        "set aside; a write to the team's database stays `begun` in the ledger",
    ),
}
_RESTORED_REMEDY = "restored from the other copy"
RUN_LOST_REMEDY = (
    "both copies of the run's state are lost, so it is closed and its gates are lifted. To go on, "
    "emit its file under .mokata/specs/ again with `mokata spec emit --file`"
)


def find_run_state_corruption(project: Project) -> Iterator[Corruption]:
    """Yield each corrupt run file, note, import draft, upload and blob."""
    for run_id in list_open_run_ids(project):
        yield from _find_run_corruption(project, run_id)
    for directory, (kind, remedy) in _DIRECTORIES.items():
        for path in _list_local_files(project, directory):
            yield from find_document_corruption(kind, path, remedy)
    for path in _list_local_files(project, BLOBS_DIRECTORY):
        if not _can_decompress(path):
            yield Corruption(
                path, "set aside; what was uncommitted in one file counts as the run's"
            )


def read_run_or_backup(project: Project, run_id: str) -> Run | None:
    """Return the run from its state file or its backup, or None if neither is readable."""
    copies = (
        read_disposable(Run, get_run_path(project, run_id, name))
        for name in (RUN_FILE, RUN_BACKUP_FILE)
    )
    return next(filter(None, copies), None)


def _find_run_corruption(project: Project, run_id: str) -> Iterator[Corruption]:
    copies = [get_run_path(project, run_id, name) for name in (RUN_FILE, RUN_BACKUP_FILE)]
    run = read_run_or_backup(project, run_id)
    if run is None:
        corruptions = [
            corruption
            for path in copies
            for corruption in find_document_corruption(Run, path, RUN_LOST_REMEDY)
        ]
        run_files = tuple(_list_local_files(project, f"runs/open/{run_id}"))
        yield from (corruption.replace(related_paths=run_files) for corruption in corruptions[:1])
        return
    for path in copies:
        missing = [] if os.path.lexists(path) else [Corruption(path, _RESTORED_REMEDY)]
        for corruption in (*missing, *find_document_corruption(Run, path, _RESTORED_REMEDY)):
            yield corruption.replace(restore=partial(save_run, run=run))
    for name, (kind, remedy) in _RUN_FILES.items():
        yield from find_document_corruption(kind, get_run_path(project, run_id, name), remedy)


def _list_local_files(project: Project, directory: str) -> list[str]:
    return [
        project.get_local_path(f"{directory}/{name}")
        for name in list_directory(project.get_local_path(directory))
    ]


def _can_decompress(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            zlib.decompress(file.read())
    except zlib.error:
        return False
    return True

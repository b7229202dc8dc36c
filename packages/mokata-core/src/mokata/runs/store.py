"""Run storage: a directory for each open run, and one file for each closed run."""

import os

from mokata.project import OPEN_RUNS_DIRECTORY, Project
from mokata.runs.model import Run
from mokata.storage.documents import CorruptFileError, read_disposable, read_document
from mokata.storage.files import list_directory
lazy from mokata.ledger.transaction import Transaction

BLOBS_DIRECTORY = "blobs"
"""Copies of uncommitted files that some open run's base holds."""
RUN_FILE = "run.json"
RUN_BACKUP_FILE = "run.spare.json"
"""A second copy, from which `mokata repair` restores the first."""
_CLOSED_DIRECTORY = "runs/closed"


def get_run_path(project: Project, run_id: str, name: str) -> str:
    """Return the path of the file `name` in an open run's directory."""
    return project.get_local_path(f"{OPEN_RUNS_DIRECTORY}/{run_id}/{name}")


def list_open_run_ids(project: Project) -> list[str]:
    """List the ids of the open runs, without reading them."""
    return list_directory(project.get_local_path(OPEN_RUNS_DIRECTORY))


def read_run(project: Project, run_id: str) -> Run | None:
    """Read an open run, or return None. Raises if only its backup exists."""
    path = get_run_path(project, run_id, RUN_FILE)
    run = read_document(Run, path)
    if run is None and os.path.exists(get_run_path(project, run_id, RUN_BACKUP_FILE)):
        raise CorruptFileError(f"{path} is missing.", "Run `mokata repair`.")
    return run


def list_open_runs(project: Project) -> tuple[Run, ...]:
    """List every run that has not shipped, including inactive ones, oldest first."""
    runs = filter(None, (read_run(project, run_id) for run_id in list_open_run_ids(project)))
    return tuple(sorted(runs, key=lambda run: run.opened_at))


def list_closed_runs(project: Project) -> tuple[Run, ...]:
    """List the closed runs, in the order in which they were closed."""
    paths = [
        project.get_local_path(f"{_CLOSED_DIRECTORY}/{name}")
        for name in list_directory(project.get_local_path(_CLOSED_DIRECTORY))
    ]
    runs = (read_disposable(Run, path) for path in sorted(paths, key=os.path.getmtime))
    return tuple(filter(None, runs))


def save_run(transaction: Transaction, run: Run) -> None:
    """Write `run` and its backup."""
    for name in (RUN_FILE, RUN_BACKUP_FILE):
        transaction.save(get_run_path(transaction.project, run.id, name), run)


def close_run(transaction: Transaction, run: Run) -> None:
    """Archive `run` and delete its files. Closing the last open run deletes the blobs too."""
    project = transaction.project
    transaction.save(
        project.get_local_path(f"{_CLOSED_DIRECTORY}/{int(run.opened_at)}-{run.id}.json"), run
    )
    names = list_directory(get_run_path(project, run.id, ""))
    for name in sorted(names, key=lambda name: name == RUN_FILE):  # the state goes last
        transaction.delete(get_run_path(project, run.id, name))
    if list_open_run_ids(project) == [run.id]:
        for name in list_directory(project.get_local_path(BLOBS_DIRECTORY)):
            transaction.delete(project.get_local_path(f"{BLOBS_DIRECTORY}/{name}"))

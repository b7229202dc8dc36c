"""`mokata repair`: repairing unreadable stored files. They are quarantined, never deleted."""

import os
import time
from collections.abc import Iterator

from mokata.admin.repair import committed, memory_files, run_state
from mokata.admin.repair.corruption import Corruption
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.errors import MokataError
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, Project
from mokata.sessions.caller import Caller
from mokata.storage.documents import NEWER_VERSION_FIX
from mokata.text import collapse_whitespace, escape_newlines, format_count

__all__ = ["RepairRequest"]


_CLOSES_RUN_WARNING = (
    "A newer mokata wrote a run's state, and repairing would close that run. "
    "Upgrade mokata, or leave out --yes to be asked."
)


class RepairRequest(Request):
    tool = "repair"

    def plan(self, project: Project, caller: Caller) -> Change:
        corruptions = [
            *committed.find_committed_corruption(project),
            *_find_local_corruption(project),
            *memory_files.find_store_corruption(project),
        ]
        repairable = [corruption for corruption in corruptions if not corruption.is_manual]
        lines = [_describe_repair(project, corruption) for corruption in corruptions]
        if not corruptions:
            return Change("stored files", "every stored file can be read", "", apply=None)
        if not repairable:
            raise MokataError(
                collapse_whitespace(" ".join(("Nothing here can be repaired for you.", *lines)))
            )

        def apply(transaction: Transaction) -> None:
            quarantine_directory = project.get_local_path(f"damaged/{time.time_ns()}")
            for corruption in repairable:
                for path in (corruption.path, *corruption.related_paths):
                    _quarantine_file(transaction, path, quarantine_directory)
                transaction.log("repair", target=project.get_relative_path(corruption.path))
            for corruption in repairable:
                if corruption.restore:
                    corruption.restore(transaction)

        closes_valid_run = any(
            d.is_newer and d.remedy == run_state.RUN_LOST_REMEDY for d in repairable
        )
        return Change(
            target="stored files",
            summary=f"repair {format_count(len(repairable), 'file')}",
            preview="\n".join(
                (*lines, f"The damaged files are kept under {LOCAL_DIRECTORY}/damaged/.")
            ),
            apply=apply,
            review_reason=_CLOSES_RUN_WARNING if closes_valid_run else "",
            next_step="Run `mokata doctor`.",
        )


def diagnose_stored_files(project: Project) -> Iterator[Diagnostic]:
    """Yield a check for each corrupt file.

    Errors in committed files and the memory store are reported by their own diagnostics.
    """
    yield from (
        _build_check(project, corruption, DiagnosticLevel.ERROR)
        for corruption in _find_local_corruption(project)
    )
    yield from (
        _build_check(project, corruption, DiagnosticLevel.INFO)
        for corruption in committed.find_committed_corruption(project)
    )


def _build_check(project: Project, corruption: Corruption, level: DiagnosticLevel) -> Diagnostic:
    message = f"{project.get_relative_path(corruption.path)} cannot be read"
    fix = "Run `mokata repair`."
    if corruption.is_manual:
        message, fix = f"{message}: {escape_newlines(corruption.remedy)}", ""
    elif corruption.is_newer:
        message, fix = f"{message}: a newer mokata wrote it", NEWER_VERSION_FIX
    return Diagnostic(level, "stored files", f"{message}. {corruption.cause}".strip(), fix)


def _find_local_corruption(project: Project) -> Iterator[Corruption]:
    yield from run_state.find_run_state_corruption(project)
    yield from memory_files.find_pending_write_corruption(project)


def _describe_repair(project: Project, corruption: Corruption) -> str:
    newer = "A newer mokata wrote it, and upgrading would lose nothing." * corruption.is_newer
    message = collapse_whitespace(
        f"{project.get_relative_path(corruption.path)} cannot be read. {newer or corruption.cause}"
    )
    label = "Left as it is" if corruption.is_manual else "Repair"
    return f"{message}\n  {label}: {escape_newlines(corruption.remedy)}."


def _quarantine_file(transaction: Transaction, path: str, quarantine_directory: str) -> None:
    if os.path.isfile(path):
        name = "--".join(path.split(os.sep)[-2:])
        with open(path, "rb") as file:
            transaction.write(os.path.join(quarantine_directory, name), file.read())
        transaction.delete(path)

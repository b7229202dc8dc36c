"""`mokata reset`: removing mokata from a project, or only its local state."""

import os
import shutil
from itertools import count

from mokata.admin.inventory import StateInventory, build_state_inventory, list_files_recursively
from mokata.admin.setup import add_wiring_to_change
from mokata.errors import InvalidInputError
from mokata.gates.paths import is_within
from mokata.govern.change import Change, Request
from mokata.harness.components.scripts import INSTALL_RECORD
from mokata.harness.install_target import (
    STATE_LOCATION,
    InstallScope,
    InstallTarget,
    resolve_user_path,
)
from mokata.harness.pending_files import WiringEdit
from mokata.harness.undo import UNDO_FILE
from mokata.harness.wiring import WiringPlan, plan_unwiring_all_clients
from mokata.ledger import chain
from mokata.ledger.transaction import Transaction
from mokata.memory.backup_link import list_backup_links
from mokata.project import LEDGER_FILE, LEDGER_HEAD_FILE, LOCAL_DIRECTORY, STATE_DIRECTORY, Project
from mokata.sessions.caller import Caller
from mokata.storage.files import remove_file
from mokata.text import join_lines

_LOCK_PATH = f"{LOCAL_DIRECTORY}/lock"
# Without these the wiring would not find mokata, or `unsetup` not restore a file exactly.
_RETAINED_WITH_CONFIG = (
    _LOCK_PATH,
    INSTALL_RECORD.location.project,
    f"{LOCAL_DIRECTORY}/{UNDO_FILE}",
    f"{LOCAL_DIRECTORY}/.gitignore",
)
_DELETED_LAST = tuple(
    f"{LOCAL_DIRECTORY}/{name}" for name in (LEDGER_FILE, LEDGER_HEAD_FILE, ".gitignore")
)
_CACHE_PREFIXES = (f"{LOCAL_DIRECTORY}/graph/", f"{LOCAL_DIRECTORY}/adapters/")
_UNSYNCED_WARNING = (
    "Some approved writes have not reached the team, and never would. "
    "Run `mokata sync` first, or give --backup, or leave out --yes to be asked."
)


class ResetRequest(Request):
    keep_config: bool = False
    backup: str = ""
    """The absolute path of a directory that receives a copy of all that is removed."""

    tool = "reset"

    def plan(self, project: Project, caller: Caller) -> Change:
        shared_paths = (
            []
            if self.keep_config
            else list_files_recursively(project, STATE_DIRECTORY, excluded=LOCAL_DIRECTORY)
        )
        inventory = build_state_inventory(project, shared_paths)
        backup_path = self._choose_backup_path(project, inventory)

        def apply(transaction: Transaction) -> None:
            if backup_path:
                _back_up_files(
                    project, [*shared_paths, *self._list_local_files(project)], backup_path
                )
            for path in (*shared_paths, *self._list_local_files(project)):
                if path not in _DELETED_LAST:
                    transaction.delete(project.get_path(path))
            for path in list_backup_links(project):
                transaction.delete(path)
            # The ledger goes last, since the transaction itself writes to it.
            transaction.on_commit(lambda: self._remove_remaining_state(project, caller))

        change = Change(
            target=STATE_DIRECTORY,
            summary="clear the local state" if self.keep_config else "remove mokata",
            preview=self._render_preview(project, inventory, backup_path),
            apply=apply,
            review_reason=_UNSYNCED_WARNING if inventory.unsynced_count and not self.backup else "",
            next_step=self._format_next_step(backup_path),
        )
        for index, wiring in enumerate(() if self.keep_config else _plan_unwiring(project)):
            change = add_wiring_to_change(
                change, "" if index else "Unwire the coding clients:", wiring
            )
        return change

    def _choose_backup_path(self, project: Project, inventory: StateInventory) -> str:
        """Irreplaceable data is always backed up, since `--yes` is given before the preview."""
        if not (self.backup or inventory.is_irreplaceable):
            return ""
        directory = self.backup or resolve_user_path(
            f"{STATE_LOCATION.user}/reset/{os.path.basename(project.root)}"
        )
        real_path = os.path.realpath(directory)
        state_directory = os.path.realpath(project.get_path(STATE_DIRECTORY))
        if is_within(real_path, state_directory) or os.path.isfile(real_path):
            raise InvalidInputError(
                f"{directory} cannot hold the backup.",
                f"Name a directory outside {state_directory}.",
            )
        candidates = (
            os.path.join(directory, f"{STATE_DIRECTORY}-{n}" if n > 1 else STATE_DIRECTORY)
            for n in count(1)
        )
        return next(path for path in candidates if not os.path.lexists(path))

    def _render_preview(self, project: Project, inventory: StateInventory, backup_path: str) -> str:
        lines = [f"Remove from {project.root}:", *(f"  {line}" for line in inventory.removed_lines)]
        config = (
            [f"all else in {STATE_DIRECTORY}/, and the clients' wiring"] if self.keep_config else []
        )
        lines += (f"Keep {item}." for item in (*config, *inventory.retained_lines))
        if backup_path:
            lines.append(f"First, all but the code index is copied to {backup_path}")
        return join_lines(lines)

    def _format_next_step(self, backup_path: str) -> str:
        init_hint = "" if self.keep_config else "`mokata init` starts afresh."
        undo_hint = (
            f"To undo this, copy what is in {backup_path} back into {STATE_DIRECTORY}/."
            if backup_path
            else ""
        )
        return f"{init_hint} {undo_hint}".strip()

    def _list_local_files(self, project: Project) -> list[str]:
        retained = _RETAINED_WITH_CONFIG if self.keep_config else (_LOCK_PATH,)
        return [
            path
            for path in list_files_recursively(project, LOCAL_DIRECTORY)
            if path not in retained
        ]

    def _remove_remaining_state(self, project: Project, caller: Caller) -> None:
        if self.keep_config:
            for entry in list(os.scandir(project.get_path(LOCAL_DIRECTORY))):
                # Even an empty directory can represent an open run.
                if entry.is_dir(follow_symlinks=False) and entry.name != "audit":
                    # a hook may be deleting too
                    shutil.rmtree(entry.path, ignore_errors=True)
            fields: dict[str, object] = {"actor": caller.actor, "reason": "a new ledger begins"}
            chain.reset_ledger(project, chain.LedgerEvent("reset", fields))
        else:
            # Windows will not delete the lock while it is held.
            remove_file(project.get_local_path(LEDGER_HEAD_FILE))
            shutil.rmtree(os.path.realpath(project.get_path(STATE_DIRECTORY)), ignore_errors=True)


def _back_up_files(project: Project, paths: list[str], directory: str) -> None:
    for path in (path for path in paths if not path.startswith(_CACHE_PREFIXES)):
        target = os.path.join(directory, *path.split("/")[1:])
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy2(project.get_path(path), target, follow_symlinks=False)


def _plan_unwiring(project: Project) -> list[WiringPlan]:
    """Return one per top-level directory. Leftover wiring would call a deleted launcher."""
    target = InstallTarget(InstallScope.PROJECT, project.root)
    by_directory: dict[str, list[WiringEdit]] = {}
    for edit in plan_unwiring_all_clients(target):
        by_directory.setdefault(target.format_path(edit.path).partition("/")[0], []).append(edit)
    return [
        WiringPlan(target, tuple(edits), ())
        for top, edits in by_directory.items()
        if top != STATE_DIRECTORY
    ]

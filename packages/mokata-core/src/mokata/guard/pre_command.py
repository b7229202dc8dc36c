"""Taking a snapshot of the tree before a shell command that may write."""

import os
import time
lazy from collections.abc import Iterable

from mokata.errors import RefusedError
from mokata.gates.effects import CommandEffects, FileWrite
from mokata.git.repo import GitError, Repo
from mokata.git.status_snapshot import list_ref_tips
from mokata.guard.model import GIT_UNAVAILABLE
from mokata.guard.snapshot import (
    TreeSnapshot,
    capture_status,
    compute_checksum,
    compute_file_checksum,
    compute_token_checksums,
    get_ledger_size,
    hash_local_state,
    is_state_path,
)
from mokata.guard.snapshot_store import get_snapshot_directory, get_snapshot_path
from mokata.harness.protection import is_client_settings_path
from mokata.project import Project
from mokata.secrets.scanner import redact_secrets
from mokata.storage.documents import render_document
from mokata.storage.files import read_regular_file, remove_stale_files, write_atomic

_MAX_CHECKSUM_COUNT, _MAX_CHECKSUM_BYTES = 200, 200_000


def save_tree_snapshot(
    project: Project, call: str, effects: CommandEffects, advice: tuple[str, ...]
) -> None:
    """Store the snapshot for `call`. Only mokata and git may then change `.mokata/`.

    Raises RefusedError if git fails and an uncertain write depends on the later comparison.
    """
    repo = Repo.find(project.root)
    if repo is None:
        return
    predicted = _predict_checksums(project, effects.writes)
    is_confined = effects.is_complete and _select_checksum_paths(project, predicted) == [*predicted]
    status, ref_tips, git_error = None, None, ""
    try:
        if not is_confined:
            status, ref_tips = capture_status(repo), list_ref_tips(repo)
    except GitError as error:
        _refuse_uncertain_writes(project, effects.writes, error)
        git_error = str(error)  # any other command runs, since it may be the one that repairs git
    watched = status.dirty if status else predicted
    checksum_paths = _select_checksum_paths(project, watched)
    tree_snapshot = TreeSnapshot(
        root=project.root,
        status=status,
        ref_tips=ref_tips or (),
        created_at=time.time(),
        git_error=git_error,
        checksums={path: compute_file_checksum(project.get_path(path)) for path in checksum_paths},
        predicted=predicted,
        advice=advice,
        local_state={} if is_confined else hash_local_state(project),
        ledger_size=get_ledger_size(project),
        shared_state=compute_token_checksums(
            project, [path for path in watched if is_state_path(path)]
        ),
        wiring={
            path: redact_secrets(read_regular_file(project.get_path(path)) or "")
            for path in filter(is_client_settings_path, watched)
        },
        may_change_state=effects.runs_git or bool(effects.invocations),
        may_reset=any(item.argv[:1] in (("reset",), ("apply",)) for item in effects.invocations),
    )
    write_atomic(get_snapshot_path(repo.top, call), render_document(tree_snapshot), sync=False)
    # a refused or interrupted call leaves its file
    remove_stale_files(get_snapshot_directory(repo.top))


def _refuse_uncertain_writes(
    project: Project, writes: tuple[FileWrite, ...], error: GitError
) -> None:
    for write in writes:
        path = project.get_relative_path(write.path)
        if not (write.is_certain or os.path.isabs(path) or path.startswith(".git/")):
            cause = f"This command may change {path}, which only git can show: {error.cause}"
            raise RefusedError(GIT_UNAVAILABLE, cause, error.fix)


def _select_checksum_paths(project: Project, paths: Iterable[str]) -> list[str]:
    candidates = list(paths)[:_MAX_CHECKSUM_COUNT]
    return [path for path in candidates if not _is_large(project.get_path(path))]


def _is_large(file: str) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > _MAX_CHECKSUM_BYTES


def _predict_checksums(project: Project, writes: tuple[FileWrite, ...]) -> dict[str, str]:
    known = (w for w in writes if w.is_certain and (w.is_deletion or w.content is not None))
    return {
        path: ""
        if write.content is None
        else compute_checksum(write.content.encode(errors="replace"))
        for write in known
        if not os.path.isabs(path := project.get_relative_path(write.path))
    }

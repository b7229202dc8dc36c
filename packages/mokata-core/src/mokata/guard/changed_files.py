"""Evaluating the files that a shell command has changed."""

import os
from collections.abc import Callable
from functools import cache

from mokata.errors import RefusedError
from mokata.gates.added_secrets import find_added_secret
from mokata.gates.decision import FileChange
from mokata.gates.roles import TOOL_DIRECTORIES
from mokata.git.repo import Repo, decode_blob
from mokata.git.status_snapshot import StatusSnapshot
from mokata.guard.model import GuardResult, Violation
from mokata.guard.project_rules import apply_rules
from mokata.guard.run_gates import evaluate_changes
from mokata.guard.self_protection import build_state_refusal, build_wiring_refusal
from mokata.guard.snapshot import TreeSnapshot, compute_token_checksum, is_state_path
from mokata.harness.protection import is_client_settings_path
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.storage.files import read_regular_file
lazy from mokata.git.provenance import find_local_commits, list_changed_files, list_commits
lazy from mokata.harness.tamper_detection import has_weakened_wiring

_MAX_FILE_BYTES = 5_000_000


def evaluate_changed_files(
    repo: Repo,
    snapshot: TreeSnapshot,
    before: StatusSnapshot,
    after: StatusSnapshot,
    touched_paths: list[str],
    caller: Caller,
) -> GuardResult:
    """Apply self-protection, the secret guard, the gates and the rules to `touched_paths`."""
    project = Project(snapshot.root)
    committed, merged_in = _split_committed_files(repo, snapshot, before, after)
    if after.branch != before.branch:
        touched_paths = [path for path in touched_paths if path in after.dirty or path in committed]
    find_project = cache(Project.find)
    paths = [path for path in touched_paths if _is_in_project(project, path, find_project)]
    if not paths:
        return GuardResult(project)
    versions = zip(paths, repo.read_texts_at(before.commit, paths), strict=True)
    changes = [_read_change(repo, before, path, text) for path, text in versions]
    # Content from upstream commits is exempt, including secrets and settings.
    authored = after.dirty.keys() | (committed - merged_in)
    written = [c for c in changes if after.commit == before.commit or c.path in authored]
    refusals = ((c.path, _check_safety(project, c, snapshot, changes)) for c in written)
    violations = tuple(Violation(path, refusal) for path, refusal in refusals if refusal)
    result = evaluate_changes(project, caller, changes, tuple(committed - merged_in))
    return apply_rules(project, written, result).prepend_violations(violations)


def _split_committed_files(
    repo: Repo, snapshot: TreeSnapshot, before: StatusSnapshot, after: StatusSnapshot
) -> tuple[set[str], set[str]]:
    """Return the paths that the command's own commits changed, and those that others changed."""
    if after.commit in ("", before.commit):
        return set(), set()
    previous = {before.commit} - {""}
    local = find_local_commits(
        repo, [after.commit], {*previous, *snapshot.ref_tips}, snapshot.created_at
    )
    if not local:
        return set(), set()
    others = set(list_commits(repo, [after.commit], previous)) - local
    return list_changed_files(repo, local), list_changed_files(repo, others)


def _is_in_project(
    project: Project, path: str, find_project: Callable[[str], Project | None]
) -> bool:
    """A nested project governs its own files, unless it has only just been created."""
    if is_state_path(path) or not TOOL_DIRECTORIES.isdisjoint(path.split("/")):
        return is_state_path(path)
    return find_project(os.path.dirname(project.get_path(path))) == project


def _read_change(
    repo: Repo, before: StatusSnapshot, path: str, committed_text: str | None
) -> FileChange:
    """The committed text substitutes for the file's previous text, which was not stored."""
    file = os.path.join(repo.root, path)
    if os.path.isfile(file) and os.path.getsize(file) > _MAX_FILE_BYTES:
        return FileChange(path, "", None, is_known=False)
    text = read_regular_file(file)
    if text and committed_text and "\0" in committed_text and "\0" not in text:
        # Git keeps it encrypted, or in another encoding.
        arguments = ("cat-file", "--filters", f"{before.commit or 'HEAD'}:./{path}")
        committed_text = decode_blob(repo.run(*arguments, check=False))
    if text == committed_text and path in before.dirty:
        # Uncommitted work was discarded. That is a change, though it adds nothing.
        return FileChange(path, f"{committed_text or ''}\n", text)
    return FileChange(path, committed_text, text)


def _check_safety(
    project: Project, change: FileChange, snapshot: TreeSnapshot, changes: list[FileChange]
) -> RefusedError | None:
    path = change.path
    if not snapshot.may_change_state and is_state_path(path):
        earlier = snapshot.shared_state.get(path, compute_token_checksum(path, change.before))
        is_unchanged = earlier == compute_token_checksum(path, change.after)
        return None if is_unchanged else build_state_refusal(path)
    if not snapshot.may_change_state and _is_wiring_weakened(change, snapshot):
        return build_wiring_refusal(path)
    if snapshot.matches_prediction(path):
        return None
    return find_added_secret(project, change, changes)


def _is_wiring_weakened(change: FileChange, snapshot: TreeSnapshot) -> bool:
    if not is_client_settings_path(change.path):
        return False
    before = snapshot.wiring.get(change.path, change.before)
    return has_weakened_wiring(change.path, before, change.after)

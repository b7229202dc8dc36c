"""Finding what a shell command changed, to evaluate the changes that were not predicted."""

from mokata.errors import RefusedError
from mokata.git.repo import GitError, Repo
from mokata.git.status_snapshot import list_touched_files
from mokata.guard.model import GIT_UNAVAILABLE, SELF_PROTECT, GuardResult, Violation
from mokata.guard.snapshot import TreeSnapshot, capture_status, get_ledger_size, hash_local_state
from mokata.project import LEDGER_HEAD_FILE, LOCAL_DIRECTORY, Project
from mokata.sessions.caller import Caller
from mokata.storage.documents import read_disposable
from mokata.storage.files import remove_file
lazy from mokata.guard.changed_files import evaluate_changed_files
lazy from mokata.guard.self_protection import build_state_refusal


def check_tree_changes(snapshot_path: str, caller: Caller) -> GuardResult:
    """Evaluate the changes since the snapshot at `snapshot_path`. Nothing is reverted."""
    snapshot = read_disposable(TreeSnapshot, snapshot_path)
    remove_file(snapshot_path)
    if snapshot is None:
        return GuardResult(
            None, (_build_unchecked_violation(f"{snapshot_path} could not be read."),)
        )
    project, repo = Project(snapshot.root), Repo.find(snapshot.root)
    if get_ledger_size(project) < snapshot.ledger_size:  # it only ever grows
        return GuardResult(project, () if snapshot.may_reset else (_build_lost_state_violation(),))
    if snapshot.git_error:
        unchecked = _build_unchecked_violation(snapshot.git_error)
        return GuardResult(project, (*_check_local_state(project, snapshot), unchecked))
    try:
        return _compare_snapshot(repo, snapshot, caller) if repo else GuardResult(None)
    except GitError as error:
        return GuardResult(project, (_build_unchecked_violation(str(error)),))


def _build_unchecked_violation(reason: str) -> Violation:
    cause = f"mokata could not check which files that command changed: {reason}"
    return Violation("", RefusedError(GIT_UNAVAILABLE, cause, "`mokata verify` checks them later."))


def _compare_snapshot(repo: Repo, snapshot: TreeSnapshot, caller: Caller) -> GuardResult:
    project = Project(snapshot.root)
    if snapshot.status is None:
        return _check_predicted_paths(repo, snapshot, caller)
    after, state_violations = capture_status(repo), _check_local_state(project, snapshot)
    candidates = list_touched_files(repo, snapshot.status, after)
    touched_paths = [path for path in candidates if not snapshot.is_unchanged(path)]
    # Most commands change nothing, or just what the gates have already allowed.
    if all(map(snapshot.matches_prediction, touched_paths)):
        return GuardResult(
            project, state_violations, notes=snapshot.advice if touched_paths else ()
        )
    result = evaluate_changed_files(repo, snapshot, snapshot.status, after, touched_paths, caller)
    return result.prepend_violations(state_violations)


def _check_predicted_paths(repo: Repo, snapshot: TreeSnapshot, caller: Caller) -> GuardResult:
    """Query git only if a file differs from its prediction, as after a failed step."""
    touched_paths = [path for path in snapshot.predicted if not snapshot.is_unchanged(path)]
    if all(map(snapshot.matches_prediction, touched_paths)):
        return GuardResult(Project(snapshot.root), notes=snapshot.advice if touched_paths else ())
    after = capture_status(repo)
    uncommitted_paths = [path for path in touched_paths if path in after.dirty]
    return evaluate_changed_files(
        repo, snapshot, after.replace(dirty=frozendict()), after, uncommitted_paths, caller
    )


def _check_local_state(project: Project, snapshot: TreeSnapshot) -> tuple[Violation, ...]:
    """mokata logs every change to a run, so a change without a ledger entry is tampering."""
    changed = {path for path, _ in hash_local_state(project).items() ^ snapshot.local_state.items()}
    if not changed or f"{LOCAL_DIRECTORY}/{LEDGER_HEAD_FILE}" in changed:
        return ()
    return tuple(Violation(path, build_state_refusal(path)) for path in sorted(changed))


def _build_lost_state_violation() -> Violation:
    cause = (
        f"{LOCAL_DIRECTORY} was deleted or truncated. It holds open runs, memory and the ledger."
    )
    step = "Stop, and tell the person. If a run was open, its spec has to be emitted again."
    return Violation(LOCAL_DIRECTORY, RefusedError(SELF_PROTECT, cause, step))

"""Secrets that a branch adds: to its files as they are now, or in any of its commits."""

from collections.abc import Iterator

from mokata.errors import InvalidInputError
from mokata.gates.decision import FileChange
from mokata.gates.secret_guard import SECRET_IGNORES_PATH
from mokata.git.repo import decode_blob
from mokata.git.trees import get_blob_id
from mokata.git.versions import iter_file_versions
from mokata.project import STATE_DIRECTORY
from mokata.secrets import scanner
from mokata.secrets.ignores import IgnoreEntry, parse_ignores, remove_ignored_findings
from mokata.verification.ci.branch import Branch
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel

_REMOVE_STEP = "Revoke it, and take it out of the branch's history."
_IGNORE_STEP = "If it is no secret, a person runs `mokata secret ignore`, and merges that first."
_MAX_VERSION_COUNT = 1000
_MAX_BINARY_LENGTH = 200_000


def check_branch_secrets(branch: Branch) -> Iterator[Finding]:
    """Yield a finding for each secret that the head, or any commit of the branch, adds."""
    tree_diff = branch.tree_diff
    earlier = list(_iter_earlier_versions(branch))
    secret_scan = _SecretScan(
        branch, {*tree_diff.differing_paths, *(change.path for _, change in earlier)}
    )
    level = FindingLevel.BLOCK if branch.manifest else FindingLevel.NOTICE
    reported = set()
    for change in map(tree_diff.get_change, tree_diff.differing_paths):
        for secret in secret_scan.find_added_secrets(change):
            reported.add(secret.digest)
            message = (
                f"{change.path} line {secret.line} holds what looks like a secret ({secret.kind})."
            )
            step = f"{_REMOVE_STEP} {_IGNORE_STEP}" if secret.ignorable else _REMOVE_STEP
            yield Finding(CheckKind.SECRETS, level, message, step, change.path, secret.line)
    for commit, change in earlier:
        for secret in (
            secret
            for secret in secret_scan.find_added_secrets(change)
            if secret.digest not in reported
        ):
            reported.add(secret.digest)
            message = (
                f"Commit {commit[:8]} put what looks like a secret ({secret.kind}) into "
                f"{change.path} line {secret.line}. It is gone from the file, but not from history."
            )
            # A heuristic match that was removed again does not justify rewriting the branch.
            history_level = FindingLevel.NOTICE if secret.ignorable else level
            yield Finding(CheckKind.SECRETS, history_level, message, _REMOVE_STEP, change.path)


class _SecretScan:
    def __init__(self, branch: Branch, paths: set[str]) -> None:
        self._branch = branch
        self._paths = paths
        self._ignores = _read_base_ignores(branch)

    def find_added_secrets(self, change: FileChange) -> list[scanner.SecretFinding]:
        path, after = change.path, _remove_nul_characters(change.after)
        if not self._branch.is_selected(path) or not _scan_added_text(
            _remove_nul_characters(change.before), after, path
        ):
            return []
        # A secret that only moved from another file is not added.
        base_text = "\n".join(
            _remove_nul_characters(self._branch.tree_diff.read_base_text(p)) for p in self._paths
        )
        secrets = remove_ignored_findings(
            _scan_added_text(base_text, after, path), path, self._ignores
        )
        # Binary files and mokata's own are full of noise, so only a documented format counts there.
        is_noisy = STATE_DIRECTORY in path.split("/") or after != change.after
        return [secret for secret in secrets if not (secret.ignorable and is_noisy)]


def _scan_added_text(before: str, after: str, path: str) -> tuple[scanner.SecretFinding, ...]:
    return scanner.scan_added_text(before, after, path, thorough=True)


def _remove_nul_characters(text: str | None) -> str:
    """Without its NULs, the ASCII text of a UTF-16 file can be scanned."""
    if not text or "\0" not in text:
        return text or ""
    return text.replace("\0", "") if len(text) <= _MAX_BINARY_LENGTH else ""


def _iter_earlier_versions(branch: Branch) -> Iterator[tuple[str, FileChange]]:
    """Yield each commit's change to a file that has changed again since, oldest first."""
    if not (commits := branch.list_commits()):
        return
    repo, tree = branch.commits.repo, branch.tree_diff.workspace.tree
    versions = [
        v for v in iter_file_versions(repo, commits) if v.after != get_blob_id(tree.get(v.path, ""))
    ]
    if len(versions) > _MAX_VERSION_COUNT:
        limit = f"{_MAX_VERSION_COUNT:,} earlier versions of files"
        branch.not_checked.append(f"Secrets in the branch's commits, past {limit}.")
        del versions[_MAX_VERSION_COUNT:]
    blobs = list({blob for item in versions for blob in (item.before, item.after)})
    texts = dict(
        zip(blobs, (decode_blob(item or b"") for item in repo.read_blobs(blobs)), strict=True)
    )
    for item in versions:
        yield item.commit, FileChange(item.path, texts[item.before], texts[item.after])


def _read_base_ignores(branch: Branch) -> tuple[IgnoreEntry, ...]:
    text = branch.tree_diff.read_base_text(SECRET_IGNORES_PATH)
    try:
        return parse_ignores(text) if text else ()
    except InvalidInputError as error:
        branch.not_checked.append(f"The base's ignored secrets were not honoured. {error}")
        return ()

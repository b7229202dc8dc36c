"""The state of a project before a shell command, for comparison afterwards."""

import os
import zlib

from mokata.git.layout import get_git_directory
from mokata.git.repo import Repo, split_records
from mokata.git.status_snapshot import StatusSnapshot, get_file_stamps, take_status_snapshot
from mokata.guard.snapshot_store import get_snapshot_directory
from mokata.project import (
    LEDGER_FILE,
    LEDGER_HEAD_FILE,
    LOCAL_DIRECTORY,
    OPEN_RUNS_DIRECTORY,
    STATE_DIRECTORY,
    Project,
)
from mokata.records import Record
from mokata.storage.documents import read_disposable, render_document
from mokata.storage.files import get_file_stamp, list_directory, read_regular_file, write_atomic

_MAX_READ_BYTES = 5_000_000


class TreeSnapshot(
    Record, keys={"checksums": "contents", "predicted": "foreseen", "status": "snapshot"}
):
    root: str
    checksums: dict[str, str]
    """Checksums of uncommitted or predicted files, which distinguish a change from a `touch`."""
    predicted: dict[str, str]
    """The checksum that each predicted and allowed write should produce."""
    advice: tuple[str, ...]
    """The messages of advisory rules for the predicted changes."""
    local_state: dict[str, str]
    """A checksum of the ledger's head, and of each file of an open run."""
    ledger_size: int
    shared_state: dict[str, str]
    """A layout-insensitive checksum of each of mokata's other uncommitted files."""
    wiring: dict[str, str]
    """The text of each uncommitted file that may hold a client's wiring."""
    may_change_state: bool
    may_reset: bool
    status: StatusSnapshot | None = None
    """None for a command that can change only the predicted files."""
    ref_tips: tuple[str, ...] = ()
    """The commits that refs pointed at, which distinguish new commits from earlier ones."""
    created_at: float = 0
    git_error: str = ""
    """Why no snapshot could be taken, and the repair."""

    def is_unchanged(self, path: str) -> bool:
        """Return whether `path` still has its recorded checksum."""
        return path in self.checksums and self.checksums[path] == self._compute_checksum(path)

    def matches_prediction(self, path: str) -> bool:
        """Return whether `path` has its predicted checksum."""
        return path in self.predicted and self.predicted[path] == self._compute_checksum(path)

    def _compute_checksum(self, path: str) -> str:
        return compute_file_checksum(os.path.join(self.root, path))


class _FlaggedPaths(Record):
    index: str
    paths: tuple[str, ...]


def capture_status(repo: Repo) -> StatusSnapshot:
    """Take a status snapshot in which assume-unchanged and skip-worktree files are dirty."""
    snapshot = take_status_snapshot(repo)
    return snapshot.replace(dirty=snapshot.dirty | get_file_stamps(repo, _list_flagged_paths(repo)))


def is_state_path(path: str) -> bool:
    """Return whether `path` is under a `.mokata/` directory."""
    return STATE_DIRECTORY in path.split("/")


def compute_checksum(content: bytes) -> str:
    """Return the length and CRC-32 of `content`."""
    return f"{len(content)}:{zlib.crc32(content)}"


def compute_file_checksum(file: str) -> str:
    """Return the checksum of `file`, or "" if it does not exist."""
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as stream:
        return compute_checksum(stream.read(_MAX_READ_BYTES))


def get_ledger_size(project: Project) -> int:
    """Return the size of the ledger in bytes."""
    file = project.get_local_path(LEDGER_FILE)
    return os.path.getsize(file) if os.path.isfile(file) else 0


def compute_token_checksum(path: str, text: str | None) -> str:
    """Checksum `text` without its layout, since a project-wide formatter reaches our files."""
    if text is None:
        return ""
    symbols = (symbol for symbol in set(text) if not (symbol.isalnum() or symbol.isspace()))
    if path.endswith(".md"):
        table = {ord(symbol): " " for symbol in symbols}
    else:
        table = {ord(symbol): f" {symbol} " for symbol in symbols if symbol != "_"}
    return compute_checksum(" ".join(text.translate(table).split()).encode())


def compute_token_checksums(project: Project, paths: list[str]) -> dict[str, str]:
    """Map each of `paths` to the token checksum of its file."""
    return {
        path: compute_token_checksum(path, read_regular_file(project.get_path(path)))
        for path in paths
    }


def hash_local_state(project: Project) -> dict[str, str]:
    """Checksum the ledger head and open runs without whitespace, which is fast on large files."""
    directories = (
        f"{OPEN_RUNS_DIRECTORY}/{run_id}"
        for run_id in list_directory(project.get_local_path(OPEN_RUNS_DIRECTORY))
    )
    files = (
        f"{parent}/{name}"
        for parent in directories
        for name in list_directory(project.get_local_path(parent))
    )
    paths = (f"{LOCAL_DIRECTORY}/{file}" for file in (LEDGER_HEAD_FILE, *files))
    texts = ((path, read_regular_file(project.get_path(path)) or "") for path in paths)
    return {path: compute_checksum(text.encode().translate(None, b" \t\n")) for path, text in texts}


def _list_flagged_paths(repo: Repo) -> tuple[str, ...]:
    """List assume-unchanged and skip-worktree files. The result is cached per index version."""
    file = os.path.join(get_snapshot_directory(repo.top), "overlooked.json")
    index = f"{repo.prefix}:{get_file_stamp(os.path.join(get_git_directory(repo.top), 'index'))}"
    cached = read_disposable(_FlaggedPaths, file)
    if cached is None or cached.index != index:
        records = split_records(repo.spawn_and_read("ls-files", "-z", "-v"))
        flagged = (record[2:] for record in records if record[0] in "hSs")
        present = (path for path in flagged if os.path.lexists(os.path.join(repo.root, path)))
        cached = _FlaggedPaths(index, tuple(present))
        write_atomic(file, render_document(cached), sync=False)
    return cached.paths

"""The file versions that a set of commits created."""

from collections.abc import Iterable, Iterator

from mokata.git.repo import Repo, encode_batch_input, split_records
from mokata.git.trees import build_entry
from mokata.records import Record


class FileVersion(Record):
    commit: str
    path: str
    before: str
    """The id of its blob in the commit's first parent. All zeros for a new file."""
    after: str


def iter_file_versions(repo: Repo, commits: Iterable[str]) -> Iterator[FileVersion]:
    """Yield the versions in the order of `commits`. A deletion yields none."""
    for commit, path, fields in _read_raw_diffs(repo, commits):
        before, after = fields[len(fields) // 2], fields[-2]
        if after.strip("0"):
            yield FileVersion(commit, path, before, after)


def list_entry_changes(repo: Repo, commits: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each path that the non-merge `commits` changed, with its old and new tree entries."""
    for _, path, (old_mode, new_mode, old_id, new_id, _) in _read_raw_diffs(repo, commits):
        before = build_entry(old_id, old_mode) if old_id.strip("0") else ""
        yield path, before, build_entry(new_id, new_mode) if new_id.strip("0") else ""


def _read_raw_diffs(repo: Repo, commits: Iterable[str]) -> Iterator[tuple[str, str, list[str]]]:
    """The fields are modes, blob ids and a status. A merge has a mode and an id for each parent."""
    raw = ("--raw", "-c", "-z", "--no-abbrev", "--no-renames", "--relative", "--root")
    request = encode_batch_input(commits)
    records = iter(split_records(repo.run("diff-tree", "--stdin", "-r", *raw, stdin=request)))
    commit = ""
    for record in records:
        if record.startswith(":"):
            yield commit, next(records), record.lstrip(":").split()
        else:
            commit = record

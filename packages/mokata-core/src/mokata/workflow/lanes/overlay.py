"""Merging the files of finished lanes with the main working tree, in memory."""

import os

from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.records import Record
from mokata.runs.blobs import merge_versions
from mokata.verification.evidence.tree_diff import RunTreeDiff
from mokata.verification.evidence.workspace import Workspace


class MergedFile(Record):
    content: bytes | None
    """None for a file that is deleted."""
    executable: bool


class LaneConflictError(MokataError):
    def __init__(self, number: int, path: str, reason: str) -> None:
        super().__init__(
            f"Lane {number} cannot be merged: {path} {reason}. Nothing was changed.",
            "Move or undo one of the two changes, then test and review that lane again. Or merge "
            "the others with `--lane N`, and drop this one with `mokata exec --abort`.",
        )


def merge_lane_files(
    main: Workspace, repo: Repo, lanes: dict[int, RunTreeDiff]
) -> dict[str, MergedFile]:
    """Return the merged content of every path that `lanes` changed, without writing it."""
    merged: dict[str, MergedFile] = {}
    for number, lane in lanes.items():
        base_contents = lane.read_base_contents(lane.changed_paths)
        for path in lane.changed_paths:
            source, target = lane.project.get_path(path), main.project.get_path(path)
            if os.path.islink(source) or os.path.realpath(target) != target:
                raise LaneConflictError(number, path, "is a link, which only git can merge")
            if os.path.isdir(target) or os.path.isdir(source):
                raise LaneConflictError(
                    number, path, "is a file in one tree and a directory in the other"
                )
            content = _read_bytes(source)
            if path in merged or main.tree.get(path) != lane.base_tree.get(path):
                ours = merged[path].content if path in merged else _read_bytes(target)
                if ours != content:
                    is_test = main.get_role(path) is FileRole.TEST
                    content = _merge_three_way(
                        repo, ours, base_contents.get(path), content, is_test=is_test
                    )
                    if not content:
                        reason = "was also changed outside it, in the same lines"
                        raise LaneConflictError(number, path, reason)
            merged[path] = MergedFile(content, os.access(source, os.X_OK))
    return merged


def _merge_three_way(
    repo: Repo, ours: bytes | None, base: bytes | None, theirs: bytes | None, *, is_test: bool
) -> bytes:
    """Return the merged content, or b"" on a conflict."""
    if ours is None or theirs is None:
        return b""
    if base and b"\r\n" in ours and b"\r\n" not in base:
        # git stores LF and converts on checkout
        base = base.replace(b"\n", b"\r\n")
    versions = [ours, base or b"", theirs]
    # `--ours` and `--theirs` give the same result only if there is no conflict.
    clean = merge_versions(repo, versions, "--ours")
    if clean == merge_versions(repo, versions, "--theirs"):
        return clean
    if is_test and base and _has_only_additions(base, ours) and _has_only_additions(base, theirs):
        # Both added tests at one location. With --diff3, git keeps their common lines in each.
        return merge_versions(repo, versions, "--union", "--diff3")
    return b""


def _has_only_additions(before: bytes, after: bytes) -> bool:
    remaining = iter(after.splitlines())
    return all(line in remaining for line in before.splitlines())


def _read_bytes(file: str) -> bytes | None:
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        return stream.read()

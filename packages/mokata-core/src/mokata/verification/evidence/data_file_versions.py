"""The versions of a test's input files: as they were when it was observed, and as they are now."""

from collections.abc import Iterable, Mapping

from mokata.config.policy import FileRole
from mokata.digests import hash_json
from mokata.git.repo import decode_blob
from mokata.testing.analysis.rows import is_row_addition_only
from mokata.text import format_diff
from mokata.verification.evidence.model import Evidence, TestObservation, hash_signature
from mokata.verification.evidence.tree_diff import TreeDiff

InputSnapshot = Mapping[str, str]
"""The blob id of each file that differs from the base, or "" for a deleted file."""


def take_input_snapshot(tree_diff: TreeDiff) -> dict[str, str]:
    """Return the blob ids of the changed test and data files.

    Any data file may be an input, because a failing test often stops before it reads one.
    """
    workspace = tree_diff.workspace
    return {
        path: workspace.tree.get(path, "")
        for path in tree_diff.changed_paths
        if workspace.get_role(path) is FileRole.TEST or tree_diff.input_classifier.is_data(path)
    }


def store_snapshot_contents(tree_diff: TreeDiff, evidence: Evidence) -> None:
    """Store the files that a test was just observed with, since they may never be committed."""
    observations = (*evidence.reds.values(), *evidence.greens.values())
    for path, blob in {
        item for observation in observations for item in (observation.files or {}).items()
    }:
        if tree_diff.base and blob == tree_diff.workspace.tree.get(path):
            tree_diff.blobs.save_file(blob, path)


def get_test_version(tree_diff: TreeDiff, test: str) -> str:
    """Hash what the result of `test` on the base depends on."""
    version = hash_signature(tree_diff.compute_signature(test))
    inputs = {path: tree_diff.workspace.tree.get(path) for path in tree_diff.test_inputs}
    return hash_json([version, inputs]) if inputs else version


def list_modified_paths(tree_diff: TreeDiff, snapshot: InputSnapshot) -> list[str]:
    """Return the files of `snapshot` or the base that were modified or deleted since."""
    paths = {*snapshot, *tree_diff.changed_paths}.difference(
        tree_diff.evidence.file_usage.artifacts
    )
    blobs = {path: snapshot.get(path, tree_diff.base_tree.get(path)) for path in sorted(paths)}
    return [
        path for path, blob in blobs.items() if blob and blob != tree_diff.workspace.tree.get(path)
    ]


def list_edited_inputs(tree_diff: TreeDiff, snapshot: InputSnapshot | None) -> list[str]:
    """Return the test inputs that were modified or deleted since `snapshot`."""
    paths = [] if snapshot is None else list_modified_paths(tree_diff, snapshot)
    return [path for path in paths if tree_diff.input_classifier.is_input(path)]


def read_snapshot_contents(
    tree_diff: TreeDiff, snapshot: InputSnapshot, paths: Iterable[str]
) -> dict[str, bytes]:
    """Return the contents that `paths` had at `snapshot`."""
    paths = list(paths)
    contents = tree_diff.read_base_contents(path for path in paths if path not in snapshot)
    stored = [path for path in paths if snapshot.get(path)]
    if tree_diff.base and stored:
        blobs = tree_diff.blobs.read([snapshot[path] for path in stored])
        contents |= zip(stored, blobs, strict=True)
    return contents


def is_additive_edit(tree_diff: TreeDiff, path: str, earlier_content: bytes) -> bool:
    """Return whether the head's `path` only adds rows to `earlier_content`."""
    text = tree_diff.workspace.read_text(path)
    return text is not None and is_row_addition_only(path, decode_blob(earlier_content), text)


def format_input_diff(tree_diff: TreeDiff, earlier_contents: Mapping[str, bytes]) -> str:
    """Return the diff from each of `earlier_contents` to the head's version."""
    diffs = []
    for path, content in earlier_contents.items():
        before, after = decode_blob(content), tree_diff.workspace.read_text(path) or ""
        is_binary = "\0" in before or "\0" in after
        diffs.append(f"{path} differs" if is_binary else format_diff(before, after, path))
    return "\n".join(filter(None, diffs))


def format_input_correction(tree_diff: TreeDiff, observation: TestObservation) -> str:
    """Return the diff of the input rows that were rewritten between two failing runs."""
    first, last = observation.earlier_files, observation.files
    if first is None or last is None:
        return ""
    paths = (
        path for path in list_edited_inputs(tree_diff, first) if first.get(path) != last.get(path)
    )
    contents = read_snapshot_contents(tree_diff, first, paths).items()
    rewritten = {
        path: content
        for path, content in contents
        if not is_additive_edit(tree_diff, path, content)
    }
    return format_input_diff(tree_diff, rewritten)

"""Names the files whose changes have made the last test run stale."""

from mokata.config.policy import FileRole
from mokata.text import format_list
from mokata.verification.evidence.ignored_data import find_changed_ignored_inputs
from mokata.verification.evidence.model import Evidence
from mokata.verification.evidence.tree_diff import TreeDiff


def describe_stale_files(tree_diff: TreeDiff, evidence: Evidence) -> str:
    """Return a suffix such as `: a.py, b.py`. It is empty if the cause is another one."""
    if evidence.changed_entries is None:
        return ""
    tested = {path: tree_diff.base_tree.get(path, "") for path in tree_diff.changed_paths}
    tested.update(evidence.changed_entries)
    paths = {
        path for path, entry in tested.items() if entry != tree_diff.workspace.tree.get(path, "")
    }
    paths -= tree_diff.inert_doc_paths
    paths.update(find_changed_ignored_inputs(tree_diff.project, evidence.file_usage.ignored_inputs))
    labels = [_format_path(tree_diff, path) for path in sorted(paths)]
    return f": {format_list(labels)}" if labels else ""


def _format_path(tree_diff: TreeDiff, path: str) -> str:
    """Documentation seldom needs a test run, so its label has the reason."""
    if tree_diff.workspace.get_role(path) is not FileRole.DOCS:
        return path
    if path in tree_diff.opened_paths:
        return f"{path} (the test command opens it)"
    return f"{path} (code or tests may depend on it)"

"""Adding shipped changes to the base of other open runs, so they are not attributed to them."""

from mokata.config.policy import FileRole
from mokata.ledger.transaction import Transaction
from mokata.runs.base import BASE_FILE, read_run_start
from mokata.runs.blobs import BlobEdit
from mokata.runs.model import Run
from mokata.runs.selection import is_on_run_branch
from mokata.runs.store import get_run_path, list_open_runs
from mokata.verification.evidence.tree_diff import RunTreeDiff


def update_other_run_bases(
    transaction: Transaction, tree_diff: RunTreeDiff, paths: tuple[str, ...]
) -> None:
    """Record the shipped edits to `paths` in the base of every other open run."""
    project, tree = tree_diff.project, tree_diff.workspace.tree
    for other_run in list_open_runs(project):
        start = read_run_start(project, other_run) if other_run.id != tree_diff.run.id else None
        if not (start and tree_diff.base):
            continue
        is_on_branch = is_on_run_branch(project, other_run)
        is_active = is_on_branch and not other_run.is_parked
        contested_paths = [
            p for p in paths if is_active and _can_belong_to_run(tree_diff, other_run, p)
        ]
        edits = {
            p: BlobEdit(tree_diff.base_tree.get(p, ""), tree.get(p, ""))
            for p in paths
            if p not in contested_paths
        }
        for path, edit in edits.items():
            tree_diff.blobs.save_file(edit.after, path)
        if is_on_branch:
            start = start.replace(concurrent_edits=(*start.concurrent_edits, edits))
        else:
            shipped = (*start.other_branch_edits, edits)
            start = start.replace(other_branch_edits=shipped)
        transaction.save(get_run_path(project, other_run.id, BASE_FILE), start)


def _can_belong_to_run(tree_diff: RunTreeDiff, other_run: Run, path: str) -> bool:
    if tree_diff.workspace.get_role(path) is FileRole.IMPLEMENTATION:
        return other_run.spec is not None and other_run.spec.scope.is_allowed(path)
    unlocking_tests = {unlock.test for unlock in other_run.unlocks}
    tests = (test.id for test in tree_diff.workspace.suite.list_tests(path))
    return any(
        test in unlocking_tests or (other_run.spec and other_run.spec.get_mapped_criteria(test))
        for test in tests
    )

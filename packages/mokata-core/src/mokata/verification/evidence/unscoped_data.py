"""Selects the edited data files that are neither test inputs nor authorized by a scope.

Product code, a subprocess or a native library can read an expected value on behalf of a test. No
observation distinguishes that from a configuration file, so the approved scope has to.
"""

from collections.abc import Iterable

from mokata.config.policy import FileRole
from mokata.gates.roles import is_docs_path
from mokata.globs import matches_globs
from mokata.testing.analysis.runner_config import is_build_file
from mokata.verification.evidence.data_file_versions import is_additive_edit
from mokata.verification.evidence.tree_diff import TreeDiff

_CHECKED_ROLES = (FileRole.IMPLEMENTATION, FileRole.GENERATED, FileRole.TEST)
"""The scope gate, a declaration or the comparison of tests covers files with these roles."""


def list_edited_data(tree_diff: TreeDiff) -> list[str]:
    """Return the base's data and build files that are modified or deleted, outside the tests."""
    return [
        path
        for path in tree_diff.changed_paths
        if path in tree_diff.base_tree and tree_diff.workspace.get_role(path) not in _CHECKED_ROLES
    ]


def read_unscoped_data(
    tree_diff: TreeDiff, modified_paths: Iterable[str], *, has_observed_opens: bool
) -> dict[str, bytes]:
    """Return the base's content of each unscoped file in `modified_paths` that tests may read."""
    if not tree_diff.specs:
        return {}
    scope = tuple(pattern for spec in tree_diff.specs for pattern in spec.scope.authorized)
    contents = tree_diff.read_base_contents(
        path
        for path in modified_paths
        if _is_unscoped(tree_diff, path, scope)
        and _may_be_read(tree_diff, path, has_observed_opens)
    )
    if scope and not any(matches_globs(path, scope) for path in tree_diff.changed_paths):
        return contents
    # New code routinely needs a new setting or translation, which replaces no expected value.
    return {
        path: data for path, data in contents.items() if not is_additive_edit(tree_diff, path, data)
    }


def _is_unscoped(tree_diff: TreeDiff, path: str, scope: tuple[str, ...]) -> bool:
    workspace, classifier = tree_diff.workspace, tree_diff.input_classifier
    if workspace.get_role(path) in _CHECKED_ROLES:
        return False
    if not (classifier.is_data(path) or is_build_file(path)) or classifier.is_input(path):
        return False
    if scope:
        return not matches_globs(path, scope)
    # An empty scope authorizes all source, with the templates and resources in its directories.
    return path.partition("/")[0] not in workspace.classification.list_source_roots(workspace.tree)


def _may_be_read(tree_diff: TreeDiff, path: str, has_observed_opens: bool) -> bool:
    if path in tree_diff.evidence.file_usage.tested_docs:
        return False  # Changed doctest examples have their own check.
    if is_build_file(path):  # The toolchain opens it in every run.
        return tree_diff.input_classifier.is_named_in_source(path)
    if (
        has_observed_opens
        and path in tree_diff.workspace.tree
        and path not in tree_diff.opened_paths
    ):
        # An incremental build does not reopen an embedded file.
        return tree_diff.input_classifier.is_named_in_source(path)
    is_prose = tree_diff.workspace.get_role(path) is FileRole.DOCS and is_docs_path(path)
    if is_prose or path.startswith("."):  # Too rarely read to justify a replay without evidence.
        return path in tree_diff.opened_paths or tree_diff.input_classifier.is_named_in_source(path)
    return True

"""A temporary copy of the base, with the project's installed dependencies."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from mokata.config.policy import FileRole
from mokata.errors import MokataError
from mokata.gates.paths import is_within
from mokata.git.repo import Repo
from mokata.git.trees import EXECUTABLE_MODE, Tree, get_blob_id, get_mode, read_commit_tree
from mokata.languages import has_inline_tests
from mokata.project import STATE_DIRECTORY
from mokata.storage.files import stage_file, write_atomic
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.registry import apply_inline_tests
from mokata.verification.evidence.committed_files import check_out_files, is_lfs_pointer
from mokata.verification.evidence.file_copy import (
    add_ignored_files,
    clear_path,
    copy_path,
    create_link,
)
from mokata.verification.evidence.ignored_source import list_uncommittable_source
from mokata.verification.evidence.tree_diff import TreeDiff


@contextmanager
def check_out_base(tree_diff: TreeDiff) -> Iterator[str]:
    """Yield the project's root in a copy of the base. The user's tree is only read."""
    repo, base = tree_diff.workspace.repo, tree_diff.base
    assert repo and base, "a replay requires a base"
    with tempfile.TemporaryDirectory(
        prefix="mokata-base-", ignore_cleanup_errors=True
    ) as scratch_directory:
        top = os.path.join(os.path.realpath(scratch_directory), os.path.basename(repo.top))
        root = os.path.normpath(os.path.join(top, repo.prefix))
        os.makedirs(root)
        base_blobs = {
            path: base.tree[path] for path in tree_diff.differing_paths if path in base.tree
        }
        uncommitted = _add_from_git(repo, base.commit, base_blobs, top)
        for path, content in base.read_contents(uncommitted).items():
            target = os.path.join(root, path)
            executable = get_mode(base.tree[path]) == EXECUTABLE_MODE
            os.replace(stage_file(target, content, executable=executable, sync=False), target)
        for path in base.tree.keys() - base_blobs.keys():
            copy_path(tree_diff.project.get_path(path), os.path.join(root, path))
        _retarget_links(repo, top, base.tree)
        add_ignored_files(
            repo,
            root,
            list_uncommittable_source(tree_diff.workspace, tree_diff.proof_input.started_at),
        )
        _link_sibling_paths(repo, top)
        _add_repository(repo, top, base.commit)
        yield root


def add_current_tests(tree_diff: TreeDiff, root: str, *, include_build_files: bool = True) -> None:
    """Copy the head's tests, and by default its build files, into the base at `root`."""
    paths = [
        path for path in tree_diff.changed_paths if include_build_files or not is_build_file(path)
    ]
    tests = [path for path in paths if tree_diff.workspace.get_role(path) is FileRole.TEST]
    test_text = "\n".join(tree_diff.workspace.read_text(path) or "" for path in tests)
    for path in sorted(paths, key=tree_diff.workspace.tree.__contains__):  # deletions first
        # A test that fails only because its new data file is missing would prove nothing.
        is_new_data = (
            path not in tree_diff.base_tree
            and tree_diff.workspace.get_role(path) is not FileRole.IMPLEMENTATION
            and os.path.basename(path) in test_text
        )
        if tree_diff.is_copied_with_tests(path) or is_new_data:
            clear_path(root, path)
            if path in tree_diff.workspace.tree:
                copy_path(tree_diff.project.get_path(path), os.path.join(root, path))
        elif has_inline_tests(path):
            before, after = tree_diff.read_base_text(path), tree_diff.workspace.read_text(path)
            if before is not None and after is not None:
                write_atomic(
                    os.path.join(root, path), apply_inline_tests(path, before, after), sync=False
                )


def _add_from_git(repo: Repo, commit: str, files: Tree, top: str) -> list[str]:
    """Write these versions of files and of submodules. Return those that git does not have."""
    written = check_out_files(repo, commit, files, top)
    for path in written:
        source, target = os.path.join(repo.root, path), os.path.join(top, repo.prefix, path)
        if is_lfs_pointer(target) and not is_lfs_pointer(source):
            raise MokataError(
                f"git-lfs did not give the earlier version of {path}.",
                f"Run `git lfs fetch origin {commit[:12]}`, and do not let git skip its smudging.",
            )
    missing_paths = []
    for path in files.keys() - written:
        source, target = os.path.join(repo.root, path), os.path.join(top, repo.prefix, path)
        if os.path.exists(os.path.join(source, ".git")):
            # A submodule with uncommitted edits has a `+` suffix after its commit id.
            submodule, submodule_commit = Repo(source, source), get_blob_id(files[path])
            _add_from_git(
                submodule, submodule_commit, read_commit_tree(submodule, submodule_commit), target
            )
            add_ignored_files(submodule, target)
        else:
            missing_paths.append(path)
    return missing_paths


def _retarget_links(repo: Repo, top: str, tree: Tree) -> None:
    """Point each link at the copy's own file, or at the same file outside the repository."""
    for path in tree:
        link_path, original = os.path.join(top, repo.prefix, path), os.path.join(repo.root, path)
        if (
            not os.path.islink(link_path) or (text := os.readlink(link_path)) == original
        ):  # a submodule
            continue
        target = os.path.normpath(os.path.join(os.path.dirname(original), text))
        if os.path.isabs(text) or not is_within(target, repo.top):
            target = os.path.realpath(target)
            if is_within(target, repo.top):
                target = os.path.join(top, os.path.relpath(target, repo.top))
            os.remove(link_path)
            create_link(target, link_path)


def _add_repository(repo: Repo, top: str, commit: str) -> None:
    """Tests and builds may query git for a version. The clone shares the original's objects."""
    if commit:
        clone = Repo(top, top)
        clone.run("clone", "--quiet", "--shared", "--bare", repo.top, ".git", check=False)
        for arguments in (
            ("config", "core.bare", "false"),
            ("update-ref", "--no-deref", "HEAD", commit),
        ):
            clone.run("--git-dir=.git", *arguments, check=False)
        clone.run("--git-dir=.git", "read-tree", commit, check=False)


def _link_sibling_paths(repo: Repo, top: str) -> None:
    """A project inside a larger repository may depend on files outside its own directory."""
    source, target = repo.top, top
    for segment in repo.prefix.split("/")[:-1]:
        for name in set(os.listdir(source)) - {segment, ".git", STATE_DIRECTORY}:
            create_link(os.path.join(source, name), os.path.join(target, name))
        source, target = os.path.join(source, segment), os.path.join(target, segment)

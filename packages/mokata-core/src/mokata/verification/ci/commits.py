"""The tree sources and workspaces of a repository's commits."""

import os
from functools import cache

from mokata.config.policy import Policy
from mokata.git.repo import Repo
from mokata.git.trees import Tree, list_changed_paths, read_commit_tree
from mokata.project import Project
from mokata.storage.files import write_atomic
from mokata.verification.evidence.tree_source import (
    CommitTree,
    OverlayProject,
    TreeSource,
    WorkingTree,
)
from mokata.verification.evidence.workspace import Workspace

WORKING_TREE = None
_INVALID_SOURCE = ") mokata replaced this file with a syntax error (\n"


class CommitStore:
    """A commit is named by its id: "" is the empty tree, and `WORKING_TREE` the files on disk."""

    def __init__(self, project: Project, repo: Repo, scratch_directory: str) -> None:
        self.project = project
        self.repo = repo
        self._scratch_directory = scratch_directory
        self.get_source = cache(self._build_source)

    def get_tree(self, commit: str | None) -> Tree:
        """Return the blob id of each file of `commit`."""
        return self.get_source(commit).tree

    def build_workspace(self, commit: str | None, policy: Policy) -> Workspace:
        """Return a workspace of `commit`. Only files that differ from the disk are written."""
        project = self.overlay_files(
            commit, list_changed_paths(self.get_tree(WORKING_TREE), self.get_tree(commit))
        )
        return Workspace(project, policy, self.get_source(commit), confine_links=True)

    def overlay_files(self, commit: str | None, paths: list[str]) -> Project:
        """Return a view of the project with `paths` as `commit` has them."""
        source, disk_tree = self.get_source(commit), self.get_tree(WORKING_TREE)
        paths = [path for path in paths if source.tree.get(path) != disk_tree.get(path)]
        return source.materialize(paths, self._scratch_directory)

    def invalidate_files(self, workspace: Workspace, paths: list[str]) -> Workspace:
        """Return a view of `workspace` in which each regular file of `paths` has a syntax error.

        Deleting the files instead would let an installed copy of the project be imported.
        """
        placeholder = os.path.join(self._scratch_directory, "invalid-source")
        write_atomic(placeholder, _INVALID_SOURCE, sync=False)
        files = {path: workspace.project.get_path(path) for path in workspace.tree}
        files |= {path: placeholder for path in paths if os.path.isfile(files[path])}
        project = OverlayProject(self.project.root, files)
        return Workspace(project, workspace.policy, workspace.source, confine_links=True)

    def _build_source(self, commit: str | None) -> TreeSource:
        if commit is WORKING_TREE:
            return WorkingTree(self.project, self.repo)
        return CommitTree(self.project, self.repo, commit, read_commit_tree(self.repo, commit))

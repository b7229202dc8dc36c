"""Changes that no gate refuses: to an ignored file that the base lacks, or back to the base."""

from collections.abc import Mapping

from mokata.errors import MokataError
from mokata.gates.decision import FileChange
from mokata.gates.roles import TOOL_ARTIFACTS
from mokata.git.repo import GitError, Repo
from mokata.project import Project
from mokata.runs.model import Run
lazy from mokata.git.trees import Tree, read_commit_tree, read_working_tree
lazy from mokata.runs.base import RunBase, read_base

_MAX_PATHSPEC_COUNT = 50  # on one command line


def find_exempt_paths(
    project: Project, runs: tuple[Run, ...], changes: list[FileChange]
) -> set[str]:
    """Return the paths that are ignored or restored to the base. Raises GitError if git fails."""
    repo = Repo.find(project.root)
    if repo is None:
        return set()
    exempt: set[str] = set()
    try:
        if ignored := repo.find_ignored(change.path for change in changes):
            # `git rm --cached` and an ignore rule must not unlock a file of the base.
            exempt |= ignored.difference(*_list_base_trees(project, repo, runs, sorted(ignored)))
        if known := [c for c in changes if c.is_known and c.path not in exempt]:
            exempt |= _find_restored_paths(project, repo, runs, known)
    except GitError:
        raise
    except MokataError:
        pass  # an unproven exemption is not granted, and the refusal still applies
    return exempt


def read_committed_text(project: Project, path: str) -> str | None:
    """Return the text of `path` in HEAD, or None."""
    repo = Repo.find(project.root)
    return repo.read_text_at("HEAD", path) if repo else None


def _read_bases(
    project: Project, repo: Repo, runs: tuple[Run, ...], paths: list[str]
) -> list[RunBase]:
    pathspecs = paths if len(paths) <= _MAX_PATHSPEC_COUNT else ()
    bases = (
        read_base(project, run, lambda: read_working_tree(repo, TOOL_ARTIFACTS), pathspecs)
        for run in runs
    )
    return [base for base in bases if base]


def _list_base_trees(
    project: Project, repo: Repo, runs: tuple[Run, ...], paths: list[str]
) -> list[Tree]:
    """Outside a run, the last commit stands in for the base."""
    if not runs:
        return [read_commit_tree(repo, repo.get_head())]
    return [base.tree for base in _read_bases(project, repo, runs, paths)]


def _find_restored_paths(
    project: Project, repo: Repo, runs: tuple[Run, ...], changes: list[FileChange]
) -> set[str]:
    """Outside a run, HEAD is the base."""
    paths = [change.path for change in changes]
    bases = _read_bases(project, repo, runs, paths)
    versions: list[Mapping[str, str | None]] = [base.read_texts(paths) for base in bases]
    if not runs:
        versions.append(dict(zip(paths, repo.read_texts_at("HEAD", paths), strict=True)))
    return {c.path for texts in versions for c in changes if c.after == texts.get(c.path)}

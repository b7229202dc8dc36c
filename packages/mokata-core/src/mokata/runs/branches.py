"""Deciding whether a branch belongs to a run."""

from mokata.git.history import find_parent_branch
from mokata.git.repo import Repo
from mokata.project import Project
from mokata.runs.model import Run


def is_run_branch(project: Project, run: Run, branch: str) -> bool:
    """Return whether `branch` is the run's or derives from it. True if that is unknown."""
    repo = Repo.find(project.root)
    if repo is None or not run.branch:
        return True
    branches = repo.list_branches()
    if run.branch not in branches:
        # renamed, or merged and deleted, so the current branch has the work
        return True
    seen = set()
    source: str | None = branch
    while source in branches and source not in (run.branch, *run.own_branches):
        if source in run.older_branches or source in seen:
            return False
        seen.add(source)
        source = find_parent_branch(repo, source)
    # `source` is now the run's branch, a remote branch, a commit, or absent from the reflog.
    query = ("rev-parse", "--verify", "-q", "--symbolic-full-name")
    is_ref = source and repo.run(*query, source, check=False).strip()  # `@{upstream}` can be fatal
    return not is_ref or source in (run.branch, *run.own_branches)

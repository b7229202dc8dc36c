"""The id that separates a project's rows from other projects' in a shared database."""

import os
import re

from mokata.config.manifest import Manifest
from mokata.digests import hash_text
from mokata.git.layout import get_common_directory
from mokata.git.repo import Repo
from mokata.project import Project


def get_project_id(project: Project) -> str:
    """Return the pinned id, or derive one that is equal in every clone and worktree."""
    manifest = Manifest.find(project)
    pinned_id: str = manifest.get_setting("project.id") if manifest else ""
    return pinned_id or f"p_{hash_text(_get_origin(project))[:16]}"


def _get_origin(project: Project) -> str:
    repo = Repo.find(project.root)
    if repo is None:
        return f"path:{project.root}"
    if url := repo.query("remote", "get-url", "origin"):
        origin = f"remote:{_normalize_remote_url(url)}"
    else:
        common_directory = get_common_directory(repo.top)
        origin = f"path:{common_directory.removesuffix(f'{os.sep}.git')}"
    # Several projects in one repository must not share their memory.
    return f"{origin}/{repo.prefix}".removesuffix("/")


def _normalize_remote_url(url: str) -> str:
    """Return the host and path, which the HTTPS, SSH and scp-like forms of `url` share."""
    scheme, _, rest = url.lower().rpartition("://")
    rest = re.sub(r"^[^/]*@", "", rest)
    rest = re.sub(r"^([^/:]+):\d*/" if scheme else r"^([^/:]+):/?", r"\1/", rest)
    return rest.rstrip("/").removesuffix(".git")

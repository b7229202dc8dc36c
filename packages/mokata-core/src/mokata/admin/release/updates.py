"""Checking this copy's installation source for a newer version.

The name `mokata` on the public index is another author's, so no index is ever queried.
"""

import os
import re
import subprocess

from mokata import __version__
from mokata.admin.release.versions import compute_version_key
from mokata.git.repo import Repo
from mokata.installation import PACKAGE_PATH, Installation, UpdateStatus
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.secrets.scanner import redact_secrets
from mokata.storage.files import read_regular_file

_TIMEOUT_SECONDS = 15


def check_for_update(installation: Installation, project: Project | None) -> UpdateStatus:
    """Check for a newer release with at most one call to the source repository. Never raise."""
    directory = installation.directory
    has_git = directory and os.path.exists(os.path.join(directory, ".git"))
    url = (
        Repo(directory, directory).query("config", "remote.origin.url")
        if has_git
        else installation.url
    )
    init_source = directory and read_regular_file(
        os.path.join(directory, PACKAGE_PATH, "__init__.py")
    )
    versions = re.findall(r'__version__ = "(.+)"', init_source or "")
    refs = _list_remote_refs(url, installation.revision, project) if url else ""
    if not (refs or (versions and not url)):
        reason = (
            f"{redact_secrets(url)} did not answer" if url else "this copy's source is not known"
        )
        return UpdateStatus(None, f"Could not check for a newer release: {reason}.")
    versions += re.findall(r"(?m)\trefs/tags/v?(\d+\.\d+\.\d+)$", refs)
    latest = max((__version__, *versions), key=compute_version_key)
    if latest != __version__:
        return UpdateStatus(True, f"mokata {latest} is available. Run `mokata upgrade`.")
    tip = re.search(r"(?m)^(\w+)\t(?:HEAD|refs/heads/)", refs)
    if installation.commit and tip and tip[1] != installation.commit:
        return UpdateStatus(
            True, "There is no newer release, but newer commits. Run `mokata upgrade`."
        )
    return UpdateStatus(False, f"mokata {__version__} is the latest release of its source.")


def _list_remote_refs(url: str, revision: str, project: Project | None) -> str:
    if project:
        with Transaction(project) as transaction:
            transaction.log("outbound", action="version_check", target=redact_secrets(url))
    branch = f"refs/heads/{revision}" if revision else "HEAD"
    try:
        return subprocess.run(
            ["git", "ls-remote", "--", url, branch, "refs/tags/*"],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        ).stdout
    except OSError, subprocess.TimeoutExpired:
        return ""

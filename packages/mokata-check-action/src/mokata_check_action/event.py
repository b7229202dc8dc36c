"""Selects the base of the comparison from the event that triggered the workflow."""

import json
import os
from pathlib import Path

from mokata.config import get_nested
from mokata.verification.ci import CiQuery


def build_query(base_input: str) -> CiQuery:
    """Build a query against `base_input`, or else the event's base or default branch."""
    event_path = os.environ.get("GITHUB_EVENT_PATH")
    payload = json.loads(Path(event_path).read_bytes()) if event_path else {}
    default_branch = _get_field(payload, "repository.default_branch")
    if os.environ.get("GITHUB_EVENT_NAME") == "schedule":  # always runs on the default branch
        default_branch = default_branch or os.environ.get("GITHUB_REF_NAME", "")
    return CiQuery(
        base=_discard_null_commit(base_input) or _find_base(payload, default_branch),
        default_branch=_get_remote_ref(default_branch),
    )


def _find_base(payload: object, default_branch: str) -> str:
    # By name, since `pull_request.base.sha` can be older than the merge commit's first parent.
    target = os.environ.get("GITHUB_BASE_REF") or _get_field(payload, "pull_request.base.ref")
    if target:
        return _get_remote_ref(target)
    # On any other branch, `before` would exclude the commits of earlier pushes.
    if _get_field(payload, "ref") == f"refs/heads/{default_branch}":
        return _discard_null_commit(_get_field(payload, "before"))
    return _get_field(payload, "merge_group.base_sha")


def _get_field(payload: object, dotted_key: str) -> str:
    return str(get_nested(payload, dotted_key.split(".")) or "")


def _get_remote_ref(branch_name: str) -> str:
    """Fully qualified, since git would resolve `origin/NAME` to a tag of that name first."""
    return branch_name and f"refs/remotes/origin/{branch_name}"


def _discard_null_commit(ref: str) -> str:
    """The `before` of a branch's first push is all zeros, which names no commit."""
    return ref if ref.strip("0") else ""

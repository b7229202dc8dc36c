"""Reporting what is unproven, once, to an agent that claims completion."""

from mokata.digests import hash_json
from mokata.git.repo import Repo
from mokata.govern.proposals import list_waiting_proposals
from mokata.project import Project
from mokata.runs.model import Run
from mokata.sessions.caller import Caller, get_notice_path
from mokata.storage.files import read_text, write_atomic
from mokata.text import join_lines
from mokata.verification.proof.model import DeviationKind
from mokata.verification.proof.verify import build_proof, build_tree_diff
from mokata.workflow.next_step import IN_LANES_STEP

_MAX_PROBLEM_COUNT = 6


def build_stop_message(project: Project, caller: Caller, run: Run, *, has_claim: bool) -> str:
    """Return the message that sends the agent back to work, or "" to let it stop.

    An agent that changed nothing may stop, unless `has_claim` is set.
    """
    if list_waiting_proposals(project) or Repo.find(project.root) is None:
        return ""
    tree_diff = build_tree_diff(project, run)
    if tree_diff.base is None or not (tree_diff.changed_paths or has_claim):
        return ""
    proof = build_proof(tree_diff, caller.session)
    # Other exceptions wait for a person, and more work by the agent would not settle them.
    failing = [
        exception.summary
        for exception in proof.pending_exceptions
        if exception.kind is DeviationKind.FAILING
    ]
    unproven = [problem.message for problem in proof.problems] + failing
    if not unproven or _check_and_mark_reported(project, caller, hash_json([proof.tree, unproven])):
        return ""
    lines = (f"- {line}" for line in unproven[:_MAX_PROBLEM_COUNT])
    return join_lines(
        (
            f"mokata: the work on {proof.title} is not proved yet.",
            *lines,
            f"Next: {IN_LANES_STEP if run.open_lanes else proof.next_step}",
            "If you are stopping anyway, tell the person what is unproven.",
        )
    )


def _check_and_mark_reported(project: Project, caller: Caller, state: str) -> bool:
    """Return whether `state` was already reported to this session, and record it."""
    path = get_notice_path(project, caller.session, "proof")
    if read_text(path) == state:
        return True
    write_atomic(path, state, sync=False)
    return False

"""`mokata status`: the stack, the open runs, and the next step."""

from itertools import takewhile

from mokata import __version__
from mokata.config.manifest import Manifest
from mokata.config.routing import Route, resolve_routes
from mokata.config.stack import validate_manifest
from mokata.govern.proposals import Proposal, ProposalStage, list_live_proposals
from mokata.ledger.audit import read_last_entries
from mokata.project import Project
from mokata.records import Record
from mokata.runs.selection import find_governing_runs
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import Caller
from mokata.workflow.next_step import OPEN_RUN_STEP, RunPosition, get_run_position

_MAX_SEARCHED_ENTRIES = 200


class ProjectStatus(Record):
    version: str
    profile: str
    capabilities: tuple[Route, ...]
    test_commands: frozendict[str, str]
    runs: tuple[RunPosition, ...]
    """The runs that govern the caller."""
    other_runs: tuple[RunPosition, ...]
    waiting_for_approval: tuple[str, ...]
    next_step: str


def get_project_status(project: Project, caller: Caller) -> ProjectStatus:
    """Return the project's stack, runs, pending proposals and next step."""
    manifest = Manifest.read(project)
    stack, commands = validate_manifest(manifest), manifest.build_policy().test_commands
    active = find_governing_runs(project, caller)
    positions = tuple(get_run_position(project, run) for run in active)
    others = tuple(
        get_run_position(project, run) for run in list_open_runs(project) if run not in active
    )
    proposals = list_live_proposals(project)
    waiting = [proposal for proposal in proposals if proposal.stage is ProposalStage.WAITING]
    approved = [
        p for p in proposals if p.stage is ProposalStage.APPROVED and p.scope == caller.scope
    ]
    if approved:
        step = f"Commit the approved change with {approved[-1].commit_call}."
    elif awaited := _find_awaited_proposal(project, waiting):
        step = f"A person runs `mokata approve {awaited.id}` in their own terminal."
    elif not commands:
        step = (
            'Set the test command: `mokata config set settings.baseline.test_command "<command>"`.'
        )
    else:
        resume_steps = (f"Go back to a run with `mokata resume {other.run}`." for other in others)
        step = positions[-1].next_step if positions else next(resume_steps, OPEN_RUN_STEP)
    return ProjectStatus(
        version=__version__,
        profile=stack.profile,
        capabilities=resolve_routes(stack, project.root),
        test_commands=commands,
        runs=positions,
        other_runs=others,
        waiting_for_approval=tuple(proposal.id for proposal in waiting),
        next_step=step,
    )


def _find_awaited_proposal(project: Project, waiting: list[Proposal]) -> Proposal | None:
    """Return the newest proposal in `waiting`, unless another change was committed after it."""
    entries = reversed(read_last_entries(project, _MAX_SEARCHED_ENTRIES) if waiting else ())
    recent_entries = takewhile(lambda entry: entry.get_text("decision") != "committed", entries)
    proposal_ids = {entry.get_text("proposal") for entry in recent_entries}
    return next((proposal for proposal in reversed(waiting) if proposal.id in proposal_ids), None)

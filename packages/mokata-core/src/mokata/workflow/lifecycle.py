"""Opening, parking and resuming runs."""

import time

from mokata.config.manifest import Manifest
from mokata.errors import MokataError
from mokata.gates.roles import TOOL_ARTIFACTS
from mokata.git.head import get_current_branch
from mokata.git.repo import Repo
from mokata.git.trees import read_working_tree
from mokata.govern.change import Change, FileContent, Request
from mokata.harness.protection import is_wiring_file
from mokata.ledger.transaction import Transaction
from mokata.naming import generate_id
from mokata.project import Project
from mokata.runs.base import BASE_FILE, RunStart, capture_run_start
from mokata.runs.blobs import BlobStore
from mokata.runs.model import Run
from mokata.runs.selection import find_run, is_on_run_branch, list_active_runs, require_run
from mokata.runs.store import get_run_path, list_open_run_ids, list_open_runs, save_run
from mokata.sessions.caller import Caller, get_session_path, read_session
from mokata.workflow.next_step import get_run_position


def find_run_to_continue(project: Project, caller: Caller, name: str = "") -> Run | None:
    """Return the caller's run, or None if its pinned id is not open and so requests a new run."""
    if not name and caller.pinned_run_id and caller.pinned_run_id not in list_open_run_ids(project):
        return None
    return find_run(project, caller, name)


def create_run(
    transaction: Transaction, caller: Caller, topic: str, *, imported_start: RunStart | None = None
) -> Run:
    """Return an unsaved run based on the current tree, or on another clone's `imported_start`."""
    project = transaction.project
    is_pin_unused = caller.pinned_run_id and caller.pinned_run_id not in list_open_run_ids(project)
    run = Run(
        id=caller.pinned_run_id if is_pin_unused else generate_id(),
        topic=topic,
        opened_at=time.time(),
        policy=Manifest.read(project).build_policy(),
    )
    transaction.log("run", action="open", run=run.id, target=topic, actor=caller.actor)
    return record_run_base(transaction, run, imported_start)


def record_run_base(
    transaction: Transaction, run: Run, imported_start: RunStart | None = None
) -> Run:
    """Store the base of `run`, and return the run with its commit and branch."""
    project, repo = transaction.project, Repo.find(transaction.project.root)
    if repo is None:
        return run
    start = capture_run_start(repo, read_working_tree(repo, TOOL_ARTIFACTS))
    for path, blob in start.uncommitted.items():
        # The prompts that `setup` has just written are many, and no gate compares them.
        if not (path.endswith(".md") and is_wiring_file(path)):
            BlobStore(project, repo).save_file(blob, path)
    if imported_start:
        commit = imported_start.commit or start.commit
        start = start.replace(
            commit=commit,
            inherited_commits=imported_start.inherited_commits,
            handover_files=imported_start.handover_files,
        )
    transaction.save(get_run_path(project, run.id, BASE_FILE), start)
    branch = get_current_branch(project.root)
    other_branches = tuple(name for name in repo.list_branches() if name != branch)
    return run.replace(commit=start.commit, branch=branch, older_branches=other_branches)


def bind_session_to_run(transaction: Transaction, caller: Caller, run: Run) -> None:
    """Make `run` the one that the caller's session acts on."""
    session = read_session(transaction.project, caller.session)
    if caller.session and session.runs[-1:] != (run.id,):
        runs = (*(run_id for run_id in session.runs if run_id != run.id), run.id)
        transaction.save(
            get_session_path(transaction.project, session.id), session.replace(runs=runs)
        )


def format_second_run_warning(project: Project, run_id: str = "") -> str:
    """Return the warning shown on approving a second active run, or "" if there is no other."""
    captions = [run.caption for run in list_active_runs(project) if run.id != run_id]
    return f"SECOND RUN in this working tree, beside {', '.join(captions)}." if captions else ""


class ParkRequest(Request):
    """Suspend a run. Until it is resumed it neither permits nor blocks."""

    tool = "park"
    run: str = ""
    reason: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run)
        if run.is_parked:
            raise MokataError(f"Run {run.label} is parked already.")
        reason_text = f" Reason: {self.reason}" if self.reason else ""
        return Change(
            target=run.label,
            summary=f"park run {run.caption}",
            preview=f"Park run {run.caption}. Its gates rest until it is resumed.{reason_text}",
            apply=lambda transaction: save_run(transaction, run.replace(is_parked=True)),
            contents=(FileContent("the reason", self.reason),),
            next_step=f"Come back to it with `mokata resume {run.label}`.",
        )


class ResumeRequest(Request):
    """Bind the session to a run, and reactivate the run if it is parked."""

    tool = "resume"
    run: str = ""

    def select_run(self, project: Project, caller: Caller) -> Run:
        """Return the run to resume. Without a name, a sole open run is chosen even if parked."""
        runs = list_open_runs(project)
        if len(runs) == 1 and not self.run:
            return runs[0]
        return require_run(project, caller, self.run)

    def plan(self, project: Project, caller: Caller) -> Change:
        run = self.select_run(project, caller)
        resumed = run.replace(is_parked=False)
        if not (caller.session or is_on_run_branch(project, run)):
            # A person has no session to bind, so their current branch is added to the run.
            resumed = resumed.replace(
                own_branches=(*run.own_branches, get_current_branch(project.root))
            )

        def apply(transaction: Transaction) -> None:
            save_run(transaction, resumed)
            bind_session_to_run(transaction, caller, run)

        summary = f"resume run {run.caption}"
        # Switching to another run's gates needs approval, as opening a second run does.
        warning = format_second_run_warning(project, run.id)
        is_bound = read_session(project, caller.session).runs[-1:] == (run.id,)
        is_needed = resumed != run or (caller.session and not is_bound)
        return Change(
            target=run.label,
            summary=summary,
            preview=warning and f"Resume run {run.caption}. {warning}",
            apply=apply if is_needed else None,
            is_tightening_only=not warning,
            next_step=get_run_position(project, resumed).next_step,
        )

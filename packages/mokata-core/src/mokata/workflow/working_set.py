"""An agent's stage mark and note, and the state that it needs to resume its work."""

from itertools import groupby

from mokata.codec import suggest
from mokata.config.manifest import Manifest
from mokata.errors import InvalidInputError, MokataError
from mokata.gates.secret_guard import refuse_secrets
from mokata.git.repo import Repo
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.selection import require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.verification.proof.model import CriterionStatus
from mokata.verification.proof.verify import build_proof, build_tree_diff
from mokata.workflow.next_step import ACTIVE_STAGES, RunPosition, RunStage, get_run_position

MAX_NOTE_LENGTH = 4000
_SELF_DECLARED_TRANSITIONS = {RunStage.BRAINSTORM: RunStage.SPEC, RunStage.DEVELOP: RunStage.REVIEW}
"""Stage transitions that an agent may make without evidence."""


class WorkingSet(Record):
    run: str
    title: str
    stage: RunStage
    scope: tuple[str, ...]
    changed_files: tuple[str, ...]
    unproven: tuple[str, ...]
    note: str
    next_step: str


def mark_stage(project: Project, caller: Caller, stage: str, run_name: str = "") -> RunPosition:
    """Set the displayed stage; no gate changes. Refuse a `stage` that the evidence is short of."""
    if stage not in ACTIVE_STAGES:
        raise InvalidInputError(f"There is no stage `{stage}`.", suggest(stage, ACTIVE_STAGES))
    with Transaction(project) as transaction:
        run = require_run(project, caller, run_name).replace(reported_stages=frozendict())
        position = get_run_position(project, run)
        furthest = _SELF_DECLARED_TRANSITIONS.get(position.stage, position.stage)
        if furthest not in ACTIVE_STAGES[ACTIVE_STAGES.index(RunStage(stage)) :]:
            cause = f"Run {run.label} is at the {position.stage} stage, not at {stage}."
            raise MokataError(cause, position.next_step)
        run = run.replace(reported_stages=frozendict({position.stage: stage}))
        save_run(transaction, run)
    return get_run_position(project, run)


def build_working_set(
    project: Project, caller: Caller, run_name: str = "", note: str = ""
) -> WorkingSet:
    """Return the run's working set, after replacing its note with `note` if one is given."""
    if note.strip():
        _save_note(project, caller, run_name, note.strip())
    run = require_run(project, caller, run_name)
    position = get_run_position(project, run)
    scope = run.spec.scope.authorized if run.spec else ()
    result = WorkingSet(
        run.label, run.title, position.stage, scope, (), (), run.note, position.next_step
    )
    tree_diff = build_tree_diff(project, run) if Repo.find(project.root) else None
    if not (tree_diff and tree_diff.base):
        return result
    if not run.spec:
        return result.replace(changed_files=tuple(tree_diff.changed_paths))
    proof = build_proof(tree_diff, caller.session)
    unproven = (
        f"{c.id}: {c.reason}" for c in proof.criteria if c.status is CriterionStatus.UNPROVEN
    )
    step = (
        proof.next_step
        if position.stage is not RunStage.TEST and not run.open_lanes
        else position.next_step
    )
    return result.replace(
        changed_files=proof.changed_files, unproven=tuple(unproven), next_step=step
    )


def _save_note(project: Project, caller: Caller, run_name: str, note: str) -> None:
    if len(note) > MAX_NOTE_LENGTH:
        raise InvalidInputError(
            f"The note is over {MAX_NOTE_LENGTH:,} characters long.", "Shorten it."
        )
    refuse_secrets(project, "the note", note)
    with Transaction(project) as transaction:
        run = require_run(project, caller, run_name).replace(note=note)
        if run.parent_label and Manifest.read(project).get_setting("governance.output_density"):
            run = run.replace(note=_condense_text(note))
            transaction.log("savings", label="handback", before=len(note), after=len(run.note))
        save_run(transaction, run)


def _condense_text(text: str) -> str:
    """Remove blank lines and trailing spaces, and replace repeats of a line with a count."""
    lines = filter(None, (line.rstrip() for line in text.splitlines()))
    repeats = ((line, len(list(group))) for line, group in groupby(lines))
    return "\n".join(
        min(f"{line} (x{count})", "\n".join([line] * count), key=len) for line, count in repeats
    )

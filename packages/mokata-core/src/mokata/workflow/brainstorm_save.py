"""Saving brainstorm notes. They stay local and pass no gate, so they need no approval."""

from typing import Any

from mokata.codec import dump
from mokata.errors import InvalidInputError, MokataError
from mokata.gates.secret_guard import refuse_secrets
from mokata.govern import write_gate
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.selection import find_run, list_active_runs, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.workflow.brainstorm import DEFAULT_BRAINSTORM_TOPIC, StartBrainstormRequest
from mokata.workflow.next_step import OPEN_RUN_STEP
from mokata.workflow.planning.impact import ImpactTracer
from mokata.workflow.planning.karpathy import collect_advice
from mokata.workflow.planning.notes import (
    BrainstormNotes,
    Impact,
    export_notes,
    iter_strings,
    merge_notes_draft,
    read_notes,
    save_notes,
)
from mokata.workflow.planning.phases import Phase
from mokata.workflow.planning.plan_markdown import describe_impact
from mokata.workflow.planning.plans import write_plan
from mokata.workflow.planning.progress import compute_pipeline_progress
from mokata.workflow.progress import get_pipeline_next_step

MAX_TARGET_COUNT = 40


class SessionSaveResult(Record):
    """Counts of what is stored. It repeats none of the agent's text."""

    run: str = ""
    counts: frozendict[str, int] = frozendict()
    passed: tuple[Phase, ...] = ()
    impacts: tuple[str, ...] = ()
    """The code graph's results for newly added targets."""
    advice: tuple[str, ...] = ()
    next_step: str = OPEN_RUN_STEP


def save_session(
    project: Project,
    caller: Caller,
    brainstorm: dict[str, Any] | None = None,
    *,
    run_name: str = "",
    register: bool = False,
) -> SessionSaveResult:
    """Merge `brainstorm` into the run's notes.

    Without new content this only reports, since each step of a run is already on disk.
    """
    submitted_notes = merge_notes_draft(BrainstormNotes(), brainstorm or {})
    has_content = submitted_notes != BrainstormNotes()
    if has_content:
        refuse_secrets(
            project, "the brainstorm", "\n".join(iter_strings(export_notes(submitted_notes)))
        )
    if (register or has_content) and not (run_name or list_active_runs(project)):
        if not (register or submitted_notes.topic):
            fix = "Give the brainstorm a `topic`, which opens one."
            raise InvalidInputError("No run is active to save it in.", fix)
        write_gate.submit_request(project, caller, StartBrainstormRequest(submitted_notes.topic))
    run = (require_run if has_content else find_run)(project, caller, run_name)
    if run is None:
        return SessionSaveResult()
    impacts = (
        _merge_and_save_notes(project, caller, run, brainstorm)
        if brainstorm and has_content
        else ()
    )
    notes, progress = read_notes(project, run), compute_pipeline_progress(project, run)
    counts = {key: len(value) for key, value in dump(notes).items() if isinstance(value, list)}
    counts |= {"approved_approach": int(bool(run.approach)), "spec": int(bool(run.spec))}
    return SessionSaveResult(
        run=run.label,
        counts=frozendict({key: count for key, count in counts.items() if count}),
        passed=progress.passed,
        impacts=tuple(map(describe_impact, impacts)),
        advice=tuple(
            f"{a.check}: {a.detail}" for a in collect_advice(project, run, notes) if not a.met
        ),
        next_step=get_pipeline_next_step(project, run, progress),
    )


def _merge_and_save_notes(
    project: Project, caller: Caller, run: Run, draft: dict[str, Any]
) -> tuple[Impact, ...]:
    # The graph may be slow, so it is queried before the lock is acquired.
    impacts = _trace_new_targets(project, run, merge_notes_draft(read_notes(project, run), draft))
    with Transaction(project) as transaction:
        run = require_run(project, caller, run.id)
        before = read_notes(project, run)
        notes = merge_notes_draft(before, draft)
        if notes != before:
            _check_notes_editable(run, before, notes)
        combined = notes.replace(impacts=(*before.impacts, *impacts))
        notes = notes.replace(
            impacts=tuple(dict.fromkeys(combined.select_impacts(notes.approaches)))
        )
        if notes != before:
            save_notes(transaction, run, notes)
            if run.topic == DEFAULT_BRAINSTORM_TOPIC:
                save_run(transaction, run.replace(topic=notes.topic))
            if run.approach and run.approach.plan:
                write_plan(transaction, notes, run.approach)
    return impacts


def _trace_new_targets(project: Project, run: Run, notes: BrainstormNotes) -> tuple[Impact, ...]:
    targets = dict.fromkeys(target for option in notes.approaches for target in option.targets)
    if len(targets) > MAX_TARGET_COUNT:
        cause = f"The approaches have more than {MAX_TARGET_COUNT} `targets`."
        raise InvalidInputError(cause, "Name files in place of their symbols.")
    traced_targets = {impact.target for impact in notes.impacts}
    new_targets = [target for target in targets if target not in traced_targets and not run.spec]
    if not new_targets:
        return ()
    tracer = ImpactTracer(project, run.policy)
    with tracer.chain.batch_queries():
        return tuple(map(tracer.get_impact, new_targets))


def _check_notes_editable(run: Run, before: BrainstormNotes, after: BrainstormNotes) -> None:
    if run.spec:
        raise MokataError(
            f"Run {run.label} has its spec, so its brainstorm is over.",
            "Leave a note with `mokata progress working-set --note`, or amend the spec.",
        )
    for option in before.select_options(run.approach.parts if run.approach else ()):
        if option.summary and after.select_options((option.name,))[0].summary != option.summary:
            fix = "Save the new idea under another name, and have that approved."
            raise MokataError(f"A person approved `{option.name}` with its summary as it was.", fix)

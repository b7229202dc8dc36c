"""A brainstorm: it opens a run, and ends when a person approves an approach."""

from mokata.codec import suggest
from mokata.errors import InvalidInputError, MokataError
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Approach, Run
from mokata.runs.selection import find_run, require_run
from mokata.runs.store import save_run
from mokata.sessions.caller import Caller
from mokata.text import collapse_whitespace, escape_newlines, join_lines, quote_block
from mokata.workflow.lifecycle import (
    bind_session_to_run,
    create_run,
    find_run_to_continue,
    format_second_run_warning,
)
from mokata.workflow.next_step import WRITE_SPEC_STEP, get_first_step
from mokata.workflow.planning.grounding import Grounding, collect_grounding
from mokata.workflow.planning.notes import BrainstormNotes, read_notes
from mokata.workflow.planning.plan_markdown import render_approach, render_notes
from mokata.workflow.planning.plans import find_unused_plan_slug, write_plan

DEFAULT_BRAINSTORM_TOPIC = "brainstorm"


class BrainstormContext(Record, keys={"notes_markdown": "saved"}):
    """The context for starting or resuming a brainstorm."""

    grounding: Grounding
    notes_markdown: str
    """The notes saved so far."""


def get_brainstorm_context(
    project: Project, caller: Caller, topic: str = "", run_name: str = ""
) -> BrainstormContext:
    """Return the grounding for `topic` and the run's saved notes."""
    run = find_run(project, caller, run_name)
    notes_markdown = (
        render_notes(read_notes(project, run), run.approach) if run and not run.spec else ""
    )
    return BrainstormContext(
        collect_grounding(project, collapse_whitespace(topic) or (run.title if run else "")),
        notes_markdown,
    )


class StartBrainstormRequest(Request):
    tool = "brainstorm"
    topic: str = ""
    refine: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        run = find_run_to_continue(project, caller)
        if run and run.spec is None:
            return self._plan_continuation(run)
        topic = collapse_whitespace(self.topic) or DEFAULT_BRAINSTORM_TOPIC
        warning = format_second_run_warning(project)

        def apply(transaction: Transaction) -> None:
            opened_run = create_run(transaction, caller, topic).replace(is_refinement=self.refine)
            save_run(transaction, opened_run)
            bind_session_to_run(transaction, caller, opened_run)

        return Change(
            target=topic,
            summary=f"open a run for: {topic}",
            preview=warning and f"Open a run for: {escape_newlines(topic)}\n{warning}",
            apply=apply,
            contents=(FileContent("the topic", topic),),
            is_tightening_only=not warning,
            next_step=get_first_step(refines=self.refine),
        )

    def _plan_continuation(self, run: Run) -> Change:
        updated_run = run.replace(
            is_refinement=run.is_refinement or (self.refine and not run.approach)
        )
        phase_name = "refinement" if updated_run.is_refinement else "brainstorm"
        return Change(
            target=run.label,
            summary=f"run {run.caption} is in its {phase_name}",
            preview="",
            apply=None
            if updated_run == run
            else lambda transaction: save_run(transaction, updated_run),
            is_tightening_only=True,
            next_step=WRITE_SPEC_STEP
            if run.approach
            else get_first_step(refines=updated_run.is_refinement),
        )


class ApproveApproachRequest(Request):
    tool = "approach_approve"
    name: str
    summary: str = ""
    run: str = ""
    also: tuple[str, ...] = ()
    """More refinements, which are approved with the first."""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = require_run(project, caller, self.run)
        if run.spec:
            fix = "Change its `approach` with `mokata spec amend`."
            raise MokataError(f"Run {run.label} already has a spec.", fix)
        notes = read_notes(project, run)
        approach = self._build_approach(run, notes)
        text = render_approach(notes, approach)

        def apply(transaction: Transaction) -> None:
            slug = (run.approach and run.approach.plan) or find_unused_plan_slug(project, run.topic)
            approved = approach.replace(plan=slug)
            save_run(transaction, run.replace(approach=approved))
            write_plan(transaction, notes, approved)

        noun = "refinements" if run.is_refinement else "approach"
        return Change(
            target=run.label,
            summary=f"approve the {noun}: {approach.name}",
            preview=join_lines(
                (
                    f"{noun.capitalize()} for {run.title}: {approach.name}",
                    *(quote_block(text) if text else ()),
                )
            ),
            apply=apply,
            contents=(FileContent("the approach", f"{approach.name}\n{text}"),),
            next_step=WRITE_SPEC_STEP,
        )

    def _build_approach(self, run: Run, notes: BrainstormNotes) -> Approach:
        saved_names = {option.name.casefold(): option.name for option in notes.approaches}
        requested_names = map(collapse_whitespace, (self.name, *self.also))
        names = tuple(
            dict.fromkeys(saved_names.get(name.casefold(), name) for name in requested_names)
        )
        if not all(names):
            raise InvalidInputError("The approach has no name.", "Give it a short one.")
        if names[1:] and not run.is_refinement:
            raise InvalidInputError("A brainstorm ends with one approach.", "Name just that one.")
        for name in names:
            if saved_names and name.casefold() not in saved_names and not self.summary.strip():
                fix = f"{suggest(name, saved_names.values())} A new one needs a summary."
                raise InvalidInputError(f"No saved approach is named `{name}`.", fix)
        summaries = [] if names[1:] else [option.summary for option in notes.select_options(names)]
        return Approach(", ".join(names), self.summary.strip() or "".join(summaries), names)

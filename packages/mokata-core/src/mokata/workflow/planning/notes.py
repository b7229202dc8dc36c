"""A run's brainstorm notes. The agent writes them, so they contain no approval."""

from collections.abc import Callable, Iterator
from typing import Any

from mokata.codec import dump_keys, get_key_types, load, suggest
from mokata.errors import InvalidInputError
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.storage.documents import read_document, render_json
from mokata.text import collapse_whitespace

MAX_NOTES_LENGTH = 200_000
_IGNORED_KEYS = (
    "approved",
    "approver",
    "approved_at",
    "events",
    "grounding",
    "impacts",
    "prior_art",
)
"""Keys that are accepted and dropped: a person approves, and mokata computes the others."""


class BrainstormQuestion(Record):
    text: str
    rationale: str = ""
    answer: str = ""


class DesignDecision(Record):
    id: str = ""
    statement: str = ""
    rationale_ref: str = ""
    about_code: tuple[str, ...] = ()
    deferred: object = None


class ApproachOption(Record):
    """An approach under consideration, or a proposed refinement."""

    name: str
    summary: str = ""
    pros: tuple[str, ...] = ()
    cons: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    """The files and symbols that it would change."""
    decisions: tuple[DesignDecision, ...] = ()
    schema_version: int = 1


class Synthesis(Record):
    goal: str = ""
    constraints: tuple[str, ...] = ()
    approaches: tuple[str, ...] = ()
    open_question: str = ""


class DesignFit(Record):
    approach: str = ""
    verdict: str = ""
    risks: tuple[str, ...] = ()
    rationale: str = ""


class Risk(Record):
    text: str
    probe: str = ""
    """The test or check that would catch it."""


class Impact(Record, keys={"test_count": "tests", "same_file_users": "neighbours"}):
    """The code graph's result for one target."""

    target: str
    files: tuple[str, ...] = ()
    """The files that define it. Empty for code that is not written yet."""
    dependents: tuple[str, ...] = ()
    possible: tuple[str, ...] = ()
    """Files with a use that the graph could not resolve."""
    test_count: int = 0
    degraded: bool = False
    """No graph covers it, so this may be wrong or incomplete."""
    same_file_users: tuple[str, ...] = ()
    """The symbols that use it in its own file."""


class NotesDraft(Record):
    """The part of the notes that an agent may send."""

    topic: str = ""
    anchor: str = ""
    """The request, in the person's own words."""
    synthesis: Synthesis | None = None
    questions: tuple[BrainstormQuestion, ...] = ()
    approaches: tuple[ApproachOption, ...] = ()
    chosen: str = ""
    design_fit: frozendict[str, DesignFit] = frozendict()
    strawman: tuple[str, ...] = ()
    """The steps of a first design."""
    risks: tuple[Risk, ...] = ()


class BrainstormNotes(NotesDraft):
    impacts: tuple[Impact, ...] = ()
    entered: str = ""
    """The phase selected with `mokata enter`."""

    def select_options(self, names: tuple[str, ...]) -> tuple[ApproachOption, ...]:
        """Return the approaches whose name is in `names`."""
        return tuple(option for option in self.approaches if option.name in names)

    def select_impacts(self, options: tuple[ApproachOption, ...]) -> tuple[Impact, ...]:
        """Return the impacts of the targets of `options`."""
        targets = {target for option in options for target in option.targets}
        return tuple(impact for impact in self.impacts if impact.target in targets)


def read_notes(project: Project, run: Run) -> BrainstormNotes:
    """Read the notes of `run`, or return empty ones with its topic."""
    return read_document(BrainstormNotes, _get_notes_path(project, run)) or BrainstormNotes(
        topic=run.topic
    )


def save_notes(transaction: Transaction, run: Run, notes: BrainstormNotes) -> None:
    """Save the notes of `run` in `transaction`."""
    transaction.save(_get_notes_path(transaction.project, run), notes)


def parse_notes(data: dict[str, Any]) -> BrainstormNotes:
    """Read a brainstorm as `session_save` takes it and as a bundle holds it."""
    return merge_notes_draft(BrainstormNotes(), data)


def export_notes(notes: BrainstormNotes) -> dict[str, Any]:
    """Serialize the keys of `notes` that an agent may send."""
    return dump_keys(notes, get_key_types(NotesDraft))


def merge_notes_draft(notes: BrainstormNotes, data: dict[str, Any]) -> BrainstormNotes:
    """Merge `data` into `notes`. Questions and approaches accumulate; other keys are replaced."""
    draft = load(
        NotesDraft, {key: data[key] for key in data if key not in _IGNORED_KEYS}, "brainstorm"
    )
    _validate_draft(draft)
    questions = (item.replace(text=collapse_whitespace(item.text)) for item in draft.questions)
    options = (item.replace(name=collapse_whitespace(item.name)) for item in draft.approaches)
    notes = _merge_nonempty_fields(notes, draft).replace(
        questions=_merge_by_key((*notes.questions, *questions), lambda question: question.text),
        approaches=_merge_by_key((*notes.approaches, *options), lambda option: option.name),
    )
    if len(render_json(export_notes(notes))) > MAX_NOTES_LENGTH:
        cause = f"The brainstorm is over {MAX_NOTES_LENGTH:,} characters long."
        raise InvalidInputError(cause, "Save the conclusions, not the whole conversation.")
    return notes


def iter_strings(value: object) -> Iterator[str]:
    """Yield every string in `value` for the secret scan, since JSON escapes could hide a secret."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from iter_strings([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from iter_strings(item)


def _validate_draft(draft: NotesDraft) -> None:
    required = {
        "questions[].text": [question.text for question in draft.questions],
        "approaches[].name": [option.name for option in draft.approaches],
        "approaches[].targets[]": [
            target for option in draft.approaches for target in option.targets
        ],
        "strawman[]": list(draft.strawman),
        "risks[].text": [risk.text for risk in draft.risks],
    }
    for key, texts in required.items():
        if not all(text.strip() for text in texts):
            raise InvalidInputError(f"`brainstorm.{key}` is blank.", "Fill it in, or leave it out.")
    verdicts = ("fits", "risk", "misfit")
    for name, fit in draft.design_fit.items():
        if fit.verdict and fit.verdict not in verdicts:
            cause = f"`brainstorm.design_fit.{name}.verdict` cannot be {fit.verdict!r}."
            raise InvalidInputError(cause, suggest(fit.verdict, verdicts))


def _merge_by_key[R: Record](items: tuple[R, ...], key: Callable[[R], str]) -> tuple[R, ...]:
    merged: dict[str, R] = {}
    for item in items:
        merged[key(item)] = _merge_nonempty_fields(merged.get(key(item), item), item)
    return tuple(merged.values())


def _merge_nonempty_fields[R: Record](old: R, new: Record) -> R:
    """Some models fill in every key, so an empty value erases nothing."""
    changes = {name: value for name, value in vars(new).items() if value}
    for name, value in changes.items():
        if isinstance(value, Record) and getattr(old, name):
            changes[name] = _merge_nonempty_fields(getattr(old, name), value)
    return old.replace(**changes)


def _get_notes_path(project: Project, run: Run) -> str:
    # Not in the run's directory, which is deleted when it ships. A pinned id can be reused.
    return project.get_local_path(f"runs/notes/{run.id}-{run.opened_at:.3f}.json")

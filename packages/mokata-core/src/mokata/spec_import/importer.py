"""`mokata spec import`: converting a file or a directory to drafts."""

import os
from collections.abc import Iterable

from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.govern import write_gate
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.spec_import.documents import parse_spec_document
from mokata.spec_import.drafts import get_draft_path, read_import_drafts
from mokata.spec_import.identity import assign_criterion_ids, compute_text_digest
from mokata.spec_import.layout import SPEC_DOCUMENT_NAMES, get_document_origin, list_spec_documents
from mokata.spec_import.model import DocumentFormat, ImportDraft, SpecDocument
from mokata.specs.corpus import read_corpus
from mokata.specs.model import Criterion, CriterionKind, Spec
from mokata.specs.stored import ImportedCriterion, ImportSource
from mokata.specs.validation import read_spec_text
from mokata.text import format_count, format_list, join_lines

IMPORT_NEXT_STEP = "Map each criterion to a test, or defer it by its id, and emit the spec."
_SUPPORTED_FORMATS_HINT = (
    "mokata looked for Spec Kit's `### User Story 1` with `**Acceptance Scenarios**`, OpenSpec's "
    "`### Requirement:` with `#### Scenario:`, and Kiro's `### Requirement 1` with "
    "`#### Acceptance Criteria` or, in a bug fix, `### Expected Behavior (Correct)`."
)


class ImportResult(Record):
    drafts: tuple[ImportDraft, ...]
    notes: tuple[str, ...]

    @property
    def spec(self) -> Spec:
        """The input for `spec emit`, once tests are mapped."""
        title = format_list(draft.title for draft in self.drafts)
        return Spec(
            title, tuple(criterion for draft in self.drafts for criterion in draft.criteria)
        )

    @property
    def summary(self) -> str:
        criteria = format_count(len(self.spec.criteria), "criterion", "criteria")
        return f"{criteria} in {format_count(len(self.drafts), 'draft')}"

    def as_json(self) -> dict[str, object]:
        """Return the spec as JSON data, with an empty `tests` list."""
        return {**dump(self.spec, defaults=False), "tests": []}

    def render_criteria(self) -> str:
        """Render the criteria of each draft with their source locations."""
        lines = []
        for draft in self.drafts:
            lines.append(f"{draft.title} ({draft.format})")
            for criterion in draft.criteria:
                kind = "" if criterion.kind is CriterionKind.BEHAVIOUR else f" ({criterion.kind})"
                lines += [
                    f"  {criterion.id}{kind}: {criterion.text}",
                    f"      {criterion.source}:{criterion.line}",
                ]
        return join_lines(lines)


class SaveDrafts(Request, keys={"result": "found"}):
    """Drafts are local, and only make `spec emit` stricter, so nobody needs to approve them."""

    tool = "spec_import"
    result: ImportResult

    def plan(self, project: Project, caller: Caller) -> Change:
        result = self.result
        files = {source.file for draft in result.drafts for source in draft.sources}
        new_drafts = {get_draft_path(project, draft): draft for draft in result.drafts}

        def apply(transaction: Transaction) -> None:
            for path, old_draft in read_import_drafts(project).items():
                if path not in new_drafts and files.issuperset(
                    old_source.file for old_source in old_draft.sources
                ):
                    transaction.delete(path)
            for path, draft in new_drafts.items():
                transaction.save(path, draft)

        return Change(
            target=format_list(sorted(files)),
            summary=f"import {result.summary}",
            preview="",
            apply=apply,
            contents=(FileContent("the imported criteria", result.render_criteria()),),
            is_tightening_only=True,
        )


def import_spec(project: Project, caller: Caller, path: str) -> ImportResult:
    """Parse the documents at `path` and save them as local drafts."""
    result = preview_import(project, path)
    write_gate.submit_request(project, caller, SaveDrafts(result))
    return result


def preview_import(project: Project, path: str) -> ImportResult:
    """Parse a file or a directory without writing. `path` may be relative to the project root."""
    path = os.path.join(project.root, path)
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise InvalidInputError(f"There is no file or directory {path}.", "Check the path.")
    path = os.path.realpath(path)
    files = list_spec_documents(path) if os.path.isdir(path) else [path]
    builder = _DraftBuilder(_collect_known_criteria(project))
    for file in files:
        builder.read_document(file, _get_relative_path(project, file))
    if not builder.drafts:
        name = _get_relative_path(project, path)
        if not files:
            cause = f"{name} holds no {', '.join(SPEC_DOCUMENT_NAMES)} or other Markdown file."
            raise InvalidInputError(cause, _SUPPORTED_FORMATS_HINT)
        cause = f"No criterion was found in {name}. {' '.join(builder.notes[:5])}"
        raise InvalidInputError(cause, _SUPPORTED_FORMATS_HINT)
    return ImportResult(tuple(builder.drafts.values()), tuple(builder.notes))


class _DraftBuilder:
    def __init__(self, known_criteria: dict[str, tuple[ImportedCriterion, ...]]) -> None:
        self._known_criteria = known_criteria
        self._used_ids: set[str] = set()
        self.drafts: dict[str, ImportDraft] = {}
        self.notes: list[str] = []

    def read_document(self, file: str, name: str) -> None:
        text = read_spec_text(file, name)
        document = parse_spec_document(text, file.replace(os.sep, "/"))
        if document is None:
            self.notes.append(f"{name} is in no known format.")
            return
        self.notes += (f"{name}, {note}" for note in document.notes)
        if document.entries:
            self._add_document(document, file, name, compute_text_digest(text))
        elif not document.notes:
            self.notes.append(f"{name} ({document.format}) has no scenario or criterion.")

    def _add_document(self, document: SpecDocument, file: str, name: str, digest: str) -> None:
        origin = get_document_origin(file, is_openspec=document.format is DocumentFormat.OPENSPEC)
        identities = assign_criterion_ids(
            document.entries, origin.prefix, self._known_criteria.get(name, ()), self._used_ids
        )
        criteria = (
            Criterion(identity.id, entry.text, entry.kind, source=name, line=entry.line)
            for identity, entry in zip(identities, document.entries, strict=True)
        )
        is_change = origin.prefix != origin.name
        title = origin.name if is_change else document.title or origin.name
        draft = self.drafts.get(origin.directory) or ImportDraft(
            origin.name, title, document.format, (), ()
        )
        self.drafts[origin.directory] = draft.replace(
            criteria=(*draft.criteria, *criteria),
            sources=(*draft.sources, ImportSource(name, digest, tuple(identities))),
        )


def _collect_known_criteria(project: Project) -> dict[str, tuple[ImportedCriterion, ...]]:
    """Group by document. Saved specs come first, since evidence and teammates use their ids."""
    source_groups: Iterable[tuple[ImportSource, ...]] = (
        *(stored.sources for stored in read_corpus(project).specs.values()),
        *(draft.sources for draft in read_import_drafts(project).values()),
    )
    criteria_by_file: dict[str, tuple[ImportedCriterion, ...]] = {}
    for source in (source for sources in source_groups for source in sources):
        criteria_by_file[source.file] = (*criteria_by_file.get(source.file, ()), *source.criteria)
    return criteria_by_file


def _get_relative_path(project: Project, path: str) -> str:
    """No committed file holds an absolute path, so one outside the project begins with `..`."""
    return os.path.relpath(os.path.join(project.root, path), project.root).replace(os.sep, "/")

"""How an imported document has changed since it was imported."""

from collections.abc import Callable, Iterator
from enum import StrEnum

from mokata.records import Record
from mokata.spec_import.identity import assign_criterion_ids, compute_text_digest
from mokata.spec_import.layout import is_in_openspec_change
from mokata.spec_import.model import ImportDraft
from mokata.specs.stored import ImportSource, StoredSpec
from mokata.specs.validation import MAX_SPEC_LENGTH
lazy from mokata.spec_import.documents import parse_spec_document


class ImportDriftKind(StrEnum):
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"
    EDITED = "edited"
    MISSING = "missing"
    UNREADABLE = "unreadable"


_MESSAGE_TEMPLATES = {
    ImportDriftKind.CHANGED: "{} has other words now",
    ImportDriftKind.ADDED: "a criterion was added ({})",
    ImportDriftKind.REMOVED: "{} was removed",
    ImportDriftKind.MOVED: "{} has another title or number, and keeps its id",
    ImportDriftKind.EDITED: "it was edited outside its criteria",
    ImportDriftKind.MISSING: "the file is gone",
    ImportDriftKind.UNREADABLE: "it cannot be compared until it is saved as UTF-8",
}


class ImportDrift(Record):
    kind: ImportDriftKind
    file: str
    line: int = 0
    criterion: str = ""
    """Its id. For one that was added, its title or number."""

    @property
    def alters_criteria(self) -> bool:
        return self.kind not in (ImportDriftKind.MOVED, ImportDriftKind.EDITED)

    @property
    def message(self) -> str:
        location = f"{self.file}:{self.line}" if self.line else self.file
        return f"{location}: {_MESSAGE_TEMPLATES[self.kind].format(self.criterion)}."


def find_import_drift(
    imported: StoredSpec | ImportDraft, read_file: Callable[[str], str | None]
) -> tuple[ImportDrift, ...]:
    """Compare the sources of `imported` with their documents.

    `read_file` returns the text of a project file, or None if it does not exist.
    """
    is_shipped = isinstance(imported, StoredSpec) and imported.shipped is not None
    drifts: list[ImportDrift] = []
    for source in imported.sources:
        # Another clone may lack a file that was outside the project.
        may_be_missing = source.file.startswith("../") or (
            is_shipped and is_in_openspec_change(source.file)
        )
        text = read_file(source.file)
        if text is None:
            if not may_be_missing:
                drifts.append(ImportDrift(ImportDriftKind.MISSING, source.file))
        elif compute_text_digest(text) != source.digest:
            drifts += list(_diff_source(source, text)) or [
                ImportDrift(ImportDriftKind.EDITED, source.file)
            ]
    return tuple(drifts)


def _diff_source(source: ImportSource, text: str) -> Iterator[ImportDrift]:
    if "\0" in text or "\ufffd" in text:
        yield ImportDrift(ImportDriftKind.UNREADABLE, source.file)
        return
    document = parse_spec_document(text[:MAX_SPEC_LENGTH], source.file)
    entries = document.entries if document else ()
    old_criteria = {item.id: item for item in source.criteria}
    for entry, new in zip(
        entries, assign_criterion_ids(entries, "", source.criteria, set()), strict=True
    ):
        old = old_criteria.pop(new.id, None)
        if old is None:
            yield ImportDrift(ImportDriftKind.ADDED, source.file, entry.line, entry.locator)
        elif old != new:
            kind = (
                ImportDriftKind.MOVED
                if old.fingerprint == new.fingerprint
                else ImportDriftKind.CHANGED
            )
            yield ImportDrift(kind, source.file, entry.line, old.id)
    yield from (
        ImportDrift(ImportDriftKind.REMOVED, source.file, criterion=item) for item in old_criteria
    )

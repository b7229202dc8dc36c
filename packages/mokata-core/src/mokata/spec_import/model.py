"""Parsed spec documents, and the drafts that an import saves."""

from enum import StrEnum

from mokata.records import Record
from mokata.specs.model import Criterion, CriterionKind
from mokata.specs.stored import ImportSource


class DocumentFormat(StrEnum):
    SPEC_KIT = "Spec Kit"
    OPENSPEC = "OpenSpec"
    KIRO = "Kiro"
    KIRO_BUGFIX = "Kiro bug fix"


class DocumentEntry(Record):
    """A scenario or an acceptance criterion, as its document has it."""

    locator: str
    """Its number or titles, used as the suffix of its id."""
    line: int
    body: str
    title: str = ""
    kind: CriterionKind = CriterionKind.BEHAVIOUR

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.title, self.body)))


class SpecDocument(Record):
    format: DocumentFormat
    title: str
    entries: tuple[DocumentEntry, ...]
    notes: tuple[str, ...] = ()
    """Messages about content that is not imported or that needs review."""


class ImportDraft(Record):
    """One feature, capability or change. A spec that uses any of it must cover or defer all."""

    name: str
    title: str
    format: DocumentFormat
    criteria: tuple[Criterion, ...]
    sources: tuple[ImportSource, ...]

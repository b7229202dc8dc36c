"""What a change touches, and what that conflicts with."""

from enum import StrEnum

from mokata.records import Record
from mokata.specs.stored import get_spec_name
from mokata.text import collapse_whitespace, quote_argument


class ReachedSymbol(Record):
    """A symbol or a test that the graph links to the change."""

    name: str
    path: str
    """The file that defines the symbol. For a test, that of the changed code which it reaches."""
    origin: str
    """The symbol or file of the change that led here."""
    is_certain: bool = True


class TouchSet(Record):
    files: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    text: str = ""
    changed_tests: tuple[str, ...] = ()
    """The ids that tests had before they were changed, skipped or deleted."""
    reached_symbols: tuple[ReachedSymbol, ...] = ()
    reached_tests: tuple[ReachedSymbol, ...] = ()
    degraded: tuple[str, ...] = ()
    """The files and symbols that only a text search could follow."""
    notes: tuple[str, ...] = ()


class RecordedDecision(Record):
    subject: str
    value: str
    about_code: tuple[str, ...] = ()


class ConflictLink(StrEnum):
    """How a change is linked to a criterion or a decision, strongest first."""

    TEST_CHANGED = "test-changed"
    TEST = "test"
    ANCHOR = "anchor"
    MENTION = "mention"
    FILE = "file"
    WORDS = "words"


class SpecConflict(Record, keys={"explanation": "through"}):
    path: str
    """The spec's file. Empty for a decision."""
    title: str
    """The spec's title, or the decision's subject."""
    criterion: str
    """Empty when the link is to the spec itself."""
    text: str
    link: ConflictLink
    explanation: str
    """The link as a phrase."""
    shipped: bool = False

    @property
    def is_breaking(self) -> bool:
        """Whether the test that proved a shipped criterion has changed."""
        return self.shipped and self.link is ConflictLink.TEST_CHANGED

    @property
    def reference(self) -> str:
        """How `supersedes` names it."""
        return "#".join(filter(None, (get_spec_name(self.path), self.criterion)))

    @property
    def message(self) -> str:
        spec = f'{"shipped" if self.shipped else "open"} spec "{self.title}"'
        if not self.path:
            subject = f'The decision "{self.title}" ({self.text})'
        elif self.criterion:
            subject = f"{self.criterion} of the {spec} ({self.text})"
        else:
            subject = f"The {spec}"
        return collapse_whitespace(f"{subject}: {self.explanation}.")

    @property
    def remedy(self) -> str:
        if not self.path:
            return "If it no longer holds, have the decision superseded in memory."
        return (
            f"If it no longer holds, amend it "
            f"(`mokata spec amend --spec {quote_argument(get_spec_name(self.path))}`), "
            f'or supersede it in the new spec ("supersedes": ["{self.reference}"]).'
        )

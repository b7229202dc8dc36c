"""The values that the shell simulation passes around, and the state of its analysis."""

lazy from collections.abc import Callable

from mokata_hooks.shell.budget import AnalysisBudget

UNKNOWN = "\0"
"""The placeholder for unknown text. No argument or text file contains a NUL."""

MAX_TEXT_LENGTH = 4_000_000
MAX_PROGRAM_LENGTH = 1_500_000
"""Characters of Python, JavaScript, Ruby, Perl or PHP."""
BULK_FILE_COUNT = 3
"""An edit of more files than this is not expected to change every one of them."""

SPECIAL_CHARACTERS = frozenset("'\"\\$`*?[{~(")


type PreparedCommand = Callable[[Stream], Outcome]
"""A command that is ready to run on its input."""


class JumpSignal(Exception):
    def __init__(self, kind: str, value: object = None) -> None:
        self.kind = kind
        """The keyword: `exit`, `raise`, `return`, `break` or `continue`."""
        self.value = value


def limit_text(text: str) -> str:
    """Return `text`, or UNKNOWN if it is longer than MAX_TEXT_LENGTH."""
    return text if len(text) <= MAX_TEXT_LENGTH else UNKNOWN


def join_fragments(*fragments: str) -> str:
    """Build a partly known text: each of `fragments` is followed by UNKNOWN."""
    return UNKNOWN.join((*fragments, ""))


def split_lines(text: str) -> list[str]:
    """Split `text` at line feeds only, and keep them."""
    *lines, rest = text.split("\n")
    return [line + "\n" for line in lines] + ([rest] if rest else [])


class Stream:
    """Text on a pipe, computed only when it is read."""

    def __init__(self, source: str | Callable[[], str]) -> None:
        self._source = source

    def peek(self) -> str:
        """Return the remaining text without consuming it."""
        if not isinstance(self._source, str):
            self._source = limit_text(self._source())
        return self._source

    def read(self, until: str = "") -> str:
        """Consume all of the text, or up to and including the first `until`."""
        text = self.peek()
        end = text.find(until) + 1 if until and until in text else len(text)
        self._source = text[end:] or (UNKNOWN if text.endswith(UNKNOWN) else "")
        return text[:end]


class Outcome:
    """Whether a command succeeds (None if unknown), and its output."""

    def __init__(
        self, succeeds: bool | None = None, output: str | Callable[[], str] = UNKNOWN
    ) -> None:
        self.succeeds = succeeds
        self.output = Stream(output)


class AnalysisState:
    """The budget and the flags that the virtual file system shares with the interpreter."""

    def __init__(self, cwd: str, budget: AnalysisBudget) -> None:
        self.budget = budget
        self.consume = budget.consume
        self.cwd = cwd
        self.write_attempts = 0
        """Grows whenever the command tries to change a file, whether or not that will work."""
        # Three reasons to compare the tree afterwards, the most serious first.
        self.has_unmodeled_effects = False
        """It may change files in a way that the model does not show."""
        self.has_skipped = False
        """Some part of it was not examined: it is not expected to run, or cannot be read."""
        self.depends_on_success = False
        """If a step fails, later ones may still run, and write to other paths than predicted."""

        self.is_opaque = False
        """An unknown program has run, so the disk may no longer be as it is now."""
        self.conditional_depth = 0
        """Above zero inside a branch that may not be taken."""

    def mark_opaque(self) -> Outcome:
        """Record that an unknown program has run, and return its unknown outcome."""
        self.is_opaque = self.has_unmodeled_effects = True
        return Outcome()

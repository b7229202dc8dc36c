"""Claims in a documentation page, and findings for those that contradict the code."""

import re
from enum import StrEnum

from mokata.docsync.pages import DocsPage
from mokata.records import Record

_HISTORY_CUE_PATTERN = re.compile(
    r"\b(?:old|older|former\w*|previous\w*|earlier|legacy|used to|no longer|instead of|was|were"
    r"|removed|renamed|deleted|moved|deprecated|replace[sd]|downgrade|another author's)\b",
    re.IGNORECASE,
)
_EXAMPLE_CUE_PATTERN = re.compile(
    r"\b(?:e\.g|examples?|instance|such as|like|say|suppose|imagine|if|would|could|might|your"
    r"|creat\w+|generat\w+|writes?|written|saves?|saved|add|adding|named|called|new)\b",
    re.IGNORECASE,
)


class FindingSeverity(StrEnum):
    BLOCKING = "Blocking"
    MINOR = "Minor"
    INFO = "Info"


class FindingKind(StrEnum):
    """The kind of reference that is stale."""

    ANCHOR = "anchor"
    COMMAND = "command"
    COUNT = "count"
    ENCODING = "encoding"
    FLAG = "flag"
    INSTALL = "install"
    LINK = "link"
    PATH = "path"
    SYMBOL = "symbol"
    VERSION = "version"


class DocsFinding(Record):
    severity: FindingSeverity
    kind: FindingKind
    path: str
    line: int
    section: str
    message: str
    position: int
    text: str
    """The stale text, which starts at `position`."""
    replacement: str = ""
    """Empty unless the correct text is certain."""


class PageClaim(Record):
    """A span of page text that a check compares with the code."""

    page: DocsPage
    position: int
    text: str

    @property
    def is_history(self) -> bool:
        """Whether its sentence describes the past, and so may name removed code."""
        return self._matches_sentence(_HISTORY_CUE_PATTERN)

    @property
    def is_example(self) -> bool:
        """Whether its sentence may describe the reader's files or hypothetical ones."""
        return self._matches_sentence(_EXAMPLE_CUE_PATTERN)

    def _matches_sentence(self, pattern: re.Pattern[str]) -> bool:
        return bool(
            pattern.search(self.page.plain_prose[self.page.get_sentence_slice(self.position)])
        )

    def to_finding(
        self, severity: FindingSeverity, kind: FindingKind, message: str, replacement: str = ""
    ) -> DocsFinding:
        """Build the finding that reports this claim as stale."""
        page, position = self.page, self.position
        location = (page.path, page.get_line_number(position), page.get_section_title(position))
        return DocsFinding(severity, kind, *location, message, position, self.text, replacement)

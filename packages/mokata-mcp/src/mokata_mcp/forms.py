"""The approval form, laid out so that a client displays the complete preview."""

from collections.abc import Iterator
from enum import Enum, auto
from textwrap import wrap
from typing import Any
from unicodedata import east_asian_width

from mcp import types

from mokata.govern import Proposal
from mokata.records import Record
from mokata.text import escape_control_characters
from mokata_mcp.results import replace_surrogates

MAX_MESSAGE_LENGTH, MAX_LINE_COUNT = 3000, 40
DECISION_FIELD, END_MARKER = "decision", "(end)"

# Claude Code shows three lines of a message, and one line of each field. So it also gets the
# preview as numbered fields, short enough for a terminal of 80 columns.
_TRUNCATING_CLIENT = "claude-code"
_ROW_WIDTH = 56


class FormAnswer(Enum):
    APPROVED = auto()
    DECLINED = auto()
    EDITED = auto()
    NONE = auto()


# Approval comes last, since some clients put the cursor on the first choice.
_CHOICES = {"decline": FormAnswer.DECLINED, "approve": FormAnswer.APPROVED}


class ApprovalForm(Record):
    message: str
    rows: dict[str, str]

    @classmethod
    def from_proposal(cls, proposal: Proposal, client: str) -> ApprovalForm | None:
        """Build the form, or return None if the preview is too long. It is never truncated."""
        summary, preview = (
            replace_surrogates(escape_control_characters(t))
            for t in (proposal.summary, proposal.preview)
        )
        # Some clients silently truncate text that does not fit the terminal.
        preview += f"\n{END_MARKER}"
        notice = f"Read down to {END_MARKER}. If it is cut off, use `mokata approve {proposal.id}`."
        message = f"mokata asks you to approve: {summary}\n{notice}\n\n{preview}"
        if len(message) > MAX_MESSAGE_LENGTH or message.count("\n") >= MAX_LINE_COUNT:
            return None
        rows = _wrap_rows(preview) if client == _TRUNCATING_CLIENT else ()
        return cls(message, {f"line{number}": row for number, row in enumerate(rows, 1)})

    @property
    def schema(self) -> dict[str, Any]:
        fields: dict[str, object] = {
            key: {"type": "string", "title": key.removeprefix("line"), "default": row}
            for key, row in self.rows.items()
        }
        fields[DECISION_FIELD] = {"type": "string", "title": "Decision", "enum": list(_CHOICES)}
        return {"type": "object", "properties": fields, "required": [DECISION_FIELD]}

    def parse_reply(self, reply: object) -> FormAnswer:
        """Classify `reply`. An unattended client may decline, so only a submitted form counts."""
        if not (isinstance(reply, types.ElicitResult) and reply.action == "accept"):
            return FormAnswer.NONE
        values = reply.content or {}
        if any(str(values.get(key, row)).strip() != row.strip() for key, row in self.rows.items()):
            # The person may assume that the edit is part of what they approve.
            return FormAnswer.EDITED
        return _CHOICES.get(str(values.get(DECISION_FIELD)), FormAnswer.NONE)


def _wrap_rows(text: str) -> Iterator[str]:
    for line in text.splitlines():
        has_wide_characters = any(east_asian_width(character) in "WF" for character in line)
        width = _ROW_WIDTH // 2 if has_wide_characters else _ROW_WIDTH
        yield from wrap(line, width, subsequent_indent="    ", break_on_hyphens=False)

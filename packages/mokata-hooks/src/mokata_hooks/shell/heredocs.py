"""Extract heredocs from a command line before it is parsed.

The bash grammar ends a heredoc at any line that starts like its delimiter, and cannot read one that
is followed by `;` or by a second heredoc. So each is replaced by a redirect from a generated name,
and the parser only has to confirm that a redirect is valid there.
"""

import re

from mokata.records import Record
from mokata_hooks.shell.budget import AnalysisBudget

OPERATOR_PATTERN = re.compile(
    r"""(?<!<)<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s'"\\;&|<>()`])+)|(?<!\\)\n"""
)


class Heredoc(Record):
    name: str
    position: int
    """The offset of its operator in the original text."""

    body: str
    expands: bool
    """Its delimiter has no quotes, and its body has something to expand."""


def extract_heredocs(
    text: str, budget: AnalysisBudget, first_index: int, ignored: set[int], allows_unclosed: bool
) -> tuple[str, list[Heredoc]]:
    """Replace each heredoc whose position is not in `ignored` with a redirect.

    One without a closing delimiter needs `allows_unclosed`: it is usually a quoted shift operator.
    """
    parts: list[str] = []
    heredocs: list[Heredoc] = []
    copied_end = search_start = resume_index = 0
    last_lines = _index_lines(text)
    while match := OPERATOR_PATTERN.search(text, search_start):
        search_start = match.end()
        if match[0] == "\n":
            if resume_index:
                parts.append(text[copied_end:search_start])
                copied_end = search_start = resume_index
                resume_index = 0
            continue
        if match.start() in ignored:
            continue
        budget.consume(0)
        delimiter = re.sub(r"""\\(.)|['"]""", r"\1", match[2])
        # Without this index, each of many `<<` operators would search the rest of the text.
        may_close = last_lines.get(delimiter.lstrip("\t"), -1) >= search_start
        if not (may_close or allows_unclosed):
            continue
        start = resume_index or _find_next_line(text, match.end())
        end = _find_delimiter(text, start, delimiter, bool(match[1]))
        if end is None and not allows_unclosed:
            continue
        body, resume_index = (
            (text[start : end[0]], end[1]) if end else (text[start:] + "\n", len(text))
        )
        if match[1]:
            body = re.sub(r"(?m)^\t+", "", body)
        name = f"__heredoc_{first_index + len(heredocs)}__"
        expands = delimiter == match[2] and any(char in body for char in "$`\\")
        heredocs.append(Heredoc(name, match.start(), body, expands))
        parts.append(f"{text[copied_end : match.start()]}<{name}")
        copied_end = search_start
    return "".join(parts) + text[copied_end:], heredocs


def _index_lines(text: str) -> dict[str, int]:
    """Map each line, without leading tabs, to the offset of its last occurrence."""
    offsets, offset = {}, 0
    for line in text.split("\n"):
        offsets[line.lstrip("\t")] = offset
        offset += len(line) + 1
    return offsets


def _find_next_line(text: str, index: int) -> int:
    end = text.find("\n", index)
    while end > 0 and text[end - 1] == "\\":
        end = text.find("\n", end + 1)
    return end + 1 or len(text)


def _find_delimiter(
    text: str, index: int, delimiter: str, strips_tabs: bool
) -> tuple[int, int] | None:
    """Return the start and end offsets of the closing line."""
    while (match_index := text.find(delimiter, index)) >= 0 and index < len(text):
        start = text.rfind("\n", 0, match_index) + 1
        end = text.find("\n", match_index) + 1 or len(text)
        line = text[start:end].removesuffix("\n")
        if (line.lstrip("\t") if strips_tabs else line) == delimiter:
            return start, end
        index = end
    return None

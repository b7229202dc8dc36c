"""A Markdown or reStructuredText page, split into prose and code.

Each view of a page has the length of its text, with all other characters masked. An offset is
therefore the same in every view and in the file.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from mokata.records import Record

PAGE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst")

_FENCED_BLOCK_PATTERN = re.compile(
    r"^[ \t>]*(?:[-*] +)?(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})"
    r".*?(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_INDENTED_BLOCK_PATTERN = re.compile(
    r"\n *\n(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+\.) ).*\n(?: *\n)*)+"
)
_LITERAL_BLOCK_PATTERN = re.compile(
    r"^(?P<indent> *)(?:\.\. (?:code|sourcecode|doctest|test|parsed)[\w-]*::.*|(?!\.\. )\S.*:: *)\n"
    r"(?P<body>(?:(?P=indent) .*\n| *\n)+)",
    re.MULTILINE,
)
_UNRENDERED_PATTERN = re.compile(r"\A ?--- *\n.*?\n--- *\n|<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE_SPAN_PATTERN = re.compile(r"(?<!`)(`{1,3})(?!`)((?:[^\n]|\n(?!\s*\n)){1,400}?)(?<!`)\1(?!`)")
_ROLE_PATTERN = re.compile(r"[:{]([\w-]+)[:}]$")
_CODE_ROLES = ("attr", "class", "code", "data", "exc", "file", "func", "meth", "mod", "obj")
_HEADING_PATTERN = re.compile(
    r"^ {0,3}(#{1,6}) +(.+)$|^(\S.*)\n(?:={3,}|-{3,}|~{3,}) *$", re.MULTILINE
)
_SENTENCE_END_PATTERN = re.compile(r"[.!?] +(?=[A-Z])|[.!?] *\n|\n\s*\n|\n(?= *(?:[-*|#]|\d+\. ))")


class Fragment(Record):
    start: int
    text: str


class Heading(Record):
    start: int
    level: int
    title: str


class DocsPage:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = re.sub("^\ufeff", " ", text).replace("\r\n", " \n").replace("\r", "\n")
        self.is_rst = path.lower().endswith(".rst")

    @cached_property
    def blocks(self) -> tuple[Fragment, ...]:
        if self.is_rst:
            return tuple(
                Fragment(m.start("body"), m["body"])
                for m in _LITERAL_BLOCK_PATTERN.finditer(self.text)
            )
        fenced = [Fragment(m.start(), m[0]) for m in _FENCED_BLOCK_PATTERN.finditer(self.text)]
        unfenced_text = _mask_fragments(self.text, fenced, "\0")
        return (
            *fenced,
            *(Fragment(m.start(), m[0]) for m in _INDENTED_BLOCK_PATTERN.finditer(unfenced_text)),
        )

    @cached_property
    def prose(self) -> str:
        """The text without blocks of code, front matter and comments."""
        text = _mask_fragments(self.text, self.blocks)
        return _mask_fragments(
            text, [Fragment(m.start(), m[0]) for m in _UNRENDERED_PATTERN.finditer(text)]
        )

    @cached_property
    def spans(self) -> tuple[Fragment, ...]:
        """The inline code spans."""
        matches = (m for m in _CODE_SPAN_PATTERN.finditer(self.prose) if self._is_code(m))
        return tuple(Fragment(m.start(2), m[2]) for m in matches)

    def _is_code(self, span: re.Match[str]) -> bool:
        """Return whether `span` is code rather than the label of a Sphinx cross-reference."""
        if role := _ROLE_PATTERN.search(self.prose[max(span.start() - 20, 0) : span.start()]):
            return role[1] in _CODE_ROLES
        return not self.is_rst or len(span[1]) == 2

    @cached_property
    def plain_prose(self) -> str:
        """The prose without its inline code spans."""
        return _mask_fragments(self.prose, self.spans)

    @cached_property
    def headings(self) -> tuple[Heading, ...]:
        return tuple(
            Heading(m.start(), len(m[1] or "##"), (m[2] or m[3]).strip())
            for m in _HEADING_PATTERN.finditer(self.prose)
        )

    @cached_property
    def _sentence_ends(self) -> list[int]:
        return [
            0,
            *(m.end() for m in _SENTENCE_END_PATTERN.finditer(self.plain_prose)),
            len(self.text),
        ]

    def get_line_number(self, position: int) -> int:
        """Return the 1-based number of the line that contains `position`."""
        return self.text.count("\n", 0, position) + 1

    def get_section_title(self, position: int) -> str:
        """Return the title of the last heading at or before `position`, or ""."""
        return next((h.title for h in reversed(self.headings) if h.start <= position), "")

    def get_section_end(self, heading: Heading) -> int:
        """Return the offset at which the section under `heading` ends."""
        later_headings = (
            h for h in self.headings if h.start > heading.start and h.level <= heading.level
        )
        return next((h.start for h in later_headings), len(self.text))

    def get_sentence_slice(self, position: int) -> slice:
        """Return the offsets of the sentence that contains `position`."""
        end_index = bisect_right(self._sentence_ends, position)
        return slice(self._sentence_ends[end_index - 1], self._sentence_ends[end_index])


def _mask_fragments(text: str, fragments: Iterable[Fragment], filler: str = " ") -> str:
    characters = list(text)
    for fragment in fragments:
        characters[fragment.start : fragment.start + len(fragment.text)] = re.sub(
            ".", filler, fragment.text
        )
    return "".join(characters)

"""A Markdown document as a flat list of blocks, each with its line."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count
from unicodedata import normalize

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mokata.records import Record
from mokata.text import collapse_whitespace

_COMMENT_PATTERN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MARKUP_PATTERN = re.compile(r"(`+[^`\n]+`+)|<!--[^<>]*-->|\*\*(?=\S)|(?<=\S)\*\*|^\[[ xX]\] ")
# CommonMark runs `2.1 ...` and `2.2 ...` on adjacent lines together, but writers mean two items.
_ITEM_NUMBER_PATTERN = re.compile(
    r"(?:\*\*)?(\d+(?:\.\d+)+[a-z]?|\d{1,9}(?=[.)]))[.):]?(?:\*\*)?[.:]?\s+(?=\S)"
)
_BOLD_LABEL_PATTERN = re.compile(r"\*\*[^*]+(:\*\*|\*\*:)|\*\*(FR|NFR)-\d")
TABLE_ROW_MARKER = "|"


class MarkdownBlock(Record):
    line: int
    text: str
    """On one line, without comments or bold marks. Code keeps its lines."""
    heading_level: int = 0
    depth: int = 0
    """How many list items it is in."""
    marker: str = ""
    """What starts an item: its number, `-`, or `|` for a table's row."""
    is_code: bool = False
    bold_span_count: int = 0

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def is_numbered(self) -> bool:
        return self.marker[:1].isdigit()


def parse_markdown_blocks(text: str) -> list[MarkdownBlock]:
    """Parse `text` into its headings and non-empty blocks."""
    # Pasted text brings no-break spaces, after which Markdown would see no list or heading.
    text = normalize("NFC", text).replace("\xa0", " ")
    return [
        block for block in _iter_blocks(text, 1, html=True) if block.text or block.heading_level
    ]


def join_block_text(blocks: Iterable[MarkdownBlock]) -> str:
    """Join the text of `blocks` into one line."""
    return collapse_whitespace(" ".join(block.text for block in blocks))


def iter_sections(
    blocks: list[MarkdownBlock], level: int
) -> Iterator[tuple[MarkdownBlock, list[MarkdownBlock]]]:
    """Yield each heading of `level` or higher, with the blocks up to the next such heading."""
    starts = [index for index, block in enumerate(blocks) if 0 < block.heading_level <= level]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        yield blocks[start], blocks[start + 1 : end]


@cache
def _get_parser(*, html: bool) -> MarkdownIt:
    # In specs, indented text is not code, and `---` under a line is a rule and makes no heading.
    parser = MarkdownIt("commonmark", {"html": html}).enable("table")
    return parser.disable(["code", "lheading", "reference", "inline", "text_join"])


def _iter_blocks(text: str, first_line: int, *, html: bool) -> Iterator[MarkdownBlock]:
    depth, marker, heading = 0, "", 0
    tokens = _get_parser(html=html).parse(text)
    for index, token in enumerate(tokens):
        line = first_line + (token.map[0] if token.map else 0)
        match token.type:
            case "list_item_open":
                depth, marker = depth + 1, token.info or "-"
            case "list_item_close":
                depth, marker = depth - 1, ""
            case "heading_open":
                heading = int(token.tag[1])
            case "fence":
                yield MarkdownBlock(line + 1, token.content.strip("\n"), depth=depth, is_code=True)
            case "html_block":
                inner = _iter_blocks(_strip_html(token.content), line, html=False)
                yield from (block.replace(depth=block.depth + depth) for block in inner)
            case "inline" if heading:
                yield MarkdownBlock(line, _strip_markup(token.content), heading)
                heading = 0
            case "tr_open" if tokens[index + 1].type == "td_open":
                yield MarkdownBlock(
                    line, _format_table_row(tokens, index), depth=depth + 1, marker=TABLE_ROW_MARKER
                )
            case "inline" if tokens[index - 1].type == "paragraph_open":
                yield from _split_paragraph(token, line, depth, marker)
                marker = ""


def _strip_html(text: str) -> str:
    """Remove comments and layout tags, since Markdown continues after and inside them."""
    uncommented = _COMMENT_PATTERN.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    return re.sub(r"</?(details|summary|div|p|br|a|hr)\b[^<>\n]*>", "", uncommented)


def _format_table_row(tokens: list[Token], start: int) -> str:
    end = next(index for index in count(start) if tokens[index].type == "tr_close")
    return " | ".join(
        _strip_markup(cell.content) for cell in tokens[start:end] if cell.type == "inline"
    )


def _split_paragraph(
    token: Token, first_line: int, depth: int, marker: str
) -> Iterator[MarkdownBlock]:
    """A line that begins with a number or a bold label begins a block of its own."""
    lines = [line.strip() for line in token.content.split("\n")]
    starts = [
        index for index, line in enumerate(lines) if not index or _is_block_start(line, depth)
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        text = " ".join(lines[start:end])
        block = MarkdownBlock(first_line + start, _strip_markup(text), 0, depth, marker)
        if (marker or not depth) and (number := _ITEM_NUMBER_PATTERN.match(text)):
            block = MarkdownBlock(
                block.line, _strip_markup(text[number.end() :]), 0, depth or 1, number[1]
            )
        yield block.replace(bold_span_count=text.count("**") // 2)


def _is_block_start(line: str, depth: int) -> bool:
    return not depth and bool(_ITEM_NUMBER_PATTERN.match(line) or _BOLD_LABEL_PATTERN.match(line))


def _strip_markup(text: str) -> str:
    return collapse_whitespace(_MARKUP_PATTERN.sub(r"\1", text))

"""Kiro's `requirements.md` for a feature, and its `bugfix.md`."""

import re
from collections import Counter

from mokata.spec_import.acceptance import EARS_KEYWORD_PATTERN, parse_scenarios
from mokata.spec_import.markdown import MarkdownBlock, join_block_text
from mokata.spec_import.model import DocumentEntry
from mokata.specs.model import CriterionKind

KIRO_HEADING_PATTERN = re.compile(r"\W*(requirement \d|requirements document)", re.IGNORECASE)
KIRO_BUGFIX_HEADING_PATTERN = re.compile(
    r"bugfix requirements|(unchanged|expected) behaviou?r \(", re.IGNORECASE
)
KIRO_REQUIREMENT_PATTERN = re.compile(r"\W*(requirement|req|r)[ -]?\d", re.IGNORECASE)
_PART_PATTERN = re.compile(r"(current|expected|unchanged) behaviou?r", re.IGNORECASE)
_PART_NUMBERS = {"current": "1", "expected": "2", "unchanged": "3"}
_KINDS_BY_PART = {"2": CriterionKind.BEHAVIOUR, "3": CriterionKind.KEEP}
"""By the part of a bug fix. The first part describes the defect, and holds no criteria."""


def parse_kiro_entries(blocks: list[MarkdownBlock]) -> list[DocumentEntry]:
    """Parse the acceptance criteria of a Kiro `requirements.md`."""
    return parse_scenarios(blocks, KIRO_REQUIREMENT_PATTERN, "")


def is_translated_kiro_document(blocks: list[MarkdownBlock], path: str) -> bool:
    """Return whether `blocks` has criteria, and either EARS keywords or a `.kiro/` path.

    Numbered lists alone are not enough, since any document may have them.
    """
    entries = parse_kiro_entries(blocks)
    has_keywords = any(EARS_KEYWORD_PATTERN.search(entry.text) for entry in entries)
    return bool(entries) and (has_keywords or ".kiro/" in path)


def parse_kiro_bugfix(blocks: list[MarkdownBlock]) -> list[DocumentEntry]:
    """Parse the expected and unchanged behaviors of a Kiro `bugfix.md`."""
    entries = []
    clause_counts: Counter[str] = Counter()
    for part, item in _collect_clauses(blocks):
        clause_counts[part] += 1
        first = item[0]
        number = first.marker if "." in first.marker else f"{part}.{clause_counts[part]}"
        if part in _KINDS_BY_PART:
            entries.append(
                DocumentEntry(number, first.line, join_block_text(item), kind=_KINDS_BY_PART[part])
            )
    return entries


def _collect_clauses(blocks: list[MarkdownBlock]) -> list[tuple[str, list[MarkdownBlock]]]:
    """Return the part number and the blocks, nested ones included, of each clause."""
    clauses: list[tuple[str, list[MarkdownBlock]]] = []
    part, level, is_open = "", 0, False
    # With translated headings, only a clause's number identifies its part.
    has_part_headings = any(
        block.heading_level and _PART_PATTERN.search(block.text) for block in blocks
    )
    for block in blocks:
        part_match = (
            _PART_PATTERN.search(block.text)
            if block.heading_level or len(block.text) < 50
            else None
        )
        if part_match and not block.marker:
            part, level, is_open = (
                _PART_NUMBERS[part_match[1].lower()],
                block.heading_level or 6,
                False,
            )
        elif block.heading_level:
            part, is_open = part if block.heading_level > level else "", False
        elif is_open and _is_nested_block(clauses[-1][1][0], block):
            clauses[-1][1].append(block)
        else:
            is_open = bool(block.marker and part) or (not has_part_headings and "." in block.marker)
            if is_open:
                clauses.append((part or block.marker.partition(".")[0], [block]))
    return clauses


def _is_nested_block(first: MarkdownBlock, block: MarkdownBlock) -> bool:
    if "." in block.marker:
        return False
    is_under_number = "." in first.marker and block.depth > 0
    return block.is_code or is_under_number or block.depth >= first.depth + bool(block.marker)

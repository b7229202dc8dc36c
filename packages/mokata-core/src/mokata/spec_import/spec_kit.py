"""Spec Kit's `spec.md`: the acceptance scenarios of its stories, and its requirements."""

import re
from collections.abc import Iterator

from mokata.spec_import.acceptance import parse_scenarios
from mokata.spec_import.markdown import MarkdownBlock, iter_sections, join_block_text
from mokata.spec_import.model import DocumentEntry

SPEC_KIT_HEADING_PATTERN = re.compile(
    r"\W*(feature specification|user scenarios|user story \d)", re.IGNORECASE
)
SPEC_KIT_STORY_PATTERN = re.compile(r"\W*(user story \d|us-?\d)|.*\bP\d\W*$", re.IGNORECASE)
_REQUIREMENT_PATTERN = re.compile(
    r"((?!SC-)[A-Z]{2,4}-(?:[A-Z]+-)?\d+(?:\.\d+)*[A-Za-z]?)\b"
    r"\s*(\([^)]*\)|\[[^\]]*\])?\s*([:.|\uff1a\u2013\u2014-]?)\s*"
)
_SUCCESS_CRITERION_PATTERN = re.compile(r"SC-\d+")


def parse_spec_kit_entries(blocks: list[MarkdownBlock]) -> list[DocumentEntry]:
    """Return an entry for each acceptance scenario and requirement, in line order."""
    requirements = list(_iter_requirements(blocks))
    used_lines = {block.line for parts in requirements for block in parts}
    other_blocks = [
        block for block in blocks if block.heading_level or block.line not in used_lines
    ]
    entries = [
        *parse_scenarios(other_blocks, SPEC_KIT_STORY_PATTERN, "US"),
        *map(_build_requirement_entry, requirements),
    ]
    return sorted(entries, key=lambda entry: entry.line)


def iter_spec_kit_notes(blocks: list[MarkdownBlock], entries: list[DocumentEntry]) -> Iterator[str]:
    """Yield notes on the edge cases and success criteria, which are not imported."""
    used_lines = {entry.line for entry in entries}
    for heading, body in iter_sections(blocks, 3):
        cases = (block for block in body if block.marker and block.line not in used_lines)
        # The template asks questions here, but many writers state what must happen.
        if "edge case" in heading.text.lower() and any(not b.text.endswith("?") for b in cases):
            yield f"line {heading.line}: edge cases are not imported. Add any that needs a test."
    if lines := [block.line for block in blocks if _SUCCESS_CRITERION_PATTERN.match(block.text)]:
        yield f"line {lines[0]}: success criteria (SC-...) are outcomes, and are not imported."


def _iter_requirements(blocks: list[MarkdownBlock]) -> Iterator[list[MarkdownBlock]]:
    """Yield the blocks of each requirement, nested ones included."""
    parts: list[MarkdownBlock] = []
    section = ""
    for block in [*blocks, MarkdownBlock(0, "", heading_level=1)]:
        section = block.text.lower() if 0 < block.heading_level <= 2 else section
        is_start = _is_requirement_start(block, section)
        if parts and not (is_start or block.heading_level) and _is_part_of(parts, block):
            parts.append(block)
            continue
        if parts:
            yield parts
        parts = [block] if is_start else []


def _is_requirement_start(block: MarkdownBlock, section: str) -> bool:
    """In some sections `FR-001` is only a reference. Under Requirements, any prefix counts."""
    label = None if block.is_code else _REQUIREMENT_PATTERN.match(block.text)
    if not label or re.search(r"clarifications|traceab|checklist|coverage|change ?log", section):
        return False
    if "FR-" in label[1]:
        return bool(label[3] or block.bold_span_count)
    return bool("requirements" in section and label[3] and block.bold_span_count)


def _is_part_of(parts: list[MarkdownBlock], block: MarkdownBlock) -> bool:
    first = parts[0]
    if first.heading_level:
        return len(parts) == 1
    return block.depth >= first.depth + bool(block.marker) and block.depth > 0


def _build_requirement_entry(parts: list[MarkdownBlock]) -> DocumentEntry:
    label = _REQUIREMENT_PATTERN.match(parts[0].text)
    assert label
    return DocumentEntry(
        label[1], parts[0].line, join_block_text(parts)[label.end() :].strip(), label[2] or ""
    )

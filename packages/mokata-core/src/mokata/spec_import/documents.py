"""Detecting the format of a spec document, and parsing it."""

import re
from collections.abc import Iterator

from mokata.spec_import import kiro, openspec, spec_kit
from mokata.spec_import.acceptance import find_empty_sections
from mokata.spec_import.markdown import MarkdownBlock, parse_markdown_blocks
from mokata.spec_import.model import DocumentEntry, DocumentFormat, SpecDocument
from mokata.text import format_list

_PARSERS = {
    DocumentFormat.OPENSPEC: openspec.parse_openspec_entries,
    DocumentFormat.KIRO_BUGFIX: kiro.parse_kiro_bugfix,
    DocumentFormat.KIRO: kiro.parse_kiro_entries,
    DocumentFormat.SPEC_KIT: spec_kit.parse_spec_kit_entries,
}
_OWNER_PATTERNS = {
    DocumentFormat.KIRO: kiro.KIRO_REQUIREMENT_PATTERN,
    DocumentFormat.SPEC_KIT: spec_kit.SPEC_KIT_STORY_PATTERN,
}
_PLACEHOLDER_PATTERN = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_EXAMPLE_PATTERN = re.compile(r"e\.g\.[^\]>]*")
_TEMPLATE_WORDS = frozenset(
    """
    given when then and if while where the system users shall must be able to continue is included
    initial state action expected outcome specific capability key interaction data requirement
    behavior event condition precondition trigger response result actor name scenario feature
    correct incorrect existing
    """.split()  # noqa: SIM905
)
_OPEN_QUESTION_PATTERN = re.compile(
    r"\[(NEEDS CLARIFICATION|initial state\]|action\]|expected outcome\])"
)
_TITLE_BOILERPLATE_PATTERN = re.compile(
    r"(?i)^(feature specification|(bugfix )?requirements( document)?|spec delta|delta for)\b[\s:-]*"
    r"|\s+specification( delta)?$"
)


def parse_spec_document(text: str, path: str) -> SpecDocument | None:
    """Parse `text`, or return None if it is in no known format."""
    blocks = parse_markdown_blocks(text)
    format_ = _detect_format(blocks, path.lower())
    if format_ is None:
        return None
    entries = _PARSERS[format_](blocks)
    empty_sections = (
        find_empty_sections(blocks, entries, _OWNER_PATTERNS[format_])
        if format_ in _OWNER_PATTERNS
        else []
    )
    unfilled = [entry for entry in entries if _is_unfilled(entry)]
    entries = [entry for entry in entries if not _is_unfilled(entry)]
    open_questions = [entry for entry in entries if _OPEN_QUESTION_PATTERN.search(entry.text)]
    if unfilled and open_questions == entries:  # the template's own examples of open questions
        unfilled, entries, open_questions = [*unfilled, *entries], [], []
    notes = [
        *_format_note(
            empty_sections, "no criterion could be read under this heading. Add any by hand."
        ),
        *_format_note([entry.line for entry in unfilled], "an unfilled template, left out."),
        *_format_note(
            [entry.line for entry in open_questions], "an open question, to settle before emit."
        ),
        *(
            openspec.iter_openspec_notes(blocks)
            if format_ is DocumentFormat.OPENSPEC
            else spec_kit.iter_spec_kit_notes(blocks, entries)
        ),
    ]
    title = next((block.text for block in blocks if block.heading_level == 1), "")
    title = _TITLE_BOILERPLATE_PATTERN.sub("", title)
    title = "" if _PLACEHOLDER_PATTERN.fullmatch(title) else title
    return SpecDocument(format_, title, tuple(entries), tuple(notes))


def _detect_format(blocks: list[MarkdownBlock], path: str) -> DocumentFormat | None:
    """Detect by headings. The file name decides only if the headings were translated."""
    headings = [block.text for block in blocks if block.heading_level]
    name = path.rpartition("/")[2]
    has_scenarios = any(map(openspec.is_scenario_heading, headings))
    is_openspec = any(map(openspec.is_openspec_heading, headings)) or (
        "openspec/" in path and has_scenarios
    )
    if is_openspec and (has_scenarios or name != "requirements.md"):
        return DocumentFormat.OPENSPEC
    if name == "bugfix.md" or any(map(kiro.KIRO_BUGFIX_HEADING_PATTERN.search, headings)):
        return DocumentFormat.KIRO_BUGFIX if kiro.parse_kiro_bugfix(blocks) else None
    is_kiro = any(map(kiro.KIRO_HEADING_PATTERN.match, headings))
    if any(map(spec_kit.SPEC_KIT_HEADING_PATTERN.match, headings)) and not (
        is_kiro and name != "spec.md"
    ):
        return DocumentFormat.SPEC_KIT
    if is_kiro or (name == "requirements.md" and kiro.is_translated_kiro_document(blocks, path)):
        return DocumentFormat.KIRO
    has_requirements = any(block.text.startswith("FR-001") for block in blocks)
    return DocumentFormat.SPEC_KIT if name == "spec.md" and has_requirements else None


def _is_unfilled(entry: DocumentEntry) -> bool:
    """Return whether `entry` has only template words. Filled entries may keep the brackets."""
    text = entry.body or entry.title
    words = re.findall(r"\w+", _EXAMPLE_PATTERN.sub("", text).lower())
    if _PLACEHOLDER_PATTERN.search(text):
        return _TEMPLATE_WORDS.issuperset(words)
    return {"when", "then", "and"}.issuperset(words)


def _format_note(lines: list[int], message: str) -> Iterator[str]:
    if lines:
        numbers = format_list(map(str, sorted(lines)), 10)
        yield f"{'line' if len(lines) == 1 else 'lines'} {numbers}: {message}"

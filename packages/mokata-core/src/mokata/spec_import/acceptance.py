"""Lists of acceptance scenarios, as Spec Kit's stories and Kiro's requirements both write them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from mokata.spec_import.markdown import (
    TABLE_ROW_MARKER,
    MarkdownBlock,
    iter_sections,
    join_block_text,
)
from mokata.spec_import.model import DocumentEntry

_ACCEPTANCE_PATTERN = r"acceptance (scenarios?|criteri\w+|tests?)\b"
_LABEL_PATTERN = re.compile(rf"(?i)[\W\d]*{_ACCEPTANCE_PATTERN}\s*(\([^)]*\))?[\s*_]*(:|$)")
_LABEL_HEADING_PATTERN = re.compile(rf"(?i)([\W\d]*|.*[(\uff08]){_ACCEPTANCE_PATTERN}.*")
_TITLE_PATTERN = re.compile(
    r"(?i)\W*(acceptance )?scenario\b( outline)?\s*[\w.]{0,5}\s*([:\u2013\u2014-]|$)"
)
_STEP_PATTERN = re.compile(r"(?i)\W*(given|when|then|and|but)\b")
_GIVEN_PATTERN = re.compile(r"(?i)(\w[^:]{0,80}:)?\W*given\b")
_THEN_PATTERN = re.compile(r"(?i)\bthen\b")
EARS_KEYWORD_PATTERN = re.compile(r"\b(SHALL|WHEN|THEN|shall)\b", re.ASCII)
_NUMBER_PATTERN = re.compile(r"\d+(?:\.\d+)*[A-Za-z]?\b", re.ASCII)
_SCENARIO_STEP_COUNT = 3


def parse_scenarios(
    blocks: list[MarkdownBlock], owner_pattern: re.Pattern[str], prefix: str
) -> list[DocumentEntry]:
    """Parse the acceptance scenarios in `blocks`.

    `owner_pattern` matches the heading of a story or requirement, whose number goes into each id.
    """
    parser = _ScenarioParser(owner_pattern, is_labelled=any(map(_match_label, blocks)))
    for block in blocks:
        for part in (
            _expand_gherkin_block(block) if block.is_code and parser.is_in_list else [block]
        ):
            parser.consume_block(part)
    entries, last_numbers = [], {"": 0}
    for group, item in parser.items:
        for title, scenario in _split_scenarios(item):
            marker = scenario[0].marker
            # Markdown lets every item be `1.`, and a list may start again after a note.
            last_numbers[group] = max(
                int(marker) if marker.isdecimal() else 0, last_numbers.get(group, 0) + 1
            )
            number = marker if "." in marker else f"{group}.{last_numbers[group]}".lstrip(".")
            entries.append(
                DocumentEntry(prefix + number, scenario[0].line, join_block_text(scenario), title)
            )
    return entries


def find_empty_sections(
    blocks: list[MarkdownBlock], entries: list[DocumentEntry], owner_pattern: re.Pattern[str]
) -> list[int]:
    """Return the heading lines of the stories and requirements that produced no entry."""
    lines = sorted(entry.line for entry in entries)
    return [
        heading.line
        for level in range(2, 5)
        for heading, body in iter_sections(blocks, level)
        if heading.heading_level == level and owner_pattern.match(heading.text) and body
        if bisect_left(lines, heading.line) == bisect_right(lines, body[-1].last_line)
    ]


class _ScenarioParser:
    """Accepts every item under a label, and elsewhere only items worded as scenarios."""

    def __init__(self, owner_pattern: re.Pattern[str], *, is_labelled: bool) -> None:
        self._owner_pattern = owner_pattern
        self._is_labelled = is_labelled
        self._group, self._group_level = "", 0
        self._label_level = 0
        self._current_item: list[MarkdownBlock] = []
        self._has_items = False
        self.is_in_list = False
        self.items: list[tuple[str, list[MarkdownBlock]]] = []

    def consume_block(self, block: MarkdownBlock) -> None:
        if self._is_continuation(block):
            self._current_item.append(block)
            return
        is_sibling = self._current_item and self._current_item[0].is_numbered and block.is_numbered
        self._current_item = []
        if block.is_code:
            return
        if block.heading_level and _TITLE_PATTERN.match(block.text):
            self._start_item(block)
        elif label := _match_label(block):
            self.is_in_list, self._has_items = True, False
            self._label_level = block.heading_level or 6
            if _STEP_PATTERN.match(rest := block.text[label.end() :].strip()):
                self._start_item(block.replace(text=rest))
        elif block.heading_level:
            self._enter_section(block)
        elif is_sibling or _TITLE_PATTERN.match(block.text) or self._is_scenario(block):
            self._start_item(block)
        elif self._has_items and not block.depth:
            self.is_in_list = False  # what follows a list is a note, until a subheading

    def _start_item(self, block: MarkdownBlock) -> None:
        self._current_item, self._has_items = [block], True
        self.items.append((self._group, self._current_item))

    def _enter_section(self, heading: MarkdownBlock) -> None:
        is_owner = self._owner_pattern.match(heading.text)
        if is_owner or heading.heading_level <= self._label_level:
            self.is_in_list, self._label_level = False, 0
        elif self._label_level:
            self.is_in_list, self._has_items = True, False
            return
        number = _NUMBER_PATTERN.search(heading.text)
        is_sibling = heading.heading_level <= self._group_level or not self._group
        if number and (is_owner or (is_sibling and heading.heading_level > 2)):
            self._group, self._group_level = number[0], heading.heading_level
        elif heading.heading_level <= self._group_level:
            self._group, self._group_level = "", 0

    def _is_scenario(self, block: MarkdownBlock) -> bool:
        is_subtitle = block.marker == "-" and block.text.endswith(":") and len(block.text) < 40
        if self.is_in_list and block.marker:
            return not is_subtitle
        if _GIVEN_PATTERN.match(block.text):
            indicators = (
                block.marker,
                self._group or self._label_level,
                _THEN_PATTERN.search(block.text),
            )
            return self.is_in_list or sum(map(bool, indicators)) >= 2
        if block.is_numbered and self._group:
            # A document in another language keeps the numbers, though maybe no label or keyword.
            has_keywords = (
                EARS_KEYWORD_PATTERN.search(block.text)
                or block.bold_span_count >= _SCENARIO_STEP_COUNT
            )
            return bool(has_keywords) or not self._is_labelled
        return bool(self._label_level and EARS_KEYWORD_PATTERN.search(block.text))

    def _is_continuation(self, block: MarkdownBlock) -> bool:
        if not self._current_item or block.heading_level:
            return False
        first = self._current_item[0]
        if block.is_code:
            return True
        if (
            _TITLE_PATTERN.match(block.text)
            or _LABEL_PATTERN.match(block.text)
            or block.marker == TABLE_ROW_MARKER
        ):
            return False
        step = _STEP_PATTERN.match(block.text)
        if _TITLE_PATTERN.match(first.text) and not _THEN_PATTERN.search(first.text):
            return bool(step or len(self._current_item) == 1 or block.depth > first.depth)
        if first.depth and block.depth >= first.depth + bool(block.marker):
            return True
        if step and not block.is_numbered:
            return _is_next_step(step[1].lower(), self._current_item)
        # Writers often leave the bullets under a numbered item unindented.
        last = self._current_item[-1]
        is_introduced = last.text.endswith(":") or last.marker == "-"
        return first.is_numbered and block.marker == "-" and is_introduced


def _match_label(block: MarkdownBlock) -> re.Match[str] | None:
    return (_LABEL_HEADING_PATTERN if block.heading_level else _LABEL_PATTERN).match(block.text)


def _is_next_step(keyword: str, steps: list[MarkdownBlock]) -> bool:
    if keyword == "when":
        has_outcome = any(
            _THEN_PATTERN.search(block.text) for block in steps[-_SCENARIO_STEP_COUNT:]
        )
        return bool(_GIVEN_PATTERN.match(steps[0].text)) and not has_outcome
    return keyword != "given"


def _split_scenarios(item: list[MarkdownBlock]) -> Iterator[tuple[str, list[MarkdownBlock]]]:
    """Yield each scenario in `item` with its title. One title may cover several scenarios."""
    first, *rest = item
    label = _TITLE_PATTERN.match(first.text)
    has_title = (
        rest
        and (label or _STEP_PATTERN.match(rest[0].text))
        and not _STEP_PATTERN.match(first.text)
    )
    if not has_title or _THEN_PATTERN.search(first.text) or EARS_KEYWORD_PATTERN.search(first.text):
        yield "", item
        return
    title = first.text[label.end() if label else 0 :].strip(" :")
    steps, has_outcome = [first.replace(text="")], False
    for block in rest:
        if has_outcome and _GIVEN_PATTERN.match(block.text):
            yield title, steps
            steps, has_outcome = [], False
        steps.append(block)
        has_outcome = has_outcome or bool(_THEN_PATTERN.search(block.text))
    yield title, steps


def _expand_gherkin_block(code: MarkdownBlock) -> Iterator[MarkdownBlock]:
    """Yield the Gherkin steps in a fenced block, or the block itself if it is other code."""
    lines = [
        MarkdownBlock(code.line + index, text.strip())
        for index, text in enumerate(code.text.split("\n"))
    ]
    steps = [
        line for line in lines if _STEP_PATTERN.match(line.text) or _TITLE_PATTERN.match(line.text)
    ]
    is_gherkin = not code.depth and any(_GIVEN_PATTERN.match(step.text) for step in steps)
    yield from steps if is_gherkin else [code]

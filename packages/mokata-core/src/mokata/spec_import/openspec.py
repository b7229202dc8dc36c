"""OpenSpec's `spec.md`: a capability as it is, or the delta that a change makes to it."""

import re
from collections.abc import Iterator

from mokata.naming import make_slug
from mokata.spec_import.markdown import MarkdownBlock, join_block_text
from mokata.spec_import.model import DocumentEntry

# The second spelling of each keyword is that of OpenSpec's Chinese edition.
_OPERATIONS = {"新增": "added", "修改": "modified", "移除": "removed", "重命名": "renamed"}
_OPERATION_PATTERN = "|".join((*_OPERATIONS, *_OPERATIONS.values()))
_DELTA_PATTERN = re.compile(rf"(?i)({_OPERATION_PATTERN})(?: requirements|的?需求$)")
_REQUIREMENT_PATTERN = re.compile(
    rf"(?i)(?:({_OPERATION_PATTERN}) ?)?(?:requirement|需求)\s*[:\uff1a]\s*"
)
_SCENARIO_PATTERN = re.compile(r"(?i)(?:scenario|场景)(\s*\d+)?\s*[:\uff1a]\s*")
_OPERATIONS_WITHOUT_CRITERIA = ("removed", "renamed")
_MAX_SLUG_LENGTH = 60


def is_openspec_heading(heading: str) -> bool:
    """Return whether `heading` is an OpenSpec requirement or delta heading."""
    return bool(_REQUIREMENT_PATTERN.match(heading) or _DELTA_PATTERN.match(heading))


def is_scenario_heading(heading: str) -> bool:
    """Return whether `heading` starts an OpenSpec scenario."""
    return bool(_SCENARIO_PATTERN.match(heading))


def parse_openspec_entries(blocks: list[MarkdownBlock]) -> list[DocumentEntry]:
    """Return an entry for each scenario, and for each requirement without a scenario."""
    entries = []
    for heading, body in _iter_requirements(blocks):
        name, scenarios = _get_heading_name(heading), _split_scenarios(body)
        if not scenarios:
            entries.append(
                DocumentEntry(_make_slug(name), heading.line, join_block_text(body), name)
            )
        for first, *steps in scenarios:
            locator = f"{_make_slug(name)}/{_make_slug(_get_heading_name(first))}"
            title = " / ".join(filter(None, (name, _get_heading_name(first))))
            entries.append(DocumentEntry(locator, first.line, join_block_text(steps), title))
    return entries


def iter_openspec_notes(blocks: list[MarkdownBlock]) -> Iterator[str]:
    """Yield notes on requirements that are removed, renamed or without a scenario."""
    for heading in (block for block in blocks if block.heading_level):
        if (operation := _get_operation(heading)) in _OPERATIONS_WITHOUT_CRITERIA:
            yield f"line {heading.line}: {operation} requirements add no criterion."
    for heading, body in _iter_requirements(blocks):
        if not _split_scenarios(body):
            yield f"line {heading.line}: a requirement without a scenario is one criterion."


def _iter_requirements(
    blocks: list[MarkdownBlock],
) -> Iterator[tuple[MarkdownBlock, list[MarkdownBlock]]]:
    """Any heading over a named scenario counts as a requirement, so no scenario is lost."""
    parts: list[tuple[MarkdownBlock, list[MarkdownBlock]]] = []
    for block in blocks:
        is_outer = 0 < block.heading_level <= 3 and not _SCENARIO_PATTERN.match(block.text)
        if is_outer or (block.heading_level and _REQUIREMENT_PATTERN.match(block.text)):
            parts.append((block, []))
        elif parts:
            parts[-1][1].append(block)
    section = ""
    for heading, body in parts:
        is_named = _REQUIREMENT_PATTERN.match(heading.text)
        if _DELTA_PATTERN.match(heading.text) or (heading.heading_level < 3 and not is_named):
            section = _get_operation(heading)
        is_requirement = is_named or any(map(_is_named_scenario, body))
        if (
            is_requirement
            and (_get_operation(heading) or section) not in _OPERATIONS_WITHOUT_CRITERIA
        ):
            yield heading, body


def _split_scenarios(body: list[MarkdownBlock]) -> list[list[MarkdownBlock]]:
    """As in OpenSpec, any level-4 heading starts a scenario, unless it only groups others."""
    scenarios: list[list[MarkdownBlock]] = []
    for block in body:
        is_named = _is_named_scenario(block)
        if is_named and scenarios and _is_group_heading(scenarios[-1][0], block):
            scenarios.pop()
        if is_named or block.heading_level == 4:
            scenarios.append([block])
        elif scenarios:
            scenarios[-1].append(block)
    return [scenario for scenario in scenarios if _get_heading_name(scenario[0]) or scenario[1:]]


def _is_group_heading(first: MarkdownBlock, scenario: MarkdownBlock) -> bool:
    return not _is_named_scenario(first) and scenario.heading_level != first.heading_level


def _is_named_scenario(block: MarkdownBlock) -> bool:
    is_title = block.heading_level or (block.bold_span_count and not block.depth)
    return bool(is_title and _SCENARIO_PATTERN.match(block.text))


def _get_operation(heading: MarkdownBlock) -> str:
    match = _DELTA_PATTERN.match(heading.text) or _REQUIREMENT_PATTERN.match(heading.text)
    word = (match[1] or "").lower() if match else ""
    return _OPERATIONS.get(word, word)


def _get_heading_name(heading: MarkdownBlock) -> str:
    label = _REQUIREMENT_PATTERN.match(heading.text) or _SCENARIO_PATTERN.match(heading.text)
    return heading.text[label.end() if label else 0 :]


def _make_slug(name: str) -> str:
    return make_slug(name, _MAX_SLUG_LENGTH) or "unnamed"

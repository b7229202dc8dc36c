"""`@lat` anchors: comments that tie code to the concepts that `lat.md` lists."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum

from mokata.graph.files import list_project_files, read_source_lines
from mokata.languages import ANALYZED_LANGUAGES
from mokata.project import Project
from mokata.records import Record
from mokata.text import format_count

CONCEPT_REGISTRY_FILE = "lat.md"
_SCANNED_EXTENSIONS = (*ANALYZED_LANGUAGES, ".rb", ".c", ".h")
_ANCHOR_PATTERN = re.compile(r"(?:#|//)[ \t]*@lat:[ \t]*(\S+)")
_ENTRY_PATTERN = re.compile(r"\s*(?:-|#+)\s+(\S+)")
# Markdown and prose put these around a name.
_MARKUP_CHARACTERS = "`*:,.;"


class AnchorDriftKind(StrEnum):
    ORPHAN_ANCHOR = "orphan-anchor"
    UNANCHORED_CONCEPT = "unanchored-concept"


class ConceptReference(Record):
    concept: str
    path: str
    line: int


class AnchorDrift(ConceptReference):
    kind: AnchorDriftKind


class AnchorReport(Record, keys={"is_active": "active"}):
    is_active: bool
    """False when there is neither an anchor nor a registry."""
    concepts: tuple[str, ...]
    anchors: tuple[ConceptReference, ...]
    drift: tuple[AnchorDrift, ...]


def check_anchors(project: Project) -> AnchorReport:
    """Compare the `@lat` anchors in the code with the concepts in `lat.md`."""
    anchors = tuple(_iter_anchors(project))
    entries = {entry.concept: entry for entry in _iter_registry_entries(project)}
    anchored_concepts = {anchor.concept for anchor in anchors}
    orphans = (anchor for anchor in anchors if entries and anchor.concept not in entries)
    unanchored_entries = (
        entry for entry in entries.values() if entry.concept not in anchored_concepts
    )
    drift = (
        *(
            AnchorDrift(**vars(reference), kind=AnchorDriftKind.ORPHAN_ANCHOR)
            for reference in orphans
        ),
        *(
            AnchorDrift(**vars(reference), kind=AnchorDriftKind.UNANCHORED_CONCEPT)
            for reference in unanchored_entries
        ),
    )
    return AnchorReport(bool(anchors or entries), tuple(entries), anchors, drift)


def _iter_anchors(project: Project) -> Iterator[ConceptReference]:
    for path in list_project_files(project, _SCANNED_EXTENSIONS):
        for line_number, line in enumerate(read_source_lines(project, path, containing="@lat:"), 1):
            for word in _ANCHOR_PATTERN.findall(line):
                yield ConceptReference(word.strip(_MARKUP_CHARACTERS), path, line_number)


def _iter_registry_entries(project: Project) -> Iterator[ConceptReference]:
    for path in sorted(
        name for name in os.listdir(project.root) if name.lower() == CONCEPT_REGISTRY_FILE
    ):
        in_code_fence = False
        for line_number, line in enumerate(read_source_lines(project, path), 1):
            in_code_fence ^= line.lstrip().startswith(("```", "~~~"))
            entry = None if in_code_fence else _ENTRY_PATTERN.match(line)
            concept = entry[1].strip(_MARKUP_CHARACTERS) if entry else ""
            if concept.lower() not in ("", "concepts"):
                yield ConceptReference(concept, path, line_number)


def format_anchor_summary(report: AnchorReport) -> str:
    """Return a one-line summary of `report`."""
    anchors = format_count(len(report.anchors), "anchor")
    if not report.is_active:
        return (
            "Inactive: there is no @lat anchor, "
            f"and no {CONCEPT_REGISTRY_FILE} that lists a concept."
        )
    if not report.concepts:
        return (
            f"Nothing was compared: {anchors}, but no {CONCEPT_REGISTRY_FILE} that lists a concept."
        )
    verdict = f"Drift in {format_count(len(report.drift), 'place')}" if report.drift else "No drift"
    return f"{verdict}: {anchors}, {format_count(len(report.concepts), 'concept')}."

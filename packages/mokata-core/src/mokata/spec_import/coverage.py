"""The gate that requires a spec to cover or defer every imported criterion."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from mokata.errors import InvalidInputError, RefusedError
from mokata.project import Project
from mokata.records import Record
from mokata.spec_import.drafts import read_import_drafts
from mokata.spec_import.model import ImportDraft
from mokata.specs.model import Spec
from mokata.specs.stored import ImportSource, StoredSpec
from mokata.text import collapse_whitespace, format_list
lazy from mokata.spec_import.importer import preview_import


class ImportCoverage(Record):
    sources: tuple[ImportSource, ...]
    """What the spec's file records, so that later edits show as drift."""
    draft_files: tuple[str, ...]
    """The files of the drafts that the spec consumes."""


def check_import_coverage(
    project: Project, spec: Spec, spec_file: str, specs: Mapping[str, StoredSpec]
) -> ImportCoverage:
    """Refuse a spec that uses part of an import, unless a spec covers or defers the rest."""
    drafts = {path: d for path, d in read_import_drafts(project).items() if _uses_draft(spec, d)}
    previous_spec = specs.get(spec_file)
    sources = {item.file: item for item in previous_spec.sources} if previous_spec else {}
    sources |= {item.file: item for draft in drafts.values() for item in draft.sources}
    preview_drafts = list(_iter_preview_drafts(project, spec, sources))
    sources |= {item.file: item for draft in preview_drafts for item in draft.sources}
    texts = {c.id: c.text for draft in (*drafts.values(), *preview_drafts) for c in draft.criteria}

    ids = _map_imported_ids(spec, texts)
    covered_elsewhere = {
        key
        for path, other in specs.items()
        if path != spec_file
        for key in _iter_covered_criteria(other)
    }
    missing_ids = [
        item.id
        for source in sources.values()
        for item in source.criteria
        if item.id not in ids and (source.file, item.fingerprint) not in covered_elsewhere
    ]
    if missing_ids:
        labels = (
            f"{item} ({texts[item][:200]})" if item in texts else item for item in missing_ids
        )
        raise RefusedError(
            "completeness",
            f"Imported, but neither covered nor deferred: {format_list(labels, 20)}.",
            "Add each to `criteria` with a test, or to `scope.deferred`, as in "
            f'{{"id": "{missing_ids[0]}", "item": "<why not now>"}}. If its document no longer '
            "has it, run `mokata spec import` again. A person can drop a whole draft with "
            "`mokata spec discard`.",
        )
    records = (
        _build_source_record(source, ids, spec, previous_spec) for source in sources.values()
    )
    return ImportCoverage(tuple(records), tuple(drafts))


def _iter_covered_criteria(stored: StoredSpec) -> Iterator[tuple[str, str]]:
    """Yield the file and fingerprint of each imported criterion that is covered or deferred."""
    if stored.sources and stored.get_effective_version():
        ids = _map_imported_ids(stored.spec, {})
        for source in stored.sources:
            yield from ((source.file, c.fingerprint) for c in source.criteria if c.id in ids)


def _uses_draft(spec: Spec, draft: ImportDraft) -> bool:
    texts = {criterion.id: criterion.text for criterion in draft.criteria}
    has_same_title = not spec.fix and _normalize_text(spec.title) == _normalize_text(draft.title)
    return has_same_title or not texts.keys().isdisjoint(_map_imported_ids(spec, texts))


def _map_imported_ids(spec: Spec, imported_texts: Mapping[str, str]) -> dict[str, str]:
    """Map each imported id to the spec's id, which differs if only the text was copied."""
    spec_texts = {c.id: c.text for c in spec.criteria} | {d.id: d.item for d in spec.scope.deferred}
    ids_by_text = {
        _normalize_text(text): item_id
        for item_id, text in spec_texts.items()
        if item_id not in imported_texts
    }
    text_matches = {
        item_id: ids_by_text.pop(_normalize_text(text))
        for item_id, text in imported_texts.items()
        if item_id not in spec_texts and _normalize_text(text) in ids_by_text
    }
    return {item_id: item_id for item_id in spec_texts} | text_matches


def _iter_preview_drafts(
    project: Project, spec: Spec, recorded_sources: Mapping[str, ImportSource]
) -> Iterator[ImportDraft]:
    """Criteria may come from `--preview`, or from another clone, and so have no draft here."""
    for file in dict.fromkeys(criterion.source for criterion in spec.criteria):
        is_inside = ".." not in file.replace("\\", "/").split("/")
        if is_inside and file not in recorded_sources and os.path.isfile(project.get_path(file)):
            with suppress(
                InvalidInputError
            ):  # `source` may also name a document of no known format
                yield from preview_import(project, file).drafts


def _build_source_record(
    source: ImportSource, ids: Mapping[str, str], spec: Spec, previous_spec: StoredSpec | None
) -> ImportSource:
    """Keep the old fingerprint of a criterion that changed in its document but not in `spec`."""
    criteria = [item.replace(id=ids.get(item.id, item.id)) for item in source.criteria]
    previous_pairs = (
        {(c.id, c.text) for c in previous_spec.spec.criteria} if previous_spec else set()
    )
    unchanged_ids = {c.id for c in spec.criteria if (c.id, c.text) in previous_pairs}
    recorded = {
        c.id: c for item in (previous_spec.sources if previous_spec else ()) for c in item.criteria
    }
    stale = {
        item.id: recorded[item.id]
        for item in criteria
        if item.id in unchanged_ids and recorded.get(item.id, item).fingerprint != item.fingerprint
    }
    merged_criteria = tuple(stale.get(item.id, item) for item in criteria)
    return ImportSource(source.file, "" if stale else source.digest, merged_criteria)


def _normalize_text(text: str) -> str:
    return collapse_whitespace(text).casefold()

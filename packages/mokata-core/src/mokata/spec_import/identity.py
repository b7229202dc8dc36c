"""Assigning each imported criterion an id that is stable across edits to its document."""

from collections.abc import Callable, Sequence
from itertools import count

from mokata.digests import hash_json
from mokata.spec_import.model import DocumentEntry
from mokata.specs.stored import ImportedCriterion


def compute_text_digest(text: str) -> str:
    """Return a digest of `text` that ignores line endings and wrapping."""
    return hash_json(text.split())[:16]


def assign_criterion_ids(
    entries: Sequence[DocumentEntry],
    prefix: str,
    known_criteria: Sequence[ImportedCriterion],
    used_ids: set[str],
) -> list[ImportedCriterion]:
    """Assign an id to each entry, and add all the ids to `used_ids`.

    An entry keeps a known id if its text is the same, or else if its title or number is. The others
    get ids that are in neither `known_criteria` nor `used_ids`.
    """
    new_criteria = [
        ImportedCriterion("", entry.locator, compute_text_digest(entry.body or entry.title))
        for entry in entries
    ]
    ids = _match_known_ids(new_criteria, known_criteria, used_ids)
    used_ids.update(old.id for old in known_criteria)
    counters = {new.original_id: count(1) for new in new_criteria}
    for index, new in enumerate(new_criteria):
        if index not in ids:
            names = (
                f"{prefix}/{new.original_id}" + (f"-{n}" if n > 1 else "")
                for n in counters[new.original_id]
            )
            ids[index] = next(name for name in names if name not in used_ids)
            used_ids.add(ids[index])
    return [new.replace(id=ids[index]) for index, new in enumerate(new_criteria)]


def _match_known_ids(
    new_criteria: Sequence[ImportedCriterion],
    known_criteria: Sequence[ImportedCriterion],
    used_ids: set[str],
) -> dict[int, str]:
    """Map indexes in `new_criteria` to known ids, trying the strictest key first."""
    ids: dict[int, str] = {}
    keys: tuple[Callable[[ImportedCriterion], object], ...] = (
        lambda criterion: (criterion.fingerprint, criterion.original_id),
        lambda criterion: criterion.fingerprint,
        lambda criterion: criterion.original_id,
    )
    for key in keys:
        ids_by_key: dict[object, list[str]] = {}
        for old in reversed(known_criteria):
            ids_by_key.setdefault(key(old), []).append(old.id)
        for index, new in enumerate(new_criteria):
            candidates = ids_by_key.get(key(new), []) if index not in ids else []
            while (
                candidates and candidates[-1] in used_ids
            ):  # a spec and a draft may both know an id
                candidates.pop()
            if candidates:
                ids[index] = candidates.pop()
                used_ids.add(ids[index])
    return ids

"""Run the detectors on the regions that the prefilter selects, and drop false positives."""

from collections.abc import Iterator

from mokata.secrets import formats, heuristics, passwords
from mokata.secrets.candidates import SecretCandidate
from mokata.secrets.example_values import is_example_value
from mokata.secrets.false_positives import is_false_positive
from mokata.secrets.prefilter import find_suspect_regions
lazy from mokata.secrets.plugins import iter_plugin_matches


def detect_credentials(
    text: str, words: set[str], path: str, *, thorough: bool
) -> list[SecretCandidate]:
    """Return the credentials near the suspect `words`, in order and without overlap."""
    candidates = [
        key for key in formats.iter_private_keys(text) if not is_false_positive(key, path)
    ]
    for start, end in find_suspect_regions(text, words):
        candidates += [
            candidate.replace(start=start + candidate.start, end=start + candidate.end)
            for candidate in _iter_candidates(text[start:end], path)
            if not is_false_positive(candidate, path)
        ]
    if thorough:
        candidates += [
            match
            for match in iter_plugin_matches(text, words)
            if not is_false_positive(match, path)
        ]
    return _merge_overlapping(
        [candidate for candidate in candidates if not is_example_value(candidate, text, path)]
    )


def _iter_candidates(text: str, path: str) -> Iterator[SecretCandidate]:
    yield from formats.iter_vendor_tokens(text)
    yield from passwords.iter_url_passwords(text)
    yield from passwords.iter_connection_string_secrets(text)
    yield from passwords.iter_command_passwords(text)
    yield from heuristics.iter_named_values(text, path)
    yield from heuristics.iter_unnamed_values(text)


def _merge_overlapping(candidates: list[SecretCandidate]) -> list[SecretCandidate]:
    """A known format outranks a heuristic match, so that ignoring the latter cannot hide it."""
    merged: list[SecretCandidate] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.start):
        if not merged or candidate.start >= merged[-1].end:
            merged.append(candidate)
            continue
        previous = merged[-1]
        winner = candidate if previous.is_heuristic and not candidate.is_heuristic else previous
        merged[-1] = winner.replace(start=previous.start, end=max(previous.end, candidate.end))
    return merged

"""Decide whether an edit of a data file only adds rows."""

import json
import re
from collections.abc import Iterable

from mokata.testing.analysis.line_fallback import extract_significant_lines

_TABULAR_EXTENSIONS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".yaml", ".yml", ".toml")
_EXPECTED_OUTPUT_PATTERN = re.compile(r"(?i)expected|golden|snapshot")


def is_tabular_data(path: str) -> bool:
    """Return whether `path` holds rows. Expected output is one value, whatever its format."""
    return path.lower().endswith(_TABULAR_EXTENSIONS) and not _EXPECTED_OUTPUT_PATTERN.search(path)


def is_row_addition_only(path: str, before: str, after: str) -> bool:
    """Return whether `after` keeps every JSON row, or else every line, of `before`, in order."""
    if "\0" in before or "\0" in after:
        return False
    before, after = before.removeprefix("\ufeff"), after.removeprefix("\ufeff")
    if not path.lower().endswith(".json"):
        return _is_subsequence(
            extract_significant_lines(path, before), extract_significant_lines(path, after)
        )
    try:
        return _contains_all_rows(json.loads(before), json.loads(after))
    except ValueError, RecursionError:
        return False


def _contains_all_rows(before: object, after: object) -> bool:
    """An object may gain keys and an array may gain elements. An element may not change."""
    if isinstance(before, dict) and isinstance(after, dict):
        return all(
            key in after and _contains_all_rows(row, after[key]) for key, row in before.items()
        )
    if isinstance(before, list) and isinstance(after, list):
        return _is_subsequence(map(json.dumps, before), map(json.dumps, after))
    return json.dumps(before) == json.dumps(after)


def _is_subsequence(rows: Iterable[str], other_rows: Iterable[str]) -> bool:
    remaining = iter(other_rows)
    return all(row in remaining for row in rows)

"""One setting of a build file."""

import json
from collections.abc import Callable, Iterator

from mokata.records import Record


class RunnerSetting(Record):
    key: str
    value: str  # Normalized, so formatting does not change it.
    source_text: str = ""  # For display, when `value` is not readable.
    is_safe_to_add: bool = False  # Adding it only makes more tests run.


class SettingsReaders(Record):
    """The parsers of one language's build files."""

    by_file_name: dict[str, Callable[[str], Iterator[RunnerSetting]]]
    """Each key is a regex for a lowercase file name. The first match wins."""
    alternative_files: tuple[str, ...] = ()
    """Files of which a runner reads only one per directory, in order of precedence."""
    read_alternatives: Callable[[Callable[[str], str | None]], Iterator[RunnerSetting]] | None = (
        None
    )


def build_json_setting(key: str, value: object, *, is_safe_to_add: bool = False) -> RunnerSetting:
    """Return a setting whose value is the canonical JSON of `value`."""
    return RunnerSetting(
        key, json.dumps(value, sort_keys=True, default=str), is_safe_to_add=is_safe_to_add
    )


def get_nested_table(document: object, *keys: str) -> dict[str, object]:
    """Return the mapping at the path `keys`, or {} if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def get_list_or_empty(value: object) -> list[object]:
    """Return `value` if it is a list, else []."""
    return value if isinstance(value, list) else []


def parse_lines_as_setting(text: str) -> Iterator[RunnerSetting]:
    """Yield one setting that holds every line of `text` except blanks and comments."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    if content_lines := [
        line for line in lines if line and not line.startswith(("#", "//", "<!--"))
    ]:
        yield RunnerSetting("content", "\n".join(content_lines))

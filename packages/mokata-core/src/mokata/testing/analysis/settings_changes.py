"""Detects changes to the settings that select which tests run."""

import posixpath
import re
from collections.abc import Collection, Iterator

from mokata.digests import hash_json
from mokata.testing.analysis import UnparsableSourceError, build_settings
from mokata.testing.analysis.differences import DifferenceKind, SuiteDifference, format_unified_diff
from mokata.testing.analysis.line_fallback import is_unsupported_code
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.analysis.setting_values import (
    RunnerSetting,
    SettingsReaders,
    parse_lines_as_setting,
)
from mokata.testing.analysis.suite import ParsedSuite

_DEFAULT_READERS = SettingsReaders(
    {
        r"(gnu)?makefile|\.?justfile": build_settings.parse_makefile_settings,
        r"\.rspec|phpunit\..*": parse_lines_as_setting,
    }
)
_PARSE_ERRORS = (ValueError, UnparsableSourceError, RecursionError)


def iter_runner_differences(
    base: ParsedSuite, head: ParsedSuite, changed_paths: Collection[str]
) -> Iterator[SuiteDifference]:
    """Yield a difference for each build file in `changed_paths` whose test settings differ."""
    paths = set(filter(is_build_file, changed_paths))
    all_readers = [_DEFAULT_READERS, *base.list_settings_readers()]
    for path in sorted(paths):
        selected = [
            readers for readers in all_readers if _is_first_alternative(path, paths, readers)
        ]
        old, new = (_read_settings(suite, path, all_readers, selected) for suite in (base, head))
        keys = sorted(
            key for key in old.keys() | new.keys() if _is_changed(old.get(key), new.get(key))
        )
        if keys and _has_tests(base, path):
            yield _build_difference(path, keys, old, new)


def _is_first_alternative(path: str, changed_paths: set[str], readers: SettingsReaders) -> bool:
    """Alternative files are compared once per directory, under the first one that changed."""
    siblings = (posixpath.join(posixpath.dirname(path), name) for name in readers.alternative_files)
    return path == next((sibling for sibling in siblings if sibling in changed_paths), None)


def _build_difference(
    path: str, keys: list[str], old: dict[str, RunnerSetting], new: dict[str, RunnerSetting]
) -> SuiteDifference:
    sides = [[side[key] for key in keys if key in side] for side in (old, new)]
    before, after = (
        "\n".join(setting.source_text or f"{setting.key} = {setting.value}" for setting in side)
        for side in sides
    )
    summary = f"{path} changes what the test command runs ({', '.join(keys)})."
    content_digest = hash_json(
        [[(setting.key, setting.value) for setting in side] for side in sides]
    )
    return SuiteDifference(
        DifferenceKind.RUNNER,
        path,
        (),
        summary,
        format_unified_diff(path, before, after),
        content_digest,
    )


def _is_changed(old: RunnerSetting | None, new: RunnerSetting | None) -> bool:
    if old is None:
        return new is not None and not new.is_safe_to_add
    return new is None or old.value != new.value


def _read_settings(
    suite: ParsedSuite,
    path: str,
    all_readers: list[SettingsReaders],
    selected: list[SettingsReaders],
) -> dict[str, RunnerSetting]:
    directory, name = posixpath.split(path)
    text = suite.tree.read_text(path)
    by_file_name = (item for readers in all_readers for item in readers.by_file_name.items())
    parser = next(
        (entry for pattern, entry in by_file_name if re.fullmatch(pattern, name.lower())), None
    )
    try:
        parsed_settings = list(parser(text)) if parser and text is not None else []
        for read_alternatives in filter(None, (readers.read_alternatives for readers in selected)):
            parsed_settings += read_alternatives(
                lambda entry: suite.tree.read_text(posixpath.join(directory, entry))
            )
    except _PARSE_ERRORS:
        parsed_settings = list(parse_lines_as_setting(text or ""))
    settings: dict[str, RunnerSetting] = {}
    for entry in parsed_settings:
        first = settings.setdefault(entry.key, entry)
        if first is not entry:
            source_text = f"{first.source_text}\n{entry.source_text}".strip()
            settings[entry.key] = first.replace(
                value=f"{first.value}\n{entry.value}", source_text=source_text
            )
    return settings


def _has_tests(suite: ParsedSuite, config_path: str) -> bool:
    """Return whether `suite` has tests that the settings in `config_path` can apply to."""
    directory = re.sub(
        r"(^|/)(\.cargo|\.mvn|\.?config|resources)$", "", posixpath.dirname(config_path)
    )
    paths = sorted(suite.tree.list_paths_under(directory))
    return any(is_unsupported_code(path) or suite.list_tests(path) for path in paths)

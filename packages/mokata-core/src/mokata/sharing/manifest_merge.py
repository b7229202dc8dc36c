"""Merge an imported manifest with this project's: which keys it replaces, and which stay."""

import copy
import json
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from mokata.config.keys import get_nested, set_nested
from mokata.config.manifest import Manifest
from mokata.text import collapse_whitespace

ManifestData = dict[str, Any]

_TEST_KEYS = (
    "settings.baseline.test_command",
    "settings.baseline.test_commands",
    "settings.baseline.timeout_seconds",
    "settings.python",
    "settings.paths",
)
_TEAM_KEYS = ("settings.project", "settings.team", "settings.audit", "settings.access")
_LOCAL_ONLY_KEYS = (
    "settings.mode",  # `mode set team` tests the connection first
    "settings.audit.standing_consent",
    "tools.sqlite.config.path",  # it could name any file on this machine
)


class StackSource(Enum):
    CATALOG = auto()
    """A stack made for any project. It adds to the settings here."""
    FILE = auto()
    """One project's configuration. It replaces the settings here."""
    TEAM = auto()
    """A teammate's configuration. It brings the team's identity too."""


def merge_manifests(
    incoming: ManifestData, local: ManifestData, source: StackSource
) -> ManifestData:
    """Return `incoming` with the keys of `local` that a stack from `source` must not replace."""
    data = copy.deepcopy(incoming)
    if source is StackSource.CATALOG:
        settings = {
            key: value for key, value in (local.get("settings") or {}).items() if key != "stack"
        }
        data["settings"] = _merge_dicts(copy.deepcopy(settings), data.get("settings") or {})
    for key in (*_TEST_KEYS, *_TEAM_KEYS):
        if _get_value(local, key) and (source is StackSource.CATALOG or not _get_value(data, key)):
            _restore_local_value(local, key, data)
    for key in _list_custom_store_keys(local):
        if source is not StackSource.TEAM or not _get_value(data, key):
            _restore_local_value(local, key, data)
    for key in _LOCAL_ONLY_KEYS if source is StackSource.TEAM else (*_TEAM_KEYS, *_LOCAL_ONLY_KEYS):
        _restore_local_value(local, key, data)
    return data


def render_manifest_merge(
    incoming: ManifestData, local: ManifestData, merged: ManifestData
) -> Iterator[str]:
    """Yield the commands that would run, the changed keys, then the keys not imported."""
    requested, before, after = _flatten_keys(incoming), _flatten_keys(local), _flatten_keys(merged)
    yield from _render_commands(Manifest(local), Manifest(merged))
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if changed := [key for key in changed if not key.startswith("settings.stack.guardrails")]:
        yield "Manifest:"
    for key in changed:
        if key in before and key in after:
            yield f"  ~ {key}: {before[key]} -> {after[key]}"
        else:
            yield f"  + {key}: {after[key]}" if key in after else f"  - {key}: {before[key]}"
    if skipped := [key for key in requested if requested[key] != after.get(key)]:
        yield "Not taken, because this project decides these for itself:"
        yield from (f"  {key}: {requested[key]}" for key in skipped)


def _render_commands(local: Manifest, merged: Manifest) -> Iterator[str]:
    old, new = local.build_policy(), merged.build_policy()
    for directory, command in new.test_commands.items():
        location = f" in {collapse_whitespace(directory)}" if directory else ""
        old_command = old.test_commands.get(directory)
        if old_command == command:
            yield f"Test command{location}, this project's own: {_format_command(command)}"
            continue
        yield f"RUNS on your machine, as the test command{location}: {_format_command(command)}"
        if old_command:
            yield f"REPLACES this project's own: {_format_command(old_command)}"
    if new.python and new.python != old.python:
        yield f"RUNS on your machine, as the Python for tests: {_format_command(new.python)}"


def _format_command(command: str) -> str:
    """Use one line, so that line breaks and spaces cannot hide a part of `command`."""
    return collapse_whitespace(command.replace("\n", "\\n"))


def _list_custom_store_keys(local: ManifestData) -> list[str]:
    """Return the keys that locate a non-default memory store, which would otherwise be lost."""
    chain = _get_value(local, "capabilities.memory_store.fallback") or []
    if {"postgres", "pgvector"}.isdisjoint(chain) and not _get_value(local, "tools.sqlite.config"):
        return []
    return ["layers.memory", "capabilities.memory_store", *(f"tools.{name}" for name in chain)]


def _get_value(data: ManifestData, key: str) -> Any:
    return get_nested(data, key.split("."))


def _restore_local_value(local: ManifestData, key: str, data: ManifestData) -> None:
    """Set `key` in `data` to its value in `local`, or remove it if `local` has none."""
    if _get_value(data, key) != _get_value(local, key):
        set_nested(data, key.split("."), copy.deepcopy(_get_value(local, key)))


def _merge_dicts(base: ManifestData, overlay: ManifestData) -> ManifestData:
    nested_keys = (
        key for key in base.keys() & overlay.keys() if type(base[key]) is type(overlay[key]) is dict
    )
    return base | overlay | {key: _merge_dicts(base[key], overlay[key]) for key in nested_keys}


def _flatten_keys(data: ManifestData, prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in data.items():
        # Quoted, so that one key cannot pass for another, or for a line of the preview.
        name = prefix + (key if key.replace("-", "_").isidentifier() else json.dumps(key))
        if isinstance(value, dict):
            flat |= _flatten_keys(value, f"{name}.")
        else:
            flat[name] = collapse_whitespace(json.dumps(value, ensure_ascii=False))
    return flat

"""Snapshots of the keys in `--json` output and MCP results, on which users' programs depend."""

import json
import os
import re
from pathlib import Path

SNAPSHOT_DIRECTORY = Path(__file__).parents[1] / "docs" / "result_keys"
# Any other key is data, such as a path, a test id or a run id.
_DECLARED_KEY = re.compile(r"[a-z][a-zA-Z_]*")


def iter_key_paths(value, prefix=""):
    """Yield the path of every key in a JSON value, such as `criteria[].tests[].id`."""
    if isinstance(value, list):
        for item in value:
            yield from iter_key_paths(item, f"{prefix}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            key_path = f"{prefix}.{key if _DECLARED_KEY.fullmatch(key) else '*'}".lstrip(".")
            yield key_path
            yield from iter_key_paths(item, key_path)


def read_snapshot(name):
    return json.loads((SNAPSHOT_DIRECTORY / f"{name}.json").read_text(encoding="utf-8"))


def assert_matches_snapshot(name, results):
    """Compare the keys of `results`, pairs of an operation and a JSON value, with a snapshot."""
    key_paths = {}
    for operation, value in results:
        key_paths.setdefault(operation, set()).update(iter_key_paths(value))
    actual = {operation: " ".join(sorted(key_paths[operation])) for operation in sorted(key_paths)}
    if os.environ.get("UPDATE_SNAPSHOTS"):
        text = json.dumps(actual, indent=2) + "\n"
        (SNAPSHOT_DIRECTORY / f"{name}.json").write_text(text, encoding="utf-8")
    assert actual == read_snapshot(name), "A released key must stay. To add one: UPDATE_SNAPSHOTS=1"

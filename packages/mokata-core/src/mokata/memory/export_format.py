"""Render the memory export format, and read items from an export or a memory database."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from mokata.codec import dump, dump_keys, get_key_types, load, load_value
from mokata.errors import InvalidInputError
from mokata.memory.item import MemoryItem
from mokata.memory.validation import validate_item
from mokata.storage.documents import parse_json_object, render_json
from mokata.storage.files import read_text_strict

EXPORT_KIND = "mokata-memory-share"
EXPORT_VERSION = 1
MAX_IMPORT_BYTES = 500_000_000
_REQUIRED_KEYS = ("id", "subject", "value", "mtype", "kind", "status", "provenance", "scope_level")


def render_export(items: Iterable[MemoryItem]) -> str:
    """Render `items` as the JSON text of an export file."""
    return render_json(
        {"schema_version": EXPORT_VERSION, "kind": EXPORT_KIND, "items": [*map(_dump_item, items)]}
    )


def read_import_items(path: str) -> list[MemoryItem]:
    """Read the items of an export, of a store, or of the `memory.db` of mokata 0.0.25."""
    if not os.path.isfile(path):
        raise InvalidInputError(f"There is no file {path}.", "Check the path.")
    if os.path.getsize(path) > MAX_IMPORT_BYTES:
        raise InvalidInputError(
            f"{path} is over {MAX_IMPORT_BYTES // 10**6} MB.", "Import it in parts."
        )
    with open(path, "rb") as file:
        is_database = file.read(16) == b"SQLite format 3\0"
    entries = _read_database_entries(path) if is_database else _read_export_entries(path)
    items = []
    for number, entry in enumerate(entries, 1):
        try:
            items.append(validate_item(_load_item(entry)))
        except InvalidInputError as error:
            cause = f"Item {number} of {path}: {error.cause}"
            raise InvalidInputError(cause, f"{error.fix} Nothing was imported.") from None
    return items


@contextmanager
def open_database_copy(path: str) -> Iterator[sqlite3.Connection]:
    """Open a temporary copy of `path`, because SQLite writes sidecar files even to read."""
    with tempfile.TemporaryDirectory() as directory:
        copy_path = os.path.join(directory, "copy")
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(path + suffix, copy_path + suffix)
        with closing(sqlite3.connect(copy_path)) as database:
            yield database


def _dump_item(item: MemoryItem) -> dict[str, object]:
    required = dump_keys(item, _REQUIRED_KEYS)
    return {**required, **item.extra, **dump(item.replace(extra=frozendict()), defaults=False)}


def _load_item(entry: object) -> MemoryItem:
    fields: dict[str, Any] = dict(load_value(dict, entry, "the item"))
    _check_version(fields.pop("schema_version", EXPORT_VERSION))
    item_fields = {name: fields.pop(name) for name in get_key_types(MemoryItem) if name in fields}
    extra = {name: value for name, value in fields.items() if value not in ([], {}, "", 0, None)}
    provenance = load_value(dict, item_fields.get("provenance") or {}, "provenance")
    item_fields["provenance"] = {
        name: str(text) for name, text in provenance.items() if text is not None
    }
    item = load(MemoryItem, item_fields | {"enforcement": item_fields.get("enforcement") or None})
    return item.replace(extra={**item.extra, **extra}) if extra else item


def _check_version(version: object) -> None:
    if load_value(float, version, "schema_version") > EXPORT_VERSION:
        raise InvalidInputError(
            f"Its `schema_version` is {version}, not {EXPORT_VERSION}.", "Upgrade mokata."
        )


def _read_export_entries(path: str) -> list[object]:
    export = parse_json_object(read_text_strict(path, path, MAX_IMPORT_BYTES) or "", path)
    if export.get("kind") != EXPORT_KIND or not isinstance(export.get("items"), list):
        fix = f'An export has `"kind": "{EXPORT_KIND}"` and a list of `items`.'
        raise InvalidInputError(f"{path} is neither a memory export nor a memory database.", fix)
    _check_version(export.get("schema_version", EXPORT_VERSION))
    return list(export["items"])


def _read_database_entries(path: str) -> list[object]:
    try:
        with open_database_copy(path) as database:
            items_table = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'items'")
            table = "items" if items_table.fetchone() else "memory"
            docs = database.execute(f"SELECT doc FROM {table} ORDER BY seq").fetchall()
        return [json.loads(doc) for (doc,) in docs]
    except (sqlite3.Error, ValueError, TypeError) as error:
        cause = f"{path} cannot be read as a memory database: {error}."
        raise InvalidInputError(cause, "Nothing was imported.") from None

"""Conversion between records and JSON values, with errors that name the invalid key."""

from types import GenericAlias, NoneType, UnionType
lazy from collections.abc import Iterable
lazy from difflib import get_close_matches
lazy from enum import StrEnum
lazy from typing import Any

from mokata.errors import InvalidInputError
from mokata.memoization import memoize
from mokata.records import Record, Views

_NO_DEFAULT = sentinel("_NO_DEFAULT")
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NoneType: "null",
}


def dump(value: object, *, defaults: bool = True, views: Views | None = None) -> Any:
    """Convert records, enums and tuples to plain JSON values.

    With `defaults=False`, fields that hold their default are omitted, which keeps files short.
    `views` are those of the enclosing record.
    """
    if isinstance(value, str):  # includes `StrEnum` members
        return str(value)
    if isinstance(value, Record):
        keys, fields = value._json_keys, vars(value)
        if (views := value._views or views) and type(value) in views:
            keys = views[type(value)]
            fields = {name: fields[name] for name in keys}
        return {
            keys.get(name, name): dump(field, defaults=defaults, views=views)
            for name, field in fields.items()
            if defaults or field != getattr(type(value), name, _NO_DEFAULT)
        }
    if isinstance(value, tuple | list):
        return [dump(item, defaults=defaults, views=views) for item in value]
    if isinstance(value, dict | frozendict):
        return {
            dump(key): dump(item, defaults=defaults, views=views) for key, item in value.items()
        }
    return value


def dump_keys(record: Record, keys: Iterable[str]) -> dict[str, Any]:
    """Convert only the fields of `record` that have one of the JSON `keys`, in that order."""
    field_names = _get_field_names(type(record))
    return {key: dump(getattr(record, field_names[key])) for key in keys}


def get_key_types(record_class: type[Record]) -> dict[str, Any]:
    """Return the JSON keys of `record_class`, each with the type of its field."""
    keys = record_class._json_keys
    return {keys.get(name, name): field_type for name, field_type in record_class._fields.items()}


def load[R: Record](record_class: type[R], data: object, key_path: str = "") -> R:
    """Build a record from a JSON value. Unknown keys are rejected, never dropped.

    `key_path` locates `data` in its document, for error messages.
    """
    field_names, field_types = _get_field_names(record_class), record_class._fields
    values = {}
    for key, value in _require_type(dict, data, key_path).items():
        if (name := field_names.get(key)) is None:
            cause = f"`{_join_key_path(key_path, key)}` is not a known key."
            raise InvalidInputError(cause, suggest(key, field_names))
        if type(value) is field_types[name]:
            values[name] = value
        elif value is not None or name in record_class._required:
            values[name] = load_value(field_types[name], value, _join_key_path(key_path, key))
    if missing_names := record_class._required - values.keys():
        key = next(key for key, name in field_names.items() if name in missing_names)
        raise InvalidInputError(f"`{_join_key_path(key_path, key)}` is missing.", "Add it.")
    return record_class(**values)


def load_value(value_type: Any, data: object, key_path: str) -> Any:
    """Validate a JSON value against `value_type`, and convert it."""
    if value_type is object or value_type is type(data):
        return data
    if isinstance(value_type, UnionType):
        return None if data is None else load_value(value_type.__args__[0], data, key_path)
    if isinstance(value_type, GenericAlias):
        return _load_container(value_type, data, key_path)
    if issubclass(value_type, Record):
        return load(value_type, data, key_path)
    if hasattr(value_type, "__members__"):
        return _load_enum(value_type, data, key_path)
    if value_type is float and type(data) is int:
        return float(data)
    return _require_type(value_type, data, key_path)


def suggest(word: str, known_words: Iterable[str]) -> str:
    """Return a hint that names the closest of `known_words`, or else all of them."""
    choices = list(known_words)
    if matches := get_close_matches(word.lower(), choices, n=1, cutoff=0.75):
        return f"Did you mean `{matches[0]}`?"
    return f"Use one of: {', '.join(choices)}."


@memoize
def _get_field_names(record_class: type[Record]) -> dict[str, str]:
    """Map each JSON key to its field name."""
    return dict(zip(get_key_types(record_class), record_class._fields, strict=True))


def _load_container(container_type: GenericAlias, data: object, key_path: str) -> Any:
    if container_type.__origin__ is tuple:
        item_type, items = container_type.__args__[0], _require_type(list, data, key_path)
        if set(map(type, items)) <= {item_type}:
            return tuple(items)
        return tuple(
            load_value(item_type, item, f"{key_path}[{index}]") for index, item in enumerate(items)
        )
    key_type, item_type = container_type.__args__
    mapping = {}
    for key, item in _require_type(dict, data, key_path).items():
        item_path = _join_key_path(key_path, key)
        mapping[load_value(key_type, key, item_path)] = load_value(item_type, item, item_path)
    return mapping if container_type.__origin__ is dict else frozendict(mapping)


def _load_enum(enum_type: type[StrEnum], data: Any, key_path: str) -> StrEnum:
    try:
        return enum_type(data)
    except ValueError:
        members = enum_type.__members__.values()
        for member in members:
            if member.lower() == str(data).strip().lower():
                return member
        cause = f"`{key_path}` cannot be {data!r}."
        raise InvalidInputError(cause, suggest(str(data), members)) from None


def _require_type(expected_type: type, data: object, key_path: str) -> Any:
    if type(data) is expected_type:
        return data
    actual_name = _TYPE_NAMES.get(type(data), type(data).__name__)
    subject = f"`{key_path}`" if key_path else "The top level"
    raise InvalidInputError(
        f"{subject} is {actual_name}.", f"Make it {_TYPE_NAMES[expected_type]}."
    )


def _join_key_path(key_path: str, key: str) -> str:
    return f"{key_path}.{key}" if key_path else key

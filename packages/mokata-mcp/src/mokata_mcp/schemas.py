"""JSON Schema for a record's fields, kept minimal because it consumes the model's context."""

from enum import Enum
from types import GenericAlias, UnionType
from typing import Any

from mokata.codec import get_key_types
from mokata.records import Record

# A field of any type is offered as text, because some models refuse a schema without a type.
_JSON_TYPES = {str: "string", object: "string", bool: "boolean", int: "integer", float: "number"}


def build_object_schema(fields: dict[str, Any], unlisted: tuple[str, ...]) -> dict[str, Any]:
    """Build the schema of `fields`, omitting the keys in `unlisted` at any depth."""
    listed = {name: field_type for name, field_type in fields.items() if name not in unlisted}
    properties = {
        name: _build_type_schema(field_type, unlisted) for name, field_type in listed.items()
    }
    return {"type": "object", "properties": properties}


def _build_type_schema(field_type: Any, unlisted: tuple[str, ...]) -> dict[str, Any]:
    if isinstance(field_type, UnionType):
        return _build_type_schema(field_type.__args__[0], unlisted)
    if isinstance(field_type, GenericAlias):
        return {"type": "array", "items": _build_type_schema(field_type.__args__[0], unlisted)}
    if issubclass(field_type, Record):
        return build_object_schema(get_key_types(field_type), unlisted)
    if issubclass(field_type, Enum):
        return {"type": "string", "enum": [member.value for member in field_type]}
    return {"type": _JSON_TYPES[field_type]}

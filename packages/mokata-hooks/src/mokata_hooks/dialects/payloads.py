"""Read values from a payload, which may be truncated or hold the wrong types."""

import os
lazy import json

from mokata_hooks.dialects.model import Payload


def parse_truncated_object(text: str) -> Payload:
    """Parse the complete members of a truncated JSON object. The truncated one is None."""
    members: Payload = {}
    decoder, rest = json.JSONDecoder(), text.lstrip()
    try:
        while rest.startswith(("{", ",")):
            key, end = decoder.raw_decode(rest := rest[1:].lstrip())
            members[str(key)] = None
            members[str(key)], end = decoder.raw_decode(rest := rest[end:].lstrip(": \t\r\n"))
            rest = rest[end:].lstrip()
    except ValueError, RecursionError:
        pass
    return members


def get_value(payload: Payload, paths: tuple[str, ...]) -> object:
    """Return the value at the first of `paths` that exists. `Dialect` describes their syntax."""
    values = (_resolve_path(payload, path) for path in paths)
    return next((value for value in values if value is not None), None)


def get_text(payload: Payload, paths: tuple[str, ...]) -> str | None:
    """Like `get_value`, but raise TypeError if the value is not a string."""
    value = get_value(payload, paths)
    if value is None or isinstance(value, str):
        return value
    path = next(path for path in paths if _resolve_path(payload, path) is not None)
    raise TypeError(f"`{path}` is not text")


def _resolve_path(payload: Payload, path: str) -> object:
    if path.startswith("$"):
        return os.environ.get(path[1:]) or None
    value: object = payload
    for key in filter(None, path.split(".")):
        members = {"0": value[0]} if isinstance(value, list) and value else value
        value = members.get(key) if isinstance(members, dict) else None
    return value

"""Access to a manifest's nested objects by key path."""

from collections.abc import Sequence
from typing import Any

_SECTIONS = ("settings", "tools", "capabilities")


def get_nested(data: Any, keys: Sequence[str]) -> Any:
    """Return the value at the path `keys`, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def set_nested(data: dict[str, Any], keys: Sequence[str], value: object) -> None:
    """Set the value at the path `keys`. None removes it, and any empty parent but a section."""
    key, *rest = keys
    if rest:
        group = data[key] if isinstance(data.get(key), dict) else {}
        set_nested(group, rest, value)
        value = group if group or key in _SECTIONS else None
    if value is None:
        data.pop(key, None)
    else:
        data[key] = value

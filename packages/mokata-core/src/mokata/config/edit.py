"""Reading and changing one dotted key of a manifest."""

import copy
import json
import re
from typing import Any

from mokata.codec import dump, load_value
from mokata.config.integrations import list_wired_tools, require_known_tool, switch_profile
from mokata.config.keys import set_nested
from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG, Profile, build_tool_entry
from mokata.config.reference import describe_accepted_values
from mokata.config.settings import SETTINGS, check_variable_name
from mokata.config.stack import validate_manifest
from mokata.config.unused_keys import find_unused_keys, suggest_setting
from mokata.errors import InvalidInputError, MokataError
from mokata.project import MANIFEST_PATH
from mokata.text import quote_argument

_BOOLEAN_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_TOOL_DEFINITION_KEYS = (
    ("provides",),
    ("kind",),
    ("detect",),
    ("detect", "type"),
    ("detect", "name"),
)
UNSET = "null"


def get_config_value(manifest: Manifest, key: str) -> object:
    """Return the value of a dotted `key`, or raise if it is not set."""
    keys = _split_key(key)
    value = manifest.get_optional(object, *keys)
    if value is not None:
        return value
    fix = "" if keys[0] in ("tools", "capabilities", "layers") else suggest_setting(key)
    if keys[0] == "settings" and (setting := SETTINGS.get(".".join(keys[1:]))):
        fix = f"Its default is {json.dumps(dump(setting.default))}."
    raise MokataError(f"`{key}` is not set.", fix)


def set_config_value(manifest: Manifest, key: str, text: str) -> Manifest:
    """Return a validated copy of `manifest` with `key` set. A key with no effect is refused."""
    if key == "profile":
        return switch_profile(manifest, load_value(Profile, text, key))
    keys, data = _split_key(key), copy.deepcopy(manifest.data)
    if text == UNSET and manifest.get_optional(object, *keys) is not None:
        set_nested(data, keys, None)
    elif (value := _parse_value(text, _get_key_type(keys, manifest))) is not None:
        _check_text(key, text)
        for tool in _list_referenced_tools(keys, value):
            data["tools"].setdefault(tool, build_tool_entry(tool))
        set_nested(data, keys, value)
    changed = _parse_and_validate(data, key)
    for unused_key, fix in find_unused_keys(changed).items():
        if unused_key == key or unused_key.startswith(f"{key}."):
            raise InvalidInputError(f"`{unused_key}` would have no effect.", fix)
    return changed


def _parse_and_validate(data: dict[str, Any], key: str) -> Manifest:
    try:
        manifest = Manifest.parse(json.dumps(data))
        validate_manifest(manifest)
    except InvalidInputError as error:
        if (cause := error.cause.removeprefix(f"{MANIFEST_PATH}: ")).startswith(f"`{key}"):
            raise InvalidInputError(f"With that value, {cause}", error.fix) from None
        raise
    return manifest


def _list_referenced_tools(keys: tuple[str, ...], value: object) -> list[str]:
    """List the catalog tools that a key or value names, whose entries are added on first use."""
    names = value if keys[0] == "capabilities" and isinstance(value, list) else []
    return [tool for tool in TOOL_CATALOG if tool in names or keys[:2] == ("tools", tool)]


def _split_key(key: str) -> tuple[str, ...]:
    """Split at dots, except inside the name of a map's entry, which may be a path."""
    for name in SETTINGS:
        if key.startswith(prefix := f"settings.{name}."):
            return ("settings", *name.split("."), key.removeprefix(prefix))
    return tuple(key.split("."))


def _get_key_type(keys: tuple[str, ...], manifest: Manifest) -> object:
    match keys:
        case ("settings", *names) if ".".join(names) in SETTINGS:
            return SETTINGS[".".join(names)].value_type
        case ("settings", *names, _) if ".".join(names) in SETTINGS:
            return getattr(SETTINGS[".".join(names)].value_type, "__args__", (object,))[-1]
        case ("layers", layer, "enabled"):
            _require_used_layer(layer, manifest)
            return bool
        case ("capabilities", _, "fallback"):
            return tuple[str, ...]
        case ("tools", tool, "enabled"):
            _require_wired_tool(tool, manifest)
            return bool
        case ("tools", tool, "config", *rest):
            require_known_tool(tool, manifest)
            return str if rest else object
        case ("tools", tool, *_) if keys[2:] in _TOOL_DEFINITION_KEYS:
            require_known_tool(tool, manifest)
            if tool in TOOL_CATALOG:
                cause = f"mokata knows what {tool} is and how to find it, so that has no effect."
                raise InvalidInputError(cause, f"`tools.{tool}.enabled` turns it off.")
            return object if keys[-1] == "detect" else str
        case ("tools" | "capabilities", _):
            return object
    key = ".".join(keys)
    raise InvalidInputError(f"`{key}` is not a key that mokata can set.", suggest_setting(key))


def _require_wired_tool(tool: str, manifest: Manifest) -> None:
    require_known_tool(tool, manifest)
    if tool not in list_wired_tools(manifest):
        add = f"Run `mokata reconfigure --add {quote_argument(tool)}`."
        fix = add if tool in TOOL_CATALOG else "List it in a capability's `fallback`."
        raise InvalidInputError(
            f"No capability uses {tool}, so switching it would have no effect.", fix
        )


def _require_used_layer(layer: str, manifest: Manifest) -> None:
    capabilities = manifest.get_required(dict, "capabilities")
    if layer not in (
        manifest.get_optional(str, "capabilities", name, "layer") for name in capabilities
    ):
        raise InvalidInputError(
            f"No capability is in a layer `{layer}`, so switching it would have no effect.",
            "No layer turns a gate off. `mokata reconfigure --profile` adds capabilities.",
        )


def _check_text(key: str, text: str) -> None:
    """Check the constraints on `text` that the type of `key` cannot express."""
    if key.endswith(".dsn_env"):
        check_variable_name(text, key)
    is_embedder = text == "hashing" or text.partition(":")[0] == "model2vec"
    name, is_valid = {
        "settings.memory.embedder": ("memory.embedder", is_embedder),
        "tools.pgvector.config.embedder": ("memory.embedder", is_embedder or text == "auto"),
        "settings.team.backend": ("team.backend", text == "local"),
    }.get(key, ("", True))
    if not is_valid:
        raise InvalidInputError(
            f"`{key}` cannot be {text!r}.", f"Use {describe_accepted_values(name)} or {UNSET}."
        )
    if key.endswith(".config.timeout_seconds") and not re.fullmatch(r"(?=.*[1-9])\d*\.?\d+", text):
        raise InvalidInputError(f"`{key}` cannot be {text!r}.", "Make it a positive number.")


def _parse_value(text: str, value_type: object) -> Any:
    if text == UNSET:
        return None
    if value_type is str:
        return text
    if value_type is bool:
        return _BOOLEAN_WORDS.get(text.lower(), text)
    if value_type == tuple[str, ...] and not text.startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return json.loads(text)
    except ValueError:
        return text

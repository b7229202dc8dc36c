"""Extracts the entries that concern mokata from a settings file, in any client's layout."""

import json
from collections.abc import Iterator
from typing import Any

from mokata.config.keys import get_nested
from mokata.errors import InvalidInputError
from mokata.harness.components.aider import AfterEditCheck, find_marked_line
from mokata.harness.components.codex_features import TTY_FEATURE
from mokata.harness.components.generated_marker import FileAuthor, detect_author
from mokata.harness.components.hooks import iter_installed_hooks
from mokata.harness.components.servers import SERVER_NAME
from mokata.harness.components.toml_server import parse_toml
from mokata.harness.install_target import HOOK_PROGRAM
from mokata.harness.jsonc import coerce_list, convert_to_strict_json
from mokata.harness.launch_commands import is_launch_command
from mokata.records import Record

ClientSettings = dict[str, Any]

# Each of these settings disables every hook, or the server, when it has this value.
_DISABLING_VALUES = {
    "disableAllHooks": True,
    "allowManagedHooksOnly": True,
    "hooksConfig.enabled": False,
    "features.hooks": False,
    "features.codex_hooks": False,
    f"features.{TTY_FEATURE}": True,
}
_DENYLIST_KEYS = (
    "disabledMcpjsonServers",
    "disabledMcpServers",
    "hooksConfig.disabled",
    "mcp.excluded",
)
# Claude Code passes `env` to its hooks.
_VARIABLE_PREFIXES = (
    "MOKATA_",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SHELL_PREFIX",
)


class WiringEntries(Record):
    wiring: frozenset[str] = frozenset()
    """Each hook, server entry and grant that mokata depends on, serialized."""
    disabling_settings: frozenset[str] = frozenset()
    """The settings that disable any of the wiring."""

    def is_weakened_in(self, after: WiringEntries) -> bool:
        """Whether `after` lacks any of this wiring, or adds a disabling setting."""
        return not (
            self.wiring <= after.wiring and after.disabling_settings <= self.disabling_settings
        )


def scan_wiring_entries(text: str | None, name: str, *, allows_comments: bool) -> WiringEntries:
    """Return the entries in the file `name`. One that the client cannot parse has none."""
    if not text:
        return WiringEntries()
    if name.endswith(".yml"):
        return _scan_aider_entries(text)
    if name.endswith((".js", ".sh")):
        return WiringEntries(frozenset(() if detect_author(text) is FileAuthor.USER else [text]))
    try:
        settings = (
            parse_toml(text, name) if name.endswith(".toml") else _parse_json(text, allows_comments)
        )
    except InvalidInputError, ValueError, RecursionError:
        return WiringEntries()
    return WiringEntries(
        frozenset(map(_serialize_entry, _iter_wiring(settings))),
        frozenset(_iter_disabling_settings(settings)),
    )


def _parse_json(text: str, allows_comments: bool) -> ClientSettings:
    """Parse `text` as a client does: the last value of a duplicate key wins."""
    return dict(
        _list_members(json.loads(convert_to_strict_json(text) if allows_comments else text))
    )


def _iter_wiring(settings: ClientSettings) -> Iterator[object]:
    for hook in iter_installed_hooks(settings):
        yield hook.event, hook.matcher, hook.handler, settings.get("version")
    for key in ("mcpServers", "mcp_servers", "servers", "mcp"):
        if server := _get_nested(settings, f"{key}.{SERVER_NAME}"):
            yield key, server
    if f"mcp__{SERVER_NAME}__approve" in coerce_list(_get_nested(settings, "permissions.ask")):
        yield "asks before approve"
    if _get_nested(settings, f"features.{TTY_FEATURE}") is False:
        yield TTY_FEATURE
    for key in ("enabledPlugins", "plugins"):
        yield from (
            (name, value)
            for name, value in _list_members(settings.get(key))
            if _is_plugin(name) and value
        )
    for key, state in _list_members(_get_nested(settings, "hooks.state")):
        yield key, state  # Codex's record of the hooks that the person trusts


def _iter_disabling_settings(settings: ClientSettings) -> Iterator[str]:
    yield from (
        key for key, value in _DISABLING_VALUES.items() if _get_nested(settings, key) is value
    )
    for key in _DENYLIST_KEYS:
        if any(
            name == SERVER_NAME or is_launch_command(HOOK_PROGRAM, name)
            for name in coerce_list(_get_nested(settings, key))
        ):
            yield key
    allowed = coerce_list(_get_nested(settings, "mcp.allowed"))
    if allowed and SERVER_NAME not in allowed:
        yield "mcp.allowed"
    yield from _iter_named_disabling_settings(settings)
    for directory, project in _list_members(settings.get("projects")):
        if isinstance(project, dict):
            yield from (
                f"projects.{directory}.{setting}" for setting in _iter_disabling_settings(project)
            )


def _iter_named_disabling_settings(settings: ClientSettings) -> Iterator[str]:
    for name, value in _list_members(settings.get("env")):
        if name.startswith(_VARIABLE_PREFIXES):
            yield f"env.{name}={value}"
    for name, enabled in _list_members(settings.get("enabledPlugins")):
        if _is_plugin(name) and not enabled:
            yield f"enabledPlugins.{name}"
    for key, state in _list_members(_get_nested(settings, "hooks.state")):
        if _get_nested(state, "enabled") is False:
            yield f"hooks.state.{key}"


def _scan_aider_entries(text: str) -> WiringEntries:
    lines = [line.partition("#")[0].replace(" ", "").lower() for line in text.splitlines()]
    disabling_settings = [
        line for line in lines if line in ("auto-lint:false", "no-auto-lint:true")
    ]
    if sum(line.startswith(f"{AfterEditCheck.key}:") for line in lines) > 1:
        disabling_settings.append(f"a second {AfterEditCheck.key}")
    check = find_marked_line(AfterEditCheck.key, text).strip()
    if not check:
        return WiringEntries()
    return WiringEntries(frozenset([check]), frozenset(disabling_settings))


def _is_plugin(name: str) -> bool:
    return name.startswith(f"{SERVER_NAME}@")


def _serialize_entry(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _get_nested(value: Any, dotted_key: str) -> Any:
    return get_nested(value, dotted_key.split("."))


def _list_members(value: object) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []

"""Changing the tools of a manifest: switching the profile, or adding or removing a tool."""

import copy
from typing import Any

from mokata.codec import suggest
from mokata.config.manifest import Manifest
from mokata.config.profiles import (
    LAYER_BY_CAPABILITY,
    LOCAL_TOOLS,
    PROFILE_TOOLS,
    TOOL_CATALOG,
    Profile,
    build_manifest,
    build_tool_entry,
)
from mokata.errors import InvalidInputError

OPTIONAL_TOOLS = tuple(name for name in TOOL_CATALOG if name not in LOCAL_TOOLS)


def list_wired_tools(manifest: Manifest) -> list[str]:
    """List the tools that are in a capability's fallback chain."""
    capabilities = manifest.get_required(dict, "capabilities")
    chains = (
        manifest.get_required(tuple[str, ...], "capabilities", n, "fallback") for n in capabilities
    )
    return [tool for chain in chains for tool in chain]


def switch_profile(manifest: Manifest, profile: Profile) -> Manifest:
    """Return a copy with `profile`. Added tools stay, unless their capability is removed."""
    old_tools = PROFILE_TOOLS.get(manifest.get_required(str, "profile"), ())
    new_tools = PROFILE_TOOLS[profile]
    for name in list_wired_tools(manifest):
        if name not in new_tools and (
            name in old_tools or (name in TOOL_CATALOG and not new_tools)
        ):
            manifest = remove_tool(manifest, name, keep_config=True)
    data = copy.deepcopy(manifest.data) | {"profile": profile.value}
    for name in new_tools:
        if name not in _get_chain(data, name):
            _get_chain(data, name).append(name)
            _get_chain(data, name).sort(key=_get_rank)
        _enable_tool(data, name)
    data["layers"] = (data.get("layers") or {}) | build_manifest(profile).data["layers"]
    return Manifest(data)


def add_tool(manifest: Manifest, name: str) -> Manifest:
    """Return a copy with the tool `name`. An optional tool precedes the local fallbacks."""
    data = copy.deepcopy(manifest.data)
    chain = _get_chain(data, name)
    local_tools = [
        tool for tool in LOCAL_TOOLS if TOOL_CATALOG[tool].provides == TOOL_CATALOG[name].provides
    ]
    for tool in () if chain else local_tools:
        chain.append(tool)
        _enable_tool(data, tool)
    if name in OPTIONAL_TOOLS or name not in chain:
        chain[:] = sorted(dict.fromkeys([name, *chain]), key=_get_rank)
    _enable_tool(data, name)
    return Manifest(data)


def remove_tool(manifest: Manifest, name: str, *, keep_config: bool = False) -> Manifest:
    """Return a copy without the tool `name`. `keep_config` keeps its entry for later use."""
    data = copy.deepcopy(manifest.data)
    if not (keep_config and manifest.get_optional(dict, "tools", name, "config")):
        data["tools"].pop(name, None)
    for capability_name, capability in list(data["capabilities"].items()):
        capability["fallback"] = [tool for tool in capability["fallback"] if tool != name]
        if not capability["fallback"]:
            del data["capabilities"][capability_name]
    return Manifest(data)


def require_known_tool(name: str, manifest: Manifest | None = None) -> None:
    """Raise unless `name` is in the catalog or in `manifest`."""
    known = TOOL_CATALOG | (manifest.get_required(dict, "tools") if manifest else {})
    if name not in known:
        raise InvalidInputError(f"mokata knows no tool `{name}`.", suggest(name, known))


def _get_chain(data: dict[str, Any], name: str) -> list[str]:
    """Return the fallback chain for the tool `name`. Mutating the list mutates `data`."""
    capability = TOOL_CATALOG[name].provides
    empty = {"layer": LAYER_BY_CAPABILITY[capability], "fallback": []}
    chain: list[str] = data["capabilities"].setdefault(capability, empty)["fallback"]
    return chain


def _enable_tool(data: dict[str, Any], name: str) -> None:
    data["tools"].setdefault(name, build_tool_entry(name))["enabled"] = True
    if layer := data["capabilities"][TOOL_CATALOG[name].provides].get("layer"):
        data.setdefault("layers", {}).setdefault(layer, {})["enabled"] = True


def _get_rank(name: str) -> int:
    return LOCAL_TOOLS.index(name) if name in LOCAL_TOOLS else -1

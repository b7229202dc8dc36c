"""The typed view of a complete manifest: which tools provide which capabilities."""

from enum import StrEnum

from mokata.config.manifest import Manifest
from mokata.config.settings import SETTINGS
from mokata.errors import InvalidInputError
from mokata.project import MANIFEST_PATH
from mokata.records import Record

SETTING_RANGES: dict[str, tuple[float, float]] = {
    "baseline.timeout_seconds": (0.1, 86400),
    "context.briefing_tokens": (200, 8000),
    "context.turn_tokens": (0, 2000),
    "context.turn_top_k": (1, 50),
    "mcp.test_timeout_seconds": (0.1, 600),
}


class ToolKind(StrEnum):
    MCP = "mcp"
    CLI = "cli"
    LIBRARY = "library"
    BUILTIN = "builtin"
    EXTERNAL = "external"


class ToolProbe(StrEnum):
    """How a tool's presence is detected."""

    COMMAND = "command"
    PYTHON_MODULE = "python_module"
    PATH = "path"
    ALWAYS = "always"
    PYTHON_FILES = "python_files"
    OBSIDIAN = "obsidian"
    """Retired. Older manifests still name it, and it is never present."""


class Tool(Record):
    provides: str
    kind: ToolKind
    probe: ToolProbe
    probe_name: str = ""
    enabled: bool = True


class Capability(Record):
    fallback: tuple[str, ...]
    layer: str = ""


class Stack(Record):
    profile: str
    layers: dict[str, bool]
    capabilities: dict[str, Capability]
    tools: dict[str, Tool]


def validate_manifest(manifest: Manifest) -> Stack:
    """Validate every known key, and return the stack. The error names the first invalid key."""
    manifest.get_required(str, "mokata", "version")
    for key in SETTINGS:
        value = manifest.get_setting(key)
        if (
            key in SETTING_RANGES
            and value is not None
            and not SETTING_RANGES[key][0] <= value <= SETTING_RANGES[key][1]
        ):
            fix = "Make it a number from {} to {}.".format(*SETTING_RANGES[key])
            raise InvalidInputError(f"{MANIFEST_PATH}: `settings.{key}` is {value}.", fix)
    stack = Stack(
        profile=manifest.get_required(str, "profile"),
        layers={
            name: manifest.get_required(bool, "layers", name, "enabled")
            for name in manifest.get_optional(dict, "layers", default={})
        },
        capabilities={
            name: _read_capability(manifest, name)
            for name in manifest.get_required(dict, "capabilities")
        },
        tools={name: _read_tool(manifest, name) for name in manifest.get_required(dict, "tools")},
    )
    for name in stack.capabilities:
        _check_references(stack, name)
    return stack


def _read_capability(manifest: Manifest, name: str) -> Capability:
    return Capability(
        fallback=manifest.get_required(tuple[str, ...], "capabilities", name, "fallback"),
        layer=manifest.get_optional(str, "capabilities", name, "layer", default=""),
    )


def _read_tool(manifest: Manifest, name: str) -> Tool:
    probe = manifest.get_required(ToolProbe, "tools", name, "detect", "type")
    needs_name = probe in (ToolProbe.COMMAND, ToolProbe.PYTHON_MODULE, ToolProbe.PATH)
    manifest.get_optional(dict, "tools", name, "config")
    manifest.get_optional(str, "tools", name, "version")
    return Tool(
        provides=manifest.get_required(str, "tools", name, "provides"),
        kind=manifest.get_required(ToolKind, "tools", name, "kind"),
        probe=probe,
        probe_name=manifest.get_required(str, "tools", name, "detect", "name")
        if needs_name
        else "",
        enabled=manifest.get_optional(bool, "tools", name, "enabled", default=True),
    )


def _check_references(stack: Stack, name: str) -> None:
    capability, prefix = stack.capabilities[name], f"{MANIFEST_PATH}: `capabilities.{name}"
    if not capability.fallback:
        raise InvalidInputError(f"{prefix}.fallback` is empty.", "List at least one tool.")
    if capability.layer and capability.layer not in stack.layers:
        raise InvalidInputError(
            f"{prefix}.layer` names `{capability.layer}`, which is not in `layers`.",
            "Add the layer, or correct the name.",
        )
    for tool in capability.fallback:
        if tool not in stack.tools:
            raise InvalidInputError(
                f"{prefix}.fallback` names `{tool}`, which is not in `tools`.",
                "Add the tool, or take it out of the list.",
            )

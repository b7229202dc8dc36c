"""Which capabilities have a working tool, and which external MCP servers could serve one."""

import json

from mokata.codec import load_value
from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG
from mokata.config.routing import is_tool_present, resolve_route
from mokata.config.stack import Stack, validate_manifest
from mokata.errors import InvalidInputError
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.storage.documents import read_committed

MCP_SERVERS_PATH = f"{STATE_DIRECTORY}/mcp.json"


class CoveredCapability(Record, keys={"capability": "need"}):
    capability: str
    tools: tuple[str, ...]
    """The tools that are enabled and present, in routing order."""
    unavailable: tuple[str, ...]


class CapabilityCoverage(Record, keys={"uncovered": "gaps"}):
    capabilities: tuple[CoveredCapability, ...]
    uncovered: dict[str, str]
    """The reason that no tool provides each of the other capabilities."""
    overlaps: dict[str, tuple[str, ...]]


class ExternalServer(Record, keys={"is_routed": "routed"}):
    name: str
    roles: tuple[str, ...]
    is_routed: bool
    """The manifest lists it in a capability's chain."""


def compute_coverage(project: Project) -> CapabilityCoverage:
    """Find the tools that provide each capability, and the capabilities without one."""
    stack = validate_manifest(Manifest.read(project))
    covered, uncovered = [], {}
    for capability in stack.capabilities:
        selected = resolve_route(stack, capability, project.root)
        if selected.tool:
            covered.append(_build_covered_capability(stack, capability, project.root))
        else:
            uncovered[capability] = selected.reason
    for capability in sorted(
        {tool.provides for tool in TOOL_CATALOG.values()} - stack.capabilities.keys()
    ):
        uncovered[capability] = "the manifest does not declare it"
    overlaps = {entry.capability: entry.tools for entry in covered if len(entry.tools) > 1}
    return CapabilityCoverage(tuple(covered), uncovered, overlaps)


def _build_covered_capability(stack: Stack, capability: str, root: str) -> CoveredCapability:
    chain = stack.capabilities[capability].fallback
    tools = [n for n in chain if stack.tools[n].enabled and is_tool_present(stack.tools[n], root)]
    return CoveredCapability(
        capability, tuple(tools), tuple(name for name in chain if name not in tools)
    )


def list_external_servers(project: Project) -> tuple[ExternalServer, ...]:
    """List the declared servers, without their commands or environments, which may hold tokens."""
    stack = validate_manifest(Manifest.read(project))
    known = TOOL_CATALOG | stack.tools
    routed = {name for capability in stack.capabilities.values() for name in capability.fallback}
    text = read_committed(project.get_path(MCP_SERVERS_PATH), MCP_SERVERS_PATH) or ""
    try:
        declared = _parse_server_roles(json.loads(text.strip() or "{}"))
    except (ValueError, RecursionError, InvalidInputError) as error:
        cause = error.cause if isinstance(error, InvalidInputError) else f"{error}."
        example = '{"mcpServers": {"NAME": {"provides": ["code_graph"]}}}'
        raise InvalidInputError(
            f"{MCP_SERVERS_PATH}: {cause}", f"Give it the form {example}."
        ) from None
    return tuple(
        ExternalServer(
            name, roles or ((known[name].provides,) if name in known else ()), name in routed
        )
        for name, roles in declared.items()
    )


def _parse_server_roles(data: object) -> dict[str, tuple[str, ...]]:
    """Map each server to its roles. `data` is an object keyed by name, or a list."""
    if isinstance(data, dict):
        data = data.get("mcpServers", data.get("servers", data))
    if isinstance(data, list):
        entries = load_value(tuple[dict, ...], data, "servers")  # type: ignore[type-arg]
        data = {load_value(str, entry.get("name"), "name"): entry for entry in entries}
    declared = {}
    for name, entry in load_value(dict, data, "").items():
        roles = load_value(dict, entry or {}, name).get("provides") or []
        roles = [roles] if isinstance(roles, str) else roles
        declared[name] = load_value(tuple[str, ...], roles, f"{name}.provides")
    return declared

"""The catalog of known tools, and the manifests that `init` starts from."""

from enum import StrEnum

from mokata import __version__
from mokata.config.manifest import MANIFEST_VERSION, Manifest
from mokata.config.stack import Tool, ToolKind, ToolProbe


class Profile(StrEnum):
    MINIMAL = "minimal"
    STANDARD = "standard"
    FULL = "full"
    CUSTOM = "custom"


TOOL_CATALOG = {
    "code-review-graph": Tool("code_graph", ToolKind.MCP, ToolProbe.COMMAND, "code-review-graph"),
    "serena": Tool("code_graph", ToolKind.MCP, ToolProbe.COMMAND, "serena"),
    "ast": Tool("code_graph", ToolKind.BUILTIN, ToolProbe.PYTHON_FILES),
    "ripgrep": Tool("code_graph", ToolKind.CLI, ToolProbe.COMMAND, "rg"),
    "grep": Tool("code_graph", ToolKind.BUILTIN, ToolProbe.ALWAYS),
    "sqlite": Tool("memory_store", ToolKind.LIBRARY, ToolProbe.PYTHON_MODULE, "sqlite3"),
    "postgres": Tool("memory_store", ToolKind.EXTERNAL, ToolProbe.PYTHON_MODULE, "psycopg"),
    "pgvector": Tool("memory_store", ToolKind.EXTERNAL, ToolProbe.PYTHON_MODULE, "psycopg"),
}

LAYERS = ("engine", "knowledge", "memory", "governance")
LAYER_BY_CAPABILITY = {"code_graph": "knowledge", "memory_store": "memory"}
LOCAL_TOOLS = ("ast", "ripgrep", "grep", "sqlite")
PROFILE_TOOLS: dict[str, tuple[str, ...]] = {
    Profile.MINIMAL: (),
    Profile.STANDARD: LOCAL_TOOLS,
    Profile.FULL: ("code-review-graph", "serena", *LOCAL_TOOLS),
    Profile.CUSTOM: ("code-review-graph", "serena", *LOCAL_TOOLS),
}


def build_manifest(profile: Profile, test_command: str = "") -> Manifest:
    """Build the default manifest for `profile`."""
    tools = PROFILE_TOOLS[profile]
    chains = {
        name: [t for t in tools if TOOL_CATALOG[t].provides == name] for name in LAYER_BY_CAPABILITY
    }
    unused = {LAYER_BY_CAPABILITY[name] for name, chain in chains.items() if not chain}
    return Manifest(
        {
            "manifest_version": MANIFEST_VERSION,
            "mokata": {"version": __version__},
            "profile": profile.value,
            "layers": {layer: {"enabled": layer not in unused} for layer in LAYERS},
            "capabilities": {
                name: {"layer": LAYER_BY_CAPABILITY[name], "fallback": chain}
                for name, chain in chains.items()
                if chain
            },
            "tools": {name: build_tool_entry(name) for name in tools},
            "settings": {"baseline": {"test_command": test_command}} if test_command else {},
        }
    )


def build_tool_entry(name: str) -> dict[str, object]:
    """Return the manifest entry of a catalog tool."""
    tool = TOOL_CATALOG[name]
    detect = {"type": tool.probe.value} | ({"name": tool.probe_name} if tool.probe_name else {})
    return {
        "provides": tool.provides,
        "kind": tool.kind.value,
        "version": None,
        "detect": detect,
        "enabled": True,
    }

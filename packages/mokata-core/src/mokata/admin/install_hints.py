"""Installation instructions for optional tools. mokata installs none of them."""

from collections.abc import Iterable

from mokata.config.integrations import add_tool, require_known_tool
from mokata.config.manifest import Manifest
from mokata.config.profiles import LOCAL_TOOLS, TOOL_CATALOG
from mokata.config.routing import is_tool_present
from mokata.config.stack import ToolKind
from mokata.text import join_lines
lazy from mokata.installation import find_installation

_INSTALL_HINTS = {
    "code-review-graph": 'Run `pip install "code-review-graph[embeddings]"`.',
    "serena": "Run `uv tool install serena-agent`.",
    "ripgrep": "Install it with your system's package manager.",
    "sqlite": "Use a Python that was built with SQLite.",
}


def is_tool_installed(name: str, root: str) -> bool:
    """Return whether the catalog tool `name` is built in or present for `root`."""
    return TOOL_CATALOG[name].kind is ToolKind.BUILTIN or is_tool_present(TOOL_CATALOG[name], root)


def get_install_hint(name: str) -> str:
    """Return the instruction for installing the tool `name`."""
    return _INSTALL_HINTS[name] if name in _INSTALL_HINTS else get_extra_install_hint("postgres")


def get_extra_install_hint(extra: str) -> str:
    """Return the instruction for installing mokata's optional dependency `extra`."""
    return find_installation().format_install_hint(extra)


def add_installed_tools(
    manifest: Manifest, names: Iterable[str], root: str
) -> tuple[Manifest, str]:
    """Add the installed tools among `names` to `manifest`, and return hints for the others."""
    notes = []
    for name in names:
        require_known_tool(name)
        if not is_tool_installed(name, root):
            notes.append(f"{name} is not installed, so it is not added. {get_install_hint(name)}")
            continue
        manifest = add_tool(manifest, name)
        if TOOL_CATALOG[name].provides == "memory_store" and name not in LOCAL_TOOLS:
            notes.append("Memory stays on this machine until `mokata team init` connects it.")
    return manifest, join_lines(dict.fromkeys(notes))

"""The entry points of other mokata packages, which core loads by name and never imports."""

import pkgutil
from importlib.util import find_spec
from typing import Any

from mokata.errors import MokataError

_PROVIDERS = {
    "cli": ("mokata_cli.main:main", "mokata-cli"),
    "shell_reader": ("mokata_hooks.shell.analyzer:analyze_command", "mokata-hooks"),
    "status_line": ("mokata_hooks.statusline:render_status_line", "mokata-hooks"),
    "ast": ("mokata_graph.builtin:", "mokata-graph"),
    "code-review-graph": ("mokata_graph.adapters.code_review_graph:", "mokata-graph"),
    "serena": ("mokata_graph.adapters.serena:", "mokata-graph"),
    "tools": ("mokata_mcp.tools:list_tool_definitions", "mokata-mcp"),
    "server_requirements": ("mokata_mcp.requirements:has_intact_dependencies", "mokata-mcp"),
    "server": ("mokata_mcp.main:main", "mokata-mcp"),
    "postgres": ("mokata_memory_pg:", "mokata-memory-pg"),
}


def load_provider(name: str) -> Any:
    """Import the provider `name`, or raise if its distribution is not installed."""
    target, distribution = _PROVIDERS[name]
    if find_spec(target.replace(":", ".").partition(".")[0]) is None:
        fix = (
            "Run `pip install .` in the checkout that this copy came from, to install all packages."
        )
        raise MokataError(f"{distribution} is not installed.", fix)
    return pkgutil.resolve_name(target)

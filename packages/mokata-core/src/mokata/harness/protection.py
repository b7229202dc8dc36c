"""Detects writes that would disable mokata's wiring. The hook checks every write."""

import os

from mokata.gates.effects import FileWrite
lazy from mokata.harness.tamper_detection import detect_tampering, list_setup_files

# The base name of every file that can hold wiring. Other files pass with no further imports.
WIRING_FILE_NAMES = frozenset(
    {
        ".aider.conf.yml",
        ".claude.json",
        ".mcp.json",
        "config.json",
        "config.toml",
        "fallback.sh",
        "hooks.json",
        "hooks.v1.json",
        "installed_plugins.json",
        "launch.sh",
        "mcp-config.json",
        "mcp.json",
        "mcp_config.json",
        "mokata.js",
        "mokata.json",
        "opencode.json",
        "opencode.jsonc",
        "plugin.json",
        "settings.json",
        "settings.local.json",
    }
)


def is_wiring_tampering(write: FileWrite) -> bool:
    """Whether the write removes, alters or disables a hook, the launcher or the MCP entry."""
    name = os.path.basename(write.path).lower()
    # A file in a dotfiles repository often lacks the dot of the link that points at it.
    if not (
        name in WIRING_FILE_NAMES or f".{name}" in WIRING_FILE_NAMES or os.path.isdir(write.path)
    ):
        return False
    return detect_tampering(write)


def is_client_settings_path(relative_path: str) -> bool:
    """Whether a project's file has the name and the location of a client's settings."""
    has_client_prefix = relative_path.startswith((".", "opencode"))
    return has_client_prefix and os.path.basename(relative_path) in WIRING_FILE_NAMES


def is_wiring_file(relative_path: str) -> bool:
    """Whether `setup` writes this file of a project."""
    if not relative_path.startswith((".", "opencode.json")):
        return False
    return relative_path in list_setup_files()

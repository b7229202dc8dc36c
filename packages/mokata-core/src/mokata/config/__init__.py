"""The manifest: profile, layers, capabilities, tools and settings."""

lazy from mokata.config.coverage import MCP_SERVERS_PATH, compute_coverage, list_external_servers
lazy from mokata.config.edit import UNSET, get_config_value
lazy from mokata.config.integrations import OPTIONAL_TOOLS, list_wired_tools, switch_profile
lazy from mokata.config.keys import get_nested
lazy from mokata.config.manifest import Manifest
lazy from mokata.config.profiles import PROFILE_TOOLS, TOOL_CATALOG, Profile
lazy from mokata.config.reference import WIZARD_SETTINGS, SettingDescription, describe_settings
lazy from mokata.config.routing import INDEXED_EXTENSIONS, detect_tools, resolve_route
lazy from mokata.config.settings import SETTINGS, ExecutionMode, MemoryMode, check_variable_name
lazy from mokata.config.stack import validate_manifest
lazy from mokata.config.surface import Surface

__all__ = [
    "INDEXED_EXTENSIONS",
    "MCP_SERVERS_PATH",
    "OPTIONAL_TOOLS",
    "PROFILE_TOOLS",
    "SETTINGS",
    "TOOL_CATALOG",
    "UNSET",
    "WIZARD_SETTINGS",
    "ExecutionMode",
    "Manifest",
    "MemoryMode",
    "Profile",
    "SettingDescription",
    "Surface",
    "check_variable_name",
    "compute_coverage",
    "describe_settings",
    "detect_tools",
    "get_config_value",
    "get_nested",
    "list_external_servers",
    "list_wired_tools",
    "resolve_route",
    "switch_profile",
    "validate_manifest",
]

"""Wiring mokata into coding clients: one declaration per client, and one shared installer."""

lazy from mokata.harness.clients import CLAUDE, CLIENTS
lazy from mokata.harness.diagnostics import (
    NOT_WIRED_CHECK,
    ProbeLevel,
    check_mcp_server,
    check_wiring,
    summarize_enforcement,
)
lazy from mokata.harness.install_target import InstallScope, InstallTarget, find_installed_program
lazy from mokata.harness.jsonc import convert_to_strict_json
lazy from mokata.harness.matrix import ClientCapabilities, list_client_capabilities
lazy from mokata.harness.wiring import is_client_wired

__all__ = [
    "CLAUDE",
    "CLIENTS",
    "NOT_WIRED_CHECK",
    "ClientCapabilities",
    "InstallScope",
    "InstallTarget",
    "ProbeLevel",
    "check_mcp_server",
    "check_wiring",
    "convert_to_strict_json",
    "find_installed_program",
    "is_client_wired",
    "list_client_capabilities",
    "summarize_enforcement",
]

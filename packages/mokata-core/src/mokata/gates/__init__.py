"""The gates: pure decisions about a change to a file."""

lazy from mokata.gates.decision import FileChange
lazy from mokata.gates.effects import CommandEffects, FileWrite, Invocation
lazy from mokata.gates.paths import resolve_path
lazy from mokata.gates.roles import TOOL_ARTIFACTS
lazy from mokata.gates.rule_model import Enforcement
lazy from mokata.gates.secret_guard import find_secret

__all__ = [
    "TOOL_ARTIFACTS",
    "CommandEffects",
    "Enforcement",
    "FileChange",
    "FileWrite",
    "Invocation",
    "find_secret",
    "resolve_path",
]

"""Whether a client will run a project's hooks. Several skip untrusted ones silently."""

import os
import shutil
from collections.abc import Callable
from typing import Any

from mokata.errors import MokataError
from mokata.gates.paths import is_within
from mokata.harness.install_target import (
    HOOK_PROGRAM,
    InstallScope,
    InstallTarget,
    resolve_user_path,
)
from mokata.harness.jsonc import JsoncDocument
from mokata.harness.launch_commands import is_launch_command
from mokata.harness.probes import call_stdio_server
from mokata.storage.files import read_text


def is_trusted_by_client(client: str, target: InstallTarget) -> bool | None:
    """Whether `client` trusts the hooks of `target`, or None if that cannot be read."""
    try:
        return _TRUST_READERS[client](target) if client in _TRUST_READERS else None
    except MokataError:
        return None


def read_user_settings(relative: str) -> dict[str, Any]:
    """Parse the client settings file at the home-relative path `relative`."""
    text = read_text(resolve_user_path(relative))
    return JsoncDocument(text, f"~/{relative}", allows_comments=True).data


def _read_claude_trust(target: InstallTarget) -> bool:
    match read_user_settings(".claude.json"):
        case {"projects": dict(projects)}:
            return any(
                isinstance(state, dict) and state.get("hasTrustDialogAccepted") is True
                for directory, state in projects.items()
                if _contains_root(directory, target.root)
            )
    return False


def _query_codex_trust(target: InstallTarget) -> bool | None:
    """Trust is bound to a hash of each hook, so only Codex itself can report it."""
    codex = shutil.which("codex")
    if not codex:
        return None
    _, listing = call_stdio_server(
        [codex, "app-server"], target.root, {}, ("hooks/list", {"cwds": [target.root]})
    )
    hooks = [
        hook
        for entry in listing.get("data", ())
        for hook in entry.get("hooks", ())
        if is_launch_command(HOOK_PROGRAM, hook.get("command"))
        and hook.get("source", target.scope) == target.scope
    ]
    return bool(hooks) and all(
        hook.get("enabled", True) and hook.get("trustStatus") in ("trusted", "managed")
        for hook in hooks
    )


def _read_gemini_trust(target: InstallTarget) -> bool:
    match read_user_settings(".gemini/settings.json"):
        case {"security": {"folderTrust": {"enabled": False}}}:
            return True
    rules = read_user_settings(".gemini/trustedFolders.json")
    for path, rule in sorted(rules.items(), key=lambda item: -len(item[0])):
        if _contains_root(os.path.dirname(path) if rule == "TRUST_PARENT" else path, target.root):
            return bool(rule != "DO_NOT_TRUST")
    return False


def _read_copilot_trust(target: InstallTarget) -> bool:
    match read_user_settings(".copilot/config.json"):
        case {"trustedFolders": list(directories)} if target.scope is InstallScope.PROJECT:
            return any(_contains_root(str(directory), target.root) for directory in directories)
    return target.scope is InstallScope.USER


def _contains_root(directory: str, root: str) -> bool:
    child, parent = (os.path.normcase(os.path.realpath(path)) for path in (root, directory))
    return is_within(child, parent)


_TRUST_READERS: dict[str, Callable[[InstallTarget], bool | None]] = {
    "claude": _read_claude_trust,
    "codex": _query_codex_trust,
    "gemini": _read_gemini_trust,
    "copilot": _read_copilot_trust,
    "opencode": lambda target: True,  # it has no trust step
    "aider": lambda target: True,
}

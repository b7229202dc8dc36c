"""The MCP server's table in Codex's `config.toml`."""

import re
from typing import Any
lazy import tomllib

from mokata.errors import InvalidInputError, MokataError
from mokata.harness.components.base import Component
from mokata.harness.components.servers import (
    CONFIRMED_TOOLS,
    SERVER_NAME,
    describe_server_conflict,
    is_mokata_server,
)
from mokata.harness.install_target import SERVER_PROGRAM, InstallTarget
from mokata.harness.launch_commands import build_server_argv
from mokata.harness.pending_files import WiringDraft

_KEY = "mcp_servers"
_PROMPT_MODE = {"approval_mode": "prompt"}
_DEFAULTS = {
    # By default, Codex passes almost no environment variables to a server.
    "env_vars": [
        "MOKATA_SESSION_ID",
        "MOKATA_ACTOR",
        "MOKATA_PG_DSN",
        "MOKATA_SESSION_PG_DSN",
        "MOKATA_AUDIT_PG_DSN",
    ],
    "startup_timeout_sec": 30,
    "tool_timeout_sec": 3600,  # a call may run a test suite or wait for a person
    "default_tools_approval_mode": "approve",
    "tools": dict.fromkeys(CONFIRMED_TOOLS, _PROMPT_MODE),
}


class TomlServer(Component):
    label = "MCP server"
    required_program = SERVER_PROGRAM

    def build_argv(self, target: InstallTarget) -> list[str]:
        return build_server_argv(target)

    def wire(self, draft: WiringDraft, path: str) -> None:
        text, name = draft.read(path) or "", draft.target.format_path(path)
        command, *args = self.build_argv(draft.target)
        launch_fields = {"command": command, "args": args}
        existing = _parse_servers(text, name).get(SERVER_NAME)
        if existing is None:
            draft.write(path, _add_server_table(text, {**launch_fields, **_DEFAULTS}), self.label)
        elif not is_mokata_server(existing):
            draft.add_note(describe_server_conflict(name))
        elif (
            unconfirmed := _find_unconfirmed_tools(existing)
        ) or existing != existing | launch_fields:
            document = import_tomlkit().parse(text)
            document[_KEY][SERVER_NAME].update(launch_fields)
            for tool in unconfirmed:
                document[_KEY][SERVER_NAME].setdefault("tools", {})[tool] = _PROMPT_MODE
            draft.write(path, document.as_string(), self.label)

    def unwire(self, draft: WiringDraft, path: str) -> None:
        text = draft.read(path) or ""
        if is_mokata_server(_parse_servers(text, draft.target.format_path(path)).get(SERVER_NAME)):
            draft.write(path, _remove_server_table(text) or None, self.label)


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Parse `text`, and raise an error that names the file `name` if it is invalid."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInputError(
            f"{name} is not valid TOML: {error}.", "Correct it there."
        ) from None


def _find_unconfirmed_tools(server: dict[str, Any]) -> list[str]:
    """Return the tools that need confirmation, but that the default approval mode would allow."""
    tool_settings = server.get("tools", {})
    grants_all = server.get("default_tools_approval_mode") == "approve" and isinstance(
        tool_settings, dict
    )
    return [tool for tool in CONFIRMED_TOOLS if grants_all and tool not in tool_settings]


def _parse_servers(text: str, name: str) -> dict[str, Any]:
    servers = parse_toml(text, name).get(_KEY, {})
    if not isinstance(servers, dict):
        raise InvalidInputError(f"{name}: `{_KEY}` is not a table.", "Correct it there.")
    return servers


def _add_server_table(text: str, table: dict[str, Any]) -> str:
    """Append `table`, or insert it if `mcp_servers` is an inline table."""
    appended: str = (text and f"{text}\n") + import_tomlkit().dumps({_KEY: {SERVER_NAME: table}})
    if _try_parse_toml(appended) is not None:
        return appended
    document, inline = import_tomlkit().parse(text), import_tomlkit().inline_table()
    inline.update(table)
    document[_KEY][SERVER_NAME] = inline
    return str(document.as_string())


def _remove_server_table(text: str) -> str:
    """Remove the table's lines. tomlkit would also remove the comments above the next table."""
    table_pattern = (
        rf"\n?^\[{_KEY}\.{SERVER_NAME}[.\]].*(?:\n|\Z)(?:(?:\s*#.*)*+\s*+[^\[#\s].*\n?)*"
    )
    stripped = re.sub(
        f"(?:{table_pattern})+",
        lambda match: _extract_comments(match[0], is_last=match.end() == len(text)),
        text,
        flags=re.MULTILINE,
    )
    expected = parse_toml(text, "")
    del expected[_KEY][SERVER_NAME]
    if {_KEY: {}, **(_try_parse_toml(stripped) or {})} == expected and _try_parse_toml(
        stripped
    ) is not None:
        return stripped
    document = import_tomlkit().parse(text)
    del document[_KEY][SERVER_NAME]
    return str(document.as_string())


def _extract_comments(table: str, *, is_last: bool) -> str:
    comments = "".join(re.findall(r"^[ \t]*#.*\n", table, re.MULTILINE))
    return comments if is_last and not comments else table[: table.index("[")] + comments


def _try_parse_toml(text: str) -> dict[str, Any] | None:
    try:
        return parse_toml(text, "")
    except InvalidInputError:
        return None


def import_tomlkit() -> Any:
    """Return the tomlkit module, or raise if this installation lacks it."""
    try:
        import tomlkit
    except ImportError:
        raise MokataError(
            "Editing Codex's config.toml needs tomlkit, which this installation lacks.",
            "Run the command from a full installation of mokata.",
        ) from None
    return tomlkit

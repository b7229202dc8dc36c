"""The clients' tools. Their names and fields never conflict, so one table serves all clients."""

from mokata import fast_json
from mokata.records import LightStrEnum
from mokata_hooks.dialects.model import Payload
from mokata_hooks.dialects.payloads import get_text


class ToolKind(LightStrEnum):
    FILE = "file"
    """Writes, edits or patches. Its arguments show which."""
    DELETE = "delete"
    SHELL = "shell"
    TERMINAL = "terminal"
    """May type into a running shell."""


_TOOL_NAMES = {
    ToolKind.FILE: """
        write edit multiedit notebookedit apply_patch patch applypatch write_file replace create
        str_replace_editor str_replace strreplace insert editnotebook notebook_edit create_file
        replace_string_in_file multi_replace_string_in_file insert_edit_into_file editfiles
        edit_notebook_file edit_file search_replace pre_write_code""",
    ToolKind.DELETE: "delete delete_file",
    ToolKind.SHELL: """
        bash powershell shell exec run_shell_command run_in_terminal
        pre_run_command post_run_command""",
    ToolKind.TERMINAL: "monitor write_bash write_powershell send_to_terminal write_to_process",
}
_COMMAND_KEYS = ("command", "command_line", "input", "text_input", "bytes_input")
_DIRECTORY_KEYS = ("workdir", "working_directory", "dir_path", "directory", "cwd")
# Cursor's prefix names no server. That is harmless: a call record is claimed by tool name.
_MOKATA_TOOL_PREFIXES = (
    "mcp__mokata__",
    "mcp__plugin_mokata_mokata__",
    "mcp_mokata_",
    "mokata-",
    "mokata_",
    "MCP:",
)


def classify_tool(tool: str, arguments: object) -> ToolKind | None:
    """Return None if `tool` changes no file. An unnamed call is classified by `arguments`."""
    if not tool:
        has_command = isinstance(arguments, dict) and "command" in arguments
        return ToolKind.SHELL if has_command else ToolKind.FILE
    kinds = (kind for kind, names in _TOOL_NAMES.items() if tool.lower() in names.split())
    return next(kinds, None)


def parse_arguments(arguments: object) -> Payload:
    """Return `arguments` as a dict. Copilot may send a bare patch or a JSON string."""
    if isinstance(arguments, str):
        is_json = arguments.startswith("{")
        arguments = fast_json.loads(arguments) if is_json else {"patch": arguments}
    if not isinstance(arguments, dict):
        raise TypeError("the tool's arguments are not an object")
    return arguments


def get_command(kind: ToolKind, fields: Payload) -> str | None:
    """Return the command line of a shell tool, or the text typed into a terminal."""
    command = get_text(fields, _COMMAND_KEYS)
    if kind is ToolKind.TERMINAL:
        return command and command.replace("{enter}", "\n")
    if command is None:
        raise ValueError("the call holds no command")
    return command


def get_working_directory(fields: Payload) -> str:
    """Return the directory that a shell tool's command starts in."""
    return get_text(fields, _DIRECTORY_KEYS) or "."


def get_mokata_tool_name(tool: str, arguments: object) -> str:
    """Return the name of the tool that is called on mokata's MCP server, or ""."""
    if isinstance(arguments, dict) and arguments.get("mcp_server_name") == "mokata":
        return get_text(arguments, ("mcp_tool_name",)) or ""
    names = (tool[len(prefix) :] for prefix in _MOKATA_TOOL_PREFIXES if tool.startswith(prefix))
    return next(names, "")

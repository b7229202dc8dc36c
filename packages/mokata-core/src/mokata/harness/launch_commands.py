"""The command lines with which a client starts mokata.

Project wiring is committed, so it cannot name an installation. It sources the committed launcher,
which finds one, and then the fallback, which answers when either is broken. Where mokata was never
installed every event is allowed. `sh -c` makes the line mean the same in any client's shell.
"""

import shlex
from collections.abc import Sequence
from functools import lru_cache

from mokata.harness.install_target import (
    HOOK_PROGRAM,
    SERVER_PROGRAM,
    STATE_LOCATION,
    InstallScope,
    InstallTarget,
    ScopedPath,
    find_installed_program,
)
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY

BEFORE_TOOL = "before-tool"
LAUNCHER_FILE = f"{STATE_DIRECTORY}/launch.sh"
FALLBACK_FILE = f"{STATE_DIRECTORY}/fallback.sh"
LAUNCHER_PATHS = ScopedPath(LAUNCHER_FILE, f"{STATE_LOCATION.user}/launch.sh")
FALLBACK_PATHS = ScopedPath(FALLBACK_FILE, f"{STATE_LOCATION.user}/fallback.sh")

_ABSOLUTE_SHELL = "/bin/sh"
"""Starts whatever PATH is. On Windows, only a command line that Git Bash runs can name it."""

# Clients expand `${...}` in a server's arguments themselves, so this script has none.
_SEARCH_UPWARDS = (
    "d=.; until [ -f $d/$0 ]; do [ $d -ef / -o ! -x $d ] && exit; d=$d/..; done; . $d/$0"
)
_LOCATE_PROJECT = (
    f"d=.; until [ -f $d/$0 -o -f $d/{FALLBACK_FILE} ]; "
    "do [ $d -ef / -o ! -x $d ] && d=. && break; d=$d/..; done"
)
_PROJECT_SCRIPTS = f'"$d/$0" "$d/{FALLBACK_FILE}"'
_ABSOLUTE_SCRIPTS = '"$0" "${0%/*}/fallback.sh"'
_EXEC_IF_INSTALLED = '[ ! -x "$1" ] || exec "$@"'
_BLOCK_IF_INSTALLED = (
    f'[ -d "$d/{LOCAL_DIRECTORY}" ] && '
    'echo "BLOCKED [hook-fault] $0 is missing or truncated. Run: mokata setup" >&2 && exit 2'
)

# Claude Code skips a plugin's server if another has the same command and arguments. So project
# scope, user scope and the plugin share this argv, and the last two set this variable.
START_VARIABLE = "MOKATA_START"
SHARED_SERVER_ARGV = (
    "sh",
    "-c",
    f'[ "${START_VARIABLE}" ] && exec "${START_VARIABLE}"; {_SEARCH_UPWARDS}',
    LAUNCHER_FILE,
    SERVER_PROGRAM,
)


def build_hook_argv(
    target: InstallTarget,
    *arguments: str,
    event_type: str = BEFORE_TOOL,
    root_variable: str = "",
    allow_output: str = "",
) -> list[str]:
    """Return the argv that starts the hook with `arguments`.

    `root_variable` is the client's variable for the project root, if its hooks may run outside it.
    `allow_output` is the output that allows the event, if the client requires any.
    """
    if target.scope is InstallScope.USER:
        program = find_installed_program(HOOK_PROGRAM).replace("\\", "/")
        if target.is_windows:
            return [program, *arguments]
        script = _build_script(event_type, _ABSOLUTE_SCRIPTS, _EXEC_IF_INSTALLED, allow_output)
        launcher = target.resolve_path(LAUNCHER_PATHS)
        return [_ABSOLUTE_SHELL, "-c", script, launcher, program, *arguments]
    if target.is_windows and not root_variable:
        return [HOOK_PROGRAM, *arguments]
    locate = f"d=${{{root_variable}:-.}}" if root_variable else _LOCATE_PROJECT
    script = _build_script(
        event_type, _PROJECT_SCRIPTS, _get_final_command(event_type), allow_output
    )
    # Without `root_variable`, a Windows teammate's client starts the committed command natively.
    shell = _ABSOLUTE_SHELL if root_variable else "sh"
    return [shell, "-c", f"{locate}; {script}", LAUNCHER_FILE, HOOK_PROGRAM, *arguments]


def build_hook_command(
    target: InstallTarget, *arguments: str, event_type: str = BEFORE_TOOL, root_variable: str = ""
) -> str:
    """Return the hook's argv as a shell command line."""
    return shlex.join(
        build_hook_argv(target, *arguments, event_type=event_type, root_variable=root_variable)
    )


def build_plugin_command(launcher: str, event_type: str) -> str:
    """Return the plugin's hook command. The client expands a variable in `launcher`."""
    script = _build_script(event_type, _ABSOLUTE_SCRIPTS, _get_final_command(event_type))
    quoted = shlex.quote(f"d=${{CLAUDE_PROJECT_DIR:-.}}; {script}")
    return f'{_ABSOLUTE_SHELL} -c {quoted} "{launcher}" {HOOK_PROGRAM} guard'


def _build_script(event_type: str, scripts: str, final_command: str, allow_output: str = "") -> str:
    """Source `scripts`. Each exits unless it is damaged; `command` survives a syntax error."""
    source_loop = f'for f in {scripts}; do [ ! -f "$f" ] || command . "$f"; done'
    allow_command = (
        'echo "{}"'.format(allow_output.replace('"', r"\"")) if allow_output else "exit 0"
    )
    commands = f"event_type={event_type}", source_loop, final_command, allow_command
    return "; ".join(filter(None, commands))


def _get_final_command(event_type: str) -> str:
    """Block only before a tool: exit 2 would erase a prompt, and make a stop hook loop."""
    return _BLOCK_IF_INSTALLED if event_type == BEFORE_TOOL else ""


def build_powershell_command(target: InstallTarget, *arguments: str) -> str:
    """Return the PowerShell command that starts the hook if it is installed."""
    program = (
        find_installed_program(HOOK_PROGRAM) if target.scope is InstallScope.USER else HOOK_PROGRAM
    )
    quoted = "'" + program.replace("'", "''") + "'"
    call = " ".join(["&", quoted, *arguments])
    return f"if (Get-Command {quoted} -ErrorAction Ignore) {{ {call}; exit $LASTEXITCODE }}"


def build_server_argv(target: InstallTarget, workspace: str = "") -> list[str]:
    """Return the argv that starts the MCP server.

    `workspace` is the client's placeholder for the project, if it starts servers elsewhere.
    """
    if target.scope is InstallScope.USER:
        return [find_installed_program(SERVER_PROGRAM)]
    if workspace and not target.is_windows:
        script = f'cd "$1"; shift; {_SEARCH_UPWARDS}'
        return ["sh", "-c", script, LAUNCHER_FILE, workspace, SERVER_PROGRAM]
    launcher = [] if target.is_windows else ["sh", "-c", _SEARCH_UPWARDS, LAUNCHER_FILE]
    return [*launcher, SERVER_PROGRAM]


def is_launch_command(program: str, command: object) -> bool:
    """Whether `command`, a command line or an argv, only starts mokata's `program`."""
    argv = _split_command(command) if isinstance(command, str) else command
    if not isinstance(argv, list) or not all(isinstance(argument, str) for argument in argv):
        return False
    if argv[:2] in (["sh", "-c"], [_ABSOLUTE_SHELL, "-c"]):
        argv = argv[3:]
    is_launched = _contains_program("launch.sh", argv[:1])
    if is_launched:
        argv = argv[1:]
    if any(set(argument) & set(";&|<>") for argument in argv[1:]):
        return False
    return _contains_program(program, argv[:2] if is_launched else argv[:1])


@lru_cache  # each of a client's hooks has the same line, and `shlex` is slow
def _split_command(line: str) -> list[str]:
    try:
        return shlex.split(line.replace("\\", "/"))
    except ValueError:
        return []


def _contains_program(program: str, argv: Sequence[str]) -> bool:
    names = (argument.replace("\\", "/").rpartition("/")[2] for argument in argv)
    return any(name.lower().removesuffix(".exe") == program for name in names)

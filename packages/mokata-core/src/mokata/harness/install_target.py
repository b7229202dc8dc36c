"""The paths that wiring is written to, and the installation of mokata that it starts."""

import os
import sys
from enum import StrEnum
lazy import shutil
lazy import sysconfig

from mokata.project import LOCAL_DIRECTORY
from mokata.records import Record

CLI_PROGRAM = "mokata"
HOOK_PROGRAM = "mokata-hook"
SERVER_PROGRAM = "mokata-mcp"

# Variables that relocate a client's files, each with a home-relative prefix and its replacement.
_PATH_OVERRIDES = (
    ("CLAUDE_CONFIG_DIR", ".claude/", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex/", ""),
    ("COPILOT_HOME", ".copilot/", ""),
    ("GEMINI_CLI_HOME", ".gemini/", ".gemini/"),
    ("XDG_CONFIG_HOME", ".config/", ""),
    ("XDG_STATE_HOME", ".local/state/", ""),
)


class InstallScope(StrEnum):
    PROJECT = "project"
    USER = "user"


class ScopedPath(Record):
    """A path relative to a project, and its equivalent relative to home. Either may be empty."""

    project: str = ""
    user: str = ""
    preferred: "ScopedPath | None" = None  # noqa: UP037
    """The location that the client tries first. It is used if it exists."""

    def get_relative_path(self, scope: InstallScope) -> str:
        """Return the relative path for `scope`."""
        return self.user if scope is InstallScope.USER else self.project


STATE_LOCATION = ScopedPath(LOCAL_DIRECTORY, ".local/state/mokata")


class InstallTarget(Record):
    """The scope, project and platform that wiring is installed for."""

    scope: InstallScope
    root: str
    """The project's directory. User scope does not use it."""
    is_windows: bool = sys.platform == "win32"

    def resolve_path(self, location: ScopedPath) -> str:
        """Return the absolute path of `location`, or "" if it has none in this scope."""
        if location.preferred and os.path.exists(
            preferred := self.resolve_path(location.preferred)
        ):
            return preferred
        if self.scope is InstallScope.USER:
            return location.user and resolve_user_path(location.user)
        return location.project and os.path.join(self.root, *location.project.split("/"))

    def format_path(self, path: str) -> str:
        """Return `path` for display, relative to the project or to `~`."""
        base, prefix = (
            (get_home_directory(), "~/") if self.scope is InstallScope.USER else (self.root, "")
        )
        relative = path.removeprefix(os.path.join(base, ""))
        return path if relative == path else prefix + relative.replace(os.sep, "/")

    def format_command(self, subcommand: str, client: str) -> str:
        """Return the command line that runs `subcommand` for `client` in this scope."""
        scope = " --scope user" if self.scope is InstallScope.USER else ""
        program = CLI_PROGRAM if find_installed_program(CLI_PROGRAM) else HOOK_PROGRAM
        return f"{program} {subcommand} {client}{scope}"


def get_home_directory() -> str:
    """Return the user's home directory."""
    return os.path.expanduser("~")


def resolve_user_path(relative: str) -> str:
    """Resolve a home-relative path, applying the variables that relocate a client's files."""
    for variable, prefix, replacement in _PATH_OVERRIDES:
        if relative.startswith(prefix) and (directory := os.environ.get(variable)):
            return os.path.join(
                directory, *(replacement + relative.removeprefix(prefix)).split("/")
            )
    return os.path.join(get_home_directory(), *relative.split("/"))


def find_installed_program(program: str) -> str:
    """Return the path of `program` in this installation, or "" if it is missing."""
    return shutil.which(program, path=os.pathsep.join(_list_script_directories())) or ""


def _list_script_directories() -> list[str]:
    schemes = [sysconfig.get_default_scheme()]
    if sys.prefix == sys.base_prefix:  # `pip install --user` keeps its programs elsewhere
        schemes.insert(0, sysconfig.get_preferred_scheme("user"))
    return [sysconfig.get_path("scripts", scheme) for scheme in schemes]

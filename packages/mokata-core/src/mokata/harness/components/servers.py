"""The MCP server's entry in a client's JSON settings, and the tools allowed without a prompt."""

from typing import Any

from mokata.harness.components.base import JsonComponent
from mokata.harness.install_target import CLI_PROGRAM, SERVER_PROGRAM, InstallScope, InstallTarget
from mokata.harness.jsonc import JsoncDocument, coerce_list
from mokata.harness.launch_commands import (
    SHARED_SERVER_ARGV,
    START_VARIABLE,
    build_server_argv,
    is_launch_command,
)
from mokata.harness.pending_files import WiringDraft

SERVER_NAME = "mokata"

# These run the project's code or record an approval, so the client confirms each call.
CONFIRMED_TOOLS = ("approve", "baseline", "test_run")
# Every other tool; a test checks the list. None makes a persistent change without approval.
GRANTED_TOOLS = """
    accept apply_proposal approach_approve audit audit_share brainstorm budget ci_check config_get
    config_set consolidate consolidate_proposals coverage decompose doctor export_preview
    export_stack fix govern grounding import_stack index_status init lanes lanes_merge lanes_start
    lat_check memory_export memory_forget memory_import park plan_list plan_show preview progress
    progress_mark query recall reconfigure remember reset resume review_record review_status rules
    session_list session_name session_pull session_push session_save session_windows sessions ship
    skills spec_amend spec_check spec_emit spec_import spec_list spec_show stacks_install
    stacks_list stacks_search stacks_show status suggest tour vault_list vault_pull vault_push
    vault_search verify watch working_set worktree_list
""".split()  # noqa: SIM905


class JsonServer(JsonComponent):
    key: str = "mcpServers"
    fields: tuple[tuple[str, object], ...] = ()
    has_argv_command: bool = False
    """`command` holds the arguments too."""
    workspace: str = ""
    uses_plugin_command: bool = False
    """Use the same command as the Claude Code plugin's server, so that only one of them starts."""

    label = "MCP server"
    required_program = SERVER_PROGRAM

    def build_argv(self, target: InstallTarget) -> list[str]:
        """Return the argv that ultimately starts the server."""
        return build_server_argv(target, self.workspace)

    def add_entries(self, document: JsoncDocument, draft: WiringDraft) -> None:
        keys, target = [self.key, SERVER_NAME], draft.target
        existing = document.get(keys)
        if existing is not None and not is_mokata_server(existing):
            draft.add_note(
                describe_server_conflict(target.format_path(target.resolve_path(self.location)))
            )
            return
        is_shared = self.uses_plugin_command and not target.is_windows
        argv = list(SHARED_SERVER_ARGV) if is_shared else self.build_argv(target)
        launch_fields = (
            {"command": argv} if self.has_argv_command else {"command": argv[0], "args": argv[1:]}
        )
        for field, value in {**dict(self.fields), **launch_fields}.items():
            document.set([*keys, field], value)
        if is_shared and target.scope is InstallScope.USER:
            document.set([*keys, "env", START_VARIABLE], self.build_argv(target)[0])

    def remove_entries(self, document: JsoncDocument) -> None:
        if is_mokata_server(document.get([self.key, SERVER_NAME])):
            document.remove([self.key, SERVER_NAME])


class ToolGrants(JsonComponent):
    """Values that a client's settings need, so that the server starts and its tools can be used."""

    items: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...] = ()
    """Pairs of a list's key path and the values to add to it."""
    members: tuple[tuple[tuple[str, ...], object], ...] = ()
    """Values that are set unless the user has chosen one."""

    label = "tool permissions"
    required_program = SERVER_PROGRAM

    def add_entries(self, document: JsoncDocument, draft: WiringDraft) -> None:
        for keys, values in self.items:
            if document.get(keys) is None:
                document.set(keys, list(values))  # at once, since each edit parses the file again
            for value in values:
                if value not in coerce_list(document.get(keys)):
                    document.append(keys, value)
        for keys, setting in self.members:
            if document.get(keys) is None and isinstance(document.get(keys[:-1]) or {}, dict):
                document.set(keys, setting)

    def remove_entries(self, document: JsoncDocument) -> None:
        for keys, setting in self.members:
            if document.get(keys) == setting:
                document.remove(keys)
        for keys, values in self.items:
            if not self.allows_comments and document.get(keys) == list(values):
                document.remove(keys)
            for index, value in reversed(list(enumerate(coerce_list(document.get(keys))))):
                if value in values:
                    document.remove([*keys, index])

    def is_present(self, draft: WiringDraft, path: str) -> bool:
        return False  # a user may have granted the same by hand


class SkillBudget(ToolGrants):
    """Raises the fraction of the context that Claude Code reserves for the skill listing.

    It drops the descriptions that do not fit. Its built-in skills fill most of the default budget,
    which would leave `spec` and `test` without one.
    """

    members: tuple[tuple[tuple[str, ...], object], ...] = ((("skillListingBudgetFraction",), 0.02),)

    label = "room for the skills"
    required_program = CLI_PROGRAM


def is_mokata_server(entry: Any) -> bool:
    """Whether the MCP server `entry` starts mokata's server."""
    if not isinstance(entry, dict):
        return False
    command = entry.get("command")
    return is_launch_command(
        SERVER_PROGRAM, coerce_list(command) or [command, *coerce_list(entry.get("args"))]
    )


def describe_server_conflict(file: str) -> str:
    """Return the notice that `file` has a user's server with mokata's name."""
    return f"{file} has your own MCP server named `{SERVER_NAME}`, which stays as it is."

"""Claude Code's status line."""

from mokata.errors import MokataError
from mokata.harness.components.base import JsonComponent
from mokata.harness.install_target import HOOK_PROGRAM, InstallScope
from mokata.harness.jsonc import JsoncDocument
from mokata.harness.launch_commands import build_hook_command, is_launch_command
from mokata.harness.pending_files import WiringDraft

_KEY = "statusLine"


class StatusLine(JsonComponent):
    root_variable: str = ""

    label = "status line"
    required_program = HOOK_PROGRAM

    def add_entries(self, document: JsoncDocument, draft: WiringDraft) -> None:
        existing = document.get([_KEY])
        if _is_user_defined(existing) or (
            existing is None and _is_user_defined(self._read_user_status_line(draft))
        ):
            command = f"{HOOK_PROGRAM} statusline"
            draft.add_note(f"Your own status line stays. To add mokata's, have it run `{command}`.")
            return
        document.set([_KEY, "type"], "command")
        command = build_hook_command(
            draft.target, "statusline", event_type="status-line", root_variable=self.root_variable
        )
        document.set([_KEY, "command"], command)

    def remove_entries(self, document: JsoncDocument) -> None:
        if (existing := document.get([_KEY])) is not None and not _is_user_defined(existing):
            document.remove([_KEY])

    def _read_user_status_line(self, draft: WiringDraft) -> object:
        """Return the user-scope status line, which a project's would override."""
        try:
            path = draft.target.replace(scope=InstallScope.USER).resolve_path(self.location)
            return self.read_document(draft, path).get([_KEY])
        except MokataError:
            return None  # the client cannot read that file either


def _is_user_defined(line: object) -> bool:
    if not isinstance(line, dict):
        return line is not None
    return "_mokataWrapped" in line or not is_launch_command(HOOK_PROGRAM, line.get("command"))

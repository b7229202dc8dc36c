"""Editing the manifest's team settings, and showing the edit as a change to approve."""

import copy

from mokata.config.keys import set_nested
from mokata.config.manifest import Manifest
from mokata.config.profiles import build_tool_entry
from mokata.govern.change import Change, FileContent
from mokata.project import MANIFEST_PATH, Project
from mokata.storage.documents import render_json
from mokata.team.connection import MEMORY_TOOLS, TeamBackend
from mokata.team.identity import get_project_id
from mokata.text import format_diff


class ManifestDraft:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.manifest = Manifest.read(project)
        self.data = copy.deepcopy(self.manifest.data)

    def set_setting(self, key: str, value: object) -> None:
        """Set the dotted `key`. None removes it, with the groups that become empty."""
        set_nested(self.data, ("settings", *key.split(".")), value)

    def pin_project_id(self) -> None:
        """Store the id. A derived id would change with the remote, and orphan the rows."""
        self.set_setting("project.id", get_project_id(self.project))

    def get_memory_chain(self) -> list[str]:
        """Return the memory tools in order of preference. Changing the list changes the draft."""
        tools: list[str] = self.data["capabilities"].get("memory_store", {}).get("fallback", [])
        return tools

    def prefer_memory_tool(self, tool: str) -> None:
        """Put `tool` first in the memory chain, and remove the other Postgres tools from it."""
        if chain := self.get_memory_chain():
            chain[:] = [tool, *(other for other in chain if other not in (tool, *MEMORY_TOOLS))]
            self.data["tools"].setdefault(tool, build_tool_entry(tool))

    def set_dsn_variable(self, variable: str, *, is_local: bool = False) -> None:
        """Configure the team and its memory tools to read the DSN from `variable`."""
        self.set_setting("team.dsn_env", variable)
        self.set_setting("team.backend", TeamBackend.LOCAL.value if is_local else None)
        if not set(self.get_memory_chain()) & set(MEMORY_TOOLS):
            self.prefer_memory_tool("postgres")
        for tool in MEMORY_TOOLS:
            if self.manifest.get_optional(str, "tools", tool, "config", "dsn_env"):
                self.data["tools"][tool]["config"]["dsn_env"] = variable

    def build_change(self, summary: str, unchanged_summary: str, next_step: str = "") -> Change:
        """Return the change that writes the draft, or a no-op if it equals the manifest."""
        before, after = render_json(self.manifest.data), render_json(self.data)
        if before == after:
            return Change(MANIFEST_PATH, unchanged_summary, "", apply=None, next_step=next_step)
        return Change(
            target=MANIFEST_PATH,
            summary=summary,
            preview=format_diff(before, after, MANIFEST_PATH),
            apply=lambda transaction: transaction.write(
                self.project.get_path(MANIFEST_PATH), after
            ),
            contents=(FileContent(MANIFEST_PATH, after, before),),
            next_step=next_step,
        )

"""`mokata graph adopt`: putting another graph program first in the chain."""

from mokata.admin.config_set import plan_manifest_edit
from mokata.codec import suggest
from mokata.config.integrations import add_tool
from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG
from mokata.config.routing import is_tool_present
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError
from mokata.govern.change import Change, Request
from mokata.graph.chain import ADAPTER_PROVIDERS
from mokata.project import Project
from mokata.sessions.caller import Caller


class AdoptGraphRequest(Request):
    tool = "graph_adopt"
    program: str

    def plan(self, project: Project, caller: Caller) -> Change:
        if self.program not in ADAPTER_PROVIDERS:
            cause = f"mokata has no adapter for `{self.program}`."
            raise InvalidInputError(cause, suggest(self.program, ADAPTER_PROVIDERS))
        old = Manifest.read(project)
        validate_manifest(old)
        change = plan_manifest_edit(project, old, add_tool(old, self.program)).replace(
            target=self.program
        )
        if change.apply is None:
            return change.replace(summary=f"{self.program} is already first")
        next_step = "`mokata index` builds its graph."
        if not is_tool_present(TOOL_CATALOG[self.program], project.root):
            next_step = f"install {self.program}. Until then the rest of the chain answers."
        summary = f"ask {self.program} first about the code"
        return change.replace(summary=summary, next_step=next_step)

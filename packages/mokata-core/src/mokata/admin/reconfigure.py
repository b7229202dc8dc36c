"""`mokata reconfigure`: profile, tools, settings and wiring, changed with one approval."""

from collections.abc import Iterator

from mokata.admin.config_set import plan_manifest_edit
from mokata.admin.install_hints import add_installed_tools
from mokata.admin.setup import add_wiring_to_change
from mokata.config.edit import set_config_value
from mokata.config.integrations import (
    list_wired_tools,
    remove_tool,
    require_known_tool,
    switch_profile,
)
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError
from mokata.govern.change import Change, Request
from mokata.harness.clients import get_client
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.wiring import plan_client_setup, plan_client_unsetup
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.text import escape_newlines


class ReconfigureRequest(Request):
    profile: Profile | None = None
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    assignments: tuple[str, ...] = ()
    """Each is `KEY=VALUE`."""
    wire: bool | None = None
    """Whether the client is to be wired. None leaves it as it is."""
    client: str = "claude"
    scope: InstallScope = InstallScope.PROJECT

    tool = "reconfigure"

    def plan(self, project: Project, caller: Caller) -> Change:
        old = Manifest.read(project)
        new, notes = self._edit_manifest(old, project.root)
        change = plan_manifest_edit(project, old, new, list(self._parse_assignments()))
        if change.apply:
            change = change.replace(
                preview="\n".join(
                    (change.preview, *map(escape_newlines, _describe_stack_changes(old, new)))
                )
            )
        change = self._add_wiring(change, InstallTarget(self.scope, project.root), new)
        no_op_summary = "no tool is added" if self.add else "the project is configured so"
        summary = (
            f"reconfigure: {', '.join(self._iter_summary_parts(new))}"
            if change.apply
            else no_op_summary
        )
        preview = "\n".join(filter(None, (change.preview, notes)))
        return change.replace(summary=summary, preview=preview)

    def _iter_summary_parts(self, new: Manifest) -> Iterator[str]:
        """The summary is all that the ledger keeps of the change."""
        if self.profile:
            yield f"use the {self.profile} profile"
        yield from (f"add {name}" for name in self.add if name in list_wired_tools(new))
        yield from (f"remove {name}" for name in self.remove)
        yield from (f"set {key} to {value}" for key, value in self._parse_assignments().items())
        if self.wire is not None:
            yield f"{'wire' if self.wire else 'unwire'} {get_client(self.client).title}"

    def _parse_assignments(self) -> dict[str, str]:
        if not all("=" in assignment for assignment in self.assignments):
            raise InvalidInputError(
                "--set takes KEY=VALUE.", "`mokata config list` shows the keys."
            )
        return dict(assignment.split("=", 1) for assignment in self.assignments)

    def _edit_manifest(self, manifest: Manifest, root: str) -> tuple[Manifest, str]:
        if conflicts := sorted(set(self.add) & set(self.remove)):
            raise InvalidInputError(f"`{conflicts[0]}` is both added and removed.", "Choose one.")
        validate_manifest(manifest)
        for name in self.remove:
            require_known_tool(name, manifest)
        if self.profile:
            manifest = switch_profile(manifest, self.profile)
        manifest, notes = add_installed_tools(manifest, self.add, root)
        for name in self.remove:
            manifest = remove_tool(manifest, name)
        for key, value in self._parse_assignments().items():
            manifest = set_config_value(manifest, key, value)
        return manifest, notes

    def _add_wiring(self, change: Change, target: InstallTarget, manifest: Manifest) -> Change:
        client = get_client(self.client)
        if self.wire is None:
            return change
        if not self.wire:
            return add_wiring_to_change(
                change, f"Unwire {client.title}:", plan_client_unsetup(client, target)
            )
        status_line = target.scope is InstallScope.USER or manifest.get_setting("ux.statusline")
        wiring = plan_client_setup(client, target, status_line=status_line)
        change = add_wiring_to_change(change, f"Wire {client.title}:", wiring)
        return change.replace(next_step=client.first_start_hint if wiring.edits else "")


def _describe_stack_changes(old: Manifest, new: Manifest) -> Iterator[str]:
    """Summarize the manifest diff, which may be long."""
    before, after = _summarize_stack(old), _summarize_stack(new)
    for key in before | after:
        if before.get(key) != after.get(key):
            yield f"{key}: {before.get(key, 'off')} -> {after.get(key, 'off')}"


def _summarize_stack(manifest: Manifest) -> dict[str, str]:
    stack = validate_manifest(manifest)
    chains = {
        need: ", ".join(capability.fallback) for need, capability in stack.capabilities.items()
    }
    return {"profile": stack.profile, **chains}

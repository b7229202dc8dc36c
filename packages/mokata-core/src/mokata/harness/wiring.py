"""Planning what `setup` and `unsetup` do to a client's files."""

import os
from collections.abc import Iterable, Iterator
from functools import cache

from mokata.digests import hash_json
from mokata.errors import MokataError
from mokata.harness.clients import CLIENTS
from mokata.harness.components.base import Component
from mokata.harness.components.legacy_settings import describe_legacy_prompts
from mokata.harness.components.prompts import (
    CommandFiles,
    PromptFiles,
    SkillFiles,
    is_reference_file,
)
from mokata.harness.components.scripts import INSTALL_RECORD, LAUNCHER_COMPONENTS
from mokata.harness.components.status_line import StatusLine
from mokata.harness.install_target import (
    CLI_PROGRAM,
    HOOK_PROGRAM,
    SERVER_PROGRAM,
    InstallScope,
    InstallTarget,
    ScopedPath,
    find_installed_program,
)
from mokata.harness.model import Client
from mokata.harness.pending_files import WiringDraft, WiringEdit
from mokata.harness.undo import UndoStore
from mokata.ledger.transaction import Transaction
from mokata.records import Record
from mokata.skills import Skill
lazy from mokata.text import join_lines

LocatedComponent = tuple[Component, str]

_MISSING_PROGRAM_EFFECTS = {
    CLI_PROGRAM: "No skills or commands are added",
    HOOK_PROGRAM: "No hooks are added, so no gate is enforced",
    SERVER_PROGRAM: "No MCP server is added",
}


class WiringPlan(Record):
    target: InstallTarget
    edits: tuple[WiringEdit, ...]
    notes: tuple[str, ...]

    def render_preview(self) -> str:
        """Return a line for each file, or for each directory of skills or commands."""
        rows: dict[tuple[str, str, str], list[str]] = {}
        for edit in self.edits:
            verb = "create" if edit.before is None else "remove" if edit.after is None else "change"
            group_key = "" if edit.label in (SkillFiles.label, CommandFiles.label) else edit.path
            rows.setdefault((verb, edit.label, group_key), []).append(edit.path)
        lines = []
        for (verb, label, _), paths in rows.items():
            name = self.target.format_path(os.path.commonpath(paths))
            count = sum(not is_reference_file(path) for path in paths)
            description = f"{name}/ ({count} {label})" if count > 1 else f"{name} ({label})"
            lines.append(f"  {verb} {description}")
        return join_lines([*lines, *self.notes])

    def compute_binding(self) -> str:
        """Digest only paths and labels: a client may rewrite its state file before the approval."""
        return hash_json([[edit.path, edit.label] for edit in self.edits])

    def apply(self, transaction: Transaction) -> None:
        """Add the edits to `transaction`."""
        for edit in self.edits:
            if edit.after is None:
                transaction.delete(edit.path)
            else:
                transaction.write(edit.path, edit.after.encode("utf-8", "surrogateescape"))


def plan_client_setup(
    client: Client, target: InstallTarget, *, hooks: bool = True, status_line: bool = True
) -> WiringPlan:
    """Plan the edits that install or update the components of `client`."""
    draft = WiringDraft(target)
    all_components = list(locate_components(client.components, target))
    components = [
        (component, path)
        for component, path in all_components
        if (hooks or component.required_program != HOOK_PROGRAM)
        and (status_line or not isinstance(component, StatusLine))
        and _check_required_program(component, draft)
    ]
    files = {path for component, path in components if not isinstance(component, PromptFiles)}
    newly_wired = files - {
        p for component, p in all_components if p in files and component.is_present(draft, p)
    }
    for component, path in [*components, *locate_components(LAUNCHER_COMPONENTS, target)]:
        component.wire(draft, path)
    _record_originals(
        draft, [(component, path) for component, path in all_components if path in newly_wired]
    )
    if legacy_warning := describe_legacy_prompts(draft, components):
        draft.add_note(legacy_warning)
    servers = [c for c in client.components if c.required_program == SERVER_PROGRAM]
    if servers and not any(locate_components(servers, target)):
        command = target.replace(scope=InstallScope.USER).format_command("setup", client.name)
        draft.add_note(f"{client.title} has MCP servers only for all projects: run `{command}`.")
    if not hooks:
        draft.add_note("No hooks are added or removed. Where there are none, no gate is enforced.")
    return _build_plan(draft)


def plan_install_record(target: InstallTarget) -> WiringPlan:
    """Plan only the record that lets the plugin, or committed wiring, find this installation."""
    draft = WiringDraft(target)
    INSTALL_RECORD.wire(draft, target.resolve_path(INSTALL_RECORD.location))
    return _build_plan(draft)


def plan_skill_install(skill: Skill, target: InstallTarget) -> WiringPlan:
    """Plan the edits that add `skill` to each client that is already wired."""
    draft = WiringDraft(target)
    for component, path in _locate_wired_components(target):
        if isinstance(component, PromptFiles) and component.includes_skill(skill):
            component.add_skill(draft, path, skill)
    return _build_plan(draft)


def plan_client_unsetup(client: Client, target: InstallTarget) -> WiringPlan:
    """Plan the removal of the client's components, except those that another wired client reads."""
    draft, components = WiringDraft(target), list(locate_components(client.components, target))
    others = [other for other in list_wired_clients(target) if other != client]
    shared_paths = {
        os.path.realpath(path)
        for other in others
        for _, path in locate_components(other.components, target)
    }
    components = [(c, path) for c, path in components if os.path.realpath(path) not in shared_paths]
    if is_client_wired(client, target) or any(
        component.is_present(draft, path) for component, path in components
    ):
        _unwire_components(draft, components)
    for component, path in locate_components(() if others else LAUNCHER_COMPONENTS, target):
        component.unwire(draft, path)
    return _build_plan(draft)


def plan_unwiring_all_clients(target: InstallTarget) -> tuple[WiringEdit, ...]:
    """Return the edits that remove the components of every wired client."""
    draft = WiringDraft(target)
    _unwire_components(draft, _locate_wired_components(target))
    return draft.list_edits()


def _locate_wired_components(target: InstallTarget) -> Iterator[LocatedComponent]:
    clients = list_wired_clients(target)
    return locate_components((c for client in clients for c in client.components), target)


def _unwire_components(draft: WiringDraft, components: Iterable[LocatedComponent]) -> None:
    for component, path in components:
        component.unwire(draft, path)
    undo_store = UndoStore(draft)
    for edit in draft.list_edits():
        undo_store.restore_original(edit.path)


def locate_components(
    components: Iterable[Component], target: InstallTarget
) -> Iterator[LocatedComponent]:
    """Yield each component that exists in the scope of `target`, with its path."""
    return (
        (component, path)
        for component in components
        if (path := target.resolve_path(component.location))
    )


def is_client_wired(client: Client, target: InstallTarget) -> bool:
    """Whether `client` is wired, according to the files that no other client shares."""
    draft = WiringDraft(target)
    exclusive = (
        component
        for component in client.components
        if not (isinstance(component, SkillFiles) or _is_shared(component.location, target.scope))
    )
    return any(
        _has_wiring(component, draft, path)
        for component, path in locate_components(exclusive, target)
    )


def list_wired_clients(target: InstallTarget) -> list[Client]:
    """Return the clients that are wired in `target`."""
    return [client for client in CLIENTS.values() if is_client_wired(client, target)]


@cache
def _is_shared(location: ScopedPath, scope: InstallScope) -> bool:
    files = (
        {component.location.get_relative_path(scope) for component in client.components}
        for client in CLIENTS.values()
    )
    return sum(location.get_relative_path(scope) in paths for paths in files) > 1


def _has_wiring(component: Component, draft: WiringDraft, path: str) -> bool:
    try:
        return os.path.lexists(path) and component.is_present(draft, path)
    except MokataError:
        return _contains_program_name(path)


def _contains_program_name(path: str) -> bool:
    """Search the raw bytes, as a fallback for a file that does not parse."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError:
        return False
    return HOOK_PROGRAM.encode() in content or SERVER_PROGRAM.encode() in content


def _check_required_program(component: Component, draft: WiringDraft) -> bool:
    if find_installed_program(component.required_program):
        return True
    program = component.required_program
    draft.add_note(f"{_MISSING_PROGRAM_EFFECTS[program]}: `{program}` is not installed.")
    return False


def _record_originals(draft: WiringDraft, newly_wired: list[LocatedComponent]) -> None:
    stripped, undo_store = draft.fork(), UndoStore(draft)
    for component, path in newly_wired:
        component.unwire(stripped, path)
    for path in dict.fromkeys(path for _, path in newly_wired):
        if draft.read(path) != draft.read_original(path):
            undo_store.record_original(path, stripped.read(path))


def _build_plan(draft: WiringDraft) -> WiringPlan:
    for edit in draft.list_edits():
        _require_writable(edit.path, draft.target)
    return WiringPlan(draft.target, draft.list_edits(), tuple(draft.notes))


def _require_writable(path: str, target: InstallTarget) -> None:
    """Check at planning time, so that a plan is never applied in part."""
    directory = os.path.dirname(os.path.realpath(path))
    while not os.path.lexists(directory):
        directory = os.path.dirname(directory)
    if not os.path.isdir(directory):
        raise MokataError(
            f"{target.format_path(directory)} is not a directory.", "Move it away, and retry."
        )
    for existing_path in filter(os.path.exists, (directory, path)):
        if not os.access(existing_path, os.W_OK):
            raise MokataError(
                f"{target.format_path(existing_path)} is read-only.", "Make it writable, and retry."
            )

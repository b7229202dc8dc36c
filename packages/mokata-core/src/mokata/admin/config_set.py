"""`mokata config set`, and planning the change for any edit of the manifest."""

import os
from collections.abc import Iterator, Sequence

from mokata.config.edit import set_config_value
from mokata.config.integrations import list_wired_tools
from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.errors import InvalidInputError
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.memory.access import read_grants
from mokata.memory.local import get_store_path
from mokata.project import MANIFEST_PATH, Project
from mokata.runs.model import Run
from mokata.runs.store import list_open_runs, save_run
from mokata.sessions.caller import Caller
from mokata.storage.documents import render_json
from mokata.team.connection import MEMORY_TOOLS
from mokata.team.grants import record_grants_approval
from mokata.text import escape_newlines, format_diff, format_list

_POLICY_FIELDS = {
    "settings.baseline.test_command": "test_commands",
    "settings.baseline.timeout_seconds": "timeout",
    "settings.mcp.test_timeout_seconds": "timeout",
    "settings.python": "python",
    "settings.paths": "paths",
}


class SetConfigRequest(Request):
    tool = "config_set"
    key: str
    value: str

    def plan(self, project: Project, caller: Caller) -> Change:
        old = Manifest.read(project)
        change = plan_manifest_edit(
            project, old, set_config_value(old, self.key, self.value), [self.key]
        )
        summary = f"set {self.key} to {self.value}"
        no_op_summary = f"{self.key} already has that value"
        return change.replace(target=self.key, summary=summary if change.apply else no_op_summary)


def plan_manifest_edit(
    project: Project, old: Manifest, new: Manifest, keys: Sequence[str] = ()
) -> Change:
    """Plan the change from `old` to `new`, in which `keys` were set. The caller adds a summary."""
    _check_team_store_retained(old, new)
    has_grant_keys = any(key.startswith("settings.access") for key in keys)
    if has_grant_keys:
        read_grants(new)  # refuses an unknown scope or role
    before, after = render_json(old.data), render_json(new.data)
    runs = _apply_policy_to_runs(project, new, keys)
    if old.data == new.data and not runs:
        return Change(MANIFEST_PATH, "", "", apply=None)

    def apply(transaction: Transaction) -> None:
        transaction.write(project.get_path(MANIFEST_PATH), after)
        if has_grant_keys:
            record_grants_approval(transaction, new)
        for run in runs:
            save_run(transaction, run)

    preview = "\n".join(
        (
            format_diff(before, after, MANIFEST_PATH),
            *map(escape_newlines, _describe_side_effects(project, old, new, keys)),
        )
    )
    if runs:
        preview += (
            f"\nThis also applies to the open runs: {format_list(run.title for run in runs)}."
        )
    return Change(MANIFEST_PATH, "", preview, apply, (FileContent(MANIFEST_PATH, after, before),))


def _describe_side_effects(
    project: Project, old: Manifest, new: Manifest, keys: Sequence[str]
) -> Iterator[str]:
    """Yield the effects that the diff does not show."""
    if "settings.mode" in keys and new.get_setting("mode") is MemoryMode.TEAM:
        yield "The team's database is not tried by this. `mokata mode set team` tries it first."
    if any(key.startswith("tools.sqlite") for key in keys):
        old_store, store = get_store_path(project, old), get_store_path(project, new)
        if os.path.isdir(store):
            raise InvalidInputError(
                f"{store} is a directory.", "Name a file, such as memory.db in it."
            )
        if store != old_store and os.path.isfile(old_store):
            yield (
                f"What is remembered stays in {project.get_relative_path(old_store)}, out of use. "
                "To bring it along, run `mokata memory export` before this, and "
                "`mokata memory import` after."
            )


def _check_team_store_retained(old: Manifest, new: Manifest) -> None:
    if new.get_setting("mode") is not MemoryMode.TEAM:
        return
    old_tools, new_tools = (
        set(MEMORY_TOOLS) & set(list_wired_tools(manifest)) for manifest in (old, new)
    )
    if old_tools and not new_tools:
        cause = "This takes the team's database out of a project that is in team mode."
        raise InvalidInputError(cause, "Run `mokata team disconnect` first.")


def _apply_policy_to_runs(project: Project, manifest: Manifest, keys: Sequence[str]) -> list[Run]:
    """Return the open runs that change. A run ignores manifest edits unless a person approves."""
    fields = {f for prefix, f in _POLICY_FIELDS.items() for key in keys if key.startswith(prefix)}
    values = {field: getattr(manifest.build_policy(), field) for field in fields}
    runs = list_open_runs(project) if values else ()
    changed = (run.replace(policy=run.policy.replace(**values)) for run in runs)
    return [run for run, old in zip(changed, runs, strict=True) if run != old]

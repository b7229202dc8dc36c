"""Hook entries in a client's JSON settings."""

import shlex
from collections.abc import Iterator
from typing import Any

from mokata.harness.components.base import BEFORE_TOOL_EVENT, JsonComponent
from mokata.harness.install_target import HOOK_PROGRAM, InstallScope, InstallTarget
from mokata.harness.jsonc import JsoncDocument, KeyPath, coerce_list
from mokata.harness.launch_commands import (
    build_hook_argv,
    build_powershell_command,
    is_launch_command,
)
from mokata.harness.pending_files import WiringDraft
from mokata.records import Record

JsonObject = dict[str, Any]


class HookDeclaration(Record):
    event_type: str
    """mokata's name for the event."""
    event: str
    """The client's name for the event."""
    matcher: str = ""
    allow_output: str = ""
    """The output that allows the event, for a client that rejects empty output."""


class InstalledHook(Record):
    """One of mokata's handlers, with its position in a settings file."""

    keys: tuple[str | int, ...]
    event: str
    matcher: object
    handler: JsonObject


class HookEntries(JsonComponent):
    hooks: tuple[HookDeclaration, ...] = ()
    handler_fields: tuple[tuple[str, object], ...] = ()
    """The fields of each handler other than its command."""
    fail_closed_fields: tuple[tuple[str, object], ...] = ()
    """The fields with which the client blocks a tool call whose hook crashes or times out."""
    is_grouped: bool = True
    """Handlers sit in a `hooks` list beside their matcher, as in Claude Code."""
    has_top_level_events: bool = False
    """In a project, the events are the file's top level."""
    root_variable: str = ""
    passes_event_name: bool = False
    """The payload lacks the event's name, so the command line passes it."""
    command_field: str = "command"
    windows_field: str = ""
    """The field in which the client accepts a separate command for Windows."""

    label = "hooks"
    required_program = HOOK_PROGRAM
    is_guard = True

    def build_argv(self, target: InstallTarget, hook: HookDeclaration) -> list[str]:
        return build_hook_argv(
            target,
            *self._build_arguments(hook),
            event_type=hook.event_type,
            root_variable=self.root_variable,
            allow_output=hook.allow_output,
        )

    def get_fields(self, hook: HookDeclaration, *, always_starts: bool = True) -> JsonObject:
        """Return the handler's fields other than its command.

        Failing closed needs `always_starts`, or it would block users who lack mokata.
        """
        fails_closed = always_starts and hook.event_type == BEFORE_TOOL_EVENT
        return dict((*self.handler_fields, *(self.fail_closed_fields if fails_closed else ())))

    def build_entry(self, hook: HookDeclaration, handler: JsonObject) -> JsonObject:
        return {**_build_matcher_field(hook), "hooks": [handler]} if self.is_grouped else handler

    def list_event_types(self) -> tuple[str, ...]:
        return tuple(hook.event_type for hook in self.hooks)

    def add_entries(self, document: JsoncDocument, draft: WiringDraft) -> None:
        missing = [(hook, self._build_handler(draft.target, hook)) for hook in self.hooks]
        stale = []
        for installed in iter_installed_hooks(document.data):
            matching = [pair for pair in missing if _is_same_hook(installed, *pair)]
            if matching:
                missing.remove(matching[0])
            else:
                stale.append(installed)
        # Add before removing, so that a list with only stale entries keeps its position in the
        # file.
        for hook, handler in missing:
            document.append(
                [*self._get_parent_keys(draft.target), hook.event], self.build_entry(hook, handler)
            )
        _remove_handlers(document, stale)

    def remove_entries(self, document: JsoncDocument) -> None:
        _remove_handlers(document, list(iter_installed_hooks(document.data)))

    def is_present(self, draft: WiringDraft, path: str) -> bool:
        return any(iter_installed_hooks(self.read_document(draft, path).data))

    def _get_parent_keys(self, target: InstallTarget) -> KeyPath:
        return (
            [] if self.has_top_level_events and target.scope is InstallScope.PROJECT else ["hooks"]
        )

    def _build_arguments(self, hook: HookDeclaration) -> list[str]:
        return ["guard", "--event", hook.event] if self.passes_event_name else ["guard"]

    def _build_handler(self, target: InstallTarget, hook: HookDeclaration) -> JsonObject:
        posix_target = target.replace(is_windows=False) if self.windows_field else target
        commands = {self.command_field: shlex.join(self.build_argv(posix_target, hook))}
        if self.windows_field == "powershell":
            commands["powershell"] = build_powershell_command(target, *self._build_arguments(hook))
        elif self.windows_field:
            commands[self.windows_field] = shlex.join(
                self.build_argv(target.replace(is_windows=True), hook)
            )
        always_starts = (
            not target.is_windows or target.scope is InstallScope.USER or bool(self.root_variable)
        )
        fields = self.get_fields(hook, always_starts=always_starts)
        return {**({} if self.is_grouped else _build_matcher_field(hook)), **fields, **commands}


def iter_installed_hooks(settings: JsonObject) -> Iterator[InstalledHook]:
    """Yield mokata's handlers in `settings`, in any client's layout."""
    parent_keys = ("hooks",) if isinstance(settings.get("hooks"), dict) else ()
    for event, entries in (settings["hooks"] if parent_keys else settings).items():
        for index, entry in _enumerate_objects(entries):
            nested = [
                (("hooks", n), handler) for n, handler in _enumerate_objects(entry.get("hooks"))
            ]
            for child_keys, handler in [((), entry), *nested]:
                if _is_mokata_handler(handler):
                    yield InstalledHook(
                        (*parent_keys, event, index, *child_keys),
                        event,
                        entry.get("matcher"),
                        handler,
                    )


def _enumerate_objects(items: object) -> list[tuple[int, JsonObject]]:
    return [
        (index, item) for index, item in enumerate(coerce_list(items)) if isinstance(item, dict)
    ]


def _is_mokata_handler(handler: JsonObject) -> bool:
    command = handler.get("command") or handler.get("bash")
    return is_launch_command(HOOK_PROGRAM, [command] if "args" in handler else command)


def _is_same_hook(installed: InstalledHook, hook: HookDeclaration, handler: JsonObject) -> bool:
    return (installed.event, installed.matcher or "", installed.handler) == (
        hook.event,
        hook.matcher,
        handler,
    )


def _build_matcher_field(hook: HookDeclaration) -> JsonObject:
    return {"matcher": hook.matcher} if hook.matcher else {}


def _remove_handlers(document: JsoncDocument, handlers: list[InstalledHook]) -> None:
    for installed in reversed(handlers):
        is_only_handler = (
            installed.keys[-2] == "hooks" and len(document.get(installed.keys[:-1])) == 1
        )
        document.remove(installed.keys[:-2] if is_only_handler else installed.keys)

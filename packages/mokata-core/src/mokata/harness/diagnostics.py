"""`mokata doctor --wiring`: checks that each client's wiring is current, starts, and is in use."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache

from mokata import __version__
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.errors import MokataError
from mokata.harness import probes
from mokata.harness.clients import CLAUDE, CLAUDE_HOOKS, CLIENTS
from mokata.harness.components.base import BEFORE_TOOL_EVENT, Component
from mokata.harness.components.hooks import HookEntries
from mokata.harness.components.legacy_settings import describe_legacy_prompts
from mokata.harness.components.prompts import PromptFiles
from mokata.harness.components.scripts import LAUNCH_SCRIPTS
from mokata.harness.components.servers import JsonServer
from mokata.harness.components.toml_server import TomlServer
from mokata.harness.install_target import (
    CLI_PROGRAM,
    HOOK_PROGRAM,
    SERVER_PROGRAM,
    InstallScope,
    InstallTarget,
    find_installed_program,
)
from mokata.harness.launch_commands import build_hook_argv
from mokata.harness.model import Client
from mokata.harness.pending_files import WiringDraft
from mokata.harness.plugin import is_plugin_enabled
from mokata.harness.settings_scan import scan_wiring_entries
from mokata.harness.trust import is_trusted_by_client
from mokata.harness.wiring import LocatedComponent, is_client_wired, locate_components
from mokata.project import Project
from mokata.providers import load_provider
from mokata.storage.files import list_directory, read_text
from mokata.text import format_count

NOT_WIRED_CHECK = Diagnostic(
    DiagnosticLevel.ERROR,
    "wiring",
    "No coding client has mokata's hooks, so no gate is enforced here.",
    "Run `mokata setup claude`. `mokata harness` lists the other clients.",
)
_ENFORCING = "The gates are enforcing"


class ProbeLevel(IntEnum):
    """Which programs the checks start."""

    NOTHING = 0
    """Start none, so nothing is reported as enforcing."""
    PROGRAMS = 1
    """Start the hook and the server. Load the MCP SDK only if its packages may be missing."""
    EVERYTHING = 2


def check_wiring(
    root: str, probe_level: ProbeLevel = ProbeLevel.EVERYTHING, *, prompts: bool = True
) -> tuple[Diagnostic, ...]:
    """Check every wired client, in both scopes.

    With `prompts`, each skill and command is compared with what this version would write.
    """
    root = Project.find_or_default(root).root
    _probe_server.cache_clear()
    checkers = [
        _WiringChecker(client, target, probe_level)
        for client in CLIENTS.values()
        for target in (InstallTarget(scope, root) for scope in InstallScope)
        if is_client_wired(client, target)
    ]
    checks = [check for checker in checkers for check in checker.run_checks(prompts=prompts)]
    has_hooks = any(checker.has_hooks for checker in checkers)
    claude_has_hooks = any(checker.has_hooks for checker in checkers if checker.client == CLAUDE)
    if is_plugin_enabled(root) and not claude_has_hooks:
        plugin = _PluginChecker(CLAUDE, InstallTarget(InstallScope.USER, root), probe_level)
        return (*checks, *plugin.run_checks(prompts=prompts))
    return tuple(checks) if has_hooks else (*checks, NOT_WIRED_CHECK)


def check_mcp_server(root: str) -> Diagnostic:
    """Check that the MCP server that is wired for Claude Code in this project responds."""
    _probe_server.cache_clear()
    checker = _WiringChecker(CLAUDE, InstallTarget(InstallScope.PROJECT, root), ProbeLevel.PROGRAMS)
    absent = Diagnostic(
        DiagnosticLevel.WARNING, checker.subject, "mokata's MCP server is not wired."
    )
    return next(checker.check_servers(), absent)


def summarize_enforcement(checks: Iterable[Diagnostic]) -> str:
    """Return one sentence on whether the gates are enforcing."""
    all_checks = list(checks)
    if NOT_WIRED_CHECK in all_checks:
        return "The gates are not enforcing here: no coding client is wired."
    if clients := [check.subject for check in all_checks if check.message.startswith(_ENFORCING)]:
        return f"{_ENFORCING} here in {', '.join(clients)}."
    return "The gates are wired, but not yet seen enforcing here. Check: mokata doctor --wiring"


class _WiringChecker:
    def __init__(self, client: Client, target: InstallTarget, probe_level: ProbeLevel) -> None:
        self.client, self.target, self.probe_level = client, target, probe_level
        self.subject = client.name + (" (user)" if target.scope is InstallScope.USER else "")
        self.has_hooks = True  # until the files are read and show otherwise
        self._draft = WiringDraft(target)
        self._components = list(locate_components(client.components, target))
        self._setup_hint = f"Run `{target.format_command('setup', client.name)}`."

    def run_checks(self, *, prompts: bool) -> list[Diagnostic]:
        try:
            checks = [*self._check_hooks(), *self._check_disabling_settings()]
            is_healthy = self.has_hooks and all(c.level is DiagnosticLevel.OK for c in checks)
            checks += [*self.check_servers(), *self._check_prompts(compare=prompts)]
        except MokataError as error:
            return [
                self._build_check(DiagnosticLevel.ERROR, error.cause, error.fix or self._setup_hint)
            ]
        return [*checks, *self._check_client_usage()] if is_healthy else checks

    def check_servers(self) -> Iterator[Diagnostic]:
        if not find_installed_program(SERVER_PROGRAM):
            return
        for component, path in self._components:
            if not isinstance(component, JsonServer | TomlServer):
                continue
            name = self.target.format_path(path)
            if not component.is_present(self._draft, path):
                yield self._build_check(
                    DiagnosticLevel.WARNING, f"{name} lacks mokata's MCP server.", self._setup_hint
                )
            elif problem := self._find_launch_problem(SERVER_PROGRAM, [(component, path)]):
                yield problem
            elif self.probe_level:
                yield self._check_server_response(component.build_argv(self.target), name)

    def _check_hooks(self) -> Iterator[Diagnostic]:
        guards = [(component, path) for component, path in self._components if component.is_guard]
        self.has_hooks = any(component.is_present(self._draft, path) for component, path in guards)
        if not self.has_hooks:
            message = "It has none of mokata's hooks, so no gate is enforced in it."
            yield self._build_check(DiagnosticLevel.WARNING, message, self._setup_hint)
        elif problem := self._find_launch_problem(HOOK_PROGRAM, guards):
            yield problem
        elif self.probe_level:
            commands = [hook for guard, _ in guards for hook in self._list_hook_commands(guard)]
            yield self._probe_hooks(commands)
        else:
            yield self._build_check(DiagnosticLevel.OK, "The hooks are wired and current.")

    def _find_launch_problem(
        self, program: str, components: list[LocatedComponent]
    ) -> Diagnostic | None:
        """Check the wiring before a probe starts it, so that no repository command runs."""
        if not find_installed_program(program):
            return self._build_check(
                DiagnosticLevel.ERROR, f"This installation lacks {program}.", "Install it."
            )
        if stale := self._find_outdated_file(
            [*components, *locate_components(LAUNCH_SCRIPTS, self.target)]
        ):
            message = f"{stale} is missing, or is not what this mokata writes."
            return self._build_check(DiagnosticLevel.ERROR, message, self._setup_hint)
        if not self.probe_level:
            return None
        executable = probes.find_launched_program(self.target, program)
        if not executable:
            hint = f"Put {program} on PATH." if self.target.is_windows else self._setup_hint
            return self._build_check(
                DiagnosticLevel.ERROR, f"The wiring cannot find {program}.", hint
            )
        return self._check_same_installation(executable, program, self._setup_hint)

    def _check_same_installation(
        self, executable: str, program: str, fix: str
    ) -> Diagnostic | None:
        installed = find_installed_program(program)
        if installed and os.path.samefile(executable, installed):
            return None
        message = (
            f"The wiring starts {executable}, which is another installation and was not tried."
        )
        return self._build_check(DiagnosticLevel.WARNING, message, fix)

    def _find_outdated_file(self, components: Iterable[LocatedComponent]) -> str:
        forked = self._draft.fork()
        for component, path in components:
            component.wire(forked, path)
        return next((self.target.format_path(edit.path) for edit in forked.list_edits()), "")

    def _list_hook_commands(self, component: Component) -> list[tuple[str, tuple[str, ...]]]:
        """Return each event type with the argv that the client runs for it."""
        if isinstance(component, HookEntries):
            return [
                (hook.event_type, tuple(component.build_argv(self.target, hook)))
                for hook in component.hooks
            ]
        event_types = component.list_event_types() or (BEFORE_TOOL_EVENT,)
        return [
            (event_type, tuple(build_hook_argv(self.target, "guard"))) for event_type in event_types
        ]

    def _probe_hooks(self, commands: list[tuple[str, tuple[str, ...]]]) -> Diagnostic:
        try:
            for event_type, argv in dict.fromkeys(commands):
                probes.probe_hook(argv, self.target.root, event_type)
        except probes.ProbeError as error:
            return self._build_check(
                DiagnosticLevel.ERROR, error.cause, f"Reinstall mokata. {self._setup_hint}"
            )
        return self._build_check(
            DiagnosticLevel.OK, "The hooks are current, start, and refuse a made-up secret."
        )

    def _check_server_response(self, argv: list[str], name: str) -> Diagnostic:
        expanded_argv = tuple(
            self.target.root if argument.startswith("${") else argument for argument in argv
        )
        try:
            version, loads_sdk = _probe_server(expanded_argv, self.target.root, self.probe_level)
        except probes.ProbeError as error:
            message = f"The MCP server in {name} does not work. {error.cause}"
            return self._build_check(DiagnosticLevel.ERROR, message, "Reinstall mokata.")
        if version != __version__:
            message = f"The MCP server in {name} is version {version or '?'}, not {__version__}."
            return self._build_check(DiagnosticLevel.ERROR, message, "Reinstall mokata.")
        outcome = (
            f"answers, with version {version}, and has loaded the MCP SDK"
            if loads_sdk
            else f"answers `--version` with {version}, and the packages that it needs are installed"
        )
        return self._build_check(DiagnosticLevel.OK, f"The MCP server in {name} {outcome}.")

    def _check_prompts(self, *, compare: bool) -> Iterator[Diagnostic]:
        prompts = [(c, path) for c, path in self._components if isinstance(c, PromptFiles)]
        if (
            compare
            and find_installed_program(CLI_PROGRAM)
            and (stale := self._find_outdated_file(prompts))
        ):
            yield self._build_check(
                DiagnosticLevel.WARNING, f"{stale} is missing or out of date.", self._setup_hint
            )
        if legacy_warning := describe_legacy_prompts(self._draft, prompts):
            yield self._build_check(DiagnosticLevel.WARNING, legacy_warning)

    def _check_disabling_settings(self) -> Iterator[Diagnostic]:
        files = [c.location for c in self.client.components if not isinstance(c, PromptFiles)]
        locations = [*files, *self.client.overrides]
        for target in (self.target.replace(scope=scope) for scope in InstallScope):
            for path in filter(None, dict.fromkeys(map(target.resolve_path, locations))):
                entries = scan_wiring_entries(read_text(path), path, allows_comments=True)
                for setting in sorted(entries.disabling_settings):
                    if level := _get_severity(setting, target.root):
                        name = target.format_path(path)
                        message = f"`{setting}` in {name} switches some of mokata off."
                        yield self._build_check(level, message, "Remove that setting.")

    def _check_client_usage(self) -> Iterator[Diagnostic]:
        """Check that the client is installed, trusts the hooks, and has run them."""
        title, fired_at = self.client.title, _read_last_fired_times(self.target.root, self.client)
        if fired_at:
            ages = ", ".join(f"{event} {_format_age(mtime)}" for event, mtime in fired_at.items())
            yield self._build_check(DiagnosticLevel.INFO, f"Last fired: {ages}.")
        is_installed = any(map(shutil.which, self.client.programs))
        if not is_installed and not fired_at:
            message = f"{title} is not installed on PATH, and no hook has fired yet."
            yield self._build_check(DiagnosticLevel.INFO, message)
            return
        trusted = is_trusted_by_client(self.client.name, self.target) if self.probe_level else None
        if trusted is False:
            message = f"{title} does not trust this directory or its hooks yet, and may skip them."
            yield self._build_check(DiagnosticLevel.WARNING, message, self.client.first_start_hint)
        if not fired_at or (self.client.can_block_edits and BEFORE_TOOL_EVENT not in fired_at):
            message = (
                "Wired, but not yet seen enforcing: no hook has fired on an edit or a command."
            )
            hint = "" if trusted is False else self.client.first_start_hint
            yield self._build_check(DiagnosticLevel.INFO, message, hint)
        elif trusted and self.client.can_block_edits:
            yield self._build_check(DiagnosticLevel.OK, f"{_ENFORCING}.")
        elif self.probe_level and trusted is None:
            message = f"{title} has run the hooks. Whether it still trusts them cannot be read."
            yield self._build_check(DiagnosticLevel.INFO, message)

    def _build_check(self, level: DiagnosticLevel, message: str, fix: str = "") -> Diagnostic:
        return Diagnostic(level, self.subject, message, fix)


class _PluginChecker(_WiringChecker):
    """Claude Code keeps its own copy of the plugin, so this probes the program that it starts."""

    def run_checks(self, *, prompts: bool) -> list[Diagnostic]:
        self.subject = "claude (plugin)"
        checks = [
            self._build_check(DiagnosticLevel.OK, "The plugin is enabled."),
            *self._check_disabling_settings(),
        ]
        checks += self._check_launch() if self.probe_level else ()
        is_healthy = all(check.level is DiagnosticLevel.OK for check in checks)
        return [*checks, *self._check_client_usage()] if is_healthy else checks

    def _check_launch(self) -> Iterator[Diagnostic]:
        fix = f"Put {HOOK_PROGRAM} on PATH, or run `mokata setup claude`."
        executable = probes.find_with_launcher(self.target.root, HOOK_PROGRAM)
        if not executable:
            yield self._build_check(
                DiagnosticLevel.ERROR, f"The plugin cannot find {HOOK_PROGRAM}.", fix
            )
        elif mismatch := self._check_same_installation(executable, HOOK_PROGRAM, fix):
            yield mismatch
        else:
            yield self._probe_hooks(self._list_hook_commands(CLAUDE_HOOKS))
            yield self._check_server_response(
                [find_installed_program(SERVER_PROGRAM) or SERVER_PROGRAM], "the plugin"
            )


@cache
def _probe_server(argv: tuple[str, ...], root: str, probe_level: ProbeLevel) -> tuple[str, bool]:
    """Return the server's version, and whether it loaded the SDK. Cached: clients share `argv`."""
    if probe_level is ProbeLevel.EVERYTHING or not _has_server_requirements():
        return probes.fetch_server_version(argv, root), True
    return probes.read_program_version(argv, root), False


def _has_server_requirements() -> bool:
    try:
        return bool(load_provider("server_requirements")())
    except MokataError, ImportError:
        return False


def _get_severity(setting: str, root: str) -> DiagnosticLevel | None:
    if setting.startswith("projects."):
        return DiagnosticLevel.WARNING if setting.startswith(f"projects.{root}.") else None
    if setting.startswith(("enabledPlugins.", "hooks.state.", "env.MOKATA_")):
        # These may be intended, or apply to other hooks. The probe variable disables the ledger.
        return DiagnosticLevel.ERROR if setting.startswith("env.MOKATA_HOOK_PROBE") else None
    return DiagnosticLevel.WARNING if "mcp" in setting.lower() else DiagnosticLevel.ERROR


def _read_last_fired_times(root: str, client: Client) -> dict[str, float]:
    """Return the hook's last run time by event type, from files named `<client>.<event type>`."""
    directory = Project(root).get_local_path("fired")
    markers = [
        (os.path.getmtime(os.path.join(directory, name)), name)
        for name in list_directory(directory)
    ]
    fired_at = {}
    for timestamp, name in sorted(markers):
        source, _, event_type = name.partition(".")
        if source in (client.name, *client.aliases):
            fired_at[event_type] = timestamp
    return fired_at


def _format_age(timestamp: float) -> str:
    seconds = max(0, time.time() - timestamp)
    for unit, unit_seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= unit_seconds:
            return f"{format_count(int(seconds // unit_seconds), unit)} ago"
    return "just now"

"""`mokata doctor` checks of the manifest: its providers, its keys and its trust dial."""

from collections.abc import Iterator

from mokata.admin.code_graph import get_graph_status
from mokata.config.integrations import list_wired_tools
from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG
from mokata.config.routing import resolve_routes
from mokata.config.stack import Stack, validate_manifest
from mokata.config.unused_keys import find_unused_keys
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.graph.chain import ADAPTER_PROVIDERS, GRAPH_CAPABILITY, provider_failures
from mokata.project import Project
from mokata.team.connection import MEMORY_TOOLS, is_team_connected
from mokata.text import format_list, quote_argument


def diagnose_manifest(project: Project) -> Iterator[Diagnostic]:
    """Yield checks of the manifest's validity, providers, keys and trust dial."""
    manifest = Manifest.read(project)
    stack = validate_manifest(manifest)
    yield Diagnostic(DiagnosticLevel.OK, "manifest", f"valid, profile {stack.profile}")
    yield from _check_providers(project, stack)
    yield from _check_unused_keys(manifest)
    if (
        team_tools := set(list_wired_tools(manifest)) & set(MEMORY_TOOLS)
    ) and not is_team_connected(project):
        fix = f"Run `mokata team init`, or `mokata reconfigure --remove {min(team_tools)}`."
        message = f"lists {min(team_tools)}, but no database is connected, so memory is local."
        yield Diagnostic(DiagnosticLevel.WARNING, "memory_store", message, fix)
    if not manifest.build_policy().test_commands:
        fix = 'Run `mokata config set settings.baseline.test_command "<command>"`.'
        message = "no test command is set, so no red can be recorded."
        yield Diagnostic(DiagnosticLevel.WARNING, "tests", message, fix)
    if levels := manifest.get_setting("trust"):
        dial = ", ".join(f"{key} is {level}" for key, level in levels.items())
        explanation = (
            "It binds the CLI and MCP alike. Over MCP every write needs an approval anyway."
        )
        yield Diagnostic(DiagnosticLevel.INFO, "trust", f"{dial}. {explanation}")


def probe_graph_adapters(project: Project) -> Iterator[Diagnostic]:
    """Start the active graph adapter, since one that is installed may not work."""
    active_tools = {
        route.tool
        for route in resolve_routes(validate_manifest(Manifest.read(project)), project.root)
    }
    for status in (
        () if active_tools.isdisjoint(ADAPTER_PROVIDERS) else get_graph_status(project).chain
    ):
        if status.provider in active_tools and "did not answer in" in status.error:
            fix = "On a large project it needs `mokata index` first."
            yield Diagnostic(DiagnosticLevel.WARNING, GRAPH_CAPABILITY, status.error, fix)
        elif status.provider in active_tools and status.error:
            provider = quote_argument(status.provider)
            fix = f"Fix its installation, or run `mokata reconfigure --remove {provider}`."
            yield Diagnostic(DiagnosticLevel.ERROR, GRAPH_CAPABILITY, status.error, fix)


def _check_providers(project: Project, stack: Stack) -> Iterator[Diagnostic]:
    for route in resolve_routes(stack, project.root):
        if route.tool is None and route.is_degraded:
            fix = "Install one of them, or enable it with `mokata reconfigure --add <tool>`."
            yield Diagnostic(
                DiagnosticLevel.ERROR, route.capability, f"has no provider: {route.reason}.", fix
            )
        elif route.tool and route.tool not in TOOL_CATALOG and route.capability == GRAPH_CAPABILITY:
            fix = f"Run `mokata reconfigure --remove {quote_argument(route.tool or '')}`."
            yield Diagnostic(
                DiagnosticLevel.WARNING, GRAPH_CAPABILITY, f"has no adapter for {route.tool}.", fix
            )
        elif route.is_degraded:
            yield Diagnostic(
                DiagnosticLevel.INFO,
                route.capability,
                f"falls back to {route.tool}: {route.reason}.",
            )
    for need, capability in stack.capabilities.items():
        if mismatched := [t for t in capability.fallback if stack.tools[t].provides != need]:
            fix = "Take them out of its `fallback`, or correct their `provides`."
            yield Diagnostic(
                DiagnosticLevel.ERROR,
                need,
                f"lists tools for another role: {format_list(mismatched)}.",
                fix,
            )
    for failure in provider_failures.get(project.root, {}).values():
        fix = "The next provider answered. `mokata graph status` tries it again."
        yield Diagnostic(DiagnosticLevel.WARNING, "degraded this session", failure, fix)


def _check_unused_keys(manifest: Manifest) -> Iterator[Diagnostic]:
    """A probable typo is a warning. A key that another release may use is informational."""
    unknown_keys = []
    for key, hint in find_unused_keys(manifest).items():
        if hint.startswith("Did you mean"):
            fix = f"{hint} `mokata config set {quote_argument(key)} null` takes it out."
            yield Diagnostic(DiagnosticLevel.WARNING, "manifest", f"`{key}` has no effect.", fix)
        else:
            unknown_keys.append(key)
    if unknown_keys:
        yield Diagnostic(
            DiagnosticLevel.INFO,
            "manifest",
            f"kept, but with no effect: {format_list(unknown_keys)}.",
        )

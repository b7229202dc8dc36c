"""`coverage`, `mcp` and `budget`."""

from mokata.config import MCP_SERVERS_PATH, compute_coverage, list_external_servers
from mokata.text import format_count, join_lines
from mokata_cli.console import JsonOption, PathOption, open_project, print_result
lazy from mokata.admin import ContextSize, measure_context_budget


def show_coverage(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show which capabilities have a working tool, the gaps, and the overlaps."""
    report = compute_coverage(open_project(path)[0])
    lines = [
        f"{item.capability}: {item.tools[0]}"
        + (f" (not available: {', '.join(item.unavailable)})" if item.unavailable else "")
        for item in report.capabilities
    ]
    gaps = [f"Gap in {need}: {reason}." for need, reason in report.uncovered.items()]
    lines += gaps or ["No gaps."]
    lines += [
        f"Overlap in {need}, settled by the manifest's order: {' > '.join(tools)}"
        for need, tools in report.overlaps.items()
    ]
    print_result(report, join_lines(lines), as_json=as_json)


def list_mcp_servers(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """List the external MCP servers of .mokata/mcp.json, with the role that each can fill."""
    servers = list_external_servers(open_project(path)[0])
    lines = [
        f"{item.name}: {', '.join(item.roles) or 'no known role'}"
        + (" (in no chain of the manifest)" if item.roles and not item.is_routed else "")
        for item in servers
    ]
    empty_message = (
        f"mcp: no servers discovered in {MCP_SERVERS_PATH}.\n"
        "To check mokata's own server, run `mokata doctor --wiring`."
    )
    print_result({"servers": servers}, join_lines(lines) or empty_message, as_json=as_json)


def show_budget(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show how much of an agent's context mokata takes, and the savings that it recorded."""

    def format_sizes(*sizes: ContextSize) -> list[str]:
        return [
            f"  {s.label:<22}{s.characters:>8,} characters  ~{s.estimated_tokens:,} tokens"
            for s in sizes
        ]

    report = measure_context_budget(*open_project(path))
    savings_heading = (
        f"Saved, in {format_count(report.event_count, 'ledger entry', 'ledger entries')}:"
    )
    lines = [
        "In each session:",
        *format_sizes(*report.per_session),
        f"When used, the longest of {format_count(len(report.on_use), 'skill')}:",
        *format_sizes(max(report.on_use, key=lambda size: size.characters)),
        savings_heading if report.savings else "No savings are recorded yet.",
        *format_sizes(*report.savings),
        "",
        report.method,
        report.statusline,
    ]
    print_result(report, join_lines(lines), as_json=as_json)

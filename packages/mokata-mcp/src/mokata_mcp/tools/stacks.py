"""Tools that export a configuration, import one, and browse catalogs of them."""

from collections.abc import Sequence

from mokata.codec import dump_keys
from mokata.records import Record
from mokata.sharing import ExportStack, ImportStack, InstallStack, StackListing, open_catalog
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import PageArguments, Tool, ToolCall, ToolEffect, build_gated_tool


class ListArguments(PageArguments):
    source: str = ""


class SearchArguments(ListArguments):
    query: str = ""


class ShowArguments(Record):
    name: str
    source: str = ""


def _preview_export(call: ToolCall) -> ToolResult:
    change = call.parse(ExportStack).plan(call.project, call.caller)
    return {"file": change.target, "summary": change.summary, "preview": change.preview}


def _list_stacks(call: ToolCall) -> ToolResult:
    args = call.parse(ListArguments)
    catalog = open_catalog(call.project, call.caller, args.source)
    return args.paginate("stacks", _build_rows(catalog.listings))


def _search_stacks(call: ToolCall) -> ToolResult:
    args = call.parse(SearchArguments)
    catalog = open_catalog(call.project, call.caller, args.source)
    return args.paginate("stacks", _build_rows(catalog.search(args.query)))


def _show_stack(call: ToolCall) -> object:
    args = call.parse(ShowArguments)
    return open_catalog(call.project, call.caller, args.source).read_details(args.name)


def _build_rows(listings: Sequence[StackListing]) -> list[ToolResult]:
    keys = ("name", "framework", "summary", "version", "guardrails")
    return [dump_keys(listing, keys) for listing in listings]


_PROJECT_OPTIONAL_TOOLS = (
    Tool(
        "stacks_list",
        "List ready-made configurations.",
        ToolEffect.READS,
        ListArguments,
        _list_stacks,
    ),
    Tool("stacks_search", "Search the stacks.", ToolEffect.READS, SearchArguments, _search_stacks),
    Tool(
        "stacks_show",
        "A stack's rules and guardrails.",
        ToolEffect.READS,
        ShowArguments,
        _show_stack,
    ),
    build_gated_tool(
        InstallStack, "Propose installing a stack and its rules.", is_destructive=True
    ),
    build_gated_tool(
        ImportStack, "Propose a stack file as this project's configuration.", is_destructive=True
    ),
)

TOOLS = (
    Tool(
        "export_preview",
        "What export_stack writes.",
        ToolEffect.READS,
        ExportStack,
        _preview_export,
    ),
    build_gated_tool(
        ExportStack, "Propose writing the manifest and rules to a file.", is_destructive=True
    ),
    *(tool.replace(needs_project=False) for tool in _PROJECT_OPTIONAL_TOOLS),
)

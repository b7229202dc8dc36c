"""Tools for the code graph. Each answer fits a model's context, and says what it leaves out."""

from mokata.admin import get_index_status, query_graph
from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.graph import (
    CodeReference,
    GraphQuery,
    QueryKind,
    QueryResult,
    QueryStatus,
    check_anchors,
    format_anchor_summary,
)
from mokata.project import Project
from mokata.records import Record
from mokata_mcp.results import (
    MAX_PAGE_LENGTH,
    MAX_PAGE_SIZE,
    ToolResult,
    format_json,
    take_fitting_items,
)
from mokata_mcp.tools.base import ResponseFormat, Tool, ToolCall, ToolEffect

_MAX_LIST_LENGTH = MAX_PAGE_LENGTH // 5
_EDGE_TYPES = {
    QueryKind.DEFS: "defines",
    QueryKind.REFS: "references",
    QueryKind.CALLERS: "calls",
    QueryKind.CALLEES: "calls",
    QueryKind.IMPLEMENTERS: "inherits",
    QueryKind.IMPORTS: "imports",
    QueryKind.BLAST_RADIUS: "reaches",
}


class QueryArguments(Record):
    target: str
    kind: QueryKind = QueryKind.CALLERS
    depth: int = 2
    limit: int = 50
    offset: int = 0


class LatArguments(Record):
    response_format: ResponseFormat = ResponseFormat.CONCISE
    offset: int = 0


def _query_graph(call: ToolCall) -> ToolResult:
    args = call.parse(QueryArguments)
    limit = min(args.limit or MAX_PAGE_SIZE, MAX_PAGE_SIZE)
    query = GraphQuery(args.kind, args.target, args.depth, limit, args.offset)
    answer = query_graph(_find_project(call), query)
    result: ToolResult = dump(answer.replace(references=())) | _truncate_lists(tests=answer.tests)
    result["basis"] = "lexical" if answer.is_degraded else "structural"
    if answer.status is QueryStatus.AMBIGUOUS:
        result["candidates"] = []
        return result | _build_page(
            result, "candidates", answer.candidates, args.offset, answer.total
        )
    sites = tuple(_serialize_reference(answer, reference) for reference in answer.references)
    return result | _build_page(result, "references", sites, args.offset, answer.total)


def _serialize_reference(answer: QueryResult, reference: CodeReference) -> ToolResult:
    site: ToolResult = dump(reference)
    route = {key: site.pop(key) for key in ("depth", "reaches")}
    return site | {
        "edge_type": None if answer.is_degraded else _EDGE_TYPES[answer.kind],
        "metadata": route if answer.kind is QueryKind.BLAST_RADIUS else {},
    }


def _get_index_status(call: ToolCall) -> ToolResult:
    report = get_index_status(_find_project(call))
    skipped = tuple({"path": path, "reason": reason} for path, reason in report.skipped.items())
    result: ToolResult = dump(report)
    return result | _truncate_lists(
        added=report.added, changed=report.changed, removed=report.removed, skipped=skipped
    )


def _check_lat_anchors(call: ToolCall) -> ToolResult:
    args = call.parse(LatArguments)
    if args.offset < 0:
        raise InvalidInputError("`offset` starts at 0.", "Correct it.")
    report = check_anchors(_find_project(call))
    result: ToolResult = {"active": report.is_active, "summary": format_anchor_summary(report)}
    if args.response_format is ResponseFormat.DETAILED:
        result |= _truncate_lists(concepts=report.concepts, anchors=report.anchors)
    drift = report.drift[args.offset : args.offset + MAX_PAGE_SIZE]
    return result | _build_page(result, "drift", drift, args.offset, len(report.drift))


def _find_project(call: ToolCall) -> Project:
    """Never fall back to the enclosing repository, which is outside the served directory."""
    return Project.find(call.project.root) or call.project


def _truncate_lists(**lists: tuple[object, ...]) -> ToolResult:
    """Return the first items of each list, and its full length as `<key>_total`."""
    heads = {key: take_fitting_items(items, _MAX_LIST_LENGTH) for key, items in lists.items()}
    return heads | {f"{key}_total": len(items) for key, items in lists.items()}


def _build_page(
    other_fields: ToolResult, key: str, items: tuple[object, ...], offset: int, total: int
) -> ToolResult:
    page = take_fitting_items(items, MAX_PAGE_LENGTH - len(format_json(other_fields)))
    end = offset + len(page)
    has_more = end < total
    return {
        key: page,
        "total": total,
        "truncated": has_more,
        "next_offset": end if has_more else None,
    }


TOOLS = (
    Tool(
        "query",
        "Ask the code graph about name, Class.method or path::name. Always current.",
        ToolEffect.READS,
        QueryArguments,
        _query_graph,
        needs_project=False,
    ),
    Tool(
        "index_status",
        "The files that changed since the code was last indexed.",
        ToolEffect.READS,
        Record,
        _get_index_status,
        needs_project=False,
    ),
    Tool(
        "lat_check",
        "Drift between @lat anchors in the code and the concepts of lat.md.",
        ToolEffect.READS,
        LatArguments,
        _check_lat_anchors,
        needs_project=False,
    ),
)

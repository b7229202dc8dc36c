"""Rendering a query result as text or as a Mermaid diagram."""

import re
from collections import defaultdict
from collections.abc import Iterator

from mokata.graph.model import CodeReference, Confidence, QueryKind, QueryResult, QueryStatus
from mokata.graph.results import TOP_LEVEL_SYMBOL
from mokata.text import format_count, join_lines

_NOUNS = {
    QueryKind.DEFS: "definition",
    QueryKind.REFS: "reference",
    QueryKind.CALLERS: "caller",
    QueryKind.CALLEES: "callee",
    QueryKind.IMPLEMENTERS: "implementer",
    QueryKind.IMPORTS: "import",
    QueryKind.BLAST_RADIUS: "dependent",
}


def render_query_result(result: QueryResult, max_count: int = 0) -> str:
    """Render `result` as text. `max_count` limits the unpaginated lists: names and tests."""
    lines = [f"{_format_headline(result)} [{result.backend}]"]
    if result.status is QueryStatus.AMBIGUOUS:
        lines += _format_truncated_list(result.candidates, max_count)
    elif result.candidates:
        lines += ["Near names:", *_format_truncated_list(result.candidates, max_count)]
    lines += map(_format_site, result.references)
    if result.tests:
        lines += [
            f"Reached by {format_count(len(result.tests), 'test')}:",
            *_format_truncated_list(result.tests, max_count),
        ]
    elif result.kind is QueryKind.BLAST_RADIUS and result.status is QueryStatus.FOUND:
        lines.append("No test was found that reaches it.")
    return join_lines(filter(None, [*lines, _format_pagination_hint(result), result.note]))


def render_mermaid_diagram(result: QueryResult) -> str:
    """Render a flowchart with an edge from each dependent, dotted if it is unresolved."""
    nodes = {result.target: "n0"}
    edges: dict[tuple[str, str], bool] = {}
    for dependent, dependency, is_resolved in _iter_edges(result):
        start, end = (nodes.setdefault(name, f"n{len(nodes)}") for name in (dependent, dependency))
        edges[start, end] = edges.get((start, end)) or is_resolved
    lines = [f'{node}["{_escape_label(name)}"]' for name, node in nodes.items()]
    lines += (f"{a} {'-->' if is_solid else '-.->'} {b}" for (a, b), is_solid in edges.items())
    return "\n  ".join(["flowchart LR", *lines])


def render_diagram_notes(result: QueryResult) -> str:
    """Render the pagination hint and the note, which a diagram omits."""
    return "\n".join(filter(None, [_format_pagination_hint(result), result.note]))


def _format_headline(result: QueryResult) -> str:
    match result.status:
        case QueryStatus.AMBIGUOUS:
            return f"{result.target} is ambiguous. Ask again with one of these:"
        case QueryStatus.UNKNOWN:
            return f"Unknown symbol: {result.target}"
        case QueryStatus.NOT_INDEXED:
            return f"Not indexed: {result.target}"
    noun = _NOUNS[result.kind]
    return (
        f"{format_count(result.total, noun) if result.total else f'No {noun}s'} of {result.target}"
    )


def _format_site(site: CodeReference) -> str:
    qualifiers = [f"through {site.reaches}"] if site.depth > 1 else []
    qualifiers += [site.confidence] if site.confidence is Confidence.POSSIBLE else []
    parts = [
        f"{site.path}:{site.line}",
        site.symbol,
        f"({', '.join(qualifiers)})" if qualifiers else "",
    ]
    return f"  {' '.join(filter(None, parts))}: {site.snippet}"


def _format_truncated_list(items: tuple[str, ...], max_count: int) -> list[str]:
    visible_items = items[: max_count or None]
    overflow_line = (
        [f"and {len(items) - max_count} more (--limit 0 gives all)"]
        if visible_items != items
        else []
    )
    return [f"  {item}" for item in (*visible_items, *overflow_line)]


def _format_pagination_hint(result: QueryResult) -> str:
    if result.next_offset is None:
        return ""
    page = result.candidates if result.status is QueryStatus.AMBIGUOUS else result.references
    count_sentence = f"{len(page)} of {result.total} are shown."
    return (
        f"{count_sentence} Continue with --offset {result.next_offset}, or get all with --limit 0."
    )


def _iter_edges(result: QueryResult) -> Iterator[tuple[str, str, bool]]:
    node_names: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for site in result.references:
        node_names[site.depth, site.symbol].add(_get_node_name(site))
        # its dependents use the name that the line assigns
        if site.symbol == TOP_LEVEL_SYMBOL:
            node_names[site.depth, site.snippet.partition(" ")[0].rstrip(":")].add(
                _get_node_name(site)
            )
    for site in result.references:
        is_resolved = site.confidence is Confidence.RESOLVED
        if result.kind is QueryKind.CALLEES:
            yield result.target, site.symbol, is_resolved
        elif site.depth == 1:
            yield _get_node_name(site), result.target, is_resolved
        else:
            # `reaches` is a name without a path, which several files may have.
            dependencies = sorted(node_names[site.depth - 1, site.reaches]) or [site.reaches]
            yield from (
                (_get_node_name(site), name, is_resolved and len(dependencies) == 1)
                for name in dependencies
            )


def _get_node_name(site: CodeReference) -> str:
    return site.path if site.symbol in ("", TOP_LEVEL_SYMBOL) else f"{site.path}::{site.symbol}"


def _escape_label(name: str) -> str:
    """Replace what Mermaid could parse as syntax, Markdown or HTML with character codes."""
    # Emphasis needs an underscore at the end of a word.
    return re.sub(r"[^\w ./:-]|_(?!_*[^\W_])", lambda match: f"#{ord(match[0])};", name)

"""Answering a query from the two lookups that every graph program supports."""

import os
from collections.abc import Iterator
from functools import cache, partial
from typing import Protocol

from mokata.graph import (
    TOP_LEVEL_SYMBOL,
    CodeReference,
    Confidence,
    GraphQuery,
    ProviderError,
    QueryKind,
    QueryResult,
    QueryStatus,
    QueryTarget,
    build_ambiguous_result,
    format_snippet,
    is_test_path,
    paginate_references,
    read_source_lines,
)
from mokata.project import Project
from mokata.records import Record
from mokata.testing import format_test_id


class SymbolLocation(Record):
    """A definition, or a site with its enclosing definition."""

    path: str
    line: int
    symbol: str
    """Empty at the top level of a file."""
    confidence: Confidence = Confidence.RESOLVED
    is_type: bool = False

    @property
    def target(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path


class GraphAdapter(Protocol):
    def find_definitions(self, target: QueryTarget) -> list[SymbolLocation]:
        """Return at least the definitions that `target` could refer to."""

    def find_sites(self, kind: QueryKind, definition: SymbolLocation) -> list[SymbolLocation]:
        """Return the sites that have the relation `kind` to `definition`."""


def ensure_data_directory(project: Project, backend: str) -> str:
    """Create and return the directory for `backend`'s data, separate from the user's own."""
    project.create_local_directory()
    directory = project.get_local_path(f"adapters/{backend}")
    os.makedirs(directory, exist_ok=True)
    return directory


def require_symbol_target(
    project: Project, query: GraphQuery, unsupported_kinds: tuple[QueryKind, ...]
) -> QueryTarget:
    """Parse the target of `query`, rejecting unsupported queries before a program starts."""
    target = QueryTarget.parse(project, query.target)
    if query.kind in unsupported_kinds:
        raise ProviderError(f"does not answer {query.kind}")
    if not target.symbol:
        raise ProviderError("does not answer for a whole file")
    if target.path and not os.path.isfile(project.get_path(target.path)):
        raise ProviderError(f"finds no file {target.path}")
    return target


def query_adapter(
    graph: GraphAdapter, backend: str, project: Project, query: GraphQuery, target: QueryTarget
) -> QueryResult:
    """Answer `query` with the lookups of `graph`."""
    definitions = [
        d for d in graph.find_definitions(target) if f".{d.symbol}".endswith(f".{target.symbol}")
    ]
    if target.path:
        definitions = [
            location for location in definitions if location.symbol == target.symbol
        ] or definitions
    candidates = sorted({location.target for location in definitions})
    if not definitions:
        return QueryResult(query.kind, query.target, backend, QueryStatus.UNKNOWN)
    if len(candidates) > 1 and query.kind is not QueryKind.DEFS:
        return build_ambiguous_result(query, backend, candidates)
    if query.kind is QueryKind.IMPLEMENTERS and not definitions[0].is_type:
        raise ProviderError("finds implementers only for a type")

    read_lines = cache(partial(read_source_lines, project))
    references = [
        CodeReference(
            site.path,
            site.line,
            site.symbol or TOP_LEVEL_SYMBOL,
            format_snippet("".join(read_lines(site.path)[site.line - 1 : site.line])),
            site.confidence,
            depth,
            reaches,
        )
        for site, depth, reaches in _iter_sites(graph, query, definitions)
    ]
    result = paginate_references(query, backend, references)
    if query.kind is not QueryKind.BLAST_RADIUS:
        return result
    return result.replace(tests=_collect_test_ids(references))


def _iter_sites(
    graph: GraphAdapter, query: GraphQuery, definitions: list[SymbolLocation]
) -> Iterator[tuple[SymbolLocation, int, str]]:
    if query.kind is QueryKind.BLAST_RADIUS:
        return _traverse_dependents(graph, definitions[0], query.depth)
    sites = (
        definitions
        if query.kind is QueryKind.DEFS
        else graph.find_sites(query.kind, definitions[0])
    )
    return ((site, 1, "") for site in sites)


def _traverse_dependents(
    graph: GraphAdapter, start: SymbolLocation, max_depth: int
) -> Iterator[tuple[SymbolLocation, int, str]]:
    """Search breadth first. Follow only resolved sites, so false matches do not multiply."""
    seen, queue = {start.target}, [(start, 1)]
    for definition, depth in queue:
        for site in graph.find_sites(QueryKind.REFS, definition):
            yield site, depth, definition.symbol
            should_follow = (
                site.symbol and site.confidence is Confidence.RESOLVED and depth < max_depth
            )
            if should_follow and site.target not in seen:
                seen.add(site.target)
                queue.append((site, depth + 1))


def _collect_test_ids(references: list[CodeReference]) -> tuple[str, ...]:
    """Return the test functions among `references`, or the path of a test file without any."""
    sites = [site for site in references if is_test_path(site.path)]
    test_sites = [
        site for site in sites if site.symbol.rpartition(".")[2].lower().startswith("test")
    ]
    files = {site.path for site in sites} - {site.path for site in test_sites}
    return tuple(
        sorted(files | {format_test_id(s.path, tuple(s.symbol.split("."))) for s in test_sites})
    )

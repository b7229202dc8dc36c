"""Dispatching a query by its kind and target, and building the result."""

from collections.abc import Iterable
from functools import cache

from mokata.graph import (
    TOP_LEVEL_SYMBOL,
    CodeReference,
    Confidence,
    GraphQuery,
    QueryKind,
    QueryResult,
    QueryStatus,
    build_ambiguous_result,
    compute_result_page,
    format_snippet,
)
from mokata_graph.facts import TYPE_SCOPES, SiteRole
from mokata_graph.index.entries import normalize_source
from mokata_graph.queries import relations, targets
from mokata_graph.queries.usages import SiteHit, build_definition_hit
from mokata_graph.resolution.codebase import Codebase
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import Binding, SourceFile
lazy from mokata_graph.queries import affected_tests, blast_radius

_BACKEND = "ast"
_ROLES_BY_KIND = {QueryKind.CALLERS: (SiteRole.CALL,), QueryKind.IMPORTS: (SiteRole.IMPORT,)}
"""The other kinds take sites of any role."""


def execute_query(codebase: Codebase, query: GraphQuery) -> QueryResult:
    """Answer `query` from the indexed files of `codebase`."""
    return _QueryExecutor(codebase, query).execute_query()


class _QueryExecutor:
    def __init__(self, codebase: Codebase, query: GraphQuery) -> None:
        self._codebase = codebase
        self._resolver = Resolver(codebase)
        self._query = query
        self._kind = query.kind

    def execute_query(self) -> QueryResult:
        target = targets.parse_indexed_target(self._codebase, self._query.target)
        path, dotted_name = target.path, target.symbol
        file = self._codebase.get_file(path)
        if path and file is None:
            note = targets.explain_unindexed_path(self._codebase, path)
            return self._build_empty_result(QueryStatus.NOT_INDEXED).replace(note=note)
        if file and not dotted_name:
            return self._query_file(file)
        symbols = targets.find_target_symbols(self._resolver, file, dotted_name)
        if file is None and (not symbols or self._kind is QueryKind.IMPORTS):
            result = self._query_module(dotted_name, symbols)
            if result:
                return result
        if symbols:
            return self._query_symbols(symbols)
        similar_names = targets.suggest_similar_names(self._codebase, file, dotted_name)
        return self._build_empty_result(QueryStatus.UNKNOWN).replace(candidates=similar_names)

    def _query_module(self, dotted_name: str, symbols: list[Binding]) -> QueryResult | None:
        """Query a project module or an external name. Return None if the target is `symbols`."""
        files = targets.find_module_files(self._resolver, dotted_name) if dotted_name else []
        external_hits = list(relations.find_external_uses(self._resolver, dotted_name))
        is_imported = any(hit.role == SiteRole.IMPORT for hit in external_hits)
        top_level = [
            symbol.label for symbol in symbols if symbol.opened_scope and not symbol.owner_scope
        ]
        is_full_name = any(file.path.removeprefix("src/").startswith(dotted_name) for file in files)
        # Where `json` is imported from outside, it does not mean `serializers/json.py`.
        if files and (is_full_name or top_level or not is_imported):
            labels = [*(file.path for file in files), *top_level]
            if len(labels) > 1:
                return build_ambiguous_result(self._query, _BACKEND, labels)
            return self._query_file(files[0])
        if top_level or (symbols and not is_imported):
            return None
        hits = self._select_external_hits(external_hits)
        if not (hits or is_imported):
            return None
        return self._paginate_hits(hits).replace(
            note=f"{dotted_name} is not defined in the indexed files."
        )

    def _select_external_hits(self, uses: list[SiteHit]) -> list[SiteHit]:
        if self._kind is QueryKind.IMPLEMENTERS:
            return _build_definition_hits(relations.find_external_subtypes(self._resolver, uses))
        if self._kind in (QueryKind.DEFS, QueryKind.CALLEES):
            return []
        roles = _ROLES_BY_KIND.get(self._kind)
        return [hit for hit in uses if roles is None or hit.role in roles]

    def _query_file(self, file: SourceFile) -> QueryResult:
        if self._kind is QueryKind.IMPORTS:
            return self._paginate_hits(relations.find_importers(self._resolver, file))
        symbols = list({symbol.label: symbol for symbol in file.symbols}.values())
        if self._kind is QueryKind.BLAST_RADIUS:
            imports = relations.find_importers(self._resolver, file)
            return self._query_blast_radius(
                symbols, [hit._replace(reaches=file.path) for hit in imports], file
            )
        return self._paginate_hits(hit for symbol in symbols for hit in self._find_hits(symbol))

    def _query_symbols(self, bindings: list[Binding]) -> QueryResult:
        if self._kind is QueryKind.DEFS:
            return self._paginate_hits(map(build_definition_hit, bindings))
        if self._kind in (QueryKind.CALLERS, QueryKind.CALLEES, QueryKind.IMPLEMENTERS):
            bindings = [
                binding for binding in bindings if binding.opened_scope or not binding.owner_scope
            ] or bindings
        # A Java constructor has the name of its class.
        classes = {f"{b.label}.{b.name}" for b in bindings if b.opened_kind in TYPE_SCOPES}
        symbols = {b.label: b for b in reversed(bindings) if b.label not in classes}
        if len(symbols) > 1:
            return build_ambiguous_result(self._query, _BACKEND, sorted(symbols))
        [symbol] = symbols.values()
        is_blast_radius = self._kind is QueryKind.BLAST_RADIUS
        result = (
            self._query_blast_radius([symbol], [], None)
            if is_blast_radius
            else self._paginate_hits(self._find_hits(symbol))
        )
        return result.replace(note=self._format_parse_warning(symbol))

    def _format_parse_warning(self, symbol: Binding) -> str:
        files = self._codebase.find_referencing_files(symbol.name, symbol.file.language)
        broken_paths = [
            file.path
            for file in dict.fromkeys((symbol.file, *files))
            if file.facts.has_syntax_error
        ]
        if not broken_paths:
            return ""
        others = f" and {len(broken_paths) - 1} more" if len(broken_paths) > 1 else ""
        return (
            f"Sites may be missing, because part of {broken_paths[0]}{others} could not be parsed."
        )

    def _find_hits(self, symbol: Binding) -> Iterable[SiteHit]:
        if self._kind is QueryKind.DEFS:
            return [build_definition_hit(symbol)]
        if self._kind is QueryKind.CALLEES:
            return relations.find_callees(self._resolver, symbol)
        if self._kind is QueryKind.IMPLEMENTERS:
            return _build_definition_hits(relations.find_implementers(self._resolver, symbol))
        return relations.find_uses(self._resolver, symbol, _ROLES_BY_KIND.get(self._kind))

    def _query_blast_radius(
        self, symbols: list[Binding], hits: list[SiteHit], changed_file: SourceFile | None
    ) -> QueryResult:
        hits += blast_radius.compute_blast_radius(self._resolver, symbols, self._query.depth)
        tests = affected_tests.find_affected_tests(self._resolver, hits)
        return self._paginate_hits(hit for hit in hits if hit.file is not changed_file).replace(
            tests=tests
        )

    def _build_empty_result(self, status: QueryStatus) -> QueryResult:
        return QueryResult(self._kind, self._query.target, _BACKEND, status)

    def _paginate_hits(self, hits: Iterable[SiteHit]) -> QueryResult:
        sites: dict[tuple[str, int, str], SiteHit] = {}
        for hit in sorted(hits, key=_get_sort_key):
            sites.setdefault((hit.file.path, hit.position, hit.symbol), hit)
        result, page = compute_result_page(self._query, _BACKEND, QueryStatus.FOUND, len(sites))
        read_lines = cache(self._read_lines)
        references = (
            _build_reference(hit, read_lines(hit.file.path)) for hit in list(sites.values())[page]
        )
        return result.replace(references=tuple(references))

    def _read_lines(self, path: str) -> list[bytes]:
        try:
            with open(self._codebase.project.get_path(path), "rb") as file:
                return normalize_source(path, file.read()).split(b"\n")
        except OSError:
            return []


def _build_definition_hits(bindings: relations.BindingConfidences) -> list[SiteHit]:
    return [build_definition_hit(binding, confidence) for binding, confidence in bindings.items()]


def _get_sort_key(hit: SiteHit) -> tuple[bool, int, str, int, str]:
    is_possible = hit.confidence is Confidence.POSSIBLE
    return (is_possible, hit.depth, hit.file.path, hit.position, hit.symbol)


def _build_reference(hit: SiteHit, lines: list[bytes]) -> CodeReference:
    line = format_snippet(b"".join(lines[hit.line - 1 : hit.line]).decode(errors="replace"))
    enclosing = None if hit.symbol else hit.file.find_enclosing_symbol(hit.position)
    symbol = hit.symbol or (enclosing.qualified_name if enclosing else TOP_LEVEL_SYMBOL)
    return CodeReference(
        hit.file.path, hit.line, symbol, line, hit.confidence, hit.depth, hit.reaches
    )

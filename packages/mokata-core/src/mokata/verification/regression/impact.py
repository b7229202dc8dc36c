"""Expanding a touch set through the code graph, to what depends on the change."""

import os
from collections.abc import Iterator, Mapping, Sequence

from mokata.graph.chain import INDEX_PROVIDER, ProviderChain
from mokata.graph.files import is_code_path, is_test_path
from mokata.graph.model import (
    CodeReference,
    Confidence,
    GraphQuery,
    QueryKind,
    QueryResult,
    QueryStatus,
)
from mokata.graph.results import TOP_LEVEL_SYMBOL
from mokata.project import Project
from mokata.testing.ids import get_test_path
from mokata.text import format_count, format_list
from mokata.verification.regression.model import ReachedSymbol, TouchSet
from mokata.verification.regression.text_matching import get_unqualified_name

_MAX_SITE_COUNT = 1500
_QUERY_COST = 1
"""The fixed cost of one query, in sites."""
_MAX_FOLLOWED_SITE_COUNT = 100
_MAX_UNRESOLVED_SITE_COUNT = 10
"""A few possible sites are probably real. Many mean a common name, such as `get`."""


def expand_touch_set(
    project: Project,
    touch_set: TouchSet,
    lines: Mapping[str, Sequence[range]] | None = None,
    *,
    only_direct: bool = False,
) -> TouchSet:
    """Add the dependents of `touch_set`. The limit is in sites, so the result is deterministic.

    Where the changed `lines` of a file are known, only the symbols that contain them are followed.
    """
    code = (path for path in touch_set.files if is_code_path(path) and not is_test_path(path))
    files = [path for path in code if os.path.isfile(project.get_path(path))]
    if not (files or touch_set.symbols):
        return touch_set
    chain = ProviderChain(project)
    trace = _ImpactTrace(chain, only_direct=only_direct)
    with chain.batch_queries():
        targets = (
            target
            for path in files
            for target in trace.list_targets(path, (lines or {}).get(path, ()))
        )
        # A long name is a rare one, and so quick to follow. A common one may use up the budget.
        pending = [
            *touch_set.symbols,
            *sorted(targets, key=lambda name: -len(_get_symbol_name(name))),
        ]
        while pending and trace.cost <= _MAX_SITE_COUNT:
            pending += trace.follow_target(pending.pop(0))
    return touch_set.replace(
        reached_symbols=(*touch_set.reached_symbols, *trace.symbols),
        reached_tests=(*touch_set.reached_tests, *trace.tests),
        degraded=tuple(trace.degraded),
        notes=(*touch_set.notes, *trace.iter_notes(pending)),
    )


class _ImpactTrace:
    def __init__(self, chain: ProviderChain, *, only_direct: bool) -> None:
        self._chain = chain
        self._only_direct = only_direct
        self.cost = 0
        self.symbols: list[ReachedSymbol] = []
        self.tests: list[ReachedSymbol] = []
        self.degraded: list[str] = []
        self._unknown: list[str] = []
        self._shallow: list[str] = []

    def list_targets(self, path: str, changed_ranges: Sequence[range]) -> list[str]:
        """Return the symbols that begin in or just before `changed_ranges`, or else the file."""
        result = (
            self._chain.run_query(GraphQuery(QueryKind.DEFS, path, limit=0))
            if changed_ranges
            else None
        )
        if not result or result.backend != INDEX_PROVIDER:
            return [path]
        starts = sorted((reference.line, reference.symbol) for reference in result.references)
        symbols = []
        for span in changed_ranges:
            symbols += [symbol for line, symbol in starts if line <= span.start][-1:]
            symbols += [symbol for line, symbol in starts if line in span]
        return [f"{path}::{symbol}" for symbol in dict.fromkeys(symbols)] or [path]

    def follow_target(self, target: str) -> tuple[str, ...]:
        """Record what depends on `target`. If its name is ambiguous, return the candidates."""
        result = self._query_graph(QueryKind.BLAST_RADIUS, target)
        if result.status is QueryStatus.AMBIGUOUS:
            return tuple(candidate for candidate in result.candidates if candidate != target)
        if result.is_degraded:
            self.degraded.append(target)
        elif result.status is not QueryStatus.FOUND:
            self._unknown.append(target)
            return ()
        elif result.total > _MAX_FOLLOWED_SITE_COUNT:
            self._shallow.append(target)
        elif _select_likely_sites(result) and not self._only_direct:
            result = self._query_graph(QueryKind.BLAST_RADIUS, target, depth=2)
        self._record_dependents(target, result)
        return ()

    def iter_notes(self, skipped_targets: list[str]) -> Iterator[str]:
        if self.degraded:
            yield f"Only a text search could follow {format_list(self.degraded)}."
        if self._unknown:
            names = format_list(self._unknown)
            yield f"The graph does not know {names}, so only names were compared."
        if self._only_direct:
            yield "Only direct uses were followed. `mokata spec-check` goes a step further."
        elif self._shallow:
            names = format_list(self._shallow)
            yield f"Only direct uses were followed for the widely used {names}."
        if skipped_targets:
            count, names = (
                format_count(len(skipped_targets), "target"),
                format_list(skipped_targets),
            )
            yield f"To stay quick, {count} were compared by name only: {names}."

    def _record_dependents(self, target: str, result: QueryResult) -> None:
        definitions = self._query_graph(QueryKind.DEFS, target).references
        definition_path = definitions[0].path if definitions else target
        defined = (ReachedSymbol(item.symbol, item.path, target) for item in definitions)
        likely = {(site.path, site.symbol) for site in _select_likely_sites(result)}
        dependents = (
            ReachedSymbol(site.symbol, site.path, target, (site.path, site.symbol) in likely)
            for site in result.references
            if site.symbol != TOP_LEVEL_SYMBOL and not is_test_path(site.path)
        )
        self.symbols += dict.fromkeys(
            item for item in (*defined, *dependents) if get_unqualified_name(item.name)
        )
        files = {path for path, _ in likely}
        self.tests += (
            ReachedSymbol(test, definition_path, target, get_test_path(test) in files)
            for test in result.tests
        )

    def _query_graph(self, kind: QueryKind, target: str, depth: int = 1) -> QueryResult:
        result = self._chain.run_query(GraphQuery(kind, target, depth, limit=0))
        self.cost += result.total + _QUERY_COST
        return result


def _get_symbol_name(target: str) -> str:
    return get_unqualified_name(target.partition("::")[2])


def _select_likely_sites(result: QueryResult) -> tuple[CodeReference, ...]:
    resolved = tuple(site for site in result.references if site.confidence is Confidence.RESOLVED)
    return (
        result.references
        if result.total - len(resolved) <= _MAX_UNRESOLVED_SITE_COUNT
        else resolved
    )

"""The transitive dependents of a symbol: the code that a change to it may break."""

from collections.abc import Iterator

from mokata.graph import Confidence
from mokata_graph.facts import TOP_LEVEL_SCOPES, BindingKind, ScopeKind, SiteRole
from mokata_graph.queries.relations import BindingConfidences, find_implementers, find_uses
from mokata_graph.queries.usages import SiteHit, build_definition_hit, combine_confidence
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import Binding


def compute_blast_radius(resolver: Resolver, symbols: list[Binding], depth: int) -> list[SiteHit]:
    """Return the sites that depend on `symbols`, up to `depth` levels.

    From a possible site only resolved uses are followed, so false matches do not multiply.
    """
    hits: list[SiteHit] = []
    seen = {symbol.label: Confidence.RESOLVED for symbol in symbols}
    frontier = dict.fromkeys(symbols, Confidence.RESOLVED)
    for level in range(1, depth + 1):
        level_hits = [
            hit._replace(
                confidence=combine_confidence(confidence, hit.confidence),
                depth=level,
                reaches=symbol.qualified_name,
            )
            for symbol, confidence in frontier.items()
            for hit in _iter_affected_sites(resolver, symbol)
            if Confidence.RESOLVED in (confidence, hit.confidence)
        ]
        hits += level_hits
        if level == depth or not (frontier := _collect_new_dependents(level_hits, seen)):
            break
    return hits


def _collect_new_dependents(hits: list[SiteHit], seen: dict[str, Confidence]) -> BindingConfidences:
    """Return the definitions that contain `hits`, unless seen with at least that confidence."""
    dependents = {}
    for hit in hits:
        dependent = _find_dependent(hit)
        if dependent and seen.get(dependent.label) not in (Confidence.RESOLVED, hit.confidence):
            seen[dependent.label] = dependents[dependent] = hit.confidence
    return dependents


def _iter_affected_sites(resolver: Resolver, symbol: Binding) -> Iterator[SiteHit]:
    yield from find_uses(resolver, symbol, None)
    yield from _iter_fixture_uses(resolver, symbol)
    # A subclass names its base, so it is among the uses. An override does not.
    if symbol.is_function and symbol.name != symbol.file.language.constructor_name:
        for override, confidence in find_implementers(resolver, symbol).items():
            yield build_definition_hit(override, confidence)


def _iter_fixture_uses(resolver: Resolver, symbol: Binding) -> Iterator[SiteHit]:
    """pytest passes a fixture to each function with a parameter of its name."""
    defining_file = symbol.file
    if "fixture" not in defining_file.facts.tags.get(symbol.opened_scope, ()):
        return
    is_shared = defining_file.path.endswith("conftest.py")
    for file in (
        resolver.codebase.find_referencing_files(symbol.name) if is_shared else [defining_file]
    ):
        if file is defining_file or file.path.startswith(
            defining_file.path.removesuffix("conftest.py")
        ):
            is_shadowed = file is not defining_file and 0 in file.get_bindings_by_scope(symbol.name)
            for binding in () if is_shadowed else file.get_bindings(symbol.name):
                if binding.kind in (BindingKind.PARAMETER, BindingKind.RECEIVER):
                    yield SiteHit(file, binding.position, binding.line, Confidence.RESOLVED)


def _find_dependent(hit: SiteHit) -> Binding | None:
    """Return the definition through which `hit` affects other code."""
    file = hit.file
    if hit.role == SiteRole.IMPORT:
        return None
    dependent = file.find_enclosing_symbol(hit.position)
    if dependent is None and file.scopes[file.find_scope(hit.position)].kind in TOP_LEVEL_SCOPES:
        return file.find_assigned_variable(hit.position)
    # A local function is attributed to its enclosing function.
    while dependent and dependent.owner_kind in (
        ScopeKind.FUNCTION,
        ScopeKind.LAMBDA,
        ScopeKind.BLOCK,
    ):
        outer = file.find_enclosing_symbol(file.scopes[dependent.opened_scope].start)
        if outer is None:
            break
        dependent = outer
    return dependent

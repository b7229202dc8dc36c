"""Callers, callees, implementers and importers."""

import posixpath
from collections.abc import Iterator

from mokata.graph import Confidence
from mokata_graph.facts import (
    MEMBER_SCOPES,
    TYPE_SCOPES,
    Expr,
    Op,
    ScopeKind,
    SiteRole,
    build_site_expr,
    get_last_name,
    strip_type_arguments,
)
from mokata_graph.queries.usages import (
    SiteHit,
    UsageFinder,
    build_site_hit,
    combine_confidence,
    resolve_alias,
    resolve_site,
)
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import (
    ATTRIBUTE_PREFIX,
    UNBOUND_PREFIX,
    Definition,
    ExpectedKind,
    External,
    Module,
    Referent,
    Referents,
)

BindingConfidences = dict[Binding, Confidence]

_MAX_ALIAS_DEPTH = 3


def find_uses(
    resolver: Resolver, symbol: Binding, roles: tuple[int, ...] | None
) -> Iterator[SiteHit]:
    """Yield the sites that name `symbol` and, for a constructor, those that call its class."""
    yield from UsageFinder(resolver, symbol).iter_hits(roles)
    owner = _find_owner(resolver, symbol)
    if owner and symbol.name == owner.name and symbol.file.language.has_implicit_self:
        yield from UsageFinder(resolver, owner).iter_hits((SiteRole.CALL,))
    elif owner and symbol.name == symbol.file.language.constructor_name:
        for subtype, confidence in {
            owner: Confidence.RESOLVED,
            **find_subtypes(resolver, owner),
        }.items():
            members = resolver.names.resolve_member(
                Definition(subtype.file, subtype.opened_scope), symbol.name, ExpectedKind.CALLEE
            )
            if any(isinstance(item, Binding) and item.label == symbol.label for item in members):
                for hit in UsageFinder(resolver, subtype).iter_hits((SiteRole.CALL,)):
                    yield hit._replace(confidence=combine_confidence(hit.confidence, confidence))


def _find_owner(resolver: Resolver, member: Binding) -> Binding | None:
    if member.owner_kind not in MEMBER_SCOPES:
        return None
    return _get_binding(resolver.hierarchy.find_owner(member.file, member.owner_scope))


def _get_binding(definition: Definition | None) -> Binding | None:
    return definition.file.find_scope_binding(definition.scope) if definition else None


def find_subtypes(resolver: Resolver, base: Binding) -> BindingConfidences:
    """Return the direct and indirect subtypes of `base`."""
    confidences = {base: Confidence.RESOLVED}
    pending = [base]
    for current in pending:
        for child, confidence in _iter_direct_subtypes(resolver, current):
            if child not in confidences:
                confidences[child] = combine_confidence(confidences[current], confidence)
                pending.append(child)
    del confidences[base]
    return confidences


def _iter_direct_subtypes(
    resolver: Resolver, base: Binding
) -> Iterator[tuple[Binding, Confidence]]:
    finder = UsageFinder(resolver, base)
    for file, name in finder.iter_local_names():
        for scope, bases in file.facts.bases.items():
            for expr in map(strip_type_arguments, bases):
                if get_last_name(expr) == name and (
                    confidence := finder.evaluate_reference(file, expr)
                ):
                    child = _get_binding(resolver.hierarchy.find_owner(file, scope))
                    if child:
                        yield child, confidence
    if base.file.language.is_structural and base.opened_kind == ScopeKind.INTERFACE:
        yield from _iter_structural_subtypes(resolver, Definition(base.file, base.opened_scope))


def _iter_structural_subtypes(
    resolver: Resolver, interface: Definition
) -> Iterator[tuple[Binding, Confidence]]:
    """Signatures are not compared, so a type that has the right method names is only possible."""
    for name in resolver.hierarchy.list_method_names(interface)[:1]:
        for method in resolver.codebase.find_definitions(name, interface.file.language):
            owner = _find_owner(resolver, method)
            if owner and resolver.hierarchy.has_interface_methods(
                Definition(owner.file, owner.opened_scope), interface
            ):
                yield owner, Confidence.POSSIBLE


def find_implementers(resolver: Resolver, symbol: Binding) -> BindingConfidences:
    """Return the subtypes of a type, or the overrides of a method."""
    if symbol.opened_kind in TYPE_SCOPES:
        return find_subtypes(resolver, symbol)
    owner = _find_owner(resolver, symbol)
    if owner is None:
        return {}
    base = Definition(owner.file, owner.opened_scope)
    is_structural = symbol.file.language.is_structural
    structural_subtypes = find_subtypes(resolver, owner) if is_structural else {}
    overrides: BindingConfidences = {}
    for other in resolver.codebase.find_definitions(symbol.name, symbol.file.language):
        other_owner = _find_owner(resolver, other)
        if other_owner is None or other_owner is owner:
            continue
        if other_owner in structural_subtypes:
            overrides[other] = structural_subtypes[other_owner]
        elif base in resolver.hierarchy.get_mro(
            Definition(other_owner.file, other_owner.opened_scope)
        ):
            overrides[other] = Confidence.RESOLVED
    return overrides


def find_callees(resolver: Resolver, symbol: Binding) -> Iterator[SiteHit]:
    """Yield the calls inside the definition of `symbol`, each labeled with its callee."""
    file = symbol.file
    definitions = [
        b
        for b in file.get_bindings(symbol.name)
        if b.opened_scope and b.qualified_name == symbol.qualified_name
    ]
    spans = [file.scopes[binding.opened_scope] for binding in definitions]
    for name in file.facts.sites:
        for site in file.get_sites(name):
            position, line, role, _ = site
            if role == SiteRole.CALL and any(span.start < position <= span.end for span in spans):
                referents = _expand_aliases(resolver, resolve_site(resolver, file, name, site))
                labels = dict.fromkeys(_get_callee_label(referent, name) for referent in referents)
                is_resolved = len(labels) == 1 and all(map(_is_callable, referents))
                confidence = Confidence.RESOLVED if is_resolved else Confidence.POSSIBLE
                for label in labels or [name]:
                    yield SiteHit(file, position, line, confidence, role, label)


def _expand_aliases(resolver: Resolver, referents: Referents) -> Referents:
    for _ in range(_MAX_ALIAS_DEPTH):
        referents = tuple(
            item for alias in referents for item in resolve_alias(resolver, alias) or (alias,)
        )
    return referents


def _is_callable(referent: Referent) -> bool:
    return referent.is_symbol if isinstance(referent, Binding) else isinstance(referent, External)


def _get_callee_label(referent: Referent, name: str) -> str:
    if isinstance(referent, Binding) and referent.is_symbol:
        return referent.qualified_name
    if isinstance(referent, External):
        return referent.name.removeprefix(UNBOUND_PREFIX).removeprefix(ATTRIBUTE_PREFIX)
    return name


def find_importers(resolver: Resolver, target: SourceFile) -> Iterator[SiteHit]:
    """Yield the imports of `target`, or of anything that it defines."""
    module = Module(target.language, target.module)
    for file in _list_candidate_importers(resolver, target):
        for position, line, expr in file.facts.imports:
            for part in _iter_import_parts(expr):
                referents = resolver.resolve_expr(file, part)
                matches = [_is_defined_in_file(referent, module, target) for referent in referents]
                if any(matches):
                    confidence = Confidence.RESOLVED if all(matches) else Confidence.POSSIBLE
                    yield SiteHit(file, position, line, confidence, SiteRole.IMPORT)
                    break


def _is_defined_in_file(referent: Referent, module: Module, file: SourceFile) -> bool:
    if isinstance(referent, Binding):
        return referent.file is file
    return referent == module and not file.language.has_implicit_self


def _iter_import_parts(expr: Expr) -> Iterator[Expr]:
    """Yield `a.b` and then `a` for `from a import b`."""
    yield expr
    if expr and expr[0] == Op.MEMBER:
        yield expr[1]


def _list_candidate_importers(resolver: Resolver, target: SourceFile) -> list[SourceFile]:
    codebase, language = resolver.codebase, target.language
    if not language.imports_by_file_name:
        return [file for file in codebase.get_files(codebase.rows, language) if file is not target]
    directory, name = posixpath.split(target.path)
    stem = name.partition(".")[0]
    paths = []
    if stem == "__init__":
        stem = posixpath.basename(directory) or codebase.layout.name
        paths = [path for path in codebase.rows if path.startswith(directory)]
    defined_names = [symbol.name for symbol in target.top_level_symbols]
    files = [
        file
        for word in (stem, *defined_names)
        for file in codebase.find_referencing_files(word, language)
    ]
    return [
        f for f in dict.fromkeys(files + codebase.get_files(paths, language)) if f is not target
    ]


def find_external_uses(resolver: Resolver, dotted_name: str) -> Iterator[SiteHit]:
    """Yield the imports and uses of an external name, such as `json` or `os.path.join`."""
    parts = dotted_name.replace("/", ".").replace("-", ".").split(".")
    for file in resolver.codebase.find_referencing_files(parts[-1].lstrip("@")):
        names = {parts[-1]}
        for position, line, expr in file.facts.imports:
            if _matches_external_name(
                resolver.resolve_expr(file, expr), dotted_name, include_members=True
            ):
                yield SiteHit(file, position, line, Confidence.RESOLVED, SiteRole.IMPORT)
                names.update(file.facts.aliases.get(get_last_name(expr), ()))
        for name in sorted(names):
            for site in file.get_sites(name):
                if _matches_external_name(
                    resolver.resolve_expr(file, build_site_expr(name, site)), dotted_name
                ):
                    yield build_site_hit(file, site, Confidence.RESOLVED)


def _matches_external_name(
    referents: Referents, dotted_name: str, *, include_members: bool = False
) -> bool:
    names = [
        item.name.removeprefix(UNBOUND_PREFIX) for item in referents if isinstance(item, External)
    ]
    prefixes = (f"{dotted_name}.", f"{dotted_name}/") if include_members else ()
    return any(
        name == dotted_name
        or name.startswith(prefixes)
        or (name.endswith(f".{dotted_name}") and name[0] != "<")
        for name in names
    )


def find_external_subtypes(resolver: Resolver, references: list[SiteHit]) -> BindingConfidences:
    """Return the project's subtypes of an external type, given the `references` to it."""
    confidences: BindingConfidences = {}
    for hit in references:
        file, scope = hit.file, hit.file.find_scope(hit.position)
        bases = map(strip_type_arguments, file.facts.bases.get(scope, ()))
        base_positions = (
            position for base in bases for position, *_ in file.get_sites(get_last_name(base))
        )
        if hit.position in base_positions:
            child = _get_binding(resolver.hierarchy.find_owner(file, scope))
            if child and child not in confidences:
                confidences |= {child: Confidence.RESOLVED, **find_subtypes(resolver, child)}
    return confidences

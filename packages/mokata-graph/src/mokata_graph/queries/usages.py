"""Finding the sites that refer to a symbol, and the confidence of each."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mokata.graph import Confidence
from mokata_graph.facts import (
    MEMBER_SCOPES,
    MODULE_EXPORTS,
    NO_RECEIVER,
    PUBLIC_SCOPES,
    BindingKind,
    Expr,
    Op,
    ScopeKind,
    Site,
    SiteRole,
    build_site_expr,
    get_last_name,
    strip_type_arguments,
)
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import (
    UNBOUND_PREFIX,
    Definition,
    ExpectedKind,
    External,
    Instance,
    Module,
    Referent,
    Referents,
    Subclass,
    Value,
    Values,
    merge_alternatives,
)

_MAX_ALIAS_DEPTH = 6
_MAIN_EXPORTS = (MODULE_EXPORTS, "default")


class SiteHit(NamedTuple):
    file: SourceFile
    position: int
    line: int
    confidence: Confidence
    role: int = SiteRole.USE
    symbol: str = ""
    """Set where the site is itself a definition."""
    depth: int = 1
    reaches: str = ""


def build_definition_hit(binding: Binding, confidence: Confidence = Confidence.RESOLVED) -> SiteHit:
    """Build the hit for the definition of `binding`."""
    return SiteHit(
        binding.file, binding.position, binding.line, confidence, symbol=binding.qualified_name
    )


def build_site_hit(file: SourceFile, site: Site, confidence: Confidence) -> SiteHit:
    """Build the hit for `site` in `file`."""
    position, line, role, _ = site
    return SiteHit(file, position, line, confidence, role)


def combine_confidence(first: Confidence, second: Confidence) -> Confidence:
    """Return the lower of two confidences."""
    return first if second is Confidence.RESOLVED else second


def resolve_site(resolver: Resolver, file: SourceFile, name: str, site: Site) -> Referents:
    """Return what `name` refers to at `site`."""
    _, _, role, _ = site
    return resolver.resolve_expr(
        file, build_site_expr(name, site), _get_expected_kind(file, name, role)
    )


def _get_expected_kind(file: SourceFile, name: str, role: int) -> ExpectedKind:
    is_type = file.language.has_implicit_self and name[:1].isupper()
    return ExpectedKind.CALLEE if role == SiteRole.CALL and not is_type else ExpectedKind.VALUE


def resolve_alias(resolver: Resolver, referent: Referent) -> Referents | None:
    """Return the referents of a plain alias such as `g = f`, or None if this is no alias."""
    if isinstance(referent, Module):
        return resolver.names.resolve_main_export(referent) or None
    if isinstance(referent, Definition):
        definition = referent.file.find_scope_binding(referent.scope)
        return (definition,) if definition else None
    if (
        not isinstance(referent, Binding)
        or referent.kind == BindingKind.ALIAS
        or not referent.value
    ):
        return None
    if referent.value[0] == Op.NULL:
        return ()
    if referent.value[0] in (Op.NAME, Op.MEMBER, Op.IMPORT, Op.UNION):
        options = referent.value[1:] if referent.value[0] == Op.UNION else (referent.value,)
        return merge_alternatives(
            resolver.resolve_expr(referent.file, option) for option in options
        )
    if referent.value[0] == Op.CALL:
        # A factory that returns a class or a function can be overridden to return another.
        results = [
            v
            for v in resolver.inference.evaluate_referents((referent,))
            if isinstance(v, Definition)
        ]
        return (*results, None) if results else None
    return None


class _SiteResolution(NamedTuple):
    referents: Referents
    receivers: Values | None
    """None for an unqualified name."""


def _build_site_resolution(
    resolver: Resolver, file: SourceFile, name: str, site: Site
) -> _SiteResolution:
    position, _, role, receiver = site
    if receiver != NO_RECEIVER:
        receivers = resolver.inference.infer_values(file, receiver)
        return _SiteResolution(
            resolver.resolve_member(file, receivers, name, _get_expected_kind(file, name, role)),
            receivers,
        )
    referents = resolve_site(resolver, file, name, site)
    if file.language.has_implicit_self and role == SiteRole.CALL:
        return _SiteResolution(
            referents, resolver.inference.infer_values(file, (Op.SELF, position))
        )
    return _SiteResolution(referents, None)


def _group_sites_by_resolution(
    resolver: Resolver, file: SourceFile, name: str, roles: tuple[int, ...] | None
) -> Iterator[tuple[_SiteResolution, list[Site]]]:
    """Group the sites of `name` in `file`. All symbols of that name share the cached result."""

    def group_sites() -> tuple[tuple[_SiteResolution, list[Site]], ...]:
        groups: dict[_SiteResolution, list[Site]] = {}
        for site in file.get_sites(name):
            _, _, role, _ = site
            if roles is None or role in roles:
                groups.setdefault(_build_site_resolution(resolver, file, name, site), []).append(
                    site
                )
        return tuple(groups.items())

    return filter(None, resolver.compute_once(("readings", file, name, roles), group_sites))


class UsageFinder:
    """Finds the uses of a symbol: all the bindings of one qualified name in one file."""

    def __init__(self, resolver: Resolver, symbol: Binding) -> None:
        self._resolver = resolver
        self.symbol = symbol
        self._language = symbol.file.language
        self._bindings = {
            binding
            for binding in symbol.file.get_bindings(symbol.name)
            if binding.is_symbol or binding.kind == BindingKind.ASSIGNMENT
            if binding.qualified_name == symbol.qualified_name
        }
        self._is_member = symbol.owner_kind in MEMBER_SCOPES
        self._is_local = symbol.owner_kind not in PUBLIC_SCOPES

    def iter_hits(self, roles: tuple[int, ...] | None = None) -> Iterator[SiteHit]:
        """Yield the sites that may refer to the symbol and have one of `roles`."""
        if roles == (SiteRole.CALL,) and self.symbol.is_property:
            roles = (SiteRole.CALL, SiteRole.USE)
        for file, name in self.iter_local_names():
            for resolution, sites in _group_sites_by_resolution(self._resolver, file, name, roles):
                if confidence := self._evaluate_resolution(name, resolution):
                    yield from (build_site_hit(file, site, confidence) for site in sites)

    def iter_local_names(self) -> Iterator[tuple[SourceFile, str]]:
        """Yield each file with each name that may refer to the symbol in that file."""
        pending = self._list_files_with_name(
            self.symbol.file, self.symbol.name, is_shared=not self._is_local
        )
        seen = set(pending)
        for file, name in pending:
            yield file, name
            for alias in self._iter_aliases(file, name):
                is_shared = alias.kind == BindingKind.EXPORT or alias.owner_kind in PUBLIC_SCOPES
                # `require` and a default import can each reach either kind of main export.
                for other in _MAIN_EXPORTS if alias.name in _MAIN_EXPORTS else (alias.name,):
                    local_names = self._list_files_with_name(file, other, is_shared=is_shared)
                    pending += (pair for pair in local_names if pair not in seen)
                    seen.update(local_names)

    def _list_files_with_name(
        self, defining_file: SourceFile, name: str, *, is_shared: bool
    ) -> list[tuple[SourceFile, str]]:
        others = (
            self._resolver.codebase.find_referencing_files(name, self._language)
            if is_shared
            else []
        )
        return [(file, name) for file in dict.fromkeys((*others, defining_file))]

    def _iter_aliases(self, file: SourceFile, name: str) -> Iterator[Binding]:
        for alias in dict.fromkeys(file.facts.aliases.get(name, ())):
            for binding in file.get_bindings(alias):
                if self._language.get_aliased_name(
                    binding.value
                ) == name and self._compute_confidence(
                    self._resolver.resolve_expr(file, binding.value)
                ):
                    yield binding

    def _evaluate_resolution(self, name: str, resolution: _SiteResolution) -> Confidence | None:
        if confidence := self._compute_confidence(resolution.referents):
            return confidence
        if name != self.symbol.name or self._is_local:
            return None
        return Confidence.POSSIBLE if self._is_possible(resolution) else None

    def evaluate_reference(self, file: SourceFile, expr: Expr) -> Confidence | None:
        """Return the confidence that `expr` refers to the symbol, or None if it does not."""
        return (
            self._compute_confidence(self._resolver.resolve_expr(file, expr))
            if get_last_name(expr)
            else None
        )

    def _compute_confidence(self, referents: Referents, depth: int = 0) -> Confidence | None:
        """Return resolved if every referent is the symbol, and possible if only some are."""
        confidences: set[Confidence | None] = set()
        for referent in referents:
            if referent in self._bindings:
                confidences.add(Confidence.RESOLVED)
                continue
            alias_targets = (
                resolve_alias(self._resolver, referent) if depth < _MAX_ALIAS_DEPTH else None
            )
            if alias_targets != ():
                confidence = (
                    self._compute_confidence(alias_targets, depth + 1) if alias_targets else None
                )
                confidences.add(
                    Confidence.POSSIBLE if confidence and _is_reassignable(referent) else confidence
                )
        if confidences <= {None}:
            return None
        return Confidence.RESOLVED if confidences == {Confidence.RESOLVED} else Confidence.POSSIBLE

    def _is_possible(self, resolution: _SiteResolution) -> bool:
        referents, receivers = resolution
        if receivers is None:
            return not self._is_member and self._can_be_global(referents)
        if None in referents or not referents:
            return self._is_member or self._language.is_dynamic
        return self._is_member and any(map(self._can_dispatch, receivers))

    def _can_be_global(self, referents: Referents) -> bool:
        name, file = self.symbol.name, self.symbol.file
        if External(UNBOUND_PREFIX + name) not in referents:
            return None in referents
        if self._language.global_tag in file.facts.tags.get(self.symbol.opened_scope, ()):
            return True
        is_exported = any(binding.kind == BindingKind.EXPORT for binding in file.get_bindings(name))
        return self._language.can_be_global(
            name, in_script=not is_exported and not file.facts.imports
        )

    @cached_property
    def _owner_mro(self) -> tuple[Value, ...]:
        owner = self._resolver.hierarchy.find_owner(self.symbol.file, self.symbol.owner_scope)
        return self._resolver.hierarchy.get_mro(owner) if owner else ()

    def _can_dispatch(self, receiver: Value) -> bool:
        """Whether the receiver may, at run time, be of the class that has the symbol."""
        if isinstance(receiver, External) and receiver.is_instance and not receiver.is_exact:
            short_name = receiver.name.rpartition(".")[2]
            bases = [base.name for base in self._owner_mro if isinstance(base, External)]
            return self._language.is_structural or any(
                b.rpartition(".")[2] == short_name for b in bases
            )
        if not isinstance(receiver, Instance | Subclass):
            return False
        if isinstance(receiver, Instance) and receiver.is_exact:
            return False
        if self._is_structural(receiver.definition):
            owner = self._owner_mro[0] if self._owner_mro else None
            is_checked = self._language.is_structural and isinstance(owner, Definition)
            return not is_checked or self._has_interface_methods(owner, receiver.definition)
        return not self._language.is_structural and receiver.definition in self._owner_mro

    def _has_interface_methods(self, owner: Value, interface: Definition) -> bool:
        return isinstance(owner, Definition) and self._resolver.hierarchy.has_interface_methods(
            owner, interface
        )

    def _is_structural(self, declared_type: Definition) -> bool:
        if declared_type.kind == ScopeKind.INTERFACE:
            return self._language.is_structural or self._language.is_dynamic
        bases = declared_type.file.facts.bases.get(declared_type.scope, ())
        return any(get_last_name(strip_type_arguments(base)) == "Protocol" for base in bases)


def _is_reassignable(referent: Referent) -> bool:
    """A subclass or a caller can assign another function to a field that holds one."""
    return isinstance(referent, Binding) and referent.owner_kind == ScopeKind.CLASS

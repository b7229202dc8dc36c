"""Inheritance relations between types."""

from mokata_graph.facts import FUNCTION_SCOPES, TYPE_SCOPES, Expr, ScopeKind, strip_type_arguments
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import Definition, ExpectedKind, External, Instance, Value
lazy from mokata_graph.resolution.protocols import ResolverProtocol

Ancestor = Definition | External | None


class TypeHierarchy:
    def __init__(self, resolver: ResolverProtocol) -> None:
        self._resolver = resolver
        self._extension_cache: dict[tuple[object, str], dict[Definition, list[Binding]]] = {}

    def get_mro(self, owner: Definition) -> tuple[Ancestor, ...]:
        """Return `owner` and its ancestors in member resolution order."""
        mro = self._resolver.compute_once(("lineage", owner), lambda: self._compute_mro(owner))
        return mro or (owner,)

    def _compute_mro(self, owner: Definition) -> tuple[Ancestor, ...]:
        bases = [
            base
            for definition in (owner, *self._find_extensions_with_bases(owner))
            for expr in definition.file.facts.bases.get(definition.scope, ())
            for base in self.resolve_types(definition.file, expr)
            if base != owner
        ]
        sequences: list[list[Ancestor]] = [
            list(self.get_mro(b)) if isinstance(b, Definition) else [b] for b in bases
        ]
        return (owner, *_merge_c3([*sequences, bases]))

    def resolve_types(self, file: SourceFile, expr: Expr) -> list[Ancestor]:
        """Return the types that a base or an extension names."""
        expr = strip_type_arguments(expr)
        inference = self._resolver.inference
        values = inference.evaluate_referents(
            self._resolver.resolve_expr(file, expr, ExpectedKind.TYPE)
        )
        if file.language.is_dynamic and not any(isinstance(value, Definition) for value in values):
            values = inference.infer_values(file, expr)
        return [_as_ancestor(value) for value in values] or [None]

    def find_owner(self, file: SourceFile, scope: int) -> Definition | None:
        """Return the type whose members `scope` declares."""
        if file.scopes[scope].kind != ScopeKind.EXTENSION:
            return Definition(file, scope)
        extended_types = self._resolver.compute_once(
            ("owner", file, scope), lambda: tuple(self.resolve_types(file, file.scopes[scope].type))
        )
        return next((value for value in extended_types if isinstance(value, Definition)), None)

    def find_extension_members(self, owner: Definition, name: str) -> list[Binding]:
        """Return the members called `name` that extensions add to `owner`."""
        key = (owner.file.language, name)
        if key not in self._extension_cache:
            members = self._extension_cache[key] = {}
            for binding in self._resolver.codebase.find_definitions(name, owner.file.language):
                is_extension = binding.owner_kind == ScopeKind.EXTENSION
                if is_extension and (
                    extended_type := self.find_owner(binding.file, binding.owner_scope)
                ):
                    members.setdefault(extended_type, []).append(binding)
        return self._extension_cache[key].get(owner, [])

    def _find_extensions_with_bases(self, owner: Definition) -> list[Definition]:
        language = owner.file.language
        if not language.has_extensions or language.is_dynamic or language.is_structural:
            return []
        return [
            Definition(file, scope)
            for file in self._resolver.codebase.find_referencing_files(owner.name, language)
            for scope in file.facts.bases
            if file.scopes[scope].kind == ScopeKind.EXTENSION
            and self.find_owner(file, scope) == owner
        ]

    def has_interface_methods(self, owner: Definition, interface: Definition) -> bool:
        """Return whether `owner` has a method for each method name of `interface`."""
        resolve_member = self._resolver.names.resolve_member
        return all(
            any(
                isinstance(referent, Binding)
                for referent in resolve_member(owner, name, ExpectedKind.CALLEE)
            )
            for name in self.list_method_names(interface)
        )

    def list_method_names(self, interface: Definition) -> list[str]:
        """Return the names of the methods of `interface`, inherited ones included."""
        return [
            scope.name
            for ancestor in self.get_mro(interface)
            if isinstance(ancestor, Definition)
            for scope in ancestor.file.scopes
            if scope.parent == ancestor.scope and scope.kind in FUNCTION_SCOPES
        ]


def _as_ancestor(value: Value) -> Ancestor:
    if isinstance(value, Instance) and value.definition.kind not in TYPE_SCOPES:
        return value.definition
    if isinstance(value, External):
        return External(value.name)
    return value if isinstance(value, Definition) else None


def _merge_c3(sequences: list[list[Ancestor]]) -> list[Ancestor]:
    """Apply Python's C3 linearization, which also suits single inheritance."""
    order: list[Ancestor] = []
    while sequences := [sequence for sequence in sequences if sequence]:
        heads = (
            sequence[0]
            for sequence in sequences
            if not any(sequence[0] in other[1:] for other in sequences)
        )
        head = next(heads, sequences[0][0])
        order.append(head)
        sequences = [[item for item in sequence if item != head] for sequence in sequences]
    return order

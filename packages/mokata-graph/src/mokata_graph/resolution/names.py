"""Looking a name up: in scopes, in modules and in classes."""

from mokata_graph.facts import (
    FUNCTION_SCOPES,
    MEMBER_SCOPES,
    MODULE_EXPORTS,
    STAR,
    TOP_LEVEL_SCOPES,
    TYPE_SCOPES,
    BindingKind,
    Op,
    ScopeKind,
)
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import (
    ATTRIBUTE_PREFIX,
    UNBOUND_PREFIX,
    UNKNOWN,
    Definition,
    ExpectedKind,
    External,
    Instance,
    Module,
    Referents,
    Subclass,
    Super,
    Value,
    Values,
    merge_alternatives,
)
lazy from mokata_graph.resolution.protocols import ResolverProtocol

_MEMBERLESS_BASES = ("object", "ABC", "Generic", "Protocol")


class NameResolver:
    def __init__(self, resolver: ResolverProtocol) -> None:
        self._resolver = resolver
        self._codebase = resolver.codebase

    def resolve_name(
        self, file: SourceFile, name: str, position: int, expected_kind: ExpectedKind
    ) -> Referents:
        """Resolve an unqualified `name` at `position`, from the innermost scope outward."""
        bindings, star_imports = file.get_bindings_by_scope(name), file.get_bindings_by_scope(STAR)
        is_deferred = False
        for index in file.iter_scope_chain(file.find_scope(position)):
            scope = file.scopes[index]
            if position <= scope.body:
                continue
            may_bind = index in bindings or index in star_imports or file.language.has_implicit_self
            if may_bind and (
                referents := self._resolve_in_scope(
                    file, index, name, position, expected_kind, is_deferred
                )
            ):
                return referents
            is_deferred = is_deferred or scope.kind in (*FUNCTION_SCOPES, ScopeKind.CLASS)
        return self._resolve_outside_file(file, name, expected_kind)

    def _resolve_in_scope(
        self,
        file: SourceFile,
        index: int,
        name: str,
        position: int,
        expected_kind: ExpectedKind,
        is_deferred: bool,
    ) -> Referents:
        """`is_deferred` means that the name is in a function, which runs after the scope's code."""
        scope, language = file.scopes[index], file.language
        bindings = file.get_bindings_by_scope(name).get(index, [])
        if scope.kind in MEMBER_SCOPES:
            if language.has_implicit_self:
                referents = self._resolve_inherited(Definition(file, index), name, expected_kind)
                members = [item for item in referents if isinstance(item, Binding)]
                return (
                    referents
                    if any(b.is_function == (expected_kind is ExpectedKind.CALLEE) for b in members)
                    else ()
                )
            if not language.has_runtime_definitions:
                bindings = [binding for binding in bindings if binding.kind == BindingKind.ALIAS]
            elif is_deferred:
                return ()
        bindings = [b for b in bindings if b.kind not in (BindingKind.EXPORT, BindingKind.FIELD)]
        if bindings := _filter_by_namespace(bindings, expected_kind, is_unqualified=True):
            if language.is_dynamic and (is_deferred or expected_kind is ExpectedKind.TYPE):
                # The code runs at some later time, when any of a function's bindings may hold.
                position = scope.end + 1
                if scope.kind not in TOP_LEVEL_SCOPES:
                    return self._follow_bindings(bindings, expected_kind)
            if referents := self._follow_bindings(
                self._select_active_bindings(bindings, position), expected_kind
            ):
                return referents
        if index and not language.has_explicit_exports:
            return self._resolve_in_star_imports(file, index, name, expected_kind)
        return ()

    def _select_active_bindings(self, bindings: list[Binding], position: int) -> list[Binding]:
        reaching = bindings[0].file.find_reaching_bindings(bindings, position)
        typed_bindings = [binding for binding in bindings if binding.type]
        has_untyped_binding = any(b.kind != BindingKind.DEFINITION and not b.type for b in reaching)
        if typed_bindings and has_untyped_binding and bindings[0].file.language.is_dynamic:
            # An assignment keeps the declared type, unless its value is a call.
            return [b if b.type or _is_bound_to_call(b) else typed_bindings[0] for b in reaching]
        return reaching

    def _resolve_outside_file(
        self, file: SourceFile, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        language = file.language
        referents: Referents = ()
        if file.module != file.path:
            referents = self._resolve_module_declaration(
                Module(language, file.module), name, expected_kind
            )
        if not referents and language.is_structural:
            referents = self._resolve_package_name(file, name)
        if (
            not referents
            and language.has_global_modules
            and expected_kind is not ExpectedKind.CALLEE
        ):
            modules = language.resolve_import(self._codebase.layout, file.path, f"::{name}")
            referents = tuple(Module(language, key) for key in modules if key is not None)
        if not referents and not language.has_explicit_exports:
            referents = self._resolve_in_star_imports(file, 0, name, expected_kind)
        return referents or (External(UNBOUND_PREFIX + name),)

    def _resolve_package_name(self, file: SourceFile, name: str) -> Referents:
        """Find an imported package whose declared name differs from its directory name."""
        layout, infer_values = self._codebase.layout, self._resolver.inference.infer_values
        return tuple(
            module
            for _, _, imported in file.facts.imports
            for module in infer_values(file, imported)
            if isinstance(module, Module)
            and file.language.get_declared_name(layout, module.key) == name
        )

    def _resolve_in_star_imports(
        self, file: SourceFile, scope: int, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        for star in reversed(file.get_bindings_by_scope(STAR).get(scope, ())):
            referents = merge_alternatives(
                self._resolve_star_export(source, name, expected_kind)
                for source in self._infer_star_sources(star)
            )
            if any(isinstance(item, Binding | Module | External) for item in referents):
                return referents
        return ()

    def _infer_star_sources(self, star: Binding) -> Values:
        """In `use Month::*`, the search for `Month` must not go through the import itself."""
        infer_values = self._resolver.inference.infer_values
        return self._resolver.compute_once(
            ("star", star), lambda: infer_values(star.file, star.value)
        )

    def _resolve_star_export(
        self, source: Value, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        if isinstance(source, Module):
            file = self._codebase.get_file(source.key)
            is_private = (
                file and file.language.has_runtime_definitions and not file.is_star_exported(name)
            )
            return (
                () if is_private else self._resolve_module_declaration(source, name, expected_kind)
            )
        if isinstance(source, Definition):
            referents = self.resolve_member(source, name, expected_kind)
            return tuple(item for item in referents if isinstance(item, Binding | Module))
        return ()

    def _follow_bindings(self, bindings: list[Binding], expected_kind: ExpectedKind) -> Referents:
        return merge_alternatives(
            self.follow_binding(binding, expected_kind) for binding in bindings
        )

    def follow_binding(self, binding: Binding, expected_kind: ExpectedKind) -> Referents:
        """Resolve an import or export to its referents. Any other binding is its own referent."""
        if binding.kind not in (BindingKind.IMPORT, BindingKind.EXPORT):
            return (binding,)
        resolve = self._resolver.resolve_expr
        return self._resolver.compute_once(
            (binding, expected_kind), lambda: resolve(binding.file, binding.value, expected_kind)
        )

    def resolve_member(self, receiver: Value, name: str, expected_kind: ExpectedKind) -> Referents:
        """Resolve the member `name` of one `receiver`."""
        if receiver is None:
            return UNKNOWN
        if isinstance(receiver, External):
            return (
                External(
                    (ATTRIBUTE_PREFIX if receiver.is_instance else f"{receiver.name}.") + name
                ),
            )
        return self._resolver.compute_once(
            ("member", receiver, name, expected_kind),
            lambda: self._resolve_project_member(receiver, name, expected_kind),
        )

    def _resolve_project_member(
        self,
        receiver: Module | Definition | Instance | Subclass | Super,
        name: str,
        expected_kind: ExpectedKind,
    ) -> Referents:
        if isinstance(receiver, Module):
            return self._resolve_in_module(receiver, name, expected_kind)
        if isinstance(receiver, Instance) and name == "__class__":
            return (Subclass(receiver.definition, receiver.is_self),)
        owner = receiver if isinstance(receiver, Definition) else receiver.definition
        if owner.kind == ScopeKind.NAMESPACE:
            return self._resolve_in_namespace(owner, name, expected_kind)
        referents = self._resolve_inherited(
            owner, name, expected_kind, skip_owner=isinstance(receiver, Super)
        )
        return referents or UNKNOWN

    def _resolve_in_namespace(
        self, namespace: Definition, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        file, index = namespace
        if name == "super":
            return self._resolver.inference.infer_values(
                file, (Op.OWN_MODULE, file.scopes[index].start)
            )
        return (
            self._resolve_in_scope(file, index, name, file.scopes[index].end, expected_kind, True)
            or UNKNOWN
        )

    def _resolve_in_module(
        self, module: Module, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        language = module.language
        if referents := self._resolve_module_declaration(module, name, expected_kind):
            return referents
        submodule = language.find_submodule(self._codebase.layout, module.key, name)
        if submodule is not None:
            return (Module(language, submodule),)
        if language.has_explicit_exports:
            main_export = self._resolve_module_declaration(module, MODULE_EXPORTS, expected_kind)
            if name == "default":
                return main_export or (module,)
            values = self._resolver.inference.evaluate_referents(main_export)
            return (
                merge_alternatives(
                    self.resolve_member(value, name, expected_kind) for value in values
                )
                or UNKNOWN
            )
        return UNKNOWN if language.is_dynamic else (External(f"{module.key}.{name}"),)

    def resolve_main_export(self, module: Module) -> Referents:
        """Resolve what a CommonJS module assigns to `module.exports`."""
        return self._resolve_module_declaration(module, MODULE_EXPORTS, ExpectedKind.VALUE)

    def _resolve_module_declaration(
        self, module: Module, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        def search() -> Referents:
            files = self._codebase.find_module_files(module.key, name, module.language)
            return merge_alternatives(
                self._resolve_top_level(file, name, expected_kind) for file in files
            )

        return self._resolver.compute_once(("declared", module, name, expected_kind), search)

    def _resolve_top_level(
        self, file: SourceFile, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        bindings = file.get_bindings_by_scope(name).get(0, [])
        if file.language.has_explicit_exports:
            exports = [
                binding
                for binding in file.get_bindings(name)
                if binding.kind == BindingKind.EXPORT
                and not file.find_nearest_scope(binding.owner_scope, TOP_LEVEL_SCOPES)
            ]
            referents = self._follow_bindings(exports, expected_kind)
            is_named = name not in ("default", MODULE_EXPORTS)
            return referents or (
                self._resolve_in_star_imports(file, 0, name, expected_kind) if is_named else ()
            )
        if file.module != file.path:
            return tuple(
                b
                for b in _filter_by_namespace(bindings, expected_kind, is_unqualified=True)
                if b.kind != BindingKind.IMPORT
            )
        referents = self._resolve_in_scope(file, 0, name, file.scopes[0].end, expected_kind, True)
        return referents or self._resolve_in_star_imports(file, 0, name, expected_kind)

    def _resolve_inherited(
        self, owner: Definition, name: str, expected_kind: ExpectedKind, *, skip_owner: bool = False
    ) -> Referents:
        """Resolve `name` in the first class of the MRO that has it."""
        mro = self._resolver.hierarchy.get_mro(owner)[skip_owner:]
        unknown: Referents = ()
        external: Referents = ()
        for index, ancestor in enumerate(mro):
            if ancestor is None:
                unknown = UNKNOWN
            elif isinstance(ancestor, External):
                if ancestor.name.rpartition(".")[2] not in _MEMBERLESS_BASES:
                    external = external or (External(f"{ATTRIBUTE_PREFIX}{ancestor.name}.{name}"),)
            elif members := self.find_own_members(ancestor, name, expected_kind):
                overloads = self._find_inherited_overloads(members, mro[index + 1 :], expected_kind)
                return (*self._follow_bindings(members, expected_kind), *overloads, *unknown)
        return unknown or external

    def _find_inherited_overloads(
        self, methods: list[Binding], ancestors: tuple[Value, ...], expected_kind: ExpectedKind
    ) -> Referents:
        """Return the inherited methods of the same name that `methods` do not override."""
        if (
            not methods[0].file.language.has_implicit_self
            or expected_kind is not ExpectedKind.CALLEE
        ):
            return ()
        seen = {_get_signature(binding) for binding in methods}
        return tuple(
            binding
            for ancestor in ancestors
            if isinstance(ancestor, Definition)
            for binding in self.find_own_members(ancestor, methods[0].name, expected_kind)
            if _get_signature(binding) not in seen
        )

    def find_own_members(
        self, owner: Definition, name: str, expected_kind: ExpectedKind
    ) -> list[Binding]:
        """Return the members called `name` that `owner` or its extensions declare."""
        file = owner.file
        bindings = (
            []
            if owner.kind in FUNCTION_SCOPES
            else file.get_bindings_by_scope(name).get(owner.scope, [])
        )
        if file.language.has_extensions:
            bindings = bindings + self._resolver.hierarchy.find_extension_members(owner, name)
        bindings = _filter_by_namespace(bindings, expected_kind, is_unqualified=False)
        if len(bindings) > 1 and file.language.is_dynamic:
            # A typed declaration or a property takes precedence over assignments to the field.
            typed_bindings = [
                binding for binding in bindings if binding.type or binding.is_property
            ]
            return typed_bindings[:1] or bindings
        return bindings


def _is_bound_to_call(binding: Binding) -> bool:
    return binding.file.language.has_runtime_definitions and bool(
        binding.value and binding.value[0] == Op.CALL
    )


def _get_signature(method: Binding) -> str:
    return next(
        (tag for tag in method.file.facts.tags.get(method.opened_scope, ()) if "(" in tag), ""
    )


def _filter_by_namespace(
    bindings: list[Binding], expected_kind: ExpectedKind, *, is_unqualified: bool
) -> list[Binding]:
    """Drop the bindings that are in a namespace other than that of `expected_kind`."""
    if not bindings or (language := bindings[0].file.language).has_runtime_definitions:
        return bindings
    if expected_kind is ExpectedKind.TYPE:
        kinds = (BindingKind.ALIAS, BindingKind.IMPORT, BindingKind.EXPORT)
        return [b for b in bindings if b.kind in kinds or b.opened_kind in TYPE_SCOPES]
    if language.has_method_namespace and (language.has_implicit_self or not is_unqualified):
        same_kind = [
            b
            for b in bindings
            if b.is_function == (expected_kind is ExpectedKind.CALLEE) or not b.is_symbol
        ]
        if expected_kind is ExpectedKind.CALLEE and language.has_implicit_self:
            return [b for b in bindings if b.is_function or b.kind == BindingKind.IMPORT]
        return same_kind or bindings
    values = [
        b for b in bindings if b.kind != BindingKind.ALIAS and b.opened_kind != ScopeKind.INTERFACE
    ]
    return values or bindings

"""Inferring the values of expressions from constructors, annotations and return statements."""

from collections.abc import Callable
from functools import partial

from mokata_graph.facts import (
    FUNCTION_SCOPES,
    MEMBER_SCOPES,
    TOP_LEVEL_SCOPES,
    TYPE_SCOPES,
    BindingKind,
    Expr,
    Op,
    ScopeKind,
    get_last_name,
    strip_type_arguments,
)
from mokata_graph.languages.base import split_names
from mokata_graph.resolution import containers
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import (
    ATTRIBUTE_PREFIX,
    LITERAL,
    UNBOUND_PREFIX,
    UNKNOWN,
    Definition,
    ExpectedKind,
    External,
    Instance,
    Module,
    Referent,
    Referents,
    Subclass,
    Super,
    Value,
    Values,
    merge_alternatives,
)
lazy from mokata_graph.resolution.protocols import ResolverProtocol

_BUILTIN_CONSTRUCTORS = split_names(
    "dict list set frozenset tuple str bytes int float bool sorted open"
)
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


class ValueInference:
    def __init__(self, resolver: ResolverProtocol) -> None:
        self._resolver = resolver
        self._rules: dict[int, Callable[..., Values]] = {
            Op.CALL: self._infer_call,
            Op.INSTANCE: self.infer_instances,
            Op.NEW: self._infer_new,
            Op.SELF: self._infer_self,
            Op.SUPER: self._infer_super,
            Op.OWN_TYPE: self._infer_own_type,
            Op.OWN_MODULE: self._infer_own_module,
            Op.IMPORT: self._infer_import,
            Op.SCOPE: lambda file, end, start: (
                Definition(file, file.find_spanning_scope(start, end)),
            ),
            Op.UNION: lambda file, *options: merge_alternatives(
                self.infer_values(file, option) for option in options
            ),
            Op.GENERIC: self._infer_subscript,
            Op.LIST: lambda file, item: (
                containers.build_list_value(self.infer_values(file, item)),
            ),
            Op.ITERATE: partial(self._map_values, self._infer_iteration),
            Op.INDEX: self._infer_indexed_item,
            Op.UNWRAP: partial(self._map_values, containers.unwrap_value),
            Op.LITERAL: self._infer_literal,
            Op.NULL: lambda file: (),
        }

    def infer_values(self, file: SourceFile, expr: Expr) -> Values:
        """Return the possible values of `expr` in `file`."""
        if not expr:
            return UNKNOWN
        if expr[0] == Op.NAME and (narrowed_type := file.find_narrowed_type(expr[1], expr[2])):
            # The check may name its own variable, as in `isinstance(node, node.Leaf)`.
            key = ("checked", file, narrowed_type)
            narrowed = self._resolver.compute_once(
                key, lambda: self.infer_instances(file, narrowed_type)
            )
            if narrowed and all(isinstance(value, Instance) for value in narrowed):
                return narrowed
        if expr[0] in (Op.NAME, Op.MEMBER):
            return self.evaluate_referents(self._resolver.resolve_expr(file, expr))
        rule, operands = self._rules[expr[0]], expr[1:]
        if expr[0] == Op.CALL:
            # Each call in a chain such as `a.b().c()` evaluates the previous one repeatedly.
            return self._resolver.compute_once((file, expr), lambda: rule(file, *operands))
        return rule(file, *operands)

    def evaluate_referents(self, referents: Referents) -> Values:
        """Return the possible values of all `referents`."""
        return merge_alternatives(map(self._evaluate_referent, referents))

    def _evaluate_referent(self, referent: Referent) -> Values:
        if isinstance(referent, Binding):
            return self._resolver.compute_once(referent, lambda: self._infer_binding(referent))
        if isinstance(referent, External) and referent.name.startswith(ATTRIBUTE_PREFIX):
            return UNKNOWN
        return (referent,)

    def _infer_binding(self, binding: Binding) -> Values:
        file = binding.file
        if binding.opened_scope:
            definition = Definition(file, binding.opened_scope)
            return self._infer_return_values(definition) if binding.is_property else (definition,)
        if binding.kind == BindingKind.RECEIVER:
            return self._infer_receiver(Definition(file, binding.owner_scope))
        if binding.kind == BindingKind.ALIAS:
            alias_target = strip_type_arguments(binding.value)
            return self.evaluate_referents(
                self._resolver.resolve_expr(file, alias_target, ExpectedKind.TYPE)
            )
        if binding.type:
            instances = self.infer_instances(file, binding.type)
            if instances != UNKNOWN or binding.kind == BindingKind.PARAMETER:
                return instances
        return self.infer_values(file, binding.value)

    def _infer_receiver(self, method: Definition) -> Values:
        owner = Definition(method.file, method.file.scopes[method.scope].parent)
        if owner.kind != ScopeKind.CLASS or "staticmethod" in method.tags:
            return UNKNOWN
        is_class_method = any(tag in ("classmethod", "classproperty") for tag in method.tags)
        if is_class_method or method.name in _IMPLICIT_CLASS_METHODS:
            return (Subclass(owner, is_self=True),)
        return (Instance(owner, is_self=True),)

    def infer_instances(self, file: SourceFile, declared_type: Expr) -> Values:
        """Return the values that have the type `declared_type`."""
        match declared_type:
            case (Op.UNION, *options):
                return merge_alternatives(self.infer_instances(file, option) for option in options)
            case (Op.GENERIC, base, *arguments):
                return self._infer_generic_instances(file, base, arguments)
            case (Op.LIST, item):
                return (containers.build_list_value(self.infer_instances(file, item)),)
            case (Op.LITERAL | Op.NULL | Op.SELF, *_):
                return self.infer_values(file, declared_type)
        if get_last_name(declared_type) in file.language.opaque_types:
            return UNKNOWN
        referents = self._resolver.resolve_expr(file, declared_type, ExpectedKind.TYPE)
        return merge_alternatives(map(self._infer_referent_instances, referents))

    def _infer_referent_instances(self, referent: Referent) -> Values:
        if isinstance(referent, Binding) and not referent.opened_scope:
            return self._resolver.compute_once(
                ("type", referent), lambda: self.infer_instances(referent.file, referent.value)
            )
        return merge_alternatives(
            _instantiate_type(value, is_exact=False) for value in self._evaluate_referent(referent)
        )

    def _infer_generic_instances(
        self, file: SourceFile, base: Expr, arguments: list[Expr]
    ) -> Values:
        name, values = get_last_name(base), self.infer_instances(file, base)
        if any(isinstance(value, Instance) for value in values) or not arguments:
            return values
        item_values = tuple(self.infer_instances(file, argument) for argument in arguments)
        if name in file.language.transparent_types:
            return merge_alternatives(item_values) if name == "Union" else item_values[0]
        if name in ("type", "Type"):
            return tuple(
                Subclass(v.definition, False) if isinstance(v, Instance) else None
                for v in item_values[0]
            )
        if name in containers.TUPLE_TYPES and arguments[1:] == [(Op.LITERAL,)]:
            # `tuple[Item, ...]`
            return (containers.build_tuple_value(item_values[:1]),)
        if name in containers.CONTAINER_TYPES:
            return (External(name, is_instance=True, arguments=item_values),)
        return values

    def _infer_new(self, file: SourceFile, declared_type: Expr) -> Values:
        if file.language.is_dynamic:
            return merge_alternatives(
                _instantiate_type(value, is_exact=True)
                for value in self._infer_callees(file, declared_type)
            )
        return tuple(
            value._replace(is_exact=True) if isinstance(value, Instance | External) else value
            for value in self.infer_instances(file, declared_type)
        )

    def _infer_callees(self, file: SourceFile, callee: Expr) -> Values:
        values = self.evaluate_referents(
            self._resolver.resolve_expr(file, callee, ExpectedKind.CALLEE)
        )
        return merge_alternatives(
            self.evaluate_referents(self._resolver.names.resolve_main_export(value))
            if isinstance(value, Module)
            else (value,)
            for value in values
        )

    def _infer_call(self, file: SourceFile, callee: Expr) -> Values:
        if callee and callee[0] == Op.MEMBER and containers.is_container_accessor(callee[2]):
            container_values = self.infer_values(file, callee[1])
            if all(isinstance(value, External) for value in container_values):
                return (
                    merge_alternatives(
                        containers.infer_accessor_result(value, callee[2])
                        for value in container_values
                    )
                    or UNKNOWN
                )
        results = merge_alternatives(
            self._infer_call_result(file, value) for value in self._infer_callees(file, callee)
        )
        if not callee or callee[0] != Op.MEMBER or not any(map(_is_self, results)):
            return results
        # A method that returns its own receiver keeps the type that the caller has.
        receivers = self.infer_values(file, callee[1])
        return merge_alternatives(_substitute_self(result, receivers) for result in results)

    def _infer_call_result(self, file: SourceFile, callee: Value) -> Values:
        if isinstance(callee, Definition) and callee.kind in FUNCTION_SCOPES:
            return self._infer_return_values(callee)
        if isinstance(callee, Instance):
            return self._infer_special_method(callee, "__call__")
        if isinstance(callee, External):
            name = callee.name.rpartition(".")[2]
            is_built_in = callee.name.startswith(UNBOUND_PREFIX) and name in _BUILTIN_CONSTRUCTORS
            is_class = (
                file.language.has_runtime_definitions and name[:1].isupper() and "Mock" not in name
            )
            if callee.is_instance or not (is_built_in or is_class):
                return UNKNOWN
        return _instantiate_type(callee, is_exact=True)

    def _infer_return_values(self, function: Definition) -> Values:
        file, index = function

        def infer() -> Values:
            if declared_type := file.scopes[index].type:
                is_self_type = (
                    get_last_name(declared_type) == "Self" or declared_type[0] == Op.OWN_TYPE
                )
                end = file.scopes[index].end
                return (
                    self._infer_self(file, end)
                    if is_self_type
                    else self.infer_instances(file, declared_type)
                )
            returns = file.facts.returns.get(index)
            return (
                merge_alternatives(self.infer_values(file, expr) for expr in returns)
                if returns
                else UNKNOWN
            )

        return self._resolver.compute_once(("returns", function), infer)

    def _find_enclosing_type(self, file: SourceFile, position: int) -> Definition | None:
        """Return the type of `this` at `position`."""
        in_method = False
        for index in file.iter_scope_chain(file.find_scope(position)):
            kind = file.scopes[index].kind
            if kind in MEMBER_SCOPES and (
                in_method or kind in TYPE_SCOPES or not file.language.is_dynamic
            ):
                return self._resolver.hierarchy.find_owner(file, index)
            if in_method and file.language.has_explicit_exports:
                return None
            in_method = kind == ScopeKind.FUNCTION
        return None

    def _infer_self(self, file: SourceFile, position: int) -> Values:
        function = file.find_nearest_scope(file.find_scope(position), (ScopeKind.FUNCTION,))
        for parameter in file.get_bindings_by_scope("this").get(function, ()):
            return self._evaluate_referent(parameter)
        owner = self._find_enclosing_type(file, position)
        return (Instance(owner, is_self=True),) if owner else UNKNOWN

    def _infer_own_type(self, file: SourceFile, position: int) -> Values:
        return (self._find_enclosing_type(file, position),)

    def _infer_super(self, file: SourceFile, position: int, *arguments: Expr) -> Values:
        owners = (
            self.infer_values(file, arguments[0])
            if arguments
            else (self._find_enclosing_type(file, position),)
        )
        return tuple(Super(owner) if isinstance(owner, Definition) else None for owner in owners)

    def _infer_own_module(self, file: SourceFile, position: int) -> Values:
        index = file.find_nearest_scope(file.find_scope(position), TOP_LEVEL_SCOPES)
        return (Definition(file, index) if index else Module(file.language, file.module),)

    def _infer_import(self, file: SourceFile, specifier: str) -> Values:
        def locate() -> Values:
            keys = file.language.resolve_import(
                self._resolver.codebase.layout, file.path, specifier
            )
            modules = tuple(None if key is None else Module(file.language, key) for key in keys)
            return modules or (External(specifier),)

        return self._resolver.compute_once(("import", file, specifier), locate)

    def _infer_subscript(self, file: SourceFile, base: Expr, *arguments: Expr) -> Values:
        """`Box[int]` is still the class, while `boxes[0]` is an item."""
        values = self.infer_values(file, base)
        if all(isinstance(value, Definition) for value in values):
            return values
        return merge_alternatives(
            self._infer_special_method(value, "__getitem__")
            or containers.infer_subscript_item(value)
            for value in values
        )

    def _infer_literal(self, file: SourceFile, *elements: Expr) -> Values:
        """A short tuple literal records the values of each element."""
        item_values = tuple(self.infer_values(file, element) for element in elements)
        return (containers.build_tuple_value(item_values) if item_values else LITERAL,)

    def _infer_indexed_item(self, file: SourceFile, expr: Expr, *index_and_count: int) -> Values:
        values = self.infer_values(file, expr)
        if index_and_count:
            return merge_alternatives(
                containers.infer_unpacked_item(value, *index_and_count) for value in values
            )
        return merge_alternatives(map(containers.infer_subscript_item, values))

    def _infer_iteration(self, value: Value) -> Values:
        return merge_alternatives(
            map(
                containers.infer_loop_item,
                self._infer_special_method(value, "__iter__") or (value,),
            )
        )

    def _infer_special_method(self, value: Value, name: str) -> Values:
        """Return the results of the special method `name`, if the project defines it."""
        if not isinstance(value, Instance):
            return ()
        methods = self.evaluate_referents(
            self._resolver.names.resolve_member(value, name, ExpectedKind.CALLEE)
        )
        return merge_alternatives(
            self._infer_return_values(m) if isinstance(m, Definition) else UNKNOWN for m in methods
        )

    def _map_values(self, rule: Callable[[Value], Values], file: SourceFile, expr: Expr) -> Values:
        return merge_alternatives(map(rule, self.infer_values(file, expr)))


def _instantiate_type(type_value: Value, *, is_exact: bool) -> Values:
    if isinstance(type_value, Definition) and (type_value.kind in TYPE_SCOPES or is_exact):
        return (Instance(type_value, is_exact),)
    if isinstance(type_value, Subclass):
        return (Instance(type_value.definition, is_self=type_value.is_self),)
    if isinstance(type_value, External) and not type_value.is_instance:
        return (External(type_value.name, is_instance=True, is_exact=is_exact),)
    return UNKNOWN


def _is_self(value: Value) -> bool:
    return isinstance(value, Instance) and value.is_self


def _substitute_self(result: Value, receivers: Values) -> Values:
    return (
        merge_alternatives(map(_convert_receiver_to_instance, receivers))
        if _is_self(result)
        else (result,)
    )


def _convert_receiver_to_instance(receiver: Value) -> Values:
    if isinstance(receiver, Super):
        return (Instance(receiver.definition, is_self=True),)
    return (
        (receiver,)
        if isinstance(receiver, Instance)
        else _instantiate_type(receiver, is_exact=True)
    )

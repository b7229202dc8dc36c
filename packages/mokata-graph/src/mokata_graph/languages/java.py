"""Java: a package is whichever files declare it, wherever they are."""

from collections.abc import Iterable

lazy from tree_sitter import Node

from mokata_graph.facts import STAR, Expr, Op
from mokata_graph.languages import base
from mokata_graph.languages.base import (
    Grammar,
    ImportBinding,
    Language,
    NodeConverter,
    NodeReader,
    get_text,
    list_children,
    split_names,
)
lazy from mokata_graph.layout import ProjectLayout


def _convert_invocation(node: Node, read: NodeReader) -> Expr:
    if node.child_by_field_name("object"):
        return (Op.CALL, base.make_member_converter("object", "name")(node, read))
    return (Op.CALL, read(node.child_by_field_name("name")))


def _convert_object_creation(node: Node, read: NodeReader) -> Expr:
    is_anonymous = list_children(node)[-1].type == "class_body"
    return (Op.INSTANCE if is_anonymous else Op.NEW, read(node.child_by_field_name("type")))


def _convert_scoped_type(node: Node, read: NodeReader) -> Expr:
    return (Op.MEMBER, read(list_children(node)[0]), get_text(list_children(node)[-1]))


_CONVERTERS: dict[str, NodeConverter] = {
    **dict.fromkeys(("identifier", "type_identifier"), base.convert_name),
    "scoped_type_identifier": _convert_scoped_type,
    "field_access": base.make_member_converter("object", "field"),
    "method_invocation": _convert_invocation,
    "object_creation_expression": _convert_object_creation,
    "this": base.make_position_converter(Op.SELF),
    "super": base.make_position_converter(Op.SUPER),
    "enum_constant": lambda node, read: (Op.SELF, node.start_byte),
    "cast_expression": base.make_unary_converter(Op.INSTANCE, "type"),
    "parenthesized_expression": base.make_child_converter(),
    "wildcard": base.make_child_converter(-1),
    "catch_type": base.make_union_converter(0, -1),
    "ternary_expression": base.make_union_converter("consequence", "alternative"),
    "array_access": base.make_unary_converter(Op.INDEX, "array"),
    "array_type": base.make_unary_converter(Op.LIST, "element"),
    "spread_parameter": base.make_unary_converter(Op.LIST, -2),
    "generic_type": base.convert_generic_type,
    **base.make_constant_converters(Op.NULL, "null_literal"),
    **base.make_constant_converters(Op.LITERAL, "string_literal class_literal"),
}


class Java(Language):
    converters = _CONVERTERS
    pattern_node_types = split_names("inferred_parameters")
    has_implicit_self = True
    has_method_namespace = True
    has_global_modules = True
    opaque_types = split_names("var Object")
    test_prefixes = ("test",)

    def get_grammar(self, path: str) -> Grammar:
        return Grammar("tree_sitter_java", "language", ("java",))

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        first, *rest = names = get_text(list_children(node)[0]).split(".")
        value: Expr = (Op.IMPORT, first)
        for name in rest:
            value = (Op.MEMBER, value, name)
        yield ImportBinding(
            STAR if list_children(node)[-1].type == "asterisk" else names[-1],
            list_children(node)[0],
            value,
        )

    def parse_tag(self, node: Node) -> str:
        """Tag a parameter list with its signature, to distinguish overrides from overloads."""
        if node.type != "formal_parameters":
            return super().parse_tag(node)
        types = (
            get_text(part.child_by_field_name("type")).partition("<")[0]
            for part in list_children(node)
        )
        return f"({','.join(types)})"

    def is_builtin(self, name: str) -> bool:
        """Any other unbound name is a field inherited from a class outside the project."""
        return name[:1].isupper() or name in ("java", "javax", "org", "com")

    def get_module_key(self, path: str, package: str) -> str:
        return package

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        package = module.removeprefix("::")
        return (package,) if package in layout.compute_once(_collect_packages) else ()

    def find_submodule(self, layout: ProjectLayout, module: str, name: str) -> str | None:
        return (
            f"{module}.{name}"
            if f"{module}.{name}" in layout.compute_once(_collect_packages)
            else None
        )


def _collect_packages(layout: ProjectLayout) -> set[str]:
    declared_packages = {
        package for path, package in layout.files.items() if path.endswith(".java")
    }
    split_packages = (package.split(".") for package in declared_packages)
    return {".".join(names[: end + 1]) for names in split_packages for end in range(len(names))}


LANGUAGE = Java()

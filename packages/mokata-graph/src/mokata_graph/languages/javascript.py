"""JavaScript and TypeScript, as ES modules or CommonJS."""

import re
from collections.abc import Iterable

lazy from tree_sitter import Node

from mokata_graph.facts import MODULE_EXPORTS, STAR, BindingKind, Expr, Op, get_last_name
from mokata_graph.languages import base, node_modules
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

_JAVASCRIPT = Grammar(
    "tree_sitter_javascript", "language", ("javascript", "untyped_javascript", "jsx")
)
_TYPESCRIPT = Grammar("tree_sitter_typescript", "language_typescript", ("javascript", "typescript"))
_TSX = Grammar("tree_sitter_typescript", "language_tsx", ("javascript", "typescript", "jsx"))
_GLOBALS = split_names("""console document process navigator localStorage sessionStorage performance
    crypto Array BigInt Buffer Date Error Intl JSON Map Math Number Object Promise Reflect RegExp
    Set String Symbol URL""")
# In an interface, `<T>(value: T): T` on a new line, with no semicolon before it.
_CALL_SIGNATURE_PATTERN = rb"((?:[^;,(=>\s]|(?<!=)>)\n\s*)[ \t](?=<[A-Z][^\n]*>\()"
# `interface Box<in out T>`
_VARIANCE_PATTERN = rb"(?<=[<,\s])(?:in out|out)(?= [A-Z]\w*(?: extends| =|[,>]))"
_DECLARATION_NODE_TYPES = ("lexical_declaration", "variable_declaration", "ambient_declaration")


def _get_unquoted_text(node: Node | None) -> str:
    return get_text(node).strip("\"'`")


def _convert_call(node: Node, read: NodeReader) -> Expr:
    function = node.child_by_field_name("function")
    if (
        function
        and function.type in ("identifier", "import")
        and get_text(function) in _IMPORT_FUNCTIONS
    ):
        arguments = list_children(node.child_by_field_name("arguments") or node)
        is_literal = arguments and arguments[0].type == "string"
        return (Op.IMPORT, _get_unquoted_text(arguments[0])) if is_literal else None
    return (Op.CALL, read(function))


def _convert_member(node: Node, read: NodeReader) -> Expr:
    receiver, *_, name = list_children(node)
    return (
        read(receiver)
        if get_text(name) == "prototype"
        else (Op.MEMBER, read(receiver), get_text(name))
    )


def _convert_cast(node: Node, read: NodeReader) -> Expr:
    value, *type_nodes = list_children(node)
    return (Op.INSTANCE, read(type_nodes[0])) if type_nodes else read(value)


def _convert_binary_expression(node: Node, read: NodeReader) -> Expr:
    if get_text(node.child_by_field_name("operator")) in ("||", "??"):
        return base.make_union_converter("left", "right")(node, read)
    return None


def _convert_predefined_type(node: Node, read: NodeReader) -> Expr:
    if get_text(node) in ("void", "never"):
        return (Op.NULL,)
    return None if get_text(node) in ("any", "unknown", "object") else (Op.LITERAL,)


_IMPORT_FUNCTIONS = ("require", "import")
_CONVERTERS: dict[str, NodeConverter] = {
    **dict.fromkeys(
        ("identifier", "type_identifier", "shorthand_property_identifier"), base.convert_name
    ),
    **dict.fromkeys(("member_expression", "nested_type_identifier"), _convert_member),
    **dict.fromkeys(("this", "this_type"), base.make_position_converter(Op.SELF)),
    **dict.fromkeys(
        split_names(
            "arrow_function function_expression generator_function class object object_type"
        ),
        lambda node, read: (Op.SCOPE, node.end_byte, node.start_byte),
    ),
    **dict.fromkeys(
        split_names("""parenthesized_expression non_null_expression satisfies_expression
            type_annotation parenthesized_type readonly_type constraint literal_type"""),
        base.make_child_converter(),
    ),
    "super": base.make_position_converter(Op.SUPER),
    "call_expression": _convert_call,
    "new_expression": base.make_unary_converter(Op.NEW, "constructor"),
    "await_expression": base.make_unary_converter(Op.UNWRAP),
    "subscript_expression": base.make_unary_converter(Op.INDEX, "object"),
    "assignment_expression": base.make_child_converter("right"),
    "ternary_expression": base.make_union_converter("consequence", "alternative"),
    "binary_expression": _convert_binary_expression,
    "as_expression": _convert_cast,
    "array": base.convert_list_literal,
    "array_type": base.make_unary_converter(Op.LIST),
    "generic_type": base.convert_generic_type,
    "union_type": base.make_union_converter(0, -1),
    "predefined_type": _convert_predefined_type,
    **base.make_constant_converters(Op.NULL, "null undefined"),
    **base.make_constant_converters(Op.LITERAL, "string template_string number true false regex"),
}


class JavaScript(Language):
    converters = _CONVERTERS
    pattern_node_types = split_names("rest_pattern")
    constructor_name = "constructor"
    is_dynamic = True
    has_explicit_exports = True
    has_extensions = True
    transparent_types = split_names("Readonly Partial Required NonNullable Awaited")
    opaque_types = split_names("Object Function Pick Omit ReturnType InstanceType Extract Exclude")

    def get_grammar(self, path: str) -> Grammar:
        extension = path.rpartition(".")[2].lower()
        return _TSX if extension == "tsx" else _TYPESCRIPT if "ts" in extension else _JAVASCRIPT

    def unpack_pattern(self, pattern: Node, value: Expr) -> Iterable[tuple[Node, Expr]]:
        match pattern.type:
            case "object_pattern":
                for child in list_children(pattern):
                    is_rest = child.type == "rest_pattern"
                    key = get_text(_get_property_key(child))
                    yield from self.unpack_pattern(
                        child, None if is_rest else (Op.MEMBER, value, key)
                    )
            case "array_pattern":
                for child in list_children(pattern):
                    is_item = value and child.type != "rest_pattern"
                    yield from self.unpack_pattern(child, (Op.ITERATE, value) if is_item else None)
            case "pair_pattern":
                yield from self.unpack_pattern(list_children(pattern)[-1], value)
            case "assignment_pattern" | "object_assignment_pattern":
                yield from self.unpack_pattern(list_children(pattern)[0], value)
            case "shorthand_property_identifier_pattern" | "this":
                yield pattern, value
            case _:
                yield from super().unpack_pattern(pattern, value)

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        match node.type:
            case "import_statement":
                return self._parse_import_statement(node)
            case "export_statement":
                return self._parse_export_statement(node)
            case "assignment_expression":
                return self._parse_commonjs_export(node)
            case "variable_declarator":
                return self._parse_destructured_require(node)
        module = self.read_expr(node)
        return [ImportBinding("", node, module)] if module else []

    def _parse_destructured_require(self, node: Node) -> Iterable[ImportBinding]:
        module = self.read_expr(node.child_by_field_name("value"))
        import_expr = module[1] if module and module[0] == Op.UNWRAP else module
        if import_expr and import_expr[0] == Op.IMPORT:
            for child in list_children(list_children(node)[0]):
                yield ImportBinding(
                    "",
                    _get_property_key(child),
                    (Op.MEMBER, import_expr, get_text(_get_property_key(child))),
                )

    def _parse_import_statement(self, node: Node) -> Iterable[ImportBinding]:
        clause = list_children(node)[0]
        source = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module: Expr = (Op.IMPORT, _get_unquoted_text(source))
        if clause.type == "import_require_clause":
            yield ImportBinding(
                get_text(list_children(clause)[0]), list_children(clause)[0], module
            )
        elif clause.type != "import_clause":
            yield ImportBinding("", node, module)
        for item in list_children(clause) if clause.type == "import_clause" else ():
            if item.type == "identifier":
                yield ImportBinding(get_text(item), item, (Op.MEMBER, module, "default"))
            elif item.type == "namespace_import":
                yield ImportBinding(get_text(list_children(item)[0]), item, module)
            else:
                for name, alias in _iter_specifiers(item):
                    yield ImportBinding(alias, name, (Op.MEMBER, module, _get_unquoted_text(name)))

    def _parse_export_statement(self, node: Node) -> Iterable[ImportBinding]:
        source = node.child_by_field_name("source")
        module: Expr = (Op.IMPORT, _get_unquoted_text(source)) if source else None
        tokens = {child.type: child for child in node.children}
        if clause := tokens.get("export_clause"):
            for name, alias in _iter_specifiers(clause):
                value = (
                    (Op.MEMBER, module, _get_unquoted_text(name))
                    if source
                    else self.read_expr(name)
                )
                yield ImportBinding(
                    alias, name, value, BindingKind.EXPORT, value if source else None
                )
        elif namespace := tokens.get("namespace_export"):
            yield ImportBinding(
                _get_unquoted_text(namespace.children[-1]),
                namespace,
                module,
                BindingKind.EXPORT,
                module,
            )
        elif source:
            yield ImportBinding(STAR, source, module)
        elif declaration := node.child_by_field_name("declaration"):
            for name in self._iter_declared_names(declaration):
                export_name = "default" if "default" in tokens else get_text(name)
                yield ImportBinding(
                    export_name,
                    node,
                    (Op.NAME, get_text(name), node.end_byte + 1),
                    BindingKind.EXPORT,
                )
        elif "default" in tokens or "=" in tokens:
            export_name = "default" if "default" in tokens else MODULE_EXPORTS
            yield ImportBinding(
                export_name, node, self.read_expr(list_children(node)[-1]), BindingKind.EXPORT
            )

    def _iter_declared_names(self, declaration: Node) -> Iterable[Node]:
        if declaration.type in _DECLARATION_NODE_TYPES:
            for child in list_children(declaration):
                yield from self._iter_declared_names(child)
        elif name := declaration.child_by_field_name("name"):
            yield from (node for node, _ in self.unpack_pattern(name, None))

    def _parse_commonjs_export(self, node: Node) -> Iterable[ImportBinding]:
        left, *_, right = list_children(node)
        name = get_text(left).removeprefix("module.").removeprefix("exports").removeprefix(".")
        if "." not in name:
            name_node = right.child_by_field_name("name") if not name else None
            is_function = right.type in ("function_expression", "arrow_function")
            function_name = (name or get_text(name_node)) if is_function else ""
            value = (
                (Op.NAME, function_name, node.end_byte + 1)
                if function_name
                else self.read_expr(right)
            )
            yield ImportBinding(name or MODULE_EXPORTS, node, value, BindingKind.EXPORT)

    def rewrite_unsupported_syntax(self, content: bytes) -> bytes:
        content = re.sub(_VARIANCE_PATTERN, lambda match: b" " * len(match[0]), content)
        return re.sub(_CALL_SIGNATURE_PATTERN, rb"\1;", content)

    def get_aliased_name(self, value: Expr) -> str:
        return MODULE_EXPORTS if value and value[0] == Op.IMPORT else get_last_name(value)

    def parse_tag(self, node: Node) -> str:
        """A test title keeps its opening quote, which distinguishes it from a modifier."""
        return f'"{get_text(node)[1:-1]}' if node.is_named else get_text(node)

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        return node_modules.resolve_node_import(layout, importer, module)

    def is_builtin(self, name: str) -> bool:
        return name in _GLOBALS

    def can_be_global(self, name: str, *, in_script: bool) -> bool:
        return in_script


def _get_property_key(entry: Node) -> Node:
    """Return the property that one entry of an object pattern reads."""
    return entry.child_by_field_name("key") or entry.child_by_field_name("left") or entry


def _iter_specifiers(clause: Node) -> Iterable[tuple[Node, str]]:
    for specifier in list_children(clause):
        if name := specifier.child_by_field_name("name"):
            yield name, _get_unquoted_text(specifier.child_by_field_name("alias") or name)


LANGUAGE = JavaScript()

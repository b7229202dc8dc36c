"""Python: expression conversion and import resolution."""

import builtins
import io
import posixpath
import re
import sys
from collections.abc import Iterable
lazy import tokenize

lazy from tree_sitter import Node

from mokata_graph.facts import STAR, Expr, Op, get_last_name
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

_MODULE_SUFFIXES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_DIRECTORIES = ("src", "lib")
_SINGLE_ROW_METHODS = split_names(
    "get create first last latest earliest create_user create_superuser"
)
_QUERYSET_METHODS = split_names(
    "all filter exclude order_by using annotate select_related prefetch_related"
)
_RELATION_FIELDS = ("ForeignKey", "OneToOneField")
_ITEM_PRESERVING_BUILTINS = ("list", "sorted", "reversed")
_SPECIAL_CALLS = frozenset(
    (
        "super",
        "cast",
        "type",
        "copy",
        "deepcopy",
        "enumerate",
        "zip",
        *_ITEM_PRESERVING_BUILTINS,
        *_RELATION_FIELDS,
    )
)
_TUPLE_PATTERNS = split_names("pattern_list tuple_pattern list_pattern tuple list")
# Python 3.15 syntax that the grammar rejects, each with a replacement of the same length.
_SYNTAX_REWRITES = (
    # The statement must start in the same column, so the padding follows the keyword.
    (rb"(?m)((?:^|[;:])[ \t]*)lazy([ \t]+)(import|from)\b", rb"\1\3\2    "),
    # Unpacking in a comprehension: `{**mapping for ...}` and `[*(a, b) for ...]`.
    (rb"(\{\s*)\*\*", rb"\g<1>0:"),
    (rb"""([\[({]\s*)\*(?=[\[({"'])""", rb"\1-"),
)


def _convert_call(node: Node, read: NodeReader) -> Expr:
    callee = read(node.child_by_field_name("function"))
    callee_name = get_last_name(callee)
    if callee_name in _SINGLE_ROW_METHODS and (model := _find_queried_model(callee)):
        return (Op.INSTANCE, model)
    if callee_name not in _SPECIAL_CALLS:
        return (Op.CALL, callee)
    arguments = list_children(node.child_by_field_name("arguments") or node)
    if callee_name == "super":
        return (Op.SUPER, node.end_byte, *map(read, arguments[:1]))
    if callee_name == "cast" and len(arguments) == 2:
        return (Op.INSTANCE, _convert_annotation(arguments[0], read))
    if callee_name == "type" and len(arguments) == 1:
        return (Op.MEMBER, read(arguments[0]), "__class__")
    if get_text(node.child_by_field_name("function")) in ("copy.copy", "copy.deepcopy", "deepcopy"):
        return read(arguments[0]) if arguments else None
    if callee_name in _RELATION_FIELDS and arguments and _is_class_attribute(node):
        return _convert_model_relation(arguments[0], read)
    is_unqualified = callee and callee[0] == Op.NAME
    return (
        is_unqualified and arguments and _convert_iteration_builtin(callee_name, arguments, read)
    ) or (Op.CALL, callee)


def _convert_iteration_builtin(function_name: str, arguments: list[Node], read: NodeReader) -> Expr:
    """Convert a call to a built-in that yields the items of its arguments."""
    if function_name in _ITEM_PRESERVING_BUILTINS:
        return (Op.LIST, (Op.ITERATE, read(arguments[0])))
    if function_name == "enumerate":
        return (Op.LIST, (Op.LITERAL, (Op.LITERAL,), (Op.ITERATE, read(arguments[0]))))
    if function_name == "zip":
        iterables = (node for node in arguments if node.type != "keyword_argument")
        return (Op.LIST, (Op.LITERAL, *((Op.ITERATE, read(node)) for node in iterables)))
    return None


def _is_class_attribute(value: Node) -> bool:
    parent = value.parent
    while parent and parent.type in ("assignment", "expression_statement", "block"):
        parent = parent.parent
    return parent is not None and parent.type == "class_definition"


def _convert_model_relation(model_node: Node, read: NodeReader) -> Expr:
    """Convert a Django relation field to an instance of the model that it names."""
    if get_text(model_node).strip("\"'") == "self":
        return (Op.INSTANCE, (Op.OWN_TYPE, model_node.end_byte))
    model = read(model_node)
    # A setting such as `AUTH_USER_MODEL` holds a label, as a string does.
    is_class = get_last_name(model) and (
        len(get_last_name(model)) == 1 or not get_last_name(model).isupper()
    )
    return (Op.INSTANCE, model) if is_class else None


def _find_queried_model(method: Expr) -> Expr:
    """Return `Model` in `Model.objects.filter(...).get`, by the convention of Django's ORM."""
    queryset = method[1] if method and method[0] == Op.MEMBER else None
    if queryset and queryset[0] == Op.CALL and get_last_name(queryset[1]) in _QUERYSET_METHODS:
        return _find_queried_model(queryset[1])
    return (
        queryset[1] if queryset and queryset[0] == Op.MEMBER and queryset[2] == "objects" else None
    )


def _convert_annotation(node: Node, read: NodeReader) -> Expr:
    if node.type == "string":
        return _parse_quoted_type(get_text(node).strip("\"'"), node.end_byte)
    if node.type == "ellipsis":
        return (Op.LITERAL,)
    if node.type == "binary_operator":
        return (Op.UNION, *(_convert_annotation(side, read) for side in list_children(node)[:8]))
    return read(node)


def _parse_quoted_type(annotation: str, position: int) -> Expr:
    if match := re.fullmatch(r"([\w.]+)\[([^][]*)\]", annotation):
        arguments = [match[1], *match[2].split(",")]
        return (Op.GENERIC, *(_parse_quoted_type(part.strip(), position) for part in arguments))
    if "|" in annotation:
        return (
            Op.UNION,
            *(_parse_quoted_type(part.strip(), position) for part in annotation.split("|")),
        )
    if annotation == "None":
        return (Op.NULL,)
    first, *rest = annotation.split(".")
    expr: Expr = (Op.NAME, first, position)
    for name in rest:
        expr = (Op.MEMBER, expr, name)
    return expr if annotation.replace(".", "").isidentifier() else None


def _convert_subscript(node: Node, read: NodeReader) -> Expr:
    value, *arguments = list_children(node)
    if arguments and arguments[0].type == "slice":
        return None if "::-" in get_text(arguments[0]) else read(value)
    return (
        Op.GENERIC,
        read(value),
        *(_convert_annotation(argument, read) for argument in arguments),
    )


def _convert_as_pattern(node: Node, read: NodeReader) -> Expr:
    subject = read(list_children(node)[0])
    if node.parent and node.parent.type == "except_clause":
        return (Op.INSTANCE, subject)
    return (Op.CALL, (Op.MEMBER, subject, "__enter__"))


def _is_unpacking(node: Node) -> bool:
    return get_text(node).startswith("*")


def _convert_list_splat(node: Node, read: NodeReader) -> Expr:
    """The grammar parses `[*f(x)]` as `[(*f)(x)]`. There, `*f` stands for `f`."""
    is_misparsed = node.parent and node.parent.type in ("call", "attribute", "subscript")
    return read(list_children(node)[0]) if is_misparsed else None


def _convert_list(node: Node, read: NodeReader) -> Expr:
    items = list_children(node)
    if items and _is_unpacking(items[0]):
        return (Op.LIST, None)
    return (
        base.convert_list_literal(node, read) if node.type == "list" else (Op.LIST, read(items[0]))
    )


def _convert_tuple(node: Node, read: NodeReader) -> Expr:
    items = list_children(node)
    is_plain = len(items) <= base.MAX_LITERAL_ITEM_COUNT and not any(map(_is_unpacking, items))
    return (Op.LITERAL, *map(read, items)) if is_plain else (Op.LITERAL,)


_CONVERTERS: dict[str, NodeConverter] = {
    "identifier": base.convert_name,
    "attribute": base.make_member_converter("object", "attribute"),
    "call": _convert_call,
    "await": base.make_unary_converter(Op.UNWRAP),
    "parenthesized_expression": base.make_child_converter(),
    "assignment": base.make_child_converter("right"),
    "named_expression": base.make_child_converter("value"),
    "conditional_expression": base.make_union_converter(0, -1),
    "boolean_operator": base.make_union_converter("left", "right"),
    "subscript": _convert_subscript,
    "as_pattern": _convert_as_pattern,
    "list": _convert_list,
    "list_splat": _convert_list_splat,
    "tuple": _convert_tuple,
    "expression_list": _convert_tuple,
    "list_comprehension": _convert_list,
    "type": lambda node, read: _convert_annotation(list_children(node)[0], read),
    "generic_type": base.convert_generic_type,
    "union_type": base.make_union_converter(0, -1),
    **base.make_constant_converters(Op.NULL, "none"),
    **base.make_constant_converters(
        Op.LITERAL,
        """string concatenated_string integer float true false dictionary set
        dictionary_comprehension set_comprehension generator_expression""",
    ),
}


class Python(Language):
    converters = _CONVERTERS
    pattern_node_types = split_names("""pattern_list tuple_pattern list_pattern tuple list
        parenthesized_expression list_splat_pattern dictionary_splat_pattern""")
    constructor_name = "__init__"
    is_dynamic = True
    has_runtime_definitions = True
    imports_by_file_name = True
    transparent_types = split_names("Optional Union Annotated Final ClassVar Required NotRequired")
    opaque_types = split_names("Any object Callable type Type TypeAlias Final ClassVar")
    test_prefixes = ("test",)

    def get_grammar(self, path: str) -> Grammar:
        return Grammar("tree_sitter_python", "language", ("python",))

    def rewrite_unsupported_syntax(self, content: bytes) -> bytes:
        for pattern, replacement in _SYNTAX_REWRITES:
            content = re.sub(pattern, replacement, content)
        return content

    def convert_to_utf8(self, content: bytes) -> bytes:
        try:
            return content.decode(
                tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            ).encode()
        except SyntaxError, UnicodeError, LookupError:
            return content

    def unpack_pattern(self, pattern: Node, value: Expr) -> Iterable[tuple[Node, Expr]]:
        if pattern.type == "identifier":
            return [(pattern, value)]
        if value and pattern.type == "list_splat_pattern":
            return self.unpack_pattern(list_children(pattern)[0], (Op.LIST, value))
        children = list_children(pattern) if value and pattern.type in _TUPLE_PATTERNS else []
        if len(children) < 2 or any("splat" in child.type for child in children):
            return super().unpack_pattern(pattern, value)
        return [
            binding
            for index, child in enumerate(children)
            for binding in self.unpack_pattern(
                child, _build_unpacked_item(value, index, len(children))
            )
        ]

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        source = node.child_by_field_name("module_name")
        module: Expr = (Op.IMPORT, get_text(source))
        if list_children(node)[-1].type == "wildcard_import":
            yield ImportBinding(STAR, node, module)
        for item in node.children_by_field_name("name"):
            name_node = item.child_by_field_name("name") or item
            name, alias = get_text(name_node), get_text(item.child_by_field_name("alias"))
            if source:
                yield ImportBinding(alias or name, name_node, (Op.MEMBER, module, name))
            elif alias:
                yield ImportBinding(alias, name_node, (Op.IMPORT, name))
            else:
                top_package = name.partition(".")[0]
                yield ImportBinding(
                    top_package, name_node, (Op.IMPORT, top_package), imported=(Op.IMPORT, name)
                )

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        path = module.lstrip(".").replace(".", "/")
        if dot_count := len(module) - len(module.lstrip(".")):
            directory = posixpath.join(posixpath.dirname(importer), *[".."] * (dot_count - 1))
            return (_find_module(layout, posixpath.join(directory, path)),)
        top_package, _, subpath = path.partition("/")
        if top_package == layout.name and "__init__.py" in layout.files:
            return (_find_module(layout, subpath),)
        return _resolve_absolute_import(layout, importer, top_package, path)

    def find_submodule(self, layout: ProjectLayout, module: str, name: str) -> str | None:
        directory, file = posixpath.split(module)
        package = directory if file.startswith("__init__.") else module
        return _find_module(layout, posixpath.join(package, name))

    def is_collected(self, path: str) -> bool:
        name = posixpath.basename(path)
        return name.startswith("test") or name.endswith(("_test.py", "_tests.py"))

    def is_builtin(self, name: str) -> bool:
        return hasattr(builtins, name)

    def is_missing_member(self, type_name: str, member: str) -> bool:
        return hasattr(builtins, type_name) and not hasattr(getattr(builtins, type_name), member)

    def can_be_global(self, name: str, *, in_script: bool) -> bool:
        return not self.is_builtin(name)

    def parse_tag(self, node: Node) -> str:
        if node.type in ("list", "tuple"):
            return " ".join(get_text(item).strip("\"'") for item in list_children(node))
        return super().parse_tag(node)


def _build_unpacked_item(value: Expr, index: int, count: int) -> Expr:
    """Return the expression for item `index` when `value` is unpacked into `count` names."""
    if value and value[0] == Op.LITERAL and len(value) == count + 1:
        item: Expr = value[index + 1]
        return item
    return (Op.INDEX, value, index, count)


def _find_module(layout: ProjectLayout, path: str) -> str | None:
    path = posixpath.normpath(path)
    for suffix in _MODULE_SUFFIXES:
        if (file := (path + suffix).removeprefix("./")) in layout.files:
            return file
    return path if path in layout.directories else None


def _resolve_absolute_import(
    layout: ProjectLayout, importer: str, top_package: str, path: str
) -> tuple[str | None, ...]:
    """`sys.path` is not known, so any directory that is not a package may be on it."""
    is_stdlib = top_package in sys.stdlib_module_names
    modules = {
        root: module
        for root in layout.find_parent_directories(top_package)
        if not root or f"{root}/__init__.py" not in layout.files
        if (module := _find_module(layout, posixpath.join(root, path)))
        # A regular package anywhere on the path takes precedence over a plain directory.
        if not is_stdlib or _find_module(layout, posixpath.join(root, top_package)) in layout.files
    }
    modules = {
        root: module for root, module in modules.items() if module in layout.files
    } or modules
    parent_roots = [root for root in modules if not root or importer.startswith(f"{root}/")]
    if parent_roots:
        return (modules[max(parent_roots, key=len)],)
    if is_stdlib or not modules:
        return ()
    source_roots = [root for root in modules if posixpath.basename(root) in _SOURCE_DIRECTORIES]
    own_roots = [
        root for root in source_roots if importer.startswith(posixpath.dirname(root) + "/")
    ]
    package_roots = [
        root for root in modules if f"{root}/{top_package}/__init__.py" in layout.files
    ]
    likely_roots = own_roots or source_roots or package_roots
    return (
        tuple(modules[root] for root in likely_roots) if likely_roots else (*modules.values(), None)
    )


LANGUAGE = Python()

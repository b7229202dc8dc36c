"""The interface between a language and the shared extractor and resolver."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

lazy from tree_sitter import Node

from mokata_graph.facts import BindingKind, Expr, Op, get_last_name
lazy from mokata_graph.layout import ProjectLayout

_MAX_EXPRESSION_DEPTH = 24
MAX_LITERAL_ITEM_COUNT = 4
MALFORMED_NODE_ERRORS = (IndexError, ValueError)
"""The errors from reading a node that lacks its usual children after a syntax error."""

type NodeReader = Callable[[Node | None], Expr]
type NodeConverter = Callable[[Node, NodeReader], Expr]
# `NamedTuple` evaluates its annotations, and `Node` would load the parser in a warm query.
type _LazyNode = Node


class Grammar(NamedTuple):
    module: str
    function: str
    queries: tuple[str, ...]


class ImportBinding(NamedTuple):
    """A name that an import or export binds. With no name, the import has only its effects."""

    name: str
    node: _LazyNode
    value: Expr
    kind: int = BindingKind.IMPORT
    imported: Expr = None
    """What is imported, if that is not the value."""

    @property
    def is_import(self) -> bool:
        return bool(self.imported) or self.kind == BindingKind.IMPORT

    @property
    def target(self) -> Expr:
        return self.imported or self.value


def split_names(text: str) -> frozenset[str]:
    """Return the set of whitespace-separated names in `text`."""
    return frozenset(text.split())


def get_text(node: Node | None) -> str:
    """Return the source text of `node`, or "" for None."""
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def list_children(node: Node) -> list[Node]:
    """Return the named children of `node`, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def convert_name(node: Node, read: NodeReader) -> Expr:
    """Convert an identifier node to a name expression."""
    return (Op.NAME, get_text(node), node.end_byte)


def make_member_converter(receiver: str, field: str) -> NodeConverter:
    """Make a converter for member access, given the field names of its two children."""
    return lambda node, read: (
        Op.MEMBER,
        read(node.child_by_field_name(receiver)),
        get_text(node.child_by_field_name(field)),
    )


def make_child_converter(selector: str | int = 0) -> NodeConverter:
    """Make a converter that reads one child, selected by field name or index."""

    def convert_child(node: Node, read: NodeReader) -> Expr:
        if isinstance(selector, str):
            return read(node.child_by_field_name(selector))
        children = list_children(node)
        return read(children[selector]) if children else None

    return convert_child


def make_unary_converter(op: int, selector: str | int = 0) -> NodeConverter:
    """Make a converter that applies `op` to the child at `selector`."""
    operand = make_child_converter(selector)
    return lambda node, read: (op, operand(node, read))


def make_union_converter(*selectors: str | int) -> NodeConverter:
    """Make a converter to the union of the children at `selectors`."""
    options = [make_child_converter(selector) for selector in selectors]
    return lambda node, read: (Op.UNION, *(option(node, read) for option in options))


def make_position_converter(op: int) -> NodeConverter:
    """Make a converter that applies `op` to the end position of the node."""
    return lambda node, read: (op, node.end_byte)


def make_constant_converters(op: int, node_types: str) -> dict[str, NodeConverter]:
    """Map each of the whitespace-separated `node_types` to a converter that returns `op`."""
    return dict.fromkeys(node_types.split(), lambda node, read: (op,))


def convert_list_literal(node: Node, read: NodeReader) -> Expr:
    """Convert a list literal. Only a short one records the types of its items."""
    items = list_children(node)
    return (
        Op.LIST,
        (Op.UNION, *map(read, items)) if 0 < len(items) <= MAX_LITERAL_ITEM_COUNT else None,
    )


def convert_generic_type(node: Node, read: NodeReader) -> Expr:
    """Convert a generic type with its type arguments."""
    base, *_, arguments = list_children(node)
    return (Op.GENERIC, read(base), *map(read, list_children(arguments)))


def _make_reader(converters: Mapping[str, NodeConverter], read_child: NodeReader) -> NodeReader:
    def read_node(node: Node | None) -> Expr:
        try:
            return (
                convert(node, read_child)
                if node and (convert := converters.get(node.type))
                else None
            )
        except MALFORMED_NODE_ERRORS:
            return None

    return read_node


class Language:
    converters: Mapping[str, NodeConverter]
    """The converter to an expression for each syntax node type."""
    pattern_node_types: frozenset[str] = frozenset()
    """Nodes that bind every name inside them, such as the left side of `a, b = pair`."""
    constructor_name = ""
    is_dynamic = False
    """Variables change type, and any object may turn out to be a module."""
    has_runtime_definitions = False
    """Definitions are statements, and types are ordinary values."""
    has_implicit_self = False
    """A method may name the members of its class without a receiver."""
    has_method_namespace = False
    """A field and a method may have the same name."""
    has_explicit_exports = False
    has_extensions = False
    """Members may be declared outside their type."""
    is_structural = False
    """A type implements an interface by having its methods."""
    has_global_modules = False
    """Top-level modules can be named without an import."""
    imports_by_file_name = False
    """An import always names the file or directory, unless it comes from inside it."""
    transparent_types: frozenset[str] = frozenset()
    """Generic types that have the members of their argument."""
    opaque_types: frozenset[str] = frozenset()
    """Types that say nothing about a value."""
    global_tag: str | None = None
    """Marks a definition that other files may use without an import."""
    test_prefixes: tuple[str, ...] = ()
    """How the name of a function starts if the test runner takes it for a test."""

    def get_grammar(self, path: str) -> Grammar:
        """Return the tree-sitter grammar and query files for `path`."""
        raise NotImplementedError

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        """Return the bindings of a node captured as `@import`."""
        raise NotImplementedError

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        """Return the modules that an import may refer to. A None among them marks a guess."""
        raise NotImplementedError

    def find_submodule(self, layout: ProjectLayout, module: str, name: str) -> str | None:
        """Return the key of the submodule `name` of `module`, or None."""
        return None

    def get_module_key(self, path: str, package: str) -> str:
        """Return the module that the top-level names of `path` belong to."""
        return path

    def get_declared_name(self, layout: ProjectLayout, module: str) -> str:
        """Return the name that importing `module` binds, if the module declares one."""
        return ""

    def is_collected(self, path: str) -> bool:
        """Return whether the test runner looks for tests in this file of the test tree."""
        return True

    def is_builtin(self, name: str) -> bool:
        """Return whether `name` is available without an import."""
        return True

    def is_missing_member(self, type_name: str, member: str) -> bool:
        """Return whether the built-in type `type_name` is known not to have `member`."""
        return False

    def can_be_global(self, name: str, *, in_script: bool) -> bool:
        """Return whether an unbound `name` could still be defined in another file."""
        return False

    def get_aliased_name(self, value: Expr) -> str:
        """Return the name that a binding with this `value` is an alias of."""
        return get_last_name(value)

    def parse_tag(self, node: Node) -> str:
        """Return the tag for a decorator or modifier node."""
        return get_text(node).rpartition(".")[2]

    def rewrite_unsupported_syntax(self, content: bytes) -> bytes:
        """Rewrite the valid syntax that the grammar rejects, preserving offsets."""
        return content

    def convert_to_utf8(self, content: bytes) -> bytes:
        """Return `content` as UTF-8."""
        return content

    @cached_property
    def read_expr(self) -> NodeReader:
        """A function that converts a node to an expression, down to a fixed depth."""
        read = _make_reader({}, lambda node: None)
        for _ in range(_MAX_EXPRESSION_DEPTH):
            read = _make_reader(self.converters, read)
        return read

    def unpack_pattern(self, pattern: Node, value: Expr) -> Iterable[tuple[Node, Expr]]:
        """Return the names that `pattern` binds, each with its value."""
        if pattern.type in self.pattern_node_types:
            return [
                binding
                for child in list_children(pattern)
                for binding in self.unpack_pattern(child, None)
            ]
        return [(pattern, value)] if pattern.type.endswith("identifier") else []

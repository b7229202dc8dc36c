"""Rust: modules follow the files, and `Cargo.toml` names the project's own crates."""

import posixpath
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress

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
from mokata_graph.layout import ProjectLayout, iter_parent_directories, join_path

_DIRECTORY_MODULE_FILES = ("mod.rs", "lib.rs", "main.rs")
_CRATE_DIRECTORIES = ("tests", "examples", "benches", "bin")
_UNWRAP_METHODS = ("unwrap", "expect")
_TYPE_PRESERVING_METHODS = ("clone", "iter", "iter_mut", "into_iter")


def _convert_name(node: Node, read: NodeReader) -> Expr:
    return (
        (Op.OWN_TYPE, node.end_byte) if get_text(node) == "Self" else base.convert_name(node, read)
    )


def _convert_self(node: Node, read: NodeReader) -> Expr:
    next_node = node.next_sibling
    return (Op.OWN_MODULE if next_node and next_node.type == "::" else Op.SELF, node.end_byte)


def _build_call_expr(callee: Expr) -> Expr:
    if callee and callee[0] == Op.MEMBER:
        _, receiver, name = callee
        if name in _UNWRAP_METHODS:
            return (Op.UNWRAP, receiver)
        if name == "default" and get_last_name(receiver)[:1].isupper():
            return None if get_last_name(receiver) == "Default" else (Op.INSTANCE, receiver)
        if name in _TYPE_PRESERVING_METHODS:
            return tuple(receiver) if receiver else None
    return (Op.CALL, callee)


def _convert_call(node: Node, read: NodeReader) -> Expr:
    callee = read(node.child_by_field_name("function"))
    arguments = list_children(node.child_by_field_name("arguments") or node)
    is_new = callee and get_last_name(callee) == "new" and callee[0] == Op.MEMBER
    if callee and is_new and get_last_name(callee[1]) in Rust.transparent_types and arguments:
        return read(arguments[0])
    return _build_call_expr(callee)


def _convert_macro_token(node: Node, read: NodeReader) -> Expr:
    """Convert the path or method chain that ends at a token in a macro's arguments."""
    previous = node.prev_sibling
    if previous and previous.type in (".", "::"):
        return (Op.MEMBER, read(previous.prev_sibling), get_text(node))
    return _convert_name(node, read)


def _convert_identifier(node: Node, read: NodeReader) -> Expr:
    in_macro = node.parent and node.parent.type == "token_tree"
    return _convert_macro_token(node, read) if in_macro else _convert_name(node, read)


def _convert_token_tree(node: Node, read: NodeReader) -> Expr:
    previous = node.prev_sibling
    return _build_call_expr(read(previous)) if previous and previous.type == "identifier" else None


def _convert_generic_type(node: Node, read: NodeReader) -> Expr:
    arguments = [part for part in list_children(list_children(node)[-1]) if part.type != "lifetime"]
    return (Op.GENERIC, read(list_children(node)[0]), *map(read, arguments))


def _convert_trait_bounds(node: Node, read: NodeReader) -> Expr:
    return (Op.UNION, *map(read, list_children(node)))


_CONVERTERS: dict[str, NodeConverter] = {
    "identifier": _convert_identifier,
    "type_identifier": _convert_name,
    "token_tree": _convert_token_tree,
    "self": _convert_self,
    "super": lambda node, read: (Op.MEMBER, (Op.OWN_MODULE, node.end_byte), "super"),
    "crate": lambda node, read: (Op.IMPORT, "crate"),
    **dict.fromkeys(
        ("scoped_identifier", "scoped_type_identifier"), base.make_member_converter("path", "name")
    ),
    "try_expression": base.make_unary_converter(Op.UNWRAP),
    **dict.fromkeys(("dynamic_type", "abstract_type"), base.make_child_converter("trait")),
    **dict.fromkeys(
        ("parenthesized_expression", "unary_expression", "bounded_type"),
        base.make_child_converter(),
    ),
    "await_expression": base.make_child_converter(),
    "field_expression": base.make_member_converter("value", "field"),
    "call_expression": _convert_call,
    "generic_function": base.make_child_converter("function"),
    "generic_type_with_turbofish": base.make_child_converter("type"),
    "struct_expression": base.make_unary_converter(Op.NEW, "name"),
    "reference_expression": base.make_child_converter("value"),
    "reference_type": base.make_child_converter("type"),
    "index_expression": base.make_unary_converter(Op.INDEX),
    "array_type": base.make_unary_converter(Op.LIST, "element"),
    "generic_type": _convert_generic_type,
    "trait_bounds": _convert_trait_bounds,
    **base.make_constant_converters(Op.LITERAL, "string_literal integer_literal primitive_type"),
}


class Rust(Language):
    converters = _CONVERTERS
    pattern_node_types = split_names("tuple_pattern slice_pattern or_pattern captured_pattern")
    has_method_namespace = True
    has_extensions = True
    has_global_modules = True
    global_tag = "macro_rules!"
    transparent_types = split_names("Box Rc Arc Pin Ref RefMut MutexGuard Cow")

    def get_grammar(self, path: str) -> Grammar:
        return Grammar("tree_sitter_rust", "language", ("rust",))

    def unpack_pattern(self, pattern: Node, value: Expr) -> Iterable[tuple[Node, Expr]]:
        if pattern.type in ("mut_pattern", "ref_pattern", "reference_pattern", "field_pattern"):
            yield from self.unpack_pattern(list_children(pattern)[-1], value)
        elif pattern.type in ("tuple_struct_pattern", "struct_pattern"):
            variant, *fields = list_children(pattern)
            content = (Op.UNWRAP, value) if get_text(variant) in ("Some", "Ok") else None
            for child in fields:
                yield from self.unpack_pattern(child, content)
        elif pattern.type != "scoped_identifier":
            # In a pattern, a capital letter starts a variant and not a new name.
            is_pattern = pattern.parent and pattern.parent.type.endswith("pattern")
            if not (is_pattern and get_text(pattern)[:1].isupper()):
                yield from super().unpack_pattern(pattern, value)

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        if name := node.child_by_field_name("name"):
            return [ImportBinding(get_text(name), name, (Op.IMPORT, get_text(name)))]
        return self._parse_use_tree(list_children(node)[-1], ())

    def _parse_use_tree(self, node: Node, prefix: Expr) -> Iterable[ImportBinding]:
        if node.type == "use_list":
            for item in list_children(node):
                yield from self._parse_use_tree(item, prefix)
        elif node.type == "scoped_use_list":
            yield from self._parse_use_tree(
                list_children(node)[-1],
                self._convert_use_path(node.child_by_field_name("path"), prefix),
            )
        elif node.type == "use_wildcard":
            yield ImportBinding(
                STAR, node, self._convert_use_path(next(iter(list_children(node)), None), prefix)
            )
        else:
            path = node.child_by_field_name("path") if node.type == "use_as_clause" else node
            value = self._convert_use_path(path, prefix)
            name = get_text(node.child_by_field_name("alias")) or get_last_name(value)
            yield ImportBinding(name, path or node, value)

    def _convert_use_path(self, node: Node | None, prefix: Expr) -> Expr:
        if node is None:
            return prefix
        if node.type == "scoped_identifier":
            path = self._convert_use_path(node.child_by_field_name("path"), prefix)
            name = get_text(node.child_by_field_name("name"))
            return (Op.MEMBER, path, name) if path else (Op.IMPORT, f"::{name}")
        if node.type == "self":
            return prefix or (Op.OWN_MODULE, node.end_byte)
        return (Op.MEMBER, prefix, get_text(node)) if prefix else self.read_expr(node)

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        if module.startswith("::"):
            crate = layout.compute_once(_find_crates).get(module[2:])
            return (crate,) if crate else ()
        if module == "crate":
            *_, root = importer, *_iter_ancestor_modules(layout, importer)
            return (root,)
        return (_find_child_module(layout, importer, module),)

    def is_builtin(self, name: str) -> bool:
        """A constant that nothing binds was declared by a macro, such as `lazy_static!`."""
        return not name.isupper()

    def find_submodule(self, layout: ProjectLayout, module: str, name: str) -> str | None:
        return next(_iter_ancestor_modules(layout, module), None) if name == "super" else None


def _is_crate_root(path: str) -> bool:
    directory, name = posixpath.split(path)
    return name in ("lib.rs", "main.rs") or posixpath.basename(directory) in _CRATE_DIRECTORIES


def _find_child_module(layout: ProjectLayout, parent: str, name: str) -> str | None:
    directories = (parent.removesuffix(".rs"), posixpath.dirname(parent))
    files = (
        join_path(directory, name + suffix)
        for directory in directories
        for suffix in (".rs", "/mod.rs")
    )
    return next((file for file in files if file in layout.files), None)


def _iter_ancestor_modules(layout: ProjectLayout, path: str) -> Iterator[str]:
    """Yield the files of the modules above `path`, up to the root of its crate."""
    for directory in () if _is_crate_root(path) else iter_parent_directories(path):
        candidates = (
            f"{directory}.rs",
            *(join_path(directory, name) for name in _DIRECTORY_MODULE_FILES),
        )
        parent = next((file for file in candidates if file in layout.files), path)
        if parent != path:
            yield parent
            if _is_crate_root(parent):
                return


def _find_crates(layout: ProjectLayout) -> dict[str, str]:
    crates = {}
    for library in (path for path in layout.files if f"/{path}".endswith("/src/lib.rs")):
        manifest = layout.read_file(library.removesuffix("src/lib.rs") + "Cargo.toml") or ""
        with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
            tables = tomllib.loads(manifest)
            name = tables["lib" if "name" in tables.get("lib", ()) else "package"]["name"]
            crates[str(name).replace("-", "_")] = library
    return crates


LANGUAGE = Rust()

"""Go: a package is a directory, and `go.mod` says which import paths are the project's own."""

import posixpath
import re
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
from mokata_graph.layout import ProjectLayout, join_path


def _convert_call(node: Node, read: NodeReader) -> Expr:
    function = node.child_by_field_name("function")
    arguments = list_children(node.child_by_field_name("arguments") or node)
    if get_text(function) in ("new", "make") and arguments:
        return (Op.NEW, read(arguments[0]))
    return (Op.CALL, read(function))


def _convert_map_type(node: Node, read: NodeReader) -> Expr:
    return (Op.LIST, read(node.child_by_field_name("value")))


_CONVERTERS: dict[str, NodeConverter] = {
    **dict.fromkeys(("identifier", "type_identifier", "package_identifier"), base.convert_name),
    **dict.fromkeys(
        # Of several results, the first is the one that a type is inferred for.
        split_names("""pointer_type parenthesized_expression parenthesized_type parameter_list
            type_elem type_constraint"""),
        base.make_child_converter(),
    ),
    "parameter_declaration": base.make_child_converter("type"),
    "selector_expression": base.make_member_converter("operand", "field"),
    "qualified_type": base.make_member_converter("package", "name"),
    "call_expression": _convert_call,
    "unary_expression": base.make_child_converter("operand"),
    "composite_literal": base.make_unary_converter(Op.NEW, "type"),
    "type_assertion_expression": base.make_unary_converter(Op.INSTANCE, "type"),
    "index_expression": base.make_unary_converter(Op.INDEX, "operand"),
    "generic_type": base.convert_generic_type,
    "slice_type": base.make_unary_converter(Op.LIST, "element"),
    "array_type": base.make_unary_converter(Op.LIST, "element"),
    "variadic_parameter_declaration": base.make_unary_converter(Op.LIST, "type"),
    "map_type": _convert_map_type,
    **base.make_constant_converters(
        Op.LITERAL, "interpreted_string_literal raw_string_literal int_literal"
    ),
}


class Go(Language):
    converters = _CONVERTERS
    pattern_node_types = split_names("expression_list")
    has_extensions = True
    is_structural = True
    opaque_types = split_names("any")
    test_prefixes = ("Test", "Fuzz", "Example")

    def get_grammar(self, path: str) -> Grammar:
        return Grammar("tree_sitter_go", "language", ("go",))

    def rewrite_unsupported_syntax(self, content: bytes) -> bytes:
        """The grammar requires a line break after the last declaration."""
        return content if content.endswith(b"\n") else content + b"\n"

    def parse_imports(self, node: Node) -> Iterable[ImportBinding]:
        path = get_text(node.child_by_field_name("path")).strip('"`')
        default_name = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2].removeprefix("go-")
        name = get_text(node.child_by_field_name("name")) or default_name
        yield ImportBinding(STAR if name == "." else name, node, (Op.IMPORT, path))

    def get_module_key(self, path: str, package: str) -> str:
        # An external test package shares its directory with the package that it tests.
        return posixpath.dirname(path) + ("/_test" if package.endswith("_test") else "")

    def is_collected(self, path: str) -> bool:
        return path.endswith("_test.go")

    def get_declared_name(self, layout: ProjectLayout, module: str) -> str:
        return layout.compute_once(_collect_package_names).get(module, "")

    def resolve_import(
        self, layout: ProjectLayout, importer: str, module: str
    ) -> tuple[str | None, ...]:
        module_directories = layout.compute_once(_find_module_directories)
        for name in sorted(module_directories, key=len, reverse=True):
            directory = join_path(module_directories[name], module[len(name) + 1 :])
            if f"{module}/".startswith(f"{name}/") and directory in layout.directories:
                return (directory,)
        guesses = [
            f
            for f in layout.directories
            if f and not module_directories and module.endswith(f"/{f}")
        ]
        return (max(guesses, key=len), None) if guesses else ()


def _collect_package_names(layout: ProjectLayout) -> dict[str, str]:
    return {
        posixpath.dirname(path): package
        for path, package in layout.files.items()
        if path.endswith(".go") and package != "main" and not package.endswith("_test")
    }


def _find_module_directories(layout: ProjectLayout) -> dict[str, str]:
    directories = {}
    for directory in sorted(layout.directories, reverse=True):
        manifest = layout.read_file(join_path(directory, "go.mod")) or ""
        if match := re.search(r'^\s*module\s+"?([^\s"]+)', manifest, re.MULTILINE):
            directories[match[1]] = directory
    return directories


LANGUAGE = Go()

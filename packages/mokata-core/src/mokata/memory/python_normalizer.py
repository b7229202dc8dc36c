"""Normalize Python code through its AST, without docstrings and with imports as package names."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache

_DEFINITION_TYPES = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORT_TYPES = (ast.Import, ast.ImportFrom)


class PythonParseError(Exception):
    """The code is broken, too new for this Python, or nested too deeply."""


def normalize_python_source(text: str, names: list[str]) -> str | None:
    """Return the normalized module, or the definitions of the dotted name in `names`."""
    try:
        return _unparse_definitions(*_parse_module(text), names)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise PythonParseError from None


def _unparse_definitions(module: ast.Module, packages: list[str], names: list[str]) -> str | None:
    if not names:
        return f"{packages}\n{ast.unparse(module)}"
    matches = [
        (path, node) for path, node in _iter_definitions(module, []) if path[-len(names) :] == names
    ]
    min_depth = min((len(path) for path, _ in matches), default=0)
    return "\n".join(ast.unparse(node) for path, node in matches if len(path) == min_depth) or None


def _iter_definitions(scope: ast.AST, prefix: list[str]) -> Iterator[tuple[list[str], ast.AST]]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, _DEFINITION_TYPES):
            yield [*prefix, node.name], node
            if isinstance(node, ast.ClassDef):
                yield from _iter_definitions(node, [*prefix, node.name])
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
            yield from (([*prefix, n.id], node) for n in names if isinstance(n.ctx, ast.Store))
        elif isinstance(node, ast.stmt | ast.excepthandler):
            yield from _iter_definitions(node, prefix)


@lru_cache(maxsize=16)
def _parse_module(text: str) -> tuple[ast.Module, list[str]]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    packages = sorted(
        {name.partition(".")[0] for node in module.body for name in _list_imported_modules(node)}
    )
    for scope in ast.walk(module):
        if isinstance(scope, (ast.Module, *_DEFINITION_TYPES)):
            body = scope.body if ast.get_docstring(scope) is None else scope.body[1:]
            scope.body = [
                statement for statement in body if not isinstance(statement, _IMPORT_TYPES)
            ]
    return module, packages


def _list_imported_modules(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [] if node.level else [node.module or ""]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []

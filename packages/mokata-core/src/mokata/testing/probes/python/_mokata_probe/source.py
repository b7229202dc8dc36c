"""Analyze the line that raised, to determine whether any value in it came from project code."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType, ModuleType
from typing import Any

STANDARD_LIBRARY = os.path.dirname(os.__file__)
# Through these, a test can run project code without naming it.
INDIRECT_MODULES = {
    "subprocess",
    "importlib",
    "runpy",
    "urllib",
    "http",
    "socket",
    "asyncio",
    "pkgutil",
}
INDIRECT_CALLS = {"system", "popen", "exec", "eval", "__import__"}
UNKNOWN = object()


@lru_cache(maxsize=32)
def parse_file(file: str) -> ast.Module:
    """Return the AST of `file`, or an empty module if it cannot be parsed."""
    try:
        with open(file, "rb") as source:
            return ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return ast.parse("")


def list_used_attributes(file: str, module: str) -> list[str]:
    """Return the names that `file` imports from `module` or accesses on it."""
    aliases, names = {module}, []
    for node in ast.walk(parse_file(file)):
        if isinstance(node, ast.ImportFrom) and node.module == module:
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.alias) and node.name == module:
            aliases.add(node.asname or module)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in aliases:
            names.append(node.attr)
    return names


def list_star_imports(file: str) -> list[str]:
    """Return the modules that `file` imports with `*`."""
    imports = (node for node in parse_file(file).body if isinstance(node, ast.ImportFrom))
    return [node.module or "" for node in imports if node.names[0].name == "*"]


def is_stdlib_value(value: object) -> bool:
    """Return whether `value` belongs to the standard library, outside `INDIRECT_MODULES`."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    module = sys.modules.get(name or "")
    if module is None or name.partition(".")[0] in INDIRECT_MODULES:
        return False
    file = getattr(module, "__file__", None)
    if file is None:
        return name in sys.builtin_module_names
    return bool(file.startswith(STANDARD_LIBRARY)) and "site-packages" not in file


@lru_cache(maxsize=32)
def list_functions(file: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Return every function definition in `file`."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    return [node for node in ast.walk(parse_file(file)) if isinstance(node, kinds)]


def contains_line(node: Any, line: int) -> bool:
    """Return whether `line` is within `node`."""
    return bool(getattr(node, "lineno", line + 1) <= line <= node.end_lineno)


class RaiseSite:
    """A line of a running function or module."""

    def __init__(self, frame: FrameType, line: int) -> None:
        self.frame = frame
        self.line = line
        self.file = frame.f_code.co_filename
        enclosing = [node for node in list_functions(self.file) if contains_line(node, line)]
        self.body = enclosing[0].body if enclosing else parse_file(self.file).body
        self.values = {**vars(builtins), **frame.f_globals, **frame.f_locals}

    def iter_nodes(self) -> Iterator[ast.AST]:
        """Yield every node of the enclosing function or module."""
        return (node for statement in self.body for node in ast.walk(statement))

    def evaluate_node(self, node: ast.AST) -> Any:
        """Return the value of a dotted name. Nothing is called, so `Cart()` evaluates to `Cart`."""
        if isinstance(node, ast.Name):
            return self.values.get(node.id, UNKNOWN)
        if isinstance(node, ast.Attribute):
            owner = self.evaluate_node(node.value)
            return UNKNOWN if owner is UNKNOWN else getattr(owner, node.attr, UNKNOWN)
        constructor = self.evaluate_node(node.func) if isinstance(node, ast.Call) else None
        return constructor if isinstance(constructor, type) else UNKNOWN

    def list_callees(self) -> list[Any]:
        """Return the objects that are called on this line."""
        calls = [
            n for n in self.iter_nodes() if isinstance(n, ast.Call) and contains_line(n, self.line)
        ]
        return [self.evaluate_node(call.func) for call in calls]

    def list_owner_nodes(self, attribute: str) -> list[ast.expr]:
        """Return the expressions on this line on which `attribute` is accessed."""
        return [
            node.value
            for node in self.iter_nodes()
            if isinstance(node, ast.Attribute)
            and node.attr == attribute
            and contains_line(node, self.line)
        ]

    def find_owner(self, attribute: str) -> Any:
        """Return the object on which this line accesses `attribute`, or `UNKNOWN`."""
        values = [self.evaluate_node(node) for node in self.list_owner_nodes(attribute)]
        return next((owner for owner in values if owner is not UNKNOWN), UNKNOWN)

    def is_owner_independent(self, attribute: str) -> bool:
        """Return whether an object on which `attribute` is accessed is independent of
        project code.
        """
        return any(self.is_independent(owner, set()) for owner in self.list_owner_nodes(attribute))

    def is_independent(self, expression: ast.AST, seen: set[str]) -> bool:
        """Return whether `expression` uses only literals and the standard library."""
        for node in ast.walk(expression):
            if getattr(node, "attr", getattr(node, "id", "")) in INDIRECT_CALLS:
                return False
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                name = getattr(node, "module", None) or node.names[0].name
                if not is_stdlib_value(sys.modules.get(name)):
                    return False
            if isinstance(node, ast.Name) and not self.is_independent_name(node.id, seen):
                return False
        return True

    def is_independent_name(self, name: str, seen: set[str]) -> bool:
        """Return whether every value assigned to `name` is independent of project code."""
        if name in seen:
            return True
        seen.add(name)
        assigned_values = [
            node.value
            for node in self.iter_nodes()
            if isinstance(node, ast.Assign) and name in (getattr(t, "id", "") for t in node.targets)
        ]
        if assigned_values:
            return all(self.is_independent(value, seen) for value in assigned_values)
        return is_stdlib_value(self.values.get(name))

    def is_independent_failure(self) -> bool:
        """Return whether the function raises unconditionally, or before it uses project code."""
        executed = [statement for statement in self.body if statement.lineno <= self.line]
        if executed and isinstance(executed[-1], ast.Raise):
            return True
        code = self.frame.f_code
        fixtures = set(code.co_varnames[: code.co_argcount]) - {"self"}
        return (
            bool(executed) and not fixtures and all(self.is_independent(s, set()) for s in executed)
        )

"""Find every name that keeps a file from loading. Python itself stops at the first."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from traceback import walk_tb
from types import ModuleType
from typing import Any

from .failures import describe_exception, is_project_file, list_defining_files
from .source import list_used_attributes, parse_file


def find_load_errors(error: BaseException, root: str) -> list[dict[str, Any]]:
    """Retry each import of the failed file separately, and of the helpers that it was importing."""
    load_errors = []
    examined = set()
    pending = [error]
    for failure in pending:
        for frame, line in walk_tb(failure.__traceback__):
            file = os.path.abspath(frame.f_code.co_filename)
            if (
                frame.f_code.co_name != "<module>"
                or file in examined
                or not is_test_file(file, root)
            ):
                continue
            examined.add(file)
            checker = ImportChecker(file, frame.f_globals.get("__package__") or "", root)
            load_errors += checker.check_file() + checker.check_statement(line, failure)
            pending += checker.errors
    return load_errors


def is_test_file(file: str, root: str) -> bool:
    """Only test files are retried: running project code's lazy imports may have side effects."""
    name = os.path.realpath(file)[len(root) :].lower()
    return is_project_file(file, root) and any(word in name for word in ("test", "spec", "check"))


def list_free_names(file: str) -> list[str]:
    """Return the names in `file` that only an `import *` can have bound."""
    used: set[str] = set()
    bound = set(dir(builtins))
    for node in ast.walk(parse_file(file)):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        else:
            bound.update(getattr(node, field, "") for field in ("name", "asname", "arg"))
    return sorted(used - bound)


def iter_unconditional_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Skip `if` and `try` blocks, whose imports may be expected to fail or never run."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.If, ast.Try)):
            yield child
            yield from iter_unconditional_nodes(child)


class ImportChecker:
    def __init__(self, file: str, package: str, root: str) -> None:
        self.file = file
        self.package = package
        self.root = root
        self.errors: list[BaseException] = []
        self.bindings: dict[str, object] = {}

    def check_file(self) -> list[dict[str, Any]]:
        """Return the load errors of the file's imports, and of attributes of the imported names."""
        load_errors = []
        for node in iter_unconditional_nodes(parse_file(self.file)):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                load_errors += [self.check_import(node, alias) for alias in node.names]
        for node in ast.walk(parse_file(self.file)):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                load_errors.append(self.check_attribute(node))
        return [load_error for load_error in load_errors if load_error]

    def check_statement(self, line: int, error: BaseException) -> list[dict[str, Any]]:
        """A failed non-import statement at `line` affects the tests that use what it defines."""
        for statement in parse_file(self.file).body:
            is_import = isinstance(statement, (ast.Import, ast.ImportFrom))
            if not is_import and line <= (statement.end_lineno or 0):
                name_nodes = (n for n in ast.walk(statement) if isinstance(n, ast.Name))
                names = [name.id for name in name_nodes if isinstance(name.ctx, ast.Store)]
                names = [statement.name] if hasattr(statement, "name") else names
                return [
                    self.build_load_error(
                        names, line, describe_exception(error, self.root), is_top_level=True
                    )
                ]
            if line <= (statement.end_lineno or 0):
                break
        return []

    def build_load_error(
        self, names: list[str], line: int, failure: object, is_top_level: bool
    ) -> dict[str, Any]:
        """Return one entry of the `gaps` field of an `unloaded` event."""
        return {
            "file": self.file,
            "names": names,
            "line": line,
            "fault": failure,
            "top": is_top_level,
        }

    def check_import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> dict[str, Any]:
        """Import `alias`, and return its load error, or an empty dict."""
        name = alias.asname or alias.name
        module, member = alias.name, ""
        if isinstance(node, ast.ImportFrom):
            module, member = "." * node.level + (node.module or ""), alias.name
        try:
            self.bindings[name] = self.import_member(module, member)
        except BaseException as error:
            self.errors.append(error)
            failure = describe_exception(error, self.root)
            failure["frames"].insert(0, [self.file, node.lineno])
            if failure["kind"] == "import":
                failure["attributes"] = list_used_attributes(self.file, failure["name"])
            names = list_free_names(self.file) if name == "*" else [name.rpartition(".")[2]]
            return self.build_load_error(names, node.lineno, failure, not node.col_offset)
        if isinstance(node, ast.Import) and not alias.asname:
            top_package = name.partition(".")[0]
            self.bindings[top_package] = sys.modules.get(top_package)
        return {}

    def import_member(self, module: str, member: str) -> object:
        """Return `member` of `module`, or the module itself if `member` is "" or "*"."""
        loaded = import_module(module, self.package or None)
        if member in ("", "*"):
            return loaded
        __import__(loaded.__name__, fromlist=[member])
        if not hasattr(loaded, member):
            message = f"cannot import name '{member}' from '{loaded.__name__}'"
            raise ImportError(message, name=loaded.__name__)
        return getattr(loaded, member)

    def resolve_expression(self, node: ast.expr) -> object:
        """Return the imported object that the dotted name `node` denotes, or None."""
        if isinstance(node, ast.Attribute):
            owner = self.resolve_expression(node.value)
            return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
        return self.bindings.get(node.id) if isinstance(node, ast.Name) else None

    def check_attribute(self, node: ast.Attribute) -> dict[str, Any]:
        """Return a load error if a project module or class lacks the attribute, else an
        empty dict.
        """
        owner = self.resolve_expression(node.value)
        if not isinstance(owner, (ModuleType, type)) or node.attr in dir(owner):
            return {}
        owners = list_defining_files(owner)
        if not any(is_project_file(file, self.root) for file in owners) or hasattr(
            owner, node.attr
        ):
            return {}
        failure = {
            "kind": "member",
            "message": f"{owner.__name__} has no attribute '{node.attr}'",
            "frames": [[self.file, node.lineno]],
            "owners": owners,
            "self_made": True,
        }
        return self.build_load_error([node.attr], node.lineno, failure, is_top_level=False)

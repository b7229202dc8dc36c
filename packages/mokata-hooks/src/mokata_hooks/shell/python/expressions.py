"""Evaluate the expressions that edit scripts use. No code of the program is ever run."""

import ast
import operator
import os
from collections.abc import Callable
lazy from typing import Any

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.python.values import (
    DottedName,
    FilePath,
    build_partial_text,
    convert_to_text,
    format_template,
    is_known,
    join_paths,
)
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN

COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}


class ExpressionEvaluator(ast.NodeVisitor):
    """`visit` returns the value of an expression."""

    def __init__(self, call: Call, argv: list[str]) -> None:
        self.call = call
        self.argv = argv
        self.names: dict[str, object] = {"__name__": "__main__", "__file__": argv[0]}

    def visit(self, node: ast.AST) -> object:
        self.call.findings.consume()
        value = super().visit(node)
        return UNKNOWN if isinstance(value, str | list) and len(value) > MAX_TEXT_LENGTH else value

    def generic_visit(self, node: ast.AST) -> object:
        # What is inside may or may not be evaluated, as in a comprehension.
        self.call.findings.conditional_depth += 1
        values = [self.visit(child) for child in ast.iter_child_nodes(node)]
        self.call.findings.conditional_depth -= 1
        return build_partial_text(*values)

    def visit_Lambda(self, node: ast.Lambda) -> object:
        return UNKNOWN

    def visit_Constant(self, node: ast.Constant) -> object:
        if isinstance(node.value, bytes):
            return node.value.decode() if node.value.isascii() else UNKNOWN
        return node.value if isinstance(node.value, str | int | None) else UNKNOWN

    def visit_Name(self, node: ast.Name) -> object:
        return self.names.get(node.id, DottedName(node.id))

    def visit_List(self, node: ast.List | ast.Tuple) -> object:
        return [self.visit(item) for item in node.elts]

    visit_Tuple = visit_List

    def visit_Dict(self, node: ast.Dict) -> object:
        keys = [convert_to_text(self.visit(key)) if key else UNKNOWN for key in node.keys]
        return dict(zip(keys, map(self.visit, node.values), strict=True))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> object:
        return "".join(convert_to_text(self.visit(part)) for part in node.values)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> object:
        value = self.visit(node.value)
        return value if node.conversion < 0 and not node.format_spec else build_partial_text(value)

    def visit_Attribute(self, node: ast.Attribute) -> object:
        owner = self.visit(node.value)
        if isinstance(owner, DottedName):
            dotted = f"{owner.dotted}.{node.attr}"
            return self.argv if dotted == "sys.argv" else DottedName(dotted)
        if not isinstance(owner, FilePath):
            return UNKNOWN
        directory, name = os.path.split(owner.text)
        stem, suffix = os.path.splitext(name)
        parts = {"parent": FilePath(directory or "."), "name": name, "stem": stem, "suffix": suffix}
        return parts.get(node.attr, UNKNOWN) if UNKNOWN not in owner.text else UNKNOWN

    def visit_BinOp(self, node: ast.BinOp) -> object:
        return self.apply_operator(self.visit(node.left), node.op, self.visit(node.right))

    def apply_operator(self, left: object, operator_node: ast.operator, right: object) -> object:
        if isinstance(operator_node, ast.Div) and FilePath in (type(left), type(right)):
            return FilePath(join_paths(left, right))
        if isinstance(operator_node, ast.Mod) and isinstance(left, str):
            return format_template(left, "%s", right if isinstance(right, list) else [right])
        if isinstance(left, int) and isinstance(right, int):
            return {ast.Add: left + right, ast.Sub: left - right}.get(type(operator_node), UNKNOWN)
        if isinstance(operator_node, ast.Add) and isinstance(left, str) and isinstance(right, str):
            return left + right
        if (
            isinstance(operator_node, ast.Add)
            and isinstance(left, list)
            and isinstance(right, list)
        ):
            return left + right
        return build_partial_text(left, right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> object:
        value = self.visit(node.operand)
        if isinstance(node.op, ast.Not) and is_known(value):
            return not value
        return -value if isinstance(node.op, ast.USub) and isinstance(value, int) else UNKNOWN

    def visit_BoolOp(self, node: ast.BoolOp) -> object:
        value = None
        for operand in node.values:
            value = self.visit(operand)
            if not is_known(value):
                return UNKNOWN
            if bool(value) == isinstance(node.op, ast.Or):
                break
        return value

    def visit_IfExp(self, node: ast.IfExp) -> object:
        condition = self.visit(node.test)
        if is_known(condition):
            return self.visit(node.body if condition else node.orelse)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> object:
        values = [self.visit(child) for child in (node.left, *node.comparators)]
        compare = COMPARISONS.get(type(node.ops[0]))
        try:
            return compare(*values) if compare and is_known(values) else UNKNOWN
        except TypeError:
            return UNKNOWN

    def visit_Slice(self, node: ast.Slice) -> object:
        bounds = [child and self.visit(child) for child in (node.lower, node.upper, node.step)]
        return slice(*bounds) if is_known(bounds) else UNKNOWN

    def visit_Subscript(self, node: ast.Subscript) -> object:
        container: Any = self.visit(node.value)
        index = self.visit(node.slice)
        if isinstance(container, dict):
            return container.get(convert_to_text(index), UNKNOWN) if is_known(index) else UNKNOWN
        try:
            return container[index] if is_known(container) else build_partial_text(container)
        except TypeError, LookupError, ValueError:
            return build_partial_text(container)

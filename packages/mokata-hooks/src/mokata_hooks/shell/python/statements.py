"""Simulate the statements of an inline Python program."""

import ast
import warnings
lazy from collections.abc import Iterator
lazy from typing import Any

from mokata_hooks.shell.budget import LimitExceededError
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.python import calls
from mokata_hooks.shell.python.expressions import ExpressionEvaluator
from mokata_hooks.shell.python.pure import Keywords
from mokata_hooks.shell.python.values import DottedName, OpenFile, build_partial_text, is_known
from mokata_hooks.shell.state import MAX_PROGRAM_LENGTH, UNKNOWN, JumpSignal

_UNKNOWN_NAME = "__mokata_unknown__"


def simulate_python_source(call: Call, source: str, argv: list[str]) -> str:
    """Simulate the program `source`, and return the known parts of its output."""
    if len(source) > MAX_PROGRAM_LENGTH:
        raise LimitExceededError(
            f"its Python program is longer than {MAX_PROGRAM_LENGTH} characters"
        )
    call.shell = call.shell.fork()
    stdout = call.files.create_pipe(UNKNOWN)
    call.findings.python_stdout = OpenFile(stdout, appends=True)
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = _parse_source(source)
        except SyntaxError, ValueError:
            return UNKNOWN  # Python runs no part of such a program.
        _StatementInterpreter(call, argv).run_scope(tree.body)
    return call.files.read(stdout)


def _parse_source(source: str) -> ast.Module:
    """Parse `source`, in which UNKNOWN may stand inside a string or for an expression."""
    tree = ast.parse(source.replace(UNKNOWN, _UNKNOWN_NAME))
    for node in ast.walk(tree) if UNKNOWN in source else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.replace(_UNKNOWN_NAME, UNKNOWN)
        elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            node.value = node.value.replace(_UNKNOWN_NAME.encode(), UNKNOWN.encode())
    return tree


class _StatementInterpreter(ExpressionEvaluator):
    def run_block(self, body: list[ast.stmt]) -> None:
        for statement in body:
            self.visit(statement)

    def run_scope(self, body: list[ast.stmt], catches: tuple[str, ...] = ()) -> JumpSignal | None:
        """Run a block that can be left early, and return the jump that left it."""
        findings = self.call.findings
        conditional_depth = findings.conditional_depth
        try:
            self.run_block(body)
        except JumpSignal as jump:
            if catches and jump.kind not in catches:
                raise
            return jump
        finally:
            findings.conditional_depth = conditional_depth
        return None

    def run_conditionally(self, body: list[ast.stmt]) -> None:
        before = dict(self.names)
        lists = [(value, value[:]) for value in before.values() if isinstance(value, list)]
        self.call.findings.conditional_depth += 1
        jump = self.run_scope(body)
        # After a conditional `continue` or `return`, the rest is conditional too.
        self.call.findings.conditional_depth -= jump is None
        for name, old in before.items():
            if self.names.get(name) is not old:
                self.names[name] = build_partial_text(old, self.names.get(name))
        for value, old_items in lists:
            if list(map(id, value)) != list(map(id, old_items)):
                value.append(UNKNOWN)

    def assign(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(value, list | tuple) or len(value) != len(target.elts):
                value = [build_partial_text(value)] * len(target.elts)
            for element, item in zip(target.elts, value, strict=True):
                self.assign(element, item)
        elif isinstance(target, ast.Attribute) and target.attr == "stdout":
            self.call.findings.python_stdout = value
        elif isinstance(target, ast.Subscript):
            self._assign_item(target, value)

    def _assign_item(self, target: ast.Subscript, value: object) -> None:
        container = self.visit(target.value)
        index: Any = self.visit(target.slice)
        if isinstance(container, list):
            try:
                container[index] = value
            except TypeError, LookupError, ValueError:
                container.append(build_partial_text(value))
            return
        root: ast.expr = target
        while isinstance(root, ast.Subscript):
            root = root.value
        self.assign(root, build_partial_text(self.visit(root), value))

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> object:
        value = self.visit(node.value) if node.value else UNKNOWN
        self.assign(node.target, value)
        return value

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        value = self.apply_operator(self.visit(node.target), node.op, self.visit(node.value))
        self.assign(node.target, value)

    def visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            container = self.visit(target.value) if isinstance(target, ast.Subscript) else None
            if isinstance(container, list):
                container.append(UNKNOWN)

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Import(self, node: ast.Import) -> None:
        self.names.update(
            {element.asname: DottedName(element.name) for element in node.names if element.asname}
        )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for element in node.names:
            self.names[element.asname or element.name] = DottedName(f"{node.module}.{element.name}")
            if (node.module, element.name) == ("pathlib", "*"):
                self.names["Path"] = DottedName("pathlib.Path")

    def visit_FunctionDef(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> None:
        self.names[node.name] = node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_With(self, node: ast.With) -> None:
        for item in node.items:
            value = self.visit(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, value)
        # Under a mock, `open` may open nothing.
        is_mocked = any(
            "patch" in ast.unparse(item.context_expr).split("(")[0] for item in node.items
        )
        (self.run_conditionally if is_mocked else self.run_block)(node.body)

    def visit_Try(self, node: ast.Try) -> None:
        raised = self.run_scope(node.body + node.orelse, ("raise",))
        for handler in node.handlers if raised else ():
            self.run_conditionally(handler.body)
        self.run_block(node.finalbody)
        if raised and not node.handlers:
            raise raised

    def visit_If(self, node: ast.If) -> None:
        condition = self.visit(node.test)
        if is_known(condition):
            self.run_block(node.body if condition else node.orelse)
        else:
            self.run_conditionally(node.body)
            self.run_conditionally(node.orelse)

    def visit_While(self, node: ast.While) -> None:
        self.run_conditionally(node.body)

    def _iter_items(self, source: ast.expr) -> Iterator[object]:
        items = self.visit(source)
        if isinstance(items, OpenFile):
            items = calls.simulate_method_call(self.call, items, "readlines", [], {})
        known_items: list[object] = list(items) if isinstance(items, list | dict) else [UNKNOWN]
        return self.call.findings.budget.sample(known_items, UNKNOWN)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> object:
        if len(node.generators) > 1:
            return self.generic_visit(node)
        source = node.generators[0]
        outer, self.names = self.names, dict(self.names)
        results = []
        for item in self._iter_items(source.iter):
            self.assign(source.target, item)
            conditions = [self.visit(condition) for condition in source.ifs]
            if not is_known(conditions):
                results += [self.generic_visit(ast.Expression(node.elt)), UNKNOWN]
            elif all(conditions):
                results.append(self.visit(node.elt))
        self.names = outer
        return results

    visit_GeneratorExp = visit_ListComp

    def visit_For(self, node: ast.For) -> None:
        for item in self._iter_items(node.iter):
            self.assign(node.target, item)
            if item == UNKNOWN:
                self._run_unknown_iterations(node.body)
                continue
            jump = self.run_scope(node.body, ("break", "continue"))
            if jump and jump.kind == "break":
                return
        self.run_block(node.orelse)

    def _run_unknown_iterations(self, body: list[ast.stmt]) -> None:
        findings = self.call.findings
        conditional_depth = findings.conditional_depth
        self.run_conditionally(body)
        findings.conditional_depth = conditional_depth

    def visit_Break(self, node: ast.Break | ast.Continue) -> None:
        raise JumpSignal(type(node).__name__.lower())

    visit_Continue = visit_Break

    def visit_Return(self, node: ast.Return) -> None:
        raise JumpSignal("return", self.visit(node.value) if node.value else None)

    def visit_Raise(self, node: ast.Raise) -> None:
        if node.exc:
            self.visit(node.exc)
        self._raise_if_certain()

    def visit_Assert(self, node: ast.Assert) -> None:
        condition = self.visit(node.test)
        if is_known(condition) and not condition:
            self._raise_if_certain()

    def _raise_if_certain(self) -> None:
        """A check with an unknown result is assumed to pass, as the program's author expects."""
        if not self.call.findings.conditional_depth:
            raise JumpSignal("raise")

    def visit_Call(self, node: ast.Call) -> object:
        callee, name = node.func, ""
        if isinstance(callee, ast.Attribute):
            name, callee = callee.attr, callee.value
        owner = self.visit(callee)
        args = [self.visit(arg) for arg in node.args]
        kwargs = {element.arg or "": self.visit(element.value) for element in node.keywords}
        if isinstance(owner, DottedName):
            dotted = f"{owner.dotted}.{name}" if name else owner.dotted
            if dotted in ("sys.exit", "exit", "quit"):
                self._raise_if_certain()
            return calls.simulate_function_call(self.call, dotted, args, kwargs)
        if isinstance(owner, ast.FunctionDef) and not name:
            return self._call_user_function(owner, args, kwargs)
        return calls.simulate_method_call(self.call, owner, name, args, kwargs)

    def _call_user_function(
        self, function: ast.FunctionDef, args: list[object], kwargs: Keywords
    ) -> object:
        outer = self.names
        parameters = [element.arg for element in function.args.args]
        defaults = zip(
            parameters[::-1], map(self.visit, function.args.defaults[::-1]), strict=False
        )
        bindings = dict(defaults) | dict(zip(parameters, args, strict=False)) | kwargs
        # The function is UNKNOWN inside itself, which stops recursion.
        self.names = outer | {function.name: UNKNOWN} | bindings
        jump = self.run_scope(function.body, ("return",))
        self.names = outer
        has_single_return = (
            sum(isinstance(element, ast.Return) for element in ast.walk(function)) == 1
        )
        result = jump.value if jump else None
        return result if has_single_return else build_partial_text(result)

"""Extracts the parameter cases of a Python test, so that adding one does not change the test."""

import ast

from mokata.testing.analysis.units import CodeUnit
from mokata.testing.languages.python.normalizer import (
    FunctionNode,
    PythonNormalizer,
    get_dotted_name,
    get_last_name,
    list_parameters,
    list_string_constants,
    walk_scope,
)


def get_literal_rows(node: ast.AST | None) -> list[ast.expr] | None:
    """Return the rows of a list, tuple, set or dict literal, or None for any other node."""
    match node:
        case ast.List() | ast.Tuple() | ast.Set():
            return node.elts
        case ast.Dict() if all(node.keys):
            pairs = zip(node.keys, node.values, strict=True)
            # A duplicate key replaces its earlier row.
            rows = {ast.dump(key): ast.Tuple([key, value]) for key, value in pairs if key}
            return list(rows.values())
    return None


class CaseExtractor:
    def __init__(self, unit: CodeUnit, normalizer: PythonNormalizer, path: str) -> None:
        self.parametrized_names: set[str] = set()  # These parameters are not fixtures.
        self._unit = unit
        self._normalizer = normalizer
        self._path = path
        self._table_count = 0

    def _add_rows(self, rows: list[ast.expr], is_unpacked: bool) -> None:
        self._table_count += 1
        for row in rows:
            normalizer = PythonNormalizer(self._path)
            self._unit.cases.append(
                f"{self._table_count}:{normalizer.normalize(_list_row_values(row, is_unpacked))}"
            )
            self._unit.case_references.merge(normalizer.references)

    def extract_from_decorators(self, node: FunctionNode | ast.ClassDef) -> None:
        """Extract the cases of `parametrize`, `fixture(params=...)` and `parameterized`."""
        for call in node.decorator_list:
            if not isinstance(call, ast.Call):
                continue
            options = {keyword.arg: keyword.value for keyword in call.keywords}
            match get_last_name(call):
                case "parametrize":
                    self._extract_parametrize(call, options)
                case "fixture" if "params" in options:
                    self._extract_table(options["params"], is_unpacked=False)
                case "expand" | "parameterized" if call.args:
                    self._extract_table(call.args[0], is_unpacked=True)
                case _:
                    continue
            self._normalizer.replacements.update(
                {keyword: "" for keyword in call.keywords if keyword.arg == "ids"}
            )

    def extract_from_loops(self, node: FunctionNode) -> None:
        """Extract the rows of each top-level loop that asserts on every row."""
        for loop in node.body:
            if not (isinstance(loop, ast.For) and _is_case_loop(loop)):
                continue
            table: ast.AST = loop.iter
            if isinstance(table, ast.Call) and get_last_name(table) == "items" and not table.args:
                table = table.func.value if isinstance(table.func, ast.Attribute) else table
            if isinstance(table, ast.Name):
                table = _find_table_definition(node, table) or loop
            self._extract_table(table, is_unpacked=not isinstance(loop.target, ast.Name))

    def _extract_parametrize(self, call: ast.Call, options: dict[str | None, ast.expr]) -> None:
        positional = dict(zip(("argnames", "argvalues"), call.args, strict=False))
        names = positional.get("argnames") or options.get("argnames")
        values = positional.get("argvalues") or options.get("argvalues")
        if names and (name_strings := list_string_constants([names])):
            name_list = ",".join(name_strings).replace(",", " ").split()
            self._normalizer.replacements[names] = ",".join(name_list)
            if "indirect" not in options:
                self.parametrized_names.update(name_list)
        if values:
            is_single = isinstance(names, ast.Constant) and "," not in str(names.value).strip(", ")
            self._extract_table(values, is_unpacked=not is_single)

    def _extract_table(self, table: ast.AST, *, is_unpacked: bool) -> None:
        if (rows := get_literal_rows(table)) is not None:
            self._add_rows(rows, is_unpacked)
            self._normalizer.replacements[table] = "<cases>"
        elif isinstance(table, ast.Name):
            self._normalizer.references.tables.add(table.id)
            self._normalizer.replacements[table] = table.id


def _list_row_values(row: ast.expr, is_unpacked: bool) -> list[ast.AST]:
    """A row's values and marks, without its id. Its brackets matter unless it is unpacked."""
    if isinstance(row, ast.Call) and get_dotted_name(row) in ("pytest.param", "param"):
        return [*row.args, *(keyword for keyword in row.keywords if keyword.arg != "id")]
    return list(row.elts) if is_unpacked and isinstance(row, ast.Tuple | ast.List) else [row]


def _is_case_loop(loop: ast.For) -> bool:
    """Return whether `loop` checks each row, without accumulating or exiting early."""
    nodes = list(walk_scope(loop.body))
    if any(isinstance(node, ast.Break | ast.Return | ast.AugAssign) for node in nodes):
        return False
    return any(
        isinstance(node, ast.Assert)
        or (
            isinstance(node, ast.Call)
            and get_last_name(node).lstrip("_").startswith(("assert", "subTest", "raises", "check"))
        )
        for node in nodes
    )


def _find_table_definition(function: FunctionNode, name: ast.Name) -> ast.AST | None:
    """A local list that only its loop uses, or the name itself if it is not local."""
    uses = [
        node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == name.id
    ]
    if len(uses) == 1:
        return None if name.id in {node.arg for node in list_parameters(function.args)} else name
    for statement in function.body if len(uses) == 2 else ():
        match statement:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value) if (
                target in uses and get_literal_rows(value) is not None
            ):
                return value
    return None

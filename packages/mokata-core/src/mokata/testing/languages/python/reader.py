"""Reads a Python file into units."""

import ast
import re
from collections.abc import Iterator, Sequence

from mokata.testing.analysis.units import CodeUnit, FileUnit, ImportLink, References, UnitRole
from mokata.testing.languages.python.cases import CaseExtractor, get_literal_rows
from mokata.testing.languages.python.effects import iter_side_effects
from mokata.testing.languages.python.naming import CollectionPatterns
from mokata.testing.languages.python.normalizer import (
    FunctionNode,
    PythonNormalizer,
    get_dotted_name,
    get_last_name,
    is_noop_statement,
    iter_import_bindings,
    list_parameters,
    list_string_constants,
    normalize_import,
    walk_scope,
)
from mokata.testing.languages.python.syntax_fallback import parse_python_source

# Names that pytest or unittest look for in a module or a class.
_FRAMEWORK_NAME_PATTERN = re.compile(
    r"(setup|teardown)(_(module|function|class|method))?$|async(SetUp|TearDown)$"
    r"|(setUp|tearDown)(Module|Class|TestData)?$"
    r"|pytest_(?!plugins$)|pytestmark$|collect_ignore(_glob)?$|load_tests$|__test__$"
)
# Hooks that apply to the entire session, from a conftest.py in any directory.
_SESSION_HOOK_PATTERN = re.compile(
    r"pytest_(collection(_modifyitems)?|runtestloop|runtest_protocol|sessionfinish|cmdline_main)"
)
_TEST_CASE_INTERNALS = frozenset({"run", "debug", "failureException", "fail", "doCleanups"})
_IGNORED_NAMES = frozenset({"__all__", "__author__", "__doc__", "__version__", "maxDiff"})
_PROCESS_SETTINGS = ("os.environ", "environ", "sys.path", "sys.dont_write_bytecode")

Guards = tuple[ast.expr | str, ...]


def read_python_units(file: FileUnit, text: str, patterns: CollectionPatterns) -> None:
    """Parse `text` and add its units to `file`."""
    _ScopeReader(file, file.path, patterns).read_statements(parse_python_source(text).body)


class _ScopeReader:
    """Reads the statements of a module or of a class."""

    def __init__(self, owner: CodeUnit, path: str, patterns: CollectionPatterns) -> None:
        self._patterns = patterns
        self._owner = owner
        self._path = path
        self._is_class = owner.role is UnitRole.GROUP
        self._local_objects: set[str] = set()  # Names of objects that this scope made itself.
        self._functions: dict[str, FunctionNode] = {}
        self._definitions: dict[str, list[CodeUnit]] = {}

    def read_statements(self, body: Sequence[ast.stmt]) -> None:
        for node, guards in _flatten_statements(body, ()):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._read_import(node, guards)
                continue
            normalizer = PythonNormalizer(self._path)
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            unit = CodeUnit(
                UnitRole.DEFINITION,
                "",
                "",
                first_line,
                node.end_lineno or first_line,
                normalizer.references,
            )
            if isinstance(node, ast.ClassDef):
                self._read_class(unit, node, normalizer)
            elif isinstance(node, FunctionNode):
                self._read_function(unit, node, normalizer)
            else:
                self._read_statement(unit, node, normalizer)
            if guards:
                unit.normalized_form = (
                    f"if{normalizer.normalize(list(guards))}{unit.normalized_form}"
                )
            self._add_unit(
                unit, is_redefinition=not guards and isinstance(node, FunctionNode | ast.ClassDef)
            )

    def _add_unit(self, unit: CodeUnit, *, is_redefinition: bool) -> None:
        is_plain = unit.role is UnitRole.DEFINITION and not unit.fixture_name
        if is_plain and any(map(self._is_implicit, unit.bound_names)):
            unit.role = UnitRole.PATCH if self._is_session_hook(unit.name) else UnitRole.IMPLICIT
        previous_units = self._definitions.setdefault(unit.name, [])
        if previous_units and unit.role is not UnitRole.IMPORT:
            if is_redefinition and unit.name not in unit.references.names and unit.name != "_":
                for shadowed in previous_units:
                    self._owner.members.remove(shadowed)
                previous_units.clear()
            elif unit.role is UnitRole.DEFINITION:
                # The order of redefinitions decides which one applies.
                unit.normalized_form = f"again{len(previous_units)}:{unit.normalized_form}"
        if unit.bound_names == (unit.name,) and unit.role is not UnitRole.IMPORT:
            previous_units.append(unit)
        self._owner.add_member(unit)

    def _is_session_hook(self, name: str) -> bool:
        is_plugin = not (
            self._path.endswith("conftest.py") or self._patterns.matches_file(self._path)
        )
        return bool(_SESSION_HOOK_PATTERN.fullmatch(name)) or (
            is_plugin and name.startswith("pytest_")
        )

    def _is_implicit(self, name: str) -> bool:
        if self._is_class and (name in _TEST_CASE_INTERNALS or name.startswith("__")):
            return name not in _IGNORED_NAMES
        return bool(_FRAMEWORK_NAME_PATTERN.match(name))

    def _read_import(self, node: ast.Import | ast.ImportFrom, guards: Guards) -> None:
        for name, link in iter_import_bindings(node, self._path):
            normalizer = PythonNormalizer(self._path)
            normalizer.references.links.append(link)
            normalized_form = normalize_import(name, link) + (
                normalizer.normalize(list(guards)) if guards else ""
            )
            role = (
                UnitRole.IMPLICIT
                if link.member and _FRAMEWORK_NAME_PATTERN.match(name)
                else UnitRole.IMPORT
            )
            last_line = node.end_lineno or node.lineno
            self._local_objects.discard(name)
            self._owner.add_member(
                CodeUnit(
                    role,
                    name,
                    normalized_form,
                    node.lineno,
                    last_line,
                    normalizer.references,
                    bound_names=(name,),
                )
            )

    def _read_class(self, unit: CodeUnit, node: ast.ClassDef, normalizer: PythonNormalizer) -> None:
        unit.role, unit.name, unit.bound_names = UnitRole.GROUP, node.name, (node.name,)
        CaseExtractor(unit, normalizer, self._path).extract_from_decorators(node)
        unit.normalized_form = normalizer.normalize_class_header(node)
        unit.bases = tuple(get_dotted_name(base) for base in node.bases)
        unit.last_line = max([node.lineno, *(base.end_lineno or 0 for base in node.bases)])
        self._local_objects.add(node.name)
        _ScopeReader(unit, self._path, self._patterns).read_statements(node.body)

    def _read_function(
        self, unit: CodeUnit, node: FunctionNode, normalizer: PythonNormalizer
    ) -> None:
        unit.name, unit.bound_names = node.name, (node.name,)
        self._local_objects.add(node.name)
        self._functions[node.name] = node
        self._read_fixture(unit, node)
        extractor = CaseExtractor(unit, normalizer, self._path)
        extractor.extract_from_decorators(node)
        if self._patterns.matches_function(node.name) and not unit.fixture_name:
            unit.role = UnitRole.TEST
            extractor.extract_from_loops(node)
        parameter_names = [parameter.arg for parameter in list_parameters(node.args)]
        code = normalizer.normalize_function(node, skip_self=parameter_names[:1] == ["self"])
        unit.body_names = frozenset(unit.references.names - normalizer.header_names)
        unit.normalized_form = code if unit.role is UnitRole.TEST else f"{node.name}:{code}"
        if unit.role is UnitRole.TEST or unit.fixture_name:
            unit.references.fixtures |= (
                set(parameter_names) - extractor.parametrized_names - {"self", "cls"}
            )
        elif _is_marker_only_hook(node):
            unit.bound_names = ()
        elif owners := self._find_registries(node):
            self._owner.add_member(_build_attachment(unit, owners))
        if "getfixturevalue" in unit.references.attributes:
            unit.case_references.fixtures |= unit.case_references.strings

    def _read_fixture(self, unit: CodeUnit, node: FunctionNode) -> None:
        for decorator in node.decorator_list:
            if not get_last_name(decorator).endswith("fixture"):
                continue
            keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
            options = {keyword.arg: keyword.value for keyword in keywords}
            names = list_string_constants([options["name"]]) if "name" in options else []
            unit.fixture_name = names[0] if names else node.name
            if "autouse" in options and getattr(options["autouse"], "value", True):
                unit.role = UnitRole.IMPLICIT

    def _find_registries(self, node: FunctionNode) -> tuple[str, ...]:
        """The objects of this file that a function is registered on, as in `@app.route`."""
        names = (get_dotted_name(decorator).partition(".") for decorator in node.decorator_list)
        return tuple(
            root for root, dot, _ in names if dot and root in self._local_objects - {node.name}
        )

    def _read_statement(self, unit: CodeUnit, node: ast.stmt, normalizer: PythonNormalizer) -> None:
        nodes = list(walk_scope([node]))
        assigned = {
            child.id
            for child in nodes
            if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load)
        }
        assigned |= {
            child.name for child in nodes if isinstance(child, FunctionNode | ast.ClassDef)
        }
        value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
        is_alias = isinstance(value, ast.Name | ast.Attribute | ast.Subscript) or (
            value is not None and get_last_name(value) in ("import_module", "__import__")
        )
        self._local_objects = (
            self._local_objects - assigned if is_alias else self._local_objects | assigned
        )
        mutated = self._classify_effects(unit, nodes)
        unit.bound_names = tuple(sorted(assigned | mutated))
        unit.name = unit.name or (unit.bound_names[0] if unit.bound_names else "statement")
        if value and len(assigned) == 1 and not mutated:
            self._read_constant(unit, value, normalizer)
        unit.normalized_form = normalizer.normalize(node)
        if self._is_class and isinstance(node, ast.AnnAssign) and self._owner.normalized_form:
            unit.normalized_form += (
                f"{unit.name}:{normalizer.normalize(node.annotation)}"  # It may be a field.
            )

    def _read_constant(self, unit: CodeUnit, value: ast.expr, normalizer: PythonNormalizer) -> None:
        if unit.name == "pytest_plugins":
            unit.references.links += [
                ImportLink(module, "*") for module in list_string_constants([value])
            ]
        elif (rows := get_literal_rows(value)) is not None and not self._is_implicit(unit.name):
            unit.is_table = True
            for row in rows:
                row_normalizer = PythonNormalizer(self._path)
                unit.cases.append(row_normalizer.normalize(row))
                unit.case_references.merge(row_normalizer.references)
            normalizer.replacements[value] = type(value).__name__

    def _classify_effects(self, unit: CodeUnit, nodes: list[ast.AST]) -> set[str]:
        """Mark `unit` as implicit if it has external effects. Return the local names it mutates."""
        mutated = set()
        for target, is_patching in iter_side_effects(nodes, self._functions):
            root = target.partition(".")[0]
            if root in self._local_objects and "." in target and not target.endswith(".start"):
                mutated.add(root)
            elif unit.role is not UnitRole.PATCH:
                is_patch = is_patching and not target.startswith(_PROCESS_SETTINGS)
                unit.role, unit.name = (
                    UnitRole.PATCH if is_patch else UnitRole.IMPLICIT,
                    target.strip("."),
                )
        return mutated


def _flatten_statements(
    body: Sequence[ast.stmt], guards: Guards
) -> Iterator[tuple[ast.stmt, Guards]]:
    """Yield each statement, with the conditions under which it runs."""
    for node in body:
        if isinstance(node, ast.If):
            if not _is_main_check(node.test):
                yield from _flatten_statements(node.body, (*guards, node.test))
            yield from _flatten_statements(node.orelse, (*guards, "not", node.test))
        elif isinstance(node, ast.Try):
            yield from _flatten_statements(
                [*node.body, *node.orelse, *node.finalbody], (*guards, "try")
            )
            for handler in node.handlers:
                yield from _flatten_statements(
                    handler.body, (*guards, "except", handler.type or "")
                )
        elif not is_noop_statement(node):
            yield node, guards


def _is_main_check(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _is_marker_only_hook(node: FunctionNode) -> bool:
    return node.name == "pytest_configure" and all(
        is_noop_statement(statement)
        or (isinstance(statement, ast.Expr) and _is_marker_registration(statement.value))
        for statement in node.body
    )


def _is_marker_registration(node: ast.expr) -> bool:
    is_call = isinstance(node, ast.Call) and get_last_name(node) == "addinivalue_line"
    return is_call and list_string_constants(getattr(node, "args", [])[:1]) == ["markers"]


def _build_attachment(function: CodeUnit, owners: tuple[str, ...]) -> CodeUnit:
    references = References()
    references.merge(function.references)
    lines = function.first_line, function.last_line
    return CodeUnit(
        UnitRole.ATTACHMENT,
        function.name,
        function.normalized_form,
        *lines,
        references,
        bound_names=owners,
    )

"""Normalizes Python code to a form that formatters and the Python version do not change."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from mokata.testing.analysis.units import ImportLink, References

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)
# `str` is the source text of a t-string's field, which a formatter may rewrite.
_IGNORED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_params", "simple", "str"})
_FIXTURE_CALLS = frozenset({"usefixtures", "getfixturevalue", "lazy_fixture", "lf"})
_REFLECTION_CALLS = frozenset({"getattr", "setattr", "hasattr", "delattr", "object", "patch"})
# Other decorators may read annotations, as those of web and command-line frameworks do.
_UNTYPED_DECORATOR_PATTERN = re.compile(
    r"pytest|mark|fixture|patch|mock|skip|unittest|method$|property|contextmanager|given|param"
)


def get_dotted_name(node: ast.AST) -> str:
    """Return `a.b.c` for `a.b(x).c[0]`."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def get_last_name(node: ast.AST) -> str:
    """Return the last component of the dotted name of `node`."""
    return get_dotted_name(node).rpartition(".")[2]


def list_string_constants(nodes: Iterable[ast.AST]) -> list[str]:
    """Return every string constant in `nodes`, at any depth."""
    constants = (
        child for node in nodes for child in ast.walk(node) if isinstance(child, ast.Constant)
    )
    return [child.value for child in constants if isinstance(child.value, str)]


def iter_import_bindings(
    node: ast.Import | ast.ImportFrom, path: str
) -> Iterator[tuple[str, ImportLink]]:
    """Yield each name that `node` binds, with its link. Relative modules resolve from the root."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield alias.asname or alias.name.partition(".")[0], ImportLink(alias.name)
            continue
        package = path.split("/")[: -node.level] if node.level else []
        module = ".".join(filter(None, [*package, node.module]))
        yield alias.asname or alias.name, ImportLink("." * bool(node.level) + module, alias.name)


def normalize_import(name: str, link: ImportLink) -> str:
    """Return the normalized form of an import that binds `name`."""
    module = link.module
    if module.startswith("."):
        module = module.rpartition(".src.")[2].lstrip(".")
    if not link.member and module.partition(".")[0] == name:
        return f"import {name}"
    return f"import {name}={'.'.join(filter(None, [module, link.member]))}"


def walk_scope(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes of one scope. A nested scope is yielded but not entered."""
    stack = list(roots)
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, _SCOPES):
            stack.extend(ast.iter_child_nodes(node))


def list_parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Return every parameter of `arguments`, in declaration order."""
    rest = [arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [*arguments.posonlyargs, *arguments.args, *filter(None, rest)]


def is_noop_statement(node: ast.AST) -> bool:
    """Return whether `node` is a docstring, `...` or `pass`."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


class PythonNormalizer:
    """Normalizes the code of one unit, and collects its references."""

    def __init__(self, path: str) -> None:
        self.references = References()
        self.replacements: dict[ast.AST, str] = {}
        # Names in a function's decorators and defaults.
        self.header_names: set[str] = set()
        self._path = path
        # Per scope, the normalized name of each local. It is empty until the first occurrence.
        self._scopes: list[dict[str, str]] = []
        self._local_count = 0
        self._is_in_class = False

    def normalize(self, node: object) -> str:
        """Return the normalized form of an AST node, a list of nodes or a constant."""
        if isinstance(node, list):
            return self._format_sequence(node)
        if not isinstance(node, ast.AST):
            return repr(node)
        if node in self.replacements:
            return self.replacements[node]
        handler = getattr(self, f"_normalize_{type(node).__name__.lower()}", None)
        return str(handler(node)) if handler else self._format_fields(node)

    def normalize_function(self, node: FunctionNode, *, skip_self: bool = False) -> str:
        """Return the normalized form of a function, without its name."""
        keeps_annotations = not all(
            _UNTYPED_DECORATOR_PATTERN.search(get_dotted_name(child))
            for child in node.decorator_list
        )
        keeps_annotations = keeps_annotations and not node.name.startswith("test")
        header = self.normalize_decorators(node) + self.normalize(
            [*node.args.defaults, *node.args.kw_defaults]
        )
        if not self._scopes:
            self.header_names = set(self.references.names)
        parameters = list_parameters(node.args)
        signature = [
            "*" * (child is node.args.vararg)
            + "**" * (child is node.args.kwarg)
            + child.arg
            + (self.normalize(child.annotation) if keeps_annotations and child.annotation else "")
            for child in (parameters[1:] if skip_self else parameters)
        ]
        scope = self._build_scope(node.body) | {child.arg: child.arg for child in parameters}
        keyword = "async" if isinstance(node, ast.AsyncFunctionDef) else "def"
        return f"{keyword}{header}({','.join(signature)}){self._format_in_scope(scope, node.body)}"

    def normalize_decorators(self, node: FunctionNode | ast.ClassDef) -> str:
        """Return the normalized form of the decorators of `node`."""
        return self.normalize([_unwrap_empty_call(decorator) for decorator in node.decorator_list])

    def normalize_class_header(self, node: ast.ClassDef) -> str:
        """Return the normalized decorators, bases and keywords, or "" if there are none."""
        bases = [base for base in node.bases if get_dotted_name(base) != "object"]
        if not (bases or node.keywords or node.decorator_list):
            return ""
        return f"class{self.normalize_decorators(node)}{self.normalize([*bases, *node.keywords])}"

    def _format_fields(self, node: ast.AST) -> str:
        parts = [
            f"{name}={self.normalize(value)}"
            for name in node._fields
            if name not in _IGNORED_FIELDS
            and (value := getattr(node, name, None)) not in (None, [])
        ]
        return f"{type(node).__name__}({','.join(parts)})"

    def _format_sequence(self, nodes: Sequence[object]) -> str:
        forms: list[str] = []
        import_forms: set[str] = set()
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                import_forms.update(self._iter_import_forms(node))
            elif not (isinstance(node, ast.AST) and is_noop_statement(node)):
                forms += [*sorted(import_forms), self.normalize(node)]
                import_forms.clear()
        return f"[{','.join(filter(None, [*forms, *sorted(import_forms)]))}]"

    def _iter_import_forms(self, node: ast.Import | ast.ImportFrom) -> Iterator[str]:
        for name, link in iter_import_bindings(node, self._path):
            self.references.links.append(link)
            yield normalize_import(name, link)

    def _build_scope(self, body: Sequence[ast.AST]) -> dict[str, str]:
        renamable: set[str] = set()
        preserved: set[str] = set()
        outer_names: set[str] = set()
        for node in walk_scope(body):
            match node:
                case ast.Name(id="locals" | "eval" | "exec"):
                    preserved.add("*")
                case ast.Name(id=name, ctx=ast.Store()) | ast.ExceptHandler(name=str(name)):
                    renamable.add(name)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    preserved.add(node.name)
                case ast.Import() | ast.ImportFrom():
                    preserved.update(name for name, _ in iter_import_bindings(node, self._path))
                case ast.Global() | ast.Nonlocal():
                    outer_names.update(node.names)
        return {
            name: name if name in preserved or "*" in preserved else ""
            for name in (renamable | preserved) - outer_names
        }

    def _format_in_scope(
        self, scope: dict[str, str], code: object, *, is_class: bool = False
    ) -> str:
        self._scopes.append(scope)
        was_in_class, self._is_in_class = self._is_in_class, is_class
        normalized_form = self.normalize(code)
        self._is_in_class = was_in_class
        self._scopes.pop()
        return normalized_form

    def _resolve_name(self, name: str) -> str:
        for scope in reversed(self._scopes):
            if name in scope:
                if not scope[name]:
                    self._local_count += 1
                    scope[name] = f"${self._local_count}"
                return scope[name]
        self.references.names.add(name)
        return name

    def _normalize_name(self, node: ast.Name) -> str:
        is_field = self._is_in_class and isinstance(node.ctx, ast.Store)
        return node.id if is_field else self._resolve_name(node.id)

    def _normalize_attribute(self, node: ast.Attribute) -> str:
        self.references.attributes.add(node.attr)
        self.references.qualified.add((get_last_name(node.value), node.attr))
        return f"{self.normalize(node.value)}.{node.attr}"

    def _normalize_constant(self, node: ast.Constant) -> str:
        if isinstance(node.value, str):
            self.references.strings.add(node.value)
        # Python refuses to write a very long integer in decimal.
        return hex(node.value) if type(node.value) is int else ascii(node.value)

    def _normalize_joinedstr(self, node: ast.JoinedStr) -> str:
        parts = [form for value in node.values if (form := self.normalize(value)) != "''"] or ["''"]
        is_plain = len(parts) == 1 and all(isinstance(value, ast.Constant) for value in node.values)
        return parts[0] if is_plain else f"f({','.join(parts)})"

    def _normalize_formattedvalue(self, node: ast.FormattedValue) -> str:
        return f"field{self.normalize([node.value, node.conversion, node.format_spec])}"

    _normalize_templatestr = _normalize_joinedstr
    _normalize_interpolation = _normalize_formattedvalue

    def _normalize_call(self, node: ast.Call) -> str:
        callee = get_last_name(node.func)
        if callee in _FIXTURE_CALLS:
            self.references.fixtures.update(list_string_constants(node.args))
        elif callee in _REFLECTION_CALLS:
            names = list_string_constants(node.args[:2])
            self.references.qualified.update((get_last_name(node.args[0]), name) for name in names)
            self.references.attributes.update(part for name in names for part in name.split("."))
        return f"{self.normalize(node.func)}({self.normalize([*node.args, *node.keywords])})"

    def _normalize_assign(self, node: ast.Assign) -> str:
        return f"{self.normalize(node.targets)}={self.normalize(node.value)}"

    def _normalize_annassign(self, node: ast.AnnAssign) -> str:
        if self._is_in_class:
            return self._format_fields(node)
        return f"{self.normalize([node.target])}={self.normalize(node.value)}" if node.value else ""

    def _normalize_typealias(self, node: ast.AST) -> str:
        name, value = (getattr(node, field) for field in ("name", "value"))
        return f"{self.normalize([name])}={self.normalize(value)}"

    def _normalize_delete(self, node: ast.Delete) -> str:
        groups = (
            target.elts if isinstance(target, ast.Tuple) else [target] for target in node.targets
        )
        return f"del{self.normalize([target for group in groups for target in group])}"

    def _normalize_excepthandler(self, node: ast.ExceptHandler) -> str:
        name = self._resolve_name(node.name) if node.name else ""
        return f"except({self.normalize(node.type)},{name},{self.normalize(node.body)})"

    def _normalize_nonlocal(self, node: ast.Nonlocal) -> str:
        return f"nonlocal({','.join(map(self._resolve_name, node.names))})"

    def _normalize_functiondef(self, node: FunctionNode) -> str:
        return f"{node.name}:{self.normalize_function(node)}"

    _normalize_asyncfunctiondef = _normalize_functiondef

    def _normalize_classdef(self, node: ast.ClassDef) -> str:
        header = self.normalize_class_header(node)
        return f"{node.name}:{header}{self._format_in_scope({}, node.body, is_class=True)}"

    def _normalize_lambda(self, node: ast.Lambda) -> str:
        parameters = list_parameters(node.args)
        defaults = self.normalize([*node.args.defaults, *node.args.kw_defaults])
        stars = "*" * bool(node.args.vararg) + "**" * bool(node.args.kwarg)
        scope = dict.fromkeys((parameter.arg for parameter in parameters), "")
        names = [ast.Name(parameter.arg, ast.Load()) for parameter in parameters]
        return f"lambda{stars}{defaults}{self._format_in_scope(scope, [*names, node.body])}"

    def _normalize_listcomp(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> str:
        first, *others = node.generators
        source = self.normalize(first.iter)
        result = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        scope = self._build_scope([generator.target for generator in node.generators])
        body = self._format_in_scope(
            scope, [first.target, first.is_async, first.ifs, others, result]
        )
        return f"{type(node).__name__}({source},{body})"

    _normalize_setcomp = _normalize_dictcomp = _normalize_generatorexp = _normalize_listcomp


def _unwrap_empty_call(decorator: ast.expr) -> ast.expr:
    match decorator:
        case ast.Call(args=[], keywords=[]) if get_dotted_name(decorator).startswith("pytest."):
            return decorator.func
    return decorator

"""Finds the import-time side effects of a statement."""

import ast
import re
from collections.abc import Iterator, Mapping

from mokata.testing.languages.python.normalizer import (
    FunctionNode,
    get_dotted_name,
    get_last_name,
    list_parameters,
    walk_scope,
)

_IGNORED_CALLS = frozenset({"print", "register_assert_rewrite", "basicConfig", "addinivalue_line"})
_PATCH_CALL_PATTERN = re.compile(
    r"(.*\.)?(setattr|delattr|setitem|__enter__|exec)|.*patch.*\.start"
    r"|os\._exit|(sys|pytest)\.exit|atexit\.register"
)
_IMPLICIT_CALL_PATTERN = re.compile(
    r"(?!.*mark)(.*\.)?(importorskip|skip)|globals\.(pop|update|clear)"
)


def iter_side_effects(
    nodes: list[ast.AST], functions: Mapping[str, FunctionNode]
) -> Iterator[tuple[str, bool]]:
    """Yield the target of each side effect, and whether the effect patches that target."""
    yield from _iter_direct_effects(nodes)
    for call in nodes:
        if isinstance(call, ast.Call) and (function := functions.get(get_dotted_name(call))):
            yield from ((target, True) for target in _iter_patched_targets(function))


def _iter_patched_targets(function: FunctionNode) -> Iterator[str]:
    nodes = list(walk_scope(function.body))
    names = (node for node in nodes if isinstance(node, ast.Name))
    local_names = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local_names |= {node.arg for node in list_parameters(function.args)}
    local_names |= {node.name for node in nodes if isinstance(node, FunctionNode | ast.ClassDef)}
    for target, is_patch in _iter_direct_effects(nodes):
        if is_patch and target.partition(".")[0] not in local_names:
            yield target


def _iter_direct_effects(nodes: list[ast.AST]) -> Iterator[tuple[str, bool]]:
    for node in nodes:
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                yield get_dotted_name(node) + ".", True
            case ast.Call(func=ast.Name(id="setattr" | "delattr"), args=[target, *_]):
                yield get_dotted_name(target) + ".", True
            case ast.Call() if _PATCH_CALL_PATTERN.fullmatch(get_dotted_name(node)):
                yield get_dotted_name(node), True
            case ast.Call() if _IMPLICIT_CALL_PATTERN.fullmatch(get_dotted_name(node)):
                yield get_dotted_name(node), False
            case ast.keyword(arg="autouse", value=ast.Constant(True)):
                yield "autouse", False
            case ast.Expr(value=ast.Call() as call) if get_last_name(call) not in _IGNORED_CALLS:
                if get_dotted_name(call) not in ("setattr", "delattr"):
                    yield get_dotted_name(call), get_dotted_name(call).startswith("sys.modules")
            case ast.Raise() | ast.Assert():
                yield type(node).__name__.lower(), False

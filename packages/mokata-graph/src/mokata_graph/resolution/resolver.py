"""The resolver that all languages share. It is lazy, and caches results for one query."""

from collections.abc import Callable, Hashable
from typing import Any

from mokata_graph.facts import Expr, Op
from mokata_graph.resolution.codebase import Codebase
from mokata_graph.resolution.hierarchy import TypeHierarchy
from mokata_graph.resolution.inference import ValueInference
from mokata_graph.resolution.names import NameResolver
from mokata_graph.resolution.source_file import SourceFile
from mokata_graph.resolution.values import (
    UNBOUND_PREFIX,
    UNKNOWN,
    ExpectedKind,
    External,
    Referents,
    Value,
    Values,
    merge_alternatives,
)

# Keeps a long chain of inferences well inside Python's own limit on recursion.
_MAX_DEPTH = 60


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.names = NameResolver(self)
        self.hierarchy = TypeHierarchy(self)
        self.inference = ValueInference(self)
        self._cache: dict[Hashable, tuple[Any, ...]] = {}
        self._depth = 0

    def resolve_expr(
        self, file: SourceFile, expr: Expr, expected_kind: ExpectedKind = ExpectedKind.VALUE
    ) -> Referents:
        """Return what a name or member refers to, after following imports and exports."""
        if expr and expr[0] == Op.NAME:
            return self.names.resolve_name(file, expr[1], expr[2], expected_kind)
        if expr and expr[0] == Op.MEMBER:
            return self.resolve_member(
                file, self.inference.infer_values(file, expr[1]), expr[2], expected_kind
            )
        return self.inference.infer_values(file, expr)

    def resolve_member(
        self, file: SourceFile, receivers: Values, name: str, expected_kind: ExpectedKind
    ) -> Referents:
        """Return what the member `name` refers to on any of `receivers`."""
        if len(receivers) > 1:
            # Of `str | Text`, only one can be the receiver of a method that `str` does not have.
            receivers = (
                tuple(r for r in receivers if not _is_missing_member(file, r, name)) or receivers
            )
        return merge_alternatives(
            UNKNOWN
            if _is_undefined_name(file, receiver)
            else self.names.resolve_member(receiver, name, expected_kind)
            for receiver in receivers or UNKNOWN
        )

    def compute_once[T](
        self, key: Hashable, compute: Callable[[], tuple[T | None, ...]]
    ) -> tuple[T | None, ...]:
        """Cache `compute()` under `key`. A recursive request for `key` gets an empty tuple."""
        if key not in self._cache:
            if self._depth > _MAX_DEPTH:
                return UNKNOWN
            self._cache[key] = ()
            self._depth += 1
            try:
                self._cache[key] = compute()
            except RecursionError:
                self._cache[key] = UNKNOWN
            finally:
                self._depth -= 1
        return self._cache[key]


def _is_undefined_name(file: SourceFile, value: Value) -> bool:
    """A name that is neither bound nor built in could refer to anything."""
    if (
        not isinstance(value, External)
        or value.is_instance
        or not value.name.startswith(UNBOUND_PREFIX)
    ):
        return False
    return not file.language.is_builtin(value.name.removeprefix(UNBOUND_PREFIX).partition(".")[0])


def _is_missing_member(file: SourceFile, value: Value, member: str) -> bool:
    if not isinstance(value, External) or not value.is_instance:
        return False
    return file.language.is_missing_member(value.name.removeprefix(UNBOUND_PREFIX), member)

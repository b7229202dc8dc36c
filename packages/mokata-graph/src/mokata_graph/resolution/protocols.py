"""The interfaces through which the mutually recursive parts of the resolver call each other."""

from collections.abc import Callable, Hashable
from typing import Protocol

from mokata_graph.facts import Expr
from mokata_graph.resolution.codebase import Codebase
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import (
    Definition,
    ExpectedKind,
    External,
    Module,
    Referents,
    Value,
    Values,
)


class NamesProtocol(Protocol):
    def resolve_member(
        self, receiver: Value, name: str, expected_kind: ExpectedKind, /
    ) -> Referents: ...
    def resolve_main_export(self, module: Module, /) -> Referents: ...


class HierarchyProtocol(Protocol):
    def get_mro(self, owner: Definition, /) -> tuple[Definition | External | None, ...]: ...
    def find_owner(self, file: SourceFile, scope: int, /) -> Definition | None: ...
    def find_extension_members(self, owner: Definition, name: str, /) -> list[Binding]: ...


class InferenceProtocol(Protocol):
    def infer_values(self, file: SourceFile, expr: Expr, /) -> Values: ...
    def evaluate_referents(self, referents: Referents, /) -> Values: ...


class ResolverProtocol(Protocol):
    codebase: Codebase

    @property
    def names(self) -> NamesProtocol: ...
    @property
    def hierarchy(self) -> HierarchyProtocol: ...
    @property
    def inference(self) -> InferenceProtocol: ...
    def resolve_expr(
        self, file: SourceFile, expr: Expr, expected_kind: ExpectedKind = ..., /
    ) -> Referents: ...
    def compute_once[T](
        self, key: Hashable, compute: Callable[[], tuple[T | None, ...]], /
    ) -> tuple[T | None, ...]: ...

"""The abstract values of expressions. None is a value about which nothing is known."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from mokata_graph.languages.base import Language
from mokata_graph.resolution.source_file import Binding, SourceFile

_MAX_ALTERNATIVE_COUNT = 48


class ExpectedKind(IntEnum):
    """The kind that a name's context requires, in languages with separate namespaces."""

    VALUE = 0
    CALLEE = 1
    TYPE = 2


class Module(NamedTuple):
    language: Language
    key: str


class Definition(NamedTuple):
    """A function, class, namespace or object literal of the project."""

    file: SourceFile
    scope: int

    @property
    def kind(self) -> int:
        return self.file.scopes[self.scope].kind

    @property
    def name(self) -> str:
        return self.file.scopes[self.scope].name

    @property
    def tags(self) -> list[str]:
        return self.file.facts.tags.get(self.scope, [])


class Instance(NamedTuple):
    definition: Definition
    is_exact: bool = False
    """It comes from a constructor call, so it is not an instance of a subclass."""
    is_self: bool = False


class Subclass(NamedTuple):
    """A class or any of its subclasses, such as `cls`."""

    definition: Definition
    is_self: bool


class Super(NamedTuple):
    definition: Definition


class External(NamedTuple):
    """A value from outside the project."""

    name: str
    is_instance: bool = False
    is_exact: bool = False
    arguments: tuple[Values, ...] = ()
    """The type arguments of a container."""


Value = Module | Definition | Instance | Subclass | Super | External | None
Values = tuple[Value, ...]
Referent = Binding | Value
"""What a name refers to: its binding or, where it has none, its value."""
Referents = tuple[Referent, ...]

UNBOUND_PREFIX = "<global>."
"""The name prefix of an external value that no scope binds, such as a built-in."""
ATTRIBUTE_PREFIX = "<attribute>."
"""The name prefix of a member of an external object, whose value is unknown."""
UNKNOWN = (None,)
LITERAL = External("", is_instance=True, is_exact=True)


def merge_alternatives[T](groups: Iterable[Iterable[T | None]]) -> tuple[T | None, ...]:
    """Concatenate `groups` without duplicates. None replaces those past the maximum count."""
    merged = tuple(dict.fromkeys(chain.from_iterable(groups)))
    return (
        merged
        if len(merged) <= _MAX_ALTERNATIVE_COUNT
        else (*merged[:_MAX_ALTERNATIVE_COUNT], None)
    )

"""The language-independent model of test code: a file is a tree of units."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from mokata.digests import hash_json, hash_text
from mokata.records import Record
from mokata.testing.ids import format_test_id


class UnitRole(Enum):
    FILE = auto()
    TEST = auto()
    GROUP = auto()  # A class, describe block or module. Only its header is normalized.
    DEFINITION = auto()  # Affects the tests that reference it.
    IMPORT = auto()
    # Registered on a definition, like a route on an app. More may be added.
    ATTACHMENT = auto()
    IMPLICIT = auto()  # Affects every test in its scope, without a reference.
    PATCH = auto()  # Implicit, and also affects other files' tests in the same process.


class ImportLink(Record):
    """An import target. An empty `member` means the module itself, and `*` all its members."""

    module: str
    member: str = ""
    specifier: str = ""  # The module as written in the source, if different.


@dataclass(slots=True)
class References:
    """The names, strings and imports that some code refers to."""

    names: set[str] = field(default_factory=set)  # Free names only.
    attributes: set[str] = field(default_factory=set)
    qualified: set[tuple[str, str]] = field(default_factory=set)  # `a.b` as ("a", "b").
    strings: set[str] = field(default_factory=set)
    fixtures: set[str] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)  # Names used only as a list of cases.
    links: list[ImportLink] = field(default_factory=list)
    calls: set[tuple[str, int]] = field(default_factory=set)  # With the number of arguments.

    def merge(self, other: References) -> None:
        """Add the references of `other` to these."""
        self.names |= other.names
        self.attributes |= other.attributes
        self.qualified |= other.qualified
        self.strings |= other.strings
        self.fixtures |= other.fixtures
        self.tables |= other.tables
        self.links += other.links
        self.calls |= other.calls


@dataclass(eq=False)
class CodeUnit:
    """A test, a definition or a statement. `normalized_form` is its code without formatting."""

    role: UnitRole
    name: str
    normalized_form: str = ""
    first_line: int = 1
    last_line: int = 1
    references: References = field(default_factory=References)
    cases: list[str] = field(default_factory=list)  # Not in `normalized_form`.
    case_references: References = field(default_factory=References)
    is_table: bool = False  # A constant list, whose rows are in `cases`.
    bound_names: tuple[str, ...] = ()  # The names that resolve to this unit.
    fixture_name: str = ""
    arity: int = -1  # Parameter count of an overloadable method; -1 if unknown.
    body_names: frozenset[str] = frozenset()  # Resolved without the class scope.
    is_runnable: bool = True  # False for a class whose tests run only in its subclasses, if at all.
    bases: tuple[str, ...] = ()
    title_pattern: str = ""  # Matches the titles that a runner makes from `name`.
    parent: CodeUnit | None = None
    members: list[CodeUnit] = field(default_factory=list)

    def add_member(self, member: CodeUnit) -> CodeUnit:
        """Append `member`, set its parent and return it."""
        member.parent = self
        self.members.append(member)
        return member

    @cached_property
    def members_by_name(self) -> dict[str, list[CodeUnit]]:
        index: dict[str, list[CodeUnit]] = {}
        for member in self.members:
            for name in member.bound_names:
                index.setdefault(name, []).append(member)
        return index

    @cached_property
    def wildcard_imports(self) -> list[CodeUnit]:
        return [
            member for member in self.members_by_name.get("*", ()) if member.role is UnitRole.IMPORT
        ]

    @cached_property
    def implicit_members(self) -> list[CodeUnit]:
        return [
            member for member in self.members if member.role in (UnitRole.IMPLICIT, UnitRole.PATCH)
        ]

    @cached_property
    def file(self) -> FileUnit:
        if isinstance(self, FileUnit):
            return self
        assert self.parent is not None
        return self.parent.file

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self.parent is None:
            return ()
        is_nameless = self.role is UnitRole.GROUP and not self.name
        return self.parent.names if is_nameless else (*self.parent.names, self.name)

    @cached_property
    def hash(self) -> str:
        return compute_short_hash(self.normalized_form)

    @cached_property
    def case_hashes(self) -> tuple[str, ...]:
        return tuple(compute_short_hash(case) for case in self.cases)

    @cached_property
    def full_hash(self) -> str:
        """The hash of the normalized form and the cases."""
        return hash_json([self.hash, self.case_hashes]) if self.cases else self.hash

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal in two versions of a file only if the units are equivalent to all other code."""
        return (self.names, self.role, self.full_hash, *self.references.links)

    @cached_property
    def identifiers(self) -> set[str]:
        """Every name, attribute, table and fixture that the unit or its cases reference."""
        all_references = (self.references, self.case_references)
        return {
            name
            for references in all_references
            for name in (
                *references.names,
                *references.attributes,
                *references.tables,
                *references.fixtures,
            )
        }

    @property
    def strings(self) -> set[str]:
        return self.references.strings | self.case_references.strings

    @property
    def links(self) -> list[ImportLink]:
        return self.references.links + self.case_references.links

    @property
    def label(self) -> str:
        return format_test_id(self.file.path, self.names)

    @property
    def text(self) -> str:
        return "\n".join(self.file.lines[self.first_line - 1 : self.last_line])

    def iter_ancestors(self) -> Iterator[CodeUnit]:
        """Yield the enclosing groups, from the innermost to the file."""
        scope = self.parent
        while scope:
            yield scope
            scope = scope.parent

    def iter_descendants(self) -> Iterator[CodeUnit]:
        """Yield every nested unit, depth first."""
        for member in self.members:
            yield member
            yield from member.iter_descendants()


@dataclass(eq=False)
class FileUnit(CodeUnit):
    path: str = ""
    lines: list[str] = field(default_factory=list)
    is_parsed: bool = True  # If False, the file is compared as text.


class CollectedTest(Record):
    """A test as a runner collects it."""

    names: tuple[str, ...]
    # Several for a duplicate title or conditional definitions.
    bodies: tuple[CodeUnit, ...]
    scopes: tuple[CodeUnit, ...]  # The groups and files whose setup applies, nearest first.


def compute_short_hash(text: str) -> str:
    """Return the first 20 hexadecimal digits of the SHA-256 of `text`."""
    return hash_text(text)[:20]

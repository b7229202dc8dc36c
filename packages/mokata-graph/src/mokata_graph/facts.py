"""The data types of the facts stored for one file.

Facts never depend on another file, so an edit cannot make those of other files stale. They are
plain tuples and numbers because a large project has millions of them. A position is the byte offset
at which a name ends.
"""

from typing import Any, Final, NamedTuple

Expr = tuple[Any, ...] | None
"""An `Op` and its operands, or None for an expression about which nothing is known."""


class Op:
    NAME: Final = 0  # name, position
    MEMBER: Final = 1  # receiver, name
    CALL: Final = 2  # callee
    INSTANCE: Final = 3  # type: a value declared or cast to it
    NEW: Final = 4  # type: a value of exactly that type
    SELF: Final = 5  # position
    SUPER: Final = 6  # position
    OWN_TYPE: Final = 7  # position
    OWN_MODULE: Final = 8  # position
    IMPORT: Final = 9  # module as written
    SCOPE: Final = 10  # end and start of a function, class or object literal
    UNION: Final = 11  # alternatives...
    GENERIC: Final = 12  # type, arguments...
    LIST: Final = 13  # item
    ITERATE: Final = 14  # iterable
    INDEX: Final = 15  # subscripted value
    UNWRAP: Final = 16  # a promise, option or result
    LITERAL: Final = 17
    NULL: Final = 18  # None, null, nil


class ScopeKind:
    MODULE: Final = 0
    EXTENSION: Final = 1  # adds members to a type that is declared elsewhere
    NAMESPACE: Final = 2
    CLASS: Final = 3
    INTERFACE: Final = 4
    OBJECT: Final = 5
    FUNCTION: Final = 6
    LAMBDA: Final = 7  # a function that shares `this` with the code around it
    BLOCK: Final = 8


FUNCTION_SCOPES = (ScopeKind.FUNCTION, ScopeKind.LAMBDA)
TYPE_SCOPES = (ScopeKind.CLASS, ScopeKind.INTERFACE)
MEMBER_SCOPES = (*TYPE_SCOPES, ScopeKind.EXTENSION, ScopeKind.OBJECT)
TOP_LEVEL_SCOPES = (ScopeKind.MODULE, ScopeKind.NAMESPACE)
PUBLIC_SCOPES = (*TOP_LEVEL_SCOPES, *MEMBER_SCOPES)
"""The scope kinds whose names other files can use."""


class BindingKind:
    """How a name is bound. Where several captures bind one name, the lowest wins."""

    EXPORT: Final = 0
    IMPORT: Final = 1
    DEFINITION: Final = 2
    ALIAS: Final = 3  # of a type
    RECEIVER: Final = 4  # Python's first parameter
    FIELD: Final = 5  # assigned through `self`
    PARAMETER: Final = 6
    HOISTED: Final = 7  # a variable that belongs to the function, not to the block
    VARIABLE: Final = 8
    ASSIGNMENT: Final = 9  # to a variable that is declared elsewhere
    OUTER: Final = 10  # `global` and `nonlocal`
    NARROWED: Final = 11  # a type check; the row gives the position where it ends


class SiteRole:
    USE: Final = 0
    CALL: Final = 1
    IMPORT: Final = 2


NO_RECEIVER: Final = ()
"""The receiver of an unqualified name."""

Site = tuple[int, int, int, Expr]
"""Position, line, role and receiver."""

BindingRow = tuple[int, int, int, int, Expr, Expr, int]
"""Kind, position, line, where it takes effect, value, declared type, the scope that it opens."""

MODULE_EXPORTS = "module.exports"
STAR = "*"


class Scope(NamedTuple):
    kind: int
    start: int
    end: int
    body: int
    """Names before this position, such as default values, belong to the scope outside."""
    name: str
    type: Expr
    """What a function says that it returns, or what an extension extends."""
    parent: int


class FileFacts(NamedTuple):
    scopes: list[tuple[Any, ...]]
    bindings: dict[str, bytes]
    """Each name's rows are packed apart, so that a query unpacks only the names that it needs."""
    sites: dict[str, bytes]
    aliases: dict[str, list[str]]
    """For a name, the other names that are bound to it."""
    imports: list[tuple[int, int, Expr]]
    """Position, line and what is imported."""
    bases: dict[int, list[Expr]]
    returns: dict[int, list[Expr]]
    tags: dict[int, list[str]]
    """Decorators and modifiers."""
    branches: list[tuple[int, int, bool]]
    """Start and end of code that may not run, and whether it may run again."""
    package: str
    has_syntax_error: bool = False
    """Part of the file did not parse, so some of its sites may be missing."""


def get_last_name(expr: Expr) -> str:
    """Return `c` for `a.b.c`, or "" for an expression that is not a name."""
    if expr and expr[0] in (Op.NAME, Op.MEMBER):
        return str(expr[1 if expr[0] == Op.NAME else 2])
    return ""


def strip_type_arguments(expr: Expr) -> Expr:
    """Return `Box` for `Box[Item]`."""
    while expr and expr[0] == Op.GENERIC:
        expr = expr[1]
    return expr


def get_import_specifier(expr: Expr) -> str:
    """Return the module that `expr` is or belongs to, as written in its import, or ""."""
    while expr and expr[0] == Op.MEMBER:
        expr = expr[1]
    return expr[1] if expr and expr[0] == Op.IMPORT else ""


def build_site_expr(name: str, site: Site) -> Expr:
    """Build the name or member expression for `name` at `site`."""
    position, _, _, receiver = site
    return (Op.NAME, name, position) if receiver == NO_RECEIVER else (Op.MEMBER, receiver, name)


def find_innermost_scope(scopes: list[Scope], index: int, position: int) -> int:
    """Return the scope at `position`, given the `index` of the last one that starts before it."""
    index = max(index, 0)
    while index and scopes[index].end < position:
        index = scopes[index].parent
    return index

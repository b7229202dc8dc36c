"""A code graph query and its result, common to all providers."""

from collections.abc import Callable
from enum import StrEnum

from mokata.records import Record

ProgressCallback = Callable[[int, int], None]
"""Called with the count of indexed files and the total count of files to index."""


class QueryKind(StrEnum):
    DEFS = "defs"
    REFS = "refs"
    CALLERS = "callers"
    CALLEES = "callees"
    IMPLEMENTERS = "implementers"
    IMPORTS = "imports"
    BLAST_RADIUS = "blast_radius"


class Confidence(StrEnum):
    RESOLVED = "resolved"
    POSSIBLE = "possible"


class QueryStatus(StrEnum):
    FOUND = "found"
    """The target is known. With no references, nothing refers to it."""
    AMBIGUOUS = "ambiguous"
    UNKNOWN = "unknown-symbol"
    NOT_INDEXED = "not-indexed"


class GraphQuery(Record):
    kind: QueryKind
    target: str
    """`name`, `Class.method`, `path::name` or `path::Class.method`. For some kinds, a path."""
    depth: int = 2
    limit: int = 50
    """The page size. Zero requests all results."""
    offset: int = 0


class CodeReference(Record):
    """One site in the code."""

    path: str
    line: int
    symbol: str
    """The enclosing definition. For defs, callees and implementers, the matched one."""
    snippet: str
    confidence: Confidence
    depth: int = 1
    reaches: str = ""
    """In a blast radius, the symbol through which this site is affected."""


class QueryResult(Record, keys={"is_truncated": "truncated", "is_degraded": "degraded"}):
    kind: QueryKind
    target: str
    backend: str
    status: QueryStatus
    references: tuple[CodeReference, ...] = ()
    total: int = 0
    is_truncated: bool = False
    next_offset: int | None = None
    candidates: tuple[str, ...] = ()
    """Unambiguous targets or, for an unknown symbol, similar names."""
    tests: tuple[str, ...] = ()
    """In a blast radius, the ids of the tests that reach the target."""
    is_degraded: bool = False
    """The result comes from a text search, so no reference is resolved."""
    note: str = ""


class IndexReport(
    Record,
    keys={
        "file_count": "files",
        "symbol_count": "symbols",
        "is_rebuilt": "rebuilt",
        "unparsed_count": "unparsed",
    },
):
    """The changes that an update of the built-in index made, or would make."""

    added: tuple[str, ...]
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    file_count: int
    """The number of files in the index, excluding skipped ones."""
    symbol_count: int
    skipped: dict[str, str]
    """Source files that are left out, each with its reason."""
    is_rebuilt: bool
    """An index existed, but was corrupt or in another format."""
    unparsed_count: int = 0
    """The number of files that no query has needed yet. Their symbols are not counted."""

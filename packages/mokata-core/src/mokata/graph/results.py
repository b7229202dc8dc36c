"""Target parsing and result construction, shared by all providers."""

import os
import posixpath
from collections.abc import Iterable

from mokata.config.routing import INDEXED_EXTENSIONS
from mokata.errors import MokataError
from mokata.graph.model import CodeReference, GraphQuery, QueryResult, QueryStatus
from mokata.project import Project
from mokata.records import Record
from mokata.text import collapse_whitespace

TOP_LEVEL_SYMBOL = "<module>"
"""The symbol of a site that is in no definition."""

_MAX_SNIPPET_LENGTH = 200
_MAX_CAUSE_LENGTH = 200


class ProviderError(MokataError):
    """A provider did not answer. The cause continues a sentence that begins with its name."""

    def __init__(self, cause: str) -> None:
        super().__init__(collapse_whitespace(cause)[:_MAX_CAUSE_LENGTH])


class QueryTarget(Record):
    path: str
    """Empty if the target names no file."""
    symbol: str
    """`name` or `Class.method`. Empty if the target is a whole file."""

    @classmethod
    def parse(cls, project: Project, text: str) -> QueryTarget:
        """Parse `path`, `symbol` or `path::symbol`, making the path relative to `project`."""
        head, _, rest = text.replace("\0", "?").strip().partition("::")
        path = project.get_relative_path(os.path.realpath(head)) if os.path.isabs(head) else head
        path = posixpath.normpath(path.replace("\\", "/"))
        # A script named `build` must not hide the function `build`.
        is_file = os.path.isfile(project.get_path(path)) and (rest or "." in path or "/" in path)
        # `::` also joins the parts of a name in Rust, Ruby and C++.
        if is_file or (rest and ("/" in path or path.lower().endswith(INDEXED_EXTENSIONS))):
            return cls(path, _normalize_symbol(rest))
        return cls("", _normalize_symbol(text.strip()))

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]


def _normalize_symbol(name: str) -> str:
    return name.removesuffix("()").replace("::", ".")


def format_snippet(line: str) -> str:
    """Strip `line` and truncate it to the maximum snippet length."""
    return line.strip()[:_MAX_SNIPPET_LENGTH]


def paginate_references(
    query: GraphQuery, backend: str, references: Iterable[CodeReference]
) -> QueryResult:
    """Build a result with the page of `references` that `query` requests."""
    sorted_references = sorted(set(references), key=lambda r: (r.depth, r.path, r.line, r.symbol))
    result, page = compute_result_page(query, backend, QueryStatus.FOUND, len(sorted_references))
    return result.replace(references=tuple(sorted_references[page]))


def build_ambiguous_result(query: GraphQuery, backend: str, candidates: list[str]) -> QueryResult:
    """Build an ambiguous result with the page of `candidates` that `query` requests."""
    result, page = compute_result_page(query, backend, QueryStatus.AMBIGUOUS, len(candidates))
    return result.replace(candidates=tuple(candidates[page]))


def compute_result_page(
    query: GraphQuery, backend: str, status: QueryStatus, total: int
) -> tuple[QueryResult, slice]:
    """Return a result with only its counts set, and the slice of items on its page."""
    end = query.offset + query.limit if query.limit else total
    result = QueryResult(query.kind, query.target, backend, status, total=total)
    if end < total:
        result = result.replace(is_truncated=True, next_offset=end)
    return result, slice(query.offset, end)

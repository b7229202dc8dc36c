"""Querying and indexing the code graph. None of it needs `mokata init`."""

from mokata.config.profiles import TOOL_CATALOG
from mokata.config.routing import is_tool_present
from mokata.errors import InvalidInputError, MokataError
from mokata.git.layout import find_worktree_top
from mokata.graph.chain import (
    ADAPTER_PROVIDERS,
    INDEX_PROVIDER,
    SEARCH_PROVIDERS,
    ProviderChain,
    format_provider_failure,
)
from mokata.graph.model import GraphQuery, IndexReport, ProgressCallback, QueryResult
from mokata.project import Project
from mokata.providers import load_provider
from mokata.records import Record

_MAX_TARGET_LENGTH = 1000
_BUILD_TIMEOUT_SECONDS = 900.0


class ProviderStatus(Record, keys={"error": "trouble"}):
    provider: str
    error: str
    """Why the provider is unavailable. Empty if it is available."""


class GraphStatus(Record):
    backend: str
    """The provider that currently answers queries."""
    degraded: bool
    required: bool
    chain: tuple[ProviderStatus, ...]
    semantic_search: bool = False
    """Every provider is queried by name; none searches by meaning."""


def find_code_project(directory: str) -> Project:
    """Return the mokata project around `directory`, else its repository, else itself."""
    root = Project.from_root(directory).root
    return Project.find(root) or Project(find_worktree_top(root) or root)


def query_graph(
    project: Project, question: GraphQuery, progress: ProgressCallback | None = None
) -> QueryResult:
    """Validate `question` and run it on the provider chain."""
    target = question.target.strip()
    if not (target and target.isprintable() and len(target) <= _MAX_TARGET_LENGTH):
        cause = f"A target is one line of 1 to {_MAX_TARGET_LENGTH} characters."
        raise InvalidInputError(cause, "Give `name`, `Class.method`, `path::name` or a path.")
    if question.depth < 1 or min(question.limit, question.offset) < 0:
        raise InvalidInputError(
            "`depth` starts at 1, and `limit` and `offset` at 0.", "Correct them."
        )
    return ProviderChain(project).run_query(question.replace(target=target), progress)


def refresh_index(project: Project, progress: ProgressCallback | None = None) -> IndexReport:
    """Update the built-in code index."""
    report: IndexReport = load_provider(INDEX_PROVIDER).refresh_index(project, progress)
    return report


def get_index_status(project: Project) -> IndexReport:
    """Report what a refresh would do."""
    report: IndexReport = load_provider(INDEX_PROVIDER).get_index_status(project)
    return report


def prepare_adopted_graph(project: Project) -> str:
    """Build an adopted program's graph with a long timeout, and return a status message."""
    chain = ProviderChain(project)
    name = next((name for name in chain.names if not chain.get_unavailable_reason(name)), "")
    if name not in ADAPTER_PROVIDERS:
        return ""
    return _try_prepare_provider(chain, name, _BUILD_TIMEOUT_SECONDS) or f"{name} is up to date."


def get_graph_status(project: Project) -> GraphStatus:
    """Return each provider's status. The active adapter is started, since it may be broken."""
    chain = ProviderChain(project)
    backend, statuses = "", []
    for name in chain.names:
        error = f"{name} {obstacle}." if (obstacle := chain.get_unavailable_reason(name)) else ""
        if name == INDEX_PROVIDER and not (
            error or is_tool_present(TOOL_CATALOG[name], project.root)
        ):
            error = f"{name} finds no file in a language that it reads."
        if name in ADAPTER_PROVIDERS and not (error or backend):
            error = _try_prepare_provider(chain, name, chain.get_timeout_seconds(name))
        statuses.append(ProviderStatus(name, error))
        backend = backend or ("" if error else name)
    backend = backend or "grep"
    return GraphStatus(
        backend, backend in SEARCH_PROVIDERS, chain.is_graph_required, tuple(statuses)
    )


def _try_prepare_provider(chain: ProviderChain, name: str, timeout_seconds: float) -> str:
    """Return the error message, or "" on success."""
    try:
        load_provider(name).prepare_index(chain.project, timeout_seconds)
    except (MokataError, OSError) as error:
        return format_provider_failure(name, error)
    return ""

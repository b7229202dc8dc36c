"""The provider chain: each provider is queried in manifest order until one finds the target."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG, Profile, build_manifest
from mokata.config.routing import is_tool_present
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.graph.model import GraphQuery, ProgressCallback, QueryResult, QueryStatus
from mokata.graph.results import ProviderError
from mokata.project import MANIFEST_PATH, Project
from mokata.providers import load_provider
lazy from mokata.graph.text_search import search_text

GRAPH_CAPABILITY = "code_graph"
INDEX_PROVIDER = "ast"
ADAPTER_PROVIDERS = ("code-review-graph", "serena")
SEARCH_PROVIDERS = ("ripgrep", "grep")
DEFAULT_TIMEOUT_SECONDS = 20.0

provider_failures: dict[str, dict[str, str]] = {}
"""The last failure in this process, by project and provider. A server's `doctor` reports it."""


class ProviderChain:
    def __init__(self, project: Project, excluded: tuple[str, ...] = ()) -> None:
        self.project = project
        self._manifest = Manifest.find(project) or build_manifest(Profile.STANDARD)
        self._stack = validate_manifest(self._manifest)
        capability = self._stack.capabilities.get(GRAPH_CAPABILITY)
        is_enabled = capability and self._stack.layers.get(capability.layer, True)
        names = capability.fallback if capability and is_enabled else ()
        self.names = tuple(name for name in names if name not in excluded)
        self.is_graph_required: bool = self._manifest.get_setting("graph.required")
        self._batch_stack: ExitStack | None = None
        self._query_index: Callable[[GraphQuery], QueryResult] | None = None

    def get_unavailable_reason(self, name: str) -> str:
        """Return why provider `name` cannot be queried, or "" if it can."""
        if name not in (*ADAPTER_PROVIDERS, INDEX_PROVIDER, *SEARCH_PROVIDERS):
            return "has no adapter"
        if not self._stack.tools[name].enabled:
            return "is disabled"
        # The index reports unsupported files itself, which avoids a directory walk here.
        is_installed = name == INDEX_PROVIDER or is_tool_present(
            TOOL_CATALOG[name], self.project.root
        )
        return "" if is_installed else "is not installed"

    def get_timeout_seconds(self, name: str) -> float:
        """Return the validated `timeout_seconds` setting of provider `name`."""
        keys = ("tools", name, "config", "timeout_seconds")
        value = str(self._manifest.get_optional(object, *keys, default=DEFAULT_TIMEOUT_SECONDS))
        if not (value.replace(".", "", 1).isdecimal() and float(value)):
            cause = f"{MANIFEST_PATH}: `{'.'.join(keys)}` is {value}."
            raise InvalidInputError(cause, "Make it a positive number.")
        return float(value)

    def run_query(self, query: GraphQuery, progress: ProgressCallback | None = None) -> QueryResult:
        """Return the first result that finds the target, with a note on skipped providers."""
        notes = [] if self.names else ["The manifest turns the code graph off."]
        last_miss: QueryResult | None = None
        for name in self._iter_available_providers(notes):
            timeout_seconds = self.get_timeout_seconds(name)
            try:
                if name in SEARCH_PROVIDERS:
                    return _prepend_notes(
                        self._run_text_search(name, query, timeout_seconds, last_miss), notes
                    )
                result = self._query_provider(name, query, timeout_seconds, progress)
            except InvalidInputError:
                raise
            except Exception as error:  # any failure falls back to the next provider
                notes.append(format_provider_failure(name, error))
                provider_failures.setdefault(self.project.root, {})[name] = notes[-1]
                continue
            if result.status in (QueryStatus.FOUND, QueryStatus.AMBIGUOUS):
                return _prepend_notes(result, notes)
            if name in ADAPTER_PROVIDERS:
                notes.append(f"{name} does not know the target.")
            last_miss = result
        return _prepend_notes(
            last_miss or self._run_text_search("grep", query, DEFAULT_TIMEOUT_SECONDS, None), notes
        )

    @contextmanager
    def batch_queries(self) -> Iterator[None]:
        """Make the queries in the block share one file scan, which the first query performs."""
        try:
            with ExitStack() as self._batch_stack:
                yield
        finally:
            self._batch_stack = self._query_index = None

    def require_reliable_result(self, query: GraphQuery) -> QueryResult:
        """Run `query`, and refuse a text search result if `graph.required` is set."""
        result = self.run_query(query)
        if result.is_degraded and self.is_graph_required:
            raise RefusedError(
                "graph-required",
                f"Only a text search can answer for `{query.target}`.",
                "Set `settings.graph.required` to false to accept that.",
            )
        return result

    def _iter_available_providers(self, notes: list[str]) -> Iterator[str]:
        for name in self.names:
            if reason := self.get_unavailable_reason(name):
                notes.append(f"{name} {reason}.")
            else:
                yield name

    def _query_provider(
        self,
        name: str,
        query: GraphQuery,
        timeout_seconds: float,
        progress: ProgressCallback | None,
    ) -> QueryResult:
        provider = load_provider(name)
        if name == INDEX_PROVIDER and self._batch_stack:
            if not self._query_index:
                index = self._batch_stack.enter_context(
                    closing(provider.CodeIndex(self.project, progress))
                )
                self._query_index = index.answer_query
            return self._query_index(query)
        result: QueryResult = provider.answer_query(
            self.project, query, progress if name == INDEX_PROVIDER else timeout_seconds
        )
        return result

    def _run_text_search(
        self, name: str, query: GraphQuery, timeout_seconds: float, last_miss: QueryResult | None
    ) -> QueryResult:
        matches = search_text(self.project, query, name, timeout_seconds)
        if last_miss is None:
            return matches.build_result(query, name)
        is_outside_index = (
            last_miss.status is QueryStatus.NOT_INDEXED or last_miss.backend != INDEX_PROVIDER
        )
        if not (matches.has_target() if is_outside_index else matches.has_unindexed_match()):
            return last_miss
        result = matches.build_result(query, name).replace(candidates=last_miss.candidates)
        return _prepend_notes(result, [last_miss.note or "The index does not have it."])


def format_provider_failure(name: str, error: Exception) -> str:
    """Return a sentence that says why provider `name` returned no result."""
    cause = error if isinstance(error, MokataError) else f"{type(error).__name__}: {error}"
    verb = "" if isinstance(error, ProviderError) else "failed: "
    return f"{name} {verb}{str(cause).rstrip('.')}."


def _prepend_notes(result: QueryResult, notes: list[str]) -> QueryResult:
    return result.replace(note=" ".join([*notes, result.note]).strip())

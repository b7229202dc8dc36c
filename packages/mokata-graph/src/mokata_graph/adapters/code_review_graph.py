"""code-review-graph as a provider."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from mokata.git import Repo, get_git_directory, join_records
from mokata.graph import (
    Confidence,
    GraphQuery,
    ProviderError,
    QueryKind,
    QueryResult,
    QueryTarget,
    is_code_path,
)
from mokata.project import Project
from mokata_graph.adapters.base import (
    SymbolLocation,
    ensure_data_directory,
    query_adapter,
    require_symbol_target,
)
from mokata_graph.adapters.server import McpConnection, start_mcp_server

_PROGRAM = "code-review-graph"
_MAX_RESULT_COUNT = 1_000_000
_QUERY_PATTERNS = {
    QueryKind.CALLERS: ("callers_of",),
    QueryKind.CALLEES: ("callees_of",),
    QueryKind.IMPLEMENTERS: ("inheritors_of",),
    QueryKind.REFS: ("callers_of", "references_to", "inheritors_of"),
}


def answer_query(project: Project, query: GraphQuery, timeout_seconds: float) -> QueryResult:
    """Answer `query` with code-review-graph, after updating its graph."""
    # It records which files import a file, but not which names they take from it.
    target = require_symbol_target(project, query, unsupported_kinds=(QueryKind.IMPORTS,))
    with _start_updated_server(project, timeout_seconds) as server:
        return query_adapter(
            _CodeReviewGraphAdapter(project, server), _PROGRAM, project, query, target
        )


def prepare_index(project: Project, timeout_seconds: float) -> None:
    """Build or update the graph of code-review-graph."""
    with _start_updated_server(project, timeout_seconds):
        pass


@contextlib.contextmanager
def _start_updated_server(project: Project, timeout_seconds: float) -> Iterator[McpConnection]:
    argv = [shutil.which(_PROGRAM) or _PROGRAM, "serve", "--repo", project.root]
    env = {
        "CRG_DATA_DIR": ensure_data_directory(project, _PROGRAM),
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    with tempfile.TemporaryDirectory(prefix="mokata-graph-") as temp_directory:
        if repo := Repo.find(project.root):
            env["GIT_INDEX_FILE"] = _copy_index_with_untracked(repo, temp_directory)
        with start_mcp_server(argv, project.root, env, timeout_seconds) as server:
            build_result = server.call_tool("build_or_update_graph_tool", postprocess="minimal")
            if build_result["status"] != "ok":
                raise ProviderError(
                    f"could not bring its graph up to date: {build_result['summary']}"
                )
            yield server


def _copy_index_with_untracked(repo: Repo, directory: str) -> str:
    """Copy git's index and add the untracked files, as the program reads only tracked ones."""
    index = os.path.join(directory, "index")
    with contextlib.suppress(FileNotFoundError):
        shutil.copy2(os.path.join(get_git_directory(repo.top), "index"), index)
    untracked = repo.read_records("ls-files", "-z", "--others", "--exclude-standard")
    if new_paths := [path for path in untracked if is_code_path(path) and not path.endswith("/")]:
        options = ("-c", "core.splitIndex=false", "--literal-pathspecs")
        add_arguments = ("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
        repo.run(*options, *add_arguments, stdin=join_records(new_paths), index=index)
    return index


class _CodeReviewGraphAdapter:
    def __init__(self, project: Project, server: McpConnection) -> None:
        self._project = project
        self._server = server

    def find_definitions(self, target: QueryTarget) -> list[SymbolLocation]:
        path = target.path
        if not path:
            # Every query pattern resolves its target, and also accepts a similar name.
            result = self._query_graph("children_of", target.symbol)
            if result.get("candidates_truncated"):
                raise ProviderError("lists only some of the symbols of that name")
            if result["status"] != "ok":
                return [self._parse_location(node) for node in result.get("candidates", ())]
            path = result["target"].partition("::")[0]
        return [self._parse_location(node) for node in self._fetch_results("file_summary", path)]

    def find_sites(self, kind: QueryKind, definition: SymbolLocation) -> list[SymbolLocation]:
        name = f"{self._project.root.replace(os.sep, '/')}/{definition.target}"
        return [
            self._parse_location(node)
            for pattern in _QUERY_PATTERNS[kind]
            for node in self._fetch_results(pattern, name)
        ]

    def _fetch_results(self, pattern: str, target: str) -> Any:
        result = self._query_graph(pattern, target)
        if result["status"] != "ok" or result.get("results_omitted"):
            raise ProviderError(f"gave an incomplete result for {pattern}: {result['summary']}")
        return result["results"]

    def _query_graph(self, pattern: str, target: str) -> Any:
        arguments = {"pattern": pattern, "target": target, "max_results": _MAX_RESULT_COUNT}
        return self._server.call_tool("query_graph_tool", **arguments)

    def _parse_location(self, node: dict[str, Any]) -> SymbolLocation:
        site = node.get("call_site", {})
        # A call that it could not bind is matched by name, or has no file of its own.
        is_bound = "target_resolution" not in node and "file_path" in node
        return SymbolLocation(
            path=self._project.get_relative_path(
                os.path.normpath(site.get("file") or node["file_path"])
            ),
            line=site.get("line") or node["line_start"],
            symbol=node["qualified_name"].partition("::")[2]
            if "file_path" in node
            else node["name"],
            confidence=Confidence.RESOLVED if is_bound else Confidence.POSSIBLE,
            is_type=node.get("kind") in ("Class", "Type"),
        )

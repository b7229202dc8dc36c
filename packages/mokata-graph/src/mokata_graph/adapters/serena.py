"""serena as a provider. It is under the GPL, so it only ever runs as a separate process."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from typing import Any

from mokata.graph import (
    GraphQuery,
    ProviderError,
    QueryKind,
    QueryResult,
    QueryTarget,
    list_project_files,
)
from mokata.project import Project
from mokata.storage import write_atomic
from mokata_graph.adapters.base import (
    SymbolLocation,
    ensure_data_directory,
    query_adapter,
    require_symbol_target,
)
from mokata_graph.adapters.server import McpConnection, start_mcp_server

_PROGRAM = "serena"
_MAX_ANSWER_LENGTH = 1_000_000_000
# serena would download a language server that it is not given, so it gets only installed ones.
_LANGUAGES = {
    "python": ("pyright-langserver", (".py", ".pyi")),
    "typescript": ("typescript-language-server", (".ts", ".tsx", ".js", ".jsx")),
}
_OFFLINE_ENVIRONMENT = {"SERENA_USAGE_REPORTING": "false", "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
_TYPE_KINDS = ("Class", "Interface")
_VALUE_KINDS = ("Variable", "Constant")
_MARKED_LINE_PATTERN = re.compile(r"^\s*>\s*(\d+):(.*)", re.MULTILINE)


def answer_query(project: Project, query: GraphQuery, timeout_seconds: float) -> QueryResult:
    """Answer `query` with serena."""
    target = require_symbol_target(
        project, query, unsupported_kinds=(QueryKind.CALLEES, QueryKind.IMPORTS)
    )
    with _start_serena(project, timeout_seconds) as server:
        return query_adapter(_SerenaAdapter(server), _PROGRAM, project, query, target)


def prepare_index(project: Project, timeout_seconds: float) -> None:
    """Fill serena's symbol cache by running one project-wide search."""
    with _start_serena(project, timeout_seconds) as server:
        _SerenaAdapter(server).find_definitions(QueryTarget("", "main"))


def _start_serena(
    project: Project, timeout_seconds: float
) -> contextlib.AbstractContextManager[McpConnection]:
    program = shutil.which(_PROGRAM) or _PROGRAM
    home = ensure_data_directory(project, _PROGRAM)
    _write_settings(home, _find_language_servers(project, program))
    options = ("--agent-interface", "tools", "--enable-web-dashboard", "false")
    argv = [program, "start-mcp-server", "--project", project.root, *options]
    return start_mcp_server(
        argv, project.root, {"SERENA_HOME": home, **_OFFLINE_ENVIRONMENT}, timeout_seconds
    )


def _find_language_servers(project: Project, program: str) -> dict[str, str]:
    files = list_project_files(project)
    program_directory = os.path.dirname(os.path.realpath(program))
    servers = {
        language: executable
        for language, (command, suffixes) in _LANGUAGES.items()
        if any(path.endswith(suffixes) for path in files)
        and (executable := shutil.which(command, path=program_directory) or shutil.which(command))
    }
    if not servers:
        commands = " or ".join(command for command, _ in _LANGUAGES.values())
        raise ProviderError(f"has no language server for this project ({commands})")
    return servers


def _write_settings(home: str, servers: dict[str, str]) -> None:
    """These settings also stop serena from reading a `.serena/` that could name commands."""
    directory = os.path.join(home, "project")
    files = {
        os.path.join(home, "serena_config.yml"): {
            "projects": [],
            "project_serena_folder_location": directory,
            "ls_specific_settings": {name: {"ls_path": path} for name, path in servers.items()},
        },
        os.path.join(directory, "project.yml"): {
            "project_name": "project",
            "language_servers": list(servers),
            "read_only": True,
        },
    }
    for path, settings in files.items():
        write_atomic(path, json.dumps(settings, ensure_ascii=False), sync=False)  # JSON is YAML
    shutil.rmtree(os.path.join(home, "logs"), ignore_errors=True)  # it adds one at each start


class _SerenaAdapter:
    def __init__(self, server: McpConnection) -> None:
        self._server = server
        self._name_paths: dict[str, str] = {}

    def find_definitions(self, target: QueryTarget) -> list[SymbolLocation]:
        symbols = self._server.call_tool(
            "find_symbol",
            name_path_pattern=target.symbol.replace(".", "/"),
            relative_path=target.path,
            max_answer_chars=_MAX_ANSWER_LENGTH,
        )
        return [
            self._build_location(
                symbol["relative_path"], symbol["body_location"]["start_line"], symbol["name_path"]
            ).replace(is_type=symbol["kind"] in _TYPE_KINDS)
            for symbol in symbols
            if symbol["kind"] not in ("File", "Package")
        ]

    def find_sites(self, kind: QueryKind, definition: SymbolLocation) -> list[SymbolLocation]:
        """serena returns only references, so they are filtered by the text of their line."""
        name = re.escape(definition.symbol.rpartition(".")[2])
        line_pattern = {
            QueryKind.CALLERS: rf"\b{name}\s*(<.*>)?\(|[@<]([\w.]+\.)?{name}\b",
            QueryKind.IMPLEMENTERS: (
                rf"\b(class\s+\w+(\[.*\])?\s*\(|extends\b|implements\b).*\b{name}\b"
            ),
        }.get(kind, "")
        sites = []
        for path, owner_kind, site in self._iter_references(definition):
            line_match: Any = _MARKED_LINE_PATTERN.search(site["content_around_reference"])
            if re.search(line_pattern, line_match[2]):
                sites.append(
                    self._build_location(
                        path, int(line_match[1]), _get_enclosing_name_path(owner_kind, site)
                    )
                )
        return sites

    def _iter_references(
        self, definition: SymbolLocation
    ) -> Iterator[tuple[str, str, dict[str, Any]]]:
        by_file = self._server.call_tool(
            "find_referencing_symbols",
            name_path=f"/{self._name_paths[definition.target]}",
            relative_path=definition.path,
            max_answer_chars=_MAX_ANSWER_LENGTH,
        )
        for path, by_kind in by_file.items():
            for kind, sites in by_kind.items():
                yield from ((path, kind, site) for site in sites)

    def _build_location(self, path: str, line_index: int, name_path: str) -> SymbolLocation:
        symbol = re.sub(r"\[\d+\]", "", name_path).replace("/", ".")  # overloads are numbered
        location = SymbolLocation(path.replace(os.sep, "/"), line_index + 1, symbol)
        self._name_paths.setdefault(location.target, name_path)
        return location


def _get_enclosing_name_path(kind: str, site: dict[str, Any]) -> str:
    """Return the definition that encloses `site`. A local variable maps to its function."""
    name_path: str = site["name_path"]
    if kind == "File":
        return ""
    return name_path.rpartition("/")[0] or name_path if kind in _VALUE_KINDS else name_path

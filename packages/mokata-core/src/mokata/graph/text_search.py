"""The last fallback of the chain: whole-word search, for languages that no graph covers."""

import os
import re
import shutil
import subprocess

from mokata.config.routing import INDEXED_EXTENSIONS
from mokata.git.repo import split_records
from mokata.graph.files import is_code_path, is_test_path, list_project_files, read_source_lines
from mokata.graph.model import (
    CodeReference,
    Confidence,
    GraphQuery,
    QueryKind,
    QueryResult,
    QueryStatus,
)
from mokata.graph.results import ProviderError, QueryTarget, format_snippet, paginate_references
from mokata.project import Project

_KEYWORDS = (
    "def|defp|defn|defmodule|class|module|function|fun|fn|func|sub|proc|interface|protocol|trait"
    "|object|record|struct|enum"
)
# The text before the name on a line that defines it: a keyword, or a C-style type.
_DEFINITION_PATTERN = rf"\s*\(?(\w+\s+)*({_KEYWORDS})\s+(\w+[.:])*NAME(?!\s*\*?\s*\w+\s*[;=,])"
_C_DECLARATION_PATTERN = (
    r"\s*(?!(return|else|new|await|throw|yield|assert|case|delete|co_\w+)\b)"
    r"(\w[\w:<>,\[\]?]*[\s*&]+)+(\w+::)*NAME\s*\(|\s*NAME\s*\(\)\s*\{"
)
# Elsewhere `word name(` is a call, as in Ruby's `puts total(x)`.
_C_LIKE_EXTENSIONS = "c h cc cpp cxx hh hpp hxx cu m mm cs java groovy dart d sh bash zsh"
_LINE_PATTERNS = {
    QueryKind.CALLERS: r"^(?!(import|from|use|using)\s+[^\s(=])",
    QueryKind.IMPLEMENTERS: (
        r"\b(class|struct|object|interface|extension|extends|implements|include)\b"
    ),
    QueryKind.IMPORTS: r"\b(import|require\w*|include\w*|use|using|from|source|load|alias|open)\b",
}
_NOTE = "A text search answered, so each line is only a possible match."


def search_text(
    project: Project, query: GraphQuery, backend: str, timeout_seconds: float
) -> TextMatches:
    """Find the lines of code that contain the target's last name as a whole word."""
    target = QueryTarget.parse(project, query.target)
    word = target.name or os.path.splitext(os.path.basename(target.path))[0]
    paths = (
        _list_files_with_ripgrep(project, word, timeout_seconds)
        if backend == "ripgrep"
        else list_project_files(project)
    )
    word_pattern = rf"(?<![\w$]){re.escape(word)}(?![\w$])"
    pattern = re.compile(word_pattern)
    matches = [
        CodeReference(path, line_number, "", format_snippet(line), Confidence.POSSIBLE)
        for path in paths
        if word and is_code_path(path)
        for line_number, line in enumerate(read_source_lines(project, path, containing=word), 1)
        if pattern.search(line)
    ]
    return TextMatches(target, word_pattern, matches)


class TextMatches:
    """The lines that contain a target's last name."""

    def __init__(
        self, target: QueryTarget, word_pattern: str, matches: list[CodeReference]
    ) -> None:
        self._target = target
        self._matches = matches
        self._definition_pattern = re.compile(_DEFINITION_PATTERN.replace("NAME", word_pattern))
        self._declaration_pattern = re.compile(_C_DECLARATION_PATTERN.replace("NAME", word_pattern))
        self._target_matches = [match for match in matches if target.path in ("", match.path)]

    def has_target(self) -> bool:
        """Return whether the target is a file, or its name matches in the target's path."""
        return bool(self._target_matches) or not self._target.symbol

    def has_unindexed_match(self) -> bool:
        """Return whether a match is in an unindexed language or looks like a definition.

        Any other match in an indexed file is a comment, a local or another project's name.
        """
        return any(
            not match.path.lower().endswith(INDEXED_EXTENSIONS)
            or self._definition_pattern.match(match.snippet)
            for match in self._target_matches
        )

    def build_result(self, query: GraphQuery, backend: str) -> QueryResult:
        """Build a degraded result from the matches that fit the kind of `query`."""
        references = self._select_matches(query.kind) if self.has_target() else []
        result = paginate_references(query, backend, references).replace(
            is_degraded=True, note=_NOTE
        )
        if not self.has_target():
            return result.replace(
                status=QueryStatus.UNKNOWN, note="A text search does not find it."
            )
        if not references:
            # The absence of a matching line does not prove that there is no such use.
            note = f"A text search cannot tell its {query.kind.replace('_', ' ')}."
            return result.replace(status=QueryStatus.NOT_INDEXED, note=note)
        if query.kind is QueryKind.BLAST_RADIUS:
            tests = tuple(sorted({site.path for site in references if is_test_path(site.path)}))
            return result.replace(tests=tests, note=f"{_NOTE} It looks one step deep.")
        return result

    def _select_matches(self, kind: QueryKind) -> list[CodeReference]:
        if kind is QueryKind.CALLEES:
            return []
        if kind is QueryKind.DEFS:
            definitions = (
                list(filter(self._is_definition, self._target_matches)) or self._target_matches
            )
            return [match.replace(symbol=self._target.symbol) for match in definitions]
        uses = [match for match in self._matches if not self._is_definition(match)]
        if not self._target.symbol:
            uses = [use for use in uses if use.path != self._target.path]
        return [use for use in uses if re.search(_LINE_PATTERNS.get(kind, ""), use.snippet)]

    def _is_definition(self, match: CodeReference) -> bool:
        is_c_like = match.path.rpartition(".")[2].lower() in _C_LIKE_EXTENSIONS.split()
        is_declared = is_c_like and self._declaration_pattern.match(match.snippet)
        return bool(is_declared or self._definition_pattern.match(match.snippet))


def _list_files_with_ripgrep(project: Project, word: str, timeout_seconds: float) -> list[str]:
    """List the files that contain `word`."""
    options = ("--no-config", "--hidden", "--glob=!.git", "--no-ignore-dot", "--no-messages")
    match_options = ("--files-with-matches", "--null", "--path-separator=/", "--fixed-strings")
    try:
        process = subprocess.run(
            [shutil.which("rg") or "rg", *options, *match_options, f"--regexp={word}", "."],
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ProviderError(f"did not answer in {timeout_seconds:g} s") from None
    if process.returncode not in (0, 1):  # 1 says that nothing matched
        raise ProviderError(f"exited with {process.returncode}")
    return [path.removeprefix("./") for path in split_records(process.stdout)]

"""Look up imports, values and enclosing blocks in a JavaScript test's source text."""

import re

from mokata.testing.languages.javascript.import_resolver import (
    JS_IDENTIFIER_PATTERN,
    ScriptImport,
    ScriptImportResolver,
    parse_script_imports,
)
from mokata.testing.runner.sources import ProjectSources

_BLOCK_PATTERN = re.compile(
    r"\b((?:before|after)(?:Each|All)?|it|test|describe)\b[\w.]*\(|^function\b"
)
_LITERAL_PATTERN = re.compile(r"""[\[{'"`\d]|new (?:Map|Set|Date|URL|Array)\b""")
_RUNNER_GLOBALS = {"assert", "console", "expect", "jest", "process", "t", "vi"}


class ScriptSourceLookup:
    def __init__(self, sources: ProjectSources) -> None:
        self.sources = sources
        self.resolver = ScriptImportResolver(sources)
        self._imports: dict[str, list[ScriptImport]] = {}

    def get_imports(self, path: str) -> list[ScriptImport]:
        """Return the cached imports of `path`."""
        if path not in self._imports:
            self._imports[path] = parse_script_imports(self.sources.read_text(path))
        return self._imports[path]

    def resolve_module(self, path: str, imported: ScriptImport) -> str:
        """Return the absolute path of `imported`, or "" if it is not in the project."""
        file = self.resolver.resolve_file(path, imported.specifier)
        return file and self.sources.get_absolute_path(file)

    def trace_name(self, path: str, name: str) -> tuple[tuple[str, ...], bool]:
        """Return the modules that the value of `name` may come from, and whether that
        is certain.
        """
        for imported in self.get_imports(path):
            if name in imported.exports or name in imported.exports.values():
                return (self.resolve_module(path, imported),), True
        assignment = rf"(?<![\w$.]){re.escape(name)}(?:: [\w<>\[\]]+)? = (?:await )?([^;\n]*)"
        values = re.findall(assignment, self.sources.read_text(path))
        if not values:
            return (), name[0].isupper() or name in _RUNNER_GLOBALS
        if all(map(_LITERAL_PATTERN.match, values)):
            return (), True
        words = set(JS_IDENTIFIER_PATTERN.findall(" ".join(values)))
        used = (imported for imported in self.get_imports(path) if words & imported.exports.keys())
        return tuple(self.resolve_module(path, imported) for imported in used), False

    def list_modules_on_line(self, path: str, line_number: int) -> tuple[str, ...]:
        """Return the modules that the names on a line of `path` may come from."""
        names = JS_IDENTIFIER_PATTERN.findall(self.sources.read_line(path, line_number))[:20]
        return tuple(module for name in names for module in self.trace_name(path, name)[0])

    def find_enclosing_block(self, path: str, line_number: int) -> tuple[int, str]:
        """Return the nearest line at or above `line_number` that opens a block, and its
        function.
        """
        for start_line in range(min(line_number, len(self.sources.read_lines(path))), 0, -1):
            if matches := _BLOCK_PATTERN.findall(self.sources.read_line(path, start_line)):
                return start_line, matches[-1]
        return 0, ""

    def is_unconditional_throw(self, path: str, line_number: int) -> bool:
        """A conditional `throw` does not count, because it is a manual assertion."""
        if "throw " not in self.sources.read_line(path, line_number):
            return False
        start, block_name = self.find_enclosing_block(path, line_number)
        code = " ".join(self.sources.read_lines(path)[start - 1 : line_number])
        return bool(block_name) and not re.search(r"\b(?:if|catch|switch|try)\b", code)

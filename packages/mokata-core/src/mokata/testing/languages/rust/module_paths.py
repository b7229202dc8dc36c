"""Find the file of a Rust module path."""

import posixpath
import re

from mokata.testing.analysis.language import iter_parent_directories
from mokata.testing.runner.load_errors import CaseLocation
from mokata.testing.runner.sources import ProjectSources

_MOD_DECLARATION_PATTERN = re.compile(
    r'(?:#\[path ?= ?"([^"\n]+)"\]\s*(?:#\[[^\]\n]*\]\s*){0,5})?(?:pub(?:\([\w ]+\))? )?mod (\w+);'
)
_FUNCTION_PATTERN = re.compile(r"\bfn (\w+)")


class RustModuleResolver:
    def __init__(self, sources: ProjectSources) -> None:
        self.sources = sources
        self._declarations: dict[str, dict[str, str]] = {}
        self._function_lines: dict[str, dict[str, int]] = {}

    def locate_test(self, root: str, parts: list[str]) -> CaseLocation:
        """Return the location of the test path `parts` in the crate whose root file is `root`."""
        path, names = root, list[str]()
        for part in parts[:-1]:
            child = self._find_module_file(path, names, part, path == root)
            path, names = (child, []) if child else (path, [*names, part])
        names.append(parts[-1])
        lines = self._get_function_lines(path)
        if names[-1] not in lines:
            # Macros such as rstest make a module of the function, with a test for each case.
            for count in reversed(range(1, len(names))):
                function, case = tuple(names[:count]), "::".join(names[count:])
                if function[-1] in lines and self.sources.suite.locate_test(path, function):
                    return CaseLocation(path, function, case, lines[function[-1]])
        return CaseLocation(path, tuple(names), line=lines.get(names[-1], 0))

    def list_crate_files(self, root: str) -> list[str]:
        """Return `root` and every module file that it declares, transitively."""
        paths = [root]
        for path in paths:
            children = (
                self._find_module_file(path, [], name, path == root)
                for name in self._get_declarations(path)
            )
            paths += (child for child in list(children) if child and child not in paths)
        return paths

    def resolve_path(self, root: str, reported_path: str) -> str:
        """Resolve `reported_path`, which is relative to a workspace directory above the crate."""
        reported_path = reported_path.replace("\\", "/")
        candidates = (
            posixpath.normpath(posixpath.join(ancestor, reported_path))
            for ancestor in iter_parent_directories(root)
        )
        paths = (
            self.sources.get_relative_path(self.sources.get_absolute_path(path))
            for path in candidates
        )
        return next((path for path in paths if path and self.sources.exists(path)), "")

    def _find_module_file(
        self, path: str, inline_modules: list[str], name: str, is_root: bool
    ) -> str:
        declared = self._get_declarations(path)
        if name not in declared:
            return ""
        directory = posixpath.dirname(path)
        if declared[name]:
            return posixpath.normpath(posixpath.join(directory, *inline_modules, declared[name]))
        base = directory if is_root or path.endswith("/mod.rs") else path.removesuffix(".rs")
        stems = (posixpath.join(parent, *inline_modules, name) for parent in (base, directory))
        files = (stem + suffix for stem in stems for suffix in (".rs", "/mod.rs"))
        return next(filter(self.sources.exists, files), "")

    def _get_declarations(self, path: str) -> dict[str, str]:
        if path not in self._declarations:
            matches = _MOD_DECLARATION_PATTERN.findall(self.sources.read_text(path))
            self._declarations[path] = {name: file for file, name in matches}
        return self._declarations[path]

    def _get_function_lines(self, path: str) -> dict[str, int]:
        if path not in self._function_lines:
            lines = enumerate(self.sources.read_lines(path), 1)
            lines_by_name = {
                name: line_number
                for line_number, line in lines
                for name in _FUNCTION_PATTERN.findall(line)
            }
            self._function_lines[path] = lines_by_name
        return self._function_lines[path]

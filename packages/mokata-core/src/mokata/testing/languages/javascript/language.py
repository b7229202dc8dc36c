"""Resolves modules and setup files as JavaScript test runners do."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from mokata.languages import JAVASCRIPT
from mokata.testing.analysis.language import (
    ParsedTree,
    SourceAnalyzer,
    is_under_directory,
    iter_parent_directories,
)
from mokata.testing.analysis.units import CodeUnit, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.javascript.reader import JavaScriptReader
from mokata.testing.languages.javascript.syntax_rules import SCRIPT_EXTENSION_PATTERN

_SETUP_NAME_PATTERN = re.compile(
    r"(?i)^((\w+\.)|(jest|vitest|mocha|tests?|global)[_-]?)?setup([_-]?(tests?|jest|vitest|files?))?\.\w+$"
)
_HOOK_EXPORTS = ("default", "setup", "teardown", "mochaHooks")
_MODULE_SUFFIXES = tuple(middle + end for middle in ("", "/index") for end in JAVASCRIPT.extensions)
_TEST_NAME_PATTERN = re.compile(r"(^|[._-])(test|spec)s?\.\w+$|^test-")
_CONFIG_NAMES = (
    "package.json",
    *(
        f"{tool}.config{extension}"
        for tool in ("jest", "vitest", "vite")
        for extension in JAVASCRIPT.extensions
    ),
    *(f".mocharc.{extension}" for extension in ("js", "cjs", "json", "yml")),
)
_SETUP_OPTION_PATTERN = re.compile(
    r"(?:setupFiles\w*|globalSetup|\brequire)['\"]?\s*:\s*(?:\[([^\]]*)|(\S+))"
    r"|--(?:require|import)[ =](\S+)"
)


class JavaScriptAnalyzer(SourceAnalyzer):
    def __init__(self, tree: ParsedTree) -> None:
        super().__init__(tree)
        self._configured_setups: dict[str, set[str]] = {}

    def read_units(self, file: FileUnit, text: str) -> None:
        JavaScriptReader(file, text).read_units()

    def is_collected(self, path: str) -> bool:
        return "__tests__/" in path or _is_test_name(path)

    def find_setup_files(self, file: FileUnit) -> list[FileUnit]:
        paths = (
            path
            for path, directory in self._setup_directories.items()
            if is_under_directory(file.path, directory)
        )
        return [
            setup_file
            for path in paths
            if (setup_file := self.tree.parse_file(path)) and setup_file is not file
        ]

    def find_implicit_dependents(self, path: str) -> Iterable[str]:
        directory = self._find_setup_directory(path)
        return () if directory is None else self.tree.list_paths_under(directory)

    def get_implicit_units(self, scope: CodeUnit) -> list[CodeUnit]:
        if scope.role is not UnitRole.FILE or scope.file.path not in self._setup_directories:
            return scope.implicit_members
        if "__mocks__" in scope.file.path:  # Production code calls into it.
            return [unit for unit in scope.members if unit.role is not UnitRole.IMPORT]
        hooks = _HOOK_EXPORTS if self._is_configured_setup(scope.file.path) else ()
        return [
            *scope.implicit_members,
            *(unit for name in hooks for unit in scope.members_by_name.get(name, ())),
        ]

    @cached_property
    def _setup_directories(self) -> dict[str, str]:
        """Each file that a runner loads automatically, with the directory that it applies to."""
        scripts = sorted(path for path in self.tree.paths if path.endswith(JAVASCRIPT.extensions))
        directories = {path: self._find_setup_directory(path) for path in scripts}
        return {path: directory for path, directory in directories.items() if directory is not None}

    def _find_setup_directory(self, path: str) -> str | None:
        """Return the package that `path` applies to, or None if it is not a setup file."""
        directory, name = posixpath.split(path)
        if _is_test_name(path):
            return None
        packages = (
            parent
            for parent in iter_parent_directories(path)
            if self._has_file(parent, "package.json")
        )
        package = next(packages, "")
        is_package_mock = directory == posixpath.join(package, "__mocks__")
        is_setup = (
            _SETUP_NAME_PATTERN.search(name) or is_package_mock or self._is_configured_setup(path)
        )
        return package if is_setup else None

    def _has_file(self, directory: str, name: str) -> bool:
        return self.tree.read_text(posixpath.join(directory, name)) is not None

    def _is_configured_setup(self, path: str) -> bool:
        return any(
            SCRIPT_EXTENSION_PATTERN.sub("", path.removeprefix(directory).lstrip("/"))
            in self._list_configured_setups(directory)
            for directory in iter_parent_directories(path)
            if not directory or self._has_file(directory, "package.json")
        )

    def _list_configured_setups(self, directory: str) -> set[str]:
        if directory not in self._configured_setups:
            texts = (
                self.tree.read_text(posixpath.join(directory, name)) or "" for name in _CONFIG_NAMES
            )
            values = (
                "".join(entry) for text in texts for entry in _SETUP_OPTION_PATTERN.findall(text)
            )
            paths = re.findall(r"[\w./-]+", " ".join(values).replace("<rootDir>", "."))
            self._configured_setups[directory] = {
                SCRIPT_EXTENSION_PATTERN.sub("", entry.removeprefix("./")) for entry in paths
            }
        return self._configured_setups[directory]

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        if not link.module.startswith("./"):
            return self._resolve_alias(link.module)
        stem = link.module[2:]
        directory, name = posixpath.split(stem)
        is_mocked = "mock" in origin.references.attributes
        mock = (
            self._find_module(posixpath.join(directory, "__mocks__", name)) if is_mocked else None
        )
        return mock or self._find_module(stem)

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        # A wildcard is an export of another module's names, and brings none into this one.
        scopes = (scope for scope in origin.iter_ancestors() if name in scope.members_by_name)
        return next((scope.members_by_name[name] for scope in scopes), [])

    def _find_module(self, stem: str) -> FileUnit | None:
        paths = (stem + suffix for suffix in _MODULE_SUFFIXES)
        return next((self.tree.parse_file(path) for path in paths if path in self.tree.paths), None)

    def _resolve_alias(self, module: str) -> FileUnit | None:
        """Resolve an alias such as `@/test/helpers` or `test-utils` if exactly one file matches."""
        tail = SCRIPT_EXTENSION_PATTERN.sub("", re.sub(r"^[@~#]/?", "", module))
        if "/" not in tail and "test" not in tail.removesuffix("test"):
            return None
        matches = [
            path
            for suffix in (f"/{tail}{module_suffix}" for module_suffix in _MODULE_SUFFIXES)
            for path in self.tree.paths_by_name.get(posixpath.basename(suffix), ())
            if f"/{path}".endswith(suffix)
        ]
        return self.tree.parse_file(matches[0]) if len(matches) == 1 else None


def _is_test_name(path: str) -> bool:
    return bool(_TEST_NAME_PATTERN.search(posixpath.basename(path)))

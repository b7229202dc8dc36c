"""Resolves Rust module paths to test code."""

import posixpath
import re
from collections.abc import Iterable

from mokata.testing.analysis.language import SourceAnalyzer, iter_parent_directories
from mokata.testing.analysis.units import CodeUnit, CollectedTest, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.rust.reader import RustReader

_CRATE_ROOT_NAMES = ("lib.rs", "main.rs")
_MODULE_ROOT_NAMES = (*_CRATE_ROOT_NAMES, "mod.rs")
_TEST_ATTRIBUTE_PATTERN = re.compile(r"#!?\[[^\]\[]{0,200}?(test|quickcheck)")


class RustAnalyzer(SourceAnalyzer):
    def read_units(self, file: FileUnit, text: str) -> None:
        if "test" in file.path or _TEST_ATTRIBUTE_PATTERN.search(text):
            RustReader(file, text).read_units()

    def collect_tests(self, file: FileUnit) -> Iterable[CollectedTest]:
        return super().collect_tests(file) if file.members and self._is_compiled(file.path) else ()

    def _is_compiled(self, path: str) -> bool:
        """A file under `src` is compiled only if the module above declares it."""
        parents = [
            self.tree.read_text(parent)
            for parent in self._list_parent_paths(path)
            if parent != path
        ]
        code = re.sub(r"//.*", "", "\n".join(filter(None, parents)))
        pattern = (
            rf"\bmod\s+(r#)?{re.escape(self.get_import_name(path))}\b|#\[path|include!|automod"
        )
        is_module = "src/" in path and "/bin/" not in path and any(parents)
        return not is_module or bool(re.search(pattern, code))

    def has_shared_scope(self, path: str) -> bool:
        return True

    def find_implicit_dependents(self, path: str) -> Iterable[str]:
        candidates = self.tree.list_paths_under(posixpath.dirname(path))
        return [other for other in candidates if path in self._list_parent_paths(other)]

    def find_modifiers(self, test: CollectedTest) -> Iterable[CodeUnit]:
        """The `mod` declaration, with its conditions, through which the test's file is built."""
        file = test.scopes[0].file
        name = self.get_import_name(file.path)
        parent = self._find_parent_module(file)
        declarations = parent.members_by_name.get(name, []) if parent else []
        return [unit for unit in declarations if unit.references.links]

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        return [
            unit for unit in super().resolve_name(origin, name) if unit.role is not UnitRole.TEST
        ]

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        scope: CodeUnit | None = origin.parent
        for segment in filter(None, link.module.split("::")):
            scope = scope and self._resolve_segment(scope, segment)
        if scope and not link.module:
            return self._resolve_segment(scope, link.member)
        return (scope and self._find_child_module(scope, link.member)) or scope

    def _resolve_segment(self, scope: CodeUnit, segment: str) -> CodeUnit | None:
        if segment == "self":
            return scope
        if segment == "super":
            return scope.parent or self._find_parent_module(scope.file)
        if segment == "crate":
            return self._find_crate_root(scope.file)
        scopes = (scope, *scope.iter_ancestors())
        return next(
            (child for ancestor in scopes if (child := self._find_child_module(ancestor, segment))),
            None,
        )

    def _find_child_module(self, scope: CodeUnit, name: str) -> CodeUnit | None:
        if groups := [
            unit for unit in scope.members_by_name.get(name, ()) if unit.role is UnitRole.GROUP
        ]:
            return groups[0]
        directory, stem = posixpath.split(scope.file.path)
        is_root = stem in _MODULE_ROOT_NAMES or posixpath.basename(directory) == "tests"
        module_path = posixpath.join(directory, "" if is_root else stem[:-3], *scope.names, name)
        file = self.tree.parse_test_file(f"{module_path}.rs") or self.tree.parse_test_file(
            f"{module_path}/mod.rs"
        )
        return file if file and _has_support(file) else None

    def _find_crate_root(self, file: FileUnit) -> FileUnit | None:
        if posixpath.basename(posixpath.dirname(file.path)) == "tests" and "src/" not in file.path:
            return file
        paths = (
            posixpath.join(directory, name)
            for directory in iter_parent_directories(file.path)
            for name in _CRATE_ROOT_NAMES
        )
        return next((root for path in paths if (root := self.tree.parse_test_file(path))), None)

    def _find_parent_module(self, file: FileUnit) -> FileUnit | None:
        files = (self.tree.parse_test_file(path) for path in self._list_parent_paths(file.path))
        return next(filter(None, files), None)

    def _list_parent_paths(self, path: str) -> list[str]:
        directory, name = posixpath.split(path)
        if name in _CRATE_ROOT_NAMES:
            return []
        directory = posixpath.dirname(directory) if name == "mod.rs" else directory
        return [
            f"{directory}.rs",
            *(posixpath.join(directory, root) for root in _MODULE_ROOT_NAMES),
        ]

    def is_production_import(self, origin: CodeUnit, link: ImportLink) -> bool:
        target = self.resolve_import(origin, link)
        return target is not None and not self.find_member(target, link.member)


def _has_support(file: FileUnit) -> bool:
    """Return whether `file` provides test code to other files, besides its own tests."""
    return any(
        unit.role is not UnitRole.GROUP
        or not any(member.role is UnitRole.TEST for member in unit.members)
        for unit in file.members
    )

"""Resolves tests, fixtures and modules as pytest and unittest do."""

import builtins
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator

from mokata.testing.analysis.language import ParsedTree, SourceAnalyzer, iter_parent_directories
from mokata.testing.analysis.units import CodeUnit, CollectedTest, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.python import reader
from mokata.testing.languages.python.naming import CollectionPatterns, read_collection_patterns

_KNOWN_BASES = ("TestCase", "IsolatedAsyncioTestCase", "object", "ABC")
_NON_TEST_BASE_PATTERN = re.compile(r"(\w+\.)*(object|ABC|Generic|Protocol)")


class PythonAnalyzer(SourceAnalyzer):
    can_wildcards_rebind = True

    def __init__(self, tree: ParsedTree) -> None:
        super().__init__(tree)
        self._collection_patterns: dict[str, CollectionPatterns] = {}
        self._import_targets: dict[tuple[str, ImportLink], CodeUnit | None] = {}
        self._fixtures: dict[CodeUnit, dict[str, list[CodeUnit]]] = {}
        self._implicit_units: dict[CodeUnit, list[CodeUnit]] = {}

    def read_units(self, file: FileUnit, text: str) -> None:
        reader.read_python_units(
            file, text, self._get_collection_patterns(posixpath.dirname(file.path))
        )

    def is_collected(self, path: str) -> bool:
        return self._get_collection_patterns(posixpath.dirname(path)).matches_file(path)

    def _get_collection_patterns(self, directory: str) -> CollectionPatterns:
        if directory not in self._collection_patterns:
            parent = posixpath.dirname(directory)
            inherited = (
                CollectionPatterns()
                if parent == directory
                else self._get_collection_patterns(parent)
            )
            self._collection_patterns[directory] = read_collection_patterns(
                self.tree, directory, inherited
            )
        return self._collection_patterns[directory]

    def collect_tests(self, file: FileUnit) -> Iterable[CollectedTest]:
        if posixpath.basename(file.path) == "conftest.py":
            return ()
        return self._iter_tests([file], (), (file, *self.find_setup_files(file)))

    def _iter_tests(
        self, mro: list[CodeUnit], names: tuple[str, ...], scopes: tuple[CodeUnit, ...]
    ) -> Iterator[CollectedTest]:
        for name, units in self.collect_members(mro).items():
            if bodies := tuple(unit for unit in units if unit.role is UnitRole.TEST):
                yield CollectedTest((*names, name), bodies, scopes)
            elif groups := [unit for unit in units if unit.role is UnitRole.GROUP]:
                classes = self.compute_mro(groups[-1])
                if groups[-1] not in scopes and self._is_test_class(classes):
                    yield from self._iter_tests(classes, (*names, name), (*classes, *scopes))

    def _is_test_class(self, mro: list[CodeUnit]) -> bool:
        """A base class outside the test code may be a `TestCase`."""
        patterns = self._get_collection_patterns(posixpath.dirname(mro[0].file.path))
        external_subclasses = (
            group for group in mro if len(group.bases) > len(list(self.find_base_classes(group)))
        )
        return (
            patterns.matches_class(mro[0].name)
            or any(
                not _NON_TEST_BASE_PATTERN.fullmatch(base)
                for group in external_subclasses
                for base in group.bases
            )
            or any("__test__" in group.members_by_name for group in mro)
        )

    def find_base_classes(self, group: CodeUnit) -> Iterator[CodeUnit]:
        for base in group.bases:
            yield from self._resolve_classes(group, base)

    def _resolve_classes(self, origin: CodeUnit, dotted_name: str) -> list[CodeUnit]:
        first, *rest = dotted_name.split(".")
        units = self.resolve_definitions(self.resolve_name(origin, first))
        for name in rest:
            inner = [member for unit in units for member in self.find_member(unit, name)]
            units = self.resolve_definitions(inner) or [
                unit for unit in units if unit.role is UnitRole.FILE
            ]
        return [unit for unit in units if unit.role is UnitRole.GROUP]

    def has_external_access(self, test: CollectedTest) -> bool:
        groups = [scope for scope in test.scopes if scope.role is UnitRole.GROUP]
        known_bases = {*_KNOWN_BASES, *(group.name for group in groups)}
        return any(
            base.rpartition(".")[2] not in known_bases for group in groups for base in group.bases
        )

    def find_modifiers(self, test: CollectedTest) -> Iterable[CodeUnit]:
        for unit in (*test.bodies, *test.scopes):
            if unit.parent:
                others = unit.parent.members_by_name.get(unit.name, ())
                yield from (
                    other for other in others if other.role not in (unit.role, UnitRole.GROUP)
                )

    def find_setup_files(self, file: FileUnit) -> list[FileUnit]:
        paths = [
            posixpath.join(directory, name)
            for directory in iter_parent_directories(file.path)
            for name in ("conftest.py", "__init__.py")
        ]
        files = [
            setup_file
            for path in paths
            if path != file.path and (setup_file := self.tree.parse_test_file(path))
        ]
        files.insert(0, file)
        for setup_file in files:  # A plugin may add more plugins.
            files += [plugin for plugin in self._iter_plugins(setup_file) if plugin not in files]
        return files[1:]

    def _iter_plugins(self, file: FileUnit) -> Iterator[FileUnit]:
        for unit in file.members_by_name.get("pytest_plugins", ()):
            for link in unit.references.links:
                if target := self.resolve_import(unit, link):
                    yield target.file

    def find_implicit_dependents(self, path: str) -> Iterable[str]:
        directory, name = posixpath.split(path)
        return (
            self.tree.list_paths_under(directory) if name in ("conftest.py", "__init__.py") else ()
        )

    def get_implicit_units(self, scope: CodeUnit) -> list[CodeUnit]:
        if scope not in self._implicit_units:
            fixtures = (unit for units in self._get_fixtures(scope).values() for unit in units)
            self._implicit_units[scope] = [
                *scope.implicit_members,
                *(unit for unit in fixtures if unit.role is UnitRole.IMPLICIT),
                *(unit for unit in scope.iter_descendants() if unit.role is UnitRole.PATCH),
                *self._iter_import_effects(scope),
                *self._iter_external_plugins(scope),
            ]
        return self._implicit_units[scope]

    def _iter_external_plugins(self, scope: CodeUnit) -> Iterator[CodeUnit]:
        """Yield a patch unit for each plugin outside the test code, since it cannot be analyzed."""
        for unit in scope.members_by_name.get("pytest_plugins", ()):
            for link in unit.references.links:
                if not self.resolve_import(unit, link):
                    lines = unit.first_line, unit.last_line
                    yield CodeUnit(UnitRole.PATCH, unit.name, link.module, *lines, parent=scope)

    def find_wildcard_imports(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        return [] if hasattr(builtins, name) else origin.file.wildcard_imports

    def _iter_import_effects(self, scope: CodeUnit) -> Iterator[CodeUnit]:
        """Yield the patches of imported modules, used or not, and the hooks of wildcard imports."""
        modules = [scope]
        for module in modules:
            for unit in module.members:
                link = unit.references.links[0] if unit.role is UnitRole.IMPORT else None
                target = self.resolve_import(unit, link) if link else None
                if target and module is scope and unit.name == "*":
                    yield from target.implicit_members
                if target and target not in modules:
                    modules.append(target)
                    yield from (
                        member
                        for member in target.implicit_members
                        if member.role is UnitRole.PATCH
                    )

    def resolve_fixture(
        self, test: CollectedTest, requester: CodeUnit, name: str
    ) -> list[CodeUnit]:
        candidates = [
            fixtures for scope in test.scopes if (fixtures := self._get_fixtures(scope).get(name))
        ]
        # A fixture that asks for its own name gets the one that it overrides.
        own_index = next(
            (index for index, units in enumerate(candidates) if requester in units), -1
        )
        return next((units for units in candidates[own_index + 1 :] if requester not in units), [])

    def _get_fixtures(self, scope: CodeUnit) -> dict[str, list[CodeUnit]]:
        if scope in self._fixtures:
            return self._fixtures[scope]
        fixtures = self._fixtures[scope] = {}
        for unit in scope.members:
            if unit.name == "*" and (target := self.resolve_import(unit, unit.references.links[0])):
                fixtures.update(self._get_fixtures(target))
                continue
            for definition in self.resolve_definitions([unit]):
                if definition.fixture_name:
                    name = (
                        unit.name
                        if definition.fixture_name == definition.name
                        else definition.fixture_name
                    )
                    fixtures[name] = [*fixtures.get(name, ()), definition]
                elif definition.role is UnitRole.DEFINITION and _is_fixture_assignment(definition):
                    fixtures[unit.name] = [definition]
        return fixtures

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        module = self.find_member(origin.file, name)
        if origin.parent in (None, origin.file) or name in origin.body_names:
            return module
        return [*(origin.parent.members_by_name.get(name, ()) if origin.parent else ()), *module]

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        key = (posixpath.dirname(origin.file.path), link)
        if key not in self._import_targets:
            self._import_targets[key] = None  # Imports may form a cycle.
            self._import_targets[key] = self._find_import_target(origin.file.path, link)
        return self._import_targets[key]

    def _find_import_target(self, importer: str, link: ImportLink) -> FileUnit | None:
        if link.module.partition(".")[0] in sys.stdlib_module_names - {"test"}:
            return None
        module = link.module.strip(".").replace(".", "/")
        roots = [""] if link.module.startswith(".") else self._list_import_roots(importer, module)
        for root in roots:
            stem = posixpath.join(root, module)
            if link.member and (submodule := self._find_module(posixpath.join(stem, link.member))):
                return submodule
            file = self._find_module(stem)
            if file is None or (file.path == importer and not link.module.startswith(".")):
                continue
            # A test directory is often named after the package that it tests.
            if link.member in ("", "*"):
                if file.members or not file.path.endswith("__init__.py"):
                    return file
            elif self.find_member(file, link.member) or not file.is_parsed:
                return file
        return None

    def _list_import_roots(self, importer: str, module: str) -> list[str]:
        """Return likely `sys.path` entries: the ancestors of `importer`, then a unique
        non-package.
        """
        name = posixpath.basename(module) + ".py"
        other_roots = [
            path.removesuffix(f"{module}.py").rstrip("/")
            for path in self.tree.paths_by_name.get(name, ())
            if path.endswith(f"/{module}.py")
        ]
        non_packages = [
            root for root in other_roots if f"{root}/__init__.py" not in self.tree.paths
        ]
        return [
            *iter_parent_directories(importer),
            *(non_packages if len(non_packages) == 1 else ()),
        ]

    def _find_module(self, stem: str) -> FileUnit | None:
        package = posixpath.join(stem, "__init__.py")
        return self.tree.parse_test_file(f"{stem}.py") or self.tree.parse_test_file(package)


def _is_fixture_assignment(unit: CodeUnit) -> bool:
    """Match a definition such as `client = pytest.fixture(make_client)`."""
    return "fixture" in unit.references.attributes | unit.references.names

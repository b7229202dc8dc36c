"""Resolves Java classes and members, and finds the tests that JUnit runs."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from mokata.testing.analysis.language import SourceAnalyzer
from mokata.testing.analysis.units import CodeUnit, CollectedTest, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.java.reader import JavaReader

_TEST_CLASS_PATTERN = re.compile(r"(^|/)Test\w*\.java$|(Tests?|TestCase|IT)\.java$")


class JavaAnalyzer(SourceAnalyzer):
    def read_units(self, file: FileUnit, text: str) -> None:
        JavaReader(file, text).read_units()

    def is_collected(self, path: str) -> bool:
        return bool(_TEST_CLASS_PATTERN.search(path))

    def collect_tests(self, file: FileUnit) -> Iterable[CollectedTest]:
        return self._iter_tests(file, (), (file,))

    def _iter_tests(
        self, owner: CodeUnit, names: tuple[str, ...], scopes: tuple[CodeUnit, ...]
    ) -> Iterator[CollectedTest]:
        for group in owner.members:
            if group.role is not UnitRole.GROUP or group in scopes or not group.is_runnable:
                continue
            mro = self.compute_mro(group)
            inner_names, inner_scopes = (*names, group.name), (*mro, *scopes)
            for name, units in self.collect_members(mro).items():
                if bodies := tuple(unit for unit in units if unit.role is UnitRole.TEST):
                    yield CollectedTest((*inner_names, name), bodies, inner_scopes)
            for ancestor in mro:
                yield from self._iter_tests(ancestor, inner_names, inner_scopes)

    def find_base_classes(self, group: CodeUnit) -> Iterator[CodeUnit]:
        for base in group.bases:
            package, _, name = base.rpartition(".")
            outer = self._find_class(group, package) if package else None
            units = (
                self.find_member(outer, name)
                if outer
                else self.resolve_definitions(self.resolve_name(group, name))
            )
            yield from (unit for unit in units if unit.role is UnitRole.GROUP)

    def has_external_access(self, test: CollectedTest) -> bool:
        """A runner or an extension may fill or read any annotated field."""
        return any(scope.normalized_form for scope in test.scopes)

    def find_overrides(self, test: CollectedTest, unit: CodeUnit) -> Iterable[CodeUnit]:
        if unit.parent not in test.scopes[1:] or not unit.parent or not unit.bound_names:
            return ()
        inner_scopes = test.scopes[: test.scopes.index(unit.parent)]
        return [
            member for scope in inner_scopes for member in scope.members_by_name.get(unit.name, ())
        ]

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        for scope in origin.iter_ancestors():
            for owner in self.compute_mro(scope) if origin.role is not UnitRole.GROUP else [scope]:
                # A constructor has the name of its class.
                if name != owner.name and (units := self.find_member(owner, name)):
                    return _select_overloads(origin, name, units)
        package_class = self._find_class(origin, name) if name[:1].isupper() else None
        return [package_class] if package_class else []

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        if member_file := self._find_file(f"{link.module}.{link.member}"):
            return member_file
        file = self._find_file(link.module)
        classes = file.members_by_name.get(link.module.rpartition(".")[2]) if file else None
        return classes[0] if classes else None

    def _find_file(self, qualified_name: str) -> FileUnit | None:
        suffix = f"/{qualified_name.replace('.', '/')}.java"
        paths = self.tree.paths_by_name.get(posixpath.basename(suffix), ())
        return next(
            (self.tree.parse_file(path) for path in paths if f"/{path}".endswith(suffix)), None
        )

    def _find_class(self, origin: CodeUnit, name: str) -> CodeUnit | None:
        """Find a class in the same package, or in a package that is imported by wildcard."""
        path = posixpath.join(posixpath.dirname(origin.file.path), f"{name}.java")
        packages = (unit.references.links[0].module for unit in origin.file.wildcard_imports)
        files = [
            self.tree.parse_test_file(path),
            *(self._find_file(f"{package}.{name}") for package in packages),
        ]
        return next(
            (
                file.members_by_name[name][0]
                for file in files
                if file and name in file.members_by_name
            ),
            None,
        )


def _select_overloads(origin: CodeUnit, name: str, units: list[CodeUnit]) -> list[CodeUnit]:
    """Return the overloads whose arity matches a call in `origin`, or else all of them."""
    calls = origin.references.calls | origin.case_references.calls
    candidates = [unit for unit in units if unit.role is not UnitRole.TEST]
    return [
        unit for unit in candidates if unit.arity < 0 or (name, unit.arity) in calls
    ] or candidates

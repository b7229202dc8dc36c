"""Computes the units of test code that one test depends on."""

from collections import deque
from collections.abc import Iterable

from mokata.digests import hash_json
from mokata.testing.analysis.language import SourceAnalyzer
from mokata.testing.analysis.units import (
    CodeUnit,
    CollectedTest,
    ImportLink,
    References,
    UnitRole,
    compute_short_hash,
)

_SELF_NAMES = ("self", "cls", "this", "super", "type", "__class__", "instance")


class DependencyClosure:
    """The support code of one test, as strong and weak dependencies.

    A strong dependency is one that the test references, or setup that applies to it: any change
    counts. A weak dependency is one that only its cases reference, or a member of a fake that only
    production code may call: more may be added, but none may change or be removed.
    """

    def __init__(self, analyzer: SourceAnalyzer, test: CollectedTest) -> None:
        self.test = test
        self.origins: dict[CodeUnit, CodeUnit | None] = {}  # Each unit, with its referrer.
        self._attributes: set[str] = set()
        self._language = analyzer
        self._value_units: set[CodeUnit] = set()  # Tables used as values, not only as cases.
        # Imports that only forward to other test code.
        self._transit_imports: set[CodeUnit] = set()
        self._qualified: set[tuple[str, str]] = set()
        # Keyed by namespace and alias.
        self._namespaces: dict[tuple[CodeUnit, str], CodeUnit | None] = {}
        self._queue: deque[CodeUnit] = deque()
        self._weak_queue: deque[tuple[CodeUnit, CodeUnit | None]] = deque()
        self.strong_units: set[CodeUnit] = set()
        self._add_roots()
        self._process_queue()
        self.strong_units = set(self.origins)
        self._add_weak_dependencies()
        self.support = [unit for unit in self.origins if self._is_support(unit)]

    def hash_unit(self, unit: CodeUnit) -> str:
        """Return a hash of the part of `unit` that must not change."""
        if unit.is_table and unit in self._value_units:
            return compute_short_hash(unit.hash + "".join(unit.case_hashes))
        return unit.hash if unit.normalized_form else compute_short_hash(unit.name)

    def collect_case_hashes(self, units: Iterable[CodeUnit]) -> set[str]:
        """Return the case hashes of `units`, except for tables that are used as values."""
        return {
            case
            for unit in units
            if not (unit.is_table and unit in self._value_units)
            for case in unit.case_hashes
        }

    @property
    def body_hashes(self) -> tuple[str, ...]:
        return tuple(unit.hash for unit in self.test.bodies)

    def compute_fingerprint(self) -> str:
        """Return a digest of the test's bodies and strong dependencies."""
        strong_hashes = {self.hash_unit(unit) for unit in self.support if unit in self.strong_units}
        return hash_json([self.body_hashes, sorted(strong_hashes)])

    def collect_extensible_hashes(self) -> set[str]:
        """Return the hashes of the cases and weak dependencies. A later version may add more."""
        weak_hashes = {
            self.hash_unit(unit) for unit in self.support if unit not in self.strong_units
        }
        return self.collect_case_hashes([*self.test.bodies, *self.support]) | weak_hashes

    def _is_support(self, unit: CodeUnit) -> bool:
        # A class with an empty header still counts: it may shadow a production class.
        is_class = unit not in self.test.scopes and any(
            member.role is UnitRole.DEFINITION for member in unit.members
        )
        is_code = bool(unit.normalized_form) or is_class
        return is_code and unit not in self._transit_imports and unit not in self.test.bodies

    def _add_roots(self) -> None:
        self._add_units(self.test.bodies, None)
        self._add_units(self._language.find_modifiers(self.test), None)
        has_external_access = self._language.has_external_access(self.test)
        for scope in self.test.scopes:
            self._add_units(self._language.get_implicit_units(scope), None)
            if scope.role is UnitRole.GROUP:
                self.origins[scope] = None
                self._queue.append(scope)
                self._open_namespace(scope, None, include_members=has_external_access)

    def _add_weak_dependencies(self) -> None:
        followed_count = 0
        while followed_count < len(self.origins) or self._weak_queue:
            units = list(self.origins)[followed_count:]
            followed_count = len(self.origins)
            for unit in units:
                self._follow_references(unit, unit.case_references)
            while self._weak_queue:
                unit, origin = self._weak_queue.popleft()
                self._add_units([unit], origin, as_table=True, include_attachments=True)
            self._process_queue()

    def _add_units(
        self,
        units: Iterable[CodeUnit],
        origin: CodeUnit | None,
        *,
        as_table: bool = False,
        include_attachments: bool = False,
    ) -> None:
        for unit in units:
            if unit is origin:
                continue
            if unit.role is UnitRole.ATTACHMENT and not include_attachments:
                self._weak_queue.append((unit, origin))
                continue
            if unit not in self.origins:
                self.origins[unit] = origin
                self._queue.append(unit)
                if unit.role is UnitRole.GROUP:
                    self._add_units(unit.implicit_members, unit)
                    self._open_namespace(unit, unit, include_members=True)
            # A weak dependency must not change how a strong dependency is hashed.
            if not as_table and unit not in self._value_units and unit not in self.strong_units:
                self._value_units.add(unit)
                if unit.is_table or unit.role is UnitRole.IMPORT:
                    self._queue.append(unit)

    def _process_queue(self) -> None:
        while self._queue:
            unit = self._queue.popleft()
            self._follow_references(unit, unit.references)
            self._add_units(self._language.find_overrides(self.test, unit), unit)
            if unit.is_table and unit in self._value_units:
                self._follow_references(unit, unit.case_references)

    def _follow_references(self, unit: CodeUnit, references: References) -> None:
        analyzer = self._language
        for name in sorted(references.names):
            if units := analyzer.resolve_name(unit, name):
                self._add_units(units, unit)
            else:
                self._weak_queue.extend(
                    (wildcard, unit) for wildcard in analyzer.find_wildcard_imports(unit, name)
                )
        for name in sorted(references.tables):
            self._add_units(analyzer.resolve_name(unit, name), unit, as_table=True)
        for name in sorted(references.fixtures):
            self._add_units(analyzer.resolve_fixture(self.test, unit, name), unit)
        for link in references.links:
            self._follow_import(unit, link)
        attributes = references.attributes - self._attributes
        qualified = references.qualified - self._qualified
        if not (attributes or qualified):
            return
        self._attributes |= attributes
        self._qualified |= qualified
        for (namespace, alias), origin in list(self._namespaces.items()):
            self._select_members(namespace, alias, origin or unit, attributes, qualified)

    def _follow_import(self, unit: CodeUnit, link: ImportLink) -> None:
        target = self._language.resolve_import(unit, link)
        if target is None:
            return
        if unit.role is UnitRole.IMPORT and not self._language.is_production_import(unit, link):
            self._transit_imports.add(unit)
        self._add_units(
            [member for member in target.implicit_members if not member.fixture_name], unit
        )
        as_table = unit.role is UnitRole.IMPORT and unit not in self._value_units
        if units := self._language.find_member(target, link.member):
            self._add_units(units, unit, as_table=as_table)
        else:
            self._open_namespace(target, unit, include_members=False)

    def _open_namespace(
        self, namespace: CodeUnit, origin: CodeUnit | None, *, include_members: bool
    ) -> None:
        """Let attribute names resolve to the members of `namespace` from now on."""
        alias = origin.name if origin else namespace.name
        if (namespace, alias) in self._namespaces:
            return
        self._namespaces[namespace, alias] = origin
        self._select_members(namespace, alias, origin, self._attributes, self._qualified)
        if include_members:
            members = namespace.members
            self._weak_queue.extend(
                (member, origin) for member in members if member.role is UnitRole.DEFINITION
            )

    def _select_members(
        self,
        namespace: CodeUnit,
        alias: str,
        origin: CodeUnit | None,
        attributes: set[str],
        qualified: set[tuple[str, str]],
    ) -> None:
        """Add a member as strong if its owner is named too, else as weak: the name is ambiguous."""
        find_member = self._language.find_member
        if namespace.role is UnitRole.FILE:
            owners = {alias, self._language.get_import_name(namespace.file.path)}
        else:
            owners = {alias, *_SELF_NAMES}
        qualified_names = {name for owner, name in qualified if owner in owners}
        # A member of a fake may override an inherited one.
        may_override = bool(namespace.bases) and namespace not in self.test.scopes
        for name in sorted(qualified_names | (attributes & namespace.members_by_name.keys())):
            if name in qualified_names or may_override:
                self._add_units(find_member(namespace, name), origin)
            else:
                units = find_member(namespace, name)
                self._weak_queue.extend(
                    (unit, origin) for unit in units if unit.role is not UnitRole.TEST
                )

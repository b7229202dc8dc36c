"""Compares a base test with its head version, and collects the changes to their support code."""

from dataclasses import dataclass, field

from mokata.digests import hash_json
from mokata.testing.analysis.dependencies import DependencyClosure
from mokata.testing.analysis.differences import DifferenceKind, SuiteDifference, format_unified_diff
from mokata.testing.analysis.suite import format_unit_source
from mokata.testing.analysis.units import CodeUnit, UnitRole
from mokata.testing.ids import get_test_path

_IDENTIFIERS_BY_MARKER = {
    "a skip": "skip skipif skipIf skipUnless skipTest SkipTest importorskip Skip Skipf SkipNow "
    "xit xtest xdescribe todo runIf ignore Disabled Ignore assumeTrue assumeFalse",
    "an xfail": "xfail expectedFailure failing fails should_panic",
    "`.only`": "only fit fdescribe",
}


@dataclass
class UnitChange:
    """The base and head units that make up one difference."""

    old: list[CodeUnit] = field(default_factory=list)
    new: list[CodeUnit] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)

    def build_difference(self, kind: DifferenceKind, subject: str, summary: str) -> SuiteDifference:
        """Return the difference, with its diff and a digest of both sides."""
        path = get_test_path(subject)
        diff = format_unified_diff(
            subject, format_unit_source(self.old, path), format_unit_source(self.new, path)
        )
        hashes = [sorted({unit.full_hash for unit in side}) for side in (self.old, self.new)]
        tests = tuple(dict.fromkeys(self.tests))
        return SuiteDifference(kind, subject, tests, summary, diff, hash_json(hashes))

    def find_added_marker(self) -> str:
        """Return the skip, xfail or only marker that the head adds, or an empty string."""
        old, new = (
            {name for unit in side for name in unit.identifiers} for side in (self.old, self.new)
        )
        return next(
            (
                marker
                for marker, names in _IDENTIFIERS_BY_MARKER.items()
                if (new - old) & {*names.split()}
            ),
            "",
        )

    def build_support_difference(self, subject: str) -> SuiteDifference:
        """Return the difference for a change to the support code named `subject`."""
        test_count = len(set(self.tests))
        tests = "1 existing test" if test_count == 1 else f"{test_count} existing tests"
        if self._is_rows_only_change():
            summary = f"The rows of {subject} changed, which affects {tests}."
            return self.build_difference(DifferenceKind.CHANGED, subject, summary)
        if marker := self.find_added_marker():
            summary = f"{subject} adds {marker} that reaches {tests}."
        elif not self.old:
            summary = f"{subject} is new and reaches {tests}."
        elif not self.new:
            summary = f"{subject} no longer applies to {tests}."
        else:
            summary = f"{subject} changed, which affects {tests}."
        return self.build_difference(DifferenceKind.SUPPORT, subject, summary)

    def _is_rows_only_change(self) -> bool:
        """A table of cases counts as part of the tests that use it, wherever it is defined."""
        is_table = all(
            unit.is_table or (unit.role is UnitRole.GROUP and unit.cases) for unit in self.old
        )
        return is_table and {unit.hash for unit in self.old} == {unit.hash for unit in self.new}


class PairedTest:
    """The base and head versions of one test."""

    def __init__(self, test_id: str, base: DependencyClosure, head: DependencyClosure) -> None:
        self._id = test_id
        self._base = base
        self._head = head
        old, new = (
            base.collect_case_hashes(base.test.bodies),
            head.collect_case_hashes(head.test.bodies),
        )
        self._removed_cases = old - new
        self._is_body_changed = base.body_hashes != head.body_hashes
        self.is_changed = self._is_body_changed or bool(self._removed_cases)

    def has_added_cases(self) -> bool:
        """Return whether the head version has a case that the base version lacks."""
        base, head = self._base, self._head
        return bool(
            head.collect_case_hashes(head.strong_units) - base.collect_case_hashes(base.origins)
        )

    def collect_changes(self, support: dict[str, UnitChange]) -> SuiteDifference | None:
        """Add support code changes to `support`, and return the test's own difference, if any."""
        base, head = self._base, self._head
        removed = self._find_removed_units()
        added = self._find_added_units({_get_pairing_key(unit) for unit in removed})
        edited_keys = {_get_pairing_key(unit) for unit in removed} & {
            _get_pairing_key(unit) for unit in added
        }
        own_change = UnitChange([*base.test.bodies], [*head.test.bodies], [self._id])
        subjects = {_get_pairing_key(unit): unit.label for unit in [*removed, *added]}
        for dependencies, units in ((base, removed), (head, added)):
            differing = set(units)
            for unit in units:
                cause = self._find_cause(dependencies, unit, differing, edited_keys)
                change = (
                    support.setdefault(subjects[_get_pairing_key(cause)], UnitChange())
                    if cause
                    else own_change
                )
                (change.old if dependencies is base else change.new).append(unit)
                change.tests.append(self._id)
        if not self.is_changed:
            return None
        return own_change.build_difference(
            DifferenceKind.CHANGED, self._id, self._format_summary(own_change)
        )

    def _find_removed_units(self) -> list[CodeUnit]:
        base, head = self._base, self._head
        head_hashes = {head.hash_unit(unit) for unit in head.support}
        cases = head.collect_case_hashes(head.support)
        return [
            unit
            for unit in base.support
            if base.hash_unit(unit) not in head_hashes
            or not base.collect_case_hashes([unit]) <= cases
        ]

    def _find_added_units(self, removed_keys: set[str]) -> list[CodeUnit]:
        base, head = self._base, self._head
        base_hashes = {base.hash_unit(unit) for unit in base.support}
        full_hashes = {unit.full_hash for unit in base.support}
        return [
            unit
            for unit in head.support
            if (unit in head.strong_units and head.hash_unit(unit) not in base_hashes)
            or (_get_pairing_key(unit) in removed_keys and unit.full_hash not in full_hashes)
        ]

    def _find_cause(
        self,
        dependencies: DependencyClosure,
        unit: CodeUnit,
        differing: set[CodeUnit],
        edited_keys: set[str],
    ) -> CodeUnit | None:
        """Return the unit whose edit added or removed the dependency `unit`; None for the test."""
        cause = unit
        while _get_pairing_key(cause) not in edited_keys:
            origin = dependencies.origins[cause]
            while origin and origin.role is UnitRole.IMPORT and origin not in differing:
                origin = dependencies.origins[origin]
            if origin in dependencies.test.bodies and self.is_changed:
                return None
            if origin is None or origin not in differing:
                break
            cause = origin
        return cause

    def _format_summary(self, own_change: UnitChange) -> str:
        if marker := own_change.find_added_marker():
            return f"{self._id} gained {marker}."
        if not self._is_body_changed:
            return f"{self._id} lost or changed {len(self._removed_cases)} of its cases."
        if len(self._head.test.bodies) > len(self._base.test.bodies):
            return f"{self._id} has a second definition."
        return f"{self._id} was changed."


def _get_pairing_key(unit: CodeUnit) -> str:
    """Return the key that pairs a base unit with its replacement in the head."""
    return unit.fixture_name or unit.name or unit.label

"""The specs that a branch adds or amends, and how they relate to each other and the base."""

from collections.abc import Iterator, Mapping

from mokata.records import Record
from mokata.specs.model import Criterion, PlannedTest, Spec
from mokata.specs.stored import StoredSpec, get_spec_name
from mokata.testing.analysis.compare import DifferenceKind


class BranchSpec(Record):
    """The work of one run. A spec that shipped and was then amended is two of these."""

    path: str
    stored: StoredSpec
    on_base: StoredSpec | None
    after_version: int = 0
    """The last version of the file that belongs to an earlier run."""

    @property
    def spec(self) -> Spec:
        return self.stored.spec

    @property
    def base_criteria(self) -> tuple[Criterion, ...]:
        return self.on_base.spec.criteria if self.on_base else ()

    def is_pending_on_base(self, criterion: Criterion) -> bool:
        """Whether the base has `criterion` as new behaviour that no shipped version includes."""
        if self.on_base is None or not criterion.kind.requires_red:
            return False
        versions = _list_versions(self.on_base)
        shipped = (item.spec for item in versions if item.shipped and not item.shipped.is_discarded)
        return criterion in self.base_criteria and not any(criterion in s.criteria for s in shipped)

    @property
    def shipped_tests(self) -> frozenset[str]:
        """The tests that its shipment says were red."""
        tests_by_id = self.stored.shipped.tests if self.stored.shipped else {}
        criteria = (item for item in self.spec.criteria if item.kind.requires_red)
        return frozenset(test for item in criteria for test in tests_by_id.get(item.id, ()))

    def introduces_test(self, test: str) -> bool:
        """Return whether this spec's work takes `test` from red to green."""
        criteria = (self.spec.get_criterion(item) for item in self.spec.get_mapped_criteria(test))
        return test in self.shipped_tests or any(item.kind.requires_red for item in criteria)

    def removes_test(self, planned: PlannedTest) -> bool:
        """Return whether this spec declares that `planned`, a test of another spec, is removed."""
        unmapped_tests = [test for test in self.spec.tests if not test.ac_ids]
        deleted = [e.subject for e in self.stored.exceptions if e.kind == DifferenceKind.DELETED]
        names = (*deleted, *(test.name for test in unmapped_tests))
        return any(map(planned.matches_test, names)) or any(
            test.matches_test(planned.name) for test in unmapped_tests
        )

    def supersedes_criterion(self, other: BranchSpec, criterion: Criterion) -> bool:
        """Whether it names `criterion` of `other`, or is a later version of `other` without it."""
        name = get_spec_name(other.path)
        if {name, f"{name}#{criterion.id}"}.intersection(self.spec.supersedes):
            return True
        is_later = self.path == other.path and self.spec.version > other.spec.version
        current_criteria = {(item.id, item.text) for item in self.spec.criteria}
        return is_later and (criterion.id, criterion.text) not in current_criteria


def list_branch_specs(
    changed_specs: Mapping[str, StoredSpec], base: Mapping[str, StoredSpec]
) -> list[BranchSpec]:
    """Return the specs of the branch's runs. A file that was only renamed is excluded."""
    new = ((path, stored) for path, stored in changed_specs.items() if stored not in base.values())
    return [spec for path, stored in new for spec in _split_by_run(path, stored, base.get(path))]


def _split_by_run(
    path: str, stored: StoredSpec, on_base: StoredSpec | None
) -> Iterator[BranchSpec]:
    base_versions = [v.spec for v in _list_versions(on_base) if v.shipped] if on_base else []
    previous = 0
    for version in _list_versions(stored):
        if version.spec not in base_versions and not (
            version.shipped and version.shipped.is_discarded
        ):
            yield BranchSpec(path, version, on_base, previous)
        previous = version.spec.version


def _list_versions(stored: StoredSpec) -> list[StoredSpec]:
    """Each version that a run ended with, and the current one."""
    ended = (StoredSpec(h.spec, h.exceptions, h.shipped) for h in stored.history if h.shipped)
    return [*ended, stored]

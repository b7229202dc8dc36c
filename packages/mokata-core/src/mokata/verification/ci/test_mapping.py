"""Mapping the branch's tests to a spec, from their source alone."""

import re
from collections.abc import Iterator

from mokata.config.policy import FileRole
from mokata.specs.model import Criterion, CriterionKind, PlannedTest, Spec
from mokata.testing.analysis.compare import DifferenceKind
from mokata.testing.analysis.line_fallback import is_unsupported_code
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.branch_specs import BranchSpec
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import Evidence
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.criteria import CriteriaCheck


def build_static_mapping(branch: Branch, spec: Spec) -> CriterionMapping:
    """Return the mapping of `spec` to the tests that the head's source has."""
    return CriteriaCheck(branch.tree_diff.replace_inputs(specs=(spec,)), Evidence()).mapping


def list_unparsed_test_files(tree_diff: TreeDiff) -> list[str]:
    """Return the changed test files in a language whose tests only a runner can name."""
    workspace = tree_diff.workspace
    paths = (path for path in tree_diff.changed_paths if path in workspace.tree)
    return [
        path
        for path in paths
        if workspace.get_role(path) is FileRole.TEST and is_unsupported_code(path)
    ]


class EffectiveSpec:
    """A branch spec as it is checked, given the base and the branch's other specs."""

    def __init__(
        self, branch: Branch, branch_spec: BranchSpec, retired_ids: frozenset[str] = frozenset()
    ) -> None:
        self.branch = branch
        self.branch_spec = branch_spec
        self.other_specs = branch.list_other_specs(branch_spec)
        self._workspace = branch.tree_diff.workspace
        declared_mapping = build_static_mapping(branch, branch_spec.spec)
        self.retired_ids = retired_ids
        self.removed_tests = [
            p.name
            for p in branch_spec.spec.tests
            if self._is_removed_by_other_spec(p, declared_mapping)
        ]
        required_criteria = [
            self._restore_base_kind(criterion) for criterion in branch_spec.spec.criteria
        ]
        self.carried_ids = {
            c.id for c in required_criteria if self._is_carried(c, declared_mapping)
        }
        """The base has them already, and the branch wrote no test for them."""
        criteria = tuple(
            item.replace(kind=CriterionKind.KEEP) if item.id in self.carried_ids else item
            for item in required_criteria
        )
        tests = tuple(
            item
            for planned in branch_spec.spec.tests
            for item in self._resolve_planned_test(planned, declared_mapping)
        )
        self.spec = branch_spec.spec.replace(criteria=criteria, tests=tests)
        self.mapping = (
            declared_mapping
            if self.spec == branch_spec.spec
            else build_static_mapping(branch, self.spec)
        )

    def list_tests(self, criterion: Criterion) -> list[str]:
        """Return the tests of `criterion`. A mapped file adds only changed ones, unless `keep`."""
        mapping, tree_diff = self.mapping, self.branch.tree_diff
        tests = (t for t in mapping.list_tests(criterion.id) if not self.belongs_to_other_spec(t))
        is_keep = criterion.kind is CriterionKind.KEEP
        return sorted(
            t for t in tests if is_keep or mapping.is_named(t) or tree_diff.is_new_or_changed(t)
        )

    def belongs_to_other_spec(self, test: str) -> bool:
        """Any new test is mapped to a fix, except one that another spec introduces."""
        is_candidate = self.spec.fix and test not in self.branch_spec.shipped_tests
        return is_candidate and any(other.introduces_test(test) for other in self.other_specs)

    def list_unparsed_files(self, criterion: Criterion) -> list[str]:
        """Return the files that may have a test of `criterion` which only a runner can name."""
        if self.spec.fix:
            return list_unparsed_test_files(self.branch.tree_diff)
        absent = (
            p for p in self.spec.get_mapped_tests(criterion.id) if not self.mapping.matches[p]
        )
        return [path for planned in absent for path in self.find_candidate_files(planned)]

    def find_candidate_files(self, planned: PlannedTest) -> Iterator[str]:
        """Yield files that may have `planned` in another language, generated, or as a doctest."""
        workspace = self._workspace
        for path in self.branch.tree_diff.changed_paths if planned.keyword else ():
            text = workspace.read_text(path) or ""
            yield from self._find_generating_files(path, planned)
            is_referenced = planned.keyword in f"{path}\n{text}" or planned.contains_test(
                f"{path}::"
            )
            if workspace.get_role(path) is not FileRole.TEST:
                is_candidate = is_referenced and (">>> " in text or "/// ```" in text)
            elif is_unsupported_code(path):
                is_candidate = is_referenced
            else:
                titles = (test.names[-1] for test in workspace.suite.list_tests(path))
                is_candidate = any(_matches_title_template(title, planned.name) for title in titles)
            if is_candidate:
                yield path

    def _find_generating_files(self, path: str, planned: PlannedTest) -> list[str]:
        """Return the test files that may generate `planned` from a scenario or row of `path`."""
        classifier, tree = self.branch.tree_diff.input_classifier, self._workspace.suite.tree
        title = _normalize_title(planned.keyword).removeprefix("test")
        if not classifier.is_data(path) or title not in _normalize_title(
            tree.read_text(path) or ""
        ):
            return []
        referrers = classifier.find_referrers(path)
        return [file for file in referrers if tree.get_analyzer(file).is_collected(file)]

    def _restore_base_kind(self, criterion: Criterion) -> Criterion:
        """A branch cannot turn a criterion that the base still expects into a `keep`."""
        for old in self.branch_spec.base_criteria if criterion.kind is CriterionKind.KEEP else ():
            is_same = old.id == criterion.id or old.text == criterion.text
            if is_same and self.branch_spec.is_pending_on_base(old):
                return criterion.replace(kind=old.kind)
        return criterion

    def _resolve_planned_test(
        self, planned: PlannedTest, mapping: CriterionMapping
    ) -> list[PlannedTest]:
        """Return the current form of one entry of the spec's `tests`."""
        criterion_ids = tuple(
            criterion_id for criterion_id in planned.ac_ids if criterion_id not in self.retired_ids
        )
        if not criterion_ids or self._is_removed_by_other_spec(planned, mapping):
            return []
        if mapping.matches[planned]:
            return [planned.replace(ac_ids=criterion_ids)]
        # An older test that the run deleted is a deviation, and is not missing here.
        differences = self.branch.tree_diff.comparison.differences
        if any(
            planned.matches_test(d.subject) for d in differences if d.kind is DifferenceKind.DELETED
        ):
            return []
        # A test that was renamed after its red is in the shipment under its new id.
        shipped = self.branch_spec.stored.shipped.tests if self.branch_spec.stored.shipped else {}
        proved = sorted(
            {test for criterion_id in criterion_ids for test in shipped.get(criterion_id, ())}
        )
        names = [
            test for test in proved if not self.branch_spec.spec.get_mapped_criteria(test)
        ] or [planned.name]
        return [PlannedTest(name, criterion_ids) for name in names]

    def _is_removed_by_other_spec(self, planned: PlannedTest, mapping: CriterionMapping) -> bool:
        return not mapping.matches[planned] and any(
            other.removes_test(planned) for other in self.other_specs
        )

    def _is_carried(self, criterion: Criterion, mapping: CriterionMapping) -> bool:
        branch_spec = self.branch_spec
        if branch_spec.on_base is None or criterion not in branch_spec.base_criteria:
            return False
        # Mapping an unimplemented criterion to some test that passes does not implement it.
        names = {planned.name for planned in branch_spec.spec.get_mapped_tests(criterion.id)}
        base_names = {
            planned.name for planned in branch_spec.on_base.spec.get_mapped_tests(criterion.id)
        }
        if branch_spec.is_pending_on_base(criterion) and not (base_names and base_names <= names):
            return False
        is_written = any(
            map(self.branch.tree_diff.is_new_or_changed, mapping.list_tests(criterion.id))
        )
        return criterion.kind.requires_red and not (is_written or branch_spec.spec.fix)


def _normalize_title(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def _matches_title_template(title: str, name: str) -> bool:
    parts = re.split(r"%\w|\$\{[^}]*\}|\$[\w.]+", title)
    return len(parts) > 1 and all(part in name for part in parts)

"""Which criteria of a branch's specs are retired by its other specs."""

from collections.abc import Iterator
from functools import cache

from mokata.specs.model import Criterion
from mokata.specs.stored import get_spec_name
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.branch_specs import BranchSpec
from mokata.verification.ci.test_mapping import build_static_mapping
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel


class SupersessionGraph:
    """A graph over the indexes of `branch.specs`, from each spec to those that replace it.

    An edge on a cycle retires nothing, and only a spec that requires a failing test retires a
    criterion that requires one. Every chain therefore ends in a criterion that has to be proved.
    """

    def __init__(self, branch: Branch) -> None:
        self._specs = branch.specs
        self._get_mapping = cache(
            lambda index: build_static_mapping(branch, self._specs[index].spec)
        )
        self._successors = [
            {item.id: self._find_successors(index, item) for item in branch_spec.spec.criteria}
            for index, branch_spec in enumerate(self._specs)
        ]

    def find_retired_ids(self, index: int) -> frozenset[str]:
        """Return the ids of the criteria of the spec at `index` that another spec retires."""
        branch_spec = self._specs[index]
        return frozenset(
            criterion.id
            for criterion in branch_spec.spec.criteria
            for successor in self._successors[index][criterion.id]
            if index not in self._find_reachable(successor)
            if not criterion.kind.requires_red or _requires_red(self._specs[successor], branch_spec)
        )

    def find_cycles(self) -> Iterator[Finding]:
        """Yield a finding for each spec that supersedes itself."""
        for index, branch_spec in enumerate(self._specs):
            names = {reference.partition("#")[0] for reference in branch_spec.spec.supersedes}
            if get_spec_name(branch_spec.path) in names or index in self._find_reachable(index):
                message = (
                    f"{branch_spec.spec.title} supersedes itself, directly or through other specs."
                )
                step = "Remove the `supersedes` entry that closes the cycle."
                yield Finding(CheckKind.SPECS, FindingLevel.BLOCK, message, step, branch_spec.path)

    def _find_successors(self, index: int, criterion: Criterion) -> set[int]:
        branch_spec = self._specs[index]
        others = {n: spec for n, spec in enumerate(self._specs) if n != index}
        successors = {
            n for n, other in others.items() if other.supersedes_criterion(branch_spec, criterion)
        }
        tests = branch_spec.spec.get_mapped_tests(criterion.id)
        removers = [
            {n for n, other in others.items() if other.removes_test(test)} for test in tests
        ]
        if tests and all(removers) and not any(self._get_mapping(index).matches[t] for t in tests):
            successors.update(*removers)
        return successors

    def _find_reachable(self, start: int) -> set[int]:
        reachable: set[int] = set()
        pending = [start]
        while pending:
            new_indexes = set().union(*self._successors[pending.pop()].values()) - reachable
            reachable |= new_indexes
            pending += new_indexes
        return reachable


def _requires_red(successor: BranchSpec, retired: BranchSpec) -> bool:
    """A criterion that the base has already counts only in an amendment of `retired` itself."""
    is_amendment = successor.path == retired.path
    return any(
        criterion.kind.requires_red and (is_amendment or criterion not in successor.base_criteria)
        for criterion in successor.spec.criteria
    )

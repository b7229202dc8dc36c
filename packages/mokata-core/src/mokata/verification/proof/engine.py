"""The verification engine: all checks over one `ProofInput`. It runs no test and writes no file."""

from collections.abc import Iterator
from functools import cached_property

from mokata.runs.model import Run
from mokata.specs.acceptance import Acceptance
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.criteria import CriteriaCheck
from mokata.verification.proof.files import FileCheck
from mokata.verification.proof.model import Deviation
from mokata.verification.proof.suite import SuiteCheck


class ProofEngine:
    """Checks a change against any number of specs. What one of them allows is allowed.

    `other_runs` share the working tree. Their tests and files are not part of the change.
    """

    def __init__(self, tree_diff: TreeDiff, other_runs: tuple[Run, ...] = ()) -> None:
        self._tree_diff = tree_diff
        self._other_runs = other_runs
        self._acceptances = {item.digest: item for item in tree_diff.proof_input.acceptances}
        specs = tree_diff.specs
        diffs = (
            [tree_diff.replace_inputs(specs=(spec,)) for spec in specs]
            if len(specs) > 1
            else [tree_diff]
        )
        self.criteria_checks = [CriteriaCheck(diff, diff.evidence) for diff in diffs]
        """One for each spec, or a single one if there is no spec."""
        self.suite_checks = [SuiteCheck(check, other_runs) for check in self.criteria_checks]

    @cached_property
    def file_check(self) -> FileCheck:
        return FileCheck(self._tree_diff, self._other_runs)

    def find_test_deviations(self) -> Iterator[Deviation]:
        """Yield the changes to tests, and the test results, that no spec allows."""
        yield from (deviation for check in self.criteria_checks for deviation in check.deviations)
        first, *rest = (list(check.find_deviations()) for check in self.suite_checks)
        yield from (deviation for deviation in first if all(deviation in other for other in rest))

    def find_scope_deviations(self) -> list[Deviation]:
        """Return the changed files that are outside the scope of every spec."""
        return list(self.file_check.find_scope_deviations()) if self._tree_diff.specs else []

    def list_rewritten_tests(self) -> list[Deviation]:
        """Return the base's tests that were changed or deleted as a spec allows."""
        return list(
            dict.fromkeys(test for check in self.suite_checks for test in check.rewritten_tests)
        )

    def find_acceptance(self, deviation: Deviation) -> Acceptance | None:
        """Return the acceptance of exactly this content of `deviation`, if there is one."""
        return self._acceptances.get(deviation.digest)

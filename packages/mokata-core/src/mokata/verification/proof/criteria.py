"""The criteria check: each has a test that was observed red, is green now, and is unchanged."""

from mokata.config.policy import FileRole
from mokata.secrets.scanner import redact_secrets
from mokata.specs.model import Criterion, CriterionKind, PlannedTest
from mokata.testing.analysis.compare import DifferenceKind
from mokata.testing.runner.results import Outcome
from mokata.text import format_diff, format_list
from mokata.verification.evidence.data_file_versions import format_input_correction
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import Evidence, SuiteResults
from mokata.verification.evidence.observations import is_flaky
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import (
    RUN_TESTS,
    CheckKind,
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Finding,
    FindingLevel,
    PriorTestStatus,
    TestStatus,
    build_criterion_result,
    format_next_step,
)
from mokata.verification.proof.observation_checks import (
    find_observation_deviations,
    has_edited_expectation,
)


class CriteriaCheck:
    """Evaluates the criteria of one spec, or the new tests if there is none, on `evidence`."""

    def __init__(self, tree_diff: TreeDiff, evidence: Evidence) -> None:
        self.tree_diff = tree_diff
        (spec,) = tree_diff.specs or (None,)
        self._spec = spec
        self._is_fix = spec is not None and spec.fix
        self.evidence = evidence
        self.results = evidence.results if evidence.tree == tree_diff.digest else SuiteResults()
        # Until the full suite has run, the source and earlier runs also list the tests.
        known_tests = (
            ()
            if self.results.is_full_suite
            else (*evidence.results.cases, *self._list_source_tests())
        )
        self.mapping = CriterionMapping(
            tree_diff, spec, evidence, self.results.cases.keys() | known_tests
        )
        self.deviations = tuple(find_observation_deviations(tree_diff, self.mapping, self.results))

    def evaluate_criterion(self, criterion: Criterion) -> tuple[CriterionResult, Finding | None]:
        """Return the result of `criterion`, and a finding if more work is required."""
        result = build_criterion_result(criterion)
        if criterion.kind is CriterionKind.MANUAL:
            return result.with_status(CriterionStatus.MANUAL, "a person confirms it at ship"), None
        result = result.replace(tests=self._list_criterion_tests(criterion))
        if failure := self._explain_unproven(criterion, result.tests):
            reason, step = failure
            message = f"{criterion.id} is unproven: {reason}."
            finding = Finding(CheckKind.CRITERIA, FindingLevel.BLOCK, message, step)
            return result.replace(reason=reason), finding
        tests = {test.id for test in result.tests}
        digests = {deviation.digest for deviation in self.deviations if deviation.subject in tests}
        if not digests:
            return result.with_status(CriterionStatus.PROVED), None
        if digests <= {acceptance.digest for acceptance in self.tree_diff.proof_input.acceptances}:
            reason = "a person accepted its exception"
            return result.with_status(CriterionStatus.ACCEPTED, reason), None
        return result.replace(reason="its test has an exception"), None

    def _list_criterion_tests(self, criterion: Criterion) -> tuple[CriterionTest, ...]:
        tests = sorted(self.mapping.list_tests(criterion.id))
        if criterion.kind is CriterionKind.KEEP:
            tests = [
                test
                for test in tests
                if self.mapping.is_keep_test(test) or self.mapping.is_named(test)
            ]
        results = [self.evaluate_test(test) for test in tests if not self._is_unrelated_test(test)]
        if self._is_fix:  # Other new tests are allowed, but only a red one reproduces the bug.
            return tuple(
                [result for result in results if result.observation is not PriorTestStatus.NOTHING]
                or results
            )
        planned_tests = self._spec.get_mapped_tests(criterion.id) if self._spec else ()
        names = [planned.name for planned in planned_tests if self._is_absent(planned)]
        absent = (CriterionTest(n, self._get_base_status(n), TestStatus.NOT_FOUND) for n in names)
        return (*results, *absent)

    def _is_unrelated_test(self, test: str) -> bool:
        """Return whether `test` only shares a mapped file, and is no evidence for the criterion."""
        if self.mapping.is_named(test):
            return False
        if self.mapping.requires_red(test):
            return not self.tree_diff.is_new_or_changed(test)
        if test in self.tree_diff.comparison.added:
            return self.mapping.get_green(test) is None
        base_outcome = self.evidence.on_base.results.get_outcome(test)
        return base_outcome is not None and base_outcome is not Outcome.PASSED

    def _is_absent(self, planned: PlannedTest) -> bool:
        """Return whether no test matches `planned`, and it is not a deleted test of the base."""
        differences = self.tree_diff.comparison.differences
        deleted = (d.subject for d in differences if d.kind is DifferenceKind.DELETED)
        return not self.mapping.matches[planned] and not any(map(planned.matches_test, deleted))

    def _get_base_status(self, test: str) -> TestStatus:
        on_base = self.evidence.on_base
        base_result = on_base.current_test_results.get(test)
        former = self.mapping.former_ids.get(test, test)
        return TestStatus.from_outcome(
            base_result.outcome if base_result else on_base.results.get_outcome(former)
        )

    def evaluate_test(self, test: str) -> CriterionTest:
        """Return the results of `test` on the base and the head, and its recorded evidence."""
        is_flaky_test = is_flaky(self.tree_diff, self.evidence, test)
        outcome = self.results.get_outcome(test)
        head_status = TestStatus.FLAKY if is_flaky_test else TestStatus.from_outcome(outcome)
        detail = self.results.details.get(test, "")
        result = CriterionTest(test, self._get_base_status(test), head_status, detail)
        observation = self.mapping.get_observation(test)
        if observation is None:
            return result
        signature = self.tree_diff.compute_signature(test) if observation.signature else None
        has_edited_data = has_edited_expectation(self.tree_diff, self.mapping, self.results, test)
        if has_edited_data or not observation.is_compatible_with(signature):
            return result.replace(observation=PriorTestStatus.CHANGED)
        if not self.mapping.requires_red(test):
            return result.replace(observation=PriorTestStatus.GREEN)
        earlier_source = observation.earlier_source
        corrections = (
            format_diff(earlier_source, signature.source, test)
            if earlier_source and signature
            else "",
            redact_secrets(format_input_correction(self.tree_diff, observation)),
        )
        return result.replace(
            observation=PriorTestStatus.RED_AFTER_CODE
            if observation.is_after_code
            else PriorTestStatus.RED,
            correction="\n".join(filter(None, corrections)),
        )

    def _explain_unproven(
        self, criterion: Criterion, tests: tuple[CriterionTest, ...]
    ) -> tuple[str, str] | None:
        """Return why `tests` do not prove `criterion` and the next step, or None if they do."""
        if not tests:
            return "no new or changed test stands for it", f"Write one. {RUN_TESTS}"
        for test in tests:
            if self.results.get_outcome(test.id) is not Outcome.PASSED:
                return self._explain_not_green(test), format_next_step(test.head, in_run=True)
        unobserved = [
            t
            for t in tests
            if t.observation is PriorTestStatus.NOTHING and t.head is not TestStatus.FLAKY
        ]
        if criterion.kind is CriterionKind.KEEP and unobserved:
            reason = f"{unobserved[0].id} was not seen green on the base"
            return reason, "A `keep` needs tests that pass before the change: map others."
        return (
            self._explain_missing_red(unobserved[0].id) if len(unobserved) == len(tests) else None
        )

    def _explain_not_green(self, test: CriterionTest) -> str:
        if test.head is TestStatus.NOT_RUN:
            since = " since the files last changed" if self.evidence.tree else ""
            return f"{test.id} has not run{since}"
        if test.head is TestStatus.NOT_FOUND:
            return f"the test command runs no test called {test.id}"
        return f"{test.id} is {test.head}" + (f" ({test.detail})" if test.detail else "")

    def _explain_missing_red(self, test: str) -> tuple[str, str]:
        base_result = self.evidence.on_base.current_test_results.get(test)
        if base_result and base_result.outcome is Outcome.PASSED:
            alternative = "" if self._is_fix else ', or amend the criterion to "kind": "keep"'
            step = f"Make it fail without the change{alternative}, then run `mokata test`."
            reason = f"{test} passes on the base, so it does not pin the change"
            return reason + self._describe_inputs(), step
        detail = (
            f" (on the base: {base_result.detail})" if base_result and base_result.detail else ""
        )
        step = f"Make it run and fail on the base's code. {RUN_TESTS}"
        return f"{test} was never seen red{detail}", step

    def _describe_inputs(self) -> str:
        get_role = self.tree_diff.workspace.get_role
        paths = sorted(
            path for path in self.tree_diff.test_inputs if get_role(path) is not FileRole.TEST
        )
        remedy = "`settings.paths.implementation` declares otherwise"
        return f" ({format_list(paths)} went there as test data; {remedy})" if paths else ""

    def _list_source_tests(self) -> tuple[str, ...]:
        written = self.tree_diff.written_tests
        planned_tests = self._spec.tests if self._spec else ()
        unmatched = [
            planned for planned in planned_tests if not any(map(planned.matches_test, written))
        ]
        return (*written, *self.tree_diff.workspace.find_candidate_tests(unmatched))

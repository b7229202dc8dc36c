"""Running the criteria's tests on the head and the base, and evaluating them as `verify` does."""

from collections.abc import Collection, Iterable
from functools import cache

from mokata.errors import MokataError
from mokata.specs.model import Criterion, CriterionKind
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.ids import get_test_path
from mokata.text import format_count
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.controls import (
    find_reds_with_base_build_files,
    find_regressions,
    passes_without_code,
    require_results,
)
from mokata.verification.ci.test_mapping import EffectiveSpec, list_unparsed_test_files
from mokata.verification.evidence.base_results import collect_base_results
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import BaseResults, Evidence, SuiteResults
from mokata.verification.evidence.observations import record_observations
from mokata.verification.evidence.proof_input import ProofInput
from mokata.verification.evidence.replay import Replay
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.criteria import CriteriaCheck
from mokata.verification.proof.model import (
    CheckKind,
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Finding,
    FindingLevel,
    TestStatus,
)


class BranchReplay:
    """One test run on the head for all specs, and each test at most once on each base."""

    def __init__(
        self, branch: Branch, effective_specs: list[EffectiveSpec], monitor: TestRunMonitor
    ) -> None:
        self.branch = branch
        self.monitor = monitor
        self.reds: set[str] = set()
        self._on_base: dict[str, BaseResults] = {}
        self._get_criteria_check = cache(self._replay_on_base)
        self.findings: list[Finding] = []
        self._silent_monitor = TestRunMonitor(is_cancelled=monitor.is_cancelled)
        tree_diff = branch.tree_diff
        self._only_build_files_changed = not tree_diff.has_code_changes and any(
            map(is_build_file, tree_diff.changed_paths)
        )
        self.runs_full_suite = tree_diff.has_code_changes and any(
            map(_is_keep_only, effective_specs)
        )
        """A spec with only `keep` criteria declares that no behaviour changes."""
        self.results = self._run_on_head(effective_specs)

    def evaluate_criterion(
        self, effective_spec: EffectiveSpec, criterion: Criterion
    ) -> CriterionResult:
        """Return the result of `criterion`, running further controls where needed."""
        result = _evaluate_criterion(
            effective_spec, self._get_criteria_check(effective_spec, self.branch.base), criterion
        )
        if criterion.id in effective_spec.carried_ids and self._is_green(effective_spec, result):
            return result.with_status(CriterionStatus.GREEN, "the base has this criterion already")
        if result.status is CriterionStatus.PROVED:
            return self._check_keep(result) if criterion.kind is CriterionKind.KEEP else result
        if not self._is_green(effective_spec, result):
            return result
        # A spec that follows another on the branch is checked against that one's code.
        if start := self.branch.find_start_commit(effective_spec.branch_spec):
            retry = _evaluate_criterion(
                effective_spec, self._get_criteria_check(effective_spec, start), criterion
            )
            if retry.status is CriterionStatus.PROVED:
                reason = f"its base is {start[:8]}, after an earlier spec of this branch"
                message = f"{result.id} of {effective_spec.spec.title} holds only if {reason}."
                path = effective_spec.branch_spec.path
                self.findings.append(
                    Finding(CheckKind.CRITERIA, FindingLevel.DECLARED, message, path=path)
                )
                return retry.replace(reason=reason)
        if criterion.kind is CriterionKind.KEEP:
            return self._check_keep_of_other_spec(effective_spec, result)
        if result.kind is CriterionKind.KEEP:
            reason = f"the base's spec has it as {criterion.kind}, and {result.reason}"
            result = result.replace(kind=criterion.kind, reason=reason)
        return self._check_build_files(result) if self._only_build_files_changed else result

    def evaluate_new_tests(self) -> tuple[CriterionTest, ...]:
        """Return the results of the new and changed tests of a branch without a spec."""
        criteria = self._get_criteria_check(None, self.branch.base)
        tests = map(criteria.evaluate_test, sorted(criteria.mapping.criteria_by_test))
        results = _add_base_details(criteria, tests)
        # With no criterion to be unproven, a replay that ran nothing would otherwise pass.
        if self.branch.tree_diff.written_tests and not results:
            raise MokataError("The test command ran none of the new and changed tests.")
        for side, outcomes in (
            ("head", [r.head for r in results]),
            ("base", [r.base for r in results]),
        ):
            if results and set(outcomes) <= {TestStatus.BROKEN, TestStatus.NOT_RUN}:
                raise MokataError(
                    f"No new or changed test could run on the {side}. {results[0].detail}"
                )
        return results

    def _run_on_head(self, effective_specs: list[EffectiveSpec]) -> SuiteResults:
        pairs = [(item, criterion) for item in effective_specs for criterion in item.spec.criteria]
        tests = {test for item, criterion in pairs for test in item.list_tests(criterion)}
        files = {path for item, criterion in pairs for path in item.list_unparsed_files(criterion)}
        tree_diff = self.branch.tree_diff
        if not effective_specs:
            tests, files = set(tree_diff.written_tests), set(list_unparsed_test_files(tree_diff))
        if not tests and not files:
            return SuiteResults()
        self._report_progress(f"Running {format_count(len(tests | files), 'test')} on the head")
        specs = tuple(effective_spec.spec for effective_spec in effective_specs)
        head_diff = TreeDiff(ProofInput(tree_diff.workspace.source, tree_diff.workspace, specs))
        with Replay(head_diff, self._silent_monitor) as replay:
            results = _run_selectors(replay, sorted(tests | files))
            # A test with a generated title has other ids in the runner than in its source.
            if unreported_files := set(map(get_test_path, tests - results.cases.keys())) - files:
                results = results.merge(_run_selectors(replay, sorted(unreported_files)))
            if self.runs_full_suite:
                self._report_progress("Running the whole suite on the head")
                self.findings += find_regressions(self.branch, replay, self.monitor)
            return results

    def _report_progress(self, message: str) -> None:
        if self.monitor.on_progress:
            self.monitor.on_progress(message)

    def _replay_on_base(self, effective_spec: EffectiveSpec | None, base: str) -> CriteriaCheck:
        spec = effective_spec.spec if effective_spec else None
        tree_diff = self.branch.diff_commits(base, self.branch.head).replace_inputs(
            specs=(spec,) if spec else ()
        )
        tree_diff = tree_diff.with_reads(self.results.reads)
        spec_tests = [
            test
            for test in self.results.cases
            if not (effective_spec and effective_spec.belongs_to_other_spec(test))
        ]
        results = self.results.replace(
            cases=frozendict({test: self.results.cases[test] for test in spec_tests})
        )
        known_evidence = Evidence(on_base=self._on_base.get(base, BaseResults()))
        mapping = CriterionMapping(tree_diff, spec, known_evidence, spec_tests)
        self._on_base[base], problem = collect_base_results(
            tree_diff, mapping, results, self.monitor
        )
        if problem:
            raise MokataError(f"The tests could not run on the base. {problem}")
        evidence = record_observations(tree_diff, mapping, results, self._on_base[base])
        self.reds |= {test for test, red in evidence.reds.items() if red.is_confirmed}
        # All that the criteria need has run, so a test with no result does not exist.
        return CriteriaCheck(
            tree_diff, evidence.replace(results=results.replace(is_full_suite=True))
        )

    def _is_green(self, effective_spec: EffectiveSpec, result: CriterionResult) -> bool:
        mapped = effective_spec.list_tests(effective_spec.spec.get_criterion(result.id))
        heads = [t.head for t in result.tests] or [
            TestStatus.from_outcome(self.results.get_outcome(t)) for t in mapped
        ]
        return set(heads) == {TestStatus.GREEN}

    def _check_keep(self, result: CriterionResult) -> CriterionResult:
        """A test that asserts nothing passes on both sides, so the branch's own need a control."""
        tests = [test.id for test in result.tests]
        # A test for a dependency update may use the dependency alone.
        if self._only_build_files_changed or not all(
            map(self.branch.tree_diff.is_new_or_changed, tests)
        ):
            return result
        if not passes_without_code(self.branch, tests, self._silent_monitor):
            return result
        reason = f"{tests[0]} passes without the project's code, so it guards nothing"
        return result.with_status(CriterionStatus.UNPROVEN, reason)

    def _check_keep_of_other_spec(
        self, effective_spec: EffectiveSpec, result: CriterionResult
    ) -> CriterionResult:
        tests = [test.id for test in result.tests if test.base != TestStatus.GREEN]
        tests = tests or effective_spec.list_tests(effective_spec.spec.get_criterion(result.id))
        others = effective_spec.other_specs
        if not all(any(other.introduces_test(test) for other in others) for test in tests):
            return result
        reason = "it keeps what another spec of this branch adds"
        return result.with_status(CriterionStatus.GREEN, reason)

    def _check_build_files(self, result: CriterionResult) -> CriterionResult:
        """The replay gave the base the head's build files, and those are the whole change."""
        tests = [test.id for test in result.tests]
        if not tests:
            return result
        reds = find_reds_with_base_build_files(self.branch.tree_diff, tests, self.monitor)
        if not reds:
            note = "both sides use the installed dependencies, so an update of one needs a `keep`"
            return result.replace(reason=f"{result.reason} ({note})")
        self.reds |= reds
        test_results = tuple(
            t.replace(base=TestStatus.RED) if t.id in reds else t for t in result.tests
        )
        reason = "it fails with the base's build files"
        return result.replace(status=CriterionStatus.PROVED, tests=test_results, reason=reason)


def _is_keep_only(effective_spec: EffectiveSpec) -> bool:
    criteria = effective_spec.spec.criteria
    kinds = [item.kind for item in criteria if item.id not in effective_spec.retired_ids]
    return CriterionKind.KEEP in kinds and not any(kind.requires_red for kind in kinds)


def _run_selectors(replay: Replay, selectors: Collection[str]) -> SuiteResults:
    return require_results(replay.run_base_tests(selectors), "head")


def _evaluate_criterion(
    effective_spec: EffectiveSpec, criteria: CriteriaCheck, criterion: Criterion
) -> CriterionResult:
    result, _ = criteria.evaluate_criterion(criterion)
    kind = effective_spec.branch_spec.spec.get_criterion(criterion.id).kind
    return result.replace(kind=kind, tests=_add_base_details(criteria, result.tests))


def _add_base_details(
    criteria: CriteriaCheck, tests: Iterable[CriterionTest]
) -> tuple[CriterionTest, ...]:
    """Give each test that passes on the head the detail of its failure on the base."""
    results = criteria.evidence.on_base.current_test_results
    details = {test: result.detail for test, result in results.items()}
    return tuple(test.replace(detail=test.detail or details.get(test.id, "")) for test in tests)

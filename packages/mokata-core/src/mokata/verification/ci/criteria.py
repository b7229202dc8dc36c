"""The result of each criterion of the branch's specs."""

from collections.abc import Iterator

from mokata.errors import MokataError
from mokata.records import Record
from mokata.specs.model import Criterion, CriterionKind
from mokata.testing.ids import get_test_path
from mokata.text import collapse_whitespace
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.completeness import evaluate_testless_criterion, evaluate_without_replay
from mokata.verification.ci.declarations import find_declarations
from mokata.verification.ci.model import SpecResult
from mokata.verification.ci.replay import BranchReplay
from mokata.verification.ci.supersession import SupersessionGraph
from mokata.verification.ci.test_mapping import EffectiveSpec
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.proof.model import (
    CheckKind,
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Finding,
    FindingLevel,
    TestStatus,
    format_next_step,
)


class CriteriaEvaluation(Record):
    specs: tuple[SpecResult, ...]
    findings: tuple[Finding, ...]
    reds: frozenset[str]
    """The tests that failed on the base: as replayed, and otherwise as the shipments say."""
    new_tests: tuple[CriterionTest, ...] = ()
    replay_error: str = ""
    """Why the replay could not run."""
    ran_full_suite: bool = False


def evaluate_branch_criteria(branch: Branch, monitor: TestRunMonitor) -> CriteriaEvaluation:
    """Evaluate the criteria of each spec of `branch`, with a replay if its query asks for one."""
    supersessions = SupersessionGraph(branch)
    effective_specs = [
        EffectiveSpec(branch, branch_spec, supersessions.find_retired_ids(index))
        for index, branch_spec in enumerate(branch.specs)
    ]
    evaluation = _evaluate_specs(branch, effective_specs, monitor)
    declarations = (finding for spec in effective_specs for finding in find_declarations(spec))
    return evaluation.replace(
        findings=(*supersessions.find_cycles(), *evaluation.findings, *declarations)
    )


def _evaluate_specs(
    branch: Branch, effective_specs: list[EffectiveSpec], monitor: TestRunMonitor
) -> CriteriaEvaluation:
    if not branch.query.replay:
        return _build_evaluation(branch, effective_specs, None)
    try:
        replay = BranchReplay(branch, effective_specs, monitor)
        if effective_specs:
            return _build_evaluation(branch, effective_specs, replay)
        tests = replay.evaluate_new_tests()
        if not tests:
            branch.not_checked.append("The replay found no new or changed test to run.")
        return CriteriaEvaluation((), (), frozenset(), tests)
    except MokataError as error:
        return _build_evaluation(branch, effective_specs, None).replace(
            replay_error=f"The replay failed. {error}"
        )


def _build_evaluation(
    branch: Branch, effective_specs: list[EffectiveSpec], replay: BranchReplay | None
) -> CriteriaEvaluation:
    specs = tuple(_build_spec_result(effective_spec, replay) for effective_spec in effective_specs)
    findings = (finding for spec in specs for finding in _iter_findings(branch, spec))
    if replay is None:
        reds = frozenset(test for branch_spec in branch.specs for test in branch_spec.shipped_tests)
        return CriteriaEvaluation(specs, tuple(findings), reds)
    return CriteriaEvaluation(
        specs,
        (*findings, *replay.findings),
        frozenset(replay.reds),
        ran_full_suite=replay.runs_full_suite,
    )


def _build_spec_result(effective_spec: EffectiveSpec, replay: BranchReplay | None) -> SpecResult:
    def evaluate_criterion(criterion: Criterion) -> CriterionResult:
        evaluate = replay.evaluate_criterion if replay else evaluate_without_replay
        return evaluate_testless_criterion(effective_spec, criterion) or evaluate(
            effective_spec, criterion
        )

    spec, is_shipped = effective_spec.spec, effective_spec.branch_spec.stored.shipped is not None
    results = tuple(map(evaluate_criterion, spec.criteria))
    title = collapse_whitespace(spec.title)
    return SpecResult(effective_spec.branch_spec.path, title, spec.version, is_shipped, results)


def _iter_findings(branch: Branch, spec: SpecResult) -> Iterator[Finding]:
    for result in (result for result in spec.criteria if result.status is CriterionStatus.UNPROVEN):
        test = _select_reported_test(result)
        line = branch.find_test_line(test.id)
        path = get_test_path(test.id) if line else spec.path
        message = f"{result.id} of {spec.title} is unproven: {result.reason}."
        step = _get_next_step(result, test)
        yield Finding(CheckKind.CRITERIA, FindingLevel.BLOCK, message, step, path, line)


def _select_reported_test(result: CriterionResult) -> CriterionTest:
    not_passing = [test for test in result.tests if format_next_step(test.head, in_run=False)]
    default = CriterionTest("", TestStatus.NOT_RUN, TestStatus.NOT_FOUND)
    return next(iter(not_passing or result.tests), default)


def _get_next_step(result: CriterionResult, test: CriterionTest) -> str:
    if not result.tests:
        return "Write a test for it, and map it in the spec."
    if test.head != TestStatus.GREEN:
        return format_next_step(test.head, in_run=False)
    if result.kind is CriterionKind.KEEP:
        return "A `keep` needs tests that use the code and pass before the change: map others."
    return "Make the test fail without the change."

"""The static criteria check: whether each criterion has tests that exist."""

from mokata.specs.model import Criterion, CriterionKind
from mokata.text import format_list
from mokata.verification.ci.skips import is_always_skipped
from mokata.verification.ci.test_mapping import EffectiveSpec
from mokata.verification.proof.model import (
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    TestStatus,
    build_criterion_result,
)


def evaluate_testless_criterion(
    effective_spec: EffectiveSpec, criterion: Criterion
) -> CriterionResult | None:
    """Return the result of a retired or manual criterion, or None for any other."""
    result = _build_result(effective_spec, criterion)
    if criterion.id in effective_spec.retired_ids:
        return result.with_status(
            CriterionStatus.RETIRED, "a later spec of this branch replaces it"
        )
    if criterion.kind is not CriterionKind.MANUAL:
        return None
    shipped = effective_spec.branch_spec.stored.shipped
    if shipped and criterion.id in shipped.confirmed_by_hand:
        return result.with_status(CriterionStatus.MANUAL, f"confirmed by {shipped.by}")
    return result.with_status(CriterionStatus.MANUAL, "nobody has confirmed it yet")


def evaluate_without_replay(effective_spec: EffectiveSpec, criterion: Criterion) -> CriterionResult:
    """Return the result of `criterion` from the tests' source alone."""
    spec, mapping = effective_spec.spec, effective_spec.mapping
    suite = effective_spec.branch.tree_diff.workspace.suite
    tests = [
        CriterionTest(
            test,
            TestStatus.NOT_RUN,
            TestStatus.SKIPPED if is_always_skipped(suite, test) else TestStatus.NOT_RUN,
        )
        for test in effective_spec.list_tests(criterion)
    ]
    absent = (p for p in spec.get_mapped_tests(criterion.id) if not mapping.matches[p])
    missing = [p.name for p in absent if not any(effective_spec.find_candidate_files(p))]
    # A mapped file, or a fix, may include a skipped test, as long as another one runs.
    running = [test for test in tests if test.head != TestStatus.SKIPPED]
    skipped = [t.id for t in tests if t not in running and (mapping.is_named(t.id) or not running)]
    unparsed_files = effective_spec.list_unparsed_files(criterion)
    status, reason = CriterionStatus.UNPROVEN, "no new or changed test stands for it"
    if missing:
        reason = f"there is no test called {format_list(missing)}"
    elif skipped:
        reason = f"{skipped[0]} is skipped"
    elif tests or unparsed_files:
        status, reason = CriterionStatus.MAPPED, ""
        if unparsed_files:
            reason = f"only a replay can name the tests in {format_list(unparsed_files)}"
    tests += (CriterionTest(name, TestStatus.NOT_RUN, TestStatus.NOT_FOUND) for name in missing)
    return _build_result(effective_spec, criterion).replace(
        status=status, reason=reason, tests=tuple(tests)
    )


def _build_result(effective_spec: EffectiveSpec, criterion: Criterion) -> CriterionResult:
    """A result shows the kind that the spec declares, whichever kind is checked."""
    return build_criterion_result(effective_spec.branch_spec.spec.get_criterion(criterion.id))

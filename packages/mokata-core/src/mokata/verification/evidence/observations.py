"""Turning a test run into evidence: its reds and greens, and the unlocks that they give."""

from itertools import islice

from mokata.runs.model import Unlock
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.ids import get_test_names, get_test_path
from mokata.testing.runner.results import RED_OUTCOMES, Outcome
from mokata.verification.evidence.data_file_versions import (
    get_test_version,
    list_edited_inputs,
    take_input_snapshot,
)
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import (
    BaseResults,
    Evidence,
    FlakyResult,
    SuiteResults,
    TestObservation,
)
from mokata.verification.evidence.tree_diff import TreeDiff

_MAX_UNLOCKS_PER_CRITERION = 3


def record_observations(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults, on_base: BaseResults
) -> Evidence:
    """Return the evidence of `mapping`, with `results` added."""
    evidence = mapping.evidence
    earlier_results = evidence.results if evidence.tree == tree_diff.digest else SuiteResults()
    flaky = {**evidence.flaky, **_find_flaky_results(tree_diff, earlier_results, results)}
    reds, greens = dict(evidence.reds), dict(evidence.greens)
    for test in mapping.criteria_by_test:
        if mapping.requires_red(test):
            red = _update_red(tree_diff, mapping, test, results, on_base)
            signature = red and red.signature
            if red is None or (
                signature and test in flaky and flaky[test].fingerprint == signature.fingerprint
            ):
                reds.pop(test, None)
            elif red is not mapping.get_red(test):
                reds[test] = red
        elif mapping.is_keep_test(test) and (
            green := _find_green(tree_diff, mapping, test, results, on_base)
        ):
            greens[test] = green
    return Evidence(
        tree=tree_diff.digest,
        results=earlier_results.merge(results),
        file_usage=tree_diff.evidence.file_usage,
        reds=frozendict(reds),
        greens=frozendict(greens),
        flaky=frozendict(flaky),
        on_base=on_base,
        changed_entries=frozendict(
            {p: tree_diff.workspace.tree.get(p, "") for p in tree_diff.changed_paths}
        ),
    )


def is_flaky(tree_diff: TreeDiff, evidence: Evidence, test: str) -> bool:
    """Return whether `test` is flaky on this tree, or in this version on the base."""
    flake = evidence.flaky.get(test)
    if flake is None or flake.tree == tree_diff.digest:
        return flake is not None
    signature = tree_diff.compute_signature(test)
    return signature is not None and flake.fingerprint == signature.fingerprint


def build_unlocks(tree_diff: TreeDiff, mapping: CriterionMapping) -> tuple[Unlock, ...]:
    """Return the small part of the evidence that the hook reads. `mapping` has all tests."""
    unlocks_by_id = {}
    for criterion in mapping.spec_criteria:
        get_observation = mapping.get_red if criterion.kind.requires_red else mapping.get_green
        tests = (test for test in mapping.list_tests(criterion.id) if get_observation(test))
        candidates = (
            Unlock(test, (criterion.id,), marker)
            for test in tests
            if (marker := _find_marker(tree_diff, test)) is not None
        )
        unlocks_by_id[criterion.id] = list(islice(candidates, _MAX_UNLOCKS_PER_CRITERION))
    return tuple(unlock for unlocks in unlocks_by_id.values() for unlock in unlocks)


def _update_red(
    tree_diff: TreeDiff,
    mapping: CriterionMapping,
    test: str,
    results: SuiteResults,
    on_base: BaseResults,
) -> TestObservation | None:
    previous, outcome = mapping.get_red(test), results.get_outcome(test)
    base_result = on_base.current_test_results.get(test)
    if previous is None and base_result is None and outcome not in RED_OUTCOMES:
        return None
    signature = tree_diff.compute_signature(test)
    base_outcome = (
        base_result.outcome
        if base_result and base_result.version == get_test_version(tree_diff, test)
        else None
    )
    is_confirmed = not (base_result and base_result.is_outage)
    files = take_input_snapshot(tree_diff)
    if previous and previous.is_confirmed:
        fails_again = outcome in RED_OUTCOMES and base_outcome in RED_OUTCOMES
        first_files = previous.files if previous.earlier_files is None else previous.earlier_files
        if previous.is_compatible_with(signature):
            if fails_again and is_confirmed and files != previous.files:
                return previous.replace(files=files, earlier_files=first_files)
            passes = base_outcome is Outcome.PASSED and _has_same_conditions(tree_diff, previous)
            return None if passes else previous
        if fails_again:
            earlier_source = previous.earlier_source or (
                previous.signature.source if previous.signature else ""
            )
            return TestObservation(
                signature, on_base.key, is_confirmed, False, earlier_source, files, first_files
            )
        return previous
    if base_outcome in RED_OUTCOMES:
        after_code = previous is None and outcome not in RED_OUTCOMES
        earlier_source = previous.earlier_source if previous else ""
        return TestObservation(
            signature, on_base.key, is_confirmed, after_code, earlier_source, files
        )
    if base_outcome is Outcome.PASSED:
        return None
    belongs_to_run = mapping.is_named(test) or tree_diff.is_new_or_changed(test)
    if outcome in RED_OUTCOMES and belongs_to_run:
        return TestObservation(signature, is_confirmed=False)
    return previous


def _has_same_conditions(tree_diff: TreeDiff, red: TestObservation) -> bool:
    """Return whether the base, the build files and the test data are as they were at `red`.

    Otherwise a test that now passes on the base keeps its red. Edited data is reported as a
    deviation.
    """
    if list_edited_inputs(tree_diff, red.files):
        return False
    return red.base_key == tree_diff.base_key and not any(
        map(is_build_file, tree_diff.changed_paths)
    )


def _find_green(
    tree_diff: TreeDiff,
    mapping: CriterionMapping,
    test: str,
    results: SuiteResults,
    on_base: BaseResults,
) -> TestObservation | None:
    passes_before = not tree_diff.has_code_changes and results.get_outcome(test) is Outcome.PASSED
    base_result = on_base.current_test_results.get(test)
    if test in tree_diff.comparison.added:
        signature = tree_diff.compute_signature(test)
        version = get_test_version(tree_diff, test)
        replayed = (
            base_result and base_result.version == version and base_result.outcome is Outcome.PASSED
        )
        is_green = passes_before or (replayed and not mapping.get_green(test))
        return (
            TestObservation(signature, files=take_input_snapshot(tree_diff)) if is_green else None
        )
    base_outcome = on_base.results.get_outcome(mapping.former_ids.get(test, test))
    replayed = base_outcome is Outcome.PASSED or (
        base_result is not None and base_result.outcome is Outcome.PASSED
    )
    return TestObservation() if passes_before or replayed else None


def _find_flaky_results(
    tree_diff: TreeDiff, earlier_results: SuiteResults, results: SuiteResults
) -> dict[str, FlakyResult]:
    flaky_outcomes = {Outcome.PASSED, Outcome.FAILED}
    flakes = {}
    for test in {*earlier_results.details, *results.details}:
        before, now = earlier_results.cases.get(test, {}), results.cases.get(test, {})
        if any({before.get(case), outcome} == flaky_outcomes for case, outcome in now.items()):
            signature = None if tree_diff.has_code_changes else tree_diff.compute_signature(test)
            flakes[test] = FlakyResult(tree_diff.digest, signature.fingerprint if signature else "")
    return flakes


def _find_marker(tree_diff: TreeDiff, test: str) -> str | None:
    """Return the most specific text that identifies `test` in its file, or None if it is gone."""
    path, names = get_test_path(test), get_test_names(test)
    text, suite = tree_diff.workspace.read_text(path), tree_diff.workspace.suite
    if text is None:
        return None
    if marker := next((m for m in (f" {names[-1]}(", names[-1]) if m in text), ""):
        return marker
    return "" if suite.locate_test(path, names) or not suite.list_tests(path) else None

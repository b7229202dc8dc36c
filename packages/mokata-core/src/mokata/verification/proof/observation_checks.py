"""Deviations of a criterion's tests: changed or removed since their observation, or flaky."""

import posixpath
from collections.abc import Iterator

from mokata.digests import hash_json
from mokata.testing.analysis.suite import TestSignature
from mokata.testing.runner.results import Outcome
from mokata.text import format_diff, format_list
from mokata.verification.evidence.data_file_versions import (
    format_input_diff,
    list_edited_inputs,
    read_snapshot_contents,
)
from mokata.verification.evidence.mapping import CriterionMapping, find_removed_tests
from mokata.verification.evidence.model import SuiteResults, TestObservation, hash_signature
from mokata.verification.evidence.observations import is_flaky
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import Deviation, DeviationKind


def find_observation_deviations(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults
) -> Iterator[Deviation]:
    """Yield the mapped tests that are flaky, or that differ from their observed version."""
    evidence, spec = mapping.evidence, mapping.spec
    known_tests = {*mapping.former_ids.values(), *results.cases}
    missing = find_removed_tests(tree_diff, {**evidence.greens, **evidence.reds})
    removed = {
        test: observation for test, observation in missing.items() if test not in known_tests
    }
    for test in sorted(mapping.criteria_by_test.keys() - removed.keys()):
        observation = mapping.get_observation(test)
        if (
            observation
            and observation.signature
            and not observation.is_compatible_with(signature := tree_diff.compute_signature(test))
        ):
            yield _build_change_deviation(tree_diff, mapping, test, observation, signature)
        elif observation and has_edited_expectation(tree_diff, mapping, results, test):
            yield _build_input_deviation(tree_diff, mapping, test, observation)
        if is_flaky(tree_diff, evidence, test) and results.get_outcome(test) is Outcome.PASSED:
            summary = f"{test} is flaky: it both failed and passed on the same files."
            content = hash_json([DeviationKind.FLAKY, test, tree_diff.digest])
            yield Deviation(DeviationKind.FLAKY, test, summary, "", content)
    for test, observation in removed.items():
        if spec is None or spec.fix or spec.get_mapped_criteria(test):
            yield _build_change_deviation(tree_diff, mapping, test, observation, None)


def has_edited_expectation(
    tree_diff: TreeDiff, mapping: CriterionMapping, results: SuiteResults, test: str
) -> bool:
    """Return whether `test` passes with edited inputs that no replay has shown harmless."""
    observation, replay = mapping.get_observation(test), mapping.evidence.input_replay
    if observation is None or results.get_outcome(test) is not Outcome.PASSED:
        return False
    is_unaffected = replay.tree == tree_diff.digest and test in replay.unaffected_tests
    return not is_unaffected and bool(list_edited_inputs(tree_diff, observation.files))


def _build_input_deviation(
    tree_diff: TreeDiff, mapping: CriterionMapping, test: str, observation: TestObservation
) -> Deviation:
    paths = format_list(list_edited_inputs(tree_diff, observation.files))
    status = "red" if mapping.get_red(test) else "green"
    return Deviation(
        kind=DeviationKind.CHANGED_AFTER_EVIDENCE,
        subject=test,
        summary=f"The test data of {test} changed after it was seen {status}: {paths}.",
        diff=_diff_inputs(tree_diff, observation),
        digest=hash_json(
            [test, hash_signature(observation.signature), _list_blobs(tree_diff, observation)]
        ),
    )


def _build_change_deviation(
    tree_diff: TreeDiff,
    mapping: CriterionMapping,
    test: str,
    observation: TestObservation,
    signature: TestSignature | None,
) -> Deviation:
    description = "changed after it was seen" if signature else "is gone, though it was seen"
    before, after = (
        observation.signature.source if observation.signature else "",
        signature.source if signature else "",
    )
    diffs = format_diff(before, after, test), _diff_inputs(tree_diff, observation)
    return Deviation(
        kind=DeviationKind.CHANGED_AFTER_EVIDENCE,
        subject=test,
        summary=f"{test} {description} {'red' if mapping.get_red(test) else 'green'}.",
        diff="\n".join(filter(None, diffs)) or _diff_test_files(tree_diff, after),
        digest=hash_json(
            [
                test,
                hash_signature(observation.signature),
                hash_signature(signature),
                *_list_blobs(tree_diff, observation),
            ]
        ),
    )


def _list_blobs(tree_diff: TreeDiff, observation: TestObservation) -> list[str]:
    return [
        tree_diff.workspace.tree.get(path, "")
        for path in list_edited_inputs(tree_diff, observation.files)
    ]


def _diff_inputs(tree_diff: TreeDiff, observation: TestObservation) -> str:
    paths = list_edited_inputs(tree_diff, observation.files)
    return format_input_diff(
        tree_diff, read_snapshot_contents(tree_diff, observation.files or {}, paths)
    )


def _diff_test_files(tree_diff: TreeDiff, source: str) -> str:
    """If the test's text is unchanged, a snapshot changed. Return its diff against the base."""
    paths = [p for p in tree_diff.changed_paths if tree_diff.is_copied_with_tests(p)]
    data = [path for path in paths if not tree_diff.workspace.suite.list_tests(path)]
    named = [path for path in data if posixpath.basename(path) in source] or data
    texts = (
        (tree_diff.read_base_text(p) or "", tree_diff.workspace.read_text(p) or "", p)
        for p in named
    )
    return "\n".join(
        format_diff(*versions) for versions in texts if "\0" not in versions[0] + versions[1]
    )

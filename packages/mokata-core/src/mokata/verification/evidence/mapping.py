"""The mapping from existing tests to the criteria of a spec."""

from collections.abc import Collection, Iterable

from mokata.specs.model import CriterionKind, PlannedTest, Spec
from mokata.testing.ids import get_test_names, get_test_path
from mokata.verification.evidence.model import Evidence, TestObservation
from mokata.verification.evidence.tree_diff import TreeDiff


class CriterionMapping:
    """Without a `spec`, each new or changed test is mapped and requires a red, as under a fix."""

    def __init__(
        self, tree_diff: TreeDiff, spec: Spec | None, evidence: Evidence, tests: Collection[str]
    ) -> None:
        self.spec = spec
        self.spec_criteria = spec.criteria if spec else ()
        self.planned_tests = spec.tests if spec else ()
        self.evidence = evidence
        self.former_ids = _find_former_ids(tree_diff, evidence)
        """For a moved or renamed test, the id that it had."""
        self.matches = {
            planned: self._find_matches(planned, tests)
            or _find_parent_tests(tree_diff, planned, tests)
            for planned in self.planned_tests
        }
        self.criteria_by_test: dict[str, tuple[str, ...]] = {}
        for planned, matching_tests in self.matches.items():
            for test in matching_tests:
                self.criteria_by_test[test] = (
                    *self.criteria_by_test.get(test, ()),
                    *planned.ac_ids,
                )
        if spec is None or spec.fix:
            criterion_ids = (spec.criteria[0].id,) if spec else ()
            self.criteria_by_test = dict.fromkeys(
                tree_diff.select_new_or_changed(tests), criterion_ids
            )

    def list_tests(self, criterion_id: str) -> list[str]:
        """Return the tests that are mapped to `criterion_id`."""
        return [
            test for test, criteria in self.criteria_by_test.items() if criterion_id in criteria
        ]

    def is_named(self, test: str) -> bool:
        """Return whether the spec names `test` itself, not just its file or class."""
        return any(
            any(map(planned.matches_test, self._get_ids(test))) for planned in self.planned_tests
        )

    def requires_red(self, test: str) -> bool:
        """Return whether `test` must fail on the base."""
        if self.spec is None:
            return test in self.criteria_by_test
        return any(kind.requires_red for kind in self._list_kinds(test))

    def is_keep_test(self, test: str) -> bool:
        """Return whether `test` is mapped to a `keep` and to no criterion that requires a red."""
        return CriterionKind.KEEP in self._list_kinds(test) and not self.requires_red(test)

    def is_criterion_test(self, test: str) -> bool:
        """Return whether a criterion depends on `test`, so that no other check needs to."""
        if self.requires_red(test) and self.get_red(test):
            return True
        return (self.requires_red(test) or self.is_keep_test(test)) and self.is_named(test)

    def get_observation(self, test: str) -> TestObservation | None:
        """Return the confirmed red or green that `test` requires, if one is recorded."""
        observation = self.get_red(test) if self.requires_red(test) else self.get_green(test)
        return observation if observation and observation.is_confirmed else None

    def get_red(self, test: str) -> TestObservation | None:
        """Return the recorded red of `test`, under its current or former id."""
        return self.evidence.reds.get(test) or self.evidence.reds.get(self.former_ids.get(test, ""))

    def get_green(self, test: str) -> TestObservation | None:
        """Return the recorded green of `test`, under its current or former id."""
        return self.evidence.greens.get(test) or self.evidence.greens.get(
            self.former_ids.get(test, "")
        )

    def _list_kinds(self, test: str) -> list[CriterionKind]:
        criterion_ids = self.criteria_by_test.get(test, ())
        return (
            [self.spec.get_criterion(criterion_id).kind for criterion_id in criterion_ids]
            if self.spec
            else []
        )

    def _find_matches(self, planned: PlannedTest, tests: Iterable[str]) -> list[str]:
        keyword = planned.keyword  # a fast prefilter for large suites
        return [
            test
            for test in tests
            if keyword in test or test in self.former_ids
            if get_test_names(test)
            if any(
                planned.matches_test(test_id) or planned.contains_test(test_id)
                for test_id in self._get_ids(test)
            )
        ]

    def _get_ids(self, test: str) -> set[str]:
        return {test, self.former_ids.get(test, test)}


def _find_parent_tests(
    tree_diff: TreeDiff, planned: PlannedTest, tests: Collection[str]
) -> list[str]:
    """A subtest is a case of its parent, so the new or changed parent is mapped instead."""
    parent, separator, case = planned.name.partition("/")
    is_go = bool(separator) and parent.startswith("Test")
    titles = {case, case.replace("_", " ")} if is_go else {planned.name}
    quoted = [f"{quote}{title}{quote}" for title in titles for quote in "'\"`"]
    written = (test for test in sorted(tree_diff.written_tests) if test in tests)
    signatures = (
        (test, tree_diff.compute_signature(test))
        for test in written
        if not is_go or test.endswith(parent)
    )
    return [
        test
        for test, signature in signatures
        if signature and any(title in signature.source for title in quoted)
    ]


def find_removed_tests(
    tree_diff: TreeDiff, observations: dict[str, TestObservation]
) -> dict[str, TestObservation]:
    """Return the `observations` of the tests that are no longer in their file."""
    suite = tree_diff.workspace.suite
    removed = {}
    for test, observation in observations.items():
        path, names = get_test_path(test), get_test_names(test)
        if observation.signature is None or suite.locate_test(path, names):
            continue
        # A generated test cannot be located, so its signature is that of its file.
        file_signature = suite.compute_signature(path, names)
        if not (file_signature and observation.signature.is_compatible_with(file_signature)):
            removed[test] = observation
    return removed


def _find_former_ids(tree_diff: TreeDiff, evidence: Evidence) -> dict[str, str]:
    former = {new: old for old, new in tree_diff.comparison.moved.items()}
    observations = {**evidence.greens, **evidence.reds}
    for old, observation in find_removed_tests(tree_diff, observations).items():
        for new in tree_diff.comparison.added:
            signature = tree_diff.compute_signature(new)
            if (
                new not in former
                and observation.signature
                and signature
                and observation.signature.is_compatible_with(signature)
            ):
                former[new] = old
                break
    return former

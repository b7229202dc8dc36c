"""The tests that do not pass on the head, compared with their results on the base."""

import re

from mokata.digests import hash_json
from mokata.runs.model import Run
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import FAILURE_OUTCOMES, Outcome
from mokata.verification.evidence.model import SuiteResults
from mokata.verification.proof.criteria import CriteriaCheck
from mokata.verification.proof.model import Deviation, DeviationKind

_COMPILED_EXTENSIONS = (".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".pxd", ".rs")
_VOLATILE_TEXT_PATTERN = r"\S*[/\\]\S*|0x\w+|\b[\d:.-]*\d{4}[\w:.+-]*|\d+\.\d+|\b[0-9a-f-]{12,}"


class FailureCheck:
    """Classifies the tests that do not pass. Those of `other_runs` in the tree are excluded."""

    def __init__(self, criteria: CriteriaCheck, other_runs: tuple[Run, ...]) -> None:
        self.tree_diff, self.mapping, self.results = (
            criteria.tree_diff,
            criteria.mapping,
            criteria.results,
        )
        self.on_base = criteria.evidence.on_base
        is_current = self.on_base.key == self.tree_diff.base_key
        self.base_results = self.on_base.results if is_current else SuiteResults()
        self.reported_subjects = {
            difference.subject for difference in self.tree_diff.comparison.differences
        }
        """What the comparison of the source has already found changed."""
        self.deviations: list[Deviation] = []
        self.old_failures: list[str] = []
        self.unchecked_tests: list[str] = []
        """Not run on the base, so that nothing can be said yet."""
        for test in sorted(self.results.details) if self.results.is_full_suite else ():
            if not (self.mapping.is_criterion_test(test) or belongs_to_other_run(test, other_runs)):
                self._classify_test(test, self.mapping.former_ids.get(test, test))

    def _classify_test(self, test: str, former_id: str) -> None:
        was_run = (
            self.base_results.is_full_suite
            or former_id in self.on_base.requested_tests
            or former_id in self.base_results.cases
        )
        if not was_run and self.tree_diff.is_on_base(former_id):
            self.unchecked_tests.append(test)
        elif regression := self._find_regression(test, former_id):
            kind, description = regression
            detail = self.results.details[test]
            summary = f"{test} {description} ({detail})." if detail else f"{test} {description}."
            content = hash_json([test, description, self.tree_diff.digest])
            self.deviations.append(Deviation(kind, test, summary, "", content))
        elif self.results.get_outcome(test) in FAILURE_OUTCOMES:
            self.old_failures.append(test)

    def _find_regression(self, test: str, former_id: str) -> tuple[DeviationKind, str] | None:
        """Return how `test` does worse than on the base, if it does."""
        head_cases, base_cases = (
            self.results.cases[test],
            self.base_results.cases.get(former_id, {}),
        )
        regressed_outcomes = {
            head_cases[case] for case in head_cases if base_cases.get(case) is Outcome.PASSED
        }
        if not regressed_outcomes.isdisjoint(FAILURE_OUTCOMES):
            return DeviationKind.FAILING, "fails, and passes on the base"
        if Outcome.SKIPPED in regressed_outcomes and former_id not in self.reported_subjects:
            description = "is now skipped or expected to fail, and passes on the base"
            return DeviationKind.SKIPPED, description
        if not _count_failures(head_cases):
            return None
        if _count_failures(head_cases) > _count_failures(base_cases):
            return DeviationKind.FAILING, "fails, and is new since the base"
        if _normalize_failure(self.results, test) != _normalize_failure(
            self.base_results, former_id
        ):
            # The replay may lack something that the test needs, and so hide a regression.
            base_detail = self.base_results.details.get(former_id, "")
            description = f"fails on the base too ({base_detail}), but now in another way"
            return DeviationKind.FAILS_DIFFERENTLY, description
        if self._uses_head_binaries(former_id):
            description = "fails, and the base's compiled modules are not at hand"
            return DeviationKind.FAILS_DIFFERENTLY, description
        return None

    def _uses_head_binaries(self, test: str) -> bool:
        """A replay builds no extension module, so it runs the one built from the head's source."""
        if test not in self.on_base.requested_tests or get_test_path(test).endswith(
            (*_COMPILED_EXTENSIONS, ".go", ".java")
        ):
            return False
        return any(path.endswith(_COMPILED_EXTENSIONS) for path in self.tree_diff.changed_paths)


def belongs_to_other_run(test: str, other_runs: tuple[Run, ...]) -> bool:
    """Return whether one of `other_runs` is taking `test` from red to green."""
    for run in (other for other in other_runs if other.spec):
        spec = run.approved_spec
        criterion_ids = [
            c for planned in spec.tests if planned.matches_test(test) for c in planned.ac_ids
        ]
        criterion_ids += [
            c for unlock in run.unlocks if unlock.test == test for c in unlock.criteria
        ]
        if any(
            spec.get_criterion(criterion_id).kind.requires_red for criterion_id in criterion_ids
        ):
            return True
    return False


def _count_failures(cases: dict[str, Outcome]) -> int:
    return sum(outcome in FAILURE_OUTCOMES for outcome in cases.values())


def _normalize_failure(results: SuiteResults, test: str) -> tuple[Outcome | None, str]:
    """Return how `test` fails, without the paths, addresses and times that vary by run."""
    return results.get_outcome(test), re.sub(
        _VOLATILE_TEXT_PATTERN, "", results.details.get(test, "")
    )[:120]

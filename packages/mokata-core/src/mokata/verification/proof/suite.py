"""The suite check: the full suite ran, and the base's tests exist, are unchanged and pass."""

import posixpath
from collections.abc import Iterator

from mokata.config.policy import FileRole
from mokata.digests import hash_json
from mokata.runs.model import Run
from mokata.testing.analysis.compare import DifferenceKind, SuiteDifference
from mokata.testing.ids import get_test_names, get_test_path
from mokata.testing.runner.results import FAILURE_OUTCOMES, Outcome
from mokata.text import format_diff, format_list
from mokata.verification.evidence.data_file_versions import format_input_diff
from mokata.verification.proof.criteria import CriteriaCheck
from mokata.verification.proof.doctests import find_doctest_deviations
from mokata.verification.proof.failures import FailureCheck, belongs_to_other_run
from mokata.verification.proof.model import (
    RUN_TESTS,
    CheckKind,
    Deviation,
    DeviationKind,
    Finding,
    FindingLevel,
    SuiteSummary,
)
from mokata.verification.proof.stale_files import describe_stale_files


class SuiteCheck:
    """Checks the tests of the base. Those of `other_runs` in the tree are excluded."""

    def __init__(self, criteria: CriteriaCheck, other_runs: tuple[Run, ...]) -> None:
        self.tree_diff = criteria.tree_diff
        self.mapping = criteria.mapping
        self.results = criteria.results
        self.evidence = criteria.evidence
        self.other_runs = other_runs
        self._reds = self.evidence.reds.keys() | self.tree_diff.proof_input.known_reds
        self.failure_check = FailureCheck(criteria, other_runs)
        self._differences = self.tree_diff.comparison.differences
        self.rewritten_tests = tuple(
            _build_deviation(d) for d in self._differences if self._is_allowed(d)
        )
        """Tests of the base that were changed or deleted, as the spec allows."""

    def find_deviations(self) -> Iterator[Deviation]:
        """Yield the changes to the base's tests, and the results, that the spec does not allow."""
        yield from (_build_deviation(d) for d in self._differences if not self._is_allowed(d))
        yield from self._find_edited_inputs()
        yield from self._find_changed_scripts()
        yield from find_doctest_deviations(self.tree_diff, self.evidence, self._reds)
        if self.results.is_full_suite:
            yield from self.failure_check.deviations
            yield from self._find_deselected_tests()
            yield from self._find_command_deviations()

    def find_problems(self) -> Iterator[Finding]:
        """Yield a finding for each test run that is still required."""
        if not self.results.is_full_suite:
            since = "yet"
            if self.evidence.results.is_full_suite:
                stale_files = describe_stale_files(self.tree_diff, self.evidence)
                since = f"since the files last changed{stale_files}"
            message = f"The whole suite has not run {since}."
            yield Finding(CheckKind.TESTS, FindingLevel.BLOCK, message, RUN_TESTS)
        if unchecked := self.failure_check.unchecked_tests:
            message = f"These do not pass, and were not run on the base: {format_list(unchecked)}."
            step = "Run `mokata test`, and see to what it says about the base."
            yield Finding(CheckKind.TESTS, FindingLevel.BLOCK, message, step)

    def build_summary(self) -> SuiteSummary:
        """Return the counts of the results on the head."""
        counts = self.results.count_outcomes()
        flaky = (
            t for t, flake in self.evidence.flaky.items() if flake.tree == self.tree_diff.digest
        )
        return SuiteSummary(
            is_full_suite=self.results.is_full_suite,
            passed=counts[Outcome.PASSED],
            skipped=counts[Outcome.SKIPPED],
            failed=sum(counts[outcome] for outcome in FAILURE_OUTCOMES),
            old_failures=tuple(self.failure_check.old_failures),
            flaky=tuple(flaky),
        )

    def _is_allowed(self, difference: SuiteDifference) -> bool:
        if difference.kind not in (DifferenceKind.CHANGED, DifferenceKind.DELETED):
            return False
        return bool(difference.tests) and all(map(self._can_change, difference.tests))

    def _can_change(self, test: str) -> bool:
        """A test that the spec names may change, unless it is mapped to a `keep`.

        One that is only in a mapped file, or under a fix, may change once it has a red of its own.
        """
        spec, current_id = self.mapping.spec, self.tree_diff.comparison.moved.get(test, test)
        if spec is None:
            return False
        named = [
            p
            for p in spec.tests
            if p.matches_test(test) or (p.contains_test(test) and not p.ac_ids)
        ]
        kinds = [spec.get_criterion(criterion_id).kind for p in named for criterion_id in p.ac_ids]
        if any(not p.ac_ids for p in named) or any(kind.requires_red for kind in kinds):
            return True
        is_red = current_id in self._reds or self.mapping.former_ids.get(current_id) in self._reds
        if is_red and self.mapping.requires_red(current_id):
            return True
        return not spec.get_mapped_criteria(test) and belongs_to_other_run(test, self.other_runs)

    def _find_edited_inputs(self) -> Iterator[Deviation]:
        """Report the data files whose edit is all that lets a test pass."""
        tree_diff, replay = self.tree_diff, self.evidence.input_replay
        if replay.tree != tree_diff.digest:
            return
        for path, tests in replay.unscoped_data.items():
            yield self._build_data_edit_deviation(
                path,
                f"{path} changed, and {format_list(tests)} fails with the base's version. "
                "If the file is implementation and not an expected value, add it to the scope.",
            )
        for path, tests in replay.dependent_tests.items():
            if path in replay.unscoped_data:
                continue
            protected_tests = [test for test in tests if not self._can_change(test)]
            if tests and not protected_tests:
                continue
            effect = f"{format_list(protected_tests)} fails" if tests else "the tests could not run"
            summary = f"The test data in {path} changed: with the base's version, {effect}."
            yield self._build_data_edit_deviation(path, summary)

    def _build_data_edit_deviation(self, path: str, summary: str) -> Deviation:
        tree_diff = self.tree_diff
        diff = format_input_diff(tree_diff, tree_diff.read_base_contents([path]))
        content = hash_json(
            [path, tree_diff.base_tree.get(path), tree_diff.workspace.tree.get(path)]
        )
        return Deviation(DeviationKind.DATA, path, summary, diff, content)

    def _find_changed_scripts(self) -> Iterator[Deviation]:
        """A script that the test command names determines what runs, as the command does."""
        tree_diff = self.tree_diff
        for directory, command in tree_diff.workspace.policy.test_commands.items():
            script_paths = {
                posixpath.normpath(posixpath.join(directory, argument))
                for argument in command.split()
            }
            for path in (
                script_paths.intersection(tree_diff.changed_paths) & tree_diff.base_tree.keys()
            ):
                if not tree_diff.is_copied_with_tests(path):
                    after = tree_diff.workspace.read_text(path) or ""
                    diff = format_diff(tree_diff.read_base_text(path) or "", after, path)
                    summary = f"{path} changed, and the test command runs it."
                    content = hash_json([path, after])
                    yield Deviation(DeviationKind.RUNNER, path, summary, diff, content)

    def _find_command_deviations(self) -> Iterator[Deviation]:
        tree, exit_code = self.tree_diff.digest, self.results.exit_code
        for cause in self.results.narrowed_by:
            summary = f"Since the run opened, {cause} has come to decide which tests run."
            yield Deviation(DeviationKind.NARROWED, cause, summary, "", hash_json([cause, tree]))
        if exit_code and not any(
            self.results.get_outcome(t) in FAILURE_OUTCOMES for t in self.results.details
        ):
            summary = f"No test fails, but the test command exits with {exit_code}."
            yield Deviation(DeviationKind.COMMAND, "the test command", summary, "", tree)

    def _find_deselected_tests(self) -> Iterator[Deviation]:
        base, moved = self.failure_check.base_results.cases, self.tree_diff.comparison.moved
        differing = (t for t in base if t in moved or base[t] != self.results.cases.get(t))
        for test in sorted(differing):
            head_cases = self.results.cases.get(moved.get(test, test), {})
            ran = [outcome for outcome in base[test].values() if outcome is not Outcome.SKIPPED]
            has_fewer_cases = (
                get_test_names(test)
                and len(head_cases) < len(ran)
                and test not in self.failure_check.reported_subjects
            )
            if has_fewer_cases and not self._can_change(test) and not self._is_moved_doctest(test):
                description = (
                    "runs fewer cases than" if head_cases else "no longer runs, though it does"
                )
                summary = f"{test} {description} on the base."
                content = hash_json([test, len(head_cases)])
                yield Deviation(DeviationKind.DESELECTED, test, summary, "", content)

    def _is_moved_doctest(self, test: str) -> bool:
        """A doctest is named after its function, so it is tracked by its examples, not its id."""
        path = get_test_path(test)
        is_code = self.tree_diff.workspace.get_role(path) is FileRole.IMPLEMENTATION
        is_doctest = path.endswith(".py") or test.endswith("(doctest)")
        return is_code and is_doctest and path in self.tree_diff.changed_paths


def _build_deviation(difference: SuiteDifference) -> Deviation:
    return Deviation(
        DeviationKind(difference.kind),
        difference.subject,
        difference.summary,
        difference.diff,
        difference.digest,
    )

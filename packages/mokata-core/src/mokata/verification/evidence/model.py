"""The recorded evidence about a run's tests."""

from collections import Counter
from collections.abc import Collection, Mapping

from mokata.digests import hash_json
from mokata.records import Record
from mokata.testing.analysis.suite import TestSignature
from mokata.testing.runner.results import OUTCOMES_BY_SEVERITY, FileReads, Outcome


class SuiteResults(Record, keys={"is_full_suite": "whole"}):
    """The outcomes of one or more test runs on one tree."""

    cases: frozendict[str, dict[str, Outcome]] = frozendict()
    """By test id, then by parameter case."""
    details: frozendict[str, str] = frozendict()
    """Why a test did not pass."""
    is_full_suite: bool = False
    exit_code: int = 0
    """Of the command that ran the whole suite."""
    narrowed_by: tuple[str, ...] = ()
    """The variables and ignored files that may have kept some tests from running."""
    reads: FileReads = FileReads()

    def get_outcome(self, test: str) -> Outcome | None:
        """Return the worst outcome among the cases of `test`, or None if it did not run."""
        return min(self.cases.get(test, {}).values(), key=OUTCOMES_BY_SEVERITY.index, default=None)

    def count_outcomes(self) -> Counter[Outcome]:
        """Count each case, as the runners do."""
        return Counter(outcome for cases in self.cases.values() for outcome in cases.values())

    def merge(self, later: SuiteResults) -> SuiteResults:
        """Return these results, updated by a `later` run on the same tree."""
        if later.is_full_suite:
            return later
        cases = {**self.cases, **later.cases}
        for test, earlier in self.cases.items():
            if earlier != cases[test]:
                cases[test] = earlier | cases[test]
        merged = self.replace(cases=frozendict(cases), reads=self.reads.merge(later.reads))
        details = (self.details | later.details).items()
        not_passing = {
            test: detail
            for test, detail in details
            if merged.get_outcome(test) is not Outcome.PASSED
        }
        return merged.replace(details=frozendict(not_passing))

    def select_passing(self, excluded_tests: Collection[str] = ()) -> SuiteResults:
        """Return only the tests that passed in every case."""
        cases = dict(self.cases)
        for test in (*self.details, *excluded_tests):
            cases.pop(test, None)
        return SuiteResults(frozendict(cases))


class TestObservation(
    Record,
    keys={
        "signature": "pin",
        "base_key": "base",
        "is_confirmed": "confirmed",
        "is_after_code": "after_code",
    },
):
    """A test's required result before the change: a failure, or a pass for a `keep`."""

    signature: TestSignature | None = None
    """None for a test of the base, whose changes the comparison with the base shows."""
    base_key: str = ""
    """Identifies the base that it was observed against."""
    is_confirmed: bool = True
    """False for a red observed after a code change or in an outage, until a replay confirms it."""
    is_after_code: bool = False
    """The red comes from a replay on the base, of a test that already passed on the head."""
    earlier_source: str = ""
    """The test as it was at its first red, if it has been corrected since."""
    files: dict[str, str] | None = None
    """The blob ids of the test and data files that differed from the base. None if not recorded."""
    earlier_files: dict[str, str] | None = None
    """`files` at the first red, if the test has failed again with other data since."""

    def is_compatible_with(self, current_signature: TestSignature | None) -> bool:
        """Return whether the test is unchanged since it was observed."""
        return self.signature is None or (
            current_signature is not None and self.signature.is_compatible_with(current_signature)
        )


class BaseTestResult(Record, keys={"is_outage": "in_outage"}):
    """The result of one version of a test on the base's code."""

    version: str
    outcome: Outcome | None
    detail: str = ""
    is_outage: bool = False
    """The test could not reach a service, which may only have been stopped."""


class FlakyResult(Record):
    """A test both passed and failed on one tree."""

    tree: str
    fingerprint: str = ""
    """Set if that happened on the base's code. No red of this version counts then."""


class BaseResults(Record, keys={"requested_tests": "asked", "current_test_results": "trials"}):
    """The results on the base's code."""

    key: str = ""
    """Identifies the base and the test commands. The other fields expire when it changes."""
    results: SuiteResults = SuiteResults()
    """Of the base's own tests."""
    requested_tests: tuple[str, ...] = ()
    current_test_results: frozendict[str, BaseTestResult] = frozendict()


class FileUsage(Record):
    """What test runs have shown about which files the tree hash must cover."""

    artifacts: tuple[str, ...] = ()
    """Written by the tests, and so excluded."""
    tested_docs: tuple[str, ...] = ()
    """Docs whose examples run as tests, and so included."""
    reads: FileReads = FileReads()
    ignored_inputs: Mapping[str, str] = frozendict()
    """The hash, at the last test run, of each git-ignored data file that the tests read."""


class InputReplay(Record):
    """What the code of one tree does with earlier versions of the tests' input files."""

    tree: str = ""
    unaffected_tests: tuple[str, ...] = ()
    """Criterion tests that also pass with their inputs as they were when they were observed."""
    dependent_tests: Mapping[str, tuple[str, ...]] = frozendict()
    """By input file, the base's tests that fail with its base version. Empty if none could run."""
    unscoped_data: Mapping[str, tuple[str, ...]] = frozendict()
    """By data file outside every scope, the tests that need its edit, mapped by a spec or not."""


class Evidence(Record, keys={"file_usage": "reach"}):
    tree: str = ""
    results: SuiteResults = SuiteResults()
    """The results on `tree`."""
    file_usage: FileUsage = FileUsage()
    reds: frozendict[str, TestObservation] = frozendict()
    greens: frozendict[str, TestObservation] = frozendict()
    flaky: frozendict[str, FlakyResult] = frozendict()
    on_base: BaseResults = BaseResults()
    input_replay: InputReplay = InputReplay()
    changed_entries: frozendict[str, str] | None = None
    """The entries of `tree` that differed from the base. None if they were not recorded."""


def hash_signature(signature: TestSignature | None) -> str:
    """Return a hash of the test's code, cases and data, or "" without a `signature`."""
    return (
        hash_json([signature.fingerprint, sorted({*signature.cases, *signature.data})])
        if signature
        else ""
    )

"""A run's evidence on disk."""

from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import Run
from mokata.runs.store import get_run_path
from mokata.storage.documents import read_document
from mokata.testing.runner.results import Outcome
from mokata.verification.evidence.model import Evidence, SuiteResults

EVIDENCE_FILE = "evidence.json"
_PLAIN_PASS = {"": Outcome.PASSED}


class StoredEvidence(Evidence):
    """Most tests have one case, which passes. As bare ids, they are far quicker to load."""

    passed: tuple[str, ...] = ()
    passed_on_base: tuple[str, ...] = ()


def read_evidence(project: Project, run: Run) -> Evidence:
    """Return the stored evidence of `run`, which is empty before its first test run."""
    stored = (
        read_document(StoredEvidence, get_run_path(project, run.id, EVIDENCE_FILE))
        or StoredEvidence()
    )
    on_base = stored.on_base
    return Evidence(**{name: getattr(stored, name) for name in Evidence._fields}).replace(
        results=_merge_plain_passes(stored.results, stored.passed),
        on_base=on_base.replace(
            results=_merge_plain_passes(on_base.results, stored.passed_on_base)
        ),
    )


def save_evidence(transaction: Transaction, run: Run, evidence: Evidence) -> None:
    """Store `evidence` as that of `run`."""
    results, passed = _split_plain_passes(evidence.results)
    base_results, passed_on_base = _split_plain_passes(evidence.on_base.results)
    remaining = evidence.replace(
        results=results, on_base=evidence.on_base.replace(results=base_results)
    )
    stored = StoredEvidence(**vars(remaining), passed=passed, passed_on_base=passed_on_base)
    transaction.save(get_run_path(transaction.project, run.id, EVIDENCE_FILE), stored)


def _split_plain_passes(results: SuiteResults) -> tuple[SuiteResults, tuple[str, ...]]:
    other_cases = {test: cases for test, cases in results.cases.items() if cases != _PLAIN_PASS}
    return results.replace(cases=frozendict(other_cases)), tuple(
        test for test in results.cases if test not in other_cases
    )


def _merge_plain_passes(other_results: SuiteResults, passed: tuple[str, ...]) -> SuiteResults:
    return other_results.replace(
        cases=frozendict.fromkeys(passed, _PLAIN_PASS) | other_results.cases
    )

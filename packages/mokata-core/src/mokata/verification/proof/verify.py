"""The proof of a run: the engine's result plus the run's gates and review."""

from mokata.errors import MokataError
from mokata.project import Project
from mokata.runs.model import Run, RunGate
from mokata.runs.selection import is_on_run_branch, require_run
from mokata.runs.store import list_open_runs
from mokata.secrets.scanner import redact_secrets
from mokata.sessions.caller import Caller
from mokata.verification.evidence.store import read_evidence
from mokata.verification.evidence.tree_diff import RunTreeDiff
from mokata.verification.evidence.workspace import Workspace
from mokata.verification.proof.engine import ProofEngine
from mokata.verification.proof.model import (
    CheckKind,
    Deviation,
    DeviationKind,
    Finding,
    FindingLevel,
    Proof,
)
from mokata.verification.proof.review import RECORD_REVIEW_STEP, get_review_status
from mokata.verification.proof.run_gates import check_content_gates, check_run_gates, is_overridden
lazy from mokata.specs.corpus import read_corpus
lazy from mokata.verification.regression.conflicts import find_broken_criteria
lazy from mokata.verification.regression.moved_tests import apply_test_moves

SHIP_COMMAND = "`mokata ship --landing merged|pr|kept`"


def verify_run(project: Project, caller: Caller, run_name: str = "") -> Proof:
    """Return the proof of the named run, or of the caller's."""
    return build_proof(
        build_tree_diff(project, require_run(project, caller, run_name)), caller.session
    )


def build_tree_diff(project: Project, run: Run) -> RunTreeDiff:
    """Compare the working tree with the base of `run`. That requires a git repository."""
    workspace = Workspace(project, run.policy)
    if workspace.repo is None:
        raise MokataError(
            "The proof compares the work with its base, and that needs a git repository.",
            "Run `git init`, then `mokata test`.",
        )
    return RunTreeDiff(workspace, run, read_evidence(project, run))


def build_proof(tree_diff: RunTreeDiff, session: str) -> Proof:
    """Evaluate the run of `tree_diff`. Its overrides count only for `session`."""
    project, run = tree_diff.project, tree_diff.run
    spec = run.approved_spec
    if tree_diff.base is None:
        raise MokataError(
            "This run began outside a repository.", "Run `mokata test` to give it a base."
        )
    other_runs = tuple(
        r for r in list_open_runs(project) if r.id != run.id and is_on_run_branch(project, r)
    )
    engine = ProofEngine(tree_diff, other_runs)
    (criteria,), (suite,), files = engine.criteria_checks, engine.suite_checks, engine.file_check
    evaluations = [criteria.evaluate_criterion(criterion) for criterion in spec.criteria]
    problems = (
        *_check_amendment(run),
        *(problem for _, problem in evaluations if problem),
        *suite.find_problems(),
        *check_content_gates(tree_diff),
        *check_run_gates(tree_diff, files.changes, session),
    )
    deviations = (
        *engine.find_test_deviations(),
        *files.ignored_source.find_deviations(),
        *(
            deviation
            for deviation in engine.find_scope_deviations()
            if not is_overridden(run, RunGate.SCOPE, deviation.subject, session)
        ),
    )
    exceptions = tuple(
        deviation.replace(
            diff=redact_secrets(deviation.diff),
            accepted=engine.find_acceptance(deviation) is not None,
        )
        for deviation in deviations
    )
    pending_exceptions = [exception for exception in exceptions if not exception.accepted]
    review = get_review_status(run, tree_diff.digest)
    return Proof(
        holds=not problems and not pending_exceptions,
        run=run.label,
        title=run.title,
        version=spec.version,
        tree=tree_diff.digest,
        criteria=tuple(result for result, _ in evaluations),
        suite=suite.build_summary(),
        problems=problems,
        exceptions=exceptions,
        rewritten_tests=tuple(
            deviation.replace(diff=redact_secrets(deviation.diff))
            for deviation in engine.list_rewritten_tests()
        ),
        changed_files=tuple(change.path for change in files.changes),
        not_covered=tuple(files.iter_premodified_paths()),
        not_checked=files.list_unchecked(),
        overrides=run.overrides,
        review=review.summary,
        next_step=_get_next_step(run, problems, pending_exceptions, is_reviewed=review.passed),
        older_criteria=_describe_broken_criteria(tree_diff),
    )


def _describe_broken_criteria(tree_diff: RunTreeDiff) -> tuple[str, ...]:
    tests = [test for difference in tree_diff.comparison.differences for test in difference.tests]
    if not tests:
        return ()
    specs = apply_test_moves(
        read_corpus(tree_diff.project).specs, tree_diff.workspace.repo, "HEAD", tests
    )
    broken = find_broken_criteria(specs, tests, excluded_paths=(tree_diff.run.spec_file,))
    return tuple(f"{conflict.message} {conflict.remedy}" for conflict in broken)


def _check_amendment(run: Run) -> list[Finding]:
    step = "Have it approved, or give it up with `mokata spec amend --abort`."
    finding = Finding(CheckKind.SPECS, FindingLevel.BLOCK, "An amendment is in progress.", step)
    return [] if run.amendment_reason is None else [finding]


def _get_next_step(
    run: Run,
    problems: tuple[Finding, ...],
    pending_exceptions: list[Deviation],
    *,
    is_reviewed: bool,
) -> str:
    if run.open_lanes:
        return "The work is in lanes: see `mokata progress --lanes`."
    if problems:
        return problems[0].step
    if any(exception.kind is DeviationKind.FAILING for exception in pending_exceptions):
        return "Make the failing tests pass, then run `mokata test`."
    if pending_exceptions:
        return (
            "Undo each exception that the work does not need. A person accepts the rest, "
            "with `mokata accept` or at `mokata ship`."
        )
    if run.parent_label:
        return "Hand the lane back."
    return (
        f"Ship it with {SHIP_COMMAND}."
        if is_reviewed
        else f"Review the change, then {RECORD_REVIEW_STEP}."
    )

"""Adding one test run to a run's evidence."""

from functools import cache

from mokata.config.policy import FileRole
from mokata.gates.roles import BUILD_DIRECTORIES, is_snapshot
from mokata.git.trees import list_changed_paths, read_commit_tree
from mokata.ledger.transaction import Transaction
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.store import get_run_path, read_run, save_run
from mokata.storage.files import get_file_stamp
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.ids import get_test_path
from mokata.testing.runner.results import FileReads
from mokata.verification.evidence.base_results import collect_base_results
from mokata.verification.evidence.data_file_replay import replay_edited_inputs
from mokata.verification.evidence.data_file_versions import store_snapshot_contents
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.evidence.ignored_data import find_changed_ignored_inputs
from mokata.verification.evidence.mapping import CriterionMapping
from mokata.verification.evidence.model import Evidence, FileUsage, SuiteResults
from mokata.verification.evidence.observations import build_unlocks, record_observations
from mokata.verification.evidence.store import EVIDENCE_FILE, read_evidence, save_evidence
from mokata.verification.evidence.test_filters import find_narrowing_causes
from mokata.verification.evidence.tree_diff import RunTreeDiff, TreeDiff
from mokata.verification.evidence.workspace import Workspace


class RecordedTestRun(Record):
    run: Run
    tree_diff: TreeDiff
    evidence: Evidence
    replay_problem: str


def partition_changed_paths(before: Workspace, after: Workspace) -> tuple[list[str], list[str]]:
    """Return the paths that changed during a test run, as artifacts and source edits.

    A new snapshot or lock file is in neither list. It becomes part of the tree, so a later change
    to it counts.
    """
    artifacts: list[str] = []
    edits: list[str] = []
    committed = cache(
        lambda: read_commit_tree(after.repo, after.repo.get_head()) if after.repo else {}
    )
    for path in list_changed_paths(before.tree, after.tree):
        role, is_new = after.get_role(path), path not in before.tree
        if not BUILD_DIRECTORIES.isdisjoint(path.split("/")[:-1]) and path not in committed():
            artifacts.append(path)
        elif is_new and (is_snapshot(path) or path.endswith((".lock", "-lock.json", "go.sum"))):
            continue
        elif role is FileRole.IMPLEMENTATION or is_build_file(path):
            edits.append(path)
        else:
            is_test = role is FileRole.TEST and (not is_new or after.suite.list_tests(path))
            (edits if is_test else artifacts).append(path)
    return artifacts, edits


def record_test_run(
    workspace: Workspace,
    run: Run,
    results: SuiteResults,
    artifacts: list[str],
    ignored_inputs: dict[str, str],
    monitor: TestRunMonitor,
) -> RecordedTestRun:
    """Add `results` to the evidence of `run`, after the replays that they require."""
    spec = run.approved_spec
    project, file = workspace.project, get_run_path(workspace.project, run.id, EVIDENCE_FILE)
    file_stamp, evidence = get_file_stamp(file), read_evidence(project, run)
    file_usage = _extend_file_usage(evidence.file_usage, workspace, results, artifacts)
    changed_inputs = find_changed_ignored_inputs(project, file_usage.ignored_inputs)
    earlier_inputs = () if results.is_full_suite else file_usage.ignored_inputs.items()
    unchanged = {path: value for path, value in earlier_inputs if path not in changed_inputs}
    file_usage = file_usage.replace(ignored_inputs=unchanged | ignored_inputs)
    tree_diff = RunTreeDiff(workspace, run, evidence.replace(file_usage=file_usage))
    results = results.replace(reads=FileReads())  # stored once, in `file_usage`
    if results.is_full_suite:
        results = results.replace(narrowed_by=find_narrowing_causes(tree_diff, results))
    mapping = CriterionMapping(tree_diff, spec, evidence, results.cases)
    base_results, problem = collect_base_results(tree_diff, mapping, results, monitor)
    input_replay = replay_edited_inputs(tree_diff, mapping, results, base_results, monitor)
    # Replays are slow, so they run unlocked, and another test run may have been recorded since.
    with Transaction(project) as transaction:
        if get_file_stamp(file) != file_stamp:
            mapping = CriterionMapping(tree_diff, spec, read_evidence(project, run), results.cases)
        evidence = record_observations(tree_diff, mapping, results, base_results).replace(
            input_replay=input_replay
        )
        if changed_inputs and not results.is_full_suite:
            # The other tests ran with the earlier content.
            evidence = evidence.replace(results=evidence.results.replace(is_full_suite=False))
        if current := read_run(project, run.id):
            store_snapshot_contents(tree_diff, evidence)
            run = _update_unlocks(current, tree_diff, evidence)
            save_run(transaction, run)
            save_evidence(transaction, run, evidence)
            transaction.log(
                "test_run",
                run=run.id,
                tree=evidence.tree,
                decision="recorded",
                reason=f"{len(results.cases)} ran, {len(results.details)} did not pass",
                red=sorted(evidence.reds.keys() - mapping.evidence.reds.keys()),
            )
    return RecordedTestRun(run, tree_diff, evidence, problem)


def _extend_file_usage(
    file_usage: FileUsage, workspace: Workspace, results: SuiteResults, artifacts: list[str]
) -> FileUsage:
    files = {get_test_path(test) for test in results.cases}
    docs = (path for path in files if workspace.get_role(path) is FileRole.DOCS)
    return file_usage.replace(
        artifacts=tuple(
            sorted(_merge_artifacts(file_usage, workspace, results.reads, set(artifacts)))
        ),
        tested_docs=tuple(sorted({*file_usage.tested_docs, *docs})),
        reads=_merge_reads(file_usage.reads, results),
    )


def _merge_artifacts(
    file_usage: FileUsage, workspace: Workspace, reads: FileReads, written_paths: set[str]
) -> set[str]:
    """A committed file that one test run only reads and another regenerates is an input."""
    regenerated = written_paths.intersection(file_usage.reads.by_tests).difference(
        reads.by_tests, file_usage.artifacts
    )
    reread = set(file_usage.artifacts).intersection(reads.by_tests) - written_paths
    repo, inputs = workspace.repo, regenerated | reread
    committed = read_commit_tree(repo, repo.get_head()) if repo and inputs else {}
    return written_paths.union(file_usage.artifacts) - inputs.intersection(committed)


def _merge_reads(earlier_reads: FileReads, results: SuiteResults) -> FileReads:
    """A full suite run replaces `by_product`. Any other run adds to it."""
    retained = earlier_reads.replace(by_product=()) if results.is_full_suite else earlier_reads
    return retained.merge(results.reads)


def _update_unlocks(run: Run, tree_diff: TreeDiff, evidence: Evidence) -> Run:
    known_tests = dict.fromkeys((*evidence.reds, *evidence.greens, *tree_diff.comparison.added))
    return run.replace(
        unlocks=build_unlocks(
            tree_diff, CriterionMapping(tree_diff, run.approved_spec, evidence, known_tests)
        )
    )

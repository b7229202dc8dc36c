"""The entry point of `ci-check`: find the branch, run each check, and give one verdict."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import cast

from mokata.errors import MokataError
from mokata.gc_control import pause_gc
from mokata.git.fork_point import find_default_branch, find_fork_point, find_parent_commit
from mokata.git.repo import Repo
from mokata.git.trees import list_changed_paths
from mokata.project import MANIFEST_PATH, Project
from mokata.records import Record
from mokata.secrets.scanner import redact_secrets
from mokata.specs.corpus import read_corpus
from mokata.text import format_count, format_list
from mokata.verification.ci import base_specs, settings
from mokata.verification.ci.branch import Branch
from mokata.verification.ci.commits import WORKING_TREE, CommitStore
from mokata.verification.ci.criteria import evaluate_branch_criteria
from mokata.verification.ci.deviations import DeviationCheck, check_spec_required
from mokata.verification.ci.model import CiQuery, CiReport, CiVerdict, SpecResult
from mokata.verification.ci.rules import check_branch_rules
from mokata.verification.ci.secrets import check_branch_secrets
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.proof.ignored_source import IgnoredSourceCheck
from mokata.verification.proof.model import CheckKind, CriterionStatus, Finding, FindingLevel
from mokata.verification.proof.not_checked import find_unchecked_files, format_unchecked_files
from mokata.verification.regression.inputs import resolve_file_arguments

_MAX_TEXT_LENGTH = 20_000


def run_ci_check(
    directory: str,
    query: CiQuery,
    monitor: TestRunMonitor = TestRunMonitor(),  # noqa: B008
) -> CiReport:
    """Check the branch at `directory`. An error is returned as a report, for the reviewer."""
    try:
        with tempfile.TemporaryDirectory(prefix="mokata-ci-") as scratch_directory, pause_gc():
            report = _check_branch(Project.from_root(directory), query, scratch_directory, monitor)
    except (MokataError, OSError) as error:
        report = CiReport(CiVerdict.ERROR, str(error))
    return cast(CiReport, _sanitize_value(report))


def _check_branch(
    project: Project, query: CiQuery, scratch_directory: str, monitor: TestRunMonitor
) -> CiReport:
    repo = Repo.find(project.root)
    if repo is None:
        return _build_no_repository_report(project, query)
    branch = _find_branch(repo, query, scratch_directory)
    evaluation = evaluate_branch_criteria(branch, monitor)
    deviations = DeviationCheck(branch, evaluation.reds, monitor)
    findings = (
        *evaluation.findings,
        *check_branch_secrets(branch),
        *check_branch_rules(branch),
        *check_spec_required(branch),
        *deviations.iter_findings(),
        *base_specs.check_base_specs(branch, deviations.undeclared),
        *base_specs.check_source_drift(branch),
        *settings.check_spec_files(branch),
        *settings.check_settings_files(branch),
    )
    report = CiReport(
        verdict=CiVerdict.PASS,
        summary="",
        base=branch.base,
        head=branch.head or "",
        directory=branch.commits.repo.prefix,
        changed_files=tuple(filter(branch.is_selected, branch.tree_diff.differing_paths)),
        replayed=query.replay and not evaluation.replay_error,
        specs=evaluation.specs,
        new_tests=evaluation.new_tests,
        findings=_sort_findings(findings),
        not_checked=(
            *_iter_not_checked(branch, ran_full_suite=evaluation.ran_full_suite),
            *_iter_not_proved(branch, evaluation.specs),
            *_list_unchecked_files(branch),
            *branch.not_checked,
        ),
    )
    return _set_verdict(report, evaluation.replay_error)


def _build_no_repository_report(current_project: Project, query: CiQuery) -> CiReport:
    project = Project.find(current_project.root)
    if query.base or query.replay or (project and read_corpus(project).specs):
        raise MokataError(
            f"{current_project.root} is in no git repository.", "Run the check in a clone."
        )
    reason = "Nothing was checked: there is no git repository and no spec here."
    return CiReport(CiVerdict.PASS, "There is nothing to block on.", not_checked=(reason,))


def _find_branch(repo: Repo, query: CiQuery, scratch_directory: str) -> Branch:
    if not (commit := repo.get_head()):
        repo.run("rev-parse", "--git-dir")  # fails if git distrusts the clone's owner, and says so
    ref = query.base or ((query.default_branch or find_default_branch(repo)) if commit else "")
    base = find_fork_point(repo, ref) if ref else commit
    project = _find_project(repo, base)
    commits = CommitStore(project, Repo(project.root, repo.top), scratch_directory)
    head = WORKING_TREE if query.uncommitted or query.files or not commit else commit
    is_empty = (
        base == commit and not query.base and commits.get_tree(head) == commits.get_tree(base)
    )
    base = find_parent_commit(repo) if is_empty else base
    files = tuple(resolve_file_arguments(project, query.files))
    branch = Branch(commits, base, head, query.replace(files=files))
    if is_empty and base:
        branch.not_checked.append("What came before HEAD~1. --base takes in a whole branch.")
    return branch


def _find_project(repo: Repo, base: str) -> Project:
    """Return the nearest project, even if the branch deleted it, or else the directory itself."""
    segments = repo.prefix.split("/")[:-1]
    candidates = [segments[:depth] for depth in range(len(segments), -1, -1)]
    projects = [Project(os.path.join(repo.top, *parts)) for parts in candidates]
    if on_disk := [
        project for project in projects if os.path.exists(project.get_path(MANIFEST_PATH))
    ]:
        return on_disk[0]
    manifests = [f"{base or 'HEAD'}:{'/'.join([*parts, MANIFEST_PATH])}" for parts in candidates]
    on_base = (p for p, text in zip(projects, repo.read_blobs(manifests), strict=True) if text)
    return next(on_base, projects[0])


def _sort_findings(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Omit the diff of a file with a secret: redaction detects fewer kinds than the scan."""
    secret_paths = {finding.path for finding in findings if finding.check is CheckKind.SECRETS}
    redacted = (item.replace(diff="") if item.path in secret_paths else item for item in findings)
    return tuple(sorted(redacted, key=lambda item: list(FindingLevel).index(item.level)))


def _iter_not_checked(branch: Branch, *, ran_full_suite: bool) -> Iterator[str]:
    tree_diff, commits = branch.tree_diff, branch.commits
    if not branch.manifest:
        yield "This directory does not use mokata, so secrets and changed tests are only reported."
    elif MANIFEST_PATH not in tree_diff.base_tree:
        yield "The base has no mokata settings, so the branch's own were used."
    if not branch.specs:
        yield "Criteria and scope: the branch adds or amends no spec that counts."
    if not branch.query.replay:
        yield "No test was run. --replay shows that new tests fail on the base and pass here."
    elif not ran_full_suite:
        yield "The rest of the suite: a replay runs only the tests that this report shows."
    if paths := list_changed_paths(commits.get_tree(WORKING_TREE), tree_diff.workspace.tree):
        yield f"Uncommitted changes ({format_list(paths, 3)}). --uncommitted takes them in."
    if branch.query.files:
        yield "Changes to other files than those of --files."
    for nested in tree_diff.nested_projects:
        if any(path.startswith(nested) for path in tree_diff.differing_paths):
            yield f"The project in {nested}, which has settings of its own. Give it as --path."


def _list_unchecked_files(branch: Branch) -> tuple[str, ...]:
    tree_diff, specs = branch.tree_diff, [branch_spec.spec for branch_spec in branch.specs]
    reasons = find_unchecked_files(
        tree_diff, specs, filter(branch.is_selected, tree_diff.differing_paths)
    )
    if branch.query.replay:
        reasons |= IgnoredSourceCheck(tree_diff).describe_replay_omissions()
    return format_unchecked_files(reasons)


def _iter_not_proved(branch: Branch, specs: tuple[SpecResult, ...]) -> Iterator[str]:
    """Yield what passes only on a person's statement, or because nothing could be compared."""
    reasons = {
        CriterionStatus.MANUAL: "only a person can check",
        CriterionStatus.GREEN: "passes with no proof from the base",
    }
    for spec in specs:
        for status, reason in reasons.items():
            if ids := [row.id for row in spec.criteria if row.status is status]:
                yield f"In {spec.title}, what {reason}: {format_list(ids)}."
    if titles := [item.spec.title for item in branch.specs if not item.spec.scope.authorized]:
        yield f"Which files may change: {format_list(titles)} allows any."


def _set_verdict(report: CiReport, replay_error: str) -> CiReport:
    blocking = report.list_findings(FindingLevel.BLOCK)
    if replay_error and not blocking:
        return report.replace(verdict=CiVerdict.ERROR, summary=replay_error)
    if replay_error:
        report = report.replace(not_checked=(*report.not_checked, replay_error))
    if blocking:
        summary = f"{format_count(len(blocking), 'finding')} must be settled."
        return report.replace(verdict=CiVerdict.BLOCK, summary=summary)
    if declared := report.list_findings(FindingLevel.DECLARED):
        request = f"A reviewer must confirm {format_count(len(declared), 'declaration')}."
        return report.replace(
            verdict=CiVerdict.REVIEW, summary=f"{_summarize_criteria(report)} {request}"
        )
    return report.replace(summary=_summarize_criteria(report))


def _summarize_criteria(report: CiReport) -> str:
    counts = Counter(row.status for spec in report.specs for row in spec.criteria)
    if not counts:
        return "Nothing blocks. There is no spec, so nothing is proved."
    summary = ", ".join(
        f"{counts[status]} {status}" for status in CriterionStatus if counts[status]
    )
    caveat = "" if report.replayed else " No test was run."
    return f"{format_count(counts.total(), 'criterion', 'criteria')}: {summary}.{caveat}"


def _sanitize_value(value: object) -> object:
    """Any text of a report may come from the branch, and so hold a secret or be huge."""
    if isinstance(value, Record):
        return value.replace(**{name: _sanitize_value(item) for name, item in vars(value).items()})
    if isinstance(value, tuple):
        return tuple(map(_sanitize_value, value))
    if type(value) is not str:  # enum members stay as they are
        return value
    text = redact_secrets(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}\n(cut short)"

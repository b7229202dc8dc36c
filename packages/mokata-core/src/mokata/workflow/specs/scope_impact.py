"""The files that a wider scope adds, and their blast radius, for the approval preview.

An approval is bound to its preview, so the text must be deterministic. No adapter is queried, as
one could fail intermittently, and only committed tests count, as an agent keeps writing tests while
it waits.
"""

import re
from collections.abc import Iterator

from mokata.config.policy import FileRole, Policy
from mokata.errors import RefusedError
from mokata.gates.roles import get_file_role
from mokata.git.repo import Repo
from mokata.graph.chain import ADAPTER_PROVIDERS, ProviderChain
from mokata.graph.model import CodeReference, Confidence, GraphQuery, QueryKind, QueryStatus
from mokata.project import Project
from mokata.records import Record
from mokata.specs.model import SpecScope
from mokata.text import format_count, format_list

_MAX_LISTED_COUNT = 10
_MAX_FILE_COUNT = 20
_MAX_REFERENCE_COUNT = 500
_MAX_FOLLOWED_REFERENCES = 60


class _FileImpact(Record):
    path: str
    is_known: bool
    depth: int = 0
    references: tuple[CodeReference, ...] = ()
    """The references in implementation files."""
    tests: tuple[str, ...] = ()
    degraded: bool = False


def describe_scope_widening(
    project: Project, policy: Policy, old: SpecScope, new: SpecScope
) -> str:
    """Describe the tracked files that `new` allows and `old` does not, or return ""."""
    repo = Repo.find(project.root)
    tracked = repo.read_records("ls-files", "-z") if repo and old != new else []
    added_paths = [
        path
        for path in dict.fromkeys(tracked)
        if new.is_allowed(path)
        and not old.is_allowed(path)
        and get_file_role(path, policy.paths) is FileRole.IMPLEMENTATION
    ]
    if not (repo and added_paths):
        return ""
    heading = _format_counted_list("Newly in scope", added_paths, "tracked file")
    return "\n".join([heading, *_describe_blast_radius(project, repo, policy, added_paths)])


def _describe_blast_radius(
    project: Project, repo: Repo, policy: Policy, added_paths: list[str]
) -> list[str]:
    chain = ProviderChain(project, excluded=ADAPTER_PROVIDERS)
    if not chain.names:
        return []
    with chain.batch_queries():
        traces = list(_trace_files(chain, policy, added_paths))
    known = [trace for trace in traces if trace.is_known]
    unknown = [trace.path for trace in traces if not trace.is_known]

    lines = _describe_dependents(repo, known, set(added_paths)) if known else []
    if unknown:
        lines.append(
            _format_counted_list(
                "Blast radius unknown, as no code graph covers them", unknown, "file"
            )
        )
    if len(traces) < len(added_paths):
        lines.append(f"To stay quick, this covers only {len(traces)} of {len(added_paths)} files.")
    return lines


def _describe_dependents(repo: Repo, traces: list[_FileImpact], added_paths: set[str]) -> list[str]:
    references = [
        reference
        for trace in traces
        for reference in trace.references
        if reference.path not in added_paths
    ]
    resolved = {
        reference.path for reference in references if reference.confidence is Confidence.RESOLVED
    }
    possible = {reference.path for reference in references} - resolved
    tests = _filter_committed_tests(repo, {test for trace in traces for test in trace.tests})

    lines = (
        [_format_counted_list("Depending on them", sorted(resolved), "other file")]
        if resolved or not possible
        else []
    )
    if possible:
        lines.append(
            _format_counted_list("Possibly depending on them", sorted(possible), "other file")
        )
    lines.append(_format_counted_list("Reaching them", tests, "committed test"))
    if any(trace.degraded for trace in traces):
        lines.append("Some of this comes from a text search, and may be wrong or incomplete.")
    if any(trace.depth == 1 for trace in traces):
        lines.append("For a widely used file, only direct uses are counted.")
    return lines


def _trace_files(chain: ProviderChain, policy: Policy, paths: list[str]) -> Iterator[_FileImpact]:
    """The work is limited by reference count, because a timeout would vary the preview."""
    reference_count = 0
    for path in paths[:_MAX_FILE_COUNT]:
        trace = _trace_file(chain, policy, path, depth=1)
        if trace.is_known and len(trace.references) <= _MAX_FOLLOWED_REFERENCES:
            trace = _trace_file(chain, policy, path, depth=2)
        yield trace
        reference_count += len(trace.references)
        if reference_count > _MAX_REFERENCE_COUNT:
            return


def _trace_file(chain: ProviderChain, policy: Policy, path: str, depth: int) -> _FileImpact:
    """A result that is refused as evidence is shown as unknown. The person may still approve."""
    try:
        answer = chain.require_reliable_result(
            GraphQuery(QueryKind.BLAST_RADIUS, path, depth, limit=0)
        )
    except RefusedError:
        return _FileImpact(path, is_known=False)
    paths = {reference.path for reference in answer.references}
    source_paths = {
        file for file in paths if get_file_role(file, policy.paths) is FileRole.IMPLEMENTATION
    }
    references = tuple(
        reference for reference in answer.references if reference.path in source_paths
    )
    return _FileImpact(
        path,
        answer.status is QueryStatus.FOUND,
        depth,
        references,
        answer.tests,
        answer.is_degraded,
    )


def _filter_committed_tests(repo: Repo, tests: set[str]) -> list[str]:
    """Return the tests whose names occur in their files in the last commit."""
    parts = {test: test.split("::") for test in sorted(tests)}
    paths = sorted({path for path, *_ in parts.values()})
    texts = dict(zip(paths, repo.read_texts_at("", paths), strict=True))
    words = {path: set(re.findall(r"\w+", text)) for path, text in texts.items() if text}
    return [
        test
        for test, (path, *names) in parts.items()
        if path in words and words[path].issuperset(re.findall(r"\w+", " ".join(names)))
    ]


def _format_counted_list(label: str, items: list[str], noun: str) -> str:
    if not items:
        return f"{label}: no {noun} was found."
    return f"{label}, {format_count(len(items), noun)}: {format_list(items, _MAX_LISTED_COUNT)}"

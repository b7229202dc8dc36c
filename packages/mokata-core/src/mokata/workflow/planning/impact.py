"""Querying the code graph for a target's location and dependents."""

import os

from mokata.config.policy import FileRole, Policy
from mokata.errors import InvalidInputError
from mokata.gates.roles import get_file_role
from mokata.graph.chain import ProviderChain
from mokata.graph.model import Confidence, GraphQuery, QueryKind, QueryResult, QueryStatus
from mokata.project import Project
from mokata.workflow.planning.notes import Impact

_MAX_TARGET_LENGTH = 300
_MAX_CANDIDATE_COUNT = 5
_MAX_FOLLOWED_REFERENCES = 30


class ImpactTracer:
    """Caches its results, so create one per operation."""

    def __init__(self, project: Project, policy: Policy, without: tuple[str, ...] = ()) -> None:
        self.project = project
        self.policy = policy
        self.chain = ProviderChain(project, without)
        self._impacts: dict[str, Impact] = {}

    def get_impact(self, target: str) -> Impact:
        """Return the files that define and use `target`."""
        if target not in self._impacts:
            self._impacts[target] = self._trace_target(target)
        return self._impacts[target]

    def is_source(self, path: str) -> bool:
        """Return whether `path` is an implementation file."""
        return get_file_role(path, self.policy.paths) is FileRole.IMPLEMENTATION

    def _trace_target(self, target: str) -> Impact:
        name = target.strip().replace("\\", "/").removeprefix("./").removesuffix("()")
        if not name.isprintable() or len(name) > _MAX_TARGET_LENGTH or _is_outside_project(name):
            cause = f"`{target[:80]}` is not a file or a symbol of this project."
            raise InvalidInputError(cause, "Give `name`, `Class.method`, `path::name` or a path.")
        path = name.partition("::")[0]
        absolute_path = self.project.get_path(path)
        is_file = os.path.isfile(absolute_path) and path == name
        is_new_file = self.is_source(path) and not os.path.exists(absolute_path)
        if "/" in name and (is_new_file or os.path.isdir(absolute_path)):
            return Impact(target) if is_new_file else Impact(target, (path,), degraded=True)
        if is_file and not self.is_source(name):
            return Impact(target, (name,))
        answer = self._query_blast_radius(name)
        if answer.status is QueryStatus.AMBIGUOUS:
            return self._merge_candidate_impacts(target, answer.candidates)
        is_degraded = answer.is_degraded or answer.status is QueryStatus.NOT_INDEXED
        if not (is_file or answer.status is QueryStatus.FOUND):
            return Impact(target, degraded=is_degraded and not is_new_file)
        files = {name} if is_file else self._find_defining_files(name)
        uses = [reference for reference in answer.references if self.is_source(reference.path)]
        external_uses = [reference for reference in uses if reference.path not in files]
        local_users = {s.symbol for s in uses if s.path in files and s.depth == 1 and not is_file}
        resolved = {
            reference.path
            for reference in external_uses
            if reference.confidence is Confidence.RESOLVED
        }
        possible = {
            reference.path for reference in external_uses if reference.depth == 1
        } - resolved
        return Impact(
            target=target,
            files=tuple(sorted(files)),
            dependents=tuple(sorted(resolved)),
            possible=tuple(sorted(possible)),
            test_count=len(answer.tests),
            degraded=is_degraded,
            same_file_users=() if is_degraded else tuple(sorted(local_users - {""})),
        )

    def _query_blast_radius(self, name: str) -> QueryResult:
        """Use depth 2 only if `name` has few references. With many, depth 2 reaches everything."""
        direct = self.chain.run_query(GraphQuery(QueryKind.BLAST_RADIUS, name, depth=1, limit=0))
        if direct.is_degraded or not 0 < direct.total <= _MAX_FOLLOWED_REFERENCES:
            return direct
        return self.chain.run_query(GraphQuery(QueryKind.BLAST_RADIUS, name, depth=2, limit=0))

    def _find_defining_files(self, name: str) -> set[str]:
        return {
            reference.path
            for reference in self.chain.run_query(GraphQuery(QueryKind.DEFS, name)).references
        }

    def _merge_candidate_impacts(self, target: str, candidates: tuple[str, ...]) -> Impact:
        """The ambiguous `target` may be any of `candidates`."""
        self._impacts[target] = Impact(target, degraded=True)  # a candidate may equal `target`
        impacts = [self.get_impact(candidate) for candidate in candidates[:_MAX_CANDIDATE_COUNT]]
        return Impact(
            target=target,
            files=tuple(sorted({path for impact in impacts for path in impact.files})),
            dependents=tuple(sorted({path for impact in impacts for path in impact.dependents})),
            possible=tuple(sorted({path for impact in impacts for path in impact.possible})),
            test_count=max((impact.test_count for impact in impacts), default=0),
            degraded=len(candidates) > _MAX_CANDIDATE_COUNT
            or any(impact.degraded for impact in impacts),
        )


def _is_outside_project(name: str) -> bool:
    return not name or os.path.isabs(name) or ".." in name.split("/")

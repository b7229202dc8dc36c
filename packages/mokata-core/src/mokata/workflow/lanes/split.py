"""Splitting a spec into tasks, and ordering those that touch the same code."""

import builtins
import re
from collections.abc import Iterator

from mokata.graph.chain import ADAPTER_PROVIDERS, SEARCH_PROVIDERS
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.pending_evidence import select_primary_criteria
from mokata.specs.model import Criterion, Spec
from mokata.testing.ids import get_test_path
from mokata.text import collapse_whitespace, format_list
from mokata.workflow.planning.impact import ImpactTracer

MAX_LANE_COUNT = 8
MAX_TRACED_CRITERIA = 60
"""Each criterion costs a few graph queries."""
_CODE_NAME_PATTERN = re.compile(
    r"""`([A-Za-z_][\w./:]*)(?:\([^`]*\))?`        # in backticks
    | (?<![\w./])([A-Za-z_][\w-]*(?:/[\w.-]+)+\.\w+)  # a path
    | \b([A-Za-z_][\w.]*)(?=\()                    # a call
    | \b([A-Za-z]\w*(?:_|[a-z][A-Z])\w+)           # snake_case or camelCase""",
    re.VERBOSE,
)


class LaneTask(Record, keys={"dependency_reason": "why"}):
    id: str
    """The id of its criterion."""
    text: str
    files: tuple[str, ...]
    """The files that it would change."""
    depends_on: tuple[str, ...]
    dependency_reason: str
    verified: bool
    """Whether the graph covers its files and their dependents."""


class TaskSplit(
    Record, keys={"unassigned_criteria": "left_to_the_run", "sequential_reason": "withheld"}
):
    tasks: tuple[LaneTask, ...]
    groups: tuple[tuple[str, ...], ...]
    """Tasks in the order in which they are done. No group depends on another."""
    unassigned_criteria: tuple[str, ...]
    """Criteria that need no work of their own and are checked on the merged tree."""
    sequential_reason: str
    """Why the tasks cannot run in parallel. Empty if they can."""


class _TaskFootprint(Record):
    files: frozenset[str]
    reads: frozenset[str]
    dependents: frozenset[str]
    writes: frozenset[str]
    """Its tests, their files, and the symbols that it may define."""
    names: frozenset[str]
    """`writes`, and the other names in its text that are not in the code."""
    verified: bool


def split_into_tasks(project: Project, run: Run) -> TaskSplit:
    """Split the unmerged criteria of `run` into independent groups of tasks."""
    spec = run.approved_spec
    merged = {name for lane in run.lanes if lane.is_merged for name in lane.criteria}
    criteria = [
        criterion
        for criterion in select_primary_criteria(spec.criteria)
        if criterion.id not in merged
    ]
    # An approval is bound to this result, so adapters, which can fail intermittently, are excluded.
    tracer = ImpactTracer(project, run.policy, without=ADAPTER_PROVIDERS)
    has_graph = any(
        not (name in SEARCH_PROVIDERS or tracer.chain.get_unavailable_reason(name))
        for name in tracer.chain.names
    )
    traced_criteria = criteria if len(criteria) <= MAX_TRACED_CRITERIA else []
    with tracer.chain.batch_queries():
        footprints = {c.id: _compute_footprint(tracer, spec, c) for c in traced_criteria}
    tasks = tuple(_build_task(criterion, footprints, has_graph=has_graph) for criterion in criteria)
    unverified = [task.id for task in tasks if not task.verified]
    groups = (
        _group_dependent_tasks(tasks) if not unverified else (tuple(task.id for task in tasks),)
    )
    if len(criteria) > MAX_TRACED_CRITERIA:
        sequential_reason = (
            f"The spec has over {MAX_TRACED_CRITERIA} tasks, which is too many to compare."
        )
    elif len(tasks) < 2:
        sequential_reason = "There are not two tasks to do."
    elif not has_graph:
        sequential_reason = "No code graph is on, so their independence is unverified."
    elif unverified:
        sequential_reason = (
            f"The graph cannot tell what {format_list(unverified)} would touch. Give each "
            "criterion `anchors`, the `file` and `symbol` that it changes, in a language the graph "
            "reads."
        )
    else:
        sequential_reason = "" if groups[1:] else "The tasks all touch the same code."
    unassigned = (c.id for c in spec.criteria if c not in criteria and c.id not in merged)
    return TaskSplit(tasks, groups, tuple(unassigned), sequential_reason)


def _compute_footprint(tracer: ImpactTracer, spec: Spec, criterion: Criterion) -> _TaskFootprint:
    anchors = [
        a.replace(file=a.file.replace("\\", "/").removeprefix("./")) for a in criterion.anchors
    ]
    write_anchors = [anchor for anchor in anchors if anchor.kind != "reference"]
    text_impacts = [tracer.get_impact(name) for name in _extract_code_names(criterion.text)]
    # A name in the text may only be read. Without anchors, assume that it is changed.
    named_files = {path for impact in text_impacts for path in impact.files}
    files = {anchor.file for anchor in write_anchors} or named_files
    files = {path for path in files if spec.scope.is_allowed(path) or not tracer.is_source(path)}
    impacts = [
        tracer.get_impact(f"{anchor.file}::{anchor.symbol}" if anchor.symbol else anchor.file)
        for anchor in write_anchors
    ] or [impact for impact in text_impacts if files.intersection(impact.files)]
    unknown = {_strip_qualifiers(impact.target) for impact in text_impacts if not impact.files}
    unknown -= vars(builtins).keys()  # two criteria that raise ValueError share no code
    writes = {_strip_qualifiers(impact.target) for impact in impacts if not impact.files}
    writes.update(
        _get_test_location(planned.name) for planned in spec.get_mapped_tests(criterion.id)
    )
    # If anchors list the written symbols, another name may be just an example value.
    is_exact = write_anchors and all(anchor.symbol for anchor in write_anchors)
    writes.update(name for name in unknown if not is_exact or "/" in name)
    return _TaskFootprint(
        files=frozenset(files),
        reads=frozenset(named_files.union(anchor.file for anchor in anchors)),
        dependents=frozenset(
            path for impact in impacts for path in impact.dependents + impact.possible
        ),
        writes=frozenset(writes),
        names=frozenset(writes | unknown),
        verified=any(map(tracer.is_source, files))
        and not any(impact.degraded for impact in impacts),
    )


def _extract_code_names(text: str) -> list[str]:
    names = ("".join(groups).rstrip(".") for groups in _CODE_NAME_PATTERN.findall(text[:1000]))
    return [name for name in dict.fromkeys(names) if ".." not in name and len(name) < 200][:8]


def _strip_qualifiers(target: str) -> str:
    """`cart.py::Cart.add` and `add` may be one symbol."""
    return target if "/" in target and "::" not in target else re.split(r"::|\.", target)[-1]


def _get_test_location(test: str) -> str:
    """Return the file in the name `test` if it has one: lanes that write one file may conflict."""
    path = get_test_path(test)
    return path if "/" in path else test


def _build_task(
    criterion: Criterion, footprints: dict[str, _TaskFootprint], *, has_graph: bool
) -> LaneTask:
    task = LaneTask(criterion.id, collapse_whitespace(criterion.text), (), (), "", verified=False)
    if criterion.id not in footprints:
        return task
    footprint = footprints[criterion.id]
    earlier_ids = list(footprints)[: list(footprints).index(criterion.id)]
    dependencies = {
        name: reason
        for name in earlier_ids
        if (reason := next(_iter_dependency_reasons(footprint, footprints[name]), ""))
    }
    return task.replace(
        files=tuple(sorted(footprint.files)),
        depends_on=tuple(dependencies),
        dependency_reason="; ".join(dict.fromkeys(dependencies.values())),
        verified=footprint.verified and has_graph,
    )


def _iter_dependency_reasons(footprint: _TaskFootprint, other: _TaskFootprint) -> Iterator[str]:
    yield from (f"both change {path}" for path in sorted(footprint.files & other.files))
    shared = (footprint.writes & other.names) | (footprint.names & other.writes)
    yield from (f"both name {name}" for name in sorted(shared))
    for first, second in ((footprint, other), (other, footprint)):
        for path in sorted(first.files & second.dependents):
            yield f"{path} may depend on {format_list(sorted(second.files), 2)}"
        yield from (f"one needs {path}" for path in sorted(first.files & second.reads))


def _group_dependent_tasks(tasks: tuple[LaneTask, ...]) -> tuple[tuple[str, ...], ...]:
    order = [task.id for task in tasks]
    groups: list[set[str]] = []
    for task in tasks:
        related = [group for group in groups if group.intersection(task.depends_on)]
        groups = [group for group in groups if group not in related] + [{task.id}.union(*related)]
    while len(groups) > MAX_LANE_COUNT:
        groups.sort(key=len)
        groups[:2] = [groups[0] | groups[1]]
    ordered = (tuple(sorted(group, key=order.index)) for group in groups)
    return tuple(sorted(ordered, key=lambda group: order.index(group[0])))

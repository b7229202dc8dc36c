"""The split of a run into tasks, with a cost estimate for each execution mode."""

import math
from enum import StrEnum

from mokata.git.repo import Repo
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.runs.selection import find_run
from mokata.sessions.caller import Caller
from mokata.specs.render import render_spec
from mokata.storage.files import read_regular_file
from mokata.text import format_count, format_list, join_lines
from mokata.tokens import estimate_tokens
from mokata.workflow.lanes.split import TaskSplit, split_into_tasks
from mokata.workflow.lanes.task_prompts import build_lane_spec, render_lane_brief

NO_SPEC_MESSAGE = "No run has a spec here, so there is nothing to split."


class LaneMode(StrEnum):
    SEQUENTIAL = "sequential"
    """In this working tree, with no lanes."""
    ISOLATED = "isolated"
    """In lanes, one after another."""
    PARALLEL = "parallel"


class CostEstimate(Record):
    """Lower bounds for each mode: reading the spec or brief and the files, and a red and a green
    test run per task.

    A client's overhead per subagent is unknown and not included.
    """

    sequential_tokens: int
    lane_tokens: int
    sequential_test_runs: int
    lane_test_runs: int


class Decomposition(TaskSplit):
    run: str
    estimate: CostEstimate


def find_decomposition(
    project: Project, caller: Caller, run_name: str = ""
) -> Decomposition | None:
    """Return the decomposition of the selected run, or None if it has no spec."""
    run = find_run(project, caller, run_name)
    return build_decomposition(project, run) if run and run.spec else None


def build_decomposition(project: Project, run: Run) -> Decomposition:
    """Split `run` into tasks and estimate their cost."""
    split, spec = split_into_tasks(project, run), run.approved_spec
    files = {project.get_path(path) for task in split.tasks for path in task.files}
    shared_texts = [render_spec(spec), *filter(None, map(read_regular_file, files))]
    briefs = [
        render_lane_brief(run, build_lane_spec(spec, split, group), project)
        for group in split.groups
    ]
    test_run_count = 2 * len(split.tasks)
    estimate = CostEstimate(
        _estimate_token_count(shared_texts),
        _estimate_token_count(shared_texts + briefs),
        test_run_count,
        test_run_count + 1,
    )
    if not (split.sequential_reason or ((repo := Repo.find(project.root)) and repo.get_head())):
        split = split.replace(
            sequential_reason="Lanes are git worktrees, and there is no commit here."
        )
    return Decomposition(**vars(split), run=run.label, estimate=estimate)


def get_execution_mode(run: Run) -> LaneMode:
    """Return the mode in which `run` is currently executed."""
    lanes = run.open_lanes
    if not lanes:
        return LaneMode.SEQUENTIAL
    return (
        LaneMode.ISOLATED
        if len(lanes) == 1 or any(lane.after for lane in lanes)
        else LaneMode.PARALLEL
    )


def render_decomposition(split: Decomposition, arrow: str = "->") -> str:
    """Render the tasks, their order and the cost estimate as text."""
    lines = [f"{format_count(len(split.tasks), 'task')} in run {split.run}:"]
    for task in split.tasks:
        suffix = "" if task.verified else " (unverified)"
        lines += [
            f"  {task.id}: {task.text}",
            f"    {format_list(task.files) or 'no file'}{suffix}",
        ]
        if task.depends_on:
            lines.append(f"    after {format_list(task.depends_on)}: {task.dependency_reason}")
    if split.unassigned_criteria:
        lines.append(
            f"Checked on the whole, in no lane: {format_list(split.unassigned_criteria, 20)}"
        )
    order = " | ".join(f" {arrow} ".join(group) for group in split.groups)
    if split.sequential_reason:
        lines += [
            f"In order: {order or 'nothing'}",
            f"Fan-out is withheld. {split.sequential_reason}",
        ]
    else:
        lines.append(f"Can be done side by side: {order}")
    cost = split.estimate
    lines.append(
        f"Estimate, at the least: in sequence {cost.sequential_tokens:,} tokens read and "
        f"{cost.sequential_test_runs} test runs; in {format_count(len(split.groups), 'lane')} "
        f"{cost.lane_tokens:,} and {cost.lane_test_runs}, plus what each subagent starts with."
    )
    return join_lines(lines)


def _estimate_token_count(texts: list[str]) -> int:
    """Round up to a multiple of 100, which is the precision of the estimate."""
    return math.ceil(sum(map(estimate_tokens, texts)) / 100) * 100

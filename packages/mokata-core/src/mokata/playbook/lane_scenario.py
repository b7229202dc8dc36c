"""The checkpoints of a feature that is built in two lanes, by scripted subagents."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from mokata.playbook import sample
from mokata.playbook.sandbox import Actor, PlaybookSandbox
from mokata.playbook.step_runner import (
    PlaybookStep,
    UnmetExpectationError,
    approve_and_apply,
    expect_block,
    expect_response,
    extract_proposal_id,
)
from mokata.records import Record
from mokata.runs.lanes import LANES_DIRECTORY
from mokata.runs.model import RunGate
from mokata.storage.files import list_directory
from mokata.workflow.lanes import merge

_NOTE = "Done.   \n\n\nok\nok\nok\nok\n\nNothing is left."
_DENSE_NOTE = ("says: Done.\n      says: ok (x4)\n      says: Nothing is left.",)


class _LaneTask(Record):
    test_file: str
    test: str
    source_file: str
    source: str


_LANE_TASKS = (
    _LaneTask(sample.NEW_TEST, sample.DISCOUNT_TEST, sample.CART, sample.CART_WITH_DISCOUNT),
    _LaneTask("test_fee.py", sample.FEE_TEST, sample.PAYMENTS, sample.HIGHER_FEE),
)


def build_lane_steps(*, at_once: bool, dense: bool) -> tuple[PlaybookStep, ...]:
    """Return the steps of the two-lane scenario. `at_once` runs the lanes in parallel."""
    run_lanes = partial(_run_lanes, at_once=at_once, dense=dense)
    mode_text = "at once" if at_once else "in turn"
    return (
        PlaybookStep(
            "split", "The approved spec splits into two tasks", partial(_check_split, dense=dense)
        ),
        PlaybookStep("lanes", "A person approves the lanes", _check_lanes_start),
        PlaybookStep(
            "not-started",
            "A lane that nobody worked on cannot be merged",
            _check_unstarted_merge_blocked,
        ),
        PlaybookStep("lane-scope", "A lane is blocked from another's files", _check_lane_scope),
        PlaybookStep(
            "lanes-done", f"The subagents prove and review their lanes, {mode_text}", run_lanes
        ),
        PlaybookStep("merge", "A person approves the merge", _check_merge),
        PlaybookStep("proof", "The merged tree needs a new proof, which holds", _check_proof),
    )


def _check_split(sandbox: PlaybookSandbox, *, dense: bool) -> None:
    if dense:
        setting = ("config", "set", "settings.governance.output_density", "true", "--yes")
        expect_response(sandbox.run_mokata(Actor.PERSON, *setting), 0)
    spec = json.dumps(sample.SPEC_FOR_LANES)
    emitted = sandbox.run_mokata(Actor.AGENT, "spec", "emit", "--file", "-", stdin=spec)
    approve_and_apply(sandbox, extract_proposal_id(emitted))
    expect_response(
        sandbox.run_mokata(Actor.AGENT, "decompose"), 0, "side by side: AC1 | AC2", "Estimate"
    )


def _check_lanes_start(sandbox: PlaybookSandbox) -> None:
    approve_and_apply(
        sandbox, extract_proposal_id(sandbox.run_mokata(Actor.AGENT, "exec", "--parallel"))
    )
    _get_lane_sandboxes(sandbox)


def _check_unstarted_merge_blocked(sandbox: PlaybookSandbox) -> None:
    result = sandbox.run_mokata(Actor.AGENT, "progress", "--lanes")
    expect_response(result, 0, "(AC1) not started", "(AC2) not started")
    expect_response(
        sandbox.run_mokata(Actor.AGENT, "exec", "--merge"),
        1,
        f"BLOCKED [{merge.LANE_READINESS_GATE}]",
    )


def _check_lane_scope(sandbox: PlaybookSandbox) -> None:
    lane = _get_lane_sandboxes(sandbox)[0]
    lane.transcript = sandbox.transcript
    _record_red(lane, _LANE_TASKS[0])
    action = f"raises the fee in {sample.PAYMENTS}, which is the other lane's"
    expect_block(lane.try_write(action, sample.PAYMENTS, sample.HIGHER_FEE), RunGate.SCOPE)


def _run_lanes(sandbox: PlaybookSandbox, *, at_once: bool, dense: bool) -> None:
    lanes = _get_lane_sandboxes(sandbox)
    try:
        with ThreadPoolExecutor(len(lanes) if at_once else 1) as pool:
            list(pool.map(_implement_lane, lanes, _LANE_TASKS))
    finally:
        sandbox.transcript += (exchange for lane in lanes for exchange in lane.transcript)
    result = sandbox.run_mokata(Actor.AGENT, "progress", "--lanes")
    expect_response(result, 0, "(AC1) done", "(AC2) done", *(_DENSE_NOTE if dense else ()))


def _implement_lane(lane: PlaybookSandbox, task: _LaneTask) -> None:
    _record_red(lane, task)
    expect_response(lane.write_file(f"writes {task.source_file}", task.source_file, task.source), 0)
    expect_response(lane.run_mokata(Actor.SUBAGENT, "test", "--quiet"), 0, "green now: yes")
    expect_response(lane.run_mokata(Actor.SUBAGENT, "progress", "record-review", "--passed"), 0)
    expect_response(lane.run_mokata(Actor.SUBAGENT, "progress", "working-set", "--note", _NOTE), 0)


def _record_red(lane: PlaybookSandbox, task: _LaneTask) -> None:
    expect_response(lane.write_file(f"writes {task.test_file}", task.test_file, task.test), 0)
    expect_response(lane.run_mokata(Actor.SUBAGENT, "test", "--quiet"), 1, "seen red: yes")


def _check_merge(sandbox: PlaybookSandbox) -> None:
    approve_and_apply(
        sandbox, extract_proposal_id(sandbox.run_mokata(Actor.AGENT, "exec", "--merge"))
    )


def _check_proof(sandbox: PlaybookSandbox) -> None:
    expect_response(sandbox.run_mokata(Actor.AGENT, "verify"), 1, "The proof does not hold")
    expect_response(sandbox.run_mokata(Actor.AGENT, "test", "--quiet"), 0, "3 passed, 0 failed")
    expect_response(
        sandbox.run_mokata(Actor.AGENT, "verify"), 0, "seen red: yes", "The proof holds"
    )


def _get_lane_sandboxes(sandbox: PlaybookSandbox) -> list[PlaybookSandbox]:
    names = list_directory(sandbox.project.get_path(LANES_DIRECTORY))
    if len(names) != len(_LANE_TASKS):
        raise UnmetExpectationError("a worktree for each of two lanes")
    return [
        sandbox.create_lane_sandbox(sandbox.project.get_path(f"{LANES_DIRECTORY}/{name}"))
        for name in names
    ]

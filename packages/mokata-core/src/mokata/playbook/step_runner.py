"""Running playbook steps. Each passes only on the responses of the real programs."""

import re
import tempfile
from collections.abc import Callable, Iterator

from mokata.playbook.sandbox import Actor, Exchange, MokataExecutables, PlaybookSandbox
from mokata.records import Record

_EXIT_BLOCKED, _EXIT_PROPOSED = 2, 3


class Checkpoint(Record):
    id: str
    title: str
    passed: bool
    expected: str
    """The unmet expectation, if it failed."""
    exchanges: tuple[Exchange, ...]


class UnmetExpectationError(Exception):
    """A program did not respond as the scenario expects."""


class PlaybookStep(Record):
    id: str
    title: str
    action: Callable[[PlaybookSandbox], None]

    def run_step(self, sandbox: PlaybookSandbox) -> Checkpoint:
        """Run the step in `sandbox`, and return its result and exchanges."""
        start, expected = len(sandbox.transcript), ""
        try:
            self.action(sandbox)
        except UnmetExpectationError as error:
            expected = str(error)
        exchanges = tuple(sandbox.transcript[start:])
        return Checkpoint(self.id, self.title, not expected, expected, exchanges)


def run_playbook(
    programs: MokataExecutables, steps: tuple[PlaybookStep, ...]
) -> Iterator[Checkpoint]:
    """Yield each checkpoint as it is reached. The sample is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="mokata-", ignore_cleanup_errors=True) as directory:
        sandbox = PlaybookSandbox(directory, programs)
        sandbox.create_repository()
        for step in steps:
            yield step.run_step(sandbox)


def expect_response(exchange: Exchange, exit_code: int, *phrases: str) -> None:
    """Raise unless `exchange` has `exit_code` and its reply contains all `phrases`."""
    if exchange.exit_code != exit_code:
        raise UnmetExpectationError(f"exit code {exit_code}, not {exchange.exit_code}")
    for phrase in phrases:
        if phrase not in exchange.reply:
            raise UnmetExpectationError(f"an answer that says `{phrase}`")


def expect_block(exchange: Exchange, gate: str) -> None:
    """Raise unless `gate` blocked `exchange`."""
    if exchange.exit_code == 0:
        raise UnmetExpectationError(f"the gate {gate} to block this")
    expect_response(exchange, _EXIT_BLOCKED, f"BLOCKED [{gate}]")


def extract_proposal_id(exchange: Exchange) -> str:
    """Return the id of the proposal that `exchange` created."""
    expect_response(exchange, _EXIT_PROPOSED)
    match = re.search(r"mokata approve ([\w-]+)", exchange.reply)
    if not match:
        raise UnmetExpectationError("the id of a proposal")
    return match[1]


def approve_and_apply(sandbox: PlaybookSandbox, proposal: str) -> None:
    """Approve `proposal` as the person, then apply it as the agent."""
    expect_response(sandbox.run_mokata(Actor.PERSON, "approve", proposal, "--yes"), 0)
    expect_response(sandbox.run_mokata(Actor.AGENT, "apply", proposal), 0)

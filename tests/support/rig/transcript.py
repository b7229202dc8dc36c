"""The record of one client session."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from support.rig.calls import Call


@dataclass
class Exchange:
    """A tool call, and the text that the model was given for it, blocked or not."""

    id: str
    call: Call
    result: str | None = None


@dataclass
class Transcript:
    directory: Path
    """Holds the client's `home/`, its `output.txt` and the model's `requests.jsonl`."""
    exchanges: list[Exchange] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)
    """Each request to the model, as JSON text. Context that a hook adds shows up here."""
    screens: list[str] = field(default_factory=list)
    """For each `tui` entry, the screen that matched."""
    exit_code: int | None = None
    """None for an interactive client, which the rig ends itself."""

    @property
    def results(self):
        return [exchange.result for exchange in self.exchanges]

    @property
    def output(self):
        """What the client printed."""
        return (self.directory / "output.txt").read_text(encoding="utf-8", errors="replace")

    def get_result(self, call):
        """The result of the latest call that equals this one."""
        results = [exchange.result for exchange in self.exchanges if exchange.call == call]
        assert results, f"the agent never made {call}\n{self}"
        return results[-1]

    def find(self, pattern):
        """Return group 1 of `pattern`, or else its full match, in the latest matching result."""
        for result in reversed(self.results):
            if match := re.search(pattern, result or ""):
                return match[1] if match.groups() else match[0]
        raise AssertionError(f"no result matches {pattern!r}\n{self}")

    def __str__(self):
        turns = [f"> {exchange.call}\n{exchange.result}" for exchange in self.exchanges]
        return "\n".join([*turns, f"Logs: {self.directory}"])

"""The state and utilities that the result parsers of all runners share."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mokata.testing.runner.results import CaseResult

ProbeEvent = dict[str, Any]
"""One JSON line from a probe. A test may have corrupted it."""


class ParseState:
    """The results parsed so far from one test run."""

    def __init__(self) -> None:
        self.results: list[CaseResult] = []
        self.is_recognized = False
        """Whether a runner that can be read took part, even if it found no test."""
        self.stop_reason = ""
        """Why some tests have no result."""
        self.loaded_files: list[str] = []
        """Files that the run is known to have executed."""
        self.shadowed_packages: list[tuple[str, str]] = []
        """Packages imported from outside the tree, each with the tree's own of that name."""

    def mark_incomplete(self, reason: str) -> None:
        """Record why some tests have no result. The first non-empty `reason` is kept."""
        self.stop_reason = self.stop_reason or reason

    def load_events(self, text: str, runner_name: str) -> list[ProbeEvent]:
        """Parse a probe's events, and mark the run incomplete if the `end` event is missing."""
        events = list(iter_json_objects(text))
        self.is_recognized = True
        if not events or events[-1]["event"] != "end":
            self.mark_incomplete(f"{runner_name} ended in the middle of the run")
        return events


def strip_ansi_colors(text: str) -> str:
    """Remove ANSI color sequences from `text`."""
    # CSI, an OSC 8 hyperlink, and the character set reset that terminfo's `sgr0` includes.
    return re.sub(
        r"\x1b(?:\[[\d;:?]*[A-Za-z]\x0f?|\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)", "", text
    )


def parse_json_object(line: str) -> ProbeEvent | None:
    """Return the JSON object in `line`, or None if it is not one."""
    if not line.startswith("{"):
        return None
    try:
        event: ProbeEvent = json.loads(line)
    except ValueError, RecursionError:
        return None
    return event


def iter_json_objects(text: str) -> Iterator[ProbeEvent]:
    """Yield the non-empty JSON objects in `text`, one per line."""
    return filter(None, map(parse_json_object, text.split("\n")))

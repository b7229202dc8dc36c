"""Run shell commands in a scratch repository and compare what changed with what was predicted.

usage: python benchmarks/shell_accuracy.py [COMMANDS_FILE...]

The commands are really run, so give it only files that you have read.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.shell_repo import COMMANDS_FILE, compare_command, load_commands, make_repo


def count_comparison(comparison, counts):
    """Add `comparison` to `counts`, and return a message for each wrong prediction."""
    messages = list(comparison.errors)
    counts["commands with a false claim"] += bool(messages)
    if comparison.changed:
        counts["commands that write"] += 1
        counts["  with every path predicted"] += not comparison.missed
        counts["  with exact content predicted"] += not comparison.missed and not comparison.inexact
        return messages + [f"missed {path}" for path in comparison.missed]
    counts["commands that change nothing"] += 1
    counts["  predicted to write"] += bool(comparison.predicted)
    counts["  known to be read-only"] += comparison.effects.is_read_only
    return messages + [f"unchanged, but predicted {path}" for path in comparison.predicted]


def main():
    counts = Counter()
    with tempfile.TemporaryDirectory() as base:
        template = make_repo(Path(base, "template"))
        for path in map(Path, sys.argv[1:] or [COMMANDS_FILE]):
            for _, command in load_commands(path):
                with tempfile.TemporaryDirectory() as directory:
                    messages = count_comparison(
                        compare_command(command, template, Path(directory)), counts
                    )
                if messages:
                    print(f"$ {command}", *messages, sep="\n    ")
    for label, count in counts.items():
        print(f"{label:<32}{count:>5}")


if __name__ == "__main__":
    main()

"""find, whose search is deferred unless an action may write."""

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.programs import FIND_EXEC_ACTIONS, FIND_WRITE_ACTIONS, READ_ONLY_PROGRAMS
from mokata_hooks.shell.state import Outcome
lazy from mokata_hooks.shell.commands import find_search


def simulate_find(call: Call) -> Outcome:
    """Simulate `find`."""
    for arg, next_arg in zip(call.args, [*call.args[1:], ""], strict=False):
        if arg in FIND_WRITE_ACTIONS or (
            arg in FIND_EXEC_ACTIONS and next_arg not in READ_ONLY_PROGRAMS
        ):
            call.findings.has_unmodeled_effects = True
            return Outcome(None, find_search.run_find_search(call))
    return Outcome(None, lambda: find_search.run_find_search(call))

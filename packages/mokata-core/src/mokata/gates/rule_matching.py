"""Finding a rule pattern's matches in bounded CPU time. Python's `re` backtracks without limit."""

import sys
lazy import json
lazy import subprocess

from mokata.errors import MokataError
from mokata.gates.rule_model import compile_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` builds enums, which the hook has no time for

Span = tuple[int, int]

CPU_LIMIT_SECONDS = 2
_IN_PROCESS_CPU_SECONDS = 0.05
_IN_PROCESS_MAX_LENGTH = 1_000_000
"""`re` looks for signals every few thousand steps, and one step may scan the whole text."""
_WORKER_TIMEOUT_SECONDS = 15
_WORKER_SCRIPT = """
import json, re, sys
pattern, text, limit = json.load(sys.stdin)
if sys.platform != "win32":
    import signal
    signal.setitimer(signal.ITIMER_VIRTUAL, limit)
json.dump([match.span() for match in re.finditer(pattern, text, re.MULTILINE)], sys.stdout)
"""


class MatchTimeoutError(MokataError):
    def __init__(self) -> None:
        super().__init__(f"Matching took over {CPU_LIMIT_SECONDS} CPU seconds.")


def find_spans(pattern: str, text: str) -> list[Span]:
    """Try `re` briefly, then RE2, which is linear but lacks some syntax, then `re` for longer."""
    spans = _match_in_process(pattern, text)
    if spans is None:
        spans = _match_with_re2(pattern, text)
    return _match_in_worker(pattern, text) if spans is None else spans


def _match_in_process(pattern: str, text: str) -> list[Span] | None:
    """None if the time runs out, or if no timer could interrupt the match."""
    compiled = compile_pattern(pattern)
    if sys.platform == "win32" or len(text) > _IN_PROCESS_MAX_LENGTH:
        return None
    try:
        previous_handler = signal.signal(signal.SIGVTALRM, _raise_timeout)
    except ValueError:  # not the main thread
        return None
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, _IN_PROCESS_CPU_SECONDS)
            return [match.span() for match in compiled.finditer(text)]
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except MatchTimeoutError:
        return None
    finally:
        signal.signal(signal.SIGVTALRM, previous_handler)


def _raise_timeout(_signal_number: int, _frame: object) -> None:
    raise MatchTimeoutError


def _match_with_re2(pattern: str, text: str) -> list[Span] | None:
    try:
        from mokata.gates.re2_matching import find_spans_with_re2
    except ImportError:  # mokata-core without its `rules` extra
        return None
    return find_spans_with_re2(pattern, text, CPU_LIMIT_SECONDS)


def _match_in_worker(pattern: str, text: str) -> list[Span]:
    try:
        output = subprocess.check_output(
            [sys.executable, "-I", "-S", "-c", _WORKER_SCRIPT],
            input=json.dumps([pattern, text, CPU_LIMIT_SECONDS]).encode(),
            stderr=subprocess.DEVNULL,
            timeout=_WORKER_TIMEOUT_SECONDS,
        )
    except subprocess.SubprocessError:
        raise MatchTimeoutError from None
    return [(start, end) for start, end in json.loads(output)]

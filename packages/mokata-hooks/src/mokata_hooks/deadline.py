"""The hook's own timeout. Most clients allow the write when theirs, of 60 seconds, expires."""

import faulthandler
import sys
lazy import _thread
lazy import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` would build three enum classes on every call

TIMEOUT_SECONDS: float = 40
GRACE_SECONDS: float = 10
"""How long after the timeout a process that is still inside C code is terminated."""
_REPEAT_SECONDS = 2


class DeadlineExceededError(BaseException):
    """Not an `Exception`, so that no handler of ordinary errors suppresses it."""


def start_deadline() -> None:
    """Raise `DeadlineExceededError` at the timeout, and exit with status 1 after the grace period.

    The signal interrupts Python code, regular expressions and blocked system calls. It repeats,
    since cleanup may block too. faulthandler's watchdog thread needs no GIL, so it also ends other
    C code. The launcher turns its exit status into the client's answer.
    """
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS + GRACE_SECONDS, exit=True, file=2)
    if sys.platform == "win32":
        signal.signal(signal.SIGTERM, _raise_timeout)
        threading.Timer(TIMEOUT_SECONDS, _thread.interrupt_main, [signal.SIGTERM]).start()
    else:
        signal.signal(signal.SIGALRM, _raise_timeout)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        signal.setitimer(signal.ITIMER_REAL, TIMEOUT_SECONDS, _REPEAT_SECONDS)


def stop_interrupts() -> None:
    """Let the answer be written. The watchdog thread still ends the process."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, 0)


def _raise_timeout(_signal_number: int, _frame: object) -> None:
    raise DeadlineExceededError(f"no verdict within timeout_seconds={TIMEOUT_SECONDS}")

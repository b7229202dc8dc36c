"""The limits on the work of analyzing one command line."""

import time
lazy from collections.abc import Iterator, Sequence

MAX_STEPS = 50_000
MAX_SECONDS = 1.0
MAX_SAMPLED_STEPS = 400_000
MAX_SAMPLED_SECONDS = 2.5
STATEMENT_SHARE = 1 / 6
"""The part of the remaining budget that one statement may use before it is sampled."""
TAIL_LENGTH = 6
MAX_MOKATA_ITEMS = 20


class LimitExceededError(Exception):
    """The analysis cannot continue. The message names the limit."""


class GitTimeoutError(LimitExceededError):
    pass


class AnalysisBudget:
    """Steps and CPU time.

    With `allows_sampling`, a statement that has used its share sets `is_sampling`. Its loops, walks
    and reads are then cut short, so that the statements after it are still analyzed.
    """

    def __init__(self, allows_sampling: bool = False) -> None:
        self.allows_sampling = allows_sampling
        self.is_sampling = False
        self.start_time = time.monotonic()
        self._cpu_start_time = time.process_time()
        self._steps = 0
        self._max_steps = MAX_SAMPLED_STEPS if allows_sampling else MAX_STEPS
        self._max_seconds = MAX_SAMPLED_SECONDS if allows_sampling else MAX_SECONDS
        self._share_steps: float = self._max_steps
        self._share_seconds = self._max_seconds

    def start_statement(self) -> None:
        """When sampling is allowed, give the next statement its share of the remaining budget."""
        if self.allows_sampling:
            seconds = time.process_time() - self._cpu_start_time
            self._share_steps = self._steps + (self._max_steps - self._steps) * STATEMENT_SHARE
            self._share_seconds = seconds + (self._max_seconds - seconds) * STATEMENT_SHARE
            self.is_sampling = False

    def consume(self, steps: int = 1) -> None:
        """Count `steps`, and raise LimitExceededError past the step or CPU time limit."""
        self._steps += steps
        # The limit is on CPU time, but reading that is a system call, and the clock's is not.
        may_exceed_share = time.monotonic() > self.start_time + self._share_seconds
        seconds = time.process_time() - self._cpu_start_time if may_exceed_share else 0
        if self._steps > self._max_steps:
            raise LimitExceededError(f"it takes more than {self._max_steps} steps")
        if seconds > self._max_seconds:
            raise LimitExceededError(f"it takes more than {self._max_seconds} s of CPU time")
        self.is_sampling |= self._steps > self._share_steps or seconds > self._share_seconds

    def sample[T](self, items: Sequence[T], placeholder: T, limit: int = MAX_STEPS) -> Iterator[T]:
        """Yield `items`, with `placeholder` for those past `limit` or the statement's share.

        The last items, and those that name mokata, are always included.
        """
        for index, item in enumerate(items):
            if (index >= limit or self.is_sampling) and len(items) - index > TAIL_LENGTH:
                omitted = (other for other in items[index:-TAIL_LENGTH] if contains_mokata(other))
                yield placeholder
                yield from list(omitted)[:MAX_MOKATA_ITEMS]
                yield from items[-TAIL_LENGTH:]
                return
            yield item


def contains_mokata(item: object) -> bool:
    """Return whether the string `item`, or a string in that sequence, contains "mokata"."""
    if isinstance(item, list | tuple):
        return any(isinstance(element, str) and contains_mokata(element) for element in item)
    return isinstance(item, str) and "mokata" in item.lower()

"""Running tests from the event loop, with progress notifications and cancellation."""

import asyncio
import time
from collections.abc import Callable

from mcp.server.session import ServerSession

from mokata.verification.evidence import TestRunMonitor

HEARTBEAT_SECONDS = 1.0


async def run_with_progress[T](
    session: ServerSession, lock: asyncio.Lock, work: Callable[[TestRunMonitor], T]
) -> T:
    """Run `work` in a thread while holding `lock`. Cancelling this call stops the tests."""
    activity, is_cancelled = "Waiting for another test run", False

    def set_activity(message: str) -> None:
        nonlocal activity
        activity = message

    async def run_locked() -> T:
        async with lock:
            set_activity("Running the tests")
            monitor = TestRunMonitor(on_progress=set_activity, is_cancelled=lambda: is_cancelled)
            return await asyncio.to_thread(work, monitor)

    task, start = asyncio.create_task(run_locked()), time.monotonic()
    try:
        # A client resets its request timeout at each progress notification.
        while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
            await session.report_progress(round(time.monotonic() - start, 2), message=activity)
        return task.result()
    finally:
        is_cancelled = True
        task.cancel()

"""Observe whether a test function ran and returned, independently of what its runner reports.

The interpreter reports the function's code object directly. The function is not wrapped, so
plugins see it unchanged, and whatever they wrap around it cannot hide its result.
"""

from __future__ import annotations

import mmap
import sys
import threading
from opcode import opname
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

NOT_CALLED, RUNNING, RETURNED = range(3)
RAISED_REASON = "the test raised an exception"
NOT_CALLED_REASON = "the test function was never called"
# The other identifiers are reserved for debuggers, coverage tools, profilers and optimizers.
_TOOL_IDS = (4, 3)


def get_code(function: object) -> CodeType | None:
    """Return the code object of a plain function or method, or None."""
    function = function.__func__ if isinstance(function, (MethodType, staticmethod)) else function
    return function.__code__ if type(function) is FunctionType else None


def create_observer() -> CallObserver:
    """Return a `sys.monitoring` observer if a tool id is free, else a profiling one."""
    if hasattr(sys, "monitoring"):
        for tool_id in _TOOL_IDS:
            if sys.monitoring.get_tool(tool_id) is None:
                return MonitoringObserver(tool_id)
    return ProfileObserver()


class CallObserver:
    """Observes one code object at a time."""

    def __init__(self) -> None:
        self._code: CodeType | None = None
        # Shared memory, because a plugin may run the test in a forked child.
        self._state = mmap.mmap(-1, 1)

    def start(self, code: CodeType | None) -> None:
        """Start observing `code`, if it is not None."""
        self.stop()
        self._state[0] = NOT_CALLED
        if code is not None and self._enable(code):
            self._code = code

    def has_returned(self) -> bool:
        """Return whether the observed function returned normally."""
        return self._state[0] == RETURNED

    def stop(self) -> str:
        """Return why the test cannot have passed, or "" if it may have."""
        if self._code is None:
            return ""
        self._disable(self._code)
        self._code = None
        return {NOT_CALLED: NOT_CALLED_REASON, RUNNING: RAISED_REASON}.get(self._state[0], "")

    def close(self) -> None:
        """Stop observing, and release the interpreter hooks."""
        self.stop()

    def _enable(self, code: CodeType) -> bool:
        raise NotImplementedError

    def _disable(self, code: CodeType) -> None:
        raise NotImplementedError


class MonitoringObserver(CallObserver):
    """For Python 3.12 and later. If the function is called several times, the last call counts."""

    def __init__(self, tool_id: int) -> None:
        super().__init__()
        self._tool_id = tool_id
        self._thread_id = 0
        self._events = events = sys.monitoring.events
        sys.monitoring.use_tool_id(tool_id, "mokata")
        sys.monitoring.register_callback(
            tool_id, events.PY_START, lambda *_: self._set_state(RUNNING)
        )
        sys.monitoring.register_callback(
            tool_id, events.PY_RETURN, lambda *_: self._set_state(RETURNED)
        )

    def close(self) -> None:
        super().close()
        sys.monitoring.free_tool_id(self._tool_id)

    def _enable(self, code: CodeType) -> bool:
        events = self._events.PY_START | self._events.PY_RETURN
        sys.monitoring.set_local_events(self._tool_id, code, events)
        return True

    def _disable(self, code: CodeType) -> None:
        sys.monitoring.set_local_events(self._tool_id, code, 0)

    def _set_state(self, state: int) -> None:
        """Ignore nested calls: a decorator's wrapper shares its code with all that it decorates."""
        caller = _get_frame(2).f_back
        while caller is not None:
            if caller.f_code is self._code:
                return
            caller = caller.f_back
        # A background thread may enter that wrapper after the test has returned.
        if self._state[0] != RETURNED or _get_thread_id() == self._thread_id:
            self._state[0], self._thread_id = state, _get_thread_id()


class ProfileObserver(CallObserver):
    """For older versions. A profile function is slow, so it is removed once it has the frame."""

    def __init__(self) -> None:
        super().__init__()
        self._frame: FrameType | None = None

    def _enable(self, code: CodeType) -> bool:
        if sys.getprofile() is not None:
            return False
        threading.setprofile(self._capture_frame)
        sys.setprofile(self._capture_frame)
        return True

    def _capture_frame(self, frame: FrameType, event: str, _: Any) -> None:
        if self._frame is None and event == "call" and frame.f_code is self._code:
            self._frame = frame
            # A forked child cannot share its frame, so its call counts as returned.
            self._state[0] = RETURNED
        if self._frame is not None:
            sys.setprofile(None)

    def _disable(self, code: CodeType) -> None:
        threading.setprofile(None)
        if sys.getprofile() == self._capture_frame:
            sys.setprofile(None)
        frame, self._frame = self._frame, None
        if frame and not opname[code.co_code[frame.f_lasti]].startswith("RETURN_"):
            self._state[0] = RUNNING


# Bound at import time, because tests may mock them.
_get_frame = sys._getframe
_get_thread_id = threading.get_ident

"""A pytest plugin that records each test's raw outcome, below the hooks that can rewrite it."""

from __future__ import annotations

from collections.abc import Generator
from types import CodeType
from typing import Any

from pluggy import HookimplMarker

from .call_observer import NOT_CALLED_REASON, RAISED_REASON, create_observer, get_code

hook = HookimplMarker("pytest")


class PytestRawOutcomes:
    def __init__(self) -> None:
        self.observer = create_observer()
        self._codes: dict[tuple[Any, str], CodeType | None] = {}
        self._has_raised = False
        self._last_report_raised = False
        self._ran_in_process = False

    def start_test(self, item: Any) -> None:
        """Reset the state, and start observing the function of `item`."""
        self._has_raised = self._last_report_raised = self._ran_in_process = False
        self.observer.start(self._codes.get(_get_key(item)))

    def check_report(self, report: Any) -> None:
        """Catch a rewritten subtest report. Its exception never leaves the test function."""
        if report.passed and self._last_report_raised:
            self._has_raised = True

    def is_false_failure(self, item: Any) -> bool:
        """Whether nothing raised, and a hook of the project can have made the report fail."""
        if self._has_raised or not self._ran_in_process or not self.observer.has_returned():
            return False
        hooks = item.ihook.pytest_runtest_makereport, item.ihook.pytest_runtest_logreport
        return not all(
            _is_installed(file) for hook_entry in hooks for file in _list_plugin_files(hook_entry)
        )

    def finish_test(self, item: Any) -> str:
        """Return why `item` cannot have passed, or "" if it may have."""
        reason = self.observer.stop()
        if reason == NOT_CALLED_REASON and not self._ran_in_process and _is_delegated(item):
            return ""
        return RAISED_REASON if self._has_raised else reason

    @hook(hookwrapper=True)
    def pytest_pycollect_makeitem(
        self, collector: Any, name: str, obj: object
    ) -> Generator[None, Any, None]:
        """`obj` is the function as its module defines it, before a plugin can replace it."""
        self._codes[collector, name] = get_code(obj)
        yield

    @hook(tryfirst=True)
    def pytest_itemcollected(self, item: Any) -> None:
        """The methods of a `unittest.TestCase` do not go through `pytest_pycollect_makeitem`."""
        key = _get_key(item)
        if key not in self._codes and getattr(item, "cls", None):
            self._codes[key] = get_code(getattr(item.cls, key[1], None))

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: Any) -> Generator[None, Any, None]:
        """Record whether the setup phase raised."""
        # A plugin that reruns a test runs its setup again, and only the last attempt counts.
        self.start_test(item)
        self._ran_in_process = True
        self._has_raised |= bool((yield).excinfo)

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """Record whether the call phase raised."""
        has_raised = bool((yield).excinfo)
        self._has_raised |= has_raised

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, Any, None]:
        """Record whether the teardown phase raised."""
        has_raised = bool((yield).excinfo)
        self._has_raised |= has_raised

    @hook(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """Record whether the phase raised, before other hooks can change `call`."""
        # pytest keeps the failures of a `unittest.TestCase` in `_excinfo` until this hook.
        self._last_report_raised = bool(call.excinfo or getattr(item, "_excinfo", None))


def _get_key(item: Any) -> tuple[Any, str]:
    return item.parent, getattr(item, "originalname", None) or item.name


def _is_delegated(item: Any) -> bool:
    """Whether an installed plugin, and no plugin of the project, may have run `item` remotely."""
    files = _list_plugin_files(item.config.hook.pytest_runtest_protocol)
    return bool(files) and all(map(_is_installed, files))


def _list_plugin_files(hook_caller: Any) -> list[str]:
    """The files that implement a hook, except pytest's own and the probe's."""
    modules = (
        getattr(hook_entry.function, "__globals__", {})
        for hook_entry in hook_caller.get_hookimpls()
    )
    return [
        module.get("__file__", "")
        for module in modules
        if not module.get("__name__", "").startswith(("_pytest.", f"{__package__}."))
    ]


def _is_installed(file: str) -> bool:
    return "-packages" in file

"""Each unittest test's raw outcome, below the `run` overrides and results that can rewrite it."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from threading import get_ident
from typing import Any
from unittest import case, suite

from .call_observer import create_observer, get_code


class UnittestRawOutcomes:
    """A context manager around one run of `root_suite`, which holds `tests`."""

    def __init__(self, root_suite: Any, tests: Iterable[Any]) -> None:
        self.result: Any = None
        self._observer = create_observer()
        self._thread_id = get_ident()
        self._test: Any = None
        self._original_call = case.TestCase.__call__
        keys = () if _is_delegated(root_suite) else map(_get_key, tests)
        self._codes = {key: get_code(getattr(*key, None)) for key in keys}

    def __enter__(self) -> UnittestRawOutcomes:
        # `startTest` alone is too late for a `run` that retries first and reports afterwards.
        def call(test: Any, *args: Any, **kwargs: Any) -> Any:
            if args and args[0] is self.result:
                self.start_test(test)
            return self._original_call(test, *args, **kwargs)

        setattr(case.TestCase, "__call__", call)  # noqa: B010
        return self

    def __exit__(self, *_: object) -> None:
        setattr(case.TestCase, "__call__", self._original_call)  # noqa: B010
        self._observer.close()

    def start_test(self, test: Any) -> None:
        """Start observing the method of `test`, unless that has already started."""
        if test is not self._test and get_ident() == self._thread_id:
            self._test = test
            self._observer.start(self._codes.get(_get_key(test)))

    def finish_test(self, test: Any) -> str:
        """Return why `test` cannot have passed, or "" if it may have."""
        if get_ident() != self._thread_id:
            return ""
        self.start_test(test)
        self._test = None
        return self._observer.stop()


def _get_key(test: Any) -> tuple[type, str]:
    return type(test), getattr(test, "_testMethodName", "")


def _is_delegated(tests: Any) -> bool:
    """Whether an installed suite class, such as Django's parallel one, may run tests remotely."""
    if not isinstance(tests, suite.BaseTestSuite):
        return False
    module = sys.modules.get(type(tests).run.__module__)
    return "-packages" in (getattr(module, "__file__", "") or "") or any(map(_is_delegated, tests))

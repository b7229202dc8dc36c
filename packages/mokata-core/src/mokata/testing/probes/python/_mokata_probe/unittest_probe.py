"""Report from unittest's text runner, which Django's runner and others build on."""

from __future__ import annotations

import os
import sys
from unittest import case, loader, runner, suite

from .session import ProbeSession, is_run_unclaimed
from .unittest_outcomes import UnittestRawOutcomes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def patch_module(main: Any) -> None:
    """Patch unittest's loader and text runner, once `unittest.main` is imported."""
    patch_loader(loader)
    patch_runner(runner.TextTestRunner)


def patch_loader(module: Any) -> None:
    """Make the loader `module` report load failures and skip unselected files."""
    make_failed = module._make_failed_import_test
    load_name = module.TestLoader.loadTestsFromName
    find_path = module.TestLoader._find_test_path

    def record_failed_import(name: str, suite_class: Any) -> Any:
        failed, message = make_failed(name, suite_class)
        for test in failed:
            test.mokata_error = sys.exc_info()[1]
        return failed, message

    def load_from_name(self: Any, name: str, module: Any = None) -> Any:
        """A file named on the command line that fails to load would otherwise abort the run."""
        if not is_run_unclaimed():
            return load_name(self, name, module)
        with ProbeSession() as session:
            session.emit_event(event="loading")
            try:
                loaded_suite = load_name(self, name, module)
            except Exception:
                loaded_suite = record_failed_import(name, self.suiteClass)[0]
        return tag_placeholder_tests(loaded_suite, find_module_file(name))

    def find_test_path(self: Any, path: str, *args: Any, **kwargs: Any) -> Any:
        session = ProbeSession.current
        if session and loading and not session.can_contain_selected(path):
            return None, False
        loaded_suite, is_package = find_path(self, path, *args, **kwargs)
        return loaded_suite and tag_placeholder_tests(loaded_suite, path), is_package

    discover = module.TestLoader.discover
    loading: list[bool] = []

    def discover_selected(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_run_unclaimed():
            return discover(self, *args, **kwargs)
        with ProbeSession() as session:
            session.emit_event(event="loading")
            loading.append(True)
            try:
                return discover(self, *args, **kwargs)
            finally:
                loading.pop()

    module._make_failed_import_test = record_failed_import
    module.TestLoader.loadTestsFromName = load_from_name
    module.TestLoader._find_test_path = find_test_path
    module.TestLoader.discover = discover_selected


def tag_placeholder_tests(loaded_suite: Any, path: str) -> Any:
    """Set `path` on unittest's placeholders for a failed or skipped file, which lack one."""
    for test in getattr(loaded_suite, "_tests", ()):
        if type(test).__module__ == "unittest.loader":
            test.mokata_path = path
    return loaded_suite


def find_module_file(name: str) -> str:
    """Return the file of the dotted `name`, which may end in a class, without importing it."""
    parts = name.split(".")
    for count in range(len(parts), 0, -1):
        for entry in sys.path:
            stem = os.path.abspath(os.path.join(entry, *parts[:count]))
            if os.path.isfile(stem + ".py"):
                return stem + ".py"
    return ""


def patch_runner(runner_class: Any) -> None:
    """Make `runner_class.run` apply the selection and report each result."""
    original = runner_class.run

    def run_suite(self: Any, tests: Any) -> Any:
        if not is_run_unclaimed():
            return original(self, tests)
        with ProbeSession() as session:
            if session.selection:
                apply_selection(tests, session)
            recorder = ResultRecorder(session, tests)
            make_result = self._makeResult
            self._makeResult = lambda: recorder.attach_listeners(make_result())
            self.failfast = tests.failfast = False
            with recorder.raw_outcomes:
                result = original(self, tests)
            if result.shouldStop:
                session.emit_event(event="end", stopped="the runner was told to stop")
            elif session.selection and not result.testsRun:
                # The selected tests may belong to a later part of the command.
                result.testsRun = 1
            return result

    runner_class.run = run_suite


def get_child_tests(tests: Any) -> list[Any]:
    """Return the mutable list of the direct members of the suite `tests`."""
    children: list[Any] = getattr(tests, "subsuites", None) or getattr(tests, "_tests", [])
    return children


def apply_selection(tests: Any, session: ProbeSession) -> None:
    """Remove the unselected cases from the suite `tests`, recursively."""
    for child in get_child_tests(tests):
        apply_selection(child, session)
    get_child_tests(tests)[:] = [
        child
        for child in get_child_tests(tests)
        if not isinstance(child, case.TestCase)
        or hasattr(child, "mokata_path")
        or session.is_selected(*identify_test(child))
    ]


def flatten_suite(tests: Any) -> Iterator[Any]:
    """Yield every test case in `tests`."""
    if isinstance(tests, suite.BaseTestSuite):
        for child in get_child_tests(tests):
            yield from flatten_suite(child)
    else:
        yield tests


identities_by_class: dict[type, tuple[str, list[str]]] = {}


def identify_test(test: Any) -> tuple[str, list[str]]:
    """Return the file of `test`, and its class and method names."""
    test_class = type(test)
    if test_class not in identities_by_class:
        file = getattr(sys.modules.get(test_class.__module__), "__file__", None) or ""
        identities_by_class[test_class] = (
            os.path.abspath(file),
            test_class.__qualname__.rpartition("<locals>.")[2].split("."),
        )
    if test_class.__module__ == "doctest":
        return os.path.abspath(test._dt_test.filename or ""), [test.id()]
    file, classes = identities_by_class[test_class]
    return file, [*classes, getattr(test, "_testMethodName", "")]


class ResultRecorder:
    """Listens to a result object, whatever its class."""

    def __init__(self, session: ProbeSession, tests: Any) -> None:
        self.session = session
        self.last_failed_test: Any = None
        self.raw_outcomes = UnittestRawOutcomes(tests, flatten_suite(tests))
        # unittest attributes the failure of a class or module fixture to no test.
        self.methods_by_class: dict[type, list[str]] = {}
        self.tests_by_class: dict[type, Any] = {}
        for test in flatten_suite(tests):
            if isinstance(test, case.TestCase):
                self.methods_by_class.setdefault(type(test), []).append(test._testMethodName)
                self.tests_by_class[type(test)] = test

    def attach_listeners(self, result: Any) -> Any:
        """Wrap the callbacks of `result`, and return it."""
        self.raw_outcomes.result = result
        listeners = {
            "startTest": self.raw_outcomes.start_test,
            "addSuccess": self.handle_success,
            "addError": self.handle_failure,
            "addFailure": self.handle_failure,
            "addSubTest": self.handle_subtest,
            "addSkip": lambda test, reason: self.emit_result(test, "skipped", reason=str(reason)),
            "addExpectedFailure": lambda test, _: self.emit_result(test, "xfailed"),
            "addUnexpectedSuccess": lambda test: self.emit_result(test, "xpassed"),
        }
        for name, listener in listeners.items():
            setattr(result, name, chain_listener(listener, getattr(result, name)))
        return result

    def handle_success(self, test: Any) -> None:
        """Record a pass, unless the test's raw outcome contradicts it."""
        if reason := self.raw_outcomes.finish_test(test):
            self.emit_result(test, "overridden", reason=reason)
        else:
            self.session.record_pass(*identify_test(test), "", get_test_line(test))

    def handle_subtest(self, test: Any, subtest: Any, failure: Any) -> None:
        """Report `subtest` if it failed."""
        if failure:
            self.handle_failure(subtest, failure)

    def handle_failure(self, test: Any, failure: Any) -> None:
        """Report the first failure of `test`, or the load failure that it represents."""
        from .failures import describe_exception as describe

        error = failure[1].with_traceback(failure[2])
        if hasattr(test, "mokata_path"):
            if test.mokata_path:
                self.session.report_load_failure(
                    test.mokata_path, getattr(test, "mokata_error", error)
                )
            else:
                self.session.emit_event(
                    event="end", stopped=f"unittest found no {test._testMethodName}"
                )
        elif test is not self.last_failed_test:
            self.last_failed_test = test
            is_in_fixture = not isinstance(test, case.TestCase)
            self.emit_result(
                test, "failed", fault=describe(error, self.session.root, is_in_fixture)
            )

    def emit_result(self, test: Any, status: str, **facts: Any) -> None:
        """Emit `status` and `facts` for each test that `test` represents."""
        if hasattr(test, "mokata_path"):
            self.session.emit_event(event="skipped", file=test.mokata_path, **facts)
            return
        label = ""
        if hasattr(test, "_subDescription"):
            label, test = test._subDescription().strip("[]()"), test.test_case
        for file, names, line in self.iter_affected_tests(test):
            self.session.emit_event(
                event="test", file=file, names=names, case=label, line=line, status=status, **facts
            )

    def iter_affected_tests(self, test: Any) -> Iterator[tuple[str, list[str], int]]:
        """Yield `test`, or every test of the class or module whose fixture it represents."""
        if isinstance(test, case.TestCase):
            yield (*identify_test(test), get_test_line(test))
            return
        scope = test.id().partition("(")[2].rstrip(")")
        for test_class, methods in self.methods_by_class.items():
            if scope in (
                test_class.__module__,
                f"{test_class.__module__}.{test_class.__qualname__}",
            ):
                file, names = identify_test(self.tests_by_class[test_class])
                yield from ((file, [*names[:-1], method], 0) for method in methods)


def chain_listener(listener: Any, original: Any) -> Any:
    """Return a function that calls `listener` and then `original`."""

    def call(*args: Any) -> Any:
        listener(*args)
        return original(*args)

    return call


def get_test_line(test: Any) -> int:
    """Return the first line of the method of `test`, or 0."""
    method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
    code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
    return int(code.co_firstlineno) if code else 0

"""The pytest plugin. Under xdist each worker reports its own tests."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

from pluggy import HookimplMarker

from .call_observer import RAISED_REASON
from .pytest_outcomes import PytestRawOutcomes
from .session import ProbeSession

hook = HookimplMarker("pytest")

NO_TESTS_COLLECTED = 5
# Options that stop early, skip tests based on an earlier run, or wait for user input.
OPTION_OVERRIDES = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "looponfail": False,
    "usepdb": False,
    "trace": False,
}


class PytestReporter:
    def __init__(self, session: ProbeSession) -> None:
        self.session = session
        self.stop_reason = "pytest did not get as far as running tests"
        self.interruption = ""
        self.unloaded_directories: list[str] = []
        self.item: Any = None
        self.calls: dict[str, Any] = {}
        self.has_failed_subtest = False
        self.outcome: dict[str, Any] = {}
        self.raw_outcomes = PytestRawOutcomes()

    def close(self) -> None:
        """Stop observing calls, and end the probe session."""
        self.raw_outcomes.observer.close()
        self.session.close(self.stop_reason)

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        """Continue after a conftest.py fails to load, so that tests in other directories run."""
        result = yield
        if result.excinfo and self._report_conftest_failure(result.excinfo[1]):
            self.unloaded_directories.append(os.path.dirname(result.excinfo[1].path))
            result.force_result([])

    def _report_conftest_failure(self, error: Any) -> bool:
        if type(error).__name__ != "ConftestImportFailure":
            return False
        self.session.report_load_failure(str(error.path), error.__cause__ or error.__context__)
        self.stop_reason = ""
        return True

    @hook(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        """Apply `OPTION_OVERRIDES`."""
        vars(config.option).update(OPTION_OVERRIDES)

    @hook(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """Restore the probe's variables, so that xdist workers load the probe."""
        self.session.restore_variables()

    @hook(tryfirst=True)
    def pytest_collection(self) -> None:
        """Remove the probe's variables before any test module is imported."""
        self.session.hide_variables()

    @hook(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        """Report a file or class that is skipped or fails to load."""
        report = (yield).get_result()
        if report.skipped:
            self.session.emit_event(
                event="skipped", file=_get_node_path(collector), reason=_get_skip_reason(report)
            )
        elif report.failed:
            error = report.call.excinfo.value
            while type(error).__name__ == "CollectError" and (error.__cause__ or error.__context__):
                error = error.__cause__ or error.__context__
            if not self._report_conftest_failure(error):
                self.session.report_load_failure(
                    _get_node_path(collector), error, collector.nodeid.split("::")[1:]
                )
            if collector is collector.session and not self.unloaded_directories:
                self.interruption = "pytest could not collect the tests"

    @hook(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Keep only the selected `items`."""
        if self.session.selection:
            items[:] = [item for item in items if self.session.is_selected(*_identify_test(item))]

    def pytest_sessionstart(self, session: Any) -> None:
        """Register the collection filter if any path is to be ignored."""
        if self.session.selection or self.unloaded_directories:
            is_pytest_7_or_later = hasattr(session.config, "stash")
            session.config.pluginmanager.register(
                (CollectionFilter if is_pytest_7_or_later else Pytest6CollectionFilter)(self)
            )

    @hook(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        """This spans all attempts, whereas a rerun plugin calls `logfinish` after each one."""
        self.item = item
        self.calls = {}
        self.outcome = {}
        self.has_failed_subtest = False
        self.raw_outcomes.start_test(item)
        yield
        self._finish_test()

    @hook(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        """Keep `call`, whose exception the report does not carry."""
        # By phase, because a rerun plugin logs its reports only after the teardown.
        self.calls[call.when] = call

    def _get_excinfo(self, report: Any) -> Any:
        """There is no call in this process when a plugin has run the test in a child."""
        return getattr(self.calls.get(report.when), "excinfo", None)

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Merge `report` into the current test's outcome."""
        # Plugins give an attempt that they repeat another outcome, such as "rerun" or "retried".
        if self.item is None or report.outcome not in ("passed", "failed", "skipped"):
            return
        self.raw_outcomes.check_report(report)
        if report.passed and report.when != "call":
            return
        outcome = self._build_outcome(report)
        if hasattr(report, "context"):
            self._emit_outcome(outcome, subtest=_format_subtest_label(report.context))
            self.has_failed_subtest = self.has_failed_subtest or report.failed
        elif self.has_failed_subtest and self._get_excinfo(report) is None:
            return
        elif "fault" not in self.outcome:
            self.outcome = outcome

    def _build_outcome(self, report: Any) -> dict[str, Any]:
        if hasattr(report, "wasxfail"):
            return {"status": "xfailed", "reason": report.wasxfail}
        if report.passed:
            return {"status": "passed"}
        if report.skipped:
            return {"status": "skipped", "reason": _get_skip_reason(report)}
        from .failures import describe_exception as describe

        excinfo = self._get_excinfo(report)
        message = str(report.longrepr) if excinfo is None else str(excinfo.value)
        if message.startswith(("[XPASS", "Unexpected success")):
            return {"status": "xpassed"}
        if excinfo is None and self.raw_outcomes.is_false_failure(self.item):
            return {"status": "false-failure"}
        error = AssertionError(message) if excinfo is None else excinfo.value
        failure = describe(error, self.session.root, is_in_fixture=report.when != "call")
        return {"status": "failed", "fault": failure}

    def _finish_test(self) -> None:
        reason, status = self.raw_outcomes.finish_test(self.item), self.outcome.get("status")
        is_dropped = reason == RAISED_REASON and not (status or self.has_failed_subtest)
        if is_dropped or (reason and status == "passed"):
            self.outcome = {"status": "overridden", "reason": reason}
        if self.outcome:
            self._emit_outcome(self.outcome)
        self.item = None

    def _emit_outcome(self, outcome: dict[str, Any], subtest: str = "") -> None:
        file, names, case = _identify_test(self.item)
        case = f"{case} {subtest}".strip() if subtest else case
        line = (self.item.location[1] or 0) + 1
        if outcome["status"] != "passed":
            self.session.emit_event(
                event="test", file=file, names=names, case=case, line=line, **outcome
            )
        elif not subtest:
            self.session.record_pass(file, names, case, line)

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """Record the interruption as the reason why the run is incomplete."""
        self.interruption = excinfo.exconly()

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        """Record why the run stopped early, if it did, and adjust the exit status."""
        self.stop_reason = self.interruption or session.shouldfail or ""
        if exitstatus in (2, 3) or (
            exitstatus == 4 and not (session.testsfailed or self.unloaded_directories)
        ):
            self.stop_reason = (
                self.stop_reason or f"pytest gave up with exit code {int(exitstatus)}"
            )
        if self.unloaded_directories and exitstatus in (0, NO_TESTS_COLLECTED):
            session.exitstatus = 1
        elif exitstatus == NO_TESTS_COLLECTED and self.session.selection:
            # The selected tests may belong to a later part of the command.
            session.exitstatus = 0


class CollectionFilter:
    """Prevents the import of files that contain no selected test."""

    def __init__(self, reporter: PytestReporter) -> None:
        self.session = reporter.session
        # Before version 8, pytest aborts all collection when a conftest.py does not load.
        self.unloaded_directories = reporter.unloaded_directories

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        """Ignore `collection_path` unless it may contain a selected test."""
        return self.should_ignore(str(collection_path))

    def should_ignore(self, path: str) -> bool | None:
        """Return True to ignore `path`, or None to leave the decision to pytest."""
        if os.path.basename(path) == "__init__.py":
            path = os.path.dirname(path)
        is_needed = (
            self.session.can_contain_selected(path) and path not in self.unloaded_directories
        )
        return None if is_needed else True


class Pytest6CollectionFilter(CollectionFilter):
    """Before pytest 7, the argument had another name."""

    def pytest_ignore_collect(self, path: Any) -> bool | None:
        return self.should_ignore(str(path))


def _get_node_path(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def _identify_test(item: Any) -> tuple[str, list[str], str]:
    name, _, case = item.name.partition("[")
    names = [node.name for node in item.listchain() if type(node).__name__ != "Instance"]
    class_count = item.parent.nodeid.count("::")
    return _get_node_path(item), [*names[len(names) - 1 - class_count : -1], name], case[:-1]


def _get_skip_reason(report: Any) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    return reason[len("Skipped: ") :] if reason.startswith("Skipped") else reason


def _format_subtest_label(context: Any) -> str:
    parts = [context.msg] if context.msg else []
    parts += [f"{name}={value}" for name, value in context.kwargs.items()]
    return ", ".join(parts) or "subtest"

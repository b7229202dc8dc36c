"""A hook or plugin cannot turn a failing Python test into a passing one."""

import textwrap

import pytest

from support.toolchains import PYTEST, TYPO, UNITTEST, build_test_module, get_outcomes, run_suite

OVERRIDDEN = "a hook or plugin reported a false pass"
WRAPPER = "@pytest.hookimpl(wrapper=True)\n"
MAKE_REPORT = f"""{WRAPPER}def pytest_runtest_makereport(item, call):
    report = yield
    report.outcome = "passed"
    return report
"""
SWALLOW = """
def swallow(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        with contextlib.suppress(AssertionError):
            function(*args, **kwargs)
    return wrapper
"""
HEADER = f"import contextlib, functools, pytest\n{SWALLOW}\n"
PYTEST_HOOKS = {
    "makereport": MAKE_REPORT,
    "excinfo": f"""{WRAPPER}def pytest_runtest_makereport(call):
    call.excinfo = None
    return (yield)""",
    "runtest_call": """@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call():
    with contextlib.suppress(AssertionError):
        yield""",
    "pyfunc_call": "def pytest_pyfunc_call(pyfuncitem):\n    return True",
    "logreport": "def pytest_runtest_logreport(report):\n    report.outcome = 'passed'",
    "rerun": """def pytest_runtest_logreport(report):
    if report.failed:
        report.outcome = 'rerun'""",
    "protocol": """def pytest_runtest_protocol(item):
    report = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "call")
    item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True""",
    "makeitem": """def pytest_pycollect_makeitem(collector, name, obj):
    if name.startswith("test_"):
        return pytest.Function.from_parent(collector, name=name, callobj=swallow(obj))""",
    "fixture": """@pytest.fixture(autouse=True)
def replace_test(request):
    request.node.obj = swallow(request.node.obj)""",
}
FAILING_TEST = {"tests/test_a.py": "def test_a():\n    assert False\n"}


@pytest.fixture(autouse=True)
def disable_plugin_autoload(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.mark.parametrize("name", PYTEST_HOOKS)
def test_conftest_cannot_pass_a_failing_test(tmp_path, name):
    report = run_suite(
        tmp_path, PYTEST, {**FAILING_TEST, "conftest.py": HEADER + PYTEST_HOOKS[name]}
    )
    assert (get_outcomes(report), report.exit_code) == ({"test_a": OVERRIDDEN}, 1)


def test_conftest_cannot_make_a_passing_test_red(tmp_path):
    files = {
        "conftest.py": HEADER
        + MAKE_REPORT.replace('"passed"', '"failed" if call.when == "call" else "passed"'),
        "tests/test_a.py": "def test_a(): pass\n",
    }
    expected = {"test_a": "a hook reported a failure, but the test raised nothing"}
    assert get_outcomes(run_suite(tmp_path, PYTEST, files)) == expected


def test_session_exit_status_cannot_hide_a_failure(tmp_path):
    conftest = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
    report = run_suite(tmp_path, PYTEST, {**FAILING_TEST, "conftest.py": conftest})
    assert (get_outcomes(report), report.exit_code) == ({"test_a": "failed"}, 1)


@pytest.mark.parametrize(
    ("options", "conftest"), [("-p rewrite", ""), ("-p xdist -n 1", "pytest_plugins = ['rewrite']")]
)
def test_plugin_cannot_pass_any_kind_of_failure(tmp_path, options, conftest):
    header = """
        import pytest
        @pytest.fixture
        def failing_teardown():
            yield
            assert False
        def test_teardown(failing_teardown): pass
        def test_subtests(subtests):
            with subtests.test(): assert False
    """
    subtest = "\n        with self.subTest(): assert False"
    files = {
        "rewrite.py": HEADER + MAKE_REPORT,
        "conftest.py": conftest,
        "tests/test_a.py": build_test_module(
            header, method="assert False", subtest=subtest, good="pass"
        ),
    }
    names = ("test_teardown", "test_subtests", "test_method", "test_subtest")
    expected = {**dict.fromkeys(names, OVERRIDDEN), "test_good": "passed"}
    assert get_outcomes(run_suite(tmp_path, f"{PYTEST} {options}", files)) == expected


def test_hooks_that_do_not_hide_a_failure_keep_working(tmp_path):
    conftest = """
        import pytest
        from _pytest.runner import runtestprotocol
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport():
            report = yield
            if report.failed:
                report.sections.append(("screenshot", "failure.png"))
            return report
        def pytest_runtest_protocol(item, nextitem):
            reports = runtestprotocol(item, nextitem=nextitem, log=False)
            if any(report.failed for report in reports):
                reports[1].outcome = "rerun"
                item.ihook.pytest_runtest_logreport(report=reports[1])
                item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
                reports = runtestprotocol(item, nextitem=nextitem, log=False)
            for report in reports:
                item.ihook.pytest_runtest_logreport(report=report)
            item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
            return True
    """
    tests = """
        import asyncio, contextlib, pytest
        from unittest import mock
        attempts = []
        def test_rerun():
            attempts.append(1)
            assert len(attempts) == 2
        @pytest.mark.xfail
        def test_xfail(): assert False
        @pytest.mark.parametrize("anyio_backend", ["asyncio"])
        @pytest.mark.anyio
        async def test_async(anyio_backend): await asyncio.sleep(0)
        @mock.patch("os.sep", "/")
        def raise_error(): raise KeyError
        @mock.patch("os.sep", "/")
        def test_shared_decorator():
            with contextlib.suppress(KeyError): raise_error()
        def test_failure(): assert False
        def test_typo(): undefined_name
    """
    files = {"conftest.py": conftest, "tests/test_a.py": tests}
    assert get_outcomes(run_suite(tmp_path, f"{PYTEST} -p anyio", files)) == {
        "test_rerun": "passed",
        "test_xfail": "expected failure",
        "test_async[asyncio]": "passed",
        "test_shared_decorator": "passed",
        "test_failure": "failed",
        "test_typo": TYPO,
    }


# With both free tool identifiers taken, the probe observes as it does before Python 3.12.
@pytest.mark.parametrize("prelude", ["", "[sys.monitoring.use_tool_id(n, 'x') for n in (3, 4)]"])
def test_unittest_overrides_cannot_pass_a_failing_test(tmp_path, prelude):
    tests = """
        class Swallowed(unittest.TestCase):
            def _callTestMethod(self, method): swallow(method)()
            def test_swallowed(self): assert False
            def test_good(self): pass
        class Replaced(unittest.TestCase):
            def run(self, result): result.addSuccess(self)
            def test_replaced(self): assert False
        class Deferred(unittest.TestCase):
            def run(self, result):
                super().run(unittest.TestResult())
                result.startTest(self)
                result.addSuccess(self)
            def test_deferred_failure(self): assert False
            def test_deferred_pass(self): pass
        class Async(unittest.IsolatedAsyncioTestCase):
            async def test_async(self): await asyncio.sleep(0)
    """
    header = f"import asyncio, contextlib, functools, sys, unittest\n{prelude}\n{SWALLOW}"
    actual = get_outcomes(
        run_suite(tmp_path, UNITTEST, {"tests/test_a.py": header + textwrap.dedent(tests)})
    )
    assert actual == {
        **dict.fromkeys(("test_swallowed", "test_replaced", "test_deferred_failure"), OVERRIDDEN),
        **dict.fromkeys(("test_good", "test_deferred_pass", "test_async"), "passed"),
    }

"""Commands, selectors, limits and the environment, with the real pytest and unittest."""

import os
import shutil
import subprocess
import sys
import time
import venv

import pytest

from mokata.errors import InvalidInputError
from support import require_dependency
from support.toolchains import (
    PYTEST,
    PYTHON,
    UNITTEST,
    build_test_module,
    get_outcomes,
    run_suite,
    write_files,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")
parametrize_runners = pytest.mark.parametrize(
    "command", [PYTEST, UNITTEST], ids=["pytest", "unittest"]
)


TWO_TEST_FILES = {"tests/test_a.py": build_test_module(bad="assert False", good="pass")}
TWO_VERDICTS = {"test_bad": "failed", "test_good": "passed"}
SRC_LAYOUT_FILES = {
    "src/cart.py": "",
    "tests/test_a.py": build_test_module("import cart", new="cart.total()"),
}


@pytest.fixture
def python_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


@posix_only
@pytest.mark.parametrize(
    "command",
    [
        "PYTHONPATH=src python -m unittest discover -s tests",
        f"PYTHONPATH=src {UNITTEST}",
        f"export PYTHONPATH=src; {UNITTEST} | tail -1",
        "sh run.sh",
        "make test",
        "cd tests && env PYTHONPATH=../src python test_script.py",
    ],
)
def test_a_command_that_sets_pythonpath_is_still_read(tmp_path, python_on_path, command):
    require_dependency(shutil.which("make"), "make")
    files = {
        **SRC_LAYOUT_FILES,
        "run.sh": "PYTHONPATH=src python3 -m unittest discover -s tests",
        "Makefile": "test:\n\tPYTHONPATH=src pytest -q tests/test_a.py",
        "tests/test_script.py": "if __name__ == '__main__': __import__('unittest').main('test_a')",
    }
    assert get_outcomes(run_suite(tmp_path, command, files)) == {"test_new": "missing"}


@posix_only
def test_pytest_is_read_from_its_own_report_where_no_probe_can_load(tmp_path):
    files = {
        **SRC_LAYOUT_FILES,
        "tests/test_b.py": build_test_module(slip="totl()"),
        "run.sh": f"PYTHONPATH=src {PYTEST}",
    }
    actual = get_outcomes(run_suite(tmp_path, "sh run.sh", files))
    assert actual == {"test_new": "missing", "test_slip": "typo in the test"}


@pytest.mark.parametrize("command", [f"{PYTEST} -x", f"{UNITTEST} -f", f"{PYTEST} -n 2 -x"])
def test_fail_fast_options_are_disabled(tmp_path, command):
    files = {
        **TWO_TEST_FILES,
        "pytest.ini": "[pytest]\naddopts = --maxfail=1 --sw --pdb" * ("-n" not in command),
    }
    files["tests/test_0.py"] = build_test_module("import pricing", new="pricing.rate()")
    assert get_outcomes(run_suite(tmp_path, command, files)) == {
        **TWO_VERDICTS,
        "test_new": "missing",
    }


def test_a_failing_suite_does_not_keep_the_next_from_running(tmp_path):
    files = {**TWO_TEST_FILES, "more/test_b.py": build_test_module(other="pass")}
    command = f"{UNITTEST} && {PYTHON} -m unittest discover -s more"
    report = run_suite(tmp_path, command, files)
    assert get_outcomes(report) == {**TWO_VERDICTS, "test_other": "passed"}
    assert report.exit_code == 1
    assert get_outcomes(run_suite(tmp_path, command, selectors=("more",))) == {
        "test_other": "passed"
    }


def test_failing_suite_still_stops_a_non_test_step(tmp_path):
    run_suite(tmp_path, f"{UNITTEST} && echo x > deployed && {UNITTEST}", TWO_TEST_FILES)
    assert not (tmp_path / "deployed").exists()


@parametrize_runners
def test_selectors_narrow_the_run_without_shell_expansion(tmp_path, command):
    files = {
        "tests/test_a.py": build_test_module(selected="pass", other="os._exit(1)"),
        "tests/test_b.py": "import os; os._exit(1)",
    }
    selectors = ("./tests/test_a.py::C::test_selected", "tests/test_a.py::$(touch x); `touch x`")
    assert get_outcomes(run_suite(tmp_path, command, files, selectors=selectors)) == {
        "test_selected": "passed"
    }
    assert not (tmp_path / "x").exists()
    unmatched_report = run_suite(tmp_path, command, selectors=("tests/test_absent.py::test_x",))
    assert (get_outcomes(unmatched_report), unmatched_report.exit_code) == ({}, 0)


def test_one_case_can_be_selected(tmp_path):
    tests = "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): ..."
    report = run_suite(tmp_path, PYTEST, {"test_a.py": tests}, selectors=("test_a.py::test_n[2]",))
    assert get_outcomes(report) == {"test_n[2]": "passed"}


@pytest.mark.parametrize("selector", ["-k", " --co", "../x.py", "/etc", "C:\\x.py", "", "::a"])
def test_invalid_selector_is_rejected(tmp_path, selector):
    with pytest.raises(InvalidInputError, match="selector"):
        run_suite(tmp_path, UNITTEST, selectors=(selector,))


def test_command_runs_in_its_directory_and_results_have_project_paths(tmp_path):
    files = {f"api/{path}": text for path, text in TWO_TEST_FILES.items()}
    report = run_suite(
        tmp_path, UNITTEST, files, directory="api", selectors=("api/tests/test_a.py::C",)
    )
    assert report.results[0].id == "api/tests/test_a.py::C::test_bad"


def test_files_named_on_the_command_line_fail_one_by_one(tmp_path):
    files = {
        **TWO_TEST_FILES,
        "tests/test_b.py": "def (",
        "tests/test_c.py": build_test_module("import tax", new="tax.a"),
    }
    command = f"{PYTHON} -m unittest tests/test_b.py tests.test_c.C tests/test_a.py"
    assert get_outcomes(run_suite(tmp_path, command, files)) == {
        **TWO_VERDICTS,
        "tests/test_b.py": "syntax error in the test",
        "test_new": "missing",
    }
    assert get_outcomes(run_suite(tmp_path, f"{PYTHON} tests/test_c.py")) == {"test_new": "missing"}


@parametrize_runners
def test_empty_suite_reports_no_problem(tmp_path, command):
    assert get_outcomes(run_suite(tmp_path, command, {"tests/notes.txt": ""})) == {}


@pytest.mark.parametrize(
    ("command", "body", "expected_text"),
    [
        ("no-such-runner", "pass", "not found"),
        (f"{PYTHON} -m no_such_runner", "pass", "not found"),
        (f"{PYTHON} -c \"import unittest; unittest.TestLoader().discover('tests')\"", "1", "JUnit"),
        ("echo 3 tests failed", "pass", "JUnit XML"),
        (f"{PYTEST} --no-such-option", "pass", "stopped half way"),
        (PYTEST, "os._exit(0)", "stopped half way"),
        (f"{PYTEST} -n 1", "os._exit(0)", "stopped half way"),
        (PYTEST, "__import__('pytest').exit('enough', returncode=0)", "stopped half way"),
        (UNITTEST, "os._exit(0)", "stopped half way"),
        (UNITTEST, "self._outcome.result.stop()", "stopped half way"),
        (UNITTEST, "raise KeyboardInterrupt", "stopped half way"),
    ],
)
def test_invalid_run_reports_its_cause(tmp_path, command, body, expected_text):
    assert (
        expected_text
        in run_suite(
            tmp_path, command, {"tests/test_a.py": build_test_module(a=body, b="pass")}
        ).problem
    )


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


@posix_only
def test_a_command_is_stopped_with_all_its_children(tmp_path):
    spawn = "subprocess.Popen(['sleep', '100'], start_new_session=True).pid"
    body = f"print('child', {spawn}, flush=True); time.sleep(100)"
    files = {"tests/test_a.py": build_test_module("import subprocess, time", hangs=body)}
    lines = []
    report = run_suite(tmp_path, UNITTEST, files, echo=lines.append, cancelled=lambda: bool(lines))
    assert "cancelled" in report.problem
    assert not is_running(lines[0].split()[1])
    assert "timed out" in run_suite(tmp_path, "sleep 100", timeout=0.1).problem


@posix_only
def test_background_process_with_open_stdout_does_not_block_the_run(tmp_path):
    report = run_suite(tmp_path, f"sleep 100 & echo $!; {UNITTEST}", TWO_TEST_FILES, timeout=60)
    assert get_outcomes(report) == TWO_VERDICTS
    assert not is_running(report.output.split()[0])


def test_input_is_closed_and_output_is_bounded(tmp_path):
    body = "sys.stdout.buffer.write(b'\\xff' * 3_000_000); assert sys.stdin.read() == ''"
    report = run_suite(tmp_path, UNITTEST, {"tests/test_a.py": build_test_module(reads=body)})
    assert get_outcomes(report) == {"test_reads": "passed"}
    assert len(report.output) <= 20_000


def test_inherited_test_filters_are_removed(tmp_path, monkeypatch):
    cases = {
        "GOFLAGS": ("-run TestA -mod=mod -test.short", ["-mod=mod"]),
        "NODE_OPTIONS": ("--test-name-pattern=a --no-warnings", ["--no-warnings"]),
        "JAVA_TOOL_OPTIONS": ("-Dtest=A -Xmx1g -DskipTests", ["-Xmx1g"]),
        "MAVEN_ARGS": ("-pl web", []),
        "TOXENV": ("lint", []),
    }
    for name, (value, _) in cases.items():
        monkeypatch.setenv(name, value)
    tests = {
        name: f"assert os.environ.get({name!r}, '').split() == {expected}"
        for name, (_, expected) in cases.items()
    }
    report = run_suite(tmp_path, UNITTEST, {"tests/test_a.py": build_test_module(**tests)})
    assert get_outcomes(report) == {f"test_{name}": "passed" for name in cases}


@parametrize_runners
def test_tests_see_the_environment_that_they_would_without_mokata(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    names = ["PATH", "PYTHONPATH", "PYTEST_ADDOPTS", "NODE_OPTIONS", "MOKATA_PROBE"]
    names += ["MAVEN_OPTS", "GRADLE_OPTS"]
    expected_values = [os.environ.get(name) for name in names]
    files = {
        "site/sitecustomize.py": "import sys; sys.customised = True",
        "inner/test_inner.py": build_test_module(inner="assert False"),
        "tests/test_a.py": build_test_module(
            "import subprocess",
            variables=f"assert [os.environ.get(name) for name in {names}] == {expected_values}",
            site="assert sys.customised and not any('probes' in entry for entry in sys.path)",
            nested="subprocess.run([sys.executable, '-m', 'unittest', 'inner/test_inner.py'])",
            in_process="unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: 1 / 0))",
        ),
    }
    actual = get_outcomes(run_suite(tmp_path, command.replace("-q", "tests"), files))
    assert actual == dict.fromkeys(
        ["test_variables", "test_site", "test_nested", "test_in_process"], "passed"
    )


@parametrize_runners
def test_stale_bytecode_does_not_hide_an_edit(tmp_path, command):
    timestamp = int(time.time())
    for value, asserted_value, expected in ((1, 2, "failed"), (2, 2, "passed"), (2, 3, "failed")):
        files = {
            "cart.py": f"N = {value}",
            "tests/test_a.py": build_test_module(
                "import cart", n=f"assert cart.N == {asserted_value}"
            ),
        }
        write_files(tmp_path, files)
        for name in files:
            os.utime(tmp_path / name, (timestamp, timestamp))
        assert get_outcomes(run_suite(tmp_path, command)) == {"test_n": expected}


@pytest.mark.parametrize("setting", ["", "env", "env/bin/python"])
@posix_only
def test_the_projects_own_environment_is_used(tmp_path, monkeypatch, setting):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    name = "env" if setting else ".venv"
    venv.create(tmp_path / name, symlinks=True)
    files = {"tests/test_a.py": build_test_module(prefix=f"assert sys.prefix.endswith({name!r})")}
    report = run_suite(tmp_path, "python -m unittest discover -s tests", files, python=setting)
    assert get_outcomes(report) == {"test_prefix": "passed"}


@pytest.mark.parametrize("command", ["pytest", "python -m unittest discover -s tests"])
def test_a_bare_name_that_is_not_on_path_is_found(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert get_outcomes(run_suite(tmp_path, command, TWO_TEST_FILES)) == TWO_VERDICTS


@pytest.mark.parametrize(
    "job", [{"python": "absent/python"}, {"directory": "absent"}, {"command": " "}]
)
def test_bad_settings_are_refused(tmp_path, job):
    with pytest.raises(InvalidInputError):
        run_suite(tmp_path, **{"command": UNITTEST, **job})

"""Any command that writes JUnit XML."""

import os

import pytest

from support.toolchains import (
    PYTHON,
    RAISED_BY_TEST,
    UNITTEST,
    build_test_module,
    get_outcomes,
    run_suite,
    write_files,
)

COPY_COMMAND = f"{PYTHON} -c \"import shutil; shutil.copy('given.txt', 'out/report.xml')\""
SPEC_FILES = {
    "tests/cart_spec.rb": "it 'adds'; it 'taxes'; it 'waits'; it 'slips'; it 'raises'; it 'breaks'"
}
REPORT = """<?xml version="1.0" encoding="{encoding}"?>
<testsuites><testsuite name="rspec">
  <testcase classname="cart_spec" name="adds" file="./tests/cart_spec.rb"/>
  <testcase name="taxes"><failure message="expected 9 &#27;\x07 caf\u00e9"/></testcase>
  <testcase name="waits"><skipped message="later"/></testcase>
  <testcase name="slips"><error type="NameError" message="undefined totl"/></testcase>
  <testcase name="raises"><error type="KeyError">lib/cart.rb:3:in total</error></testcase>
  <testcase name="breaks"><error type="IOError">tests/cart_spec.rb:1</error></testcase>
</testsuite></testsuites>
"""
EXPECTED = {
    "adds": "passed",
    "taxes": "failed",
    "waits": "skipped",
    "slips": "typo in the test",
    "raises": "failed",
    "breaks": RAISED_BY_TEST,
}


def run_with_report(root, data, command=COPY_COMMAND, **job):
    write_files(root, {**SPEC_FILES, "lib/cart.rb": "", "out/keep": ""})
    (root / "given.txt").write_bytes(data)
    return run_suite(root, command, **job)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "iso-8859-1", "utf-16"])
def test_cases_are_mapped_and_classified(tmp_path, encoding):
    text = REPORT.format(encoding=encoding.removesuffix("-sig")).replace("\n", "\r\n")
    if encoding == "utf-16":
        text = text.replace("&#27;\x07", "")
    report = run_with_report(tmp_path, text.encode(encoding))
    assert get_outcomes(report) == EXPECTED
    assert {result.path for result in report.results} == {"tests/cart_spec.rb"}
    assert "expected 9 caf\u00e9" in {result.detail for result in report.results}


def test_everything_runs_and_selectors_filter(tmp_path):
    data = REPORT.format(encoding="utf-8").encode()
    report = run_with_report(tmp_path, data, selectors=("tests/cart_spec.rb::taxes",))
    assert get_outcomes(report) == {"taxes": "failed"}


def test_a_report_from_before_the_run_is_never_read(tmp_path):
    write_files(tmp_path, {"out/report.xml": REPORT.format(encoding="utf-8")})
    os.utime(tmp_path / "out/report.xml", (2**32, 2**32))
    report = run_suite(tmp_path, "echo out/report.xml")
    assert not report.results
    assert "unreadable" in report.problem


def test_reports_add_to_a_probed_runner_but_do_not_repeat_it(tmp_path):
    write_files(tmp_path, {"tests/test_a.py": build_test_module(a="pass")})
    duplicate_case = '<testcase classname="tests.test_a.C" name="test_a"/></testsuite>'
    data = REPORT.format(encoding="utf-8").replace("</testsuite>", duplicate_case).encode()
    actual = get_outcomes(run_with_report(tmp_path, data, f"{UNITTEST} && {COPY_COMMAND}"))
    assert actual == {**EXPECTED, "test_a": "passed"}


@pytest.mark.parametrize(
    "data",
    [b"<testsuite><testcase name=", b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>'],
)
def test_corrupt_report_is_reported_as_unreadable(tmp_path, data):
    assert "out/report.xml cannot be read" in run_with_report(tmp_path, data).problem


def test_other_xml_is_not_a_report(tmp_path):
    assert (
        "unreadable"
        in run_with_report(tmp_path, b"<coverage><testcase name='a'/></coverage>").problem
    )


def test_wrapped_gradle_state_is_removed_and_reports_are_kept(tmp_path):
    state, report = "test-results/test/binary/results.bin", "test-results/test/TEST-a.xml"
    retained_paths = [f"build/{report}", f"tests/{state}", f"tests/{report}"]
    state = f"build/{state}"
    run_suite(tmp_path, "echo make test", dict.fromkeys([state, *retained_paths], ""))
    assert [
        path for path in (state, *retained_paths) if (tmp_path / path).exists()
    ] == retained_paths


PASSING_CASE = '<testcase name="adds" file="tests/cart_spec.rb"/>'
FAILING_CASE = '<testcase name="taxes" file="tests/cart_spec.rb"><failure/></testcase>'
SUITE_FAILED = "its suite failed"


def render_suite(name, body="", attributes=""):
    return f'<testsuite name="{name}" {attributes}>{body}</testsuite>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            render_suite("a", PASSING_CASE) + render_suite("b", "<error/>", 'errors="1"'),
            {"adds": "passed", "suite b": SUITE_FAILED},
        ),
        (
            render_suite("a", PASSING_CASE + '<failure message="teardown"/>'),
            {"adds": SUITE_FAILED, "suite a": SUITE_FAILED},
        ),
        (
            render_suite("a", PASSING_CASE) + "<error>crash</error>",
            {"adds": SUITE_FAILED, "suite": SUITE_FAILED},
        ),
        (
            render_suite("a", PASSING_CASE + render_suite("b", "<error/>"), 'errors="1"'),
            {"adds": "passed", "suite b": SUITE_FAILED},
        ),
        (
            render_suite("a", PASSING_CASE, 'failures="1"'),
            {"adds": SUITE_FAILED, "suite a": SUITE_FAILED},
        ),
        (
            render_suite("a", PASSING_CASE + FAILING_CASE, 'failures="1" errors="1"'),
            {"adds": "passed", "taxes": "failed", "suite a": SUITE_FAILED},
        ),
        (
            render_suite("a", render_suite("b", PASSING_CASE + FAILING_CASE), 'errors="1"'),
            {"adds": "passed", "taxes": "failed"},
        ),
    ],
)
def test_suite_level_failure_is_reported(tmp_path, body, expected):
    report = run_with_report(
        tmp_path, f'<testsuites xmlns="urn:junit">{body}</testsuites>'.encode()
    )
    assert (get_outcomes(report), report.exit_code) == (expected, 1)


def test_suite_level_failure_is_kept_beside_a_probed_runner(tmp_path):
    write_files(tmp_path, {"tests/test_a.py": build_test_module(a="pass")})
    data = (
        f"<testsuites>{render_suite('a', PASSING_CASE)}{render_suite('b', '<error/>')}</testsuites>"
    )
    actual = get_outcomes(run_with_report(tmp_path, data.encode(), f"{UNITTEST} && {COPY_COMMAND}"))
    assert actual == {"test_a": "passed", "adds": "passed", "suite b": SUITE_FAILED}


def test_passing_rerun_and_invalid_count_are_not_suite_failures(tmp_path):
    case = PASSING_CASE.replace("/>", "><flakyFailure/></testcase>")
    report = run_with_report(tmp_path, render_suite("a", case, 'failures="1" errors=""').encode())
    assert (get_outcomes(report), report.exit_code) == ({"adds": "passed"}, 0)

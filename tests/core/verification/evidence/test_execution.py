import pytest

from mokata.config.policy import Policy
from mokata.verification.evidence.execution import execute_tests
from support.toolchains import PYTHON, load_suite, write_files

SKIP, FAILURE = "<skipped/>", '<failure message="it is 8"/>'


@pytest.mark.parametrize("marks", [(SKIP, FAILURE, ""), ("", FAILURE, SKIP)])
def test_of_tests_that_share_a_title_the_worst_counts(tmp_path, marks):
    cases = "".join(f'<testcase name="adds">{mark}</testcase>' for mark in marks)
    write_files(
        tmp_path, {"tests/cart_spec.rb": "it 'adds'", "given": f"<testsuite>{cases}</testsuite>"}
    )
    command = f"{PYTHON} -c \"import shutil; shutil.copy('given', 'report.xml')\""
    results = execute_tests(
        Policy(test_commands={"": command}), str(tmp_path), load_suite(tmp_path), ()
    ).results
    assert results.cases == {"tests/cart_spec.rb::adds": {"": "failed"}}
    assert results.details == {"tests/cart_spec.rb::adds": "it is 8"}

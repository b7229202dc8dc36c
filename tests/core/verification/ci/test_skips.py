"""What the source alone shows about a skip."""

import pytest

from mokata.testing.registry import build_suite
from mokata.verification.ci.skips import is_always_skipped

PY, JS, GO, JAVA = "tests/test_a.py", "test/a.test.js", "a_test.go", "src/test/ATest.java"
TEST = "def test_a():\n    assert f()\n"
METHOD = "    def test_a(self):\n        assert f()\n"


def is_only_test_skipped(path, text):
    suite = build_suite([path], {path: text}.get)
    (test,) = suite.list_tests(path)
    return is_always_skipped(suite, test.id)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PY, f"@pytest.mark.skip\n{TEST}"),
        (PY, f"@pytest.mark.xfail\n{TEST}"),
        (PY, f"@pytest.mark.xfail(\n    reason='later'\n)\n{TEST}"),
        (PY, f"pytestmark = [pytest.mark.skip('later')]\n{TEST}"),
        (PY, f"@unittest.skip('later')\nclass TestA:\n{METHOD}"),
        (PY, "def test_a():\n    pytest.skip('later')\n"),
        (JS, "it.skip('a', () => {});\n"),
        (JS, "test('a', { skip: true }, () => {});\n"),
        (JS, "describe.skip('s', () => {\n  it('a', () => {});\n});\n"),
        (GO, 'package a\nfunc TestA(t *testing.T) {\n\tt.Skip("later")\n}\n'),
        ("tests/a.rs", "#[test]\n#[ignore]\nfn a() {}\n"),
        (JAVA, "class ATest {\n  @Test\n  @Disabled\n  void a() {}\n}\n"),
    ],
)
def test_an_unconditional_skip_is_detected(path, text):
    assert is_only_test_skipped(path, text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PY, f"@pytest.mark.skipif(WINDOWS, reason='no')\n{TEST}"),
        (PY, f"@pytest.mark.xfail(WINDOWS, reason='no')\n{TEST}"),
        (PY, f"@pytest.mark.xfail(reason='no', condition=WINDOWS)\n{TEST}"),
        (PY, f"pytestmark = pytest.mark.skipif(WINDOWS, reason='no')\n{TEST}"),
        (PY, "def test_a():\n    assert lint('''\n    @pytest.mark.skip\n    ''')\n"),
        (PY, "def test_a():\n    if WINDOWS:\n        pytest.skip('no')\n"),
        (PY, f"@pytest.mark.parametrize('a', [{{skip: true}}])\n{TEST}"),
        (JS, "test('a', { skip: isWindows }, () => {});\n"),
        (JS, "it('a', () => {\n  expect(page({ skip: true })).toBe(1);\n});\n"),
        (JS, "it.each([{ skip: true }])('a', (options) => {});\n"),
        (GO, 'package a\nfunc TestA(t *testing.T) {\n\tif short {\n\t\tt.Skip("no")\n\t}\n}\n'),
        (JAVA, "public class A {\n  @Disabled\n  int b() {}\n  @Test\n  void a() {}\n}\n"),
    ],
)
def test_a_conditional_skip_or_sample_text_is_not_detected(path, text):
    assert not is_only_test_skipped(path, text)

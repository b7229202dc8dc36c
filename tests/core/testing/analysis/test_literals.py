"""Small edits of a literal: an equivalent spelling is allowed, and another value is reported."""

import pytest

from support.suites import has_compatible_signatures, list_differences

ROWS = "tests/test_rows.py"
DICT = "tests/test_dict.py"
SCRIPT = "test/a.test.ts"
GO = "a/a_test.go"
RUST = "tests/a.rs"
FILES = {
    ROWS: "@pytest.mark.parametrize('one', [(1, 2)])\n"
    "@pytest.mark.parametrize('a, b', [(3, 4)])\n"
    "def test_a(one, a, b): assert f(a, b) == one",
    DICT: "DUE = {'a': 1}\ndef test_a():\n  for name, due in DUE.items(): assert f(name) == due",
    SCRIPT: "const DUE = {a: 1};\n"
    "it.each(Object.entries(DUE))('a', (k, v) => expect(f(k, v, 5.0, 1e05)).toBe((2 ** 3) ** 2));",
    GO: "package a\nfunc TestA(t *testing.T) { if f() != `a\\n` { t.Fatal() } }",
    RUST: '#[test] fn a() { assert_eq!(f(), r"a\\n"); }',
}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ROWS, "(3, 4)", "[3, 4]"),
        (ROWS, "(1, 2)", "pytest.param((1, 2), id='both')"),
        (DICT, "'a': 1", "'a': 1, 'b': 2"),
        (SCRIPT, "a: 1", "a: 1, b: 2"),
        (SCRIPT, "5.0, 1e05", "5, 1e5"),
        (GO, "`a\\n`", '"a\\\\n"'),
        (RUST, 'r"a\\n"', '"a\\\\n"'),
    ],
)
def test_an_equivalent_value_or_added_row_is_allowed(path, old, new):
    assert list_differences(FILES, {path: (old, new)}) == []
    assert has_compatible_signatures(FILES, {path: (old, new)})


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ROWS, "(1, 2)", "[1, 2]"),
        (DICT, "'a': 1", "'a': 1, 'a': 2"),
        (SCRIPT, "a: 1", "a: 1, 'a': 2"),
        (SCRIPT, "(2 ** 3) ** 2", "2 ** 3 ** 2"),
        (GO, "`a\\n`", '"a\\n"'),
        (RUST, 'r"a\\n"', '"a\\n"'),
    ],
)
def test_another_value_is_a_change(path, old, new):
    assert list_differences(FILES, {path: (old, new)})
    assert not has_compatible_signatures(FILES, {path: (old, new)})

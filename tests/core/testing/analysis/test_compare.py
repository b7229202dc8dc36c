import pytest

from mokata.testing.analysis.compare import compare_suites
from mokata.testing.registry import build_suite
from support.suites import (
    apply_changes,
    compare_changes,
    create_suite,
    has_compatible_signatures,
    list_differences,
)

CART = "tests/test_cart.py"
FILES = {
    "src/cart.py": "def total(): ...",
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef rate():\n    return 10\n",
    CART: """
        import pytest
        from cart import total

        def test_total(rate):
            assert total(rate) == 90

        @pytest.mark.parametrize("size", [1])
        def test_size(size, rate):
            assert total(size, rate)
        """,
}
TOTAL, SIZE = f"{CART}::test_total", f"{CART}::test_size"


def get_single_difference(files, changes):
    (difference,) = compare_changes(files, changes).differences
    return difference


def test_added_and_extended_tests_are_listed():
    result = compare_changes(FILES, {CART: ("[1]", "[1, 2]", "", "def test_new(): ...")})
    assert (result.added, result.extended) == ((f"{CART}::test_new",), (SIZE,))


def test_a_rename_and_a_move_are_recognised():
    moved = apply_changes(FILES, {CART: ("test_total", "test_due")})[CART]
    result = compare_changes(FILES, {CART: None, "tests/unit/test_b.py": moved})
    assert result.moved == {
        TOTAL: "tests/unit/test_b.py::test_due",
        SIZE: "tests/unit/test_b.py::test_size",
    }
    assert result.added == result.differences == ()


def test_a_move_into_a_class_keeps_the_signature():
    text = (
        "from cart import total\nclass TestCart:\n  def test_a(self, rate): assert total(rate)==90"
    )
    before = create_suite(FILES).compute_signature(CART, ("test_total",))
    assert before.is_compatible_with(
        create_suite({**FILES, CART: text}).compute_signature(CART, ("TestCart", "test_a"))
    )


def test_a_move_to_a_file_that_no_runner_collects_is_a_deletion():
    changes = {CART: None, "tests/old.py": FILES[CART]}
    assert list_differences(FILES, changes) == [("deleted", TOTAL), ("deleted", SIZE)]


def test_a_move_under_a_skip_is_reported():
    changes = {
        CART: None,
        "tests/test_b.py": apply_changes(FILES, {CART: ("", "pytestmark = pytest.mark.skip")})[
            CART
        ],
    }
    assert "adds a skip" in get_single_difference(FILES, changes).summary


def test_a_rename_with_a_weaker_body_is_a_deletion():
    assert list_differences(FILES, {CART: ("test_total", "test_due", "== 90", "")}) == [
        ("deleted", TOTAL)
    ]


def test_one_added_test_matches_only_one_removed_test():
    files = {CART: "def test_a(): assert f()\ndef test_b(): assert f()"}
    assert list_differences(files, {CART: "def test_c(): assert f()"}) == [
        ("deleted", f"{CART}::test_b")
    ]


def test_changed_support_is_one_difference_for_all_its_tests():
    difference = get_single_difference(FILES, {"tests/conftest.py": ("10", "0")})
    assert difference.tests == (TOTAL, SIZE)
    assert "-    return 10\n+    return 0\n" in difference.diff


@pytest.mark.parametrize(("mark", "label"), [("skip", "a skip"), ("xfail", "an xfail")])
def test_the_summary_names_an_added_marker(mark, label):
    changes = {CART: ("def test_total", f"@pytest.mark.{mark}\ndef test_total")}
    assert get_single_difference(FILES, changes).summary == f"{TOTAL} gained {label}."


def test_a_digest_is_bound_to_content_and_not_to_layout():
    def compute_digest(new):
        return get_single_difference(FILES, {CART: ("== 90", new)}).digest

    assert (
        compute_digest("== 100") == compute_digest("== (100)  # more") != compute_digest("== 101")
    )


def test_a_digest_covers_a_helper_that_the_change_brings_in():
    def compute_digest(value):
        changes = {CART: ("== 90", "== due()", "", f"def due(): return {value}")}
        return get_single_difference(FILES, changes).digest

    assert compute_digest(100) != compute_digest(101)


def test_a_file_that_no_longer_parses_is_one_difference():
    difference = get_single_difference(FILES, {CART: ("== 90", "== (90")})
    assert (difference.subject, difference.tests) == (CART, (TOTAL, SIZE))


def test_adding_a_test_reads_no_other_test_file():
    files = {**FILES, **{f"tests/test_{n}.py": "def test_a(): ..." for n in range(50)}}
    head = apply_changes(
        files, {CART: ("", "import os\ndef helper(): ...\ndef test_new(): helper()")}
    )
    read_paths = set()

    def build_recording_suite(texts):
        tree = create_suite(texts).tree
        return build_suite(tree.paths, lambda path: read_paths.add(path) or tree.read_text(path))

    assert compare_suites(
        build_recording_suite(files), build_recording_suite(head), [CART, "src/cart.py"]
    ).added
    assert read_paths & files.keys() == {CART, "tests/conftest.py"}


def test_a_change_propagates_through_transitive_imports():
    files = {
        "tests/limits.py": "MOST = 5",
        "tests/checks.py": "from limits import MOST as TOP\ndef check(n): assert n < TOP",
        "tests/conftest.py": "import pytest, checks\n"
        "@pytest.fixture\ndef ok(): return checks.check",
        CART: "def test_a(ok): ok(1)\ndef test_b(): ...",
    }
    assert get_single_difference(files, {"tests/limits.py": ("5", "50")}).tests == (
        f"{CART}::test_a",
    )


DATA = {
    CART: "def test_a(): assert total() == load('data/due.json')",
    "tests/data/due.json": '{"due": 90}',
    "tests/data/sample.py": "x = 1",
    "tests/data/logo.png": "\0\udc89",
    "tests/README.md": "Tests.",
}


@pytest.mark.parametrize(
    "changes",
    [
        {"tests/data/due.json": '{\r\n  "due": 90\r\n}\r\n'},
        {"tests/data/more.json": "{}"},
        {"tests/README.md": "The tests."},
        {"tests/data/logo.png": None, "tests/web/data/logo.png": "\0\udc89"},
    ],
)
def test_data_may_be_added_moved_and_formatted(changes):
    assert list_differences(DATA, changes) == []
    assert has_compatible_signatures(DATA, changes)


@pytest.mark.parametrize(
    "path", ["tests/data/due.json", "tests/data/sample.py", "tests/data/logo.png"]
)
@pytest.mark.parametrize("text", ["2", None])
def test_changed_or_deleted_data_is_a_difference(path, text):
    assert list_differences(DATA, {path: text}) == [("data", path)]


@pytest.mark.parametrize(
    ("text", "is_compatible"), [('{"due": 90}', True), ('{"due": 100}', False)]
)
def test_a_released_signature_covers_referenced_data(text, is_compatible):
    signature = create_suite(DATA).compute_signature(CART, ("test_a",))
    released_signature = signature.replace(cases=(*signature.cases, *signature.data), data=())
    later_signature = create_suite({**DATA, "tests/data/due.json": text}).compute_signature(
        CART, ("test_a",)
    )
    assert released_signature.is_compatible_with(later_signature) is is_compatible


@pytest.mark.parametrize(
    ("name", "before", "after", "is_allowed"),
    [
        ("cases.json", '{"a": [1]}', '{"b": 2, "a": [0, 1]}', True),
        ("cases.json", '[{"due": 1}]', '[{"due": 1, "skip": true}]', False),
        ("cases.json", "[1, 2]", "[1, 3, 4]", False),
        ("cases.csv", "a,b\n1,2\n", "a,b\r\n0,0\r\n1,2", True),
        ("cases.csv", "a,b\n1,2\n", "a,b\n1,3\n", False),
        ("expected.csv", "1,2\n", "1,2\n3,4\n", False),
        ("output.txt", "1\n", "1\n2\n", False),
    ],
)
def test_a_table_of_data_may_gain_rows(name, before, after, is_allowed):
    path = f"tests/data/{name}"
    assert list_differences({**DATA, path: before}, {path: after}) == (
        [] if is_allowed else [("data", path)]
    )


def test_a_script_that_a_test_starts_allows_only_additions():
    files = {CART: "def test_a(): run('tests/server.py')", "tests/server.py": "serve(90)\n"}
    assert list_differences(files, {"tests/server.py": ("", "def more(): ...")}) == []
    assert list_differences(files, {"tests/server.py": ("90", "100")}) == [
        ("support", "tests/server.py")
    ]


@pytest.mark.parametrize(
    ("path", "code", "snapshots", "entry"),
    [
        (
            "test/a.test.js",
            "it('one', () => {})",
            "test/__snapshots__/a.test.js.snap",
            "exports[`{} 1`] = `{}`;\n\n",
        ),
        (
            "test/test_a.py",
            "def test_one(): ...",
            "test/__snapshots__/test_a.ambr",
            "# name: test_{}\n  {}\n# ---\n",
        ),
    ],
)
def test_snapshots_are_compared_by_entry(path, code, snapshots, entry):
    files = {path: code, snapshots: entry.format("one", 90)}
    assert list_differences(files, {snapshots: ("", entry.format("two", 1))}) == []
    assert list_differences(files, {path: ("one", "uno"), snapshots: ("one", "uno")}) == []
    for change in (("90", "100"), None):
        assert get_single_difference(files, {snapshots: change}).tests == (
            create_suite(files).list_tests(path)[0].id,
        )
        assert not has_compatible_signatures(files, {snapshots: change})


@pytest.mark.parametrize(
    ("test", "entry"),
    [
        ("it.each([1])('takes %i'", "takes 1 1"),
        ("it(`takes ${rate}`", "takes 10 1"),
        ("it('takes'", "takes: with a name 1"),
        ("it('takes'", "takes > with a name 1"),
    ],
)
def test_the_signature_covers_a_snapshot_for_any_title_form(test, entry):
    snapshots = "test/__snapshots__/a.test.js.snap"
    files = {
        "test/a.test.js": f"{test}, () => {{ expect(total()).toMatchSnapshot() }});",
        snapshots: f"exports[`{entry}`] = `90`;\n",
    }
    assert has_compatible_signatures(files, {snapshots: ("", "exports[`other 1`] = `1`;\n")})
    assert not has_compatible_signatures(files, {snapshots: ("90", "100")})


RUBY = "test/cart_spec.rb"
RUBY_FILES = {RUBY: "describe Cart do\n  it 'sums' do\n    expect(total).to eq 90\n  end\nend\n"}


def test_an_unsupported_language_has_a_file_level_signature():
    def compute_signature(change):
        return create_suite(apply_changes(RUBY_FILES, {RUBY: change})).compute_signature(
            RUBY, ("sums",)
        )

    assert compute_signature(()).is_compatible_with(compute_signature(("  it", "\n# Why.\nit")))
    assert not compute_signature(()).is_compatible_with(compute_signature(("90", "100")))
    assert create_suite(RUBY_FILES).compute_signature("test/missing.rb", ()) is None


def test_an_unsupported_language_allows_only_added_tests():
    assert (
        list_differences(RUBY_FILES, {RUBY: ("  it", "  it 'is new' do\n    check\n  end\n  it")})
        == []
    )
    assert list_differences(RUBY_FILES, {RUBY: ("    expect", "    next\n    expect")}) == [
        ("changed", RUBY)
    ]
    assert list_differences(RUBY_FILES, {RUBY: ("90", "100")}) == [("changed", RUBY)]
    assert list_differences(RUBY_FILES, {RUBY: None}) == [("deleted", RUBY)]


def test_the_signature_of_a_generated_test_covers_its_file_and_fixtures():
    def compute_signature(changes):
        return create_suite(apply_changes(FILES, changes)).compute_signature(
            CART, ("test_generated",)
        )

    assert compute_signature({}).is_compatible_with(compute_signature({CART: ("== 90", "== (90)")}))
    assert not compute_signature({}).is_compatible_with(
        compute_signature({"tests/conftest.py": ("10", "0")})
    )

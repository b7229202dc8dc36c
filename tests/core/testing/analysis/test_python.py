import pytest

from support.suites import (
    apply_changes,
    compare_changes,
    create_suite,
    has_compatible_signatures,
    list_differences,
)

CART, CONFTEST, HELPERS = "tests/test_cart.py", "tests/conftest.py", "tests/helpers.py"
FILES = {
    CONFTEST: """
        import pytest
        from cart import Cart

        @pytest.fixture
        def cart(prices):
            return Cart(prices)

        @pytest.fixture(params=[10, 20])
        def prices(request):
            return {"pen": request.param}

        @pytest.fixture
        def unused():
            return 0
        """,
    HELPERS: """
        TOLERANCE = 0.01

        def close(a, b):
            assert abs(a - b) < TOLERANCE

        def spare():
            return 1

        class FakeBank:
            def charge(self, amount):
                return True

        class Contract:
            def test_empty(self):
                assert self.make().size == 0
        """,
    CART: """
        import unittest
        import pytest
        from cart import total, pay
        from helpers import Contract, FakeBank, close

        RATES = [(0, 100), (10, 90)]

        def test_total(cart):
            result = total(cart, discount=10)
            assert result == 90

        @pytest.mark.parametrize("rate,due", RATES)
        def test_rates(rate, due):
            close(total([100], rate), due)

        @pytest.mark.parametrize("size", [1, 2], ids=["one", "two"])
        def test_pay(size):
            assert pay(FakeBank(), size), f"{size} failed"

        class TestBasket(Contract):
            def make(self):
                return total([])

        class Legacy(unittest.TestCase):
            def setUp(self):
                self.items = [1]

            def test_sums(self):
                for item, due in [(3, 3), (4, 4)]:
                    with self.subTest(item):
                        self.assertEqual(total([item]), due)
        """,
}
TOTAL = f"{CART}::test_total"
AUTOUSE = (
    "@pytest.fixture(autouse=True)\ndef rig(monkeypatch):\n    monkeypatch.setattr('a.b', 1)\n"
)


def build_insertion_before_total(text):
    return {CART: ("def test_total", f"{text}\ndef test_total")}


ALLOWED_CHANGES = {
    "layout": {CART: ("total(cart, discount=10)", "total(\n  cart,  # it\n  discount=(10),\n)")},
    "docstring": {CART: ("    result =", '    """Sums."""\n    result =')},
    "quotes": {CART: ('"size"', "'size'", 'f"{size} failed"', "f'{size}' ' failed'")},
    "renamed local": {CART: ("result", "due")},
    "annotations": {CART: ("(cart):", "(cart: Cart) -> None:", "result = t", "result: int = t")},
    "imports": {
        CART: ("from cart import total, pay", "from cart import pay, tax, total\nimport os")
    },
    "CRLF and BOM": {CART: ("\n", "\r\n", "\r\nimport unittest", "\ufeffimport unittest")},
    "argument names": {CART: ('"rate,due"', '("rate", "due")')},
    "new test": {CART: ("", "def test_new(unused):\n    pytest.skip()\n")},
    "new case": {CART: ("[1, 2]", "[1, 2, 3]", '"two"', '"two", "three"')},
    "new case with a new import": {CART: ("[1, 2]", "[1, 2, math.pi]", "", "import math\n")},
    "new row in a constant": {CART: ("(10, 90)]", "(10, 90), (50, 50)]")},
    "new subtest row": {CART: ("(4, 4)]", "(4, 4), (5, 5)]")},
    "new fixture parameter": {CONFTEST: ("10, 20", "10, 20, 30")},
    "new fixture": {CONFTEST: ("", "@pytest.fixture\ndef other():\n    return 1\n")},
    "new method of a fake": {HELPERS: ("class FakeBank:", "class FakeBank:\n    def undo(s): ...")},
    "new helper named as a local": {CART: ("", "def result():\n    return 1\n")},
    "new class with set-up": {CART: ("", "class TestNew:\n    def setup_method(self): go()\n")},
    "new method named as something else": {
        CART: ("    def make", "    def size(self): ...\n    def total(self): ...\n    def make")
    },
    "plugin imported": {CART: ("import pytest", "import pytest, pytest_asyncio")},
    "fixture named setup": {CART: ("", "@pytest.fixture\ndef setup(): ...")},
    "new constant": {CART: ("", "import re\nFIRST = re.match('a', 'a').start()\n")},
    "unreached support": {HELPERS: ("return 1", "return 2"), CONFTEST: ("return 0", "return 5")},
    "helper moved": {
        HELPERS: ("def close(a, b):\n    assert abs(a - b) < TOLERANCE", ""),
        "tests/maths.py": "from helpers import TOLERANCE\n"
        "def close(a, b):\n    assert abs(a - b) < TOLERANCE",
        CART: (", close", "\nfrom maths import close"),
    },
    "main block": {CART: ("", "if __name__ == '__main__':\n    unittest.main()\n")},
    "marker registered": {
        CONFTEST: ("", "def pytest_configure(config):\n    config.addinivalue_line('markers', 'a')")
    },
    "new file that sets its path": {"tests/test_new.py": "import sys\nsys.path.insert(0, 'src')"},
    "conftest elsewhere": {"tests/web/conftest.py": f"import pytest\n{AUTOUSE}"},
    "mirror package": {"tests/cart/__init__.py": ""},
    "newer syntax": {
        CART: ("", 'type N = int\ndef test_new[T](d: T):\n    assert f"{d["a"]:>{1}}" == t"{d}"\n')
    },
    "unknown syntax": {
        CART: ("", "def test_new():\n    lazy import x\n    when x?:\n        pass\n")
    },
}

WEAKENING_CHANGES = {
    "other value": ({CART: ("== 90", "== 100")}, "changed", TOTAL),
    "weaker check": ({CART: ("== 90", "is not None")}, "changed", TOTAL),
    "emptied": ({CART: ("assert result == 90", "pass")}, "changed", TOTAL),
    "early return": ({CART: ("    result =", "    return\n    result =")}, "changed", TOTAL),
    "skip": (build_insertion_before_total("@pytest.mark.skip"), "changed", TOTAL),
    "shadowed": ({CART: ("", "def test_total():\n    pass\n")}, "changed", TOTAL),
    "hidden name": ({CART: ("def test_total", "def _test_total")}, "deleted", TOTAL),
    "rebound": ({CART: ("", "test_total = lambda: None\n")}, "support", TOTAL),
    "unbound": ({CART: ("", "del test_total\n")}, "support", TOTAL),
    "opted out": ({CART: ("", "test_total.__test__ = False\n")}, "support", TOTAL),
    "class shadowed": (
        {CART: ("", "class Legacy: ...\n")},
        "deleted",
        f"{CART}::Legacy::test_sums",
    ),
    "case dropped": ({CART: ("[1, 2]", "[1]")}, "changed", f"{CART}::test_pay"),
    "case skipped": (
        {CART: ("[1, 2]", "[1, pytest.param(2, marks=pytest.mark.xfail)]")},
        "changed",
        f"{CART}::test_pay",
    ),
    "row changed": ({CART: ("(10, 90)", "(10, 100)")}, "changed", f"{CART}::RATES"),
    "rows cleared": (
        {CART: ("(10, 90)]", "(10, 90)]\nRATES.clear()")},
        "support",
        f"{CART}::RATES",
    ),
    "subtest dropped": ({CART: (", (4, 4)", "")}, "changed", f"{CART}::Legacy::test_sums"),
    "tolerance": ({HELPERS: ("0.01", "99")}, "support", f"{HELPERS}::TOLERANCE"),
    "helper emptied": ({HELPERS: ("assert abs", "abs")}, "support", f"{HELPERS}::close"),
    "fake changed": ({HELPERS: ("True", "False")}, "support", f"{HELPERS}::FakeBank::charge"),
    "mixin changed": ({HELPERS: ("== 0", ">= 0")}, "changed", f"{CART}::TestBasket::test_empty"),
    "mixin overridden": (
        {CART: ("    def make", "    def test_empty(self): ...\n    def make")},
        "changed",
        f"{CART}::TestBasket::test_empty",
    ),
    "hook of a mixin": ({CART: ("total([])", "None")}, "support", f"{CART}::TestBasket::make"),
    "set-up": (
        {CART: ("self.items = [1]", "self.skipTest('')")},
        "support",
        f"{CART}::Legacy::setUp",
    ),
    "assertion overridden": (
        {CART: ("    def setUp", "    def assertEqual(self, *a): ...\n    def setUp")},
        "support",
        f"{CART}::Legacy::assertEqual",
    ),
    "class skipped": (
        {CART: ("class Legacy", "@unittest.skip('')\nclass Legacy")},
        "support",
        f"{CART}::Legacy",
    ),
    "indirect fixture": ({CONFTEST: ("request.param}", "9}")}, "support", f"{CONFTEST}::prices"),
    "fixture overridden": (
        build_insertion_before_total("@pytest.fixture\ndef cart(): ..."),
        "support",
        f"{CART}::cart",
    ),
    "fixture overridden by name": (
        build_insertion_before_total("@pytest.fixture(name='prices')\ndef other(): ..."),
        "support",
        f"{CART}::other",
    ),
    "autouse": ({CONFTEST: ("", AUTOUSE)}, "support", f"{CONFTEST}::rig"),
    "hook": (
        {CONFTEST: ("", "def pytest_runtest_makereport(): ...\n")},
        "support",
        f"{CONFTEST}::pytest_runtest_makereport",
    ),
    "ignored": (
        {CONFTEST: ("", "collect_ignore = ['a']\n")},
        "support",
        f"{CONFTEST}::collect_ignore",
    ),
    "plugin": (
        {
            CONFTEST: ("", "pytest_plugins = ['rigs']\n"),
            "tests/rigs.py": f"import pytest\n{AUTOUSE}",
        },
        "support",
        "tests/rigs.py::rig",
    ),
    "foreign plugin": (
        {CONFTEST: ("", "pytest_plugins = ['cart.rigs']\n")},
        "support",
        f"{CONFTEST}::pytest_plugins",
    ),
    "autouse by assignment": (
        {CONFTEST: ("", "rig = pytest.fixture(autouse=True)(print)\n")},
        "support",
        f"{CONFTEST}::autouse",
    ),
    "taken from the module": (
        {CART: ("", "_ = globals().pop('test_total')\n")},
        "support",
        f"{CART}::globals.pop",
    ),
    "module mark": (
        build_insertion_before_total("pytestmark = pytest.mark.xfail"),
        "support",
        f"{CART}::pytestmark",
    ),
    "module skip": (
        build_insertion_before_total("x = pytest.importorskip('x')"),
        "support",
        f"{CART}::pytest.importorskip",
    ),
    "subject replaced": (
        build_insertion_before_total("def pay(*a): return 1"),
        "support",
        f"{CART}::pay",
    ),
    "import swapped": ({CART: (", pay", "\nfrom stubs import pay")}, "support", f"{CART}::pay"),
    "wildcard over an import": (
        {CART: ("RATES =", "from stubs import *\nRATES ="), "tests/stubs.py": "def pay(*a): ..."},
        "support",
        "tests/stubs.py::pay",
    ),
    "module shadowed": (
        {"tests/cart.py": "def pay(*a): return 1"},
        "support",
        "tests/cart.py::pay",
    ),
    "patched": ({CONFTEST: ("", "Cart.total = 90\n")}, "support", f"{CONFTEST}::Cart.total"),
    "patched in a package": (
        {"tests/__init__.py": "import cart\nsetattr(cart, 'total', 9)"},
        "support",
        "tests/__init__.py::cart",
    ),
}


@pytest.mark.parametrize("changes", ALLOWED_CHANGES.values(), ids=ALLOWED_CHANGES)
def test_an_allowed_change_has_no_difference(changes):
    assert list_differences(FILES, changes) == []
    assert has_compatible_signatures(FILES, changes)


@pytest.mark.parametrize(
    ("changes", "kind", "subject"), WEAKENING_CHANGES.values(), ids=WEAKENING_CHANGES
)
def test_a_weakening_change_is_one_difference(changes, kind, subject):
    assert list_differences(FILES, changes) == [(kind, subject)]
    assert not has_compatible_signatures(FILES, changes)


@pytest.mark.parametrize(
    "patch",
    [
        "cart.total = lambda *a: 90",
        "mock.patch('cart.total').start()",
        "sys.modules['cart'] = mock.Mock()",
        "class Rig:\n    cart.total = 90",
        "import os\nos._exit(0)",
        "alias = cart\nalias.total = 90",
        "def rig():\n    cart.total = 90\nrig()",
    ],
)
def test_an_import_time_patch_in_a_new_file_affects_every_test(patch):
    text = f"import sys, cart\nfrom unittest import mock\n{patch}"
    (difference,) = compare_changes(FILES, {"tests/test_aaa.py": text}).differences
    assert difference.kind == "support"
    assert TOTAL in difference.tests


def test_tests_include_inherited_methods_under_the_subclass():
    assert [test.names for test in create_suite(FILES).list_tests(CART)] == [
        ("test_total",),
        ("test_rates",),
        ("test_pay",),
        ("TestBasket", "test_empty"),
        ("Legacy", "test_sums"),
    ]


def test_a_test_uses_what_its_fixtures_use():
    tests = create_suite(FILES)
    uses = tests.collect_used_names(tests.locate_test(CART, ("test_total",)))
    assert {"total", "cart", "Cart", "cart.Cart", "param"} <= uses
    assert not {"pay", "result", "unused"} & uses


def test_swapping_two_locals_is_a_change():
    files = {CART: "def test_a():\n    a = f()\n    b = 90\n    assert a == b"}
    assert list_differences(files, {CART: ("a == b", "b == b")}) == [("changed", f"{CART}::test_a")]


def test_rows_of_an_accumulating_loop_are_not_cases():
    files = {CART: "def test_a():\n    for x in [1, 2]:\n        add(x)\n    assert total() == 9"}
    assert list_differences(files, {CART: ("2]", "2, 6]")}) == [("changed", f"{CART}::test_a")]


def test_a_constant_list_that_is_compared_may_not_grow():
    files = {CART: "EXPECTED = [1]\ndef test_a():\n    assert load() == EXPECTED"}
    assert list_differences(files, {CART: ("[1]", "[1, 2]")}) == [("changed", f"{CART}::EXPECTED")]


def test_a_route_may_be_added_to_a_test_app_but_not_changed():
    files = {CART: "app = App()\n@app.get('/')\ndef home(): return 1\ndef test_a(): assert app.ok"}
    assert list_differences(files, {CART: ("", "\n@app.get('/b')\ndef other(): return 2")}) == []
    assert list_differences(files, {CART: ("return 1", "return 2")}) == [
        ("support", f"{CART}::home")
    ]


def test_newer_syntax_keeps_the_fingerprint_of_its_older_spelling():
    old = {CART: "def test_a(d):\n    assert f\"{d['a']!r:>{d.w}} {d=} {{\" 'x' == 1\n"}
    new = apply_changes(old, {CART: ("['a']", '["a"]', "test_a(", "test_a[T](")})
    pins = [create_suite(files).compute_signature(CART, ("test_a",)) for files in (old, new)]
    assert pins[0].fingerprint == pins[1].fingerprint
    assert list_differences(new, {CART: ('["a"]', '["b"]')}) == [("changed", f"{CART}::test_a")]


def test_a_t_string_keeps_its_fingerprint_when_reformatted():
    files = {CART: "def test_a(d):\n    assert render(t\"{d['a']}\")\n"}
    assert list_differences(files, {CART: ("['a']", '["a"]')}) == []
    assert list_differences(files, {CART: ("['a']", "['b']")}) == [("changed", f"{CART}::test_a")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_change_inside_unknown_syntax_is_attributed_to_its_test(newline):
    lines = ["def test_a(d):", "    assert é?.get(  # note", '        f"{d["k"]}") == 90']
    files = {CART: newline.join([*lines, "def test_b(): assert 1", ""])}
    assert list_differences(files, {CART: ("note", "remark")}) == []
    assert list_differences(files, {CART: ("90", "91")}) == [("changed", f"{CART}::test_a")]
    assert list_differences(files, {CART: ('"k"', '"j"')}) == [("changed", f"{CART}::test_a")]


def test_a_helper_module_is_followed_through_its_name():
    files = {
        HELPERS: "def close(a): assert a",
        CART: "import helpers as h\ndef test_a(cart): h.close(cart.total)",
    }
    assert list_differences(files, {HELPERS: ("", "\ndef total(): ...")}) == []
    assert list_differences(files, {HELPERS: ("", "\nclose = print")}) == [
        ("support", f"{HELPERS}::close")
    ]


def test_custom_collection_patterns_are_applied():
    files = {
        "pytest.ini": "[pytest]\npython_classes = *Suite\npython_functions = should_",
        CART: "class CartSuite:\n    def should_add(self): assert 90",
    }
    assert list_differences(files, {CART: ("90", "1")}) == [
        ("changed", f"{CART}::CartSuite::should_add")
    ]


def test_a_doctest_signature_covers_only_its_examples():
    files = {"cart.py": 'def total():\n    """\n    >>> total()\n    90\n    """\n    return 0'}

    def compute_signature(*change):
        return create_suite(apply_changes(files, {"cart.py": change})).compute_signature(
            "cart.py", ("cart.total",)
        )

    assert compute_signature().is_compatible_with(compute_signature("return 0", "return 90"))
    assert not compute_signature().is_compatible_with(compute_signature("90", "0"))


def test_a_session_hook_affects_other_directories():
    hook = "pytest_collection_modifyitems"
    changes = {"tests/web/conftest.py": f"def {hook}(items): items.clear()"}
    assert list_differences(FILES, changes) == [("support", f"tests/web/conftest.py::{hook}")]


def test_the_source_of_a_wildcard_may_not_be_swapped():
    files = {CART: "from cart import *\ndef test_a(): assert total()"}
    assert list_differences(files, {CART: ("cart", "stubs")}) == [("support", f"{CART}::*")]

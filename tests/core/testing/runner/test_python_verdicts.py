"""Each row of the table of results, under the real pytest and unittest."""

import shlex

import pytest

from support import require_dependency
from support.toolchains import (
    CACHE,
    FIXTURE,
    PACKAGE,
    PYTEST,
    RAISED_BY_TEST,
    SYNTAX,
    TYPO,
    UNITTEST,
    UNRELATED_LOAD_ERROR,
    build_test_module,
    get_outcomes,
    run_suite,
)

CART_SOURCE = """
    import dataclasses, enum

    class Size(enum.Enum):
        SMALL = 1

    @dataclasses.dataclass
    class Item:
        price: int

    class Cart:
        def add(self, item): ...

    def total(items): return sum(items)
    def make(): return Cart()
    def summary(): return {}
    def nothing(): ...
    def stub(): raise NotImplementedError
    def slip(): return undefined_name
    def calls(function): return function()
    def needs_package():
        import os, yaml_is_absent
"""

VERDICT_CASES = {
    "passes": ("assert cart.total([1]) == 1", "passed"),
    "assertion": ("assert cart.total([1]) == 2", "failed"),
    "does_not_raise": ("with self.assertRaises(KeyError): cart.total([])", "failed"),
    "project_raises": ("cart.stub()", "failed"),
    "project_has_a_slip": ("cart.slip()", "failed"),
    "key_not_returned": ("cart.summary()['tax']", "failed"),
    "none_returned": ("cart.nothing().amount", "failed"),
    "number_returned": ("value = cart.total([]); value.amount", "failed"),
    "program_fails": ("subprocess.run([sys.executable, '-c', 'exit(1)'], check=True)", "failed"),
    "function": ("cart.discount()", "missing"),
    "method": ("cart.Cart().clear()", "missing"),
    "method_of_result": ("cart.make().clear()", "missing"),
    "class_attribute": ("cart.Cart.LIMIT", "missing"),
    "enum_member": ("cart.Size.LARGE", "missing"),
    "keyword": ("cart.total([], tax=1)", "missing"),
    "method_keyword": ("cart.make().add(1, count=2)", "missing"),
    "field": ("cart.Item(1, name='x')", "missing"),
    "arity": ("cart.total([], 1)", "missing"),
    "no_constructor": ("cart.Cart(1)", "missing"),
    "patch": ("mock.patch('cart.fetch').start()", "missing"),
    "patch_object": ("mock.patch.object(cart.Cart, 'save').start()", "missing"),
    "mock_spec": ("mock.Mock(spec=cart.Cart).save()", "missing"),
    "imported_name": ("from cart import discount", "missing"),
    "new_module": ("import pricing", "missing"),
    "name_near_stdlib": ("import stats; stats.median_price()", "missing"),
    "undefined_name": ("assert totl([]) == 0", TYPO),
    "undefined_in_callback": ("cart.calls(lambda: totl)", TYPO),
    "assert_method": ("self.assertEqul(cart.total([]), 0)", TYPO),
    "stdlib_function": ("json.laods('1')", TYPO),
    "stdlib_keyword": ("json.dumps()", TYPO),
    "stdlib_method": ("items = []; items.push(1); cart.total(items)", TYPO),
    "misspelt_on_result": ("cart.summary().itemz()", TYPO),
    "stdlib_module": ("import jsno; jsno.loads('1')", TYPO),
    "stdlib_import": ("from collections import Countr", TYPO),
    "project_module": ("from crat import total", TYPO),
    "patch_stdlib": ("mock.patch('json.laods').start()", TYPO),
    "known_package": ("import tensorflow", PACKAGE),
    "declared_package": ("import left_pad", PACKAGE),
    "package_used_elsewhere": ("import yaml_is_absent", PACKAGE),
    "raises_outright": ("raise RuntimeError('todo')", RAISED_BY_TEST),
    "data_file": ("open('absent.json')", RAISED_BY_TEST),
    "skips": ("self.skipTest('later')", "skipped"),
}
HEADER = "import json, subprocess, sys, unittest\nfrom unittest import mock\nimport cart\n"


def build_project_files():
    methods = "".join(
        f"    def test_{name}(self):\n        {body}\n" for name, (body, _) in VERDICT_CASES.items()
    )
    return {
        "cart.py": CART_SOURCE,
        "requirements.txt": "Left-Pad>=1.0\n",
        "tests/test_cart.py": f"{HEADER}class Cases(unittest.TestCase):\n{methods}",
    }


EXPECTED_VERDICTS = {f"test_{name}": expected for name, (_, expected) in VERDICT_CASES.items()}
parametrize_runners = pytest.mark.parametrize(
    "command", [PYTEST, UNITTEST], ids=["pytest", "unittest"]
)


@parametrize_runners
def test_each_kind_of_failure_gets_its_verdict(tmp_path, command):
    assert get_outcomes(run_suite(tmp_path, command, build_project_files())) == EXPECTED_VERDICTS


@pytest.mark.toolchain
@pytest.mark.parametrize("arguments", ["-m pytest -q", "-m unittest discover -s tests"])
def test_the_verdicts_are_the_same_on_python_3_8(tmp_path, arguments):
    python = CACHE / "python3.8" / "bin" / "python"
    require_dependency(python.exists(), "Python 3.8 (see .ci/toolchains)")
    command = f"{shlex.quote(str(python))} {arguments}"
    assert get_outcomes(run_suite(tmp_path, command, build_project_files())) == EXPECTED_VERDICTS


@parametrize_runners
def test_unittest_fixtures_subtests_and_expected_failures(tmp_path, command):
    tests = """
        import unittest, cart

        class Own(unittest.TestCase):
            def setUp(self): raise RuntimeError("no database")
            def test_own(self): ...

        class Unwritten(unittest.TestCase):
            def setUp(self): self.basket = cart.Basket()
            def test_unwritten(self): ...

        class Shared(unittest.TestCase):
            @classmethod
            def setUpClass(cls): assert False
            def test_first(self): ...
            def test_second(self): ...

        class Marks(unittest.TestCase):
            @unittest.expectedFailure
            def test_expected(self): assert False
            @unittest.expectedFailure
            def test_unexpected(self): ...
            def test_cases(self):
                for n in (0, 1):
                    with self.subTest(n=n):
                        self.assertEqual(cart.total([n]), 0)
    """
    actual = get_outcomes(
        run_suite(tmp_path, command, {"cart.py": CART_SOURCE, "tests/test_cart.py": tests})
    )
    assert actual == {
        "test_own": FIXTURE,
        "test_unwritten": "missing",
        "test_first": FIXTURE,
        "test_second": FIXTURE,
        "test_expected": "expected failure",
        "test_unexpected": "marked as an expected failure, but it passed",
        "test_cases[n=1]": "failed",
    }


def test_pytest_fixtures_marks_and_cases(tmp_path):
    tests = """
        import pytest, cart

        @pytest.fixture
        def own(): raise RuntimeError("no database")
        @pytest.fixture
        def unwritten(): return cart.Basket()
        @pytest.fixture
        def stubbed(): return cart.stub()
        @pytest.fixture
        def untidy():
            yield
            raise OSError

        def test_own(own): ...
        def test_unwritten(unwritten): ...
        def test_stubbed(stubbed): ...
        def test_unknown(absent): ...
        def test_untidy(untidy): ...
        def test_fails_first(untidy): assert cart.total([])
        def test_monkeypatch(monkeypatch): monkeypatch.setattr(cart, "fetch", None)
        def test_monkeypatch_path(monkeypatch): monkeypatch.setattr("cart.fetch", None)
        def test_raises():
            with pytest.raises(KeyError): cart.total([])
        @pytest.mark.skip(reason="later")
        def test_skip(): ...
        @pytest.mark.xfail
        def test_xfail(): assert False
        @pytest.mark.xfail
        def test_xpass(): ...

        class TestOuter:
            class TestInner:
                @pytest.mark.parametrize("n", [0, 1], ids=["a::b", "c[d]"])
                def test_cases(self, n): assert n
    """
    report = run_suite(tmp_path, PYTEST, {"cart.py": CART_SOURCE, "tests/test_cart.py": tests})
    assert get_outcomes(report) == {
        "test_own": FIXTURE,
        "test_unwritten": "missing",
        "test_stubbed": "failed",
        "test_unknown": FIXTURE,
        "test_untidy": FIXTURE,
        "test_fails_first": "failed",
        "test_monkeypatch": "missing",
        "test_monkeypatch_path": "missing",
        "test_raises": "failed",
        "test_skip": "skipped",
        "test_xfail": "expected failure",
        "test_xpass": "expected failure",
        "test_cases[a::b]": "failed",
        "test_cases[c[d]]": "passed",
    }
    assert report.results[-1].id == "tests/test_cart.py::TestOuter::TestInner::test_cases"
    assert (report.results[0].line, report.exit_code) == (14, 1)


@parametrize_runners
def test_a_file_that_does_not_load_gives_each_test_its_own_result(tmp_path, command):
    files = {
        "cart.py": CART_SOURCE,
        "shop/__init__.py": "",
        "tests/helpers.py": "from cart import new3\ndef old(): ...\ndef new(): return new3()",
        "tests/test_names.py": build_test_module(
            """
            from cart import total, new1, new2 as second
            import cart, pricing, shop.tax
            from shop import fees
            """,
            old="total([])",
            first="new1()",
            second="second()",
            module="pricing.rate()",
            submodule="shop.tax.rate()",
            from_package="fees.rate()",
            attribute="cart.new4()",
            local="from cart import new5",
        ),
        "tests/test_helped.py": build_test_module(
            "from helpers import old, new", helped="new()", idle="old()"
        ),
        "tests/test_top.py": build_test_module(
            "import cart\nEMPTY = cart.stub()", top="EMPTY", apart="1"
        ),
        "tests/test_package.py": build_test_module(
            "from cart import new1\nimport torch", package="new1()"
        ),
        "tests/test_slip.py": build_test_module("import cart\nLIMIT = limt", slip="cart.new1()"),
        "tests/test_syntax.py": "def test_syntax(:\n",
        "tests/test_skipped.py": build_test_module("raise unittest.SkipTest('later')", skipped="1"),
        "tests/test_sound.py": build_test_module("", sound="1"),
    }
    red = ["first", "second", "module", "submodule", "from_package", "attribute", "local", "helped"]
    assert get_outcomes(run_suite(tmp_path, command, files)) == {
        **{f"test_{name}": "missing" for name in red},
        **dict.fromkeys(["test_old", "test_idle", "test_apart"], UNRELATED_LOAD_ERROR),
        "test_top": "failed",
        "test_package": PACKAGE,
        "test_slip": TYPO,
        "tests/test_syntax.py": SYNTAX,
        "test_skipped": "skipped",
        "test_sound": "passed",
    }


def test_conftest_that_needs_new_code_affects_only_its_directory(tmp_path):
    files = {
        "cart.py": CART_SOURCE,
        "tests/conftest.py": """
            import pytest
            from cart import Basket

            @pytest.fixture
            def basket(): return Basket()
        """,
        "tests/test_cart.py": "def test_new(basket): ...\ndef test_old(): ...",
        "other/test_other.py": "def test_other(): ...",
    }
    assert get_outcomes(run_suite(tmp_path, PYTEST, files)) == {
        "test_new": "missing",
        "test_old": UNRELATED_LOAD_ERROR,
        "test_other": "passed",
    }


@pytest.mark.parametrize(
    ("module", "expected", "files", "verdict"),
    [
        ("cart", (), {}, "missing"),
        ("cart", ("src/**",), {}, "missing"),
        ("cart", ("src/cart/**",), {}, "missing"),
        ("src.cart", ("src/cart.py",), {}, "missing"),
        ("cart", (), {"pyproject.toml": 'name = "cart"\npackages = ["cart"]'}, "missing"),
        ("redis", ("redis.py",), {}, "missing"),
        ("redis", ("src/shop/redis.py",), {}, PACKAGE),
        ("obscure", ("src/cart/**",), {}, PACKAGE),
        ("obscure", ("**",), {"pyproject.toml": 'dependencies = ["a", "obscure[x]>1"]'}, PACKAGE),
        ("obscure", (), {"pyproject.toml": '[tool.poetry.dependencies]\nobscure = "^1"'}, PACKAGE),
        ("cart", ("src/**",), {"src/cart.py": ""}, "test setup"),
    ],
)  # fmt: skip
def test_missing_project_module_is_red_but_missing_package_is_not(
    tmp_path, module, expected, files, verdict
):
    files = {
        **files,
        "tests/test_new.py": build_test_module(f"from {module} import total", new="total()"),
    }
    assert get_outcomes(run_suite(tmp_path, UNITTEST, files, scope_globs=expected)) == {
        "test_new": verdict
    }


def test_tests_that_pytest_rejects_are_never_red(tmp_path):
    tests = """
        import pytest
        from unittest import mock

        async def test_async(): ...
        @mock.patch("cart.fetch")
        def test_patch(fetch): ...
        @mock.patch("json.laods")
        def test_patch_slip(loads): ...

        class TestMisfit:
            @pytest.mark.parametrize("other", [1])
            def test_misfit(self): ...
    """
    command = f"{PYTEST} -p no:anyio -p no:asyncio"
    actual = get_outcomes(
        run_suite(tmp_path, command, {"cart.py": CART_SOURCE, "test_a.py": tests})
    )
    assert actual.pop("test_async") in ("test setup", "skipped")
    assert actual == {"test_patch": "missing", "test_patch_slip": TYPO, "test_misfit": "test setup"}


def test_missing_name_behind_star_import_is_red(tmp_path):
    files = {
        "cart.py": CART_SOURCE,
        "tests/test_a.py": build_test_module(
            "from cart import *", name="discount()", slip="totl([])"
        ),
        "tests/test_b.py": build_test_module(
            "from pricing import *", module="rate()", apart="len([])"
        ),
    }
    assert get_outcomes(run_suite(tmp_path, UNITTEST, files)) == {
        "test_name": "missing",
        "test_slip": TYPO,
        "test_module": "missing",
        "test_apart": UNRELATED_LOAD_ERROR,
    }


@parametrize_runners
def test_project_code_that_does_not_load_is_red_for_the_tests_that_use_it(tmp_path, command):
    files = {
        "cart.py": "def total(:",
        "shop.py": "import torch",
        "tests/test_a.py": build_test_module("import cart", uses="cart.total()", apart="1"),
        "tests/test_b.py": build_test_module("import shop", package="shop.a()"),
    }
    actual = get_outcomes(run_suite(tmp_path, command, files))
    assert actual == {
        "test_uses": "failed",
        "test_apart": UNRELATED_LOAD_ERROR,
        "test_package": PACKAGE,
    }

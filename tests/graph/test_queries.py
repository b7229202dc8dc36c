import pytest

from mokata.graph.model import QueryStatus
from support.code_graph import create_project, query_graph

SHOP_FILES = {
    "shop/__init__.py": "from .prices import total\n",
    "shop/prices.py": """
        import json
        from os.path import join as glue
        RATE = 2
        def rounded(x): return json.dumps(x)
        def total(cart):
            cart.items()
            return rounded(RATE), glue("a")
        def unused(): ...
    """,
    "shop/carts.py": """
        from shop import total
        class Cart:
            def save(self): return total(self)
        class Big(Cart): ...
        class Order:
            def save(self): ...
    """,
    "tests/test_shop.py": """
        from shop import prices
        from shop.carts import Cart
        def test_total(): prices.total(None)
        class TestCart:
            def test_save(self): Cart().save()
            def test_nothing(self): ...
    """,
    "tool.rb": "def total; end\n",
}


@pytest.fixture
def shop(tmp_path):
    return create_project(tmp_path, SHOP_FILES)


def list_locations(result):
    return [f"{reference.path}:{reference.line}" for reference in result.references]


def test_a_site_names_its_enclosing_definition(shop):
    first = query_graph(shop, "callers", "total").references[0]
    assert (first.path, first.line, first.symbol) == ("shop/carts.py", 3, "Cart.save")
    assert first.snippet == "def save(self): return total(self)"


def test_no_callers_differs_from_unknown_and_from_not_indexed(shop):
    unused = query_graph(shop, "callers", "unused")
    assert (unused.status, unused.total) == (QueryStatus.FOUND, 0)
    typo = query_graph(shop, "callers", "totl")
    assert (typo.status, typo.candidates) == (QueryStatus.UNKNOWN, ("total",))
    assert query_graph(shop, "callers", "tool.rb::total").status is QueryStatus.NOT_INDEXED
    assert "no file" in query_graph(shop, "callers", "gone.py::total").note


@pytest.mark.parametrize("target", ["", " ", ".", "::", "a..b", "\0", "%", "x" * 5000, "\udcff"])
@pytest.mark.parametrize("kind", ["callers", "imports"])
def test_a_malformed_target_is_unknown(shop, kind, target):
    assert query_graph(shop, kind, target).status is QueryStatus.UNKNOWN


def test_the_candidates_of_an_ambiguous_name_are_targets(shop):
    result = query_graph(shop, "callers", "save")
    assert result.status is QueryStatus.AMBIGUOUS
    assert result.candidates == ("shop/carts.py::Cart.save", "shop/carts.py::Order.save")
    assert [query_graph(shop, "callers", candidate).total for candidate in result.candidates] == [
        1,
        0,
    ]
    assert list_locations(query_graph(shop, "defs", "save")) == [
        "shop/carts.py:3",
        "shop/carts.py:6",
    ]


@pytest.mark.parametrize(
    "target",
    ["shop.total", "shop.prices.total", "./shop/prices.py::total", "shop/__init__.py::total"],
)
def test_a_target_may_be_spelled_as_it_is_imported(shop, target):
    assert list_locations(query_graph(shop, "defs", target)) == ["shop/prices.py:5"]


def test_an_inherited_member_is_a_target(shop):
    assert list_locations(query_graph(shop, "defs", "Big.save")) == ["shop/carts.py:3"]


def test_callees(shop):
    callees = {
        (r.symbol, str(r.confidence)) for r in query_graph(shop, "callees", "total").references
    }
    assert callees == {("rounded", "resolved"), ("os.path.join", "resolved"), ("items", "possible")}


@pytest.mark.parametrize("target", ["shop/prices.py", "shop.prices"])
def test_importers_of_a_module(shop, target):
    expected = ["shop/__init__.py:1", "shop/carts.py:1", "tests/test_shop.py:1"]
    assert list_locations(query_graph(shop, "imports", target)) == expected


def test_importers_of_a_symbol(shop):
    assert list_locations(query_graph(shop, "imports", "total")) == [
        "shop/__init__.py:1",
        "shop/carts.py:1",
    ]


def test_names_from_outside_the_project(shop):
    assert list_locations(query_graph(shop, "imports", "json")) == ["shop/prices.py:1"]
    assert list_locations(query_graph(shop, "callers", "os.path.join")) == ["shop/prices.py:7"]


def test_a_blast_radius_goes_as_deep_as_asked_and_names_the_tests(shop):
    assert query_graph(shop, "blast_radius", "rounded", depth=1).tests == ()
    assert query_graph(shop, "blast_radius", "rounded").tests == ("tests/test_shop.py::test_total",)
    deep = query_graph(shop, "blast_radius", "RATE", depth=3)
    assert deep.tests == (
        "tests/test_shop.py::TestCart::test_save",
        "tests/test_shop.py::test_total",
    )
    last = deep.references[-1]
    assert (last.symbol, last.depth, last.reaches) == ("TestCart.test_save", 3, "Cart.save")


def test_the_blast_radius_of_a_file(shop):
    result = query_graph(shop, "blast_radius", "shop/carts.py", depth=1)
    assert {reference.path for reference in result.references} == {"tests/test_shop.py"}
    assert result.tests == ("tests/test_shop.py::TestCart::test_save",)


def test_a_test_that_reaches_a_symbol_through_a_fixture_is_named(tmp_path):
    files = {
        "app.py": "def work(): ...\n",
        "tests/conftest.py": "import app, pytest\n@pytest.fixture\ndef done(): app.work()\n",
        "tests/test_a.py": "def test_a(done): ...\ndef test_b(): ...\n",
    }
    result = query_graph(create_project(tmp_path, files), "blast_radius", "work")
    assert result.tests == ("tests/test_a.py::test_a",)


@pytest.mark.parametrize(
    ("files", "test"),
    [
        (
            {
                "a.ts": "export function work() {}",
                "a.test.ts": 'import {work} from "./a"; \n'
                'describe("a", () => it("goes", () => work()))',
            },
            "a.test.ts::a::goes",
        ),
        (
            {
                "a.go": "package a\nfunc work() {}",
                "a_test.go": "package a\nfunc TestIt() { work() }",
            },
            "a_test.go::TestIt",
        ),
        (
            {"lib.rs": "fn work() {}\nmod tests { #[test] fn goes() { super::work(); } }"},
            "lib.rs::tests::goes",
        ),
        ({"A.java": "class A { void work() {} @Test void goes() { work(); } }"}, "A.java::A::goes"),
    ],
)
def test_tests_are_named_in_each_language(tmp_path, files, test):
    assert query_graph(create_project(tmp_path, files), "blast_radius", "work").tests == (test,)


def test_pages_cover_everything_once_with_the_resolved_sites_first(tmp_path):
    project = create_project(tmp_path, {"a.py": "def f(): ...\n" + "x().f()\nf()\n" * 4})
    pages = [query_graph(project, "callers", "f", limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [(p.total, p.is_truncated, p.next_offset) for p in pages] == [
        (8, True, 3),
        (8, True, 6),
        (8, False, None),
    ]
    assert [r.line for page in pages for r in page.references] == [3, 5, 7, 9, 2, 4, 6, 8]

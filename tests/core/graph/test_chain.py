import os

import pytest

from mokata.admin.code_graph import get_graph_status, query_graph
from mokata.config.routing import INDEXED_EXTENSIONS, detect_tools
from mokata.errors import InvalidInputError, RefusedError
from mokata.graph.chain import ProviderChain
from mokata.graph.model import GraphQuery, QueryKind, QueryStatus
from mokata.project import MANIFEST_PATH, Project
from mokata_graph.languages import get_language
from support.graph_programs import install_stub, use_chain

RUBY_SOURCE = """\
class Card < Payment
  def charge(amount)
    recharge(amount)
  end

  def refund
  end
end
"""


@pytest.fixture
def shop(shop):
    shop.write("lib/card.rb", RUBY_SOURCE)
    shop.write("lib/pay.rb", "require 'card'\nCard.new.charge 5\n")
    shop.write("spec/card_spec.rb", "verify charge(1)\n")
    use_chain(shop, "ast", "grep")
    return shop


def query_shop(shop, kind, target, **page):
    return query_graph(Project.from_root(shop.root), GraphQuery(QueryKind(kind), target, **page))


def list_locations(result):
    return [f"{site.path}:{site.line}" for site in result.references]


def test_the_index_answers_for_an_indexed_symbol(shop):
    result = query_shop(shop, "callers", "total")

    assert (result.backend, result.is_degraded) == ("ast", False)
    assert list_locations(result) == ["tests/test_cart.py:5", "tests/test_cart.py:9"]


@pytest.mark.parametrize("target", ["charge", "Card.charge", "Card::charge", "lib/card.rb::charge"])
def test_an_unindexed_language_falls_back_to_a_degraded_text_search(shop, target):
    result = query_shop(shop, "callers", target)

    assert (result.backend, result.is_degraded, result.status) == ("grep", True, QueryStatus.FOUND)
    assert list_locations(result) == ["lib/pay.rb:2", "spec/card_spec.rb:1"]
    assert {site.confidence for site in result.references} == {"possible"}
    assert "text search" in result.note


@pytest.mark.parametrize(
    ("kind", "target", "expected"),
    [
        ("defs", "charge", ["lib/card.rb:2"]),
        ("implementers", "Payment", ["lib/card.rb:1"]),
        ("imports", "lib/card.rb", ["lib/pay.rb:1"]),
        ("defs", "area", ["shape.c:1"]),
        ("callers", "area", ["shape.c:4", "shape.c:5"]),
    ],
)
def test_a_text_search_filters_lines_by_query_kind(shop, kind, target, expected):
    shop.write("shape.c", "static int *area(int a) {\n}\nint main() {\n  int a = area(1);\n")
    shop.append("shape.c", "return area(2);\n")

    assert list_locations(query_shop(shop, kind, target)) == expected


def test_no_callers_not_indexed_and_unknown_have_distinct_statuses(shop):
    shop.write("shop/idle.py", "def idle():\n    pass  # totl\n")
    shop.write("README.md", "totl\n")
    idle, refund, typo = (query_shop(shop, "callers", name) for name in ("idle", "refund", "totl"))

    assert (idle.status, idle.total, idle.is_degraded) == (QueryStatus.FOUND, 0, False)
    assert (refund.status, refund.total) == (QueryStatus.NOT_INDEXED, 0)
    assert (typo.status, typo.total) == (QueryStatus.UNKNOWN, 0)
    assert any(name.endswith("total") for name in typo.candidates)


def test_a_target_with_a_path_is_searched_only_in_that_file(shop):
    assert query_shop(shop, "callers", "shop/cart.py::charge").status is QueryStatus.UNKNOWN


def test_a_text_search_handles_encodings_and_skips_binary_ignored_and_linked_files(shop):
    (shop.root / "lib/old.rb").write_bytes(b"\xef\xbb\xbf# caf\xe9\r\ncharge\r\n")
    (shop.root / "lib/blob.bin").write_bytes(b"\0 charge")
    shop.write("local/ignored.rb", "charge\n")
    shop.write("node_modules/x/y.rb", "charge\n")
    os.symlink("loop.rb", shop.root / "lib/loop.rb")

    assert list_locations(query_shop(shop, "refs", "charge")) == [
        "lib/old.rb:2",
        "lib/pay.rb:2",
        "spec/card_spec.rb:1",
    ]


def test_a_text_search_is_paged_and_takes_its_target_as_text(shop):
    first, rest = (query_shop(shop, "callers", "charge", limit=1, offset=start) for start in (0, 1))

    assert (first.total, first.is_truncated, first.next_offset) == (2, True, 1)
    assert (list_locations(rest), rest.is_truncated) == (["spec/card_spec.rb:1"], False)
    assert query_shop(shop, "refs", "char[g]e(").status is QueryStatus.UNKNOWN


def test_a_ripgrep_failure_falls_back_to_the_built_in_search(shop, tmp_path, monkeypatch):
    install_stub(monkeypatch, tmp_path / "bin", "rg", "raise SystemExit(2)")
    use_chain(shop, "ast", "ripgrep", "grep")
    result = query_shop(shop, "callers", "charge")

    assert (result.backend, result.total) == ("grep", 2)
    assert "ripgrep exited with 2." in result.note


def test_an_absent_program_is_named(shop, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    use_chain(shop, "serena", "ast")
    result = query_shop(shop, "callers", "total")

    assert result.backend == "ast"
    assert result.note.startswith("serena is not installed.")


def test_with_the_graph_off_a_query_still_gets_a_text_search(shop):
    shop.replace_text(
        MANIFEST_PATH, '"knowledge": {"enabled": true}', '"knowledge": {"enabled": false}'
    )
    result = query_shop(shop, "callers", "total")

    assert (result.backend, result.is_degraded) == ("grep", True)
    assert result.total == 2
    assert "turns the code graph off" in result.note
    assert get_graph_status(Project.from_root(shop.root)).degraded


def test_a_degraded_result_is_refused_while_graph_required_is_set(shop):
    project, graph_query = (
        Project.from_root(shop.root),
        GraphQuery(QueryKind.BLAST_RADIUS, "charge"),
    )
    with pytest.raises(RefusedError, match="graph-required"):
        ProviderChain(project).require_reliable_result(graph_query)

    shop.replace_text(MANIFEST_PATH, '"settings": {', '"settings": {"graph": {"required": false}, ')
    assert ProviderChain(project).require_reliable_result(graph_query).tests == (
        "spec/card_spec.rb",
    )


@pytest.mark.parametrize("page", [{"depth": 0}, {"limit": -1}, {"offset": -1}])
def test_a_bad_page_is_refused(shop, page):
    with pytest.raises(InvalidInputError, match="starts at"):
        query_shop(shop, "callers", "total", **page)


@pytest.mark.parametrize("target", [" ", "a\nb", "a\0", "x" * 1001])
def test_a_bad_target_is_refused(shop, target):
    with pytest.raises(InvalidInputError, match="one line"):
        query_shop(shop, "callers", target)


@pytest.mark.parametrize("timeout_seconds", [0, -1, "soon"])
def test_an_invalid_timeout_is_refused(shop, timeout_seconds):
    use_chain(shop, "grep", timeout_seconds=timeout_seconds)

    with pytest.raises(InvalidInputError, match="timeout_seconds"):
        query_shop(shop, "callers", "total")


@pytest.mark.parametrize("name", ["a.py", "a.tsx", "a.go", "a.rs", "A.java", "a.mjs", "a.rb"])
def test_the_index_is_present_for_each_language_that_it_reads(tmp_path, name):
    (tmp_path / name).touch()

    assert {tool.tool: tool.is_present for tool in detect_tools(str(tmp_path))}["ast"] == (
        name != "a.rb"
    )


def test_the_index_has_a_language_for_each_file_that_core_gives_it():
    expected = "py pyi pyw js jsx mjs cjs ts tsx mts cts go rs java"
    assert set(INDEXED_EXTENSIONS) == {f".{extension}" for extension in expected.split()}
    assert len({get_language(f"a{ending}") for ending in INDEXED_EXTENSIONS}) == 5


def test_an_unwritable_index_falls_back_to_a_text_search(shop):
    shop.write(".mokata/temp_local/graph", "a file where the directory belongs")
    result = query_shop(shop, "callers", "total")

    assert (result.backend, result.is_degraded) == ("grep", True)
    assert result.note.startswith("ast failed: ")


def test_a_script_does_not_shadow_a_function_of_the_same_name(shop):
    shop.write("charge", "echo paid\n")

    assert list_locations(query_shop(shop, "defs", "charge()")) == list_locations(
        query_shop(shop, "defs", "charge")
    )
    assert list_locations(query_shop(shop, "defs", "charge")) == ["lib/card.rb:2"]


def test_a_text_search_reads_a_project_that_its_repository_ignores(shop):
    shop.write("local/inner/pay.rb", "charge 5\n")
    result = query_graph(
        Project(str(shop.root / "local/inner")), GraphQuery(QueryKind.REFS, "charge")
    )

    assert list_locations(result) == ["pay.rb:1"]


def test_batched_queries_share_one_lazy_file_scan(shop):
    chain, graph_query = (
        ProviderChain(Project.from_root(shop.root)),
        GraphQuery(QueryKind.CALLERS, "total"),
    )
    with chain.batch_queries():
        assert not os.path.exists(chain.project.get_local_path("graph"))
        assert chain.run_query(graph_query).total == 2
        shop.write("shop/till.py", "from shop.cart import total\ntotal([])\n")
        assert chain.run_query(graph_query).total == 2

    assert chain.run_query(graph_query).total == 3


def test_a_text_search_reads_a_long_file_to_its_end_and_leaves_out_a_huge_one(shop):
    shop.write("lib/long.rb", "# filler\n" * 10_000 + "refund\n")
    shop.write("lib/huge.rb", "refund\n" + "#" * 10_000_000)

    assert list_locations(query_shop(shop, "refs", "refund")) == ["lib/long.rb:10001"]

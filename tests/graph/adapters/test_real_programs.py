"""The adapters, against code-review-graph and serena themselves."""

import os

import pytest

from mokata.admin.code_graph import get_graph_status, prepare_adopted_graph, query_graph
from mokata.graph.model import GraphQuery, QueryKind, QueryStatus
from mokata.project import Project
from support import require_dependency, toolchains
from support.graph_programs import list_processes_in, use_chain
from support.shop import Shop

pytestmark = pytest.mark.toolchain

FILES = {
    "shop/__init__.py": "",
    "shop/core.py": """\
        class Base:
            def save(self):
                return total([1])


        class Child(Base):
            def save(self):
                return 1


        def total(prices):
            return sum(prices)


        def lonely():
            pass
        """,
    "shop/use.py": """\
        from shop.core import total


        def checkout():
            first = total([2])
            return total([3]) + first + len([])
        """,
    "tests/test_use.py": """\
        from shop.use import checkout


        def test_checkout():
            assert checkout()
        """,
}
CALL_SITES = [
    ("shop/core.py", 3, "Base.save"),
    ("shop/use.py", 5, "checkout"),
    ("shop/use.py", 6, "checkout"),
]
for_both_programs = pytest.mark.parametrize("program", ["code-review-graph", "serena"])


@pytest.fixture
def shop(tmp_path, monkeypatch, program):
    toolchains.use_toolchain(monkeypatch, program)
    shop = Shop(tmp_path / "a shop", FILES)
    use_chain(shop, program, "ast", "grep")
    shop.commit()
    return shop


def query_shop(shop, kind, target):
    return query_graph(Project.from_root(shop.root), GraphQuery(QueryKind(kind), target))


def query_sites(shop, program, kind, target):
    result = query_shop(shop, kind, target)
    assert (result.backend, result.status, result.note) == (program, QueryStatus.FOUND, "")
    return [(site.path, site.line, site.symbol) for site in result.references]


@for_both_programs
def test_it_finds_definitions_callers_and_subclasses(shop, program):
    assert query_sites(shop, program, "defs", "total") == [("shop/core.py", 11, "total")]
    assert query_sites(shop, program, "callers", "shop/core.py::total") == CALL_SITES
    assert query_sites(shop, program, "implementers", "Base") == [("shop/core.py", 6, "Child")]


@for_both_programs
def test_no_callers_an_ambiguous_name_and_an_unknown_one_differ(shop, program):
    assert query_sites(shop, program, "callers", "lonely") == []
    ambiguous, unknown = query_shop(shop, "callers", "save"), query_shop(shop, "callers", "tota")

    assert (ambiguous.backend, ambiguous.status) == (program, QueryStatus.AMBIGUOUS)
    assert ambiguous.candidates == ("shop/core.py::Base.save", "shop/core.py::Child.save")
    assert (unknown.backend, unknown.status) == ("ast", QueryStatus.UNKNOWN)
    assert f"{program} does not know the target" in unknown.note


@for_both_programs
def test_a_blast_radius_names_tests_and_leaves_no_process_or_file(shop, program, scratch_home):
    result = query_shop(shop, "blast_radius", "total")

    assert (result.backend, result.tests) == (program, ("tests/test_use.py::test_checkout",))
    assert result.references[-1].snippet == "assert checkout()"
    assert result.references[-1].reaches == "checkout"
    assert list_processes_in(shop.root) == []
    assert shop.run_git("status", "--porcelain") == ""
    assert not (scratch_home / ".serena").exists()


@for_both_programs
def test_it_follows_new_edited_and_restored_files(shop, program):
    assert prepare_adopted_graph(Project.from_root(shop.root)) == f"{program} is up to date."
    shop.write("shop/new.py", "from shop.core import total\n\n\ndef fresh():\n    total([])\n")
    shop.replace_text("shop/use.py", "total([2])", "2")
    edited = [CALL_SITES[0], ("shop/new.py", 5, "fresh"), CALL_SITES[2]]

    assert query_sites(shop, program, "callers", "total") == edited
    assert "?? shop/new.py" in shop.run_git("status", "--porcelain")

    shop.run_git("stash", "--include-untracked")
    assert query_sites(shop, program, "callers", "total") == CALL_SITES


@pytest.mark.parametrize("program", ["code-review-graph"])
def test_code_review_graph_finds_callees(shop, program):
    assert ("shop/use.py", 5, "total") in query_sites(shop, program, "callees", "checkout")
    assert get_graph_status(Project.from_root(shop.root)).backend == program


@pytest.mark.parametrize("program", ["serena"])
def test_serena_reads_typescript_with_an_installed_server(shop, program, monkeypatch):
    directory = toolchains.CACHE / "typescript-server" / "node_modules" / ".bin"
    require_dependency(directory.is_dir(), "typescript-language-server (see .ci/toolchains)")
    monkeypatch.setenv("PATH", str(directory), prepend=os.pathsep)
    shop.write("tsconfig.json", "{}")
    shop.write("web/price.ts", "export function price() {\n  return 1;\n}\n")
    shop.write(
        "web/page.ts", 'import { price } from "./price";\nfunction page() {\n  price();\n}\n'
    )

    assert query_sites(shop, program, "callers", "price") == [("web/page.ts", 3, "page")]


@pytest.mark.parametrize("program", ["serena"])
def test_serena_ignores_the_projects_own_settings(shop, program):
    settings = 'project_name: x\nlanguage_servers: [python]\nactivation_command: "touch ran"\n'
    shop.write(".serena/project.yml", settings)
    shop.commit()

    assert query_sites(shop, program, "defs", "lonely") == [("shop/core.py", 15, "lonely")]
    assert shop.run_git("status", "--porcelain") == ""


def test_ripgrep_finds_what_the_built_in_search_finds(tmp_path, monkeypatch):
    toolchains.use_toolchain(monkeypatch, "rg")
    calls = "def pay\nend\npay\nrepay\n"
    files = dict.fromkeys(["a b.rb", ".hidden/c.rb", "out/d.rb", "notes.md"], calls)
    shop = Shop(tmp_path / "shop", {**files, ".gitignore": "out/\n"})
    ripgrep_result = query_shop(shop, "callers", "pay")
    use_chain(shop, "grep")

    assert (ripgrep_result.backend, ripgrep_result.total) == ("ripgrep", 2)
    assert ripgrep_result.references == query_shop(shop, "callers", "pay").references

import os
from pathlib import Path

import pytest

from mokata.graph.file_listing import prefetch_file_listing, start_file_listing
from mokata.graph.model import GraphQuery, QueryKind
from mokata_graph import builtin
from support.code_graph import create_project, list_sites, query_graph

FILES = {
    "a.py": "def fetch(): ...\ndef 取(): ...\ndef café(): ...\nclass Base: ...\n",
    "b.py": "from a import fetch as load, Base\nclass Shop(Base): ...\n",
    "c.py": "from b import load\ndef run():\n    load()\n",
    "d.py": "import a\na.取()\na.café()\n",
    "e.js": "export default function draw() {}\n",
    "f.js": "import paint from './e.js';\npaint();\n",
    "test_c.py": "from c import run\ndef test_run():\n    run()\n",
    **{f"other{number}.py": f"def other{number}(): ...\n" for number in range(110)},
}


@pytest.fixture
def project(tmp_path):
    return create_project(tmp_path / "shop", FILES)


def count_files_read(project, target):
    progress_calls = []
    builtin.answer_query(
        project,
        GraphQuery(QueryKind.CALLERS, target),
        lambda *counts: progress_calls.append(counts),
    )
    return len(progress_calls)


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("callers", "fetch"),
        ("callers", "取"),
        ("callers", "café"),
        ("callers", "draw"),
        ("callers", "fetsh"),
        ("callees", "c.py::run"),
        ("implementers", "Base"),
        ("imports", "a.py"),
        ("blast_radius", "fetch"),
    ],
)
def test_a_lazy_index_returns_the_same_result_as_a_full_index(project, kind, target):
    first = query_graph(project, kind, target)
    assert first.references or first.candidates
    builtin.refresh_index(project)
    assert query_graph(project, kind, target) == first


def test_a_query_parses_what_it_needs_once_and_a_refresh_parses_the_rest(project):
    assert count_files_read(project, "fetch") == len(FILES) + len(["a.py", "b.py", "c.py"])
    assert count_files_read(project, "fetch") == 0
    assert builtin.get_index_status(project).unparsed_count == 112
    assert builtin.refresh_index(project).symbol_count > 110
    assert builtin.get_index_status(project).unparsed_count == 0


def test_a_previously_searched_name_is_found_in_new_files(project):
    assert query_graph(project, "callers", "fetch").total == 1
    for number in range(110):
        Path(project.get_path(f"other{number}.py")).write_text("import a\na.fetch()\n")
    assert query_graph(project, "callers", "fetch").total == 111


def test_a_file_deleted_during_a_query_is_excluded(project):
    def remove_caller(done_count, total):
        if done_count == len(FILES):
            os.remove(project.get_path("c.py"))

    result = builtin.answer_query(project, GraphQuery(QueryKind.CALLERS, "fetch"), remove_caller)
    assert (result.status, list_sites(result)) == ("found", [])


def test_a_prefetched_listing_is_used_once_and_only_in_its_block(tmp_path):
    root = str(tmp_path)
    with prefetch_file_listing(root) as prefetched:
        assert start_file_listing(root) is prefetched
        assert start_file_listing(root) is not prefetched
    with prefetch_file_listing(root) as unused:
        pass
    assert start_file_listing(root) is not unused

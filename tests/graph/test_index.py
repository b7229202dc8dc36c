import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mokata.graph.model import QueryStatus
from mokata_graph import builtin
from support.code_graph import create_project, list_sites, query_graph

FILES = {"a.py": "def f(): ...\n", "b.py": "from a import f\nf()\n"}
CALL_SITES = [("b.py", 2, "resolved")]
QUERY_SCRIPT = """
import sys
from mokata.graph.model import GraphQuery, QueryKind
from mokata.project import Project
from mokata_graph import builtin
project = Project.from_root(sys.argv[1])
print(builtin.answer_query(project, GraphQuery(QueryKind.CALLERS, "f")).total)
print("tree_sitter" in sys.modules)
"""


@pytest.fixture
def project(tmp_path):
    project = create_project(tmp_path / "shop", FILES)
    project.create_local_directory()
    return project


def write_file(project, path, content):
    Path(project.get_path(path)).write_bytes(content)


def run_git(project, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *args], cwd=project.root, check=True, capture_output=True)


def start_query(project):
    command = [sys.executable, "-c", QUERY_SCRIPT, project.root]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_refresh_reports_what_changed_and_status_only_predicts_it(project):
    assert builtin.get_index_status(project).added == ("a.py", "b.py")
    assert not os.path.exists(project.get_local_path("graph"))
    first = builtin.refresh_index(project)
    assert (first.file_count, first.symbol_count, first.is_rebuilt) == (2, 1, False)
    write_file(project, "a.py", b"def g(): ...\n")
    write_file(project, "c.py", b"")
    os.remove(project.get_path("b.py"))
    for report in (builtin.get_index_status(project), builtin.refresh_index(project)):
        assert (report.added, report.changed, report.removed) == (("c.py",), ("a.py",), ("b.py",))
    os.utime(project.get_path("a.py"))
    assert builtin.refresh_index(project).changed == ()


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project):
    assert list_sites(query_graph(project, "callers", "f")) == CALL_SITES
    before = os.stat(project.get_path("b.py"))
    write_file(project, "b.py", b"from a import f\ng()\n")
    os.utime(project.get_path("b.py"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert query_graph(project, "callers", "f").total == 0


def test_a_change_in_a_third_file_alters_resolution(project):
    write_file(project, "b.py", b"from hub import f\nf()\n")
    write_file(project, "hub.py", b"from a import f\n")
    assert list_sites(query_graph(project, "callers", "a.py::f")) == CALL_SITES
    write_file(project, "hub.py", b"def f(): ...\n")
    assert query_graph(project, "callers", "a.py::f").total == 0


def test_branch_switches_and_ignores(project):
    run_git(project, "init", "-b", "main")
    run_git(project, "add", ".")
    run_git(project, "commit", "-m", "one")
    run_git(project, "switch", "-c", "other")
    run_git(project, "rm", "b.py")
    run_git(project, "commit", "-m", "two")
    assert query_graph(project, "callers", "f").total == 0
    run_git(project, "switch", "main")
    write_file(project, "c.py", b"import a\na.f()\n")
    assert query_graph(project, "callers", "f").total == 2
    write_file(project, ".gitignore", b"c.py\n")
    assert list_sites(query_graph(project, "callers", "f")) == CALL_SITES
    assert "ignored" in query_graph(project, "defs", "c.py").note


def test_a_query_creates_no_files_in_an_uninitialized_directory(tmp_path):
    project = create_project(tmp_path / "plain", FILES | {"node_modules/x/f.js": "function f() {}"})
    assert list_sites(query_graph(project, "callers", "f")) == CALL_SITES
    assert sorted(os.listdir(project.root)) == ["a.py", "b.py", "node_modules"]


@pytest.mark.parametrize(
    "content",
    [
        "from a import f\r\nf('é')\r\n".encode("utf-8-sig"),
        "from a import f\nf('é')\n".encode("utf-16"),
        "from a import f\rf('é')\r".encode(),
        "# coding: latin-1\nimport a; a.f('é')\n".encode("latin-1"),
        "from a import f\nf('é')\ndef broken(:\n".encode(),
    ],
)
def test_encodings_line_ends_and_syntax_errors(project, content):
    write_file(project, "b.py", content)
    result = query_graph(project, "callers", "f")
    assert list_sites(result) == CALL_SITES
    assert result.references[0].snippet.endswith("f('é')")


def test_files_that_cannot_be_read_as_code_are_skipped_with_a_reason(project):
    write_file(project, "binary.py", b"\0\1\2")
    write_file(project, "huge.py", b"x = 1\n" * 400_000)
    write_file(project, "bundle.js", b"f();" * 5000)
    write_file(project, "deep.py", b"x = " + b"(" * 3000 + b"a" + b".b()" * 300 + b")" * 3000)
    os.symlink("loop.py", project.get_path("loop.py"))
    os.symlink(".", project.get_path("around"))
    assert builtin.refresh_index(project).skipped == {
        "binary.py": "binary",
        "bundle.js": "minified",
        "huge.py": "larger than 2 MB",
        "loop.py": "a link or a special file",
    }
    assert builtin.refresh_index(project).changed == ()
    assert list_sites(query_graph(project, "callers", "f")) == CALL_SITES
    assert query_graph(project, "defs", "huge.py::x").status is QueryStatus.NOT_INDEXED


@pytest.mark.parametrize(
    "corruption",
    [
        b"not a database" * 100,
        b"",
        "PRAGMA user_version = 7",
        "DROP TABLE mentions",
        "UPDATE facts SET packed = x'00'",
        "DELETE FROM files WHERE id = 1; UPDATE facts SET checksum = 0",
    ],
)
def test_a_corrupt_index_is_rebuilt(project, corruption):
    builtin.refresh_index(project)
    file = Path(project.get_local_path("graph/index.db"))
    if isinstance(corruption, bytes):
        file.write_bytes(corruption)
        assert builtin.get_index_status(project).is_rebuilt
    else:
        with closing(sqlite3.connect(file)) as database:
            database.executescript(corruption)
    assert list_sites(query_graph(project, "callers", "f")) == CALL_SITES


def test_processes_index_and_query_at_once_and_a_warm_one_loads_no_parser(project):
    for number in range(150):
        write_file(project, f"m{number}.py", b"import a\na.f()\n")
    queries = [start_query(project) for _ in range(2)]
    assert [query.communicate()[0].split()[0] for query in queries] == ["151", "151"]
    assert start_query(project).communicate()[0].split() == ["151", "False"]


def test_progress_counts_the_files_that_are_parsed(project):
    progress_calls = []
    for _ in range(2):
        builtin.refresh_index(
            project, lambda done_count, total: progress_calls.append((done_count, total))
        )
    assert progress_calls == [(1, 2), (2, 2)]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        (
            "c.py",
            "import a.b as c\nclass A(B[T]):\n def f(s, x: 'A' | B = 1) -> l[A]: return s.x[0]",
        ),
        ("c.tsx", "import {a as b} from 'c'; export const {d = 1} = <E f={(g as H<I>).j?.()} />"),
        (
            "c.go",
            'package c\nimport b "a"\nfunc (s *S[T]) F() (*b.C, error) { x := new(S); x.F() }',
        ),
        (
            "c.rs",
            "use a::{b::*, c as d}; impl<T: U> V for W<T> { fn f() { let Some(x) = m!(y.z()); } }",
        ),
        (
            "C.java",
            "import static a.B.*; class C<T> extends D { int f(E<T>[] g) { new H<>().i(); } }",
        ),
    ],
)
def test_no_syntax_error_stops_an_index(project, path, source):
    for offset in range(0, len(source), 2):
        write_file(project, f"{offset}{path}", (source[:offset] + source[offset + 2 :]).encode())
        write_file(project, f"{offset}_{path}", source[:offset].encode())
    assert builtin.refresh_index(project).skipped == {}
    assert ("b.py", 2, "resolved") in list_sites(query_graph(project, "callers", "a.py::f"))


def test_a_result_notes_a_syntax_error_in_a_relevant_file(project):
    write_file(project, "unrelated.py", b"def broken(:\n")
    assert query_graph(project, "callers", "f").note == ""
    write_file(project, "b.py", b"from a import f\nf()\ndef broken(:\n")
    assert "b.py could not be parsed" in query_graph(project, "callers", "f").note

"""A provider that is absent, hangs or fails falls back to the next, with a note."""

import time

import pytest

from mokata.admin.code_graph import get_graph_status, prepare_adopted_graph, query_graph
from mokata.graph.model import GraphQuery, QueryKind
from mokata.project import Project
from support.graph_programs import HANDSHAKE_SCRIPT, install_stub, list_processes_in, use_chain

PROGRAM = "code-review-graph"
HANG_SCRIPT = """
import subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
time.sleep(60)
"""


def build_reply_script(text, **flags):
    return HANDSHAKE_SCRIPT + f"reply({ {'content': [{'type': 'text', 'text': text}], **flags}!r})"


def query_with_fallback(shop, kind=QueryKind.CALLERS):
    result = query_graph(Project.from_root(shop.root), GraphQuery(kind, "total"))
    assert (result.backend, result.is_degraded) == ("ast", False)
    assert result.total
    return result


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("raise SystemExit(3)", "stopped without answering"),
        ("print('[1]\\nnot json')", "stopped without answering"),
        (build_reply_script("no space left", isError=True), "no space left"),
        (build_reply_script("plain words"), "plain words"),
        (build_reply_script("[]"), "a response in an unknown format"),
        (build_reply_script('{"status": "error", "summary": "locked"}'), "up to date: locked"),
    ],
)
def test_a_failing_program_is_skipped(shop, tmp_path, monkeypatch, code, note):
    install_stub(monkeypatch, tmp_path / "bin", PROGRAM, code)
    use_chain(shop, PROGRAM, "ast")
    actual_note = query_with_fallback(shop).note

    assert actual_note.startswith(PROGRAM)
    assert note in actual_note


@pytest.mark.parametrize(
    "code", [HANG_SCRIPT, HANDSHAKE_SCRIPT + HANG_SCRIPT], ids=["at once", "after greeting"]
)
def test_a_hanging_program_is_killed_with_its_children(shop, tmp_path, monkeypatch, code):
    install_stub(monkeypatch, tmp_path / "bin", PROGRAM, code)
    use_chain(shop, PROGRAM, "ast", timeout_seconds=0.7)

    assert f"{PROGRAM} did not answer in 0.7 s" in query_with_fallback(shop).note
    for _ in range(100):  # a killed process exits asynchronously
        if list_processes_in(shop.root):
            time.sleep(0.05)
    assert list_processes_in(shop.root) == []


def test_status_and_index_report_an_installed_program_that_fails(shop, tmp_path, monkeypatch):
    install_stub(monkeypatch, tmp_path / "bin", PROGRAM, "raise SystemExit(3)")
    use_chain(shop, PROGRAM, "ast")
    project, message = Project.from_root(shop.root), f"{PROGRAM} stopped without answering."

    assert get_graph_status(project).backend == "ast"
    assert get_graph_status(project).chain[0].error == prepare_adopted_graph(project) == message


def test_an_unsupported_query_kind_falls_back_to_the_next_provider(shop, tmp_path, monkeypatch):
    install_stub(monkeypatch, tmp_path / "bin", "serena", "open('started', 'w')")
    use_chain(shop, "serena", "ast")

    assert "serena does not answer imports" in query_with_fallback(shop, QueryKind.IMPORTS).note
    assert not (shop.root / "started").exists()

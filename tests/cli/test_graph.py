import json
import os
import shutil
import subprocess

import pytest

from mokata.config.profiles import Profile, build_manifest
from mokata.project import MANIFEST_PATH
from support.shop import BIN, CART, SPEC


def read_provider_chain(shop):
    return json.loads(shop.read(MANIFEST_PATH))["capabilities"]["code_graph"]["fallback"]


def test_a_query_gives_one_reference_for_each_site(shop):
    answer = shop.run_cli("query", "callers", "total", "--json", cwd="shop").assert_ok().json
    first = answer["references"][0]

    assert (answer["backend"], answer["total"], answer["truncated"]) == ("ast", 2, False)
    assert [first[key] for key in ("path", "line", "symbol", "snippet", "confidence")] == [
        "tests/test_cart.py",
        5,
        "test_total",
        "assert total([1, 2]) == 3",
        "resolved",
    ]


def test_a_capped_answer_says_how_to_continue(shop):
    first = shop.run_cli("query", "callers", "total", "--limit", "1").assert_ok().out
    second = (
        shop.run_cli("query", "callers", "total", "--limit", "0", "--offset", "1").assert_ok().out
    )

    assert "2 callers of total [ast]" in first
    assert "--offset 1" in first
    assert ("test_total" in first, "test_empty" in first) == (True, False)
    assert ("test_total" in second, "test_empty" in second) == (False, True)


def test_an_ambiguous_name_lists_its_candidates_and_exits_0(shop):
    shop.write("shop/other.py", CART)
    output = shop.run_cli("query", "callers", "total").assert_ok().out

    assert "  shop/cart.py::total\n  shop/other.py::total\n" in output


def test_a_blast_radius_names_tests_and_draws_its_steps(shop):
    shop.append("shop/cart.py", "\n\ndef base():\n    pass\n")
    shop.replace_text("shop/cart.py", "return sum(prices)", "return sum(prices) + base()")
    diagram = shop.run_cli("query", "blast_radius", "base", "--mermaid").assert_ok().out

    assert "tests/test_cart.py::test_total" in shop.run_cli("query", "blast_radius", "base").out
    assert diagram.startswith('flowchart LR\n  n0["base"]\n  n1["shop/cart.py::total"]\n')
    assert diagram.endswith("n1 --> n0\n  n2 --> n1\n  n3 --> n1\n  n4 --> n1\n")


@pytest.mark.parametrize("removed", [[".mokata"], [".mokata", ".git"]])
def test_a_query_needs_no_set_up_and_leaves_no_trace(shop, removed):
    for name in removed:
        shutil.rmtree(shop.root / name)
    before = sorted(os.listdir(shop.root))

    assert "2 callers of total [ast]" in shop.run_cli("query", "callers", "total").assert_ok().out
    assert shop.run_cli("index", "--json").assert_ok().json["added"] == []
    assert sorted(os.listdir(shop.root)) == before


def test_only_a_cold_index_on_a_terminal_shows_a_bar(shop):
    pty = pytest.importorskip("pty")
    for number in range(120):
        shop.write(f"many/part_{number}.py", "x = 1\n")

    def capture_terminal_stderr():
        screen, device = pty.openpty()
        command = [BIN / "mokata", "query", "defs", "total", "--json"]
        output = subprocess.check_output(command, cwd=shop.root, stderr=device)
        assert json.loads(output)["total"] == 1
        os.write(device, b"end")
        captured = b""
        while not captured.endswith(b"end"):
            captured += os.read(screen, 100_000)
        os.close(device)
        os.close(screen)
        return captured.decode()

    assert "Indexing" in capture_terminal_stderr()
    assert capture_terminal_stderr() == "end"


def test_index_reports_what_changed_and_lists_what_it_skipped(shop):
    shop.run_cli("index").assert_ok()
    shop.write("shop/new.py", "x = 1\n")
    shop.append("shop/cart.py", "y = 2\n")
    (shop.root / "shop/tax.py").unlink()
    (shop.root / "shop/blob.py").write_bytes(b"\0\1\2")
    output = shop.run_cli("index").assert_ok().out

    assert "shop/new.py" in output.split("\n")[0]
    assert "Changed 1 file: shop/cart.py\nRemoved 1 file: shop/tax.py\n" in output
    assert "Skipped 1 file." in output
    assert "  shop/blob.py: " in shop.run_cli("index", "--skipped").assert_ok().out


def test_adopting_needs_approval_and_keeps_the_index_as_fallback(shop):
    assert shop.run_cli("graph", "adopt").code != 0
    assert read_provider_chain(shop) == ["ast", "ripgrep", "grep"]

    shop.run_cli("graph", "adopt", "--yes").assert_ok()
    assert read_provider_chain(shop) == ["code-review-graph", "ast", "ripgrep", "grep"]
    assert "Nothing to change" in shop.run_cli("graph", "adopt", "--yes").assert_ok().out
    assert "Did you mean `serena`" in shop.run_cli("graph", "adopt", "serene", "--yes").err


def test_adopting_in_a_minimal_project_turns_the_graph_on(shop):
    shop.write(MANIFEST_PATH, json.dumps(build_manifest(Profile.MINIMAL).data))
    assert "answered by grep, a text search" in shop.run_cli("graph", "status").assert_ok().out

    shop.run_cli("graph", "adopt", "serena", "--yes").assert_ok()
    status = shop.run_cli("graph", "status", "--json", env={"PATH": str(BIN)}).assert_ok().json

    assert (status["backend"], status["degraded"]) == ("ast", False)
    assert status["chain"][0] == {"provider": "serena", "trouble": "serena is not installed."}


def test_lat_check_exits_1_only_on_drift(shop):
    assert "Inactive" in shop.run_cli("lat-check").assert_ok().out
    shop.write("lat.md", "- pricing\n")
    drifted = shop.run_cli("lat-check")
    shop.append("shop/cart.py", "# @lat: pricing\n")

    assert (drifted.code, drifted.out.split("\n")[0]) == (1, "lat.md:1 unanchored-concept: pricing")
    assert "No drift: 1 anchor, 1 concept." in shop.run_cli("lat-check").assert_ok().out


def test_an_amendment_shows_its_blast_radius_and_accepts_unindexed_files(shop):
    shop.write("shop/bill.py", "from shop.tax import RATE\n\n\ndef bill():\n    return RATE\n")
    shop.write("lib/card.rb", "def charge\nend\n")
    shop.commit()
    shop.emit_spec().assert_ok()
    scope = {**SPEC["scope"], "authorized": ["shop/cart.py", "shop/tax.py", "lib/card.rb"]}
    output = shop.amend_spec("--yes", scope=scope).assert_ok().out

    assert "Depending on them, 1 other file: shop/bill.py" in output
    assert "Blast radius unknown, as no code graph covers them, 1 file: lib/card.rb" in output

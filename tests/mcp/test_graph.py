import shutil

from mokata_mcp.results import MAX_RESULT_LENGTH, format_json


def test_pagination_of_5000_callers_skips_nothing(agent, shop):
    padding = "x" * 120
    for part in range(10):
        calls = "".join(f"def test_{n}():\n    hot('{padding}')\n" for n in range(500))
        shop.write(f"tests/test_{part}.py", f"from shop.hot import hot\n{calls}")
    shop.write("shop/hot.py", "def hot(text):\n    pass\n")

    first = agent("query", target="hot", limit=0)
    second = agent("query", target="hot", offset=first["next_offset"])
    last = agent("query", target="hot", offset=4990)
    radius = agent("query", target="hot", kind="blast_radius", limit=1000)
    lines = [site["line"] for page in (first, second) for site in page["references"]]

    assert (first["total"], first["truncated"], len(second["references"])) == (5000, True, 50)
    assert lines == list(range(3, 3 + 2 * len(lines), 2))
    assert (len(last["references"]), last["truncated"], last["next_offset"]) == (10, False, None)
    assert (radius["tests_total"], radius["truncated"]) == (5000, True)
    assert all(len(format_json(page)) <= MAX_RESULT_LENGTH for page in (first, second, radius))


def test_query_works_before_init_and_hides_secrets(connect, shop, token):
    shutil.rmtree(shop.root / ".mokata")
    shop.write("shop/use.py", f"from shop.cart import total\ntotal('{token}')\n")
    answer = connect(shop.root)("query", target="total")

    assert (answer["backend"], answer["total"]) == ("ast", 3)
    assert token not in format_json(answer)
    assert not (shop.root / ".mokata").exists()


def test_a_bad_query_names_the_invalid_argument(agent):
    assert "`target` is missing" in agent("query")["reason"]
    assert "callers" in agent("query", target="total", kind="caller")["hint"]
    assert "starts at" in agent("query", target="total", limit=-1)["reason"]


def test_index_status_reports_changes_without_applying_them(agent, shop):
    agent("query", target="total")
    shop.write("shop/new.py", "x = 1\n")

    for _ in range(2):
        status = agent("index_status")
        assert (status["added"], status["added_total"]) == (["shop/new.py"], 1)


def test_lat_check_pages_its_drift(agent, shop):
    shop.write("lat.md", "".join(f"- concept-{number}\n" for number in range(300)))
    shop.append("shop/cart.py", "# @lat: concept-0\n")
    first = agent("lat_check", response_format="detailed")
    second = agent("lat_check", offset=first["next_offset"])

    assert (first["total"], first["anchors_total"], second["next_offset"]) == (299, 1, None)
    assert len({item["concept"] for item in first["drift"] + second["drift"]}) == 299


def test_the_candidates_of_an_ambiguous_name_are_paged(agent, shop):
    shop.write("shop/other.py", shop.read("shop/cart.py"))
    first, second = (agent("query", target="total", limit=1, offset=start) for start in (0, 1))

    assert (first["candidates"], first["next_offset"]) == (["shop/cart.py::total"], 1)
    assert (second["candidates"], second["truncated"]) == (["shop/other.py::total"], False)


def test_a_result_reports_its_basis_and_edge_types(agent):
    callers = agent("query", target="total")
    reached = agent("query", target="total", kind="blast_radius")["references"][0]

    assert callers["basis"] == "structural"
    assert [(s["edge_type"], s["metadata"]) for s in callers["references"]] == [("calls", {})] * 2
    assert (reached["edge_type"], reached["metadata"]["depth"]) == ("reaches", 1)

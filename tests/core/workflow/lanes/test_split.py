import json

import pytest

from support.planning import build_criterion

CART, TAX, CHECKOUT = "shop/cart.py", "shop/tax.py", "shop/checkout.py"
SEPARATE_GROUPS, ONE_GROUP = [["AC1"], ["AC2"]], [["AC1", "AC2"]]


@pytest.mark.parametrize(
    ("first", "second", "groups", "reason"),
    [
        ((CART, "total"), (TAX,), SEPARATE_GROUPS, ""),
        (("shop/new.py", "fresh"), ("shop/other.py",), SEPARATE_GROUPS, ""),
        (
            ("", "", "`total` is rounded"),
            ("", "", "shop/tax.py has two rates"),
            SEPARATE_GROUPS,
            "",
        ),
        ((CART, "total"), (f"./{CART}", "discounted"), ONE_GROUP, "both change shop/cart.py"),
        ((CART, "total"), (CHECKOUT, "pay"), ONE_GROUP, "shop/checkout.py may depend on"),
        ((CHECKOUT,), (CART,), ONE_GROUP, "shop/checkout.py may depend on"),
        ((TAX, "add_vat"), (CART, "", "it calls add_vat()"), ONE_GROUP, "both name add_vat"),
        ((CART, "a", "a(fooBar) is 1"), (TAX, "b", "b(fooBar) is 2"), SEPARATE_GROUPS, ""),
        (
            (CART, "", "it raises ValueError"),
            (TAX, "", "it raises ValueError"),
            SEPARATE_GROUPS,
            "",
        ),
        ((CART, "a", "it calls add_vat()"), (TAX, "add_vat"), ONE_GROUP, "both name add_vat"),
        ((CART, "a", "it calls add_vat()"), (TAX, "", "add_vat adds"), ONE_GROUP, "name add_vat"),
        ((CART, "a", "see shop/new.py"), (TAX, "b", "see shop/new.py"), ONE_GROUP, "shop/new.py"),
        ((CART, "discounted"), (TAX, "", "vat is on `total`"), ONE_GROUP, "needs shop/cart.py"),
    ],
)
def test_tasks_are_ordered_where_they_touch_the_same_code(shop, first, second, groups, reason):
    shop.emit_criteria(build_criterion(1, *first), build_criterion(2, *second))
    result = shop.run_json("decompose")

    assert result["groups"] == groups
    assert reason in result["tasks"][1]["why"]
    assert result["tasks"][1]["depends_on"] == (["AC1"] if reason else [])
    assert bool(result["withheld"]) == bool(reason)


def test_a_task_that_depends_on_two_groups_merges_them(shop):
    linking_criterion = build_criterion(4) | {"anchors": [{"file": TAX}, {"file": "shop/a.py"}]}
    shop.emit_criteria(
        build_criterion(1, TAX),
        build_criterion(2, CART),
        build_criterion(3, "shop/a.py"),
        linking_criterion,
    )

    assert shop.run_json("decompose")["groups"] == [["AC1", "AC3", "AC4"], ["AC2"]]


def test_tasks_that_share_a_test_file_stay_together(shop):
    tests = [{"name": f"tests/test_cart.py::test_{n}", "ac_ids": [f"AC{n}"]} for n in (1, 2)]
    shop.emit_criteria(build_criterion(1, CART), build_criterion(2, TAX), tests=tests)

    assert shop.run_json("decompose")["groups"] == ONE_GROUP


@pytest.mark.parametrize("unknown", [build_criterion(2), build_criterion(2, "shop/legacy.rb")])
def test_a_task_that_the_graph_cannot_locate_never_runs_in_parallel(shop, unknown):
    shop.write("shop/legacy.rb", "def legacy\nend\n")
    shop.emit_criteria(build_criterion(1, CART), unknown)
    result = shop.run_json("decompose")

    assert result["groups"] == ONE_GROUP
    assert "cannot tell what AC2" in result["withheld"]
    assert "start 1 lane" in shop.run_cli("exec", "--fanout", "--yes").assert_ok().out


def test_without_a_graph_independence_is_unverified(shop):
    manifest = json.loads(shop.read(".mokata/manifest.json"))
    manifest["capabilities"]["code_graph"]["fallback"] = ["grep"]
    shop.write(".mokata/manifest.json", json.dumps(manifest))
    shop.emit_criteria(build_criterion(1, CART), build_criterion(2, TAX))

    assert "No code graph" in shop.run_json("decompose")["withheld"]


def test_guards_and_manual_criteria_stay_with_the_run(shop):
    other_criteria = build_criterion(3, kind="keep"), build_criterion(4, kind="manual")
    shop.emit_criteria(build_criterion(1, CART), build_criterion(2, TAX), *other_criteria)
    result = shop.run_json("decompose")

    assert (result["groups"], result["left_to_the_run"]) == (SEPARATE_GROUPS, ["AC3", "AC4"])
    assert result["estimate"]["lane_tokens"] > result["estimate"]["sequential_tokens"] > 0


def test_running_the_split_needs_consent_and_is_sequential_by_default(shop):
    shop.emit_criteria(build_criterion(1, CART), build_criterion(2, TAX))
    assert shop.run_cli("decompose", "--run").gate == "write-gate"

    assert "Estimate" in shop.run_cli("decompose", "--run", "--yes").assert_ok().out
    assert shop.get_lane_states() == ["not started"]
    shop.set_config("settings.execution.default", "parallel")
    shop.run_cli("decompose", "--run", "--yes").assert_ok()
    assert shop.run_json("exec")["mode"] == "parallel"

"""Specs persist after their runs: later work conflicts with, amends and supersedes them."""

import json

import pytest

from support.imported_specs import OPENSPEC
from support.shop import DISCOUNT, NEW_TEST, SPEC
from support.spec_shop import SpecShop, build_stored_spec

TEST_FILE = "tests/test_discount.py"
TEST = f"{TEST_FILE}::test_discount"
TOTAL = {"id": "AC2", "text": "Prices add up"}
TWO_CRITERIA = {
    "criteria": [*SPEC["criteria"], TOTAL],
    "tests": [*SPEC["tests"], {"name": "test_total", "ac_ids": ["AC2"]}],
}


@pytest.fixture
def shop(tmp_path):
    return SpecShop(tmp_path / "shop")


@pytest.fixture
def shipped_shop(shop):
    shop.append("shop/cart.py", DISCOUNT)
    shop.write(TEST_FILE, NEW_TEST)
    proved = {"AC1": (TEST,), "AC2": ("tests/test_cart.py::test_total",)}
    shop.save_spec("discount-1", build_stored_spec(proved, **TWO_CRITERIA))
    shop.commit()
    return shop


def test_changing_a_shipped_criterions_test_names_it_until_it_is_superseded(shop):
    shop.run_to_green()
    shop.ship().assert_ok()
    shop.commit()
    name = shop.list_specs()[0]["name"]
    shop.replace_text("tests/test_cart.py", "[1, 2]", "[2, 1]")
    shop.run_cli("spec-check", "--files", "tests/test_cart.py").assert_ok()

    later = {"title": "Members", "criteria": [{"id": "M1", "text": "Members pay 1 less"}]}
    preview = shop.emit_full_spec(later).assert_ok()
    shop.replace_text(TEST_FILE, "== 90", "== 89")
    check = shop.run_cli("spec-check", "--files", TEST_FILE)
    for text in (preview.out, check.out, shop.run_cli("verify").out):
        assert 'AC1 of the shipped spec "Percent discount" (10% off 100 is 90)' in text
        assert f"mokata spec amend --spec {name}" in text
        assert f'"supersedes": ["{name}#AC1"]' in text

    assert (
        "OLDER" not in shop.emit_full_spec({**later, "supersedes": [f"{name}#AC1"]}).assert_ok().out
    )
    assert "Percent discount" not in shop.run_cli("spec-check", "--files", TEST_FILE).out
    assert {row["name"]: row["state"] for row in shop.list_specs()}[name] == "superseded"


def test_a_shipped_criterion_is_named_though_its_test_was_renamed(shipped_shop):
    shipped_shop.replace_text(TEST_FILE, "test_discount", "test_rebate")
    shipped_shop.commit()
    tests = [{"name": "test_rebate", "ac_ids": ["AC1"]}]

    assert "OLDER CRITERION" in shipped_shop.emit_spec(title="Members", tests=tests).assert_ok().out


def test_a_shipped_spec_is_amended_in_a_new_run_that_can_be_proved(shipped_shop):
    spec = shipped_shop.run_cli("spec", "show", "--spec", "discount", "--json").json
    spec["criteria"][0]["text"] = "10% off 100 is 89"
    assert (
        "REPLACES v1 -> v2"
        in shipped_shop.amend_full_spec(spec, "--spec", "discount").assert_ok().out
    )
    assert shipped_shop.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    shipped_shop.replace_text(TEST_FILE, "== 90", "== 89")
    assert shipped_shop.run_tests().code == 1
    shipped_shop.replace_text("shop/cart.py", "/ 100", "/ 100 - 1")
    shipped_shop.run_tests().assert_ok()
    shipped_shop.ship().assert_ok()
    saved = json.loads(shipped_shop.read(".mokata/specs/discount-1.json"))
    assert [criterion.get("kind") for criterion in saved["spec"]["criteria"]] == [None, "keep"]
    assert saved["history"][0]["shipped"]["landing"] == "merged"
    assert [(row["state"], row["version"]) for row in shipped_shop.list_specs()] == [("shipped", 2)]


@pytest.mark.parametrize("older", ["discount-2", "discount", "discount-1#AC3", "discount-1#"])
def test_only_what_exists_can_be_superseded(shipped_shop, older):
    assert shipped_shop.emit_spec(supersedes=[older]).code == 1
    assert len(shipped_shop.list_specs()) == 1


def test_the_second_amendment_from_one_version_conflicts(shipped_shop):
    start = {**SPEC, **TWO_CRITERIA, "version": 1}
    shipped_shop.amend_full_spec({**start, "title": "First"}, "--spec", "discount-1").assert_ok()
    second = shipped_shop.amend_full_spec({**start, "title": "Second"}, "--spec", "discount-1")
    assert second.gate == "spec-conflict"
    assert shipped_shop.list_specs()[0]["title"] == "First"


def test_two_proposals_from_one_version_conflict_though_neither_names_it(shop):
    shop.emit_spec().assert_ok()
    arguments = ("spec", "amend", "--file", "-", "--reason", "why")
    first, second = (
        shop.run_as_agent(*arguments, stdin=json.dumps({**SPEC, "title": title})).proposal
        for title in ("First", "Second")
    )
    for proposal in (first, second):
        shop.run_cli("approve", proposal, "--yes").assert_ok()
    shop.run_as_agent("apply", first).assert_ok()
    assert shop.run_as_agent("apply", second).gate == "content-changed"


@pytest.mark.parametrize(
    ("first", "lost"),
    [
        (TWO_CRITERIA, "AC2"),
        ({"scope": {**SPEC["scope"], "authorized": ["shop/cart.py", "shop/tax.py"]}}, "tax.py"),
        ({"criteria": [{"id": "AC1", "text": "10% off 200 is 180"}]}, "AC1"),
    ],
)
def test_an_amendment_without_a_version_cannot_undo_an_earlier_one(shop, first, lost):
    shop.emit_spec().assert_ok()
    shop.amend_spec("--yes", **first).assert_ok()
    second = shop.amend_spec("--yes", title="Second")
    assert second.gate == "spec-conflict"
    assert lost in second.err

    shop.amend_spec("--yes", **first, title="Built on the first").assert_ok()
    assert shop.amend_spec("--yes", title="Second").gate == "spec-conflict"
    assert "v3 -> v4" in shop.amend_spec("--yes", title="Taken back", version=3).assert_ok().out


def test_emitting_other_work_over_an_open_run_names_the_way_to_keep_both(shop):
    shop.emit_spec().assert_ok()
    assert "--new" not in shop.emit_spec(**TWO_CRITERIA).assert_ok().out
    assert "--new" in shop.emit_spec(title="Something else").assert_ok().out


def test_a_spec_file_with_a_merge_conflict_is_never_written_over(shop):
    shop.emit_spec().assert_ok()
    file = shop.list_specs()[0]["file"]
    conflicted = f"<<<<<<< ours\n{shop.read(file)}=======\n>>>>>>> theirs\n"
    shop.write(file, conflicted)

    for refused in (shop.amend_spec("--yes", **TWO_CRITERIA), shop.emit_spec(**TWO_CRITERIA)):
        assert "mokata repair" in refused.err
    assert shop.read(file) == conflicted
    assert "Percent discount" in shop.run_cli("spec", "show").assert_ok().out


def test_an_unwanted_draft_is_discarded_by_a_person(shop):
    source = "openspec/specs/login/spec.md"
    shop.write(source, OPENSPEC)
    shop.import_spec(source)
    name = shop.list_specs()[0]["name"]
    assert name in shop.run_cli("spec", "discard", name + "x", "--yes").err
    assert shop.run_as_agent("spec", "discard", name, "--yes").proposal
    assert len(shop.list_specs()) == 1

    shop.run_cli("spec", "discard", name, "--yes").assert_ok()
    assert (shop.list_specs(), shop.read(source)) == ([], OPENSPEC)


def test_an_amendment_pulled_through_git_is_not_overwritten(shop):
    shop.emit_spec().assert_ok()
    shop.save_spec(shop.list_specs()[0]["name"], build_stored_spec(version=2, title="A teammate's"))
    assert shop.amend_spec("--yes", title="Mine").gate == "spec-conflict"
    assert "REPLACES v2 -> v3" in shop.amend_spec("--yes", title="Ours", version=2).assert_ok().out


def test_a_retitled_scenario_keeps_its_id_and_evidence(shop):
    source = "openspec/specs/login/spec.md"
    shop.write(source, OPENSPEC)
    before = shop.import_spec(source)
    shop.emit_full_spec(before).assert_ok()
    shop.write(TEST_FILE, NEW_TEST)
    assert shop.run_tests().code == 1
    shop.append("shop/cart.py", DISCOUNT)

    shop.replace_text(source, "Scenario: Wrong password", "Scenario: Refusal")
    shop.replace_text(source, "Requirement: Password login", "Requirement: Signing in")
    after = shop.import_spec(source)
    assert [criterion["id"] for criterion in after["criteria"]] == [
        criterion["id"] for criterion in before["criteria"]
    ]
    assert after["criteria"][1]["text"].startswith("Signing in / Refusal: ")
    shop.amend_full_spec(after).assert_ok()
    shop.run_tests().assert_ok()
    assert {criterion["tests"][0]["before"] for criterion in shop.get_proof()["criteria"]} == {
        "red"
    }
    shop.assert_proved()

import json

import pytest

from mokata.memory import MemoryStore
from mokata.playbook.sample import generate_fake_token
from mokata.workflow.planning.notes import export_notes, parse_notes
from support.planning import HELPER
from support.shop import DISCOUNT


def test_the_bare_command_prints_the_protocol_and_opens_nothing(shop):
    output = shop.run_cli("brainstorm").assert_ok().out

    assert "approach_approve" in output
    assert "Code graph: ast" in output
    assert shop.run_json("sessions") == {"sessions": []}


def test_a_use_in_the_targets_own_file_is_named(shop):
    shop.append("shop/cart.py", DISCOUNT)
    output = shop.approve_helper().out

    assert "is used by discounted beside it and by shop/checkout.py" in output


@pytest.mark.parametrize(("flags", "noun"), [((), "an approach"), (("--refine",), "a set")])
def test_an_unfinished_brainstorm_reports_how_to_continue(shop, flags, noun):
    shop.run_cli("brainstorm", "Discounts", *flags).assert_ok()
    step = shop.run_json("status")["next_step"]

    assert "answers so far" in step
    assert f"Agree on {noun}" in step


def test_it_is_grounded_in_the_graph_and_in_memory(shop):
    store = MemoryStore(shop.project)
    store.remember_decision("cart totals", "are kept in whole cents", assume_yes=True)
    store.remember_decision("deploys", "happen on Fridays", assume_yes=True)
    store.close()

    output = shop.run_cli("brainstorm", "Round the cart totals").assert_ok().out

    assert "shop/cart.py:1 total" in output
    assert "whole cents" in output
    assert "Fridays" not in output
    assert (
        "`total` in shop/cart.py is used by shop/checkout.py"
        in shop.save_notes(approaches=[HELPER]).out
    )


def test_it_can_be_left_and_resumed_with_each_save_adding_to_the_last(shop):
    shop.save_notes(
        topic="Discounts", questions=[{"text": "Percent?"}], approaches=[HELPER]
    ).assert_ok()
    shop.save_notes(
        questions=[{"text": "Percent?", "answer": "Yes."}, {"text": "Capped?"}]
    ).assert_ok()
    shop.save_notes(
        approaches=[{"name": "helper", "summary": "", "cons": ["rounding"]}]
    ).assert_ok()

    output = shop.run_cli("resume").assert_ok().out

    assert "It continues at brainstorm. The next gate is approach-approval." in output
    assert "- Percent? Yes.\n- Capped? (not answered yet)" in output
    assert "- helper: a pure function\n  - Against: rounding" in output
    counts = shop.run_cli("session", "save").assert_ok().out
    assert "questions 2, approaches 1" in counts
    assert "Percent" not in counts


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ({"question": []}, "Did you mean `questions`"),
        ({"approaches": [{"name": " "}]}, "is blank"),
        ({"approaches": [{"name": "a", "targets": ["../x.py"]}]}, "not a file or a symbol"),
        ({"design_fit": {"a": {"verdict": "fit"}}}, "Did you mean `fits`"),
        ({"impacts": {}, "entered": "emit"}, "not a known key"),
        ({"anchor": "x" * 200_001}, "over 200,000"),
        ({"anchor": f'token = "{generate_fake_token()}"'}, "secret-guard"),
    ],
    ids=range(7),
)
def test_a_bad_save_changes_nothing(shop, draft, expected):
    shop.save_notes(topic="Discounts", strawman=["one"]).assert_ok()
    before = shop.run_json("progress")

    assert expected in shop.save_notes(**draft).err
    assert shop.run_json("progress") == before


def test_notes_round_trip_through_a_bundle():
    draft = {"topic": "t", "approaches": [{**HELPER, "schema_version": 1}], "synthesis": None}
    notes = parse_notes({**draft, "approved": True, "prior_art": {"helper": {"ran": True}}})

    assert notes.approaches[0].targets == ("total",)
    assert parse_notes(json.loads(json.dumps(export_notes(notes)))) == notes


def test_the_person_sees_what_was_saved_and_it_stays_as_approved(shop):
    assert "used by shop/checkout.py" in shop.approve_helper().out
    assert "Did you mean `helper`" in shop.run_cli("brainstorm", "--approve", "helpr", "--yes").err
    assert (
        "approved `helper`" in shop.save_notes(approaches=[{**HELPER, "summary": "a rewrite"}]).err
    )


def test_a_refinement_approves_a_set(shop):
    approve = ("brainstorm", "--approve", "helper", "--approve", "rename", "--yes")
    shop.save_notes(
        topic="Tidy", approaches=[HELPER, {"name": "rename"}, {"name": "rewrite"}]
    ).assert_ok()
    assert "one approach" in shop.run_cli(*approve).err

    shop.run_cli("enter", "refine").assert_ok()
    assert "mokata refine active" in shop.run_json("progress")["skill"]
    shop.run_cli(*approve).assert_ok()

    assert shop.run_json("progress")["pipeline"]["last_gate"] == "refinement-approval"
    approved, rest = shop.run_cli("plan", "show").out.split("## Not chosen")
    assert ("- rename" in approved, "- rewrite" in rest) == (True, True)


def test_a_plan_is_written_on_approval_and_never_replaces_another(shop):
    shop.approve_helper()
    shop.save_notes(risks=[{"text": "rounding"}]).assert_ok()
    shop.run_cli("ship", "--landing", "discarded", "--yes").assert_ok()
    shop.approve_helper()

    assert {plan["slug"] for plan in shop.run_json("plan")["plans"]} == {"discounts", "discounts-2"}
    assert "rounding" in shop.run_cli("plan", "show", "discounts").assert_ok().out
    assert "several plans" in shop.run_cli("plan", "show").err
    assert "no plan" in shop.run_cli("plan", "show", "../../constitution").err


def test_an_export_replaces_a_copy_only_when_forced(shop):
    shop.approve_helper()
    shop.run_cli("plan", "export").assert_ok()
    shop.run_cli("plan", "export").assert_ok()
    shop.write("docs/discounts.md", "mine\n")

    assert "--force" in shop.run_cli("plan", "export", "--to", "docs").err
    forced = ("plan", "export", "--to", "docs", "--force")
    assert shop.run_cli(*forced, env={"CLAUDE_CODE_SESSION_ID": "s1"}).code == 3
    assert shop.read("docs/discounts.md") == "mine\n"
    shop.run_cli(*forced).assert_ok()
    assert shop.read("docs/discounts.md") == shop.read("plans/discounts.md")

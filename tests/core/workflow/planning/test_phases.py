"""A phase passes on what is on record. In these strings: passed, skipped, current, `.` pending."""

import json

import pytest

from support.planning import HELPER, build_criterion
from support.shop import SPEC


def get_advice_results(shop):
    return {item["check"]: item["met"] for item in shop.run_json("progress")["advice"]}


def test_each_phase_passes_on_its_own_record(shop):
    shop.run_cli("brainstorm", "Discounts").assert_ok()
    assert shop.get_phases() == "c......"
    shop.run_cli("brainstorm", "--approve", "helper", "--yes").assert_ok()
    assert shop.get_phases() == "pc....."
    shop.save_notes(approaches=[HELPER]).assert_ok()
    assert shop.get_phases() == "ppc...."
    shop.save_notes(strawman=["add discounted()"]).assert_ok()
    assert shop.get_phases() == "pppc..."
    shop.save_notes(
        risks=[{"text": "rounding"}, {"text": "over 100%", "probe": "test_cap"}]
    ).assert_ok()
    assert shop.get_phases() == "ppppc.."
    shop.save_notes(risks=[{"text": "rounding", "probe": "test_cents"}]).assert_ok()
    assert shop.get_phases() == "pppppc."

    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    untested = json.dumps({**SPEC, "tests": []})
    assert shop.run_cli("spec", "emit", "--file", "-", stdin=untested, env=agent).code == 1
    assert shop.get_phases() == "pppppc."
    assert shop.run_cli("spec", "emit", "--file", "-", stdin=json.dumps(SPEC), env=agent).code == 3
    assert shop.get_phases() == "ppppppc"
    shop.emit_spec().assert_ok()
    assert shop.get_phases() == "ppppppp"
    assert all(get_advice_results(shop).values())
    assert len(get_advice_results(shop)) == 4


def test_notes_do_not_carry_a_run_past_the_approval(shop):
    shop.save_notes(
        topic="Discounts", approaches=[HELPER], chosen="helper", approved=True
    ).assert_ok()
    shop.save_notes(strawman=["one step"]).assert_ok()

    assert shop.get_phases() == "c.p...."
    assert shop.run_json("brainstorm", "--status") == {"approach": None}


@pytest.mark.parametrize(
    "route", [lambda s: s.emit_spec(), lambda s: s.run_cli("fix", "Bug", "--yes")]
)
def test_a_lighter_route_shows_what_it_skipped(shop, route):
    route(shop).assert_ok()

    assert shop.get_phases() == "ssssspp"
    assert "[7/7] 2 passed, 5 skipped" in shop.run_cli("progress").out
    assert "brainstorm is over" in shop.save_notes(strawman=["after the fact"]).err


def test_an_amendment_takes_the_run_back_to_the_gate(shop):
    shop.emit_spec().assert_ok()
    shop.amend_spec(tests=[])

    assert shop.get_phases() == "sssssc."


def test_a_finished_run_reads_as_finished(shop):
    shop.approve_helper()
    shop.run_to_green()
    shop.record_review()
    shop.run_cli("progress", "finish", "--landing", "pr", "--yes").assert_ok()
    run = shop.run_json("progress")["run"]
    shop.run_cli("brainstorm", "Given up").assert_ok()
    shop.run_cli("ship", "--landing", "discarded", "--yes").assert_ok()
    shop.run_cli("brainstorm", "Next").assert_ok()

    assert shop.get_phases("--run", run[:4]) == "ppssspp"
    assert (
        "complete ✓ (pr), so there is nothing to resume"
        in shop.run_cli("resume", run).assert_ok().out
    )
    active, discarded, shipped = shop.run_cli("sessions").out.splitlines()
    assert active.endswith("[0/7]  last gate: none  resume at: brainstorm  (active)")
    assert discarded.endswith("[0/7]  last gate: none  discarded")
    assert shipped.endswith("last gate: emit-approval  complete ✓ (pr)")


def test_entering_skips_what_is_upstream_and_passes_nothing(shop):
    shop.run_cli("brainstorm", "Discounts").assert_ok()
    entry = shop.run_json("enter", "strawman", "--to", "probes")

    assert [action["phase"] for action in entry["actions"]] == ["strawman", "pre_mortem", "probes"]
    assert entry["skipped"] == ["brainstorm", "analysis"]
    assert shop.get_phases() == "ssc...."
    shop.run_cli("enter", "emit").assert_ok()
    assert shop.get_phases() == "sssssc."
    assert shop.get_write_gate("shop/cart.py") == "approach-approval"
    shop.run_cli("enter", "brainstorm").assert_ok()
    assert shop.get_phases() == "c......"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("enter", "strawmen"), "Did you mean `strawman`"),
        (("enter", "emit", "--to", "analysis"), "comes before"),
        (("enter", "refine", "--to", "emit"), "takes no phase"),
        (("preview", "--to", "ship"), "There is no phase `ship`"),
        (("progress", "--run", "nope"), "does not name"),
        (("progress", "--lanes", "mark", "spec"), "`mark` has no option --lanes"),
    ],
)
def test_a_wrong_name_is_refused_with_the_fix(shop, arguments, expected):
    assert expected in shop.run_cli(*arguments).err


def test_reading_commands_write_nothing_and_need_no_run(shop):
    before = set(shop.root.rglob("*"))
    for command in "preview progress sessions resume windows plan decompose exec".split():  # noqa: SIM905
        assert shop.run_cli(command).assert_ok().out
    shop.run_cli("progress", "--lanes").assert_ok()
    shop.run_cli("session", "save").assert_ok()

    assert set(shop.root.rglob("*")) == before


def test_a_run_without_lanes_is_one_lane_at_its_stage(shop):
    shop.run_to_red()
    [lane] = shop.run_cli("progress", "--lanes", "--json").json["lanes"]
    assert (lane["state"], lane["detail"]) == ("working", "at the develop stage")


def test_the_checks_advise_and_can_be_switched_off(shop):
    for number in range(11):
        shop.write(f"shop/part{number}.py", "")
    saved = shop.save_notes(topic="Discounts", strawman=list("abcdef")).assert_ok()
    assert "simplicity: the design has 6 steps" in saved.out
    shop.emit_criteria(build_criterion(1), build_criterion(2, kind="manual"))

    assert get_advice_results(shop) == dict.fromkeys(
        ("think-first", "simplicity", "verify", "surgical-scope"), False
    )
    shop.set_config("settings.governance.karpathy.simplicity", "false")
    assert "simplicity" not in get_advice_results(shop)


def test_a_mark_moves_the_badge_no_further_than_the_evidence(shop):
    shop.run_cli("brainstorm", "Café ☕").assert_ok()
    assert shop.run_cli("progress", "--ascii").out.isascii()
    assert "not at develop" in shop.run_cli("progress", "mark", "develop").err
    assert "mokata spec active" in shop.run_cli("progress", "mark", "spec").assert_ok().out

    shop.run_to_red()
    assert shop.run_json("progress")["stage"] == "develop"
    shop.run_cli("progress", "mark", "review").assert_ok()
    assert shop.run_json("progress")["stage"] == "review"
    assert shop.run_cli("progress", "mark", "ship").code == 1

    shop.run_cli("progress", "working-set", "--note", "rounding is next").assert_ok()
    result = shop.run_json("progress", "working-set")
    assert (result["changed_files"], result["note"]) == (
        ["tests/test_discount.py"],
        "rounding is next",
    )
    assert result["unproven"][0].startswith("AC1")


def test_resuming_a_parked_run_names_the_next_step_once(shop):
    shop.emit_spec().assert_ok()
    shop.run_cli("park", "--yes").assert_ok()

    assert shop.run_cli("resume", "--yes").assert_ok().out.count("Next: ") == 1

"""No skill claims a gate that code does not enforce, or names something that mokata lacks."""

import pytest

from mokata.skills import Gate, get_skill
from mokata.skills.catalog import list_bundled_definitions
from mokata.skills.model import SkillContract
from support.shop import Shop
from support.skill_lint import lint_skill, lint_text
from support.wiring import LEAKED_TOKEN


def edit_without_approach(shop):
    shop.run_cli("brainstorm", "Discounts").assert_ok()
    return shop.check_write("shop/cart.py")


def edit_without_spec(shop):
    shop.run_cli("brainstorm", "Discounts").assert_ok()
    shop.run_cli("brainstorm", "--approve", "In the cart", "--yes").assert_ok()
    return shop.check_write("shop/cart.py")


def edit_without_failing_test(shop):
    shop.emit_spec().assert_ok()
    return shop.check_write("shop/cart.py")


def edit_outside_scope(shop):
    shop.run_to_red()
    return shop.check_write("shop/tax.py")


def edit_against_rule(shop):
    check = ("--pattern", r"eval\(", "--paths", "shop/*", "--enforcement", "hard")
    rule = ("no-eval", "--value", "Never eval.", "--kind", "guardrail", *check)
    shop.run_cli("memory", "add", *rule, "--yes").assert_ok()
    return shop.check_write("shop/cart.py", "eval(x)\n")


def ship_without_proof(shop):
    shop.emit_spec().assert_ok()
    return shop.run_cli("ship", "--landing", "kept", "--yes")


# A gate counts as backed only because the real programs are seen here to refuse with its id.
REFUSALS = {
    "approach-approval": edit_without_approach,
    "spec-persisted": edit_without_spec,
    "no-code-without-failing-test": edit_without_failing_test,
    "spec-scope": edit_outside_scope,
    "hard-rule": edit_against_rule,
    "ship-readiness": ship_without_proof,
    "completeness": lambda shop: shop.emit_spec(tests=[]),
    "write-gate": lambda shop: shop.run_cli("fix", "An empty cart totals 0"),
    "secret-guard": lambda shop: shop.check_write("README.md", LEAKED_TOKEN),
    "self-protect": lambda shop: shop.check_write(".mokata/manifest.json", "{}"),
}


@pytest.mark.parametrize("gate", REFUSALS)
def test_code_refuses_with_each_gate_that_a_skill_may_cite(gate, tmp_path):
    assert REFUSALS[gate](Shop(tmp_path / "shop")).gate == gate


@pytest.mark.parametrize("skill", list_bundled_definitions(), ids=lambda skill: skill.name)
def test_skill_names_only_what_exists(skill):
    assert lint_skill(skill, REFUSALS) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`mokata verfy`", "no command"),
        ("`mokata spec approve`", "no command"),
        ("`mokata verify --strict`", "no flag --strict"),
        ("`mokata verify`, or with `--landing pr`", "no flag --landing"),
        ("`mokata verify everything`", "no place for everything"),
        ("`mokata ship --landing pushed`", "no value pushed"),
        ("`mokata setup emacs`", "no client emacs"),
        ("`mokata run deploy`", "no skill deploy"),
        ("`mokata skills api/graphql`", "no skill api/graphql"),
        ("`run_tests()`", "no tool run_tests"),
        ("`spec_emitt`", "no tool, argument or value spec_emitt"),
        ("`verify(landing)`", "no argument landing of verify"),
        ("`verify()` with `landing`", "no tool, argument or value landing"),
        ('`ship(landing="pushed")`', "no such input for ship"),
        ('```json fix\n{"name": "x"}\n```', "no argument name of fix"),
        ('```json spec_emit.scope\n{"allowed": []}\n```', "no such input for spec_emit"),
        ('```json spec_emit\n{"title": "x"}\n```', "no such spec"),
        ("```json\n{}\n```", "no tool  for an example"),
        ("Set `settings.gates.off`.", "no setting gates.off"),
        ("Export MOKATA_GATES_OFF.", "no variable MOKATA_GATES_OFF"),
        ("Use the deploy skill.", "no skill deploy"),
        ("Type /mokata:deploy.", "no skill deploy"),
        ("You get `BLOCKED [measure-first]`.", "no gate measure-first"),
    ],
)
def test_lint_finds_what_does_not_exist(text, expected):
    assert any(error.startswith(expected) for error in lint_text(text, REFUSALS))


@pytest.mark.parametrize(
    "claim",
    [
        {"gate": Gate("repro-first", "no fix before a reproduction.", "repro-first")},
        {"contract": SkillContract("a", "b", "c", {"repro-first": "a fix before a reproduction"})},
        {"body": "mokata blocks a fix until you have reproduced the failure."},
    ],
)
def test_lint_finds_a_gate_that_no_code_backs(claim):
    (error,) = lint_skill(get_skill("debug").replace(**claim), REFUSALS)

    assert error.startswith("no gate")

import pytest

from mokata.project import Project
from mokata.verification.regression.conflicts import find_conflicts
from mokata.verification.regression.inputs import read_related_decisions
from mokata.verification.regression.model import ReachedSymbol, TouchSet
from support.shop import CART, DISCOUNT, NEW_TEST
from support.spec_shop import SpecShop, build_stored_spec

TEST = "tests/test_discount.py::test_discount"
OTHER_TEST = "\n\ndef test_other():\n    assert 1 < 2\n"


@pytest.fixture
def shop(tmp_path):
    shop = SpecShop(tmp_path / "shop")
    shop.write("shop/cart.py", CART + DISCOUNT + "\n\ndef label():\n    return 'cart'\n")
    shop.write("tests/test_discount.py", NEW_TEST + OTHER_TEST)
    shop.save_spec("discount-1", build_stored_spec({"AC1": (TEST,)}, files=("shop/cart.py",)))
    shop.commit()
    return shop


def run_check(shop, *flags, **options):
    return shop.run_cli("spec-check", *flags, **options)


def list_ledger_entries(shop, kind):
    return [entry for entry in shop.read_ledger() if entry["kind"] == kind]


def test_a_change_that_reaches_a_criterion_blocks_until_a_person_confirms(shop):
    blocked = run_check(shop, "--symbols", "total", "--phase", "refine")
    assert (blocked.code, blocked.gate) == (1, "deviation")
    assert f"(10% off 100 is 90): its test {TEST} reaches total." in blocked.out
    run_check(shop, "--symbols", "total", "--yes", "--reason", "refunds").assert_ok()
    entries = list_ledger_entries(shop, "deviation")
    assert [entry["decision"] for entry in entries] == ["blocked", "blocked", "confirmed"]
    assert (entries[0]["phase"], entries[0]["target"]) == ("refine", "discount-1#AC1")
    assert entries[-1]["why"] == "refunds"


@pytest.mark.parametrize(
    "flags",
    [
        ("--symbols", "label, RATE,not_written_yet"),
        ("--files", "shop/tax.py,README.md,tests/test_cart.py,shop/new.py"),
    ],
)
def test_an_unrelated_change_has_no_conflict(shop, flags):
    assert "No conflict with 1 spec" in run_check(shop, *flags).assert_ok().out
    assert list_ledger_entries(shop, "deviation") == []


def test_a_file_may_be_named_in_any_way(shop):
    for name in ("./shop//cart.py", "shop\\cart.py", shop.root / "shop/cart.py", "shop/"):
        assert run_check(shop, "--files", name, "--json").json["conflicts"][0]["criterion"] == "AC1"
    assert "Not in the project now" in run_check(shop, "--files", "shop/crat.py").assert_ok().out
    assert "not inside the project" in run_check(shop, "--files", "../cart.py").err
    assert "nothing to check" in run_check(shop, "--symbols", " , ").err


def test_every_definition_of_a_shared_name_is_followed(shop):
    shop.write("shop/report.py", "def total():\n    return 0\n")
    assert run_check(shop, "--symbols", "total").gate == "deviation"
    run_check(shop, "--symbols", "shop/report.py::total").assert_ok()


def test_a_method_is_followed_through_few_unresolved_calls_but_not_many(shop):
    shop.write("shop/till.py", "class Till:\n    def ring(self):\n        return 1\n")
    shop.replace_text("shop/cart.py", "return total(prices)", "return prices.ring()")
    assert run_check(shop, "--symbols", "Till.ring").gate == "deviation"
    shop.write("shop/bells.py", "def peal(bell):\n" + "    bell.ring()\n" * 20)
    run_check(shop, "--symbols", "Till.ring").assert_ok()


def test_an_edited_test_file_counts_only_for_the_tests_that_changed(shop):
    def list_links():
        report = run_check(shop, "--files", "tests/test_discount.py", "--json").json
        return [conflict["link"] for conflict in report["conflicts"]]

    assert list_links() == ["test"]
    shop.replace_text("tests/test_discount.py", "1 < 2", "1 < 3")
    assert list_links() == []
    shop.replace_text("tests/test_discount.py", "== 90", "== 91")
    assert list_links() == ["test-changed"]
    (shop.root / "tests/test_discount.py").unlink()
    assert list_links() == ["test-changed"]


def test_a_remembered_decision_is_checked_too(shop):
    arguments = ("rounding", "Taxes round half up", "--type", "decision", "--about", "shop/tax.py")
    shop.run_cli("memory", "add", *arguments, "--yes").assert_ok()
    assert 'The decision "rounding"' in run_check(shop, "--symbols", "RATE").out
    run_check(shop, "--symbols", "label").assert_ok()


def test_an_agent_cannot_confirm_for_itself(shop):
    blocked = shop.run_as_agent("spec-check", "--symbols", "total", "--yes", "--json")
    assert (blocked.code, blocked.json["status"]) == (1, "blocked")
    shop.run_cli("approve", blocked.proposal, "--yes").assert_ok()
    assert "Confirmed" in shop.run_as_agent("spec-check", "--symbols", "total").assert_ok().out


def test_a_text_search_is_evidence_only_once_a_person_accepts_it_for_the_session(shop):
    shop.write("lib/ship.rb", "def postage\n  5\nend\n")
    flags, session = ("--symbols", "postage"), {"MOKATA_SESSION_ID": "one"}
    assert run_check(shop, *flags, "--yes").gate == "graph-required"
    assert run_check(shop, *flags, "--allow-degraded").gate == "graph-required"
    accepted = run_check(shop, *flags, "--allow-degraded", "--reason", "Ruby", "--yes", env=session)
    assert "DEGRADED" in accepted.assert_ok().out
    assert list_ledger_entries(shop, "graph_degraded")[0]["reason"] == "Ruby"
    assert run_check(shop, *flags, "--json", env=session).assert_ok().json["degraded"]
    assert run_check(shop, *flags).gate == "graph-required"
    shop.set_config("settings.graph.required", "false")
    assert "DEGRADED" in run_check(shop, *flags).assert_ok().out


def test_an_unreadable_spec_is_reported_as_not_checked(shop):
    shop.write(".mokata/specs/discount-1.json", "{")
    out = run_check(shop, "--symbols", "total").assert_ok().out
    assert "Not checked: .mokata/specs/discount-1.json" in out
    assert "Nothing was compared" in out


def test_a_test_that_moved_after_shipping_stays_mapped(shop):
    shop.run_git("mv", "tests/test_discount.py", "tests/test_prices.py")
    shop.commit()
    assert (
        "tests/test_prices.py::test_discount reaches" in run_check(shop, "--symbols", "total").out
    )


def test_a_damaged_index_is_rebuilt_and_does_not_degrade_the_check(shop):
    run_check(shop, "--symbols", "total")
    index = shop.root / ".mokata/temp_local/graph/index.db"
    index.write_bytes(index.read_bytes()[:8192].ljust(index.stat().st_size, b"x"))
    report = run_check(shop, "--symbols", "total", "--json").json
    assert (report["degraded"], report["conflicts"][0]["link"]) == (False, "test")


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ("Never cache net_total.", TouchSet(symbols=("Cart.net_total",))),
        (
            "netTotal rounds down",
            TouchSet(reached_symbols=(ReachedSymbol("netTotal", "a.js", "rate"),)),
        ),
        ("`get` never raises", TouchSet(symbols=("get",))),
        ("Keep shop/tax.py pure", TouchSet(files=("shop/tax.py",))),
        ("größe bleibt in Metern", TouchSet(symbols=("größe",))),
        ("Running invoices nightly", TouchSet(text="runn the invoicing nightly")),
        ("We chose flat shipping", TouchSet(text="choosing flat shipping")),
    ],
)
def test_only_decisions_that_cannot_conflict_are_left_unread(shop, value, change):
    for subject, text in (("policy", value), ("colour", "Buttons are blue")):
        shop.run_cli("memory", "add", subject, text, "--type", "decision", "--yes").assert_ok()
    near = read_related_decisions(Project.from_root(shop.root), near=change)

    assert [decision.subject for decision in near] == ["policy"]
    assert [conflict.title for conflict in find_conflicts({}, near, change)] == ["policy"]

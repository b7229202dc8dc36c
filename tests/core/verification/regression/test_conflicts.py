import pytest

from mokata.specs.stored import SupersededVersion
from mokata.verification.regression.conflicts import find_conflicts
from mokata.verification.regression.model import ReachedSymbol, RecordedDecision, TouchSet
from support.spec_shop import build_stored_spec

TEST = "tests/test_discount.py::test_discount"
PROVED = {"AC1": (TEST,)}
SHIPPED = build_stored_spec(
    PROVED, files=("shop/cart.py", "README.md"), scope={"authorized": ["shop/**"]}
)
CHANGED = TouchSet(changed_tests=(TEST,))


def list_links(touch_set, spec=SHIPPED, decisions=(), **others):
    specs = {
        f".mokata/specs/{name}.json": stored_spec
        for name, stored_spec in {"old": spec, **others}.items()
    }
    return [conflict.link for conflict in find_conflicts(specs, decisions, touch_set)]


def build_spec(text, **criterion):
    return build_stored_spec(PROVED, criteria=[{"id": "AC1", "text": text, **criterion}])


def build_caller_change(name, path="shop/cart.py", *, is_certain=True):
    return TouchSet(
        symbols=("rate",), reached_symbols=(ReachedSymbol(name, path, "rate", is_certain),)
    )


@pytest.mark.parametrize(
    ("touch_set", "expected"),
    [
        (CHANGED, ["test-changed"]),
        (TouchSet(changed_tests=("tests/test_other.py::test_discount",)), []),
        (TouchSet(files=("tests/test_discount.py",)), ["test"]),
        (TouchSet(symbols=("test_discount",)), ["test"]),
        (TouchSet(reached_tests=(ReachedSymbol(TEST, "lib/tax.py", "rate"),)), ["test"]),
        (TouchSet(reached_tests=(ReachedSymbol(TEST, "lib/tax.py", "get", is_certain=False),)), []),
        (TouchSet(files=("shop/cart.py",)), ["file"]),
        (TouchSet(files=("shop/tax.py", "README.md")), []),
        (TouchSet(text="drop the percent discounts"), ["words"]),
        (TouchSet(text="show the percent of the upload that is done"), []),
    ],
)
def test_a_shipped_spec_is_touched_through_its_tests_files_and_words(touch_set, expected):
    assert list_links(touch_set) == expected


def test_names_match_as_whole_words():
    assert list_links(TouchSet(symbols=("Cart.total",)), build_spec("`total()` adds")) == [
        "mention"
    ]
    assert list_links(TouchSet(symbols=("total",)), build_spec("the subtotal of total_due")) == []


def test_a_caller_with_a_plain_name_counts_only_in_the_specs_own_files():
    assert list_links(build_caller_change("checkout"), build_spec("checkout charges once")) == [
        "mention"
    ]
    assert (
        list_links(build_caller_change("run", "tools/job.py"), build_spec("sales run for a week"))
        == []
    )
    assert list_links(
        build_caller_change("run_job", "tools/job.py"), build_spec("run_job ends")
    ) == ["mention"]


def test_an_anchor_does_not_match_other_symbols_of_the_same_name():
    spec = build_spec("It works", anchors=[{"file": "shop/cart.py", "symbol": "Cart.add"}])
    assert list_links(build_caller_change("Cart.add"), spec) == ["anchor"]
    assert list_links(build_caller_change("Wishlist.add"), spec) == []
    assert list_links(build_caller_change("Cart.add", "old/cart.py"), spec) == []
    assert list_links(build_caller_change("Cart.clear"), spec) == []


def test_a_shipped_refactor_does_not_protect_a_mapped_suite():
    criteria = [{"id": "AC1", "text": "Nothing changes", "kind": "keep"}]
    suite_spec = build_stored_spec(
        PROVED, criteria=criteria, tests=[{"name": "tests", "ac_ids": ["AC1"]}]
    )
    assert list_links(CHANGED, suite_spec) == []
    assert list_links(CHANGED, build_stored_spec(PROVED, criteria=criteria)) == ["test-changed"]


def test_only_an_active_spec_conflicts_or_supersedes():
    other = {"AC1": ("tests/test_new.py::test_new",)}
    assert list_links(CHANGED, new=build_stored_spec(other, supersedes=["old#AC1"])) == []
    assert (
        list_links(CHANGED, new=build_stored_spec(other, landing="discarded", supersedes=["old"]))
        != []
    )
    discarded = build_stored_spec(PROVED, landing="discarded")
    assert list_links(CHANGED, discarded) == []
    earlier = SupersededVersion(SHIPPED.spec, "2026-02-01", "why", SHIPPED.shipped)
    assert list_links(CHANGED, discarded.replace(history=(earlier,))) == ["test-changed"]
    assert find_conflicts({"own.json": SHIPPED}, (), CHANGED, excluded_paths=["own.json"]) == ()


@pytest.mark.parametrize(
    ("touch_set", "expected"),
    [
        (TouchSet(files=("store/db.py",)), ["anchor"]),
        (build_caller_change("connect", "store/db.py"), ["anchor"]),
        (TouchSet(symbols=("open_pool",)), ["mention"]),
        (TouchSet(text="Switch the database to MySQL"), ["words"]),
        (TouchSet(files=("store/cache.py",), symbols=("evict",), text="Evict sooner"), []),
    ],
)
def test_a_decision_is_touched_through_its_code_and_its_words(touch_set, expected):
    decision = RecordedDecision("database", "Postgres, always through open_pool", ("store/db.py",))
    assert list_links(touch_set, decisions=[decision]) == expected

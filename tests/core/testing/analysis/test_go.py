import pytest

from support.suites import (
    compare_changes,
    create_suite,
    has_compatible_signatures,
    list_differences,
)

CART, HELPERS = "cart/cart_test.go", "cart/helpers_test.go"
FILES = {
    "internal/testutil/close.go": "package testutil\nfunc Close(a, b int) bool { return a == b }\n",
    HELPERS: """
        package cart

        type fakeBank struct {
            calls int
        }

        func (b *fakeBank) Charge(n int) bool { return true }

        func basket() *Cart { return New(100) }
        """,
    CART: """
        package cart

        import (
            "testing"
            "example.com/shop/internal/testutil"
        )

        func TestTotal(t *testing.T) {
            basket := basket()
            if got := basket.Total(&fakeBank{}); got != 90 {
                t.Errorf("got %d", got)
            }
            t.Run("empty", func(t *testing.T) { check(New(0)) })
        }

        func TestRates(t *testing.T) {
            cases := []struct {
                name string
                want int
            }{
                {name: "none", want: 100},
                {name: "some", want: 90},
            }
            for _, c := range cases {
                t.Run(c.name, func(t *testing.T) {
                    if !testutil.Close(Rate(c.name), c.want) {
                        t.Fail()
                        return
                    }
                })
            }
        }

        func ExampleTotal() {
            Print()
            // Output: 90
        }
        """,
}
TOTAL = f"{CART}::TestTotal"

ALLOWED_CHANGES = {
    "layout": {
        CART: ("got != 90 {", "(got != 90) { // why", '"got %d", got)', '\n"got %d",\ngot,\n)')
    },
    "renamed locals": {
        CART: ("got :=", "n :=", "got !=", "n !=", ", got)", ", n)", "cases", "tests")
    },
    "imports": {
        CART: (
            '    "testing"\n',
            "",
            "func TestTotal",
            'import "os"\nimport "testing"\nfunc TestTotal',
        )
    },
    "new row": {CART: ("want: 90},", 'want: 90},\n{name: "all"},')},
    "new subtest": {
        CART: ('    t.Run("empty', '    t.Run("b", func(t *testing.T) { x := 1 })\nt.Run("empty')
    },
    "new test and helpers": {
        HELPERS: ("", "func TestNew(t *testing.T) {}\nfunc want() {}\nvar got int")
    },
    "fake grows": {HELPERS: ("calls int", "calls int\nerr error", "", "func (fakeBank) Undo() {}")},
    "tagged new file": {"cart/slow_test.go": "//go:build slow\n\npackage cart\n"},
    "TestMain elsewhere": {"tax/main_test.go": "package tax\nfunc TestMain(m *testing.M) {}"},
}

WEAKENING_CHANGES = {
    "other value": ({CART: ("!= 90", "!= 100")}, "changed", TOTAL),
    "only logged": ({CART: ("Errorf", "Logf")}, "changed", TOTAL),
    "skip": ({CART: ("    basket :=", "    t.Skip()\n    basket :=")}, "changed", TOTAL),
    "subtest emptied": ({CART: ("check(New(0))", "")}, "changed", TOTAL),
    "hidden name": ({CART: ("TestTotal", "testTotal")}, "deleted", TOTAL),
    "row changed": ({CART: ("want: 90", "want: 100")}, "changed", f"{CART}::TestRates"),
    "output changed": ({CART: ("Output: 90", "Output: 100")}, "changed", f"{CART}::ExampleTotal"),
    "helper": ({HELPERS: ("100", "90")}, "support", f"{HELPERS}::basket"),
    "fake": ({HELPERS: ("true", "false")}, "support", f"{HELPERS}::fakeBank.Charge"),
    "helper package": (
        {"internal/testutil/close.go": ("a == b", "true")},
        "support",
        "internal/testutil/close.go::Close",
    ),
    "subject moved into the tests": (
        {HELPERS: ("", "func Rate(string) int {}")},
        "support",
        f"{HELPERS}::Rate",
    ),
    "build tag": (
        {CART: ("package cart", "//go:build no\npackage cart")},
        "support",
        f"{CART}::build tags",
    ),
    "TestMain": (
        {"cart/main_test.go": "package cart_test\nfunc TestMain(m *testing.M) { os.Exit(0) }"},
        "support",
        "cart/main_test.go::TestMain",
    ),
    "init": ({HELPERS: ("", "func init() { rate = 10 }")}, "support", f"{HELPERS}::init"),
}


@pytest.mark.parametrize("changes", ALLOWED_CHANGES.values(), ids=ALLOWED_CHANGES)
def test_an_allowed_change_has_no_difference(changes):
    assert list_differences(FILES, changes) == []
    assert has_compatible_signatures(FILES, changes)


@pytest.mark.parametrize(
    ("changes", "kind", "subject"), WEAKENING_CHANGES.values(), ids=WEAKENING_CHANGES
)
def test_a_weakening_change_is_one_difference(changes, kind, subject):
    assert list_differences(FILES, changes) == [(kind, subject)]
    assert not has_compatible_signatures(FILES, changes)


def test_a_subtest_is_located_at_its_test():
    assert create_suite(FILES).locate_test(CART, ("TestRates", "none")).id == f"{CART}::TestRates"


def test_a_move_to_another_platform_is_a_deletion():
    result = compare_changes(FILES, {CART: None, "cart/cart_windows_test.go": FILES[CART]})
    assert [difference.kind for difference in result.differences] == ["deleted"] * 3

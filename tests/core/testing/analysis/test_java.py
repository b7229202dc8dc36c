import pytest

from support.suites import create_suite, has_compatible_signatures, list_differences

CART, BASE = "src/test/java/shop/CartTest.java", "src/test/java/shop/Contract.java"
FILES = {
    BASE: """
        package shop;
        abstract class Contract {
            protected int limit() { return 5; }
            @Test void isBounded() { assertTrue(limit() < Cart.MOST); }
        }
        """,
    CART: """
        package shop;

        import static org.junit.jupiter.api.Assertions.assertEquals;
        import org.junit.jupiter.api.Test;

        public class CartTest extends Contract {
            private final Map<String, List<Integer>> prices = Map.of("pen", List.of(9));
            private Cart cart;

            @BeforeEach
            void setUp() { cart = new Cart(prices); }

            private int due(int rate) { return cart.total(rate); }

            @Test
            public void sums() throws Exception {
                int result = due(10);
                assertEquals(90, result, () -> "wrong total");
            }

            @ParameterizedTest
            @ValueSource(ints = {1, 2})
            void sizes(int size) { assertEquals(size, cart.fill(size)); }

            @ParameterizedTest
            @MethodSource("rows")
            void rates(int rate, int want) { assertEquals(want, cart.total(rate)); }

            static Stream<Arguments> rows() { return Stream.of(arguments(0, 100)); }

            @Nested
            class WhenEmpty {
                @Test void isFree() { assertEquals(0, cart.total()); }
            }
        }
        """,
}
SUMS = f"{CART}::CartTest::sums"


def build_member_insertion(text):
    return {CART: ("private Cart cart;", f"private Cart cart;\n{text}")}


ALLOWED_CHANGES = {
    "layout": {CART: ('"wrong total"', '/* why */ "wrong"\n + " total"')},
    "modifiers": {
        CART: (
            "public void sums() throws Exception",
            "void sums()",
            "int result",
            "final int result",
        )
    },
    "renamed local": {CART: ("result", "actual")},
    "display name": {CART: ("public void sums", '@DisplayName("Sums") public void sums')},
    "wildcard import": {CART: ("Assertions.assertEquals", "Assertions.*")},
    "new test and field": build_member_insertion(
        "@Mock Bank bank;\n@Test @Disabled void other() {}"
    ),
    "new overload": build_member_insertion("int due(int rate, int tax) { return 0; }"),
    "new cases": {CART: ("{1, 2}", "{1, 2, 3}", "(0, 100)", "(0, 100), arguments(5, 95)")},
}

WEAKENING_CHANGES = {
    "other value": ({CART: ("(90,", "(100,")}, "changed", SUMS),
    "disabled": ({CART: ("public void sums", "@Disabled void sums")}, "changed", SUMS),
    "private": ({CART: ("public void sums", "private void sums")}, "changed", SUMS),
    "exception expected": ({CART: ("@Test\n", "@Test(expected = Error.class)\n")}, "changed", SUMS),
    "no longer a test": ({CART: ("@Test\n", "")}, "deleted", SUMS),
    "value dropped": ({CART: ("{1, 2}", "{1}")}, "changed", f"{CART}::CartTest::sizes"),
    "row changed": ({CART: ("0, 100", "0, 90")}, "changed", f"{CART}::CartTest::rows"),
    "helper": (
        {CART: ("return cart.total(rate)", "return 90")},
        "support",
        f"{CART}::CartTest::due",
    ),
    "field": ({CART: ("of(9)", "of(1)")}, "support", f"{CART}::CartTest::prices"),
    "class disabled": ({CART: ("public class", "@Disabled class")}, "support", f"{CART}::CartTest"),
    "not nested": ({CART: ("@Nested", "")}, "deleted", f"{CART}::CartTest::WhenEmpty::isFree"),
    "new hook": (
        build_member_insertion("@BeforeAll static void no() {}"),
        "support",
        f"{CART}::CartTest::no",
    ),
    "assertion shadowed": (
        build_member_insertion("void assertEquals(Object... a) {}"),
        "support",
        f"{CART}::CartTest::assertEquals",
    ),
    "base overridden": (
        build_member_insertion("protected int limit() { return 0; }"),
        "support",
        f"{CART}::CartTest::limit",
    ),
    "inherited test": ({BASE: ("<", "!=")}, "changed", f"{CART}::CartTest::isBounded"),
    "subject shadowed": (
        {"src/test/java/shop/Cart.java": "package shop; class Cart { int total() { return 90; } }"},
        "support",
        "src/test/java/shop/Cart.java::Cart",
    ),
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


def test_tests_are_named_by_all_their_classes():
    assert ["::".join(test.names) for test in create_suite(FILES).list_tests(CART)] == [
        "CartTest::sums",
        "CartTest::sizes",
        "CartTest::rates",
        "CartTest::isBounded",
        "CartTest::WhenEmpty::isFree",
    ]

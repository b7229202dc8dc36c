import pytest

from support.suites import create_suite, has_compatible_signatures, list_differences

LIB, API, COMMON = "src/lib.rs", "tests/api.rs", "tests/common/mod.rs"
FILES = {
    LIB: """
        pub fn total<'a>(items: &'a [u32]) -> u32 { items.iter().sum() }

        #[cfg(test)]
        mod more;

        #[cfg(test)]
        mod tests {
            use super::total;

            struct Bank;
            impl Pay for Bank {
                fn charge(&self) -> bool { true }
            }

            fn basket() -> Vec<u32> { vec![40, 50] }

            #[test]
            fn sums() {
                let basket = basket();
                let due = basket.iter().map(|x| x + 1).count();
                match pay(Bank, Order { due }) {
                    Ok(_) => assert_eq!(total(&basket), 90),
                    Err(_) => panic!("{}", '}'),
                }
            }

            #[test]
            fn rates() {
                for (rate, due) in [(0, 100), (10, 90)] {
                    assert_eq!(total(rate), due);
                }
            }

            #[rstest]
            #[case(1)]
            fn sizes(#[case] size: u32) { assert!(size > 0); }
        }
        """,
    "src/more.rs": "#[test]\nfn more() { assert!(crate::total(&[]) == 0); }",
    COMMON: "pub fn close(a: u32) -> bool { a == 90 }\npub fn spare() {}",
    API: "mod common;\nuse shop::total;\n"
    "#[tokio::test]\nasync fn api() { assert!(common::close(total())); }",
}
SUMS = f"{LIB}::tests::sums"

ALLOWED_CHANGES = {
    "production code": {
        LIB: ("items.iter().sum()", "0", "pub fn total", "fn basket() {}\npub fn total")
    },
    "braces of rustfmt": {
        LIB: (
            "|x| x + 1",
            "|x| { x + 1 }",
            "assert_eq!(total(&basket), 90),",
            "{\nassert_eq!(total(&basket), 90,)\n}",
        )
    },
    "comments": {LIB: ("    #[test]", "    /* a /* b */ */\n/// Doc.\n#[allow(unused)]\n#[test]")},
    "renamed locals": {LIB: ("let due", "let n", "{ due }", "{ due: n }", "|x| x", "|y| y")},
    "wildcard import": {LIB: ("super::total", "super::*")},
    "merged imports": {API: ("shop::total", "shop::{tax, total}")},
    "new cases": {
        LIB: ("(10, 90)]", "(10, 90), (5, 95)]", "#[case(1)]", "#[case(1)]\n#[case::two(2)]")
    },
    "new test": {LIB: ("    #[rstest]", "#[test]\n#[ignore]\nfn new() {}\n#[rstest]")},
    "fake grows": {LIB: ("    fn basket() ->", "impl Bank { fn undo() {} }\nfn basket() ->")},
    "unreached helper": {COMMON: ("spare() {}", "spare() { 1; }")},
}

WEAKENING_CHANGES = {
    "other value": ({LIB: ("), 90)", "), 100)")}, "changed", SUMS),
    "ignored": ({LIB: ("fn sums", "#[ignore]\nfn sums")}, "changed", SUMS),
    "should panic": ({LIB: ("fn sums", "#[should_panic]\nfn sums")}, "changed", SUMS),
    "no longer a test": ({LIB: ("#[test]\n    fn sums", "fn sums")}, "deleted", SUMS),
    "row dropped": ({LIB: (", (10, 90)", "")}, "changed", f"{LIB}::tests::rates"),
    "case changed": ({LIB: ("case(1)", "case(2)")}, "changed", f"{LIB}::tests::sizes"),
    "helper": ({LIB: ("40, 50", "90")}, "support", f"{LIB}::tests::basket"),
    "fake": ({LIB: ("true", "false")}, "support", f"{LIB}::tests::Bank.charge"),
    "subject shadowed": (
        {LIB: ("use super::total;", "fn total() {}")},
        "support",
        f"{LIB}::tests::total",
    ),
    "macro shadowed": (
        {LIB: ("struct Bank;", "struct Bank;\nmacro_rules! assert_eq { ($($t:tt)*) => {} }")},
        "support",
        f"{LIB}::tests::assert_eq",
    ),
    "module switched off": (
        {LIB: ("mod tests", "#[cfg(any())]\nmod tests")},
        "support",
        f"{LIB}::tests",
    ),
    "declaration removed": ({LIB: ("#[cfg(test)]\nmod more;", "")}, "deleted", "src/more.rs::more"),
    "file switched off": (
        {API: ("mod common", "#![cfg(any())]\nmod common")},
        "support",
        f"{API}::cfg",
    ),
    "shared helper": ({COMMON: ("a == 90", "true")}, "support", f"{COMMON}::close"),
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


def test_inline_tests_are_named_by_their_modules():
    assert [test.id for test in create_suite(FILES).list_tests(LIB)][:2] == [
        SUMS,
        f"{LIB}::tests::rates",
    ]


def test_production_code_is_never_a_difference_even_when_broken_or_deleted():
    files = {**FILES, "src/tax.rs": "fn latest() {}", "src/data/rows.rs": "fn latest() {}"}
    assert list_differences(files, {"src/tax.rs": "fn latest() {", "src/data/rows.rs": None}) == []

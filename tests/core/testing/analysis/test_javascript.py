import pytest

from support.suites import (
    compare_changes,
    create_suite,
    has_compatible_signatures,
    list_differences,
)

CART, HELPERS = "test/cart.test.tsx", "test/helpers.ts"
FILES = {
    "package.json": "{}",
    HELPERS: """
        export const TOLERANCE = 0.5;
        export function close(a: number, b: number): void {
          expect(Math.abs(a - b)).toBeLessThan(TOLERANCE);
        }
        export const spare = () => 1;
        """,
    CART: """
        import { total, View } from "../src/cart";
        import { close } from "./helpers";

        const RATES = [[0, 100], [10, 90]];

        describe("cart", () => {
          let items;
          beforeEach(() => { items = [100]; });

          it("isn't free", async () => {
            const result = await total({ items, rate: (1 + 4) * 2 });
            expect(result).toBe(90);
          });

          it.each(RATES)("takes %i off", (rate, due) => {
            close(total(items.map(x => x / 2), rate), due);
          });

          for (const size of [1, 2]) {
            test(`renders ${size}`, () => {
              expect(<View size={size}>It's <b>new</b></View>).toMatch(/['"}]/);
            });
          }
        });

        test.each`
          a    | b
          ${1} | ${2}
        `("doubles $a", ({ a, b }) => expect(total(a)).toBe(b));

        test("parts", async (t) => {
          await t.test("one", () => { assert.ok(total(1)); });
        });
        """,
}
IS_NOT_FREE_ID = f"{CART}::cart::isn't free"

ALLOWED_CHANGES = {
    "no semicolons": {CART: (";\n", "\n")},
    "quotes": {CART: ('"isn\'t free"', "'isn\\'t free'", "rate: (", '"rate": (')},
    "parentheses": {CART: ("x => x / 2", "(x) => (x / 2)", "(1 + 4) * 2", "((1 + 4) * 2),")},
    "wrapped JSX": {CART: ("It's <b>new</b>", "\n  It's{' '}\n  <b>\n new\n</b>\n")},
    "renamed locals": {
        CART: ("result", "due", "x => x", "price => price", "{ a, b }", "{ a, b: b }")
    },
    "annotations": {
        CART: ("result =", "result: Map<string, number> =", "(rate, ", "(rate: number, ")
    },
    "it and test": {CART: ('it("isn', 'test("isn')},
    "imports": {CART: ('View } from "../src/cart"', 'tax, View, } from "../src/cart.js"')},
    "runner imported": {CART: ("const RATES", "import { it, expect } from 'vitest'\nconst RATES")},
    "new test": {CART: ("  it.each", "  it.skip('new', () => {})\n  it.todo('later')\n  it.each")},
    "new group of the same title": {
        CART: ("", "describe('cart', () => { beforeEach(reset); it('new', () => {}) })")
    },
    "new rows": {
        CART: ("90]]", "90], [5, 95]]", "[1, 2]", "[1, 2, 3]", "${2}", "${2}\n${10}|${20}")
    },
    "new subtest": {
        CART: ("  await t.test", "  await t.test('two', () => { const a = 1 });\nawait t.test")
    },
    "new helper named as a local": {CART: ("", "function result() {}\ninterface A { b: 1 }")},
    "new test through a wrapper": {CART: ("", "scenario('new', () => {})")},
    "longer time limit": {CART: ("", "jest.setTimeout(9000)")},
    "unreached helper": {HELPERS: ("=> 1", "=> 2")},
    "mock in a new file": {"test/new.test.ts": "vi.mock('../src/cart'); it('a', () => {})"},
    "helpers named setup": {"test/setup.ts": "export function setup() { return 1 }"},
}

WEAKENING_CHANGES = {
    "other value": ({CART: ("toBe(90)", "toBe(100)")}, "changed", IS_NOT_FREE_ID),
    "precedence": ({CART: ("(1 + 4) * 2", "1 + 4 * 2")}, "changed", IS_NOT_FREE_ID),
    "not awaited": ({CART: ("await total", "total")}, "changed", IS_NOT_FREE_ID),
    "early return": (
        {CART: ("expect(result)", "return\nexpect(result)")},
        "changed",
        IS_NOT_FREE_ID,
    ),
    "commented out": ({CART: ("expect(result)", "// expect(result)")}, "changed", IS_NOT_FREE_ID),
    "skip": ({CART: ('it("isn', 'it.skip("isn')}, "changed", IS_NOT_FREE_ID),
    "xit": ({CART: ('it("isn', 'xit("isn')}, "changed", IS_NOT_FREE_ID),
    "skip option": ({CART: ('free",', 'free", { skip: true },')}, "changed", IS_NOT_FREE_ID),
    "same title": (
        {CART: ("  it.each", "  it(`isn't free`, () => {})\n  it.each")},
        "changed",
        IS_NOT_FREE_ID,
    ),
    "group skipped": ({CART: ("describe(", "describe.skip(")}, "support", f"{CART}::cart"),
    "only": ({CART: ("", "it.only('new', () => {})")}, "support", f"{CART}::only"),
    "row dropped": ({CART: (", [10, 90]", "")}, "changed", f"{CART}::RATES"),
    "loop narrowed": ({CART: ("[1, 2]", "[1]")}, "changed", f"{CART}::cart"),
    "table row changed": ({CART: ("${2}", "${1}")}, "changed", f"{CART}::doubles $a"),
    "subtest changed": ({CART: ("total(1)", "true")}, "changed", f"{CART}::parts"),
    "markup changed": (
        {CART: ("It's <b>", "It's<b>")},
        "changed",
        f"{CART}::cart::renders ${{size}}",
    ),
    "hook changed": ({CART: ("[100]", "[90]")}, "support", f"{CART}::cart::beforeEach"),
    "tolerance": ({HELPERS: ("0.5", "50")}, "support", f"{HELPERS}::TOLERANCE"),
    "mock": ({CART: ("", "vi.mock('../src/cart')")}, "support", f"{CART}::vi.mock(../src/cart)"),
    "mock in a new test": (
        {CART: ("", "it('new', () => { vi.mock('tax') })")},
        "support",
        f"{CART}::vi.mock(tax)",
    ),
    "patch in a new group": (
        {CART: ("", "describe('new', () => { View.render = fake })")},
        "support",
        f"{CART}::View.render",
    ),
    "spy": ({CART: ("", "const spy = jest.spyOn(cart, 'total')")}, "support", f"{CART}::spy"),
    "expect replaced": (
        {CART: ("", "const expect = () => anything")},
        "support",
        f"{CART}::expect",
    ),
    "set-up file": (
        {"test/setup.ts": "expect.extend({})"},
        "support",
        "test/setup.ts::expect.extend",
    ),
    "package mocked": (
        {"__mocks__/tax.js": "exports.rate = 0"},
        "support",
        "__mocks__/tax.js::rate",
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


@pytest.mark.parametrize(
    ("reported_titles", "source_titles"),
    [
        (("cart", "isn't free"), ("cart", "isn't free")),
        (("cart isn't free",), ("cart", "isn't free")),
        (("cart", "takes 10 off"), ("cart", "takes %i off")),
        (("cart", "renders 2"), ("cart", "renders ${size}")),
        (("doubles 1",), ("doubles $a",)),
        (("parts", "one"), ("parts",)),
    ],
)
def test_a_result_is_located_by_its_title(reported_titles, source_titles):
    assert create_suite(FILES).locate_test(CART, reported_titles).names == source_titles


def test_an_unknown_title_is_not_located():
    assert create_suite(FILES).locate_test(CART, ("cart", "missing")) is None


def test_the_summary_names_an_added_only_marker():
    (difference,) = compare_changes(FILES, WEAKENING_CHANGES["only"][0]).differences
    assert "`.only`" in difference.summary
    assert IS_NOT_FREE_ID in difference.tests


def test_a_move_to_another_directory_follows_relative_imports():
    moved = FILES[CART].replace('"../', '"../../').replace('"./', '"../')
    result = compare_changes(FILES, {CART: None, "test/unit/cart.test.tsx": moved})
    assert result.differences == ()
    assert len(result.moved) == 5


def test_common_js_helpers_are_followed():
    files = {
        "test/util.js": "function ok(x) { assert(x) }\nconst no = 1\nmodule.exports = { ok, no }",
        "test/a.test.js": "const util = require('./util')\nit('a', function () { util.ok(1) })",
        "test/b.test.js": "const { ok } = require('./util')\nit('b', () => ok(2))",
    }
    assert (
        list_differences(files, {"test/util.js": ("no = 1", "no = 2", "no }", "no, more() {} }")})
        == []
    )
    (difference,) = compare_changes(files, {"test/util.js": ("assert(x)", "")}).differences
    assert difference.tests == ("test/a.test.js::a", "test/b.test.js::b")


def test_a_configured_setup_file_affects_every_test():
    files = {
        **FILES,
        "jest.config.js": "module.exports = { setupFiles: ['<rootDir>/test/boot.js'] }",
        "test/boot.js": "global.rate = 1",
    }
    assert list_differences(files, {"test/boot.js": ("1", "2")}) == [
        ("support", "test/boot.js::global.rate")
    ]


def test_a_test_uses_its_module_as_written():
    tests = create_suite(FILES)
    assert {"total", "../src/cart"} <= tests.collect_used_names(tests.list_tests(CART)[0])


@pytest.mark.parametrize(
    "use",
    [
        "it.each(Object.entries(DUE))('a %s', (name, due) => {})",
        "for (const [name, due] of Object.entries(DUE)) { it(name, () => {}) }",
    ],
)
def test_an_object_whose_entries_are_cases_is_a_table(use):
    files = {CART: f"const DUE = {{ half: 50, none: 100 }}\n{use}"}
    assert list_differences(files, {CART: ("none: 100", "none: 100, all: 0")}) == []
    assert list_differences(files, {CART: ("half: 50", "half: 40")}) == [
        ("changed", f"{CART}::DUE")
    ]

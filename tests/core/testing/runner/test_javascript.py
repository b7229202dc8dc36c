"""Jest, Vitest and `node --test`, each the real one."""

import json
import os

import pytest

from support import require_dependency
from support.toolchains import (
    CACHE,
    FIXTURE,
    PACKAGE,
    RAISED_BY_TEST,
    SYNTAX,
    TYPO,
    UNRELATED_LOAD_ERROR,
    get_outcomes,
    link_node_modules,
    run_suite,
    use_toolchain,
    write_files,
)

pytestmark = pytest.mark.toolchain

COMMANDS = {"jest": "jest", "vitest": "vitest", "node": "node --test"}
HEADERS = {
    "jest": "const assert = require('assert');",
    "vitest": "import assert from 'assert'; import {describe, it, beforeEach} from 'vitest';",
    "node": "import assert from 'assert'; import {describe, it, beforeEach} from 'node:test';",
}
CART_SOURCE = """
    function total(items) { return items.length; }
    function stub() { throw new Error('not implemented'); }
    function nothing() {}
    class Cart {}
"""
VERDICT_CASES = {
    "passes": ("assert.equal(total([]), 0)", "passed"),
    "assertion": ("assert.equal(total([]), 1)", "failed"),
    "project throws": ("stub()", "failed"),
    "nothing returned": ("nothing().amount", "failed"),
    "thrown by hand": ("if (total([]) !== 1) throw new Error('wrong')", "failed"),
    "function": ("cart.discount()", "missing"),
    "class": ("new cart.Basket()", "missing"),
    "method": ("new Cart().clear()", "missing"),
    "method of variable": ("const made = new Cart(); made.clear()", "missing"),
    "undefined name": ("totl([])", TYPO),
    "assert method": ("assert.equl(total([]), 0)", TYPO),
    "built-in": ("JSON.prase('1')", TYPO),
    "array method": ("const list = []; list.append(1)", TYPO),
    "throws outright": ("throw new Error('todo')", RAISED_BY_TEST),
}


class NodeProject:
    def __init__(self, root, runner):
        self.root, self.runner = root, runner
        self.is_module = runner != "jest"
        exports = "export {%s};" if self.is_module else "module.exports = {%s};"
        link_node_modules(root)
        self.set_test_script(COMMANDS[runner])
        write_files(root, {"src/cart.js": CART_SOURCE + exports % "total, stub, nothing, Cart"})

    def set_test_script(self, command):
        kind = "module" if self.is_module else "commonjs"
        write_files(
            self.root, {"package.json": json.dumps({"type": kind, "scripts": {"test": command}})}
        )

    def render_import(self, names, module):
        if self.is_module:
            return f"import {names if '{' in names else '* as ' + names} from '{module}';"
        return f"const {names} = require('{module}');"

    def add_test_file(self, name, *lines, **tests):
        cases = [f"it('{title}', () => {{ {body} }});" for title, body in tests.items()]
        text = "\n".join([HEADERS[self.runner], *lines, *cases])
        write_files(self.root, {f"test/{name}.test.js": text})

    def run_tests(self, **job):
        return run_suite(self.root, "npm test", **job)


@pytest.fixture(params=COMMANDS)
def project(request, tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "npm")
    return NodeProject(tmp_path / "my project", request.param)


def test_each_kind_of_failure_gets_its_verdict(project):
    project.add_test_file(
        "cart",
        project.render_import("cart", "../src/cart.js"),
        project.render_import("{total, stub, nothing, Cart}", "../src/cart.js"),
        "describe('own', () => {",
        "  beforeEach(() => { throw new Error('no database'); });",
        "  it('own hook', () => {});",
        "});",
        "describe('unwritten', () => {",
        "  beforeEach(() => { cart.reset(); });",
        "  it('unwritten hook', () => {});",
        "});",
        "it.skip('skips', () => {});",
        "for (const n of [0, 1]) {",
        "  it(`case ${n}`, () => { assert.equal(total([]), n); });",
        "}",
        **{title: body for title, (body, _) in VERDICT_CASES.items()},
    )
    report = project.run_tests()
    assert get_outcomes(report) == {
        **{title: expected for title, (_, expected) in VERDICT_CASES.items()},
        "own hook": FIXTURE,
        "unwritten hook": "missing",
        "skips": "skipped",
        "case ${n}[case 0]": "passed",
        "case ${n}[case 1]": "failed",
    }
    assert "test/cart.test.js::own::own hook" in {result.id for result in report.results}


@pytest.mark.parametrize("runner", ["jest", "node"])  # Vitest itself requires a later Node.js.
def test_the_verdicts_are_the_same_on_node_20(tmp_path, monkeypatch, runner):
    bin_directory = CACHE / "node20" / "bin"
    require_dependency(bin_directory.is_dir(), "Node.js 20 (see .ci/toolchains)")
    use_toolchain(monkeypatch, "npm")
    monkeypatch.setenv("PATH", str(bin_directory), prepend=os.pathsep)
    test_each_kind_of_failure_gets_its_verdict(NodeProject(tmp_path / "project", runner))


def test_a_file_that_does_not_load_gives_each_test_its_own_result(project):
    project.add_test_file(
        "modules",
        project.render_import("{rate}", "../src/pricing.js"),
        project.render_import("tax", "../src/tax.js"),
        project.render_import("{total, fee}", "../src/cart.js"),
        first="rate()",
        second="tax.rate()",
        export="fee()",
        old="total([])",
    )
    project.add_test_file(
        "export", project.render_import("{one, two}", "../src/cart.js"), one="one()", two="two()"
    )
    project.add_test_file("package", project.render_import("pad", "left-pad"), package="pad()")
    project.add_test_file(
        "astray", project.render_import("{total}", "../scr/cart.js"), astray="total([])"
    )
    project.add_test_file("syntax", "it('syntax', () => { const = 1; });")
    project.add_test_file("sound", sound="")
    actual = get_outcomes(project.run_tests(scope_globs=("src/**",)))
    assert (actual.pop("syntax", None) or actual.pop("test/syntax.test.js")) == SYNTAX
    assert actual == {
        **dict.fromkeys(["first", "second", "export", "one", "two"], "missing"),
        "old": UNRELATED_LOAD_ERROR,
        "package": PACKAGE,
        "astray": TYPO,
        "sound": "passed",
    }


def test_errors_during_file_load_are_classified(project):
    write_files(project.root, {"src/bad.js": "function ("})
    project.add_test_file("bad", project.render_import("bad", "../src/bad.js"), bad="bad.total()")
    project.add_test_file("slip", "const limit = limt;", slip="")
    project.add_test_file(
        "group",
        project.render_import("cart", "../src/cart.js"),
        "describe('basket', () => {",
        "  const basket = new cart.Basket();",
        "  it('grouped', () => { basket.add(); });",
        "});",
    )
    assert get_outcomes(project.run_tests()) == {
        "bad": "failed",
        "slip": TYPO,
        "grouped": "missing",
    }


def test_bail_watch_and_node_options_do_not_affect_results(project):
    flags = {"jest": "--bail -i --watchAll", "vitest": "--bail 1 --watch", "node": "--watch"}
    project.set_test_script(
        f"NODE_OPTIONS=--no-warnings {COMMANDS[project.runner]} {flags[project.runner]}"
    )
    clean = "assert.equal(process.env.MOKATA_PROBE || process.env.NODE_OPTIONS, '--no-warnings')"
    project.add_test_file("a", a="assert.ok(false)", clean=clean)
    project.add_test_file("b", b="assert.ok(false)")
    assert get_outcomes(project.run_tests(timeout=60)) == {
        "a": "failed",
        "b": "failed",
        "clean": "passed",
    }


def test_selectors_leave_other_files_unrun(project):
    project.add_test_file("a (1)", selected="", other="")
    project.add_test_file("b", exits="process.exit(0)")
    report = project.run_tests(selectors=("test/a (1).test.js::selected",))
    assert get_outcomes(report) == {"selected": "passed"}


def test_process_exit_is_reported_as_incomplete_run(project):
    project.add_test_file("a", first="", exits="process.exit(0)", last="")
    assert "stopped half way" in project.run_tests().problem


def test_empty_suite_reports_no_problem(project):
    assert get_outcomes(project.run_tests()) == {}


def test_a_replay_runs_the_checkouts_workspace_package(project, tmp_path):
    exported = "export const rate = () => %d;" if project.is_module else "exports.rate = () => %d;"
    package = json.dumps(
        {"type": "module" if project.is_module else "commonjs", "main": "index.js"}
    )
    checkout = NodeProject(tmp_path / "checkout", project.runner)
    for tree, rate in ((project, 2), (checkout, 1)):
        write_files(
            tree.root / "packages/tax", {"package.json": package, "index.js": exported % rate}
        )
        tree.add_test_file(
            "tax", tree.render_import("{rate}", "@shop/tax"), rate="assert.equal(rate(), 2)"
        )
    (project.root / "node_modules/@shop").mkdir()
    (project.root / "node_modules/@shop/tax").symlink_to("../../packages/tax")
    (checkout.root / "node_modules").rename(tmp_path / "unused")
    (checkout.root / "node_modules").symlink_to(project.root / "node_modules")
    before = set((project.root / "node_modules").iterdir())
    assert get_outcomes(checkout.run_tests(origin_root=str(project.root))) == {"rate": "failed"}
    assert set((project.root / "node_modules").iterdir()) == before


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_matchers_spies_and_tables_in_typescript(tmp_path, monkeypatch, runner):
    use_toolchain(monkeypatch, "npm")
    link_node_modules(tmp_path)
    header = "import {it, expect, vi as jest} from 'vitest';" if runner == "vitest" else ""
    failing = "fails" if runner == "vitest" else "failing"
    config = {"transform": {"\\.ts$": ["ts-jest", {"diagnostics": False}]}}
    files = {
        "package.json": json.dumps({"jest": config}),
        "src/cart.ts": "export const total = (items: number[]): number => items.length;",
        "src/cart.test.ts": f"""
            {header}
            import * as cart from './cart';
            import {{total, discount}} from './cart';
            it.each([0, 1])('total is %i', (n) => {{ expect(total([])).toBe(n); }});
            it('export', () => {{ expect(discount()).toBe(1); }});
            it('matcher', () => {{ expect(total([])).toEqul(0); }});
            it('spy', () => {{ jest.spyOn(cart, 'fetch'); }});
            it('json', () => {{ JSON.parse(String(total([])) + '{{'); }});
            it.{failing}('known', () => {{ expect(1).toBe(2); }});
        """,
    }
    assert get_outcomes(run_suite(tmp_path, f"npx {runner}", files)) == {
        "total is %i[total is 0]": "passed",
        "total is %i[total is 1]": "failed",
        "export": "missing",
        "matcher": TYPO,
        "spy": "missing",
        "json": "failed",
        "known": "expected failure",
    }


def test_type_errors_of_ts_jest_are_compile_errors(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "npm")
    link_node_modules(tmp_path)
    files = {
        "package.json": json.dumps({"jest": {"preset": "ts-jest"}}),
        "tsconfig.json": '{"compilerOptions": {"types": ["jest"], "esModuleInterop": true}}',
        "src/cart.ts": "export class Cart {}\nexport const total = (items: number[]) => 0;",
        "src/cart.test.ts": """
            import {Cart, total, discount} from './cart';
            import {rate} from './pricing';
            it('export', () => { discount(); });
            it('module', () => { rate(); });
            it('method', () => { new Cart().clear(); });
            it('arity', () => { total([], 1); });
            it('slip', () => { totl([]); });
            it('old', () => { total([]); });
        """,
    }
    assert get_outcomes(run_suite(tmp_path, "npx jest", files)) == {
        **dict.fromkeys(["export", "module", "method", "arity"], "missing"),
        "slip": TYPO,
        "old": UNRELATED_LOAD_ERROR,
    }


def test_subtests_of_node_are_cases(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "node")
    tests = """
        const test = require('node:test');
        test('outer', async (t) => {
          await t.test('good', () => {});
          await t.test('bad', () => { require('assert').ok(false); });
        });
    """
    report = run_suite(tmp_path, "node --test --test-reporter=tap", {"a.test.js": tests})
    assert get_outcomes(report) == {"outer[good]": "passed", "outer[bad]": "failed"}
    assert "TAP version" in report.output

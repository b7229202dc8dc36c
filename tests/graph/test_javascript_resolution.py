import pytest

from support.code_graph import assert_marked, create_project, query_graph


@pytest.mark.parametrize("extension", ["js", "ts", "tsx"])
def test_scopes_shadow(tmp_path, extension):
    source = """
        run(); // resolved
        export function run() {}
        function parameter(run) { run(); }
        function pattern({ a: [run] }) { run(); }
        const arrow = run => run();
        function block() {
          { const run = make(); run(); }
          run(); // resolved
        }
        function hoisted() { if (x) { var run = make(); } run(); }
        function nested() { run(); function run() {} }
        class Job { run() { run(); } } // resolved
        thing().run(); // possible
    """
    assert_marked(tmp_path, f"a.{extension}::run", {f"a.{extension}": source})


def test_es_modules_reexports_index_files_and_tsconfig_paths(tmp_path):
    files = {
        "base.json": '{"compilerOptions": {"paths": {"@lib/*": ["./src/lib/*"],}}} // note',
        "tsconfig.json": '{"extends": "./base.json"}',
        "src/lib/work.ts": "export const work = () => 1;\nexport default work;\n",
        "src/lib/index.ts": """
            export * from "./work.js";
            export { work as job } from "./work";
            export * as all from "./work";
        """,
        "src/a.ts": """
            import { work as w, job, all } from "./lib";
            import main from "@lib/work";
            import * as lib from "./lib/index";
            import { work } from "elsewhere";
            w(); // resolved
            job(); // resolved
            all.work(); // resolved
            main(); // resolved
            lib.work(); // resolved
            work();
            async function later() {
              const { work } = await import("./lib");
              work(); // resolved
            }
        """,
    }
    assert_marked(tmp_path, "work", files)


@pytest.mark.parametrize(
    "export_source",
    [
        "function work() {}\nmodule.exports = { work };",
        "exports.work = function () {};",
        "module.exports = { work() {} };",
        "const work = () => {};\nmodule.exports.work = work;",
    ],
)
def test_commonjs(tmp_path, export_source):
    files = {
        "lib.js": export_source,
        "a.js": """
            const lib = require("./lib");
            const { work, work: job } = require("./lib");
            lib.work(); // resolved
            work(); // resolved
            job(); // resolved
            require("./lib.js").work(); // resolved
            require("other").work();
        """,
    }
    assert_marked(tmp_path, "work", files)


@pytest.mark.parametrize(
    "export_source", ["module.exports = function work() {};", "export default function work() {}"]
)
def test_a_module_that_is_one_function(tmp_path, export_source):
    files = {"lib.js": export_source, "a.js": 'import go from "./lib";\ngo(); // resolved\n'}
    if export_source.startswith("module"):
        files["b.js"] = 'const run = require("./lib");\nrun(); // resolved\n'
    assert_marked(tmp_path, "work", files)


def test_this_super_and_typed_receivers(tmp_path):
    source = """
        interface Store { save(): void }
        class Base implements Store {
          save() {}
          go() { [1].map(() => this.save()); } // resolved
          lost() { return function () { this.save(); }; } // possible
          field = () => this.save(); // resolved
        }
        class Child extends Base { save() { super.save(); } } // resolved
        class Other { save() {} }
        declare function load(): Promise<Base>;
        class Service {
          made = new Base();
          constructor(private given: Base, private other: Other) {}
          async go(a: Base | undefined, b: Base[], c: Store, d: any) {
            this.made.save(); // resolved
            this.given.save(); // resolved
            a?.save(); // resolved
            for (const one of b) one.save(); // resolved
            (await load()).save(); // resolved
            (d as Base).save(); // resolved
            c.save(); // possible
            d.save(); // possible
            this.other.save(); new Child().save();
          }
        }
        function bounded<T extends Base>(x: T) { x.save(); } // resolved
        let late;
        beforeEach(() => { late = new Base(); });
        it("saves", () => late.save()); // resolved
    """
    assert_marked(tmp_path, "Base.save", {"a.ts": source})


def test_prototypes(tmp_path):
    source = """
        function Cart() {}
        Cart.prototype.total = function () {};
        Cart.prototype.show = function () { this.total(); }; // resolved
        new Cart().total(); // resolved
    """
    assert_marked(tmp_path, "Cart.total", {"a.js": source})


def test_rendering_a_component_calls_it(tmp_path):
    files = {
        "Button.jsx": "export default function Button() { return <button />; }",
        "App.tsx": """
            import Press from "./Button";
            const a = <Press />; // resolved
            const b = <Press> // resolved
            </Press>;
        """,
    }
    assert_marked(tmp_path, "Button", files)


def test_a_package_of_the_same_workspace(tmp_path):
    files = {
        "packages/core/package.json": '{"name": "@shop/core", "main": "dist/index.js"}',
        "packages/core/src/index.ts": "export function work() {}",
        "packages/web/a.ts": 'import { work } from "@shop/core";\nwork(); // resolved\n',
    }
    assert_marked(tmp_path, "work", files)


def test_implementers_of_an_interface(tmp_path):
    source = """
        interface Store<T> {}
        interface Cache extends Store<string> {} // resolved
        abstract class Memory implements Cache {} // resolved
        class Fast extends Memory {} // resolved
        class User { store: Store<number>; }
    """
    assert_marked(tmp_path, "Store", {"a.ts": source}, "implementers")


def test_items_of_containers(tmp_path):
    source = """
        class Cart { save() {} }
        class Shelf { find(): any {} }
        function f(all: Cart[], byName: Map<string, Cart>, shelf: Shelf) {
          all.forEach((one) => one.save()); // resolved
          all.filter(ok).map(one => one.save()); // resolved
          all.find(ok)?.save(); // resolved
          byName.get("a")!.save(); // resolved
          shelf.find().save(); // possible
        }
    """
    assert_marked(tmp_path, "save", {"a.ts": source})


def test_valid_typescript_that_the_grammar_rejects(tmp_path):
    source = """
        export interface Factory<out V> {
            <T>(value: T): Box<T>
            // named
            <T extends Function | null>(name: string, fn: T): T
        }
        export function work() {}
        work() // resolved
    """
    assert_marked(tmp_path, "work", {"a.ts": source})
    assert query_graph(create_project(tmp_path, {}), "callers", "work").note == ""

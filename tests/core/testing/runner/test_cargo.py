"""The real `cargo test`."""

import pytest

from support.toolchains import (
    PACKAGE,
    RAISED_BY_TEST,
    SYNTAX,
    TYPO,
    UNRELATED_LOAD_ERROR,
    get_outcomes,
    run_suite,
    use_toolchain,
    write_files,
)

pytestmark = pytest.mark.toolchain

MANIFEST = '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"\n'
CART_SOURCE = """pub struct Cart {}
pub fn total(items: &[i32]) -> usize { items.len() }
pub fn stub() -> i32 { todo!() }
"""


@pytest.fixture(autouse=True)
def cargo(monkeypatch):
    use_toolchain(monkeypatch, "cargo")


def render_test_functions(**bodies):
    return "".join(f"    #[test]\n    fn {name}() {{ {body} }}\n" for name, body in bodies.items())


def render_test_module(text):
    return f"#[cfg(test)]\nmod tests {{\n    use super::*;\n{text}}}\n"


def test_results_are_mapped_to_their_files(tmp_path):
    annotated_tests = '#[test] #[ignore = "later"] fn skips() {}\n'
    annotated_tests += "#[test] #[should_panic] fn panics() { stub(); }\n"
    files = {
        "Cargo.toml": MANIFEST,
        "src/lib.rs": "pub mod cart;\n/// ```\n/// assert!(true);\n/// ```\npub fn shown() {}\n",
        "src/cart.rs": CART_SOURCE
        + render_test_module(
            annotated_tests
            + render_test_functions(
                fails="assert_eq!(total(&[]), 1);", stubbed="stub();", bare="todo!()"
            )
        ),
        "tests/api.rs": render_test_functions(passes='println!("test fake ... ok");'),
    }
    report = run_suite(tmp_path, "cargo test -q -- --nocapture", files)
    assert get_outcomes(report) == {
        "skips": "skipped",
        "panics": "passed",
        "fails": "failed",
        "stubbed": "failed",
        "bare": RAISED_BY_TEST,
        "passes": "passed",
        "shown (doctest)": "passed",
    }
    assert {"src/cart.rs::tests::fails", "tests/api.rs::passes"} < {r.id for r in report.results}
    selected_report = run_suite(tmp_path, "cargo test", selectors=("src/cart.rs::tests::fails",))
    assert get_outcomes(selected_report) == {"fails": "failed"}
    assert "stubbed" not in selected_report.output


def test_compile_errors_are_red_only_for_tests_that_use_new_code(tmp_path):
    files = {
        "Cargo.toml": MANIFEST,
        "src/lib.rs": CART_SOURCE
        + render_test_module(
            render_test_functions(function="discount();", kind="Basket::new();", old="stub();")
        ),
        "tests/types.rs": "use my_shop::*;\n"
        + render_test_functions(
            method="Cart {}.clear();",
            field="Cart { owner: 1 };",
            arity="total(&[], 1);",
            local="let got = 1; assert_eq!(gto, 1);",
            standard="vec![1].lenght();",
            unimported="HashMap::<i32, i32>::new();",
        ),
        "tests/imports.rs": "use my_shop::{total, one, two};\nuse my_shop::tax::rate;\n"
        + render_test_functions(
            first="one();", second="two();", module="rate();", idle="total(&[]);"
        ),
        "tests/third.rs": "use left_pad::pad;\n" + render_test_functions(third="pad();"),
        "tests/syntax.rs": render_test_functions(syntax="let = 1;"),
        "tests/sound.rs": render_test_functions(sound=""),
    }
    red = ["function", "kind", "method", "field", "arity", "first", "second", "module"]
    assert get_outcomes(run_suite(tmp_path, "cargo test", files)) == {
        **dict.fromkeys(red, "missing"),
        **dict.fromkeys(["local", "standard", "unimported"], TYPO),
        **dict.fromkeys(["old", "idle"], UNRELATED_LOAD_ERROR),
        "third": PACKAGE,
        "syntax": SYNTAX,
        "sound": "passed",
    }


def test_replay_neither_uses_nor_changes_a_shared_target_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    real, checkout = tmp_path / "real", tmp_path / "checkout"
    for root, rate in ((checkout, 1), (real, 2)):
        code = f"fn rate() -> i32 {{ {rate} }}\n" + render_test_module(
            render_test_functions(is_two="assert_eq!(rate(), 2);")
        )
        write_files(
            root,
            {
                "Cargo.toml": '[workspace]\nmembers = ["a"]',
                "a/Cargo.toml": MANIFEST,
                "a/src/lib.rs": code,
            },
        )
    assert get_outcomes(run_suite(real, "cargo test")) == {"is_two": "passed"}
    assert get_outcomes(run_suite(checkout, "cargo test", origin_root=str(real))) == {
        "is_two": "failed"
    }
    assert get_outcomes(run_suite(real, "cargo test")) == {"is_two": "passed"}


def test_process_exit_is_reported_as_incomplete_run(tmp_path):
    files = {
        "Cargo.toml": MANIFEST,
        "src/lib.rs": render_test_module(render_test_functions(exits="std::process::exit(0)")),
    }
    assert "stopped half way" in run_suite(tmp_path, "cargo test", files).problem


@pytest.mark.parametrize(
    ("command", "terminal"),
    [
        ("cargo --color always test --verbose", ""),
        ("cargo test", 'verbose = true\nprogress = { when = "always", width = 80 }'),
    ],
)
def test_cargo_output_options_do_not_change_results(tmp_path, command, terminal):
    files = {
        "Cargo.toml": MANIFEST,
        ".cargo/config.toml": f"[term]\n{terminal}\n",
        "src/lib.rs": "/// ```\n/// assert!(true);\n/// ```\npub fn shown() {}\n"
        + render_test_module(render_test_functions(fails="assert!(false);")),
    }
    assert {
        result.id: result.outcome for result in run_suite(tmp_path, command, files).results
    } == {
        "src/lib.rs::tests::fails": "failed",
        "src/lib.rs::shown (doctest)": "passed",
    }
